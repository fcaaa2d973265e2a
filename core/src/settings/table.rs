//! Every setting, once: its name, type, range, meaning and the StarRocks versions that have it.

use super::kind::{Field, Kind};
use crate::model::limits::{MAX_HISTORY, MAX_TIME_MS};
use crate::model::{Value, Windows};
use alloc::vec::Vec;

macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal),* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name { $(#[doc = concat!("`", $word, "`")] $variant),* }

        impl $name {
            const KIND: Kind = Kind::Choice(&[$($word),*]);
        }

        impl Field for $name {
            fn from_value(value: &Value) -> Option<Self> {
                match value {
                    $(Value::Text(word) if word == $word => Some(Self::$variant),)*
                    _ => None,
                }
            }

            fn to_value(&self) -> Value {
                Value::from(match self { $(Self::$variant => $word),* })
            }
        }
    )*};
}

choices! {
    /// What makes a partition due.
    Selector { Score = "ScoreSelector", Simple = "SimpleSelector" }
    /// How the partitions that are due are ordered.
    Sorter { Score = "ScoreSorter", Random = "RandomSorter" }
    /// What `ScoreSorter` compares first.
    ScoreOrder { AvgFirst = "avg_first", MaxFirst = "max_first", Urgency = "urgency" }
    /// What a transaction from before a restart holds back.
    GateScope { Cluster = "cluster", Table = "table", Partition = "partition" }
}

/// Which StarRocks versions have a setting. Elsewhere it is a constant or absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Upstream {
    All,
    Only31,
    From35,
    Neither,
}

pub(super) struct Definition {
    pub key: &'static str,
    pub meaning: &'static str,
    pub kind: Kind,
    pub upstream: Upstream,
    pub get: fn(&Values) -> Value,
    pub set: fn(&mut Values, &Value) -> Option<()>,
}

