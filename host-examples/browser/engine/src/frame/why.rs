//! The core's explanation of the selected partition, job or node.

use super::answers::Answers;
use super::limits::{self, WindowState};
use super::nodes::Lane;
use crate::jobs::JobRecord;
use crate::plan::Trial;
use crate::run::Run;
use lakepress_core::{Explanation, NodeId, PartitionId, TableOptions, TxnId};
use lakepress_simulator::Intervention;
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
    table: Option<TableFacts>,
    job: Option<JobRecord>,
    /// For a node, the partitions whose jobs have waited longest for it.
    waiting: Vec<Explanation>,
}

/// What the owner of a partition's table wants for it.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct TableFacts {
    options: TableOptions,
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
        let trials = partition.as_ref().map(|it| trials(run, it)).unwrap_or_default();
        Why { partition, trials, table: table(run, id), ..Why::default() }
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

fn trials(run: &Run, it: &Explanation) -> Vec<Option<Trial>> {
    // The faults behind a snapshot or a recording are not simulated, so none can be healed.
    let now_s = run.simulation().map_or(0.0, |simulation| simulation.now_ms() as f64 / 1_000.0);
    let mut faults = run.simulation().into_iter().flat_map(|simulation| simulation.faults());
    let can_heal =
        faults.any(|it| it.start_s <= now_s && it.stop_s.is_none_or(|stop_s| now_s < stop_s));
    let trial = |remedy| {
        let intervention = Intervention::of_remedy(it, remedy)?;
        let can = can_heal || !matches!(intervention, Intervention::Heal { .. });
        can.then_some(Trial { partition: it.partition, intervention })
    };
    it.remedies.iter().map(trial).collect()
}

fn table(run: &Run, id: PartitionId) -> Option<TableFacts> {
    let partition = run.scheduler().partition(id)?;
    let mut tables = run.scheduler().to_data_without_partitions().tables.into_iter();
    let options = tables.find(|it| it.id == partition.table).unwrap_or_default().options;
    let window = limits::window(&options.windows, run.clock_ms());
    Some(TableFacts { options, window })
}
