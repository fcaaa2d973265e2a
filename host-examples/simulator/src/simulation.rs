//! A run: the cluster and its scheduler, a cycle at a time.

use crate::cluster::{Cluster, Layout};
use crate::scenario::{self, milliseconds};
use crate::watched::Watched;
use crate::{Broken, Fault, FaultKind, GroupMetrics, Metrics, Reporting, Scenario};
use lakepress_core::driver::{self, Engine};
use lakepress_core::laws::Laws;
use lakepress_core::policy::{BuiltIn, Policy};
use lakepress_core::trace::Line;
use lakepress_core::{
    Decisions, Error, ErrorCode, Event, NodeId, Notice, PartitionId, Scheduler, Settings,
    SettingsData, Snapshot, Start, TableId, TableOptions, TxnId,
};
use serde::{Deserialize, Serialize};

/// A run of a scenario under a policy.
///
/// Between calls it stands just before a cycle: all else of that millisecond has happened, so
/// [`snapshot`](Self::snapshot) is what the next [`step`](Self::step) decides from. A clone is an
/// independent fork, and costs about as much as a snapshot.
#[derive(Clone, Debug)]
pub struct Simulation<P = BuiltIn> {
    pub(crate) cluster: Cluster,
    pub(crate) watched: Watched<P>,
    duration_ms: u64,
    broken: Option<Broken>,
}

/// Something done to a run from outside. The same ones at the same times give the same run.
///
/// Programs build these with literals, so a variant's fields are final: a new act is a new variant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Intervention {
    /// Starts a fault now: kills or slows a node, restarts the leader, adds a burst of loads.
    Fault {
        /// What goes wrong.
        fault: FaultKind,
        /// How long it lasts. Default: until it is healed.
        for_s: Option<f64>,
    },
    /// Ends the active faults.
    Heal {
        /// Only those of this node.
        node: Option<u64>,
    },
    /// Fails a job's task on one node.
    FailTask {
        /// The job's transaction.
        txn: TxnId,
        /// The node.
        node: NodeId,
    },
    /// Changes settings or the preset.
    Configure(SettingsData),
    /// Asks for a compaction, as an operator would.
    Manual {
        /// The partition.
        partition: PartitionId,
    },
    /// Replaces a table's options.
    TableOptions {
        /// The table.
        table: TableId,
        /// Its new options.
        options: TableOptions,
    },
    /// Changes a table's priority, and none of its other options.
    Prioritize {
        /// The table.
        table: TableId,
        /// Higher goes first.
        priority: i32,
    },
    /// Aborts a transaction from before a restart, as an operator would.
    AbortLeftover {
        /// The transaction. Default: every one.
        txn: Option<TxnId>,
    },
}

impl Simulation {
    /// A run at its start. The scheduler's clock starts at 0.
    pub fn new(scenario: &Scenario, settings: Settings) -> Result<Self, Error> {
        Self::with_clock(scenario, settings, 0)
    }

    pub(crate) fn with_clock(
        scenario: &Scenario,
        settings: Settings,
        origin_ms: u64,
    ) -> Result<Self, Error> {
        scenario::validate(scenario)?;
        let (layout, segments) = Layout::of(scenario);
        let cluster = Cluster::new(layout, segments, origin_ms, &scenario.faults);
        let snapshot = Snapshot::new(cluster.catalog())?.with_settings(settings);
        Ok(Self::start(cluster, snapshot, scenario.duration_s))
    }

    pub(crate) fn start(cluster: Cluster, snapshot: Snapshot, duration_s: f64) -> Self {
        let (watched, duration_ms) = (Watched::new(snapshot), milliseconds(duration_s));
        let mut simulation = Self { cluster, watched, duration_ms, broken: None };
        simulation.broken = simulation.pass_time(0).err();
        simulation
    }
}

impl<P: Policy> Simulation<P> {
    /// The same run under your own selection and ordering, from now on.
    pub fn with_policy<Q: Policy>(self, policy: Q) -> Simulation<Q> {
        let mut watched = self.watched.with_policy(policy);
        let broken = self.broken.or(watched.reopen().err());
        Simulation { cluster: self.cluster, watched, duration_ms: self.duration_ms, broken }
    }

