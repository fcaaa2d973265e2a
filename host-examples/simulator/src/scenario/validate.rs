//! The checks on a scenario. Each error names the field and its value.

use super::{Fault, FaultKind, Group, Model, NodeSize, Scenario};
use lakepress_core::limits::MAX_TABLETS;
use lakepress_core::{Error, ErrorCode, Event, Scheduler, Settings, TableId, TableOptions};
use std::collections::BTreeSet;

const MAX_SECONDS: f64 = 30.0 * 86_400.0;
const MAX_NODES: f64 = 10_000.0;
const MAX_PARTITIONS: f64 = 2e6;
const MAX_ALL_TABLETS: f64 = 2e7;
/// Loads times the tablets of each, which is what a run's time grows with.
const MAX_WRITES: f64 = 1e10;
const MAX_FAULTS: f64 = 10_000.0;
const MAX_SEGMENTS: f64 = 1e6;
const MAX_NAME_BYTES: f64 = 200.0;

type Checked = Result<(), Error>;

pub fn scenario(it: &Scenario) -> Checked {
    within("duration_s", it.duration_s, 0.001, MAX_SECONDS)?;
    within("nodes", it.nodes as f64, 1.0, MAX_NODES)?;
    model(&it.model).map_err(|error| error.within("model"))?;
    let mut sized = BTreeSet::new();
    for (index, item) in it.node_sizes.iter().enumerate() {
        let place = |error: Error| error.within(format_args!("node[{index}]"));
        node_size(item, it.nodes).map_err(place)?;
        if !sized.insert(item.id) {
            let message = format!("node {} is described twice", item.id);
            return Err(place(Error::new(ErrorCode::Duplicate, "id", message)));
        }
    }
    if it.groups.is_empty() {
        return Err(Error::new(ErrorCode::Shape, "group", "a scenario needs at least one group"));
    }
    let mut names = BTreeSet::new();
    for (index, item) in it.groups.iter().enumerate() {
        let place = |error: Error| error.within(format_args!("group[{index}]"));
        group(item, it.nodes).map_err(place)?;
        if !names.insert(&item.name) {
            let message = format!("`{}` is already the name of a group", item.name);
            return Err(place(Error::new(ErrorCode::Duplicate, "name", message)));
        }
    }
    let total = |each: &dyn Fn(&Group) -> f64| -> f64 {
        it.groups.iter().map(|group| f64::from(group.partitions) * each(group)).sum()
    };
    let loads = |group: &Group| group.load_interval_s.map_or(0.0, |[low, _]| it.duration_s / low);
    at_most("group", total(&|_| 1.0), MAX_PARTITIONS, "partitions")?;
    at_most("group", total(&|group| group.tablets.into()), MAX_ALL_TABLETS, "tablets")?;
    let writes = total(&|group| loads(group) * f64::from(group.tablets));
    at_most("group", writes, MAX_WRITES, "writes to tablets")?;
    at_most("fault", it.faults.len() as f64, MAX_FAULTS, "faults")?;
    it.faults.iter().enumerate().try_for_each(|(index, item)| {
        fault(item, &it.groups, |node| node < it.nodes)
            .map_err(|error| error.within(format_args!("fault[{index}]")))
    })
}

fn model(it: &Model) -> Checked {
    within("threads", it.threads.into(), 1.0, 1_024.0)?;
    within("task_fixed_ms", it.task_fixed_ms, 0.0, 1e9)?;
    within("segment_ms", it.segment_ms, 0.0, 1e9)?;
    within("thread_mb_per_s", it.thread_mb_per_s, 0.001, 1e9)?;
    within("merge_target_mb", it.merge_target_mb, 0.000_001, 1e9)?;
    within("publish_ms", it.publish_ms, 0.0, 1e9)
}

fn node_size(it: &NodeSize, nodes: u64) -> Checked {
    if it.id >= nodes {
        return Err(no_such_node("id", it.id));
    }
    within("threads", it.threads.unwrap_or(1).into(), 1.0, 1_024.0)?;
    within("thread_mb_per_s", it.thread_mb_per_s.unwrap_or(1.0), 0.001, 1e9)
}

