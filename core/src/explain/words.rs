//! An explanation in plain words. It only phrases what the rules have found.

use super::cause::{Cause, Threads};
use super::data::{Explanation, Status};
use crate::model::{Alert, FailureStreak, NodeId, Reason, Span};
use crate::select::Candidate;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

const NODES_NAMED: usize = 4;
/// A shorter wait than this is not worth a sentence.
const WAIT_SHOWN_MS: u64 = 10_000;

/// Where it stands, then the weightiest cause and any failures, then how long it has waited.
pub fn summary(it: &Explanation, causes: &[Cause], candidate: &Candidate, now_ms: u64) -> String {
    if let Some(Cause::OwnSelection(name)) = causes.first() {
        return match it.until_ms {
            Some(until_ms) => {
                format!("The policy {name} selects it in {}.", Span(until_ms - now_ms))
            }
            None => format!(
                "The policy {name} does not select it, and gives the reason `{}`.",
                it.reason
            ),
        };
    }
    let mut parts = Vec::from([
        standing(it, candidate, now_ms).unwrap_or_else(|| sentence(it.reason.meaning()))
    ]);
    let is_told = |(at, cause): &(usize, &Cause)| {
        *at == 0 || matches!(cause, Cause::Failing(_) | Cause::OwnNodes(_))
    };
    parts.extend(
        causes.iter().enumerate().filter(is_told).map(|(_, cause)| of_cause(cause, it, candidate)),
    );
    let is_waiting =
        matches!(it.status, Status::Blocked | Status::WaitingForSlots) || it.failure.is_some();
    let waited_ms = it.waited_ms.filter(|ms| is_waiting && *ms >= WAIT_SHOWN_MS);
    parts.extend(waited_ms.map(|ms| format!("It has been due for {}.", Span(ms))));
    parts.join(" ")
}

