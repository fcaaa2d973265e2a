//! Reason codes.

use alloc::borrow::Cow;
use alloc::string::String;
use core::fmt;

/// Why something was or was not decided. The set is open: show a code that you do not know, and
/// carry on. A published code keeps its meaning.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Reason(Cow<'static, str>);

macro_rules! reasons {
    ($($name:ident = $code:literal: $meaning:literal)*) => {
        impl Reason {
            $(#[doc = concat!("`", $code, "`: ", $meaning, ".")]
            pub const $name: Self = Self::new($code);)*

            /// Every code that the core gives, with its meaning.
            pub const MEANINGS: &'static [(&'static str, &'static str)] = &[$(($code, $meaning)),*];
        }
    };
}

reasons! {
    NOT_LEADER = "not_leader": "this scheduler is not the leader"
    NOT_READY = "not_ready": "the leader is still replaying its log"
    RESTART_GATE = "restart_gate": "a transaction from before the restart has not ended"

    DISABLED = "disabled": "the partition or its table is in a list of disabled ids"
    PAUSED = "paused": "its table is paused"
    GAVE_UP = "gave_up": "it has failed give_up_after_failures times in a row"
    NO_GAIN = "no_gain": "its last compaction gained nothing, and give_up_without_gain is on"
    OUTSIDE_WINDOW = "outside_window": "jobs may not start at this time of the week"
    NO_SCORE = "no_score": "no load has reported a score"
    SCORE_TOO_LOW = "score_too_low": "the highest tablet score is below the threshold"
    TOO_FEW_VERSIONS = "too_few_versions": "too few versions were added since the last compaction"
    NOT_DUE_YET = "not_due_yet": "the policy selects it only later"
    SPREAD = "spread": "start_spread_ms gives it a later turn"
    MIN_INTERVAL = "min_interval": "its table wants more time between jobs"
    DELAYED = "delayed": "the delay after its last job or failed start has not passed"
    BACKING_OFF = "backing_off": "its jobs keep failing, so each delay is longer than the last"
    NO_PROGRESS = "no_progress": "its last compaction did not lower its highest score, or gained nothing on the host's word"
    ALREADY_TRIED = "already_tried": "it was already tried at this instant"

    LIMIT_REACHED = "limit_reached": "every slot is taken"
    SWITCHED_OFF = "switched_off": "lake_compaction_max_tasks is 0, so compaction is switched off"
    NO_LIVE_NODES = "no_live_nodes": "no node is alive, so there are no slots"
    OVER_BUDGET = "over_budget": "jobs have used up bytes_per_hour for now"
    AWAITING_COMMITS = "awaiting_commits": "starts wait for the next poll, as a failed commit could take a slot"
    NODES_BUSY = "nodes_busy": "its nodes already have enough work"
    NODE_FULL = "node_full": "one of its nodes would keep it waiting too long"
    NODE_CLAIMED = "node_claimed": "one of its nodes is kept for a partition ahead of it"
    NOT_WORTH_IT = "not_worth_it": "its score is below 10, and its job would gain too little for its work, or keep short jobs waiting"
    NODE_DEAD = "node_dead": "one of its nodes is dead"
    QUEUE_HELD = "queue_held": "partitions ahead of it in the queue wait for busy nodes, and the cycle stopped before it"

    SELECTED = "selected": "it is due and a slot is free"
    MANUAL = "manual": "a compaction was requested"
    MOST_URGENT = "most_urgent": "of those that have room, it gains the most for its work"
    TABLE_TURN = "table_turn": "it is its table's turn, and it has waited the longest there"

    DROPPED = "dropped": "the partition, its table or its database was dropped"
    SCHEMA_CHANGE = "schema_change": "the table is in a schema change"
    NO_TABLETS = "no_tablets": "the partition has no tablets"
    TABLET_WITHOUT_NODE = "tablet_without_node": "a tablet has no node"
    UNKNOWN_NODE = "unknown_node": "a tablet is on a node that is not registered"
    BEGIN_REFUSED = "begin_refused": "the transaction could not begin"
    BEGIN_TIMED_OUT = "begin_timed_out": "the host did not report a begin within begin_timeout_ms"
    SEND_FAILED = "send_failed": "a task could not be sent"

    STARTING = "starting": "its transaction is being begun"
    TASKS_RUNNING = "tasks_running": "nodes have not answered yet"
    COMMITTING = "committing": "its transaction is being committed"
    AWAITING_PUBLISH = "awaiting_publish": "its transaction is committed but not yet visible"

    SUCCEEDED = "succeeded": "the job's result is visible"
    TASK_FAILED = "task_failed": "a node failed its task"
    COMMIT_FAILED = "commit_failed": "the commit failed"
    DB_DROPPED = "db_dropped": "the database was dropped before the commit"
    CANCELLED = "cancelled": "an operator cancelled the job"
    JOB_TIMED_OUT = "job_timed_out": "a node did not answer within the job's timeout"

    SLOW_NODE = "slow_node": "a node has kept a task waiting far longer than the others"
    PUBLISH_OVERDUE = "publish_overdue": "a commit has long been waiting to become visible"

    FAILING = "failing": "its own jobs keep failing"
    OTHERS_FAILING = "others_failing": "jobs that keep failing hold many of the slots"
    SLOW_BEGINS = "slow_begins": "starts whose transactions do not begin hold most of the slots"
    RANKED_BY_AVERAGE = "ranked_by_average": "the queue goes by average scores, which hide its one high score"
    LIMIT_TOO_LOW = "limit_too_low": "the limit leaves threads idle"
    LOWER_PRIORITY = "lower_priority": "tables with a higher priority go first"
    RANKED_BY_POLICY = "ranked_by_policy": "the user's own policy puts others first"
    OVERLOADED = "overloaded": "loads bring more work than the nodes can do"

    LATE = "late": "the event is late or repeated"
    EARLY = "early": "the event came before what it is about, and is kept for that"
    UNKNOWN_ID = "unknown_id": "the event names something that the scheduler does not know"
    WRONG_START = "wrong_start": "the event's started_ms is not that of the partition's start"
    WRONG_NODE = "wrong_node": "the answer names a node that has no task of the job"
    ERROR_IN_REPLY = "error_in_reply": "the reply has an error but no failed tablets, so the whole task failed"
    OLD_VERSION = "old_version": "the event's version is older than the partition's"
    VERSION_NOT_RISEN = "version_not_risen": "a compaction was published with the version that it read"
    SCORES_MISSING = "scores_missing": "the event has no scores, so the partition is not due until one has"
    LATE_LEFTOVER = "late_leftover": "the leftover was reported after the first poll"
    AMBIGUOUS_ID = "ambiguous_id": "a disabled id names both a table and a partition"
    SETTING_UNUSED = "setting_unused": "a setting that it names is retired, or one that it needs is off"
}

impl Reason {
    /// A code of your own, in `snake_case`.
    pub const fn new(code: &'static str) -> Self {
        Self(Cow::Borrowed(code))
    }

    /// The code.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The meaning as a clause, or the code itself if the core does not know it.
    pub fn meaning(&self) -> &str {
        Self::MEANINGS
            .iter()
            .find(|(code, _)| *code == self.0)
            .map_or(&self.0, |(_, meaning)| meaning)
    }
}

impl From<String> for Reason {
    fn from(code: String) -> Self {
        Self(Cow::Owned(code))
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
