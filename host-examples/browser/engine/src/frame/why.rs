//! The core's explanation of the selected partition, job or node.

use super::nodes::Lane;
use crate::jobs::JobRecord;
use crate::plan::Trial;
use lakepress_core::{Explainer, Explanation, NodeId, PartitionId, TxnId};
use serde::{Deserialize, Serialize};

const WAITING_SHOWN: usize = 5;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Selection {
    Partition(PartitionId),
    Job(TxnId),
    Node(NodeId),
}

/// All of it is absent for something that does not exist at this moment.
#[derive(Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Why {
    pub partition: Option<Explanation>,
    /// For each of its remedies, the fork that tries it, if the simulator can.
    trials: Vec<Option<Trial>>,
    job: Option<JobRecord>,
    /// For a node, the partitions whose jobs have waited longest for it.
    waiting: Vec<Explanation>,
}

/// `job` is the selected job, if one is selected.
pub fn why(
    explainer: &Explainer,
    lanes: &[Lane],
    selection: Selection,
    job: Option<JobRecord>,
) -> Why {
    match selection {
        Selection::Partition(id) => Why { partition: explainer.partition(id), ..Why::default() },
        Selection::Job(_) => {
            let partition = job.as_ref().and_then(|job| explainer.partition(job.partition));
            Why { partition, job, ..Why::default() }
        }
        Selection::Node(id) => {
            let lane = lanes.iter().find(|lane| lane.id == id);
            let tasks = lane.iter().flat_map(|lane| &lane.tasks).take(WAITING_SHOWN);
            let waiting = tasks.filter_map(|task| explainer.partition(task.partition)).collect();
            Why { waiting, ..Why::default() }
        }
    }
}
