//! Finding a partition, a node or a job by its name or id.

use super::Side;
use super::why::Selection;
use crate::session::Session;
use serde::Serialize;

const MATCHES_SHOWN: usize = 8;

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Match {
    selection: Selection,
    label: String,
    /// A partition's id, or a job's partition.
    detail: String,
    /// The side of a job when there is a fork, since each side numbers its own jobs.
    side: Option<usize>,
}

/// Whole ids and names come first, then names that hold the query. The side in view comes first.
pub fn search(session: &Session, sides: &[Side], in_view: usize, query: &str) -> Vec<Match> {
    let query = query.trim().to_lowercase();
    if query.is_empty() {
        return Vec::new();
    }
    let wanted_id = query.parse().ok();
    let (mut exact, mut partial) = (Vec::new(), Vec::new());
    let mut offer = |id: u64, selection, label: String, detail: &dyn Fn() -> String, side| {
        let name = label.to_lowercase();
        if Some(id) == wanted_id || name == query {
            exact.push(Match { selection, label, detail: detail(), side });
        } else if partial.len() < MATCHES_SHOWN && name.contains(&query) {
            partial.push(Match { selection, label, detail: detail(), side });
        }
    };
    let now = &session.timeline.now;
    let run = now.side(in_view);
    for (id, _) in run.scheduler().scores() {
        let detail = || if session.shows_id(id) { format!("id {id}") } else { String::new() };
        offer(id.0, Selection::Partition(id), run.name(id), &detail, None);
    }
    for id in sides.get(in_view).iter().flat_map(|side| &side.nodes).map(|lane| lane.id) {
        offer(id.0, Selection::Node(id), format!("node {id}"), &String::new, None);
    }
    for side in (0..sides.len()).map(|place| (in_view + place) % sides.len()) {
        for job in now.side(side).jobs() {
            let (txn, side) = (job.txn, (sides.len() > 1).then_some(side));
            offer(txn.0, Selection::Job(txn), format!("job {txn}"), &|| job.name.clone(), side);
        }
    }
    exact.into_iter().chain(partial).take(MATCHES_SHOWN).collect()
}
