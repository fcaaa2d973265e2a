//! The core's explanation of the selected partition, job or node.

use super::answers::Answers;
use super::limits::{self, WindowState};
use super::nodes::Lane;
use crate::jobs::JobRecord;
use crate::plan::Trial;
use crate::run::Run;
use lakepress_core::{Explanation, NodeId, PartitionId, TableOptions, TxnId};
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
    reported: Option<Reported>,
    job: Option<JobRecord>,
    /// For a node, the partitions whose jobs have waited longest for it.
    waiting: Vec<Explanation>,
}

/// What the host has told of a partition, beyond its scores.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Reported {
    reads_per_s: Option<f64>,
    table: TableOptions,
    /// Its table's own.
    window: Option<WindowState>,
}

/// `job` is the selected job, if one is selected.
pub fn why(
    run: &Run,
    answers: &Answers,
    lanes: &[Lane],
    selection: Selection,
    job: Option<JobRecord>,
) -> Why {
    let of_partition = |id| {
        let partition = answers.partition(id);
        Why { partition, reported: reported(run, id), ..Why::default() }
    };
    match selection {
        Selection::Partition(id) => of_partition(id),
        Selection::Job(_) => {
            let why = job.as_ref().map(|job| of_partition(job.partition)).unwrap_or_default();
            Why { job, ..why }
        }
        Selection::Node(id) => {
            let lane = lanes.iter().find(|lane| lane.id == id);
            let tasks = lane.iter().flat_map(|lane| &lane.tasks).take(WAITING_SHOWN);
            let waiting = tasks.filter_map(|task| answers.partition(task.partition)).collect();
            Why { waiting, ..Why::default() }
        }
    }
}

fn reported(run: &Run, id: PartitionId) -> Option<Reported> {
    let partition = run.scheduler().partition(id)?;
    let mut tables = run.scheduler().to_data_without_partitions().tables.into_iter();
    let table = tables.find(|it| it.id == partition.table).unwrap_or_default().options;
    let window = limits::window(&table.windows, run.clock_ms());
    Some(Reported { reads_per_s: partition.reads_per_s, table, window })
}
