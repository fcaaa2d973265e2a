//! The rules as a running service: events in, decisions out.

use crate::cycle::{self, finish, gate, recorded};
use crate::explain::Explainer;
use crate::model::limits::{MAX_TEXT_BYTES, MAX_TIME_MS, cut};
use crate::model::{
    Cancel, Decisions, Error, Event, History, Job, Leftover, Node, Notice, Partition, PartitionId,
    Reason, Scores, SnapshotData, TxnId,
};
use crate::queue::{IncrementalIndex, Reference};
use crate::select::{BuiltIn, Context, Policy};
use crate::settings::Settings;
use crate::state::{Snapshot, State};
use alloc::vec::Vec;

/// The partitions of this many events are prefetched together.
const PREFETCHED_EVENTS: usize = 64;

/// The incremental scheduler: [`apply`](Self::apply) facts, [`poll`](Self::poll) for decisions.
///
/// `poll(now)` always equals [`decide`](crate::decide) of `snapshot().at(now)`, but costs only what
/// changed since the last poll.
#[derive(Clone, Debug)]
pub struct Scheduler<P = BuiltIn> {
    state: State,
    index: IncrementalIndex,
    policy: P,
}

impl Scheduler {
    /// A ready leader that knows no nodes or partitions yet.
    pub fn new(settings: Settings, now_ms: u64) -> Self {
        Self::restore(Snapshot { state: State::new(settings, now_ms.min(MAX_TIME_MS)) })
    }

    /// Carries on from a snapshot, running jobs included.
    pub fn restore(snapshot: Snapshot) -> Self {
        Self::of(snapshot.state, BuiltIn)
    }
}

impl<P: Policy> Scheduler<P> {
    /// The same scheduler with your own selection and ordering.
    pub fn with_policy<Q: Policy>(self, policy: Q) -> Scheduler<Q> {
        Scheduler::of(self.state, policy)
    }

    /// Takes one fact, and says if it was not simply taken as given. After an error the scheduler
    /// is unchanged.
    pub fn apply(&mut self, event: &Event) -> Result<Option<Notice>, Error> {
        self.state.validate(core::slice::from_ref(event)).map_err(|(_, error)| error)?;
        Ok(self.state.apply(event, &mut self.index.watcher(&self.policy)))
    }

    /// Takes a batch in order, or after an error none of it. The error's path starts with the
    /// event's index, as in `[2].loaded.scores.max`.
    pub fn apply_all(&mut self, events: &[Event]) -> Result<Vec<Notice>, Error> {
        let checked = self.state.validate(events);
        checked.map_err(|(index, error)| error.within(format_args!("[{index}]")))?;
        let mut watcher = self.index.watcher(&self.policy);
        let mut notices = Vec::new();
        for (index, event) in events.iter().enumerate() {
            if index % PREFETCHED_EVENTS == 0 {
                let next = events[index..].iter().take(PREFETCHED_EVENTS);
                self.state.partitions.prefetch(next.filter_map(Event::reported_partition));
            }
            let notice = self.state.apply(event, &mut watcher);
            notices.extend(notice.map(|notice| Notice { index: index as u64, ..notice }));
        }
        Ok(notices)
    }

    /// Runs a cycle and books its decisions as requested, so carry them all out. Poll after events
    /// and at [`Decisions::next_poll_ms`], or on a timer as StarRocks does.
    ///
    /// The clock is taken as given, up to [`MAX_TIME_MS`]: if it steps back, deadlines that had
    /// passed lie ahead again.
    #[must_use = "the scheduler expects these decisions to be carried out"]
    pub fn poll(&mut self, now_ms: u64) -> Decisions {
        let now_ms = now_ms.min(MAX_TIME_MS);
        self.state.move_clock(now_ms, &mut self.index.watcher(&self.policy));
        let context = Context::new(&self.state, &self.policy, now_ms);
        // Behind a closed gate nothing reads the index, and each new leftover would undo the work.
        let gate_is_open = gate::closed(&context).is_none();
        if gate_is_open {
            self.index.refresh(&context);
        }
        let (cycle, _) = cycle::run(&context, &self.index);
        if gate_is_open {
            self.index.jobs_checked();
        }
        self.state.book(&cycle.decisions, cycle.booking, &mut self.index.watcher(&self.policy));
        cycle.decisions
    }

