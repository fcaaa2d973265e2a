//! StarRocks' exports as a diagnosis, which holds none of their text.
//!
//! The types here are stored in saved runs. They are copies of `lakepress_starrocks::report`'s, so
//! that those can change and a saved run still opens.

use crate::input::{Content, Input, Upload};
use crate::{Result, message};
use lakepress_core::{PartitionId, SnapshotData, json};
use lakepress_starrocks::{Exports, Options};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Diagnosis {
    pub report: Report,
    pub snapshot: SnapshotData,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Report {
    /// Only `healthy` says that nothing is wrong. Having no findings does not.
    verdict: String,
    conclusion: String,
    cluster: Cluster,
    findings: Vec<Finding>,
    /// Where the input may have lost something.
    warnings: Vec<String>,
    missing: Vec<Missing>,
    assumptions: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Cluster {
    version: String,
    now: Option<String>,
    nodes: usize,
    nodes_alive: usize,
    slots_used: u64,
    slots_limit: u64,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Finding {
    code: String,
    severity: String,
    title: String,
    evidence: Vec<String>,
    advice: String,
    sql: Vec<String>,
    fe_conf: Vec<String>,
    partitions: Vec<PartitionId>,
}

/// A result that was not given, and what was assumed in its place.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Missing {
    sql: String,
    effect: String,
}

pub fn read(upload: &Upload) -> Result<Input> {
    diagnose(upload).map(Diagnosis::into_input)
}

/// The open exports with the upload among them, and their diagnosis. Gives none for an upload that
/// is to be opened in their place. `open` is empty for a diagnosis that came from a saved run.
pub fn join(open: &Upload, upload: &Upload) -> Result<Option<(Upload, Input)>> {
    if !upload.is_exports() {
        return Ok(None);
    }
    let alone = diagnose(upload);
    let has_scores = alone.as_ref().is_ok_and(Diagnosis::has_scores);
    if has_scores && (open.files.is_empty() || alone.as_ref().is_ok_and(Diagnosis::has_activity)) {
        return Ok(None);
    }
    if open.files.is_empty() {
        let advice =
            "a saved run keeps its diagnosis and not its exports, so choose them again with it";
        return Err(alone.err().unwrap_or_else(|| advice.into()));
    }
    // A file that is given again is a mended copy. Pasted texts have names of their own.
    let mut joined = open.clone();
    joined.files.retain(|old| upload.files.iter().all(|new| new.base_name() != old.base_name()));
    joined.files.extend(upload.files.iter().cloned());
    joined.subfolders.extend(upload.subfolders.iter().cloned());
    match (diagnose(&joined), alone) {
        // They contradict the open exports, so they are of another cluster or moment.
        (Err(_), Ok(_)) if has_scores => Ok(None),
        (Err(error), _) | (_, Err(error)) => Err(error),
        (Ok(diagnosis), Ok(_)) => Ok(Some((joined, diagnosis.into_input()))),
    }
}

fn diagnose(upload: &Upload) -> Result<Diagnosis> {
    let exports = match &upload.files[..] {
        [file] => Exports::default().read(&file.name, &file.bytes),
        files => files
            .iter()
            .try_fold(Exports::default(), |all, file| all.read_if_known(&file.name, &file.bytes)),
    };
    let mut diagnosis = exports.and_then(|it| it.diagnose(&Options::default())).map_err(message)?;
    // The page asks the core for each partition's status, at every moment.
    diagnosis.report.partitions.clear();
    if !upload.subfolders.is_empty() {
        let names = upload.subfolders.join(", ");
        diagnosis.report.warn(format!("Folders inside a folder were not read: {names}."));
    }
    let report = json::read(json::to_string(&diagnosis.report)).map_err(message)?;
    Ok(Diagnosis { report, snapshot: diagnosis.snapshot.to_data() })
}

impl Diagnosis {
    fn into_input(self) -> Input {
        Input { name: "Your StarRocks cluster".into(), content: Content::Diagnosis(self.into()) }
    }

    fn has_scores(&self) -> bool {
        self.snapshot.partitions.iter().any(|partition| partition.scores.is_some())
    }

    /// Whether it knows of nodes or jobs. Exports that give these and scores are a whole capture.
    fn has_activity(&self) -> bool {
        let SnapshotData { jobs, history, .. } = &self.snapshot;
        self.report.cluster.nodes > 0 || !jobs.is_empty() || history.iter().next().is_some()
    }
}
