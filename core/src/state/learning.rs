//! Learning how fast partitions are loaded, how long their jobs take, and how many threads nodes have.

use super::State;
use crate::model::limits::later;
use crate::model::{Forecast, Job, NodeId, PartitionId, Speed, TaskState};
use alloc::vec::Vec;

/// The most threads that a node is estimated to have.
const MAX_THREADS: u16 = 256;
/// The least. Tasks that are merely mispredicted would otherwise talk it down to one.
const MIN_THREADS: f64 = 4.0;
/// A task has queued if it took this much longer than the quickest of its kind.
const LATE_RATIO: f64 = 1.1;
/// Until a task of its kind has been timed, being on time proves little, and the estimate stops here.
const MAX_UNPROVEN_THREADS: f64 = 16.0;
/// A task that may have had only cold tablets is on time on any node. Such tasks raise the estimate
/// only to this many times the threads that were seen at work.
const UNLOCATED_RATIO: f64 = 3.0;

impl State {
    /// Call before the load changes the partition's scores.
    pub(super) fn learn_from_load(&mut self, id: PartitionId, new_max: f64, at_ms: u64) {
        let Some(partition) = self.partitions.get_mut(id) else { return };
        let Some(old) = partition.stats.scores().filter(|old| new_max > old.max) else { return };
        let table_speed = self.tables.get(partition.table).speed;
        let learned = partition.learned_mut();
        learned.note_load(new_max - old.max, at_ms);
        // A rank may depend on its own partition alone, so the table's speed is copied there.
        if !learned.measured {
            learned.speed = table_speed;
        }
    }

    /// Answers carry no time, so each is timed by the first poll that sees it.
    pub(super) fn learn_from_answers(&mut self) {
        let now_ms = self.now_ms;
        for (partition, node) in self.jobs.take_untimed_answers() {
            let Some(forecast) = self.jobs.forecast_mut(partition, node) else { continue };
            forecast.answered_ms = Some(now_ms);
            self.learn_from_task(partition, node);
            self.learn_from_job(partition);
        }
    }

    /// Notes that each node's oldest task has nothing ahead of it.
    pub(super) fn note_running_tasks(&mut self) {
        for (partition, node) in self.jobs.index().oldest_tasks().collect::<Vec<_>>() {
            self.note_running(partition, node);
        }
    }

    fn note_running(&mut self, partition: PartitionId, node: NodeId) {
        let has_begun = self.jobs.get(partition).is_some_and(|job| job.txn.is_some());
        if let Some(forecast) = self.jobs.forecast_mut(partition, node).filter(|_| has_begun) {
            forecast.running_ms.get_or_insert(self.now_ms);
        }
    }

    fn learn_from_task(&mut self, id: PartitionId, node: NodeId) -> Option<()> {
        let job = self.jobs.get(id)?;
        let task = job.task(node).filter(|task| task.state == TaskState::Succeeded)?;
        let (started_ms, forecast) = (job.started_ms, task.forecast.clone()?);
        // Nodes take work in order, so every task that this one overtook has a thread of its own.
        let older = self.jobs.index().pending_on(node).take_while(|it| it.started_ms < started_ms);
        // A slow begin holds a job's tasks back, so that those of later jobs arrive first.
        let older =
            older.filter(|it| self.jobs.get(it.partition).is_some_and(|job| job.txn.is_some()));
        let older: Vec<_> = older.take(MAX_THREADS.into()).map(|task| task.partition).collect();
        for partition in &older {
            self.note_running(*partition, node);
            self.jobs.forecast_mut(*partition, node).into_iter().for_each(|it| it.overtaken = true);
        }
        if self.nodes.get(node)?.threads.is_none() {
            let seen = MAX_THREADS.min(older.len() as u16 + 1);
            self.learned.threads_seen = self.learned.threads_seen.max(seen);
            self.learn_threads(id, started_ms, &forecast);
        }
        Some(())
    }

