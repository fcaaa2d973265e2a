//! The generators. Ids come from small ranges, so that events collide often.

use super::mistakes::Mistake;
use lakepress_core::settings::{Entry, Value};
use lakepress_core::{
    DbId, Ending, Event, HostAbilities, Leftover, NodeId, PartitionId, Preset, Scores, Settings,
    SettingsData, TableId, TableOptions, Tablet, TabletId, TxnId, Version,
};
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::{Index, select};

pub const NODES: u64 = 3;
const PARTITIONS: u64 = 8;
/// Partitions above this id each have a table and a database of their own.
pub const FIRST_NEWCOMER: u64 = 200;
/// This table shares its id with a partition of another table.
const AMBIGUOUS_TABLE: u64 = 7;

/// A random history of a small cluster: loads, drops, changed settings, restarts, a clock that
/// jumps both ways, optional facts, a host's mistakes, and outcomes that fail, hang or come twice.
#[derive(Clone, Debug)]
pub struct Script {
    pub(super) steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub enum Step {
    Report(Event),
    /// A load, at the partition's next version.
    Load(PartitionId, Option<Scores>),
    /// The next thing that can happen to one of the running jobs.
    Advance(Index, Luck),
    /// The next thing, to every job.
    AdvanceAll(Luck),
    /// The score and bytes of a partition's first tablets, as of this many versions ago.
    Stats(PartitionId, u64, Vec<(f64, Option<u64>)>),
    /// The first task of every job has come this far.
    Progress(f64),
    /// The begins that the scheduler has given up are answered after all.
    AnswerHungBegins(Luck),
    Mistake(Mistake),
    /// A new table, whose events come in the wrong order.
    Newcomer,
    /// An earlier event arrives again.
    Repeat(Index),
    /// The clock moves by this much, and the scheduler is polled.
    Poll(i64),
    /// A new scheduler takes over, with the running transactions as leftovers.
    Restart,
}

#[derive(Clone, Copy, Debug)]
pub enum Luck {
    /// With the score that a publish reports.
    Good(f64),
    /// A send fails, or a publish overtakes the report of its commit.
    Odd,
    /// One tablet fails, or a commit's outcome is unknown.
    Partial,
    Bad,
}

/// Random histories, which shrink to short ones.
pub fn scripts() -> impl Strategy<Value = Script> {
    let nodes = (1..=NODES).map(|id| Step::Report(Event::Node { node: NodeId(id), alive: true }));
    let partitions =
        vec((tablets(), scores(), weighted(0.5, tablet_stats())), 2..=PARTITIONS as usize);
    (partitions, vec(step(), 0..110)).prop_map(move |(partitions, later)| {
        let mut steps: Vec<_> = nodes.clone().collect();
        for ((tablets, scores, stats), id) in partitions.into_iter().zip((1..).map(PartitionId)) {
            steps.extend([Step::Report(create(id, tablets)), Step::Load(id, scores)]);
            steps.extend(stats.map(|stats| Step::Stats(id, 0, stats)));
        }
        steps.extend(later);
        Script { steps }
    })
}

pub fn table_of(partition: PartitionId) -> TableId {
    TableId(match partition.0 {
        id if id > FIRST_NEWCOMER => id + 100,
        id if id % 3 == 2 => AMBIGUOUS_TABLE,
        id => 100 + id % 3,
    })
}

pub fn create(partition: PartitionId, tablets: Vec<Tablet>) -> Event {
    let table = table_of(partition);
    let name = partition.0.is_multiple_of(2).then(|| format!("p{partition}"));
    let db = DbId(if partition.0 > FIRST_NEWCOMER { table.0 } else { table.0 % 2 });
    Event::Partition { partition, table, db, name, version: Version(1), tablets }
}

fn step() -> impl Strategy<Value = Step> {
    // Each delay of the presets, from both sides.
    let ticks = [
        0, 0, 1, 200, 200, 399, 400, 1_999, 2_000, 9_999, 10_000, 30_000, 60_000, 400_000, -1,
        -5_000,
    ];
    prop_oneof![
        30 => select(ticks.to_vec()).prop_map(Step::Poll),
        16 => luck().prop_map(Step::AdvanceAll),
        16 => (any::<Index>(), luck()).prop_map(|(job, luck)| Step::Advance(job, luck)),
        12 => (partition(), scores()).prop_map(|(partition, scores)| Step::Load(partition, scores)),
        8 => catalog_event().prop_map(Step::Report),
        7 => setting().prop_map(|(key, value)| configure(key, value)),
        6 => other_event().prop_map(Step::Report),
        5 => any::<Index>().prop_map(Step::Repeat),
        10 => fact(),
        8 => select(Mistake::ALL).prop_map(Step::Mistake),
        3 => luck().prop_map(Step::AnswerHungBegins),
        1 => Just(Step::Newcomer),
        1 => Just(Step::Restart),
    ]
}

/// The facts and wishes that a host may leave out.
fn fact() -> impl Strategy<Value = Step> {
    let abilities = any::<(bool, bool)>().prop_map(|(some, any)| HostAbilities::new(some, any));
    let event = prop_oneof![
        2 => abilities.prop_map(Event::Host),
        2 => (node(), 1..5u16).prop_map(|(node, threads)| Event::NodeThreads { node, threads }),
        1 => (partition(), select(vec![0.0, 0.5, 900.0])).prop_map(|(partition, per_s)| Event::Reads { partition, per_s }),
        2 => (partition(), 10..14u64, any::<bool>()).prop_map(|(partition, version, gained)| Event::Gain { partition, version: Version(version), gained }),
        4 => (partition(), table_options()).prop_map(|(it, options)| Event::TableOptions { table: table_of(it), options }),
    ];
    prop_oneof![
        9 => event.prop_map(Step::Report),
        4 => (partition(), 0..2u64, tablet_stats()).prop_map(|(it, ago, tablets)| Step::Stats(it, ago, tablets)),
        2 => select(vec![0.0, 0.3, 1.0]).prop_map(Step::Progress),
        2 => select(vec![0, 1_000, 20_000]).prop_map(|bytes| configure("bytes_per_hour", bytes)),
        2 => windows().prop_map(|windows| configure("windows", windows)),
        2 => select(vec![0, 5_000, 60_000]).prop_map(|ms| configure("start_spread_ms", ms)),
        2 => Just(configure("file_bundling", true)),
        1 => Just(configure("lake_compaction_disable_ids", Value::Integer(AMBIGUOUS_TABLE as i64))),
    ]
}

fn configure(key: &str, value: impl Into<Value>) -> Step {
    Step::Report(Event::Configure(SettingsData::default().with(key, value)))
}

fn table_options() -> impl Strategy<Value = TableOptions> {
    let (rarely, interval_ms) =
        (|| proptest::bool::weighted(0.25), select(vec![0, 5_000, 100_000]));
    (-1..2, weighted(0.3, score()), rarely(), interval_ms, windows(), rarely()).prop_map(
        |(priority, min_score, paused, min_interval_ms, windows, bundled)| {
            let mut options = TableOptions::default();
            (options.priority, options.min_score, options.paused) = (priority, min_score, paused);
            (options.min_interval_ms, options.bundled) = (min_interval_ms, bundled);
            options.windows = windows.parse().expect("the generated windows are valid");
            options
        },
    )
}

/// Windows that open or close within the first minutes of a history.
fn windows() -> impl Strategy<Value = &'static str> {
    select(vec!["", "", "00:00-22:15", "22:14-22:20", "wed 00:15-06:00 +02:00; sat 00:00-24:00"])
}

