//! `lakepress compare`

mod chart;
mod report;

use crate::batch::{Batch, Threads};
use crate::input;
use crate::output::{self, Output};
use crate::scenario::{self, HostFlags};
use anyhow::{Context, Error, Result};
use lakepress_core::{Preset, Settings, json};
use lakepress_simulator::Scenario;
use lakepress_simulator::study::{self, Comparison, Contender};
use report::Report;
use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Compared by default, since the lower threshold alone makes most of `adaptive`'s average gain.
const LOW_THRESHOLD: &str = "starrocks-3.1+lake_compaction_score_selector_min_score=5";

#[derive(clap::Args)]
pub struct Arguments {
    /// TOML files, or names of built-in scenarios [default: every built-in one]
    #[arg(conflicts_with = "clusters")]
    scenarios: Vec<PathBuf>,
    /// Compare on this many generated clusters instead
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    clusters: Option<u16>,
    /// The seed of the first generated cluster; each further one takes the next [default: 1]
    #[arg(long, requires = "clusters")]
    seed: Option<u64>,
    /// A preset or a JSON file of settings, then any overrides as +KEY=VALUE. Repeat it, or
    /// separate with commas; the first is the baseline [default: every preset, and starrocks-3.1
    /// at a threshold of 5]
    #[arg(long = "policy", value_name = "POLICY", value_delimiter = ',')]
    policies: Vec<String>,
    #[command(flatten)]
    host: HostFlags,
    /// Seeds for each scenario, counting up from its own [default: 2, or 1 with --clusters]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    seeds: Option<u16>,
    /// Write each policy's worst generated clusters into this folder, as scenario files
    #[arg(long, value_name = "FOLDER", requires = "clusters")]
    worst: Option<PathBuf>,
    /// Also draw a chart: an .svg image, or else an HTML page
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let (scenarios, contenders) = (scenarios(arguments)?, contenders(arguments)?);
    if let Some(folder) = &arguments.worst {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make {}", folder.display()))?;
    }
    let generated = arguments.clusters.is_some();
    let seeds = arguments.seeds.unwrap_or(if generated { 1 } else { 2 });
    let comparison =
        study::compare(&scenarios, &contenders, seeds, &Batch::new(&arguments.threads, 0)?)
            .map_err(Error::from_boxed)?;
    let report = Report { comparison: &comparison, scenarios: &scenarios, generated };
    match out.wants_json {
        true => out.json(&report.document())?,
        false => report.print(out)?,
    }
    if let Some(folder) = &arguments.worst {
        write_worst(&comparison, &scenarios, folder)?;
    }
    let Some(path) = &arguments.chart else { return Ok(()) };
    let is_image = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("svg"));
    let text = if is_image { chart::svg(&comparison) } else { chart::page(&comparison) };
    output::write_file(path, |file| file.write_all(text.as_bytes()))
}

fn scenarios(arguments: &Arguments) -> Result<Vec<Scenario>> {
    let first = arguments.seed.unwrap_or(1);
    let all: Vec<Scenario> = match (arguments.clusters, &arguments.scenarios[..]) {
        (Some(count), _) => {
            (0..count).map(|nth| Scenario::generated(first.wrapping_add(nth.into()))).collect()
        }
        (None, []) => {
            Scenario::BUILT_IN.iter().filter_map(|(name, _)| Scenario::built_in(name)).collect()
        }
        (None, named) => named.iter().map(|name| scenario::read(name)).collect::<Result<_>>()?,
    };
    Ok(all.into_iter().map(|scenario| arguments.host.applied_to(scenario)).collect())
}

fn contenders(arguments: &Arguments) -> Result<Vec<Contender>> {
    let spellings: Vec<&str> = match &arguments.policies[..] {
        [] => Preset::ALL.iter().map(|preset| preset.name()).chain([LOW_THRESHOLD]).collect(),
        named => named.iter().map(String::as_str).collect(),
    };
    let contender = |spelling| {
        let settings = policy(spelling).with_context(|| format!("--policy {spelling}"))?;
        Ok(Contender::new(spelling, settings))
    };
    spellings.into_iter().map(contender).collect()
}

fn policy(spelling: &str) -> Result<Settings> {
    let (base, overrides) = spelling.split_once('+').unwrap_or((spelling, ""));
    let mut settings = match base.parse::<Preset>() {
        Err(_) if Path::new(base).is_file() => {
            Settings::new(&json::read(input::handwritten(Path::new(base))?)?)?
        }
        preset => preset.context("no such file or preset")?.into(),
    };
    for assignment in overrides.split_terminator('+') {
        let (key, value) = assignment.split_once('=').context("expected +KEY=VALUE")?;
        settings.set(key, value)?;
    }
    Ok(settings)
}

fn write_worst(comparison: &Comparison, scenarios: &[Scenario], folder: &Path) -> Result<()> {
    let cases = (1..comparison.policies.len()).flat_map(|policy| report::worst(comparison, policy));
    let worst: BTreeSet<_> = cases.map(|case| case.scenario).collect();
    worst.into_iter().try_for_each(|index| {
        let (text, name) = (scenarios[index].to_toml()?, &scenarios[index].name);
        output::write_file(&folder.join(format!("{name}.toml")), |file| {
            file.write_all(text.as_bytes())
        })
    })
}
