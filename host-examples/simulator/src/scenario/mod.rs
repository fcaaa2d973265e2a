//! A scenario: the nodes, the data, its loads and the faults.

mod fault;
mod format;
mod generate;
mod validate;

pub use fault::{Fault, FaultKind};

use lakepress_core::{Error, ErrorCode, TableOptions};
use serde::{Deserialize, Serialize};

macro_rules! built_in {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../scenarios/", $name, ".toml")))),*]
    };
}

/// The longest scenario file.
const MAX_BYTES: usize = 16 << 20;

/// A cluster and what happens to it. Times are in seconds from the start of the run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Scenario {
    /// The version of this format.
    #[serde(default)]
    format: format::Format,
    /// A short name.
    #[serde(default)]
    pub name: String,
    /// One sentence on what it shows.
    #[serde(default)]
    pub description: String,
    /// Picks the placement, the starting scores, the times of loads and the victims of faults.
    #[serde(default)]
    pub seed: u64,
    /// How long it runs.
    pub duration_s: f64,
    /// The number of nodes. They are numbered from 0.
    pub nodes: u64,
    /// What work costs.
    #[serde(default)]
    pub model: Model,
    /// What the scheduler is told.
    #[serde(default)]
    pub host: Reporting,
    /// The nodes that differ from the model's.
    #[serde(default, rename = "node", skip_serializing_if = "Vec::is_empty")]
    pub node_sizes: Vec<NodeSize>,
    /// The partitions. They are numbered from 0 in this order, and so are their tablets.
    #[serde(rename = "group")]
    pub groups: Vec<Group>,
    /// What goes wrong.
    #[serde(default, rename = "fault")]
    pub faults: Vec<Fault>,
}

/// What work costs. None of it is measured on a real cluster.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Model {
    /// Tablets that one node compacts at once.
    pub threads: u32,
    /// The time that compacting a tablet takes, whatever its size.
    pub task_fixed_ms: f64,
    /// The time added for each segment.
    pub segment_ms: f64,
    /// How fast one thread rewrites data.
    pub thread_mb_per_s: f64,
    /// The size at which output needs no further merge.
    pub merge_target_mb: f64,
    /// The time from a commit until it is visible.
    pub publish_ms: f64,
}

/// What the simulated host tells. By default it reports tablet scores, bytes, threads and reads, and
/// takes jobs of only some tablets. With `blind` and `all_tablets` it does none of this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Reporting {
    /// It reports neither threads nor bytes.
    pub blind: bool,
    /// It takes only jobs that list every tablet of their partition.
    pub all_tablets: bool,
    /// It also reports a task's progress, each time that one of its tablets is done.
    pub progress: bool,
}

/// A node that is larger or smaller than the [`Model`] says.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct NodeSize {
    /// The node.
    pub id: u64,
    /// Tablets that it compacts at once.
    pub threads: Option<u32>,
    /// How fast one of its threads rewrites data.
    pub thread_mb_per_s: Option<f64>,
}

/// Partitions of one shape and one kind of load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Group {
    /// Names its partitions, and lets faults refer to it.
    pub name: String,
    /// The number of partitions.
    pub partitions: u32,
    /// Tablets in each partition.
    pub tablets: u32,
    /// The size of one segment.
    pub segment_mb: f64,
    /// The mean time between loads, from the busiest partition to the quietest. Default: no loads.
    pub load_interval_s: Option<[f64; 2]>,
    /// Segments that a load adds to a tablet.
    #[serde(default = "one")]
    pub segments_per_load: u32,
    /// When loads begin.
    #[serde(default)]
    pub start_s: f64,
    /// When loads stop. Default: never.
    pub stop_s: Option<f64>,
    /// The range of starting scores.
    #[serde(default = "few_segments")]
    pub initial_segments: [u32; 2],
    /// The tablets that every load writes to. Default: all.
    pub hot_tablets: Option<u32>,
    /// The other tablets are written by one load in this many.
    #[serde(default = "one")]
    pub cold_every: u32,
    /// The nodes that hold its tablets. Default: all.
    pub nodes: Option<Vec<u64>>,
    /// The tables that its partitions are dealt out to.
    #[serde(default = "one")]
    pub tables: u32,
    /// How often each of its partitions is read. Default: not known.
    pub reads_per_s: Option<f64>,
    /// Its tablets have no node, so the scheduler chooses one for each job.
    #[serde(default)]
    pub any_node: bool,
    /// The options of its tables.
    pub options: Option<TableOptions>,
}

