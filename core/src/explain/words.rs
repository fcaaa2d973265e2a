//! An explanation in plain words. It only phrases what the rules have found.

use super::data::Explanation;
use crate::model::Span;
use crate::select::Candidate;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

const NODES_NAMED: usize = 4;

/// The summary, and what would unblock the partition.
pub fn describe(it: &Explanation, candidate: &Candidate, now_ms: u64) -> (String, Option<String>) {
    let summary =
        with_numbers(it, candidate, now_ms).unwrap_or_else(|| sentence(it.reason.meaning()));
    (summary, unblock(it, candidate, now_ms))
}

fn with_numbers(it: &Explanation, candidate: &Candidate, now_ms: u64) -> Option<String> {
    let since = |then_ms: u64| Span(now_ms.saturating_sub(then_ms));
    let settings = candidate.settings.values();
    Some(match it.reason.as_str() {
        "score_too_low" => format!(
            "Its highest tablet score is {}, below the threshold of {}.",
            it.scores?.max, it.min_score
        ),
        "too_few_versions" => format!(
            "It has {} since its last compaction, and needs {}.",
            count(candidate.new_versions(), "new version"),
            settings.simple_min_versions
        ),
        "not_due_yet" => format!("The policy selects it in {}.", Span(it.until_ms? - now_ms)),
        "delayed" => {
            let wait = Span(it.until_ms? - now_ms);
            match it.last_job.as_ref().map(|job| (job.finished_ms == now_ms, &job.error)) {
                Some((true, Some(error))) => {
                    format!("Its job fails in this cycle ({error}), so it waits {wait}.")
                }
                Some((true, None)) => {
                    format!("Its job succeeds in this cycle, so it waits {wait}.")
                }
                Some((false, Some(error))) => {
                    format!("It waits another {wait}. Its last job failed: {error}")
                }
                _ => format!("It waits another {wait} for its deadline."),
            }
        }
        "backing_off" => format!(
            "Its last {} jobs failed, so it waits another {}.{}",
            it.failures,
            Span(it.until_ms? - now_ms),
            it.last_job
                .as_ref()
                .and_then(|job| job.error.as_ref())
                .map_or(String::new(), |error| format!(" The last error: {error}"))
        ),
        "no_progress" => format!(
            "Its last compaction did not lower its highest score, so it waits another {}.",
            Span(it.until_ms? - now_ms)
        ),
        "nodes_busy" | "node_full" | "node_dead" => format!(
            "It is number {} of {} in the queue, and {}.",
            it.queue?.position,
            it.queue?.length,
            match (it.reason.as_str(), it.node?) {
                ("node_dead", node) => format!("its node {node} is dead"),
                ("node_full", node) => format!("its node {node} has all the work that it may have"),
                (_, node) => format!("its nodes have enough work, node {node} the most"),
            }
        ),
        "restart_gate" => {
            format!("Transaction {} from before the restart holds it back.", it.leftover?)
        }
        "selected" | "manual" | "most_urgent" | "table_turn" | "oversized" => format!(
            "It starts in this cycle{}, number {} of {} in the queue, and takes {}.",
            match it.reason.as_str() {
                "manual" => " on request",
                "table_turn" => " on its table's turn",
                "oversized" => " on top of the limit",
                _ => "",
            },
            it.queue?.position,
            it.queue?.length,
            count(it.tablets, "slot")
        ),
        "limit_reached" => format!(
            "It is number {} of {} in the queue, and {} of {} slots are taken.",
            it.queue?.position, it.queue?.length, it.slots.used, it.slots.limit
        ),
        "tasks_running" => {
            let job = it.job.as_ref()?;
            let named: Vec<_> =
                job.pending_nodes.iter().take(NODES_NAMED).map(ToString::to_string).collect();
            let more = job.pending_nodes.len() - named.len();
            format!(
                "Transaction {} has run for {} and waits for {} on node{} {}{}.",
                job.txn?,
                since(job.started_ms),
                count(job.slots, "tablet"),
                if named.len() == 1 { "" } else { "s" },
                named.join(", "),
                if more == 0 { String::new() } else { format!(" and {more} more") }
            )
        }
        "committing" => format!(
            "Every node has answered, and transaction {} is being committed.",
            it.job.as_ref()?.txn?
        ),
        "awaiting_publish" => {
            let job = it.job.as_ref()?;
            let age = since(job.committed_ms?);
            format!(
                "Transaction {} was committed {age} ago and is not yet visible. It holds no slots.",
                job.txn?
            )
        }
        _ => return None,
    })
}

fn unblock(it: &Explanation, candidate: &Candidate, now_ms: u64) -> Option<String> {
    let settings = candidate.settings.values();
    let advice = match it.reason.as_str() {
        "not_leader" => "Ask the leader: only it schedules.",
        "not_ready" => "The leader finishing its log replay.",
        "restart_gate" if settings.restart_gate_needs_publish => {
            "That transaction being published. If it was aborted, only another restart or leader change helps."
        }
        "restart_gate" => "That transaction being published, aborted or timing out.",
        "disabled" => "Removing its id, and its table's, from lake_compaction_disable_ids.",
        "no_score" => "A load, which reports scores.",
        "score_too_low" => "More loads, or a lower lake_compaction_score_selector_min_score.",
        "too_few_versions" => {
            "More loads, or a lower lake_compaction_simple_selector_min_versions."
        }
        "not_due_yet" => {
            return Some(format!("Waiting {}, or more loads.", Span(it.until_ms? - now_ms)));
        }
        "delayed" | "backing_off" | "no_progress" => {
            return Some(format!(
                "Waiting {}. Loads and more slots do not shorten it.",
                Span(it.until_ms? - now_ms)
            ));
        }
        "already_tried" | "awaiting_commits" => "The next cycle.",
        "limit_reached" => {
            let short = it.queue?.slots_short;
            return Some(format!(
                "Running jobs freeing {}, or lake_compaction_max_tasks at {} or more.{}",
                count(short, "slot"),
                it.slots.limit + short,
                if settings.admit_by_load { " Its nodes need room too." } else { "" }
            ));
        }
        "nodes_busy" | "queue_held" | "node_claimed" | "not_worth_it" | "over_budget"
        | "outside_window" => "Nodes answering their tasks.",
        "node_full" => return Some(format!("Node {} answering its tasks.", it.node?)),
        "node_dead" => {
            return Some(format!("Node {} coming back, or its tablets moving.", it.node?));
        }
        "oversized_waits" => "The other oversized job nearing its end.",
        "switched_off" => "Setting lake_compaction_max_tasks to -1 or a positive number.",
        "no_live_nodes" => "A node coming alive.",
        "schema_change" => "The schema change ending.",
        "no_tablets" => "Reporting its tablets.",
        "tablet_without_node" | "unknown_node" => "Placing every tablet on a registered node.",
        "starting" => "The host reporting the begin.",
        "tasks_running" => "Those nodes answering. A cancel asks them to give up.",
        "committing" | "awaiting_publish" => {
            "The transaction being published. More slots do not help."
        }
        _ => return None,
    };
    Some(advice.into())
}

fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A setting's name keeps its letter case, even at the start.
fn sentence(clause: &str) -> String {
    let mut text = format!("{clause}.");
    let starts_with_name = clause.split(' ').next().is_some_and(|word| word.contains('_'));
    if let Some(first) = text.get_mut(..1).filter(|_| !starts_with_name) {
        first.make_ascii_uppercase();
    }
    text
}
