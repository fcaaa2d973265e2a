//! One poll's decisions, held against the model.

use super::Law;
use super::model::Model;
use crate::model::{
    Commit, Decisions, Job, JobState, JobTask, PartitionId, Reason, Retry, Start, Task, TaskState,
    TxnId,
};
use crate::settings::GateScope;
use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;

const HOUR_MS: u64 = 3_600_000;

type Checked = Result<(), (Law, String)>;

macro_rules! require {
    ($law:ident, $holds:expr, $($detail:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err((Law::$law, format!($($detail)*)));
        }
    };
}

impl Model {
    pub fn check(&mut self, decisions: &Decisions) -> Checked {
        // A clock that steps back leaves no hour to count in.
        let (now_ms, last_ms) = (decisions.now_ms, self.last_poll_ms);
        self.spent
            .retain(|(at_ms, ..)| now_ms >= last_ms && now_ms.saturating_sub(*at_ms) < HOUR_MS);
        self.last_poll_ms = now_ms;
        self.check_gate(decisions)?;
        for partition in &decisions.releases {
            require!(
                Pins,
                self.pins.remove(partition),
                "partition {partition} was released with no pin"
            );
        }
        decisions.commits.iter().try_for_each(|commit| self.check_commit(commit))?;
        self.check_endings(decisions)?;
        for Retry { ending, txn, .. } in &decisions.retries {
            require!(Gate, self.leader && self.ready, "decided without being a ready leader");
            require!(
                Outcome,
                self.failed_endings.remove(&(*txn, *ending)),
                "the {ending} of transaction {txn} was asked for again though it had not failed"
            );
        }
        self.deadlines
            .extend(decisions.delays.iter().map(|delay| (delay.partition, delay.until_ms)));
        let oldest_ms = self.oldest_start_ms();
        self.early.retain(|(after_ms, _)| oldest_ms.is_some_and(|ms| *after_ms >= ms));
        for partition in &decisions.forgets {
            require!(
                OneJob,
                !self.jobs.contains_key(partition),
                "partition {partition} was forgotten during its job"
            );
            self.tablets.remove(partition);
            self.deadlines.remove(partition);
            self.failed.remove(partition);
        }
        decisions.starts.iter().try_for_each(|start| self.check_start(start, decisions))?;
        require!(
            Pins,
            decisions.pins.len() == decisions.starts.len(),
            "a version was pinned for no job"
        );
        Ok(())
    }

    fn check_gate(&self, decisions: &Decisions) -> Checked {
        let Decisions { cancels, commits, aborts, starts, finished, .. } = decisions;
        if cancels.len() + commits.len() + aborts.len() + starts.len() + finished.len() == 0 {
            return Ok(());
        }
        require!(Gate, self.leader && self.ready, "decided without being a ready leader");
        let scope = self.settings.values().restart_gate;
        for left in self.leftovers.values() {
            let holds_back = |start: &Start| match scope {
                GateScope::Table => start.table == left.table,
                GateScope::Cluster | GateScope::Partition => start.partition == left.partition,
            };
            let held = scope == GateScope::Cluster || starts.iter().any(holds_back);
            require!(
                Gate,
                !held,
                "decided despite transaction {} from before the restart",
                left.txn
            );
        }
        Ok(())
    }

    fn check_commit(&mut self, commit: &Commit) -> Checked {
        let txn = commit.txn;
        let partial_allowed = self.settings.values().allow_partial_success;
        let job = self.job_of(commit.partition, txn)?;
        if job.state == JobState::Committing && job.recommit_ms.take().is_some() {
            return Ok(());
        }
        let tasks = |state| job.tasks.iter().filter(|task| task.state == state).count();
        let whole = tasks(TaskState::Succeeded) == job.tasks.len();
        let partial =
            partial_allowed && job.allow_partial && tasks(TaskState::Failed) < job.tasks.len();
        require!(
            Outcome,
            job.state == JobState::Running,
            "transaction {txn} was committed though it was not running"
        );
        require!(
            Outcome,
            tasks(TaskState::Pending) == 0,
            "transaction {txn} was committed before every node answered"
        );
        require!(Outcome, whole || partial, "transaction {txn} was committed though a task failed");
        require!(Outcome, commit.partial != whole, "transaction {txn} has the wrong partial mark");
        job.state = JobState::Committing;
        Ok(())
    }

    fn check_endings(&mut self, decisions: &Decisions) -> Checked {
        for abort in &decisions.aborts {
            if abort.reason == Reason::BEGIN_TIMED_OUT
                && (self.orphans.remove(&abort.txn) || self.suspects.remove(&abort.txn))
            {
                continue;
            }
            self.failed.insert(abort.partition);
            let state = self.job_of(abort.partition, abort.txn)?.state;
            let committed =
                matches!(state, JobState::Committing | JobState::Committed | JobState::Visible);
            require!(Outcome, !committed, "transaction {} was aborted after its commit", abort.txn);
            self.end(abort.partition)?;
        }
        for record in decisions.finished.iter().filter(|record| record.reason == Reason::SUCCEEDED)
        {
            let state = self.job_of(record.partition, record.txn)?.state;
            require!(
                OneJob,
                state == JobState::Visible,
                "transaction {} was ended before it was visible",
                record.txn
            );
            self.failed.remove(&record.partition);
            self.end(record.partition)?;
        }
        for skip in &decisions.skips {
            let hung = skip.reason == Reason::BEGIN_TIMED_OUT;
            if !hung && skip.reason != Reason::BEGIN_REFUSED {
                continue;
            }
            let state = if hung { JobState::Starting } else { JobState::BeginRefused };
            let job = self.jobs.get(&skip.partition).filter(|job| job.state == state);
            if let Some(&Job { partition, started_ms, .. }) = job {
                self.spent.retain(|it| (it.0, it.1) != (started_ms, partition));
                self.abandoned.extend(hung.then_some((partition, started_ms)));
            }
            require!(
                OneJob,
                job.is_some(),
                "partition {} was freed though its begin was not refused",
                skip.partition
            );
            self.end(skip.partition)?;
        }
        Ok(())
    }