fn tablet_stats() -> impl Strategy<Value = Vec<(f64, Option<u64>)>> {
    vec((score(), weighted(0.9, select(vec![0, 700, 9_000, 1 << 33]))), 1..5)
}

fn catalog_event() -> impl Strategy<Value = Event> {
    prop_oneof![
        4 => (node(), any::<bool>()).prop_map(|(node, alive)| Event::Node { node, alive }),
        1 => node().prop_map(|node| Event::NodeDropped { node }),
        3 => (partition(), tablets()).prop_map(|(partition, tablets)| create(partition, tablets)),
        3 => (partition(), 0..4u64, weighted(0.8, node()))
            .prop_map(|(partition, id, node)| Event::TabletMoved { partition, tablet: TabletId(id), node }),
        3 => (partition(), any::<bool>()).prop_map(|(it, active)| Event::SchemaChange { table: table_of(it), active }),
        3 => partition().prop_map(|partition| Event::PartitionDropped { partition }),
        1 => partition().prop_map(|it| Event::TableDropped { table: table_of(it) }),
        1 => (0..4u64).prop_map(|db| Event::DbDropped { db: DbId(db) }),
    ]
}

fn other_event() -> impl Strategy<Value = Event> {
    let txn = || prop_oneof![4 => 1..20u64, 1 => 900..903u64].prop_map(TxnId);
    let usually = || proptest::bool::weighted(0.8);
    prop_oneof![
        4 => (usually(), usually()).prop_map(|(leader, ready)| Event::Role { leader, ready }),
        5 => partition().prop_map(|partition| Event::Manual { partition }),
        1 => (900..903u64, partition()).prop_map(|(txn, it)| Event::Leftover(Leftover::new(TxnId(txn), table_of(it), it))),
        2 => txn().prop_map(|txn| Event::TxnAborted { txn }),
        1 => txn().prop_map(|txn| Event::Committed { txn }),
        1 => txn().prop_map(|txn| Event::CommitFailed { txn, error: None }),
        1 => txn().prop_map(|txn| Event::CommitUnknown { txn, error: None }),
        2 => (select(vec![Ending::Publish, Ending::Abort]), txn(), partition(), select(vec![0, 3, 255]))
            .prop_map(|(ending, txn, partition, failures)| Event::EndingFailed { ending, txn, partition, failures, error: None }),
        1 => (partition(), 0..12u64, scores()).prop_map(|(partition, version, scores)| {
            Event::Loaded { partition, version: Version(version), scores, at_ms: 0 }
        }),
        1 => (txn(), node()).prop_map(|(txn, node)| Event::TaskFailed { txn, node, error: None }),
        2 => (txn(), partition(), 0..9u64, scores()).prop_map(|(txn, partition, version, scores)| {
            Event::Published { txn, partition, version: Version(version), scores, at_ms: 0 }
        }),
    ]
}

