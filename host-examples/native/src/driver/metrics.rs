//! Prometheus metrics. No label names a partition, a transaction or an error's text.

use lakepress_core::limits::NO_LIMIT;
use lakepress_core::{Decisions, Reason, SnapshotData};
use prometheus::core::Collector;
use prometheus::{
    Gauge, Histogram, HistogramOpts, IntCounter, IntCounterVec, Opts, Registry, TextEncoder,
};

const JOB_SECONDS_BUCKETS: [f64; 7] = [0.1, 1.0, 10.0, 60.0, 300.0, 1_800.0, 7_200.0];

/// A set of metrics whose names all start with `lakepress_`.
#[derive(Clone, Debug, Default)]
pub struct Exporter(Registry);

/// The driver's metrics. Clones share their values.
#[derive(Clone, Debug)]
pub struct Metrics {
    pub refused_begins: IntCounter,
    pub refused_events: IntCounter,
    pub ignored_events: IntCounter,
    alerts: Gauge,
    polls: IntCounter,
    starts: IntCounter,
    finished: IntCounterVec,
    job_seconds: Histogram,
    slots_used: Gauge,
    slots_limit: Gauge,
    gate_closed: Gauge,
    exporter: Exporter,
}

impl Exporter {
    pub fn counter(&self, name: &str, help: &str) -> IntCounter {
        self.add(IntCounter::with_opts(options(name, help)))
    }

    pub fn gauge(&self, name: &str, help: &str) -> Gauge {
        self.add(Gauge::with_opts(options(name, help)))
    }

    /// The metrics in Prometheus' text format.
    pub fn text(&self) -> String {
        let text = TextEncoder::new().encode_to_string(&self.0.gather());
        text.expect("every metric has a name and a value")
    }

    fn add<M: Collector + Clone + 'static>(&self, metric: prometheus::Result<M>) -> M {
        let metric = metric.expect("the metric's name is valid");
        self.0.register(Box::new(metric.clone())).expect("no two metrics share a name");
        metric
    }
}

fn options(name: &str, help: &str) -> Opts {
    Opts::new(name, help).namespace("lakepress")
}

impl Default for Metrics {
    fn default() -> Self {
        let it = Exporter::default();
        let finished = options("jobs_finished_total", "Jobs that ended, by reason.");
        let finished = it.add(IntCounterVec::new(finished, &["reason"]));
        // A series that starts at zero gives a rate from its first increase on.
        for usual in ["succeeded", "task_failed", "commit_failed"] {
            finished.with_label_values(&[usual]);
        }
        let job_seconds =
            HistogramOpts::from(options("job_seconds", "From a job's start to its end."));
        Self {
            refused_begins: it.counter("refused_begins_total", "Starts with no transaction."),
            refused_events: it.counter("refused_events_total", "Invalid events."),
            ignored_events: it
                .counter("ignored_events_total", "Late, repeated and mistaken events."),
            alerts: it.gauge("alerts", "Jobs and partitions that need a person."),
            polls: it.counter("polls_total", "Polls of the scheduler."),
            starts: it.counter("starts_total", "Jobs that the scheduler started."),
            finished,
            job_seconds: it
                .add(Histogram::with_opts(job_seconds.buckets(JOB_SECONDS_BUCKETS.into()))),
            slots_used: it.gauge("slots_used", "Tablets on nodes that have not answered."),
            slots_limit: it.gauge("slots_limit", "Jobs start while fewer slots are used."),
            gate_closed: it.gauge("gate_closed", "1 while nothing may start."),
            exporter: it,
        }
    }
}

impl Metrics {
    pub fn observe(&self, decisions: &Decisions) {
        self.polls.inc();
        self.starts.inc_by(decisions.starts.len() as u64);
        self.slots_used.set(decisions.slots.used as f64);
        let limit = decisions.slots.limit;
        self.slots_limit.set(if limit == NO_LIMIT { f64::INFINITY } else { limit as f64 });
        self.alerts.set(decisions.alerts.len() as f64);
        self.gate_closed.set(decisions.gate.is_some().into());
        for job in &decisions.finished {
            // A user's policy can invent reasons, and each new label value costs Prometheus a series.
            let known = Reason::MEANINGS.iter().find(|(code, _)| *code == job.reason.as_str());
            self.finished.with_label_values(&[known.map_or("other", |(code, _)| code)]).inc();
            let took_ms = job.finished_ms.saturating_sub(job.started_ms);
            self.job_seconds.observe(took_ms as f64 / 1_000.0);
        }
    }

    /// These metrics, and those that are read off the scheduler's state.
    pub fn text(&self, state: &SnapshotData) -> String {
        let nodes = state.nodes.as_deref().unwrap_or_default();
        let alive = nodes.iter().filter(|node| node.alive).count();
        let scores = state.partitions.iter().filter_map(|partition| partition.scores);
        let now = Exporter::default();
        let max_score = scores.map(|scores| scores.max).fold(0.0, f64::max);
        now.gauge("max_score", "The highest tablet score.").set(max_score);
        for (name, help, count) in [
            ("jobs_running", "Jobs that have not ended.", state.jobs.len()),
            ("leftovers", "Open compactions of an earlier leader.", state.leftovers.len()),
            ("partitions", "Partitions that the scheduler knows.", state.partitions.len()),
            ("nodes_alive", "Nodes that answer.", alive),
            ("nodes_dead", "Nodes that do not answer.", nodes.len() - alive),
        ] {
            now.gauge(name, help).set(count as f64);
        }
        self.exporter.text() + &now.text()
    }
}