    fn check_start(&mut self, start: &Start, decisions: &Decisions) -> Checked {
        let partition = start.partition;
        self.checking = Some(partition);
        require!(
            OneJob,
            !self.jobs.contains_key(&partition),
            "partition {partition} got a second job"
        );

        self.check_tablets(start)?;
        self.check_wishes(start, decisions.now_ms)?;

        let deadline = self.deadlines.get(&partition).copied().unwrap_or(0);
        let requested = start.reason == Reason::MANUAL
            && self.requested.contains(&partition)
            && !self.settings.values().manual_obeys_deadline;
        require!(
            Deadline,
            requested || deadline <= decisions.now_ms,
            "partition {partition} started before {deadline}"
        );

        let (used, limit) = (self.jobs.values().map(Job::slots).sum::<u64>(), self.limit());
        require!(
            Limit,
            used < limit,
            "partition {partition} started with {used} of {limit} slots taken"
        );

        let pinned = decisions
            .pins
            .iter()
            .any(|pin| (pin.partition, pin.version) == (partition, start.version));
        require!(
            Pins,
            pinned && self.pins.insert(partition),
            "partition {partition} started without a new pin"
        );

        let tasks = start.tasks.iter().map(|task| JobTask::new(task.node, task.tablets.clone()));
        let mut job = Job::new(partition, TxnId(0), tasks.collect());
        (job.txn, job.state) = (None, JobState::Starting);
        (job.started_ms, job.allow_partial) = (start.started_ms, start.allow_partial);
        job.aggregator = start.aggregator;
        self.jobs.insert(partition, job);
        Ok(())
    }

    fn check_tablets(&self, start: &Start) -> Checked {
        let partition = start.partition;
        let known = self.tablets.get(&partition).into_iter().flatten();
        let mut unlisted: BTreeMap<_, _> = known.map(|tablet| (tablet.id, tablet.node)).collect();
        for Task { node, tablets } in &start.tasks {
            let may_be_placed = self.host.any_node && self.nodes.get(node) == Some(&true);
            for tablet in tablets {
                let home = unlisted.remove(tablet);
                require!(
                    Tablets,
                    home == Some(Some(*node)) || home == Some(None) && may_be_placed,
                    "the job of partition {partition} wrongly lists tablet {tablet} under node {node}"
                );
            }
        }
        require!(
            Tablets,
            (unlisted.is_empty() || self.host.some_tablets) && !start.tasks.is_empty(),
            "the job of partition {partition} leaves out {} of its tablets",
            unlisted.len()
        );
        require!(
            Tablets,
            start.tasks.is_sorted_by(|a, b| a.node < b.node),
            "partition {partition} has two tasks on a node"
        );
        Ok(())
    }

    fn check_wishes(&mut self, start: &Start, now_ms: u64) -> Checked {
        let (partition, settings) = (start.partition, self.settings.values());
        let table = self.options.get(&start.table);
        require!(
            Window,
            settings.windows.is_open(now_ms)
                && table.is_none_or(|it| it.windows.is_open(now_ms) && !it.paused),
            "partition {partition} started outside its window, or while its table was paused"
        );
        if let Some(bytes) = start.bytes.filter(|_| settings.bytes_per_hour > 0) {
            let spent =
                self.spent.iter().fold(0, |sum: u64, (.., bytes)| sum.saturating_add(*bytes));
            require!(
                Budget,
                spent <= settings.bytes_per_hour,
                "partition {partition} started after {spent} bytes in an hour, with a budget of {}",
                settings.bytes_per_hour
            );
            self.spent.push_back((now_ms, partition, bytes));
        }
        Ok(())
    }

    fn limit(&self) -> u64 {
        let alive = self.nodes.values().filter(|alive| **alive).count() as u64;
        self.settings.values().slot_limit(alive)
    }

    fn job_of(&mut self, partition: PartitionId, txn: TxnId) -> Result<&mut Job, (Law, String)> {
        self.checking = Some(partition);
        let job = self.jobs.get_mut(&partition).filter(|job| job.txn == Some(txn));
        job.ok_or_else(|| {
            (
                Law::Outcome,
                format!("transaction {txn} is not a running job of partition {partition}"),
            )
        })
    }

    fn end(&mut self, partition: PartitionId) -> Checked {
        self.jobs.remove(&partition);
        require!(
            Pins,
            !self.pins.contains(&partition),
            "the job of partition {partition} ended with its pin held"
        );
        Ok(())
    }
}
