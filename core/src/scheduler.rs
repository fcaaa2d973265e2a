//! The rules, kept warm between events.

use crate::index::{Index, Warm};
use crate::limits::MAX_TIME_MS;
use crate::policy::BuiltIn;
use crate::rules::{self, Context};
use crate::store::Store;
use crate::{
    Cancel, Decisions, Error, Event, Explainer, History, Job, PartitionId, Policy, Reason, Scores,
    Settings, Snapshot, SnapshotData, TxnId, validate,
};

/// Events whose rows are fetched together.
const BURST: usize = 64;

/// The incremental scheduler: [`apply`](Self::apply) facts, [`poll`](Self::poll) for decisions.
///
/// `poll(now)` always equals [`decide`](crate::decide) of `snapshot().at(now)`, but costs only what
/// changed since the last poll.
#[derive(Clone, Debug)]
pub struct Scheduler<P = BuiltIn> {
    store: Store,
    index: Warm,
    policy: P,
}

impl Scheduler {
    /// A ready leader that knows no nodes or partitions yet.
    pub fn new(settings: Settings, now_ms: u64) -> Self {
        let now_ms = now_ms.min(MAX_TIME_MS);
        let store = Store::from_data(SnapshotData { now_ms, ..SnapshotData::default() }, settings);
        Self::restore(Snapshot { store })
    }

    /// Carries on from a snapshot, running jobs included.
    pub fn restore(snapshot: Snapshot) -> Self {
        Self { store: snapshot.store, index: Warm::default(), policy: BuiltIn }
    }
}

impl<P: Policy> Scheduler<P> {
    /// The same scheduler with your own selection and ordering.
    pub fn with_policy<Q: Policy>(self, policy: Q) -> Scheduler<Q> {
        Scheduler { store: self.store, index: Warm::default(), policy }
    }

    /// Takes one fact. After an error the scheduler is unchanged.
    pub fn apply(&mut self, event: &Event) -> Result<(), Error> {
        validate::events(core::slice::from_ref(event), &self.store).map_err(|(_, error)| error)?;
        self.take(event);
        Ok(())
    }

    /// Takes a batch in order, or after an error none of it. The error's path starts with the
    /// event's index, as in `[2].loaded.scores.max`.
    pub fn apply_all(&mut self, events: &[Event]) -> Result<(), Error> {
        validate::events(events, &self.store)
            .map_err(|(index, error)| error.within(format_args!("[{index}]")))?;
        for burst in events.chunks(BURST) {
            self.store.rows.fetch(burst.iter().filter_map(Event::changed_partition));
            burst.iter().for_each(|event| self.take(event));
        }
        Ok(())
    }

    /// Runs a cycle and books its decisions as requested, so carry them all out. Poll after events
    /// and at [`Decisions::next_poll_ms`], or on a timer as StarRocks does.
    ///
    /// The clock is taken as given, up to [`MAX_TIME_MS`]: if it steps back, deadlines that had
    /// passed lie ahead again.
    #[must_use = "the scheduler expects these decisions to be carried out"]
    pub fn poll(&mut self, now_ms: u64) -> Decisions {
        let now_ms = now_ms.min(MAX_TIME_MS);
        self.index.before_poll(&self.store, now_ms);
        self.store.move_clock(now_ms);
        let context = Context::new(&self.store, &self.policy, now_ms);
        self.index.settle(&context);
        let cycle = rules::cycle(&context, Index::Warm(&self.index));
        self.index.after_cycle(&context, &cycle);
        self.store.enact(&cycle);
        cycle.decisions
    }

    /// The nodes to tell to stop for `CANCEL COMPACTION`, if any. The job goes on until they answer.
    pub fn cancel(&self, txn: TxnId) -> Option<Cancel> {
        let job = self.store.jobs.get(self.store.jobs.partition_of(txn)?)?;
        rules::finish::cancel(job, &self.store.settings.values, Reason::CANCELLED)
    }

    /// All that the scheduler knows, at the time of its last poll.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot { store: self.store.clone() }
    }

    /// The document of [`snapshot`](Self::snapshot), without the copy in between.
    pub fn to_data(&self) -> SnapshotData {
        self.store.to_data()
    }

    /// Explains the cycle that a poll at `now_ms` would run. It costs a scan of all partitions.
    pub fn explain(&self, now_ms: u64) -> Explainer<'_, P> {
        Explainer::of(self.context(now_ms))
    }

    /// What a poll would decide under other settings. Nothing is booked.
    pub fn what_if(&self, settings: &Settings, now_ms: u64) -> Decisions {
        let waits = &self.store.jobs.waits_under(&settings.values);
        rules::cycle(&Context { settings, waits, ..self.context(now_ms) }, Index::Scan).decisions
    }

    /// The settings in force. [`Event::Configure`] changes them.
    pub fn settings(&self) -> &Settings {
        &self.store.settings
    }

    /// The running jobs, in order of partition id.
    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.store.jobs.iter()
    }

    /// Every known partition's scores, in order of id. Far cheaper than a snapshot.
    pub fn scores(&self) -> impl Iterator<Item = (PartitionId, Option<Scores>)> {
        self.store.rows.in_order().into_iter().map(|row| (row.id, row.stats.scores()))
    }

    /// A partition's name, if it has one.
    pub fn name(&self, partition: PartitionId) -> Option<&str> {
        self.store.name(partition)
    }

    /// The most recent finished jobs.
    pub fn history(&self) -> &History {
        &self.store.history
    }

    fn context(&self, now_ms: u64) -> Context<'_, P> {
        Context::new(&self.store, &self.policy, now_ms.min(MAX_TIME_MS))
    }

    fn take(&mut self, event: &Event) {
        let context = Context::new(&self.store, &self.policy, self.store.now_ms);
        self.index.before_event(&context, event);
        if let Some(partition) = self.store.apply(event) {
            self.index.job_changed(partition);
        }
    }
}