impl Scenario {
    /// The built-in scenarios: each name with its TOML.
    pub const BUILT_IN: &'static [(&'static str, &'static str)] = built_in![
        "steady",
        "hot-and-cold",
        "skewed-tablets",
        "wide-and-narrow",
        "backlog",
        "failing-partitions",
        "sick-nodes"
    ];

    /// One of [`BUILT_IN`](Self::BUILT_IN), in any letter case.
    pub fn built_in(name: &str) -> Option<Self> {
        let (_, text) = Self::BUILT_IN.iter().find(|(it, _)| it.eq_ignore_ascii_case(name))?;
        Self::parse(text).ok()
    }

    /// Reads and validates TOML.
    pub fn parse(text: &str) -> Result<Self, Error> {
        if text.len() > MAX_BYTES {
            let message = format!("a scenario may take {} MiB at most", MAX_BYTES >> 20);
            return Err(Error::new(ErrorCode::TooLarge, "", message));
        }
        let scenario: Self = toml::from_str(text).map_err(|cause| {
            let mut error = Error::new(ErrorCode::Shape, "", cause.message().trim_end());
            let before = cause.span().and_then(|span| text.get(..span.start));
            let last_line = before.and_then(|before| before.split('\n').zip(1..).last());
            error.position = last_line.map(|(last, line)| (line, last.chars().count() as u32 + 1));
            error
        })?;
        validate::scenario(&scenario)?;
        Ok(scenario)
    }

    /// The text that [`parse`](Self::parse) reads back. TOML cannot hold a seed of 2^63 or more.
    pub fn to_toml(&self) -> Result<String, Error> {
        toml::to_string(self)
            .map_err(|cause| Error::new(ErrorCode::InvalidValue, "", cause.to_string()))
    }

    /// The same scenario under another seed.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The threads of all its nodes together.
    pub fn threads(&self) -> i64 {
        let usual = i64::from(self.model.threads);
        let more = self.node_sizes.iter().filter_map(|it| Some(i64::from(it.threads?) - usual));
        usual * self.nodes as i64 + more.sum::<i64>()
    }

    pub(crate) fn new(seed: u64, duration_s: f64, nodes: u64, groups: Vec<Group>) -> Self {
        Self {
            format: format::Format,
            name: String::new(),
            description: String::new(),
            seed,
            duration_s,
            nodes,
            model: Model::default(),
            host: Reporting::default(),
            node_sizes: Vec::new(),
            groups,
            faults: Vec::new(),
        }
    }
}

pub(crate) use validate::{fault as validate_fault, scenario as validate, seconds, table_options};

impl Group {
    pub(crate) fn new(name: &str, partitions: u32, tablets: u32, segment_mb: f64) -> Self {
        Self {
            name: name.into(),
            partitions,
            tablets,
            segment_mb,
            load_interval_s: None,
            segments_per_load: one(),
            start_s: 0.0,
            stop_s: None,
            initial_segments: few_segments(),
            hot_tablets: None,
            cold_every: one(),
            nodes: None,
            tables: one(),
            reads_per_s: None,
            any_node: false,
            options: None,
        }
    }
}

impl Reporting {
    pub(crate) fn tells_any(self) -> bool {
        !(self.blind && self.all_tablets)
    }
}

impl NodeSize {
    /// A node with this many threads, each as fast as the model's.
    pub fn with_threads(id: u64, threads: u32) -> Self {
        Self { id, threads: Some(threads), thread_mb_per_s: None }
    }
}

impl Default for Model {
    fn default() -> Self {
        Self {
            threads: 4,
            task_fixed_ms: 1_000.0,
            segment_ms: 50.0,
            thread_mb_per_s: 40.0,
            merge_target_mb: 256.0,
            publish_ms: 1_000.0,
        }
    }
}

pub(crate) fn milliseconds(seconds: f64) -> u64 {
    libm::round(seconds * 1_000.0) as u64
}

fn one() -> u32 {
    1
}

fn few_segments() -> [u32; 2] {
    [0, 9]
}