    /// The nodes to tell to stop for `CANCEL COMPACTION`, if any. The job goes on until they answer.
    pub fn cancel(&self, txn: TxnId) -> Option<Cancel> {
        finish::cancel(self.state.jobs.of_txn(txn)?, self.settings().values(), Reason::CANCELLED)
    }

    /// All that the scheduler knows, at the time of its last poll.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot { state: self.state.clone() }
    }

    /// The document of [`snapshot`](Self::snapshot), without the copy in between.
    pub fn to_data(&self) -> SnapshotData {
        self.state.to_data()
    }

    /// That document with an empty list of partitions. With [`partition`](Self::partition), it
    /// lets you write a large snapshot in pieces.
    pub fn to_data_without_partitions(&self) -> SnapshotData {
        self.state.to_data_without_partitions()
    }

    /// Every known partition's id, in order.
    pub fn partition_ids(&self) -> Vec<PartitionId> {
        let mut ids: Vec<_> = self.state.partitions.iter().map(|partition| partition.id).collect();
        ids.sort_unstable();
        ids
    }

    /// One partition, as a snapshot has it.
    pub fn partition(&self, id: PartitionId) -> Option<Partition> {
        self.state.partitions.get(id).map(|partition| self.state.partition_data(partition))
    }

    /// Explains the cycle that a poll at `now_ms` would run. It costs a scan of all partitions.
    pub fn explain(&self, now_ms: u64) -> Explainer<'_, P> {
        Explainer::of(self.context(now_ms))
    }

    /// What a poll would decide under other settings. Nothing is booked.
    pub fn what_if(&self, settings: &Settings, now_ms: u64) -> Decisions {
        let context = Context { settings, ..self.context(now_ms) };
        cycle::run(&context, &Reference::new(&context)).0.decisions
    }

    /// The settings in force. [`Event::Configure`] changes them.
    pub fn settings(&self) -> &Settings {
        &self.state.settings
    }

    /// The running jobs, in order of partition id.
    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.state.jobs.iter()
    }

    /// The partition of the running job that has this transaction.
    pub fn partition_of(&self, txn: TxnId) -> Option<PartitionId> {
        self.state.jobs.of_txn(txn).map(|job| job.partition)
    }

    /// The registered nodes, in order of id.
    pub fn nodes(&self) -> Vec<Node> {
        self.state.nodes.iter().copied().collect()
    }

    /// The transactions from before a restart that have not ended, in order of id.
    pub fn leftovers(&self) -> Vec<Leftover> {
        self.state.leftovers.in_order()
    }

    /// Every known partition's scores, in order of id. Far cheaper than a snapshot.
    pub fn scores(&self) -> impl Iterator<Item = (PartitionId, Option<Scores>)> {
        self.state.partitions.in_order().into_iter().map(|it| (it.id, it.stats.scores()))
    }

    /// A partition's name, if it has one.
    pub fn name(&self, partition: PartitionId) -> Option<&str> {
        self.state.name(partition)
    }

    /// The most recent finished jobs.
    pub fn history(&self) -> &History {
        &self.state.history
    }

    pub(crate) fn replace_state(&mut self, snapshot: Snapshot) {
        (self.state, self.index) = (snapshot.state, IncrementalIndex::default());
        self.name_policy();
    }

    /// Books a poll that another policy decided.
    pub(crate) fn follow(&mut self, decisions: &Decisions) -> Result<(), Error> {
        let now_ms = decisions.now_ms.min(MAX_TIME_MS);
        let booking = recorded::booking(&self.context(now_ms), decisions)?;
        self.index = IncrementalIndex::default();
        let mut watcher = self.index.watcher(&self.policy);
        self.state.move_clock(now_ms, &mut watcher);
        self.state.book(decisions, booking, &mut watcher);
        Ok(())
    }

    /// For a scheduler that follows a trace, so that its explanations name the policy recorded.
    pub(crate) fn set_policy_name(&mut self, name: Option<alloc::string::String>) {
        self.state.policy = name;
    }

    fn of(state: State, policy: P) -> Self {
        let mut scheduler = Self { state, index: IncrementalIndex::default(), policy };
        scheduler.name_policy();
        scheduler
    }

    fn name_policy(&mut self) {
        self.state.policy = self.policy.name().map(|name| cut(name, MAX_TEXT_BYTES).into());
    }

    fn context(&self, now_ms: u64) -> Context<'_, P> {
        Context::new(&self.state, &self.policy, now_ms.min(MAX_TIME_MS))
    }
}