    /// The estimate falls when a task queued unexpectedly, and rises when a full node was on time.
    fn learn_threads(&mut self, id: PartitionId, started_ms: u64, task: &Forecast) -> Option<()> {
        let partition = self.partitions.get(id)?;
        let own = partition.learned().filter(|it| it.measured).and_then(|it| it.speed);
        let speed = own.or(self.tables.get(partition.table).speed);
        let took_ms = self.now_ms.saturating_sub(started_ms).saturating_sub(task.wait_ms) as f64;
        let slack_ms = self.settings.cycle_interval_ms() as f64 + 0.1 * task.wait_ms as f64;
        let quickest_ms = |speed: Speed| f64::from(speed.best) * task.estimate_ms as f64;
        let is_late = speed.is_some_and(|it| took_ms > LATE_RATIO * quickest_ms(it) + slack_ms);

        let learned = &mut self.learned;
        let threads = learned.threads();
        let nodes = self.nodes.alive_count().max(1) as f64;
        let share = (f64::from(task.hot_tablets) / threads).min(1.0) / nodes;
        let step = (0.2 + libm::exp(-learned.overshoots / 2.0)) * share;
        if is_late && task.shares_node && task.tablets_owed > learned.threads_seen.into() {
            // The pace at which the node got through what it owed shows this many threads. Without
            // that floor, the many late answers after one overshoot would halve it again and again.
            let since_sent_ms = self.now_ms.saturating_sub(started_ms).max(1) as f64;
            let shown =
                f64::from(task.tablets_owed) * speed.map_or(0.0, quickest_ms) / since_sent_ms;
            learned.threads = (threads * libm::exp(-step)).max(shown.min(threads)).max(MIN_THREADS);
            learned.overshoots += share;
        } else if !is_late
            && task.fills_node
            && (task.work_is_located || threads < UNLOCATED_RATIO * f64::from(learned.threads_seen))
            && (speed.is_some() || threads < MAX_UNPROVEN_THREADS)
        {
            learned.threads = (threads * libm::exp(step)).min(MAX_THREADS.into());
        }
        Some(())
    }

    /// Once every task is timed, the partition's and its table's speed move towards the job's.
    fn learn_from_job(&mut self, id: PartitionId) -> Option<()> {
        let job = self.jobs.get(id).filter(|job| !job.awaits_nodes())?;
        let sample = speed_of(job)?;
        let estimates_ms =
            job.tasks.iter().filter_map(|task| Some(task.forecast.as_ref()?.estimate_ms));
        self.learned
            .note_tablet_time(f64::from(sample.ratio) * estimates_ms.max()? as f64 / 1_000.0);
        let partition = self.partitions.get_mut(id)?;
        let table = partition.table;
        let learned = partition.learned_mut();
        learned.speed = Some(blend(learned.speed.filter(|_| learned.measured), sample));
        learned.measured = true;
        self.tables.set_speed(table, blend(self.tables.get(table).speed, sample));
        Some(())
    }
}

/// The quickest node's, which leaves out queueing and slow nodes. Where it is not known which
/// tablets had the work, the quickest node may have had none, and the slowest is taken.
fn speed_of(job: &Job) -> Option<Speed> {
    let mut chosen: Option<Speed> = None;
    for task in &job.tasks {
        let forecast = task.forecast.as_ref()?;
        let answered_ms = forecast.answered_ms?;
        if task.state != TaskState::Succeeded || forecast.hot_tablets == 0 {
            continue;
        }
        let since_sent_ms = answered_ms.saturating_sub(job.started_ms).max(1) as f32;
        let began_ms = forecast.end_ms().saturating_sub(forecast.duration_ms());
        let began_ms = began_ms.max(later(job.started_ms, forecast.wait_ms));
        // A wait that was predicted too long must not make the work look like nothing.
        let ran_ms = (answered_ms.saturating_sub(began_ms) as f32).max(since_sent_ms / 2.0);
        let estimate_ms = forecast.estimate_ms.max(1) as f32;
        let ratio = ran_ms / forecast.rounds.max(1) as f32 / estimate_ms;
        let best = since_sent_ms / estimate_ms;
        let choose = if forecast.work_is_located { f32::min } else { f32::max };
        let other = chosen.unwrap_or(Speed { ratio, best });
        chosen = Some(Speed { ratio: choose(ratio, other.ratio), best: choose(best, other.best) });
    }
    chosen
}

fn blend(known: Option<Speed>, sample: Speed) -> Speed {
    known.map_or(sample, |known| Speed {
        ratio: known.ratio.midpoint(sample.ratio),
        best: sample.best.min(known.best + 0.01 * (sample.best - known.best)),
    })
}
