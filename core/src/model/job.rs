//! A running compaction.

#[cfg(feature = "serde")]
use super::is_default;
use super::{Forecast, NodeId, PartitionId, Progress, TabletId, TxnId, Version};
use alloc::string::String;
use alloc::vec::Vec;

/// One compaction of one partition, from its start until it is visible or aborted.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Job {
    /// The partition that it compacts.
    pub partition: PartitionId,
    /// Its transaction. Absent only while `starting` or after `begin_refused`.
    #[cfg_attr(feature = "serde", serde(default))]
    pub txn: Option<TxnId>,
    /// What the host last reported. Default: `running`.
    #[cfg_attr(feature = "serde", serde(default))]
    pub state: JobState,
    /// When it was started.
    #[cfg_attr(feature = "serde", serde(default))]
    pub started_ms: u64,
    /// When its commit was decided.
    #[cfg_attr(feature = "serde", serde(default))]
    pub committed_ms: Option<u64>,
    /// Whether partial success was allowed when it started.
    #[cfg_attr(feature = "serde", serde(default))]
    pub allow_partial: bool,
    /// The host's text for a failed begin, send or commit.
    #[cfg_attr(feature = "serde", serde(default))]
    pub error: Option<String>,
    /// One task per node.
    pub tasks: Vec<JobTask>,
    /// The version that it reads.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub version: Option<Version>,
    /// The bytes that `bytes_per_hour` gets back if it never begins.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub bytes: Option<u64>,
    /// For a file-bundled table, the node whose one answer ends every task.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub aggregator: Option<NodeId>,
    /// After a commit with an unknown outcome, when to ask for it again.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub recommit_ms: Option<u64>,
    /// A leftover of its partition was reported after it started, so it will be aborted.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub beside_leftover: bool,
}

/// Where a job is in its life.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum JobState {
    /// The host was asked to begin its transaction.
    Starting,
    /// The transaction could not begin. The next poll ends the job.
    BeginRefused,
    /// A task could not be sent. The next poll aborts the job.
    SendFailed,
    /// The nodes have its tasks.
    #[default]
    Running,
    /// The host was asked to commit.
    Committing,
    /// The commit failed. The next poll aborts the job.
    CommitFailed,
    /// Committed, but not yet visible.
    Committed,
    /// Visible. The next poll ends the job.
    Visible,
}

/// A job's tablets on one node.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Task {
    /// The node.
    pub node: NodeId,
    /// Its tablets, in catalog order.
    pub tablets: Vec<TabletId>,
}

/// A job's request to one node, and its outcome so far.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct JobTask {
    /// The node that was asked.
    pub node: NodeId,
    /// The tablets that it compacts.
    pub tablets: Vec<TabletId>,
    /// Default: `pending`.
    #[cfg_attr(feature = "serde", serde(default))]
    pub state: TaskState,
    /// What went wrong.
    #[cfg_attr(feature = "serde", serde(default))]
    pub error: Option<String>,
    /// How far its node has come.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub progress: Option<Progress>,
    /// What was predicted for it, where `admit_by_load` is on.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub forecast: Option<Forecast>,
}

/// A node's answer to a task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum TaskState {
    /// No answer yet. Its tablets hold slots.
    #[default]
    Pending,
    /// Every tablet was compacted.
    Succeeded,
    /// Some tablets failed.
    Partial,
    /// Every tablet failed, or the call did.
    Failed,
}

impl Job {
    /// A running job.
    pub fn new(partition: PartitionId, txn: TxnId, tasks: Vec<JobTask>) -> Self {
        Self { partition, txn: Some(txn), tasks, ..Self::default() }
    }

    /// The slots that it holds: its tablets on nodes that have not answered.
    pub fn slots(&self) -> u64 {
        self.pending_tasks().map(|task| task.tablets.len() as u64).sum()
    }

    /// Whether some of its tablets failed.
    pub(crate) fn is_partial(&self) -> bool {
        self.tasks.iter().any(|task| matches!(task.state, TaskState::Failed | TaskState::Partial))
    }

    pub(crate) fn task(&self, node: NodeId) -> Option<&JobTask> {
        self.tasks.get(self.task_index(node)?)
    }

    pub(crate) fn awaits_nodes(&self) -> bool {
        self.pending_tasks().next().is_some()
    }

    pub(crate) fn pending_tasks(&self) -> impl Iterator<Item = &JobTask> {
        self.tasks.iter().filter(|task| task.state == TaskState::Pending)
    }

    /// The index of a node's task. The state keeps a job's tasks in order of node id.
    pub(crate) fn task_index(&self, node: NodeId) -> Option<usize> {
        self.tasks.binary_search_by_key(&node, |task| task.node).ok()
    }

    pub(crate) fn requests(&self) -> Vec<Task> {
        let request = |task: &JobTask| Task::new(task.node, task.tablets.clone());
        self.tasks.iter().map(request).collect()
    }
}

impl JobTask {
    /// A task with no answer yet.
    pub fn new(node: NodeId, tablets: Vec<TabletId>) -> Self {
        Self { node, tablets, ..Self::default() }
    }
}

impl Task {
    /// These tablets on this node.
    pub fn new(node: NodeId, tablets: Vec<TabletId>) -> Self {
        Self { node, tablets }
    }
}