fn group(it: &Group, nodes: u64) -> Checked {
    at_most("name", it.name.len() as f64, MAX_NAME_BYTES, "bytes")?;
    within("partitions", it.partitions.into(), 1.0, MAX_PARTITIONS)?;
    within("tablets", it.tablets.into(), 1.0, MAX_TABLETS as f64)?;
    within("tables", it.tables.into(), 1.0, it.partitions.into())?;
    within("segment_mb", it.segment_mb, 0.000_001, 1e6)?;
    within("segments_per_load", it.segments_per_load.into(), 0.0, MAX_SEGMENTS)?;
    within("cold_every", it.cold_every.into(), 1.0, u32::MAX.into())?;
    within("reads_per_s", it.reads_per_s.unwrap_or(0.0), 0.0, 1e9)?;
    if let Some([low, high]) = it.load_interval_s {
        within("load_interval_s[0]", low, 0.001, 1e9)?;
        within("load_interval_s[1]", high, low, 1e9)?;
    }
    let [low, high] = it.initial_segments.map(f64::from);
    within("initial_segments[0]", low, 0.0, MAX_SEGMENTS)?;
    within("initial_segments[1]", high, low, MAX_SEGMENTS)?;
    period(it.start_s, it.stop_s)?;
    it.options.iter().try_for_each(table_options).map_err(|error| error.within("options"))?;
    if it.nodes.as_ref().is_some_and(Vec::is_empty) {
        return Err(Error::new(ErrorCode::InvalidValue, "nodes", "expected at least one node"));
    }
    let unknown = it.nodes.iter().flatten().find(|node| **node >= nodes);
    unknown.map_or(Ok(()), |node| Err(no_such_node("nodes", *node)))
}

/// The core's own check, on a scheduler that is thrown away.
pub fn table_options(options: &TableOptions) -> Checked {
    let event = Event::TableOptions { table: TableId(1), options: options.clone() };
    Scheduler::new(Settings::default(), 0).apply(&event).map(drop).map_err(|mut error| {
        error.path = error.path.rsplit('.').next().unwrap_or_default().into();
        error
    })
}

pub fn fault(it: &Fault, groups: &[Group], has_node: impl Fn(u64) -> bool) -> Checked {
    period(it.start_s, it.stop_s)?;
    if let Some(node) = it.kind.node().filter(|node| !has_node(*node)) {
        return Err(no_such_node("node", node));
    }
    if let Some(name) = it.kind.group().filter(|name| groups.iter().all(|it| it.name != *name)) {
        let message = format!("no group is named `{name}`");
        return Err(Error::new(ErrorCode::UnknownId, "group", message));
    }
    let share = |field, share| within(field, share, 0.0, 1.0);
    match it.kind {
        FaultKind::FailingPartitions { probability, .. }
        | FaultKind::FailingSends { probability, .. }
        | FaultKind::RefusedBegins { probability }
        | FaultKind::HungBegins { probability }
        | FaultKind::UnknownCommits { probability }
        | FaultKind::HostMistakes { probability }
        | FaultKind::FailingCommits { probability } => share("probability", probability),
        FaultKind::SlowBegins { delay_s, probability } => {
            seconds("delay_s", delay_s)?;
            share("probability", probability)
        }
        FaultKind::SlowNode { factor, .. } => within("factor", factor, 0.001, 1e6),
        FaultKind::LeaderRestart { leftovers_last_s } => {
            seconds("leftovers_last_s", leftovers_last_s)
        }
        FaultKind::UnreliableReplies { lost, late, repeated, delay_s } => {
            share("lost", lost)?;
            share("late", late)?;
            share("repeated", repeated)?;
            seconds("delay_s", delay_s)
        }
        FaultKind::LoadBurst { segments, probability, .. } => {
            within("segments", segments.into(), 1.0, MAX_SEGMENTS)?;
            share("probability", probability)
        }
        FaultKind::ClockStep { by_s } => within("by_s", by_s, -MAX_SECONDS, MAX_SECONDS),
        _ => Ok(()),
    }
}

pub fn seconds(field: &str, value: f64) -> Checked {
    within(field, value, 0.0, 1e9)
}

fn period(start_s: f64, stop_s: Option<f64>) -> Checked {
    seconds("start_s", start_s)?;
    stop_s.map_or(Ok(()), |stop_s| within("stop_s", stop_s, start_s, 1e9))
}

fn no_such_node(field: &str, node: u64) -> Error {
    let message = format!("there is no node {node}; a scenario numbers its nodes from 0");
    Error::new(ErrorCode::UnknownId, field, message)
}

fn within(field: &str, value: f64, low: f64, high: f64) -> Checked {
    if (low..=high).contains(&value) {
        return Ok(());
    }
    let message = format!("expected a number from {low} to {high}, found {value}");
    Err(Error::new(ErrorCode::InvalidValue, field, message))
}

fn at_most(field: &str, count: f64, limit: f64, unit: &str) -> Checked {
    if count <= limit {
        return Ok(());
    }
    let message = format!("{count:.0} {unit} exceed the limit of {limit}");
    Err(Error::new(ErrorCode::TooLarge, field, message))
}
