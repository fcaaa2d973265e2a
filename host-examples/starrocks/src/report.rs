//! What a diagnosis says. Its texts hold users' names as they are: escape them where you show them.

use lakepress_core::{PartitionId, Reason, Scores, Status};
use serde::Serialize;

macro_rules! documents {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, Serialize)]
        #[non_exhaustive]
        $item
    )*};
}

documents! {
    /// A cluster's compaction at one moment.
    pub struct Report {
        /// How the cluster stands, all in all.
        pub verdict: Verdict,
        /// The same in one sentence.
        pub conclusion: &'static str,
        /// The cluster as it is.
        pub cluster: Summary,
        /// What is wrong with it, worst first.
        pub findings: Vec<Finding>,
        /// What the changes of [`Options`](crate::Options) would do, if there are any.
        pub what_if: Option<WhatIf>,
        /// Where the input may have lost something.
        pub warnings: Vec<String>,
        /// The exports that were not given.
        pub missing: Vec<Missing>,
        /// What no export tells, and was taken to be so.
        pub assumptions: Vec<String>,
        /// Every partition, in order of id, under the changes if there are any.
        pub partitions: Vec<PartitionStatus>,
    }

    /// The numbers that describe the whole cluster.
    pub struct Summary {
        /// The version of StarRocks, as given, read or inferred.
        pub version: String,
        /// The preset that is nearest to it. The release's own differences apply on top.
        pub preset: &'static str,
        /// The frontend's local time, if any export shows one.
        pub now: Option<String>,
        /// The nodes that compaction can use, dead or alive.
        pub nodes: usize,
        /// Those of them that are alive.
        pub nodes_alive: usize,
        /// The slots that running jobs hold.
        pub slots_used: u64,
        /// The limit on slots.
        pub slots_limit: u64,
        /// The partitions that the next cycle starts, in its order.
        pub starts: Vec<PartitionId>,
    }

    /// One thing that is wrong.
    pub struct Finding {
        /// Its kind, such as `failure_loop`. The set is open, and a code keeps its meaning.
        /// Partitions with different causes get a finding each, under the same code.
        pub code: &'static str,
        /// How urgent it is.
        pub severity: Severity,
        /// One line.
        pub title: String,
        /// The facts behind it, for the worst few cases.
        pub evidence: Vec<String>,
        /// What to do, and what will not help.
        pub advice: String,
        /// Statements that go with the advice and exist in this version.
        pub sql: Vec<String>,
        /// Lines for `fe.conf` that go with the advice.
        pub fe_conf: Vec<String>,
        /// Every partition that it is about, worst first.
        pub partitions: Vec<PartitionId>,
    }

    /// The next cycle under other settings.
    pub struct WhatIf {
        /// The preset.
        pub preset: &'static str,
        /// The limit on slots.
        pub slots_limit: u64,
        /// The partitions that would start, in order.
        pub starts: Vec<PartitionId>,
        /// Those of the changes that this version of StarRocks has no setting for.
        pub unavailable: Vec<&'static str>,
    }

    /// An export that was not given.
    pub struct Missing {
        /// The statement that prints it.
        pub sql: &'static str,
        /// What was assumed in its place.
        pub effect: String,
    }

    /// Where one partition stands in the next cycle.
    pub struct PartitionStatus {
        /// The partition. See [`is_made_up`].
        pub id: PartitionId,
        /// `db.table.partition`, or as much of it as is known.
        pub name: String,
        /// Where it stands.
        pub status: Status,
        /// Where it stands without the changes, if that differs.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub was: Option<Status>,
        /// The rule that put it there.
        pub reason: Reason,
        /// The same in words, with the numbers.
        pub summary: String,
        /// Its scores, unless only its job was exported.
        pub scores: Option<Scores>,
        /// The slots that a job of it takes.
        pub tablets: u64,
        /// Its place in the queue, from 1.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub queue_position: Option<u64>,
    }
}

impl Report {
    /// Adds a warning about the input, which may change the verdict.
    pub fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
        self.conclude();
    }

    pub(crate) fn conclude(&mut self) {
        let is_whole = self.warnings.is_empty() && self.missing.is_empty();
        (self.verdict, self.conclusion) = match self.findings.iter().map(|it| it.severity).max() {
            Some(Severity::Critical) => (Verdict::Critical, "Something needs attention now."),
            Some(Severity::Warning) => (Verdict::Warning, "Something needs attention."),
            _ if !is_whole => {
                (Verdict::Incomplete, "The input is incomplete, so the cluster may be in trouble.")
            }
            Some(Severity::Note) => (Verdict::Healthy, "Nothing needs attention yet."),
            None => (Verdict::Healthy, "Nothing is wrong."),
        };
    }
}

/// Whether the id stands in for one that no export gave, and so means nothing to StarRocks.
pub fn is_made_up(id: PartitionId) -> bool {
    id.0 >= crate::cluster::FIRST_MADE_UP_ID
}

/// How a cluster stands. A greater one is worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Every export was given and read, and there is no finding above a note.
    Healthy,
    /// There is no finding above a note, but some input is missing or in doubt.
    Incomplete,
    /// The worst finding is a warning.
    Warning,
    /// Some finding is critical.
    Critical,
}

/// How urgent a finding is. A greater one is worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// Worth knowing.
    Note,
    /// Compaction or loading is slower than it should be.
    Warning,
    /// Something does not get done at all, and will not by waiting.
    Critical,
}
