//! What would help, for each cause and for each rule that is a cause in itself.

use super::cause::Cause;
use super::words::node_list;
use super::{Explanation, Remedy, Status};
use crate::model::limits::{MAX_BYTES, MAX_TIME_MS};
use crate::model::{Alert, FailureStreak, Reason, Span, Value};
use crate::select::Candidate;
use crate::settings::GateScope;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

const ONLY_IT: &str = "It helps this partition.";
const EVERYONE: &str = "It helps every partition.";
/// The cap that is suggested for the delay after repeated failures.
const FAILURE_DELAY_MAX_MS: u64 = 240_000;

/// A remedy repeats the rest of a list of ids only if it is no longer than this.
const IDS_REPEATED: usize = 64;

/// Best first.
pub fn all(it: &Explanation, causes: &[Cause], candidate: &Candidate, now_ms: u64) -> Vec<Remedy> {
    let mut remedies: Vec<_> =
        causes.iter().flat_map(|cause| for_cause(cause, it, candidate)).collect();
    if causes.is_empty() {
        remedies = for_rule(&it.reason, it, candidate, now_ms);
    }
    let mut distinct = Vec::<Remedy>::new();
    for remedy in remedies {
        if distinct.iter().all(|known| known.text != remedy.text) {
            distinct.push(remedy);
        }
    }
    distinct
}

fn act(act: &str, text: impl Into<String>, helps: &str) -> Remedy {
    Remedy { act: act.into(), text: text.into(), helps: helps.into(), ..Remedy::default() }
}

fn set(setting: &str, value: impl Into<Value>, helps: &str) -> Remedy {
    let value = value.into();
    let shown = if value == Value::from("") { "nothing".into() } else { format!("{value}") };
    let text = format!("Set {setting} to {shown}.");
    Remedy { setting: Some(setting.into()), value: Some(value), ..act("set", text, helps) }
}

