//! Settings that hold compaction back, or that a restart would change.

use super::{Case, highest_first, ids_of, max_score};
use crate::config::{DISABLE_IDS, DISABLE_TABLES, FAILURE_DELAY, SUCCESS_DELAY, proper_name};
use crate::report::{Finding, Severity};
use crate::sql;
use crate::words::{list, score};
use lakepress_core::explain::Span;
use lakepress_core::{Settings, Status};
use std::collections::BTreeSet;

/// Partitions that fall behind in a delay that was configured to be longer than the release's own.
pub fn long_delay(case: &Case) -> Option<Finding> {
    let (own, usual) = (case.values(), Settings::from(case.cluster.release));
    let delays = [
        (SUCCESS_DELAY, own.success_delay_ms, usual.values().success_delay_ms),
        (FAILURE_DELAY, own.failure_delay_ms, usual.values().failure_delay_ms),
    ];
    let delay_of =
        |id: u64| Some(delays[usize::from(case.cluster.jobs.get(&id)?.last()?.error.is_some())]);
    let held = highest_first(case.with_status(Status::CoolingDown).filter(|it| {
        case.is_behind(it)
            && delay_of(it.id.0).is_some_and(|(_, own_ms, usual_ms)| own_ms > 2 * usual_ms)
    }));
    let ids = ids_of(&held);
    let title = format!("A long delay holds back {}", case.subject(&ids));
    let mut finding = Finding::new("long_delay", Severity::Warning, title, &ids);
    finding.evidence =
        case.each(&ids, |index| format!("max score {}.", score(max_score(held[index]))));
    for (key, own_ms, usual_ms) in
        ids.iter().filter_map(|id| delay_of(*id)).collect::<BTreeSet<_>>()
    {
        let name = case.cluster.own_name(key);
        finding.evidence.push(format!(
            "{name} is {}, and {} by default.",
            Span(own_ms),
            Span(usual_ms)
        ));
        finding.sql.push(sql::admin_set(name, usual_ms));
    }
    finding.advice =
        "More slots will not help. A shorter delay costs more jobs, and applies only to jobs \
                      that end after the change:"
            .into();
    (!ids.is_empty()).then_some(finding)
}

pub fn disabled(case: &Case) -> Option<Finding> {
    let disabled = highest_first(case.with_status(Status::Disabled));
    let is_due = max_score(disabled.first()?) >= case.cluster.settings.min_score();
    let ids = ids_of(&disabled);
    let severity = if is_due { Severity::Warning } else { Severity::Note };
    let title = format!("Compaction is disabled for {}", case.subject(&ids));
    let mut finding = Finding::new("disabled", severity, title, &ids);
    let key = case.cluster.own_name(DISABLE_IDS);
    let listed: BTreeSet<_> = case.values().disable_ids.iter().copied().collect();
    // Each listed id that matches a partition, with the highest score under it.
    let mut matched = BTreeSet::new();
    let mut entries = Vec::new();
    for partition in &disabled {
        let row = case.cluster.row(partition.id.0)?;
        let table = case.cluster.table(row);
        let table_id = table.ids.map(|(_, id)| id);
        for id in [Some(row.id), table_id].into_iter().flatten() {
            if listed.contains(&id) && matched.insert(id) {
                let whole =
                    [&table.db, &table.name].into_iter().flatten().cloned().collect::<Vec<_>>();
                let name = if id == row.id {
                    partition.name.clone()
                } else {
                    format!("table {}", whole.join("."))
                };
                entries.push(format!("{id} ({name}, max score {})", score(max_score(partition))));
            }
        }
    }
    finding.evidence.push(format!("{key} lists {}.", list(entries)));
    finding.advice =
        "Their scores can only climb, and more slots will not help. If the reason has passed:"
            .into();
    finding.sql.push(sql::admin_set(key, sql::id_list(listed.difference(&matched).copied())));
    Some(finding)
}

pub fn disabled_in_vain(case: &Case) -> Option<Finding> {
    let ids = case.cluster.configured.disabled_in_vain.clone();
    let title = format!("Listed as disabled, to no effect: {}", case.subject(&ids));
    let mut finding = Finding::new("disabled_in_vain", Severity::Note, title, &ids);
    finding
        .evidence
        .push(format!("{DISABLE_TABLES} takes only tables' ids, and lists {}.", list(&ids)));
    finding.advice = "To stop its compaction in this version, list its whole table.".into();
    (!ids.is_empty()).then_some(finding)
}

pub fn conf_disagrees(case: &Case) -> Option<Finding> {
    let cluster = case.cluster;
    let conf = cluster.exports.conf.as_ref()?;
    let defaults = Settings::from(cluster.release);
    let title = "fe.conf disagrees with the live settings".into();
    let mut finding = Finding::new("conf_disagrees", Severity::Note, title, &[]);
    for (key, live) in &cluster.configured.live {
        let own_key = cluster.own_name(key);
        let evidence = match cluster.configured.saved.get(key) {
            Some(saved) if saved != live => {
                finding.severity = Severity::Warning;
                format!("{own_key} is {} now, and {} in fe.conf.", shown(live), shown(saved))
            }
            None if conf.from_environment.keys().any(|name| proper_name(name) == *key) => continue,
            None if defaults.get(key).is_ok_and(|default| default.value != *live) => {
                format!("{own_key} is {} now, and not in fe.conf.", shown(live))
            }
            _ => continue,
        };
        finding.evidence.push(evidence);
        finding.fe_conf.push(format!("{own_key} = {live}"));
    }
    finding.advice = "A restart goes back to fe.conf. To keep the live values, write them there on every frontend:".into();
    (!finding.evidence.is_empty()).then_some(finding)
}

fn shown(value: &impl ToString) -> String {
    Some(value.to_string()).filter(|text| !text.is_empty()).unwrap_or_else(|| "empty".into())
}
