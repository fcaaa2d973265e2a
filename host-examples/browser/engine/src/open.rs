//! From a story, a link or a user's files to an open run.

use crate::moment::Moment;
use crate::plan::{Act, File, Plan};
use crate::recording::Playback;
use crate::run::Run;
use crate::session::Session;
use crate::timeline::MAX_ENTRIES;
use crate::{Result, words};
use lakepress_core::{Preset, Settings, Snapshot, json};
use lakepress_simulator::{Assumptions, Intervention, Scenario, Simulation};
use lakepress_starrocks::{Exports, Options, Report};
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
pub struct About {
    kind: Kind,
    story: Option<String>,
    title: String,
    description: String,
    seed: String,
    preset: &'static str,
    duration_ms: u64,
    groups: Vec<String>,
    report: Option<Report>,
    presets: Vec<&'static str>,
    scenarios: Vec<&'static str>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    #[default]
    Scenario,
    Snapshot,
    Trace,
    Exports,
    Saved,
}

pub fn plan_for(files: Vec<File>) -> Result<Plan> {
    match &files[..] {
        [file] if kind_of(file) == Kind::Saved => {
            json::read(&*file.text).map_err(|error| format!("{}: {error}", file.name))
        }
        _ => Ok(Plan { files, ..Plan::default() }),
    }
}

pub fn open(mut plan: Plan) -> Result<(Session, About)> {
    let mut about = About { story: plan.story.clone(), ..About::default() };
    let run = match (&plan.story, &plan.files[..]) {
        (Some(name), []) => {
            let mut all = STORIES.iter().chain(Scenario::BUILT_IN);
            let found = all.find(|(it, _)| it == name);
            let (_, text) = found.ok_or_else(|| format!("there is no scenario `{name:.80}`"))?;
            scenario(text, &plan, &mut about)?
        }
        (None, [file]) if kind_of(file) != Kind::Exports => {
            about.title.clone_from(&file.name);
            one_file(file, &plan, &mut about).map_err(|error| format!("{}: {error}", file.name))?
        }
        (None, [_, ..]) => exports(&plan, &mut about)?,
        _ => return Err("it must name either a scenario or files".into()),
    };
    about.preset = run.scheduler().settings().preset().name();
    about.duration_ms = run.end_ms();
    about.presets = Preset::ALL.iter().map(|preset| preset.name()).collect();
    about.scenarios = Scenario::BUILT_IN.iter().map(|(name, _)| *name).collect();
    if about.kind == Kind::Scenario {
        // Spelt out, so that a link outlives a change of the defaults.
        (plan.seed, plan.preset) = (Some(about.seed.clone()), Some(about.preset.into()));
    }
    plan.at_ms = plan.at_ms.or(run.troubles().iter().map(|trouble| trouble.at_ms).min());
    plan.script.sort_by_key(|entry| entry.at_ms);
    check_script(&plan, &run)?;
    Ok((Session::new(plan, run), about))
}

fn kind_of(file: &File) -> Kind {
    let text = file.text.trim_start();
    if let Some(object) = text.strip_prefix('{') {
        let first_key = object.split('"').nth(1).unwrap_or_default();
        return match first_key {
            "snapshot" | "event" | "poll" => Kind::Trace,
            _ if object.contains("\"lakepress_debugger\":") => Kind::Saved,
            _ => Kind::Snapshot,
        };
    }
    let name = file.name.to_ascii_lowercase();
    let opens_scenario = |line: &str| {
        ["[[group]]", "duration_s"].iter().any(|start| line.trim_start().starts_with(start))
    };
    match name.rsplit_once('.') {
        Some((_, "toml")) => Kind::Scenario,
        Some((_, "json")) => Kind::Snapshot,
        Some((_, "jsonl")) => Kind::Trace,
        _ if text.lines().any(opens_scenario) => Kind::Scenario,
        _ => Kind::Exports,
    }
}

fn one_file(file: &File, plan: &Plan, about: &mut About) -> Result<Run> {
    about.kind = kind_of(file);
    match about.kind {
        Kind::Scenario => scenario(&file.text, plan, about),
        Kind::Trace => Playback::read(&file.text).map(Run::recorded),
        _ => forecast(&json::snapshot(&*file.text).map_err(words)?, about),
    }
}

fn scenario(text: &str, plan: &Plan, about: &mut About) -> Result<Run> {
    let mut scenario = Scenario::parse(text).map_err(words)?;
    let sizes = scenario.groups.iter().map(|it| (u64::from(it.partitions), u64::from(it.tablets)));
    check_size(sizes.clone().map(|(count, _)| count).sum(), sizes.map(|(a, b)| a * b).sum())?;
    if let Some(seed) = &plan.seed {
        let refusal = |_| format!("the seed must be a whole number below 2^64, not `{seed:.80}`");
        scenario.seed = seed.trim().parse().map_err(refusal)?;
    }
    let preset = plan.preset.as_deref().map(str::parse::<Preset>).transpose().map_err(words)?;
    let settings = preset.map(Settings::from).unwrap_or_default();
    let simulation = Simulation::new(&scenario, settings).map_err(words)?;
    if !scenario.name.is_empty() {
        about.title = scenario.name;
    }
    about.description = scenario.description;
    about.seed = scenario.seed.to_string();
    about.groups = scenario.groups.into_iter().map(|group| group.name).collect();
    Ok(Run::simulated(simulation, 0))
}

fn exports(plan: &Plan, about: &mut About) -> Result<Run> {
    if let Some(other) = plan.files.iter().find(|file| kind_of(file) != Kind::Exports) {
        let name = &other.name;
        return Err(format!("{name} is not one of StarRocks' exports: open it on its own"));
    }
    let exports = match &plan.files[..] {
        [file] => Exports::default().read(&file.name, &*file.text),
        files => files
            .iter()
            .try_fold(Exports::default(), |all, file| all.read_if_known(&file.name, &*file.text)),
    };
    let mut diagnosis = exports.and_then(|it| it.diagnose(&Options::default())).map_err(words)?;
    // The map asks the core itself, at every moment.
    diagnosis.report.partitions.clear();
    (about.kind, about.title) = (Kind::Exports, "Your StarRocks cluster".into());
    about.report = Some(diagnosis.report);
    forecast(&diagnosis.snapshot, about)
}

fn forecast(snapshot: &Snapshot, about: &mut About) -> Result<Run> {
    let partitions = snapshot.to_data().partitions;
    check_size(partitions.len() as u64, partitions.iter().map(|it| it.tablets.len() as u64).sum())?;
    let assumed = Assumptions::default();
    about.description = assumed.to_string();
    Ok(Run::simulated(Simulation::from_snapshot(snapshot, &assumed).map_err(words)?, 0))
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

/// Tries every act on a copy, so that a damaged link is refused and not half obeyed.
fn check_script(plan: &Plan, run: &Run) -> Result<()> {
    if plan.script.len() > MAX_ENTRIES {
        return Err(format!("a run takes {MAX_ENTRIES} interventions at most"));
    }
    let mut trial = Moment::new(run.clone());
    for (entry, number) in plan.script.iter().zip(1..) {
        // Whether a task can be failed shows only when its time comes.
        if !matches!(entry.act, Act::Intervene(Intervention::FailTask { .. })) {
            trial.act(entry).map_err(|error| format!("intervention {number}: {error}"))?;
        }
    }
    Ok(())
}
