//! Settings that hold compaction back, or that a restart would change.

use super::{Case, highest_first, ids_of, max_score};
use crate::config::{DISABLE_IDS, DISABLE_TABLES};
use crate::report::{Finding, Severity};
use crate::sql;
use crate::words::{list, score};
use lakepress_core::Status;
use std::collections::BTreeSet;

pub fn disabled(case: &Case) -> Option<Finding> {
    let disabled = highest_first(case.with_status(Status::Disabled));
    let is_due = max_score(disabled.first()?) >= case.cluster.settings.min_score();
    let ids = ids_of(&disabled);
    let severity = if is_due { Severity::Warning } else { Severity::Note };
    let title = format!("Compaction is disabled for {}", case.subject(&ids));
    let mut finding = Finding::new("disabled", severity, title, &ids);
    let key = case.cluster.own_key(DISABLE_IDS);
    let listed: BTreeSet<_> = case.cluster.disabled_ids().into_iter().collect();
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
    let kept: Vec<_> = listed.difference(&matched).map(u64::to_string).collect();
    finding.sql.push(sql::admin_set(key, kept.join(";")));
    Some(finding)
}

pub fn disabled_in_vain(case: &Case) -> Option<Finding> {
    let ids = case.cluster.disabled_in_vain();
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
    let defaults = cluster.default_settings();
    let title = "fe.conf disagrees with the live settings".into();
    let mut finding = Finding::new("conf_disagrees", Severity::Note, title, &[]);
    for (key, live) in &cluster.exports.live.values {
        let own_key = cluster.own_key(key);
        let evidence = match conf.values.get(key) {
            Some(saved) if saved != live => {
                finding.severity = Severity::Warning;
                format!("{own_key} is {} now, and {} in fe.conf.", shown(live), shown(saved))
            }
            None if conf.from_environment.contains_key(key) => continue,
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