fn standing(it: &Explanation, candidate: &Candidate, now_ms: u64) -> Option<String> {
    let since = |then_ms: u64| Span(now_ms.saturating_sub(then_ms));
    let wait = || it.until_ms.map(|until_ms| Span(until_ms.saturating_sub(now_ms)));
    let place =
        || it.queue.map(|it| format!("number {} of {} in the queue", it.position, it.length));
    let settings = candidate.settings.values();
    Some(match it.reason.as_str() {
        "score_too_low" => format!(
            "Its highest tablet score is {}, below {} threshold of {}.",
            it.scores?.max,
            if candidate.options.min_score.is_some() { "its table's" } else { "the" },
            it.min_score
        ),
        "too_few_versions" => format!(
            "It has {} since its last compaction, and needs {}.",
            count(candidate.new_versions(), "new version"),
            settings.simple_min_versions
        ),
        "not_due_yet" => format!("The policy selects it in {}.", wait()?),
        "delayed" | "backing_off" => {
            match it.last_job.as_ref().filter(|job| job.finished_ms == now_ms) {
                Some(job) if job.error.is_some() => {
                    format!("Its job fails in this cycle, so it waits {}.", wait()?)
                }
                Some(_) => format!("Its job succeeds in this cycle, so it waits {}.", wait()?),
                None => format!("It waits another {} for its deadline.", wait()?),
            }
        }
        "no_progress" => format!(
            "Its last compaction left it no better off, so it waits another {}, or until loads add {} to its highest score.",
            wait()?,
            it.min_score
        ),
        "spread" => {
            format!("Starts are spread by start_spread_ms, and its turn is in {}.", wait()?)
        }
        "min_interval" => format!(
            "Its table wants {} between jobs, so it waits another {}.",
            Span(candidate.options.min_interval_ms),
            wait()?
        ),
        "outside_window" if it.until_ms.is_none() => format!(
            "The cluster's windows `{}` and its table's `{}` are never open together.",
            settings.windows, candidate.options.windows
        ),
        "outside_window" if it.status == Status::Blocked => {
            format!(
                "Its table's jobs start only in `{}`, which opens in {}.",
                candidate.options.windows,
                wait()?
            )
        }
        "outside_window" => {
            format!("Jobs start only in `{}`, which opens in {}.", settings.windows, wait()?)
        }
        "over_budget" => {
            format!("It is {}, and bytes_per_hour allows the next job in {}.", place()?, wait()?)
        }
        "node_dead" => format!("Its node {} is dead.", it.node?),
        "unknown_node" => format!("Its node {} is not registered.", it.node?),
        "nodes_busy" => {
            format!("It is {}, and none of its nodes is about to have a thread free.", place()?)
        }
        "node_full" => {
            format!("It is {}, and its node {} would keep it waiting too long.", place()?, it.node?)
        }
        "node_claimed" => {
            format!("It is {}, and its node {} is kept for one ahead of it.", place()?, it.node?)
        }
        "restart_gate" => {
            format!("Transaction {} from before the restart holds it back.", it.leftover?)
        }
        "selected" | "manual" | "most_urgent" | "table_turn" => format!(
            "It starts in this cycle{}, {}, and takes {}.",
            match it.reason.as_str() {
                "manual" => " on request",
                "table_turn" => " on its table's turn",
                _ => "",
            },
            place()?,
            count(candidate.pieces().count() as u64, "slot")
        ),
        "limit_reached" => format!(
            "It is {}, and {} are taken{}.",
            place()?,
            it.slots,
            if it.slots.used > it.slots.limit {
                " (the last job to start may pass the limit)"
            } else {
                ""
            }
        ),
        "starting" => format!(
            "The host has been beginning its transaction for {}.",
            since(it.job.as_ref()?.started_ms)
        ),
        "tasks_running" => {
            let job = it.job.as_ref()?;
            format!(
                "Transaction {} has run for {} and waits for {} on {}{}.",
                job.txn?,
                since(job.started_ms),
                count(job.slots, "tablet"),
                node_list(job.pending_nodes.iter().copied()),
                job.done
                    .map_or(String::new(), |done| format!(", at least {:.0}% done", 100.0 * done))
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

fn of_cause(cause: &Cause, it: &Explanation, candidate: &Candidate) -> String {
    let scores = it.scores.unwrap_or_default();
    match cause {
        Cause::OwnSelection(name) | Cause::OwnOrder(name) => {
            format!("The policy {name} puts others first.")
        }
        Cause::Stopped(reason) => format!("Even then nothing can start: {}.", reason.meaning()),
        Cause::Failing(failure) => of_failure(failure, candidate),
        Cause::OwnNodes(_) if it.node.is_some() && it.cause == it.reason => {
            "It cannot start without it.".into()
        }
        Cause::OwnNodes(nodes) => sentence(&of_nodes(nodes)),
        Cause::NodesHoldSlots(nodes, slots) => {
            format!(
                "{slots} of them are stuck, since {}. More slots would soon be stuck too.",
                of_nodes(nodes)
            )
        }
        Cause::OthersFailing(slots) => {
            format!("Jobs that keep failing hold {}.", count(*slots, "slot"))
        }
        Cause::SlowBegins(slots) => {
            format!("Starts whose transactions have not begun hold {}.", count(*slots, "slot"))
        }
        Cause::PublishOverdue => {
            "That is unusually long, and it gets no other job meanwhile.".into()
        }
        Cause::RankedByAverage(position) => format!(
            "The queue goes by average score, and its average of {:.1} hides a tablet at {}. By highest score it would be number {position}.",
            scores.avg, scores.max
        ),
        Cause::LowerPriority(top) => {
            format!(
                "Its table has the priority {}, and others with up to {top} go first.",
                candidate.options.priority
            )
        }
        Cause::LimitTooLow(threads) => {
            format!("That is too few to keep {} busy.", of_threads(*threads))
        }
        Cause::Busy(threads, false) => format!(
            "There is enough work for {}, so more slots will not help.",
            of_threads(*threads)
        ),
        Cause::Busy(threads, true) => {
            format!(
                "Loads bring more work than {} can do, so more slots will not help.",
                of_threads(*threads)
            )
        }
    }
}

fn of_failure(failure: &FailureStreak, candidate: &Candidate) -> String {
    let what = if failure.is_of_begin() { "start" } else { "job" };
    let mut text = match failure.count {
        1 => format!("Its last {what} failed"),
        count => format!("Its last {count} {what}s failed"),
    };
    if !failure.error.is_empty() {
        text += &format!(": {}", failure.error.trim_end_matches('.'));
    }
    if failure.reason == Reason::JOB_TIMED_OUT {
        let timeout = Span(candidate.settings.values().job_timeout_ms);
        text += &format!(", which job_timeout_ms sets at {timeout} or more");
    }
    text + "."
}

fn of_nodes(nodes: &[Alert]) -> String {
    let kinds = [
        (Reason::UNKNOWN_NODE, ["is not registered", "are not registered"]),
        (Reason::NODE_DEAD, ["is dead", "are dead"]),
        (
            Reason::SLOW_NODE,
            ["answers far later than it should", "answer far later than they should"],
        ),
    ];
    let clause = |(reason, verbs): &(Reason, [&str; 2])| {
        let ids: Vec<_> =
            nodes.iter().filter(|it| it.reason == *reason).filter_map(|it| it.node).collect();
        let verb = verbs[usize::from(ids.len() > 1)];
        (!ids.is_empty()).then(|| format!("{} {verb}", node_list(ids.into_iter())))
    };
    kinds.iter().filter_map(clause).collect::<Vec<_>>().join(", and ")
}

fn of_threads(threads: Threads) -> String {
    let assumed = if threads.are_assumed { " (assuming 4 a node)" } else { "" };
    format!("the nodes' {}{assumed}", count(threads.count, "thread"))
}

/// `node 2`, or `nodes 1, 2, 3, 4 and 2 more`.
pub fn node_list(mut nodes: impl Iterator<Item = NodeId>) -> String {
    let named: Vec<_> = nodes.by_ref().take(NODES_NAMED).map(|node| node.to_string()).collect();
    let more = match nodes.count() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    format!("node{} {}{more}", if named.len() == 1 { "" } else { "s" }, named.join(", "))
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