/// Any setting of the table. StarRocks' own come up more often, since most rules read them.
fn setting() -> impl Strategy<Value = (&'static str, Value)> {
    let one_of = |entries: Vec<Entry>| {
        select(entries).prop_flat_map(|entry| (Just(entry.key), select(entry.kind.examples())))
    };
    let (starrocks, own) =
        Settings::from(Preset::StarRocks35).entries().partition(|entry| entry.in_starrocks);
    prop_oneof![one_of(starrocks), one_of(own)]
}

fn luck() -> impl Strategy<Value = Luck> {
    prop_oneof![10 => score().prop_map(Luck::Good), 1 => Just(Luck::Odd), 1 => Just(Luck::Partial), 1 => Just(Luck::Bad)]
}

fn tablets() -> impl Strategy<Value = Vec<Tablet>> {
    let nodes = prop_oneof![20 => vec(weighted(0.97, node()), 1..5), 1 => Just(Vec::new())];
    // Falling ids, since catalog order need not be sorted.
    nodes.prop_map(|nodes| {
        (0..4).rev().zip(nodes).map(|(id, node)| Tablet::new(TabletId(id), node)).collect()
    })
}

fn scores() -> impl Strategy<Value = Option<Scores>> {
    weighted(0.95, vec(score(), 1..4).prop_map(|scores| Scores::of_tablets(&scores)))
}

fn score() -> impl Strategy<Value = f64> {
    select(vec![0.0, 4.0, 9.75, 10.0, 10.0, 20.0, 20.0, 384.0])
}

fn partition() -> impl Strategy<Value = PartitionId> {
    (1..=PARTITIONS).prop_map(PartitionId)
}

fn node() -> impl Strategy<Value = NodeId> {
    (1..=NODES).prop_map(NodeId)
}