fn whole(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

fn for_cause(cause: &Cause, it: &Explanation, candidate: &Candidate) -> Vec<Remedy> {
    let settings = candidate.settings.values();
    match cause {
        Cause::OwnSelection(name) | Cause::OwnOrder(name) => {
            let change =
                act("change_policy", format!("Change the policy {name}."), "It is your own code.");
            request(candidate).into_iter().chain([change]).collect()
        }
        Cause::Stopped(reason) => {
            for_rule(reason, &Explanation { until_ms: None, ..it.clone() }, candidate, 0)
        }
        Cause::Failing(failure) => for_failure(failure, it, candidate),
        Cause::OwnNodes(nodes) => {
            Vec::from([repair(nodes, "It helps every partition with a tablet there.")])
        }
        Cause::NodesHoldSlots(nodes, _) => {
            let contain = set(
                "admit_by_load",
                true,
                "It keeps new work off that node, which helps the partitions that have no tablet there.",
            );
            [repair(nodes, EVERYONE)]
                .into_iter()
                .chain((!settings.admit_by_load).then_some(contain))
                .collect()
        }
        Cause::OthersFailing(_) => {
            let mend = act("mend_failure", "Mend what makes those jobs fail.", EVERYONE);
            back_off(candidate, "It frees slots for every healthy partition; the failing ones are tried less often.")
                .into_iter().chain([mend]).collect()
        }
        Cause::SlowBegins(_) => {
            Vec::from([act("mend_failure", "Find out why the host's begins hang.", EVERYONE)])
        }
        Cause::PublishOverdue => {
            let text = "Find out why the transaction is not published. More slots do not help.";
            Vec::from([Remedy {
                txn: it.job.as_ref().and_then(|job| job.txn),
                ..act("publish", text, ONLY_IT)
            }])
        }
        Cause::RankedByAverage(_) => Vec::from([set(
            "score_order",
            "max_first",
            "It helps every partition with a few hot tablets; evenly loaded ones wait a little longer.",
        )]),
        Cause::LowerPriority(top) => Vec::from([raise_priority(candidate, *top)]),
        Cause::LimitTooLow(threads) => Vec::from([set(
            "lake_compaction_max_tasks",
            whole(4 * threads.count).min(i32::MAX.into()),
            "It puts idle threads to work, which helps every partition that waits.",
        )]),
        Cause::Busy(_, is_overloaded) => {
            let first = request(candidate).unwrap_or_else(|| {
                raise_priority(candidate, candidate.options.priority.saturating_add(1))
            });
            let wait = act("wait", "Wait for its turn.", "Nothing is wrong so far.");
            let grow = act("add_capacity", "Add nodes or threads, or load less often.", EVERYONE);
            if *is_overloaded { [first, grow] } else { [wait, first] }.into()
        }
    }
}

fn for_failure(failure: &FailureStreak, it: &Explanation, candidate: &Candidate) -> Vec<Remedy> {
    let settings = candidate.settings.values();
    let longer = |setting, timeout_ms: u64| {
        set(
            setting,
            whole(timeout_ms.saturating_mul(4).min(MAX_TIME_MS)),
            "It helps if the work is healthy and only slow; a hang is then noticed later.",
        )
    };
    let mend = |text: &str| {
        act(
            "mend_failure",
            text,
            "It helps this partition, and frees what its attempts take from others.",
        )
    };
    let mut remedies = match failure.reason.as_str() {
        "job_timed_out" => Vec::from([
            mend("Find out why that node does not answer."),
            longer("job_timeout_ms", settings.job_timeout_ms),
        ]),
        "begin_timed_out" => Vec::from([
            mend("Find out why the host's begin hangs."),
            longer("begin_timeout_ms", settings.begin_timeout_ms),
        ]),
        _ => Vec::from([mend("Mend the cause of that error. More slots do not help.")]),
    };
    if it.reason == Reason::GAVE_UP {
        let retry = set(
            "give_up_after_failures",
            0,
            "It has every partition that was given up tried again.",
        );
        remedies.push(request(candidate).unwrap_or(retry));
    } else if failure.count > 1 && !failure.is_of_begin() {
        remedies.extend(back_off(
            candidate,
            "It helps the other partitions, not this one, which is tried less often.",
        ));
    }
    remedies
}

fn for_rule(reason: &Reason, it: &Explanation, candidate: &Candidate, now_ms: u64) -> Vec<Remedy> {
    let settings = candidate.settings.values();
    let table = Some(candidate.table());
    let wait = it.until_ms.map(|until_ms| {
        act(
            "wait",
            format!("Wait {}.", Span(until_ms.saturating_sub(now_ms))),
            "More slots do not shorten it.",
        )
    });
    let of_table = |name, text: &str| {
        Some(Remedy { table, ..act(name, text, "It helps every partition of that table.") })
    };
    let at_node = |text: String| {
        Some(Remedy {
            node: it.node,
            ..act("repair_node", text, "It helps every partition with a tablet there.")
        })
    };
    let node = it.node.unwrap_or_default();
    let only = |name, text: &str, helps| [Some(act(name, text, helps)), None];
    let remedies = match reason.as_str() {
        "not_leader" => only(
            "ask_leader",
            "Ask the leader: only it schedules.",
            "This scheduler decides nothing.",
        ),
        "not_ready" => only("wait", "Wait for the leader to replay its log.", EVERYONE),
        "restart_gate" => return for_leftover(it, candidate),
        "disabled" => return for_disabled(candidate),
        "paused" => [of_table("resume_table", "Resume its table."), None],
        "no_score" => only("load", "Report its scores, as a load does.", ONLY_IT),
        "score_too_low" if candidate.stats.manual && !candidate.is_requested() => {
            let helps = "Its compaction was requested, and these settings ignore requests.";
            [Some(set("manual_requests", true, helps)), None]
        }
        "score_too_low" => {
            let max = it.scores.unwrap_or_default().max as i64;
            let lower = set(
                "lake_compaction_score_selector_min_score",
                max,
                "It lowers scores everywhere, and more bytes are rewritten.",
            );
            let worth_it = max >= 5 && candidate.options.min_score.is_none();
            [
                Some(act("load", "Wait for more loads.", "Nothing is wrong.")),
                worth_it.then_some(lower),
            ]
        }
        "too_few_versions" => only("load", "Wait for more loads.", "Nothing is wrong."),
        "not_due_yet" | "delayed" | "backing_off" | "no_progress" | "spread" | "min_interval" => {
            [wait, request(candidate).filter(|_| !settings.manual_obeys_deadline)]
        }
        "outside_window" if it.status == Status::Blocked => {
            [wait, of_table("change_table", "Widen its table's windows.")]
        }
        "outside_window" => [
            wait,
            Some(set(
                "windows",
                "",
                "It helps every partition; compaction then competes with daytime work.",
            )),
        ],
        "over_budget" => {
            let doubled = whole(settings.bytes_per_hour.saturating_mul(2).min(MAX_BYTES));
            [
                Some(set(
                    "bytes_per_hour",
                    doubled,
                    "It helps every partition that waits, and more bytes are rewritten.",
                )),
                wait,
            ]
        }
        "no_gain" => {
            let helps = "It has every partition that gained nothing tried again.";
            [request(candidate), Some(set("give_up_without_gain", false, helps))]
        }
        "not_worth_it" => [
            Some(act(
                "load",
                "Wait for more loads, or for a quieter cluster.",
                "Nothing is wrong.",
            )),
            request(candidate),
        ],
        "already_tried" | "awaiting_commits" => {
            only("wait", "Wait for the next cycle.", "Nothing is wrong.")
        }
        "switched_off" => [Some(set("lake_compaction_max_tasks", -1, EVERYONE)), None],
        "no_live_nodes" => only("repair_node", "Bring a node back.", EVERYONE),
        "node_dead" => [at_node(format!("Bring node {node} back, or move its tablets.")), None],
        "unknown_node" => [at_node(format!("Register node {node}, or move its tablets.")), None],
        "schema_change" => {
            [of_table("finish_schema_change", "Finish or cancel the schema change."), None]
        }
        "no_tablets" => only("place_tablets", "Report its tablets.", ONLY_IT),
        "tablet_without_node" => only("place_tablets", "Give every tablet a node.", ONLY_IT),
        "starting" => only(
            "wait",
            "Wait for the host to report the begin.",
            "A begin that hangs is given up after begin_timeout_ms.",
        ),
        "tasks_running" => {
            only("wait", "Wait for those nodes to answer.", "Nothing is wrong so far.")
        }
        "committing" | "awaiting_publish" => {
            only("wait", "Wait for the transaction to be published.", "More slots do not help.")
        }
        _ => [None, None],
    };
    remedies.into_iter().flatten().collect()
}

fn for_leftover(it: &Explanation, candidate: &Candidate) -> Vec<Remedy> {
    let (settings, txn) = (candidate.settings.values(), it.leftover.unwrap_or_default());
    let is_own = candidate.state.leftovers.of_partition(it.partition).is_some();
    let narrow = set(
        "restart_gate",
        "partition",
        "It frees every partition but those that such transactions compact.",
    );
    let leftovers = &candidate.state.leftovers;
    let are_several = match settings.restart_gate {
        GateScope::Cluster => leftovers.len() > 1,
        GateScope::Table => leftovers.table_has_several(candidate.table()),
        GateScope::Partition => false,
    };
    let which = if are_several {
        "each transaction from before the restart".into()
    } else {
        format!("transaction {txn}")
    };
    let text = match settings.restart_gate_needs_publish {
        true => format!(
            "Have {which} published. After an abort, only another restart or leader change helps."
        ),
        false => format!("Have {which} published or aborted."),
    };
    let end = act("end_transaction", text, "It frees every partition that is held back so.");
    let end = Remedy { txn: it.leftover.filter(|_| !are_several), ..end };
    let can_narrow = settings.restart_gate != GateScope::Partition && !is_own;
    can_narrow.then_some(narrow).into_iter().chain([end]).collect()
}

fn for_disabled(candidate: &Candidate) -> Vec<Remedy> {
    let (settings, partition, table) =
        (candidate.settings.values(), candidate.partition().0, candidate.table().0);
    let lists = [
        ("lake_compaction_disable_ids", &settings.disable_ids, [partition, table]),
        ("disabled_tables", &settings.disabled_tables, [table; 2]),
        ("disabled_partitions", &settings.disabled_partitions, [partition; 2]),
    ];
    let naming = lists
        .into_iter()
        .filter(|(_, ids, own)| own.iter().any(|id| ids.binary_search(id).is_ok()));
    let enable = |(setting, ids, own): (&str, &Vec<u64>, [u64; 2])| {
        let text = format!("Take its id, or its table's, out of {setting}.");
        let helps = "It helps whatever that id disables.";
        if ids.len() > IDS_REPEATED {
            return Remedy { setting: Some(setting.into()), ..act("enable", text, helps) };
        }
        let others: Vec<_> =
            ids.iter().filter(|id| !own.contains(id)).map(|id| format!("{id}")).collect();
        Remedy { text, ..set(setting, others.join(";"), helps) }
    };
    naming.map(enable).collect()
}

fn request(candidate: &Candidate) -> Option<Remedy> {
    let helps = "It helps this partition once; the others wait a little longer.";
    let can = candidate.settings.values().manual_requests && !candidate.is_requested();
    can.then(|| act("request", "Request its compaction.", helps))
}

fn raise_priority(candidate: &Candidate, priority: i32) -> Remedy {
    let text = format!("Give its table the priority {priority}.");
    let remedy =
        act("raise_priority", text, "It helps that table's partitions; other tables wait longer.");
    Remedy { table: Some(candidate.table()), value: Some(priority.into()), ..remedy }
}

fn back_off(candidate: &Candidate, helps: &str) -> Option<Remedy> {
    let settings = candidate.settings.values();
    let is_longer =
        settings.failure_delay_max_ms.max(settings.failure_delay_ms) < FAILURE_DELAY_MAX_MS;
    is_longer.then(|| set("failure_delay_max_ms", whole(FAILURE_DELAY_MAX_MS), helps))
}

fn repair(nodes: &[Alert], helps: &str) -> Remedy {
    let text = format!("Repair or replace {}.", node_list(nodes.iter().filter_map(|it| it.node)));
    Remedy { node: nodes.first().and_then(|it| it.node), ..act("repair_node", text, helps) }
}
