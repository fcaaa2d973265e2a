//! From a plan to an open run.

use crate::diagnosis::Report;
use crate::input::Content;
use crate::plan::{Act, Plan};
use crate::recording::Playback;
use crate::run::Run;
use crate::session::Session;
use crate::timeline::MAX_ENTRIES;
use crate::{Result, message};
use lakepress_core::{Preset, Settings, Snapshot, SnapshotData};
use lakepress_simulator::{Assumptions, Intervention, Scenario, Simulation};
use serde::Serialize;

/// A run and its checkpoints must fit in the 4 GiB that WebAssembly can address.
const MAX_PARTITIONS: u64 = 200_000;
const MAX_TABLETS: u64 = 4_000_000;

const STORIES: &[(&str, &str)] = &[
    ("hot-tablet", include_str!("../../stories/hot-tablet.toml")),
    ("restart-gate", include_str!("../../stories/restart-gate.toml")),
    ("failure-loop", include_str!("../../stories/failure-loop.toml")),
    ("slow-node", include_str!("../../stories/slow-node.toml")),
    ("ten-thousand", include_str!("../../stories/ten-thousand.toml")),
];

/// What never changes while a run is open.
#[derive(Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct About {
    kind: RunKind,
    story: Option<String>,
    title: String,
    description: String,
    seed: String,
    preset: String,
    duration_ms: u64,
    groups: Vec<String>,
    report: Option<Report>,
    /// The files that have just joined the exports that were open.
    added: Vec<String>,
    presets: Vec<&'static str>,
    scenarios: Vec<&'static str>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
enum RunKind {
    #[default]
    Scenario,
    Snapshot,
    Trace,
    Exports,
}

pub fn open(mut plan: Plan, added: Vec<String>) -> Result<(Session, About)> {
    if plan.script.len() > MAX_ENTRIES {
        return Err(format!("a run takes {MAX_ENTRIES} interventions at most"));
    }
    plan.script.sort_by_key(|entry| entry.at_ms);
    let mut about = About { story: plan.story.clone(), added, ..About::default() };
    let run = match (&plan.story, &plan.input) {
        (Some(name), None) => story(name, &plan, &mut about)?,
        (None, Some(input)) => {
            about.title.clone_from(&input.name);
            let run = own_input(&input.content, &plan, &mut about);
            run.map_err(|error| format!("{}: {error}", input.name))?
        }
        _ => return Err("it must name either a scenario or files".into()),
    };
    about.preset = run.scheduler().settings().preset_name();
    about.duration_ms = run.end_ms();
    about.presets = Preset::ALL.iter().map(|preset| preset.name()).collect();
    about.scenarios = Scenario::BUILT_IN.iter().map(|(name, _)| *name).collect();
    if about.kind == RunKind::Scenario {
        // These are spelt out so that a link outlives a change of the defaults.
        (plan.seed, plan.preset) = (Some(about.seed.clone()), Some(about.preset.clone()));
    }
    plan.at_ms = plan.at_ms.or(run.problems().iter().map(|problem| problem.at_ms).min());
    Ok((Session::new(plan, run), about))
}

fn story(name: &str, plan: &Plan, about: &mut About) -> Result<Run> {
    let found = STORIES.iter().chain(Scenario::BUILT_IN).find(|(it, _)| *it == name);
    let (_, text) = found.ok_or_else(|| format!("there is no scenario `{name:.80}`"))?;
    let run = scenario(Scenario::parse(text).map_err(message)?, plan, about)?;
    // A story's nodes and groups never change, so only a damaged link names others. Any other act
    // may be right at its own time, and is marked then if it has no effect.
    let mut trial = run.clone();
    for (entry, number) in plan.script.iter().zip(1..) {
        if let Act::Intervene(fault @ Intervention::Fault { .. }) = &entry.act {
            trial.intervene(fault).map_err(|error| format!("intervention {number}: {error}"))?;
        }
    }
    Ok(run)
}

fn own_input(content: &Content, plan: &Plan, about: &mut About) -> Result<Run> {
    match content {
        Content::Scenario(it) => scenario((**it).clone(), plan, about),
        Content::Snapshot(data) => {
            about.kind = RunKind::Snapshot;
            forecast(data, about)
        }
        Content::Trace(trace) => {
            about.kind = RunKind::Trace;
            let playback = Playback::new(trace.clone())?;
            about.description = playback.description();
            Ok(Run::recorded(playback))
        }
        Content::Diagnosis(diagnosis) => {
            (about.kind, about.report) = (RunKind::Exports, Some(diagnosis.report.clone()));
            forecast(&diagnosis.snapshot, about)
        }
    }
}

fn scenario(mut scenario: Scenario, plan: &Plan, about: &mut About) -> Result<Run> {
    let sizes = scenario.groups.iter().map(|it| (u64::from(it.partitions), u64::from(it.tablets)));
    let tablets = sizes.clone().map(|(count, each)| count * each).fold(0, u64::saturating_add);
    check_size(sizes.map(|(count, _)| count).sum(), tablets)?;
    if let Some(seed) = &plan.seed {
        let refusal = |_| format!("the seed must be a whole number below 2^64, not `{seed:.80}`");
        scenario.seed = seed.trim().parse().map_err(refusal)?;
    }
    let preset = plan.preset.as_deref().map(str::parse::<Preset>).transpose().map_err(message)?;
    let settings = preset.map(Settings::from).unwrap_or_default();
    let simulation = Simulation::new(&scenario, settings).map_err(message)?;
    if !scenario.name.is_empty() {
        about.title = scenario.name;
    }
    about.description = scenario.description;
    about.seed = scenario.seed.to_string();
    about.groups = scenario.groups.into_iter().map(|group| group.name).collect();
    Ok(Run::simulated(simulation, 0))
}

fn forecast(data: &SnapshotData, about: &mut About) -> Result<Run> {
    let tablets = data.partitions.iter().map(|it| it.tablets.len() as u64).sum();
    check_size(data.partitions.len() as u64, tablets)?;
    let (snapshot, assumed) =
        (Snapshot::new(data.clone()).map_err(message)?, Assumptions::default());
    about.description = assumed.to_string();
    Ok(Run::simulated(Simulation::from_snapshot(&snapshot, &assumed).map_err(message)?, 0))
}

fn check_size(partitions: u64, tablets: u64) -> Result<()> {
    if partitions > MAX_PARTITIONS || tablets > MAX_TABLETS {
        return Err(format!(
            "it has {partitions} partitions and {tablets} tablets, and the debugger takes \
             {MAX_PARTITIONS} and {MAX_TABLETS} at most: use the lakepress command"
        ));
    }
    Ok(())
}
