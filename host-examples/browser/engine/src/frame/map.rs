//! Every partition's score and status.

use super::answers::Answers;
use crate::run::Run;
use lakepress_core::{PartitionId, Status};
use serde::Serialize;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Its lists are in order of partition id.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ScoreMap {
    /// Changes when partitions come or go.
    key: u32,
    /// Left out if the page has it.
    catalog: Option<Vec<(PartitionId, String)>>,
    scores: Vec<u32>,
    /// For each partition, the index of its status in `counts`.
    statuses: Vec<u8>,
    counts: Vec<(Status, u32)>,
}

pub fn map(run: &Run, answers: &Answers, known_key: Option<u32>) -> ScoreMap {
    let (ids, scores): (Vec<_>, _) =
        run.highest_scores().map(|(id, score)| (id, score as u32)).unzip();
    let mut hasher = DefaultHasher::new();
    ids.hash(&mut hasher);
    let key = hasher.finish() as u32;
    let mut counts = Vec::new();
    let count = |(_, status)| {
        let place = counts.iter().position(|(it, _)| *it == status).unwrap_or_else(|| {
            counts.push((status, 0));
            counts.len() - 1
        });
        counts[place].1 += 1;
        place as u8
    };
    let statuses = answers.statuses().map(count).collect();
    let catalog =
        (known_key != Some(key)).then(|| ids.iter().map(|id| (*id, run.name(*id))).collect());
    ScoreMap { key, catalog, scores, statuses, counts }
}
