//! Prometheus metrics. No label names a partition, a transaction or an error's text.

use lakepress_core::{Decisions, Reason, Slots, Snapshot};
use std::collections::BTreeMap;
use std::fmt::{Display, Write};

/// The upper bounds of the buckets of job durations.
const BUCKETS_MS: [u64; 7] = [100, 1_000, 10_000, 60_000, 300_000, 1_800_000, 7_200_000];

#[derive(Clone, Debug, Default)]
pub struct Metrics {
    pub refused_begins: u64,
    pub refused_events: u64,
    polls: u64,
    starts: u64,
    finished: BTreeMap<&'static str, u64>,
    within: [u64; BUCKETS_MS.len()],
    total_ms: u64,
    slots: Slots,
    gate_closed: bool,
}

impl Metrics {
    pub fn observe(&mut self, decisions: &Decisions) {
        self.polls += 1;
        self.starts += decisions.starts.len() as u64;
        (self.slots, self.gate_closed) = (decisions.slots, decisions.gate.is_some());
        for job in &decisions.finished {
            // Reasons are an open set, and a label's values must not be.
            let known = Reason::MEANINGS.iter().find(|(code, _)| *code == job.reason.as_str());
            *self.finished.entry(known.map_or("other", |(code, _)| code)).or_default() += 1;
            let took_ms = job.finished_ms.saturating_sub(job.started_ms);
            self.total_ms += took_ms;
            for (count, bound_ms) in self.within.iter_mut().zip(BUCKETS_MS) {
                *count += u64::from(took_ms <= bound_ms);
            }
        }
    }

    pub fn render(mut self, snapshot: &Snapshot) -> String {
        let data = snapshot.to_data();
        let nodes = data.nodes.unwrap_or_default();
        let alive = nodes.iter().filter(|node| node.alive).count();
        let scores = data.partitions.iter().filter_map(|partition| partition.scores);
        let max_score = scores.map(|scores| scores.max).fold(0.0, f64::max);
        let mut out = Exposition::default();
        out.counter("polls_total", "Polls of the scheduler.", self.polls);
        out.counter("starts_total", "Jobs that the scheduler started.", self.starts);
        out.counter("refused_begins_total", "Starts with no transaction.", self.refused_begins);
        out.counter("refused_events_total", "Invalid events.", self.refused_events);
        out.family("jobs_finished_total", "counter", "Jobs that ended, by reason.");
        for usual in ["succeeded", "task_failed", "commit_failed"] {
            self.finished.entry(usual).or_default();
        }
        for (reason, count) in &self.finished {
            out.sample(format_args!("jobs_finished_total{{reason=\"{reason}\"}}"), count);
        }
        let finished: u64 = self.finished.values().sum();
        out.family("job_seconds", "histogram", "From a job's start to its end.");
        for (bound_ms, count) in BUCKETS_MS.into_iter().zip(self.within) {
            out.sample(format_args!("job_seconds_bucket{{le=\"{}\"}}", seconds(bound_ms)), count);
        }
        out.sample("job_seconds_bucket{le=\"+Inf\"}", finished);
        out.sample("job_seconds_sum", seconds(self.total_ms));
        out.sample("job_seconds_count", finished);
        out.gauge("jobs_running", "Jobs that have not ended.", data.jobs.len());
        out.gauge("slots_used", "Tablets on nodes that have not answered.", self.slots.used);
        out.gauge("slots_limit", "Jobs start while fewer slots are used.", self.slots.limit);
        out.gauge("gate_closed", "1 while nothing may start.", u8::from(self.gate_closed));
        out.gauge("leftovers", "Open compactions of an earlier leader.", data.leftovers.len());
        out.gauge("partitions", "Partitions that the scheduler knows.", data.partitions.len());
        out.gauge("max_score", "The highest tablet score.", max_score);
        out.gauge("nodes_alive", "Nodes that answer.", alive);
        out.gauge("nodes_dead", "Nodes that do not answer.", nodes.len() - alive);
        out.0
    }
}

fn seconds(ms: u64) -> f64 {
    ms as f64 / 1_000.0
}

/// Text for Prometheus. Every name gets the prefix `lakepress_`.
#[derive(Default)]
pub struct Exposition(pub String);

impl Exposition {
    pub fn counter(&mut self, name: &str, help: &str, value: u64) {
        self.family(name, "counter", help);
        self.sample(name, value);
    }

    fn gauge(&mut self, name: &str, help: &str, value: impl Display) {
        self.family(name, "gauge", help);
        self.sample(name, value);
    }

    fn family(&mut self, name: &str, kind: &str, help: &str) {
        let _ = writeln!(self.0, "# HELP lakepress_{name} {help}\n# TYPE lakepress_{name} {kind}");
    }

    fn sample(&mut self, series: impl Display, value: impl Display) {
        let _ = writeln!(self.0, "lakepress_{series} {value}");
    }
}
