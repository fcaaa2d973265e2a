//! The presets, as plain data.

use super::kind::mismatch;
use super::table::{GateScope, ScoreOrder, Selector, Sorter, Upstream, Values};
use crate::model::{Error, ErrorCode, Windows};
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

/// A complete set of settings to start from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preset {
    /// `starrocks-3.1`: exactly StarRocks 3.1.7.
    #[default]
    StarRocks31,
    /// `starrocks-3.5`: exactly StarRocks 3.5.0, quirks included.
    StarRocks35,
    /// `starrocks-4.1`: exactly StarRocks 4.1 before 4.1.5.
    StarRocks41,
    /// `max-first`: 3.5, ordered by the highest tablet score.
    MaxFirst,
    /// `adaptive`: lakepress's own, with every improvement switched on.
    Adaptive,
}

impl Preset {
    /// Every preset.
    pub const ALL: &'static [Self] =
        &[Self::StarRocks31, Self::StarRocks35, Self::StarRocks41, Self::MaxFirst, Self::Adaptive];

    /// The name in documents and on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::StarRocks31 => "starrocks-3.1",
            Self::StarRocks35 => "starrocks-3.5",
            Self::StarRocks41 => "starrocks-4.1",
            Self::MaxFirst => "max-first",
            Self::Adaptive => "adaptive",
        }
    }

    pub(super) fn models(self, upstream: Upstream) -> bool {
        match self {
            Self::StarRocks31 => matches!(upstream, Upstream::All | Upstream::Only31),
            Self::StarRocks35 | Self::StarRocks41 | Self::MaxFirst => {
                matches!(upstream, Upstream::All | Upstream::From35)
            }
            Self::Adaptive => false,
        }
    }

    pub(super) fn values(self) -> Values {
        match self {
            Self::StarRocks31 => Values {
                max_tasks: -1,
                min_score: 10.0,
                selector: Selector::Score,
                sorter: Sorter::Score,
                simple_min_versions: 3,
                simple_threshold_versions: 10,
                simple_threshold_s: 300,
                history_size: 12,
                fail_history_size: 12,
                success_delay_ms: 400,
                failure_delay_ms: 2_000,
                txn_timeout_s: 86_400,
                allow_partial_success: false,
                disable_ids: Vec::new(),
                ingest_slowdown: false,
                slowdown_threshold: 100.0,
                slowdown_ratio: 0.1,
                score_upper_bound: 2_000,
                cycle_interval_ms: 200,
                sweep_interval_ms: 30_000,
                slots_per_node: 16,
                task_timeout_ms: 86_400_000,
                score_order: ScoreOrder::AvgFirst,
                random_seed: 0,
                punish_factor_max: 1,
                manual_requests: false,
                fail_fast: true,
                cancel_partial_tasks: true,
                cancel_dropped_jobs: false,
                abort_lists_tablets: false,
                separate_failure_history: true,
                restart_gate: GateScope::Cluster,
                restart_gate_needs_publish: false,
                check_nodes_before_begin: false,
                delay_unplaced_tablets: true,
                simple_needs_score: false,
                count_versions_from_zero: false,
                ageing_ms: 0,
                table_turn_ms: 0,
                admit_by_load: false,
                list_only_due_tablets: false,
                punish_only_partial: false,
                require_live_nodes: false,
                file_bundling: false,
                disabled_tables: Vec::new(),
                disabled_partitions: Vec::new(),
                windows: Windows::default(),
                bytes_per_hour: 0,
                start_spread_ms: 0,
                begin_timeout_ms: 60_000,
                give_up_after_failures: 0,
                give_up_without_gain: false,
                failure_delay_max_ms: 0,
                no_progress_delay_ms: 0,
                job_timeout_ms: 0,
                alert_after_ms: 0,
                abort_dropped_jobs: false,
                cancel_half_sent_jobs: false,
                manual_obeys_deadline: false,
            },
            Self::StarRocks35 => Values {
                history_size: 20,
                success_delay_ms: 10_000,
                failure_delay_ms: 60_000,
                ingest_slowdown: true,
                cycle_interval_ms: 1_000,
                punish_factor_max: 360,
                manual_requests: true,
                fail_fast: false,
                cancel_partial_tasks: false,
                cancel_dropped_jobs: true,
                abort_lists_tablets: true,
                separate_failure_history: false,
                restart_gate: GateScope::Table,
                restart_gate_needs_publish: true,
                check_nodes_before_begin: true,
                delay_unplaced_tablets: false,
                simple_needs_score: true,
                count_versions_from_zero: true,
                ..Self::StarRocks31.values()
            },
            Self::StarRocks41 => Values {
                allow_partial_success: true,
                punish_only_partial: true,
                restart_gate_needs_publish: false,
                require_live_nodes: true,
                file_bundling: true,
                ..Self::StarRocks35.values()
            },
            Self::MaxFirst => {
                Values { score_order: ScoreOrder::MaxFirst, ..Self::StarRocks35.values() }
            }
            Self::Adaptive => Values {
                min_score: 5.0,
                success_delay_ms: 0,
                failure_delay_ms: 2_000,
                cycle_interval_ms: 200,
                score_order: ScoreOrder::Urgency,
                punish_factor_max: 1,
                fail_fast: true,
                separate_failure_history: true,
                restart_gate: GateScope::Partition,
                restart_gate_needs_publish: false,
                delay_unplaced_tablets: true,
                table_turn_ms: 120_000,
                slots_per_node: 0,
                admit_by_load: true,
                list_only_due_tablets: true,
                failure_delay_max_ms: 30_000,
                no_progress_delay_ms: 30_000,
                job_timeout_ms: 900_000,
                alert_after_ms: 60_000,
                abort_dropped_jobs: true,
                cancel_half_sent_jobs: true,
                manual_obeys_deadline: true,
                ..Self::StarRocks35.values()
            },
        }
    }
}

impl FromStr for Preset {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let named = |preset: &&Self| preset.name().eq_ignore_ascii_case(name.trim());
        Self::ALL.iter().find(named).copied().ok_or_else(|| {
            let names: alloc::vec::Vec<_> = Self::ALL.iter().map(|preset| preset.name()).collect();
            let message = mismatch(name, format_args!("one of {}", names.join(", ")));
            Error::new(ErrorCode::InvalidValue, "", message)
        })
    }
}

impl fmt::Display for Preset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
