//! A moment as the page draws it. Every status and reason in it is the core's own.

mod cycle;
mod jobs;
mod map;
mod nodes;
mod why;

use crate::plan::Entry;
use crate::recording::Trouble;
use crate::run::Run;
use crate::samples::Series;
use crate::session::{Session, Stop};
use crate::timeline::Difference;
use lakepress_core::settings::{Kind, Value};
use lakepress_core::{Reason, Slots, slowdown};
use lakepress_simulator::{Fault, Metrics};
use serde::{Deserialize, Serialize};
use why::Pick;

/// What the page shows, so that nothing else is worked out.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct View {
    page: Page,
    playing: bool,
    side: usize,
    selected: Option<Pick>,
    query: String,
    /// The key of the catalog that the page has for each side.
    catalogs: Vec<u32>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Page {
    Cluster,
    Jobs,
    Cycle,
    Diagnosis,
}

#[derive(Serialize)]
pub struct Frame<'a> {
    now_ms: u64,
    over: bool,
    busy: bool,
    stop: Option<&'a Stop>,
    script: &'a [Entry],
    difference: Option<&'a Difference>,
    troubles: Vec<&'a Trouble>,
    matches: Vec<why::Match>,
    settings: Vec<Setting>,
    sides: Vec<Side<'a>>,
}

#[derive(Serialize)]
struct Side<'a> {
    preset: &'static str,
    /// Added to a time on the scheduler's clock, this gives the time in the run.
    clock_offset_ms: i64,
    threshold: f64,
    slowdown: Option<f64>,
    /// Why the gate is closed.
    gate: Option<String>,
    slots: Slots,
    metrics: Option<Metrics>,
    faults: &'a [Fault],
    map: map::Map,
    series: Series,
    nodes: Vec<nodes::Lane>,
    jobs: Option<jobs::Jobs<'a>>,
    cycle: Option<cycle::Cycle>,
    why: Option<why::Why<'a>>,
}

#[derive(Serialize)]
struct Setting {
    key: &'static str,
    value: Value,
    meaning: &'static str,
    choices: &'static [&'static str],
}

pub fn frame<'a>(session: &'a Session, view: &View) -> Frame<'a> {
    let (timeline, now) = (&session.timeline, &session.timeline.now);
    let sides = 0..if timeline.is_forked() { 2 } else { 1 };
    Frame {
        now_ms: now.now_ms(),
        over: now.is_over(),
        busy: session.is_busy(),
        stop: session.stop.as_ref().filter(|stop| stop.at_ms == now.now_ms()),
        script: &timeline.script,
        difference: timeline.difference.as_ref(),
        troubles: now.runs.iter().flat_map(Run::troubles).collect(),
        matches: why::search(now.side(view.side), &view.query),
        settings: settings(now.side(view.side)),
        sides: sides.map(|index| side(session, index, view)).collect(),
    }
}

fn side<'a>(session: &'a Session, index: usize, view: &View) -> Side<'a> {
    let run = session.timeline.now.side(index);
    let (settings, explainer) =
        (run.scheduler().settings(), run.scheduler().explain(run.clock_ms()));
    let why = view.selected.map(|pick| why::why(run, &explainer, pick));
    let followed = why.as_ref().and_then(why::Why::partition);
    Side {
        preset: settings.preset().name(),
        clock_offset_ms: run.now_ms() as i64 - run.clock_ms() as i64,
        threshold: settings.min_score(),
        slowdown: slowdown::threshold(settings),
        gate: explainer.decisions().gate.as_ref().map(Reason::meaning).map(String::from),
        slots: explainer.decisions().slots,
        metrics: run.simulation().map(|simulation| simulation.metrics()),
        faults: run.simulation().map_or(&[], |simulation| simulation.faults()),
        map: map::map(run, &explainer, view.catalogs.get(index).copied()),
        series: session.timeline.samples.series(index, followed),
        nodes: nodes::lanes(run),
        jobs: (view.page == Page::Jobs).then(|| jobs::jobs(run)),
        cycle: (view.page == Page::Cycle).then(|| cycle::cycle(run, &explainer, view.playing)),
        why,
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
            value: it.value,
            choices: choices(it.kind),
        })
        .collect()
}
