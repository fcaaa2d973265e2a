//! A moment as the page draws it. Every status and reason in it is the core's own.

mod answers;
mod cycle;
mod jobs;
mod limits;
mod map;
mod nodes;
mod search;
mod why;

use crate::breakpoints::Stop;
use crate::comparison::Outcome;
use crate::difference::Difference;
use crate::ledger::NoticeTally;
use crate::recording::Problem;
use crate::run::Run;
use crate::samples::Series;
use crate::session::Session;
use crate::timeline::ScriptEntry;
use answers::Answers;
use lakepress_core::settings::Kind;
use lakepress_core::{PartitionId, Slots, TxnId, slowdown};
use lakepress_simulator::{Fault, GroupMetrics, Metrics};
use serde::{Deserialize, Serialize};
use why::Selection;

/// What the page shows, so that nothing else is worked out.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct View {
    page: Page,
    panel: Panel,
    playing: bool,
    side: usize,
    selected: Option<Selection>,
    query: String,
    /// The key of the catalog that the page has for each side.
    catalogs: Vec<u32>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
enum Page {
    Cluster,
    Jobs,
    Cycle,
    Diagnosis,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
enum Panel {
    Why,
    Interfere,
    Fork,
    Breakpoints,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Frame<'a> {
    now_ms: u64,
    over: bool,
    /// The worker has not yet reached the moment that was asked for.
    busy: bool,
    stop: Option<&'a Stop>,
    script: &'a [ScriptEntry],
    difference: Option<&'a Difference>,
    /// What the fork's change has done so far, while the Fork panel is open.
    outcome: Option<Outcome>,
    problems: Vec<&'a Problem>,
    matches: Vec<search::Match>,
    settings: Vec<Setting>,
    /// The original, then the fork if there is one.
    #[cfg_attr(feature = "schema", schemars(length(min = 1)))]
    sides: Vec<Side<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Side<'a> {
    /// The preset, or the name of a user's own policy.
    policy: String,
    /// Added to a time on the scheduler's clock, this gives the time in the run.
    clock_offset_ms: i64,
    threshold: f64,
    slowdown: Option<f64>,
    /// Why no job at all can start in the next cycle.
    standstill: Option<String>,
    /// After the next cycle, as everywhere on the page.
    slots: Slots,
    budget: Option<limits::ByteBudget>,
    window: Option<limits::WindowState>,
    notices: Vec<&'a NoticeTally>,
    metrics: Option<Metrics>,
    groups: Vec<GroupMetrics>,
    faults: &'a [Fault],
    map: map::ScoreMap,
    series: Series,
    nodes: Vec<nodes::Lane>,
    jobs: Option<jobs::Jobs>,
    cycle: Option<cycle::Cycle>,
    why: Option<why::Why>,
    /// The id of the partition in `why`, if it is a real one.
    shown_id: Option<PartitionId>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Setting {
    key: &'static str,
    value: String,
    meaning: &'static str,
    choices: &'static [&'static str],
}

impl View {
    pub fn selected_job(&self) -> Option<TxnId> {
        match self.selected? {
            Selection::Job(txn) => Some(txn),
            Selection::Partition(_) | Selection::Node(_) => None,
        }
    }
}

pub fn frame<'a>(session: &'a Session, view: &View) -> Frame<'a> {
    let (timeline, now) = (&session.timeline, &session.timeline.now);
    let count = if timeline.is_forked() { 2 } else { 1 };
    let sides: Vec<_> = (0..count).map(|index| side(session, index, view)).collect();
    let comparison = now.comparison.as_ref().filter(|_| view.panel == Panel::Fork);
    Frame {
        now_ms: now.now_ms(),
        over: now.is_over(),
        busy: session.is_busy(),
        stop: session.stop(),
        script: &timeline.script,
        difference: timeline.difference.as_ref(),
        outcome: comparison.map(|it| it.outcome(now.compared())),
        problems: now.runs.iter().flat_map(Run::problems).collect(),
        matches: search::search(session, &sides, view.side.min(count - 1), &view.query),
        settings: settings(now.side(view.side)),
        sides,
    }
}

fn side<'a>(session: &'a Session, index: usize, view: &View) -> Side<'a> {
    let (timeline, run) = (&session.timeline, session.timeline.now.side(index));
    let (settings, answers) = (run.scheduler().settings(), Answers::of(run));
    let other_policy = run.playback().and_then(|playback| playback.other_policy());
    let nodes = nodes::lanes(run, answers.decisions());
    let why = view.selected.map(|it| why::why(run, &answers, &nodes, it, timeline.job(index)));
    let followed = why.as_ref().and_then(|why| why.partition.as_ref()).map(|it| it.partition);
    Side {
        policy: other_policy.map_or_else(|| settings.preset_name(), String::from),
        clock_offset_ms: run.now_ms() as i64 - run.clock_ms() as i64,
        threshold: settings.min_score(),
        slowdown: slowdown::threshold(settings),
        standstill: answers.stopped().map(|reason| reason.meaning().into()),
        slots: answers.decisions().slots,
        budget: limits::budget(run, answers.decisions()),
        window: limits::window(&settings.values().windows, run.clock_ms()),
        notices: run.ledger.notices(),
        groups: run.simulation().map(|simulation| simulation.group_metrics()).unwrap_or_default(),
        metrics: run.simulation().map(|simulation| simulation.metrics()),
        faults: run.simulation().map_or(&[], |simulation| simulation.faults()),
        map: map::map(run, &answers, view.catalogs.get(index).copied()),
        series: timeline.samples.series(index, followed),
        nodes,
        jobs: (view.page == Page::Jobs).then(|| jobs::jobs(run)),
        cycle: (view.page == Page::Cycle).then(|| cycle::cycle(run, &answers, view.playing)),
        why,
        shown_id: followed.filter(|id| session.shows_id(*id)),
    }
}

fn settings(run: &Run) -> Vec<Setting> {
    let entries = run.scheduler().settings().entries();
    let choices = |kind| match kind {
        Kind::Choice(words) => words,
        Kind::Flag => &["true", "false"],
        _ => &[][..],
    };
    entries
        .map(|it| Setting {
            key: it.key,
            meaning: it.meaning(),
            value: it.value.to_string(),
            choices: choices(it.kind),
        })
        .collect()
}