    /// Checks the safety laws from now on. A broken one ends the run with [`Broken::Law`].
    #[must_use]
    pub fn checking_laws(mut self) -> Self {
        let mut laws = Laws::default();
        let opened = laws.observe(&self.watched.opening());
        self.broken = self.broken.or(opened.err().map(Broken::Law));
        self.watched.laws = Some(laws);
        self
    }

    /// Starts a trace here, which grows until [`take_trace`](Self::take_trace) empties it.
    #[must_use]
    pub fn tracing(mut self) -> Self {
        self.watched.trace = Some(vec![self.watched.opening()]);
        self
    }

    /// The lines of the trace since the last call.
    pub fn take_trace(&mut self) -> Vec<Line> {
        self.watched.trace.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Runs one cycle, and the cluster up to the next. Gives the decisions of the cycle's polls:
    /// one, or more if a failed start passed its slots on, or none if the run is over.
    pub fn step(&mut self) -> Result<Vec<Decisions>, Broken> {
        self.watched.polls = Some(Vec::new());
        let ran = self.run_until(self.now_ms() + 1);
        let polls = self.watched.polls.take().unwrap_or_default();
        ran.map(|()| polls)
    }

    /// Runs every cycle before `time_ms`, or to the end.
    pub fn run_until(&mut self, time_ms: u64) -> Result<(), Broken> {
        while self.broken.is_none() && self.now_ms() < time_ms.min(self.duration_ms) {
            self.broken = self.cycle().err();
        }
        self.broken.clone().map_or(Ok(()), Err)
    }

    /// Runs to the end.
    pub fn run(&mut self) -> Result<Metrics, Broken> {
        self.run_until(self.duration_ms).map(|()| self.metrics())
    }

    /// Acts on the cluster now, before the next cycle. After an error the run is unchanged.
    pub fn intervene(&mut self, intervention: &Intervention) -> Result<(), Error> {
        let cluster = &mut self.cluster;
        match *intervention {
            Intervention::Fault { ref fault, for_s } => {
                scenario::seconds("for_s", for_s.unwrap_or(0.0))?;
                let now_s = cluster.now_ms as f64 / 1_000.0;
                let fault = Fault::new(fault.clone(), now_s, for_s.map(|for_s| now_s + for_s));
                let has_node = |node| cluster.layout.node(NodeId(node)).is_some();
                scenario::validate_fault(&fault, &cluster.layout.groups, has_node)?;
                cluster.plan_fault(fault);
            }
            Intervention::Heal { node } => cluster.heal(node),
            Intervention::FailTask { txn, node } => {
                let index = cluster.layout.node(node);
                index.and_then(|it| cluster.fail_request(txn, it, "the task failed")).ok_or_else(
                    || {
                        let message = format!("node {node} has no task of transaction {txn}");
                        Error::new(ErrorCode::UnknownId, "txn", message)
                    },
                )?;
                cluster.dispatch_all();
            }
            Intervention::Configure(ref changes) => {
                self.watched.scheduler.settings().changed(changes)?;
                cluster.news.push(Event::Configure(changes.clone()));
            }
            Intervention::Manual { partition } => cluster.news.push(Event::Manual { partition }),
            Intervention::TableOptions { table, ref options } => {
                scenario::table_options(options)?;
                cluster.set_table_options(table, options.clone());
            }
            Intervention::Prioritize { table, priority } => {
                let tables = self.watched.scheduler.to_data_without_partitions().tables;
                let mut options =
                    tables.into_iter().find(|it| it.id == table).unwrap_or_default().options;
                options.priority = priority;
                cluster.set_table_options(table, options);
            }
            Intervention::AbortLeftover { txn } => {
                let mut leftovers = self.watched.scheduler.leftovers();
                leftovers.retain(|it| txn.is_none_or(|txn| txn == it.txn));
                if leftovers.is_empty() {
                    let message = "no such transaction is left over from a restart";
                    return Err(Error::new(ErrorCode::UnknownId, "txn", message));
                }
                leftovers.iter().for_each(|it| cluster.end_leftover(it.txn));
            }
        }
        self.broken = self.broken.take().or(self.pass_time(self.now_ms()).err());
        Ok(())
    }

    /// The time since the start, which is that of the next cycle.
    pub fn now_ms(&self) -> u64 {
        self.cluster.now_ms
    }

    /// The same moment on the scheduler's clock, which decisions and traces use. It differs after
    /// a clock step, and in a run that began from a snapshot.
    pub fn clock_ms(&self) -> u64 {
        self.cluster.clock_ms()
    }

    /// When the run ends.
    pub fn duration_ms(&self) -> u64 {
        self.duration_ms
    }

    /// Whether it has reached its end.
    pub fn is_over(&self) -> bool {
        self.now_ms() >= self.duration_ms
    }

    /// The real scheduler. `scheduler().explain(clock_ms())` explains the next cycle.
    pub fn scheduler(&self) -> &Scheduler<P> {
        &self.watched.scheduler
    }

    /// What the next cycle decides from.
    pub fn snapshot(&self) -> Snapshot {
        self.scheduler().snapshot().at(self.clock_ms())
    }

    /// The run so far. It costs a scan of the partitions.
    pub fn metrics(&self) -> Metrics {
        self.cluster.tallies().all.metrics(self.cluster.thread_ms())
    }

    /// The same for each of the scenario's groups.
    pub fn group_metrics(&self) -> Vec<GroupMetrics> {
        let (tallies, thread_ms) = (self.cluster.tallies(), self.cluster.thread_ms());
        let groups = self.cluster.layout.groups.iter().zip(&tallies.groups);
        groups
            .map(|(it, tally)| GroupMetrics {
                group: it.name.clone(),
                metrics: tally.metrics(thread_ms),
            })
            .collect()
    }

    /// What the scheduler said of events that it did not take as given, since the last cycle began.
    pub fn notices(&self) -> &[Notice] {
        &self.watched.notices
    }

    /// What the simulated host tells.
    pub fn host(&self) -> Reporting {
        self.cluster.layout.host
    }

    /// The scenario's faults, then those of interventions.
    pub fn faults(&self) -> &[Fault] {
        &self.cluster.faults
    }

    fn cycle(&mut self) -> Result<(), Broken> {
        let clock_ms = self.clock_ms();
        self.watched.notices.clear();
        driver::run_cycle(&mut self.watched, &mut self.cluster, clock_ms)?;
        self.cluster.dispatch_all();
        let period_ms = self.scheduler().settings().cycle_interval_ms();
        self.pass_time(((self.now_ms() / period_ms + 1) * period_ms).min(self.duration_ms))
    }

    fn pass_time(&mut self, until_ms: u64) -> Result<(), Broken> {
        self.tell_news()?;
        // Nothing happens in the millisecond at which the run ends.
        while self.cluster.advance(until_ms.min(self.duration_ms - 1)) {
            if std::mem::take(&mut self.cluster.leader_died) {
                self.replace_leader()?;
            }
            if let Some(start) = self.cluster.ended_begin.take() {
                self.finish_begin(&start)?;
            }
            self.tell_news()?;
        }
        self.cluster.now_ms = until_ms;
        Ok(())
    }

    fn finish_begin(&mut self, start: &Start) -> Result<(), Broken> {
        let begun = self.cluster.begin_now(start);
        driver::finish_begin(&mut self.watched, &mut self.cluster, start, begun)?;
        self.cluster.dispatch_all();
        // A transaction whose start was given up meanwhile is nobody's job.
        if let Some(partition) = self.cluster.layout.partition(start.partition) {
            let has_job = self.scheduler().jobs().any(|job| job.partition == start.partition);
            self.cluster.set_has_job(partition, has_job);
        }
        Ok(())
    }

    fn tell_news(&mut self) -> Result<(), Broken> {
        if !self.cluster.news.is_empty() {
            self.watched.apply_all(&self.cluster.news)?;
            self.cluster.news.clear();
        }
        Ok(())
    }

    fn replace_leader(&mut self) -> Result<(), Broken> {
        let mut data = self.cluster.catalog();
        data.ready = false;
        self.cluster.report_partitions_late(&mut data);
        data.settings = self.scheduler().settings().to_data();
        self.watched.load(data)
    }
}