macro_rules! settings {
    ($(#[doc = $meaning:literal] $key:literal in $upstream:ident => $field:ident: $type:ty = $kind:expr;)*) => {
        /// The settings in force, each with its Rust type.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct Values {
            $(#[doc = concat!("`", $key, "`:", $meaning)] pub $field: $type,)*
        }

        pub(super) const DEFINITIONS: &[Definition] = &[$(Definition {
            key: $key,
            meaning: $meaning.trim_ascii(),
            kind: $kind,
            upstream: Upstream::$upstream,
            get: |values| values.$field.to_value(),
            set: |values, value| Field::from_value(value).map(|typed| values.$field = typed),
        }),*];
    };
}

const LARGEST: i64 = MAX_TIME_MS as i64;
const FROM_ZERO: Kind = Kind::Integer(0, LARGEST);
const FROM_ONE: Kind = Kind::Integer(1, LARGEST);
const HISTORY: Kind = Kind::Integer(1, MAX_HISTORY as i64);

pub(super) const ALIASES: &[(&str, &str)] = &[
    ("lake_compaction_disable_tables", "lake_compaction_disable_ids"),
    ("lake_min_compaction_interval_ms_on_success", "lake_compaction_interval_ms_on_success"),
    ("lake_min_compaction_interval_ms_on_failure", "lake_compaction_interval_ms_on_failure"),
];

/// Settings that stored files may name, each with what has taken its place. They have no effect.
pub(super) const RETIRED: &[(&str, &str)] = &[
    ("node_busy_tablets", "`admit_by_load` uses each node's threads, or learns them"),
    ("oversized_beside_limit", "`admit_by_load` needs no slot limit, so no job can use it up"),
];

settings! {
    /// Tablets compacted at once. Negative: `slots_per_node` for each live node. 0: start nothing. More slots help only while nodes have idle threads.
    "lake_compaction_max_tasks" in All => max_tasks: i64 = Kind::Integer(i32::MIN as i64, i32::MAX as i64);
    /// The highest tablet score from which a partition is due. Lower keeps scores down and rewrites more bytes.
    "lake_compaction_score_selector_min_score" in All => min_score: f64 = Kind::Number;
    /// Select by score, or by versions and time since the last compaction.
    "lake_compaction_selector" in All => selector: Selector = Selector::KIND;
    /// Order by score, or shuffle in every cycle.
    "lake_compaction_sorter" in All => sorter: Sorter = Sorter::KIND;
    /// `SimpleSelector`: new versions below which a partition is never due.
    "lake_compaction_simple_selector_min_versions" in All => simple_min_versions: u64 = FROM_ZERO;
    /// `SimpleSelector`: new versions from which it is due at once.
    "lake_compaction_simple_selector_threshold_versions" in All => simple_threshold_versions: u64 = FROM_ZERO;
    /// `SimpleSelector`: time since the last compaction after which fewer versions are enough.
    "lake_compaction_simple_selector_threshold_seconds" in All => simple_threshold_s: u64 = FROM_ZERO;
    /// Finished jobs kept.
    "lake_compaction_history_size" in All => history_size: u32 = HISTORY;
    /// Failed jobs kept, where `separate_failure_history` is on.
    "lake_compaction_fail_history_size" in Only31 => fail_history_size: u32 = HISTORY;
    /// The delay after a success. Longer makes fewer versions and lets scores climb.
    "lake_compaction_interval_ms_on_success" in From35 => success_delay_ms: u64 = FROM_ZERO;
    /// The delay after a failure. Longer wastes less on a broken partition and slows recovery.
    "lake_compaction_interval_ms_on_failure" in From35 => failure_delay_ms: u64 = FROM_ZERO;
    /// The timeout of a job's transaction. It does not end the job; it makes a later commit fail.
    "lake_compaction_default_timeout_second" in From35 => txn_timeout_s: u64 = FROM_ZERO;
    /// Commit a job of which some tablets failed. It must be on both at the job's start and at its end.
    "lake_compaction_allow_partial_success" in From35 => allow_partial_success: bool = Kind::Flag;
    /// Tables and partitions that get no new jobs. Where a table and a partition can share an id, use `disabled_tables` and `disabled_partitions`.
    "lake_compaction_disable_ids" in From35 => disable_ids: Vec<u64> = Kind::Ids;
    /// Delay and refuse loads into partitions with high scores.
    "lake_enable_ingest_slowdown" in From35 => ingest_slowdown: bool = Kind::Flag;
    /// The score above which loads are delayed.
    "lake_ingest_slowdown_threshold" in From35 => slowdown_threshold: f64 = Kind::Number;
    /// The delay, as a share of the load's write time, for each point above the threshold.
    "lake_ingest_slowdown_ratio" in From35 => slowdown_ratio: f64 = Kind::Number;
    /// The score above which loads are refused. 0: never.
    "lake_compaction_score_upper_bound" in From35 => score_upper_bound: u64 = FROM_ZERO;

    /// The period of a host that polls on a timer, and the wait before a failed start with no delay is retried.
    "cycle_interval_ms" in Neither => cycle_interval_ms: u64 = FROM_ONE;
    /// The time between sweeps for dropped partitions.
    "sweep_interval_ms" in Neither => sweep_interval_ms: u64 = FROM_ONE;
    /// Slots for each live node, while `lake_compaction_max_tasks` is negative. 0: no limit.
    "slots_per_node" in Neither => slots_per_node: u16 = Kind::Integer(0, u16::MAX as i64);
    /// How long a node may take over a task.
    "task_timeout_ms" in Neither => task_timeout_ms: u64 = FROM_ONE;
    /// `ScoreSorter` compares avg, p50, max; or max, avg, p50, which favours one hot tablet; or what a job gains for each second of its work.
    "score_order" in Neither => score_order: ScoreOrder = ScoreOrder::KIND;
    /// The seed of `RandomSorter`.
    "random_seed" in Neither => random_seed: u64 = FROM_ZERO;
    /// The most that the success delay is multiplied by when compactions leave the max score unchanged.
    "punish_factor_max" in Neither => punish_factor_max: u16 = Kind::Integer(1, u16::MAX as i64);
    /// Only a partial success can raise that factor.
    "punish_only_partial" in Neither => punish_only_partial: bool = Kind::Flag;
    /// Obey manual requests.
    "manual_requests" in Neither => manual_requests: bool = Kind::Flag;
    /// Abort a job at its first failed task, instead of waiting for every node.
    "fail_fast" in Neither => fail_fast: bool = Kind::Flag;
    /// Also send a cancel to a node that answered with only some tablets failed.
    "cancel_partial_tasks" in Neither => cancel_partial_tasks: bool = Kind::Flag;
    /// At each sweep, cancel the tasks of jobs whose partition is gone.
    "cancel_dropped_jobs" in Neither => cancel_dropped_jobs: bool = Kind::Flag;
    /// An abort lists the job's tablets, so that nodes can delete what they wrote.
    "abort_lists_tablets" in Neither => abort_lists_tablets: bool = Kind::Flag;
    /// Keep failures in a history of their own, so that successes do not push them out.
    "separate_failure_history" in Neither => separate_failure_history: bool = Kind::Flag;
    /// What a transaction from before a restart holds back.
    "restart_gate" in Neither => restart_gate: GateScope = GateScope::KIND;
    /// Only publishing a live partition lifts the restart gate; an abort or a drop leaves it shut.
    "restart_gate_needs_publish" in Neither => restart_gate_needs_publish: bool = Kind::Flag;
    /// Delay a partition with a tablet on an unregistered node, instead of beginning a job whose send fails.
    "check_nodes_before_begin" in Neither => check_nodes_before_begin: bool = Kind::Flag;
    /// Pass over a partition with a tablet on a dead or unregistered node, with no delay.
    "require_live_nodes" in Neither => require_live_nodes: bool = Kind::Flag;
    /// The job of a file-bundled table is one all-or-nothing call through an aggregator.
    "file_bundling" in Neither => file_bundling: bool = Kind::Flag;
    /// Delay a partition with a tablet that has no node, instead of retrying it in every cycle.
    "delay_unplaced_tablets" in Neither => delay_unplaced_tablets: bool = Kind::Flag;
    /// `SimpleSelector` passes over partitions with no score.
    "simple_selector_needs_score" in Neither => simple_needs_score: bool = Kind::Flag;
    /// Count a newly tracked partition's versions from 0, instead of from its first reported one.
    "count_versions_from_zero" in Neither => count_versions_from_zero: bool = Kind::Flag;

    /// Tables that get no new jobs.
    "disabled_tables" in Neither => disabled_tables: Vec<u64> = Kind::Ids;
    /// Partitions that get no new jobs.
    "disabled_partitions" in Neither => disabled_partitions: Vec<u64> = Kind::Ids;
    /// The times of the week at which jobs may start. Empty: always.
    "windows" in Neither => windows: Windows = Kind::Windows;
    /// Pace starts, so that those of any hour read at most this many reported bytes, and one job more. 0: no budget.
    "bytes_per_hour" in Neither => bytes_per_hour: u64 = FROM_ZERO;
    /// A partition that falls due waits for a share of this time that its id picks, so that many do not start together.
    "start_spread_ms" in Neither => start_spread_ms: u64 = FROM_ZERO;
    /// Give up a start whose begin is not reported for this long. Drivers limit their other short calls by it too. 0: never.
    "begin_timeout_ms" in Neither => begin_timeout_ms: u64 = FROM_ZERO;
    /// A partition that has failed this often in a row starts again only on request. 0: never.
    "give_up_after_failures" in Neither => give_up_after_failures: u16 = Kind::Integer(0, u8::MAX as i64);
    /// A partition whose last compaction made no progress starts again only on request. It lets a run that is to clear a backlog end beside a busy writer.
    "give_up_without_gain" in Neither => give_up_without_gain: bool = Kind::Flag;

    /// Each such wait counts as much as doubling the first number that `ScoreSorter` compares. Shorter cuts long waits and raises the mean score. 0: off.
    "ageing_ms" in Neither => ageing_ms: u64 = FROM_ZERO;
    /// This often, the next table starts its longest-waiting partition out of order. 0: never.
    "table_turn_ms" in Neither => table_turn_ms: u64 = FROM_ZERO;
    /// Start a job only when one of its nodes is predicted to have a thread free, and none would keep it waiting long.
    "admit_by_load" in Neither => admit_by_load: bool = Kind::Flag;
    /// A job leaves out the tablets with too little to merge, if the host reports tablet scores and says that it can run such jobs.
    "list_only_due_tablets" in Neither => list_only_due_tablets: bool = Kind::Flag;
    /// The delay after a failure grows fourfold with each failure in a row, up to this. 0: it stays the same.
    "failure_delay_max_ms" in Neither => failure_delay_max_ms: u64 = FROM_ZERO;
    /// The delay after a compaction that did not lower the max score. It doubles with each in a row, up to 32 times, and ends when loads have added the threshold to the score. 0: off.
    "no_progress_delay_ms" in Neither => no_progress_delay_ms: u64 = FROM_ZERO;
    /// Abort a job whose node shows no progress for this long; under `admit_by_load`, only if it is also far beyond a measured prediction. Each timeout doubles the time for that partition, until its jobs are quick again. 0: never.
    "job_timeout_ms" in Neither => job_timeout_ms: u64 = FROM_ZERO;
    /// Report a slow node, or a commit that is not published, after this long. 0: never.
    "alert_after_ms" in Neither => alert_after_ms: u64 = FROM_ZERO;
    /// Cancel and abort a job as soon as its partition is gone.
    "abort_dropped_jobs" in Neither => abort_dropped_jobs: bool = Kind::Flag;
    /// When a send fails, tell the job's other nodes to stop.
    "cancel_half_sent_jobs" in Neither => cancel_half_sent_jobs: bool = Kind::Flag;
    /// A requested compaction waits for its partition's deadline like any other.
    "manual_obeys_deadline" in Neither => manual_obeys_deadline: bool = Kind::Flag;
}
