//! One poll's decisions, held against the model.

use super::Law;
use super::model::Model;
use crate::model::{
    Commit, Decisions, Job, JobState, JobTask, PartitionId, Reason, Start, TaskState, TxnId,
};
use crate::settings::GateScope;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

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
        self.leading |= self.leader && self.ready;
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
        self.deadlines
            .extend(decisions.delays.iter().map(|delay| (delay.partition, delay.until_ms)));
        for partition in &decisions.forgets {
            require!(
                OneJob,
                !self.jobs.contains_key(partition),
                "partition {partition} was forgotten during its job"
            );
            self.tablets.remove(partition);
            self.deadlines.remove(partition);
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
        let tasks = |state| job.tasks.iter().filter(|task| task.state == state).count();
        let whole = tasks(TaskState::Succeeded) == job.tasks.len();
        let partial =
            partial_allowed && job.allow_partial && tasks(TaskState::Failed) < job.tasks.len();
        require!(
            Outcome,
            job.state == JobState::Running,
            "transaction {txn} was committed while {:?}",
            job.state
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
            let state = self.job_of(abort.partition, abort.txn)?.state;
            let committed =
                matches!(state, JobState::Committing | JobState::Committed | JobState::Visible);
            require!(Outcome, !committed, "transaction {} was aborted while {state:?}", abort.txn);
            self.end(abort.partition)?;
        }
        for record in decisions.finished.iter().filter(|record| record.reason == Reason::SUCCEEDED)
        {
            let state = self.job_of(record.partition, record.txn)?.state;
            require!(
                OneJob,
                state == JobState::Visible,
                "transaction {} was ended while {state:?}",
                record.txn
            );
            self.end(record.partition)?;
        }
        for skip in decisions.skips.iter().filter(|skip| skip.reason == Reason::BEGIN_REFUSED) {
            let refused = self
                .jobs
                .get(&skip.partition)
                .is_some_and(|job| job.state == JobState::BeginRefused);
            require!(
                OneJob,
                refused,
                "partition {} was freed though its begin was not refused",
                skip.partition
            );
            self.end(skip.partition)?;
        }
        Ok(())
    }

    fn check_start(&mut self, start: &Start, decisions: &Decisions) -> Checked {
        let partition = start.partition;
        require!(
            OneJob,
            !self.jobs.contains_key(&partition),
            "partition {partition} got a second job"
        );

        let placed = self.tablets.get(&partition).into_iter().flatten();
        let mut placed: Vec<_> = placed.map(|tablet| (tablet.id, tablet.node)).collect();
        let listed = start
            .tasks
            .iter()
            .flat_map(|task| task.tablets.iter().map(|id| (*id, Some(task.node))));
        let mut listed: Vec<_> = listed.collect();
        placed.sort_unstable();
        listed.sort_unstable();
        require!(
            Tablets,
            placed == listed && !listed.is_empty(),
            "partition {partition} has {placed:?}, its job {listed:?}"
        );
        require!(
            Tablets,
            start.tasks.is_sorted_by(|a, b| a.node < b.node),
            "partition {partition} has two tasks on a node"
        );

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
        self.jobs.insert(partition, job);
        Ok(())
    }

    fn limit(&self) -> u64 {
        let alive = self.nodes.values().filter(|alive| **alive).count() as u64;
        let limit = self.settings.values().slot_limit(alive);
        if limit == 0 || !self.settings.values().oversized_beside_limit {
            return limit;
        }
        let width = |job: &Job| job.tasks.iter().map(|task| task.tablets.len() as u64).sum::<u64>();
        let oversized = self.jobs.values().filter(|job| width(job) > limit);
        limit + oversized.map(Job::slots).max().unwrap_or(0)
    }

    fn job_of(&mut self, partition: PartitionId, txn: TxnId) -> Result<&mut Job, (Law, String)> {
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
