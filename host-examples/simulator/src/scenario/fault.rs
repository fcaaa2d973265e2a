//! What can go wrong.

use serde::{Deserialize, Serialize};

/// A fault, active from `start_s` up to but not including `stop_s`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Fault {
    /// What goes wrong.
    #[serde(flatten)]
    pub kind: FaultKind,
    /// When it begins.
    #[serde(default)]
    pub start_s: f64,
    /// When it ends. Default: never.
    pub stop_s: Option<f64>,
}

/// The kinds of [`Fault`]. Without a `group`, a fault strikes every partition.
///
/// Programs build these with literals, so a variant's fields are final: a new fault is a new variant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum FaultKind {
    /// A job's first tablet is compacted in full and then fails.
    FailingPartitions {
        /// The partitions struck.
        group: Option<String>,
        /// The share of jobs that fail.
        #[serde(default = "always")]
        probability: f64,
    },
    /// Tasks that start on a node take longer.
    SlowNode {
        /// The node.
        node: u64,
        /// How many times as long.
        factor: f64,
    },
    /// A node's tasks fail. After 15 s it is known to be dead, and its tablets move.
    NodeOutage {
        /// The node.
        node: u64,
    },
    /// The leader dies, and a new one is ready at the end. Its memory is lost.
    LeaderRestart {
        /// Uncommitted transactions stay active this long before they abort. Default: 0.
        #[serde(default)]
        leftovers_last_s: f64,
    },
    /// A node looks alive, but its answers never arrive.
    SilentNode {
        /// The node.
        node: u64,
    },
    /// Tasks cannot be sent to a node.
    FailingSends {
        /// The node.
        node: u64,
        /// The share of sends that fail.
        #[serde(default = "always")]
        probability: f64,
    },
    /// Answers of nodes are lost, late or repeated.
    UnreliableReplies {
        /// The share that never arrives.
        #[serde(default)]
        lost: f64,
        /// The share that arrives `delay_s` late.
        #[serde(default)]
        late: f64,
        /// The share that arrives again `delay_s` later.
        #[serde(default)]
        repeated: f64,
        /// The delay of late and repeated answers.
        #[serde(default)]
        delay_s: f64,
    },
    /// Transactions cannot begin.
    RefusedBegins {
        /// The share that is refused.
        #[serde(default = "always")]
        probability: f64,
    },
    /// Some partitions' transactions can never begin.
    RefusedPartitions {
        /// The partitions struck.
        group: Option<String>,
    },
    /// Beginning a transaction takes time, whether or not it is then refused.
    SlowBegins {
        /// How long.
        delay_s: f64,
        /// The share that is slow.
        #[serde(default = "always")]
        probability: f64,
    },
    /// Beginning a transaction never ends.
    HungBegins {
        /// The share that hangs.
        #[serde(default = "always")]
        probability: f64,
    },
    /// The host does not learn whether a commit happened. Half of them did.
    UnknownCommits {
        /// The share whose outcome is lost.
        #[serde(default = "always")]
        probability: f64,
    },
    /// The host reports events out of order, or with wrong times, nodes or versions.
    HostMistakes {
        /// The share of its chances at which it makes each mistake.
        #[serde(default = "always")]
        probability: f64,
    },
    /// Commits fail.
    FailingCommits {
        /// The share that fails.
        #[serde(default = "always")]
        probability: f64,
    },
    /// Commits are not published until the fault ends.
    StuckPublish {
        /// The partitions struck.
        group: Option<String>,
    },
    /// Jobs succeed and leave the scores as they were.
    UselessCompactions {
        /// The partitions struck.
        group: Option<String>,
    },
    /// Partitions are dropped for good, at the start.
    DropPartitions {
        /// The partitions struck.
        group: Option<String>,
    },
    /// One large load, at the start.
    LoadBurst {
        /// The partitions that it may write.
        group: Option<String>,
        /// The segments that it adds to each tablet.
        segments: u32,
        /// The share of those partitions that it writes.
        #[serde(default = "always")]
        probability: f64,
    },
    /// The scheduler's clock steps at the start, for good. Nodes and loads keep true time.
    ClockStep {
        /// Forwards, or if negative backwards.
        by_s: f64,
    },
}

impl Fault {
    /// A fault from `start_s` until `stop_s`, or for ever.
    pub fn new(kind: FaultKind, start_s: f64, stop_s: impl Into<Option<f64>>) -> Self {
        Self { kind, start_s, stop_s: stop_s.into() }
    }
}

impl FaultKind {
    pub(crate) fn group(&self) -> Option<&str> {
        match self {
            Self::FailingPartitions { group, .. }
            | Self::RefusedPartitions { group }
            | Self::StuckPublish { group }
            | Self::UselessCompactions { group }
            | Self::DropPartitions { group }
            | Self::LoadBurst { group, .. } => group.as_deref(),
            _ => None,
        }
    }

    pub(crate) fn node(&self) -> Option<u64> {
        match *self {
            Self::SlowNode { node, .. }
            | Self::NodeOutage { node }
            | Self::SilentNode { node }
            | Self::FailingSends { node, .. } => Some(node),
            _ => None,
        }
    }
}

fn always() -> f64 {
    1.0
}
