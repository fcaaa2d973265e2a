//! `lakepress tune`

use crate::batch::{Batch, Threads};
use crate::output::Output;
use crate::policy::PolicyFlags;
use crate::scenario::{self, HostFlags};
use anyhow::{Error, Result};
use lakepress_core::{Preset, Settings};
use lakepress_simulator::study::{
    self, Contender, LONGEST_WAIT, MEAN_SCORE, Measure, P99_SCORE, READ_SCORE, REWRITTEN, Search,
    Trial, Tuning,
};
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A TOML file, or the name of a built-in scenario
    scenario: PathBuf,
    #[command(flatten)]
    policy: PolicyFlags,
    #[command(flatten)]
    host: HostFlags,
    /// What to lower
    #[arg(long, value_enum, default_value_t = Goal::Mean)]
    goal: Goal,
    /// Seeds for each trial, counting up from the scenario's own
    #[arg(long, value_name = "N", default_value_t = 2)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1000))]
    seeds: u16,
    /// Under a StarRocks preset, also try the settings that only lakepress has
    #[arg(long)]
    all_settings: bool,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Goal {
    /// The mean score
    Mean,
    /// The p99 score
    P99,
    /// The mean score that reads meet
    Reads,
}

pub fn run(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let base = arguments.policy.layers()?.over(&Settings::default())?;
    let scenario = arguments.host.applied_to(scenario::read(&arguments.scenario)?);
    let mut search = Search::default();
    (search.seeds, search.all_settings) = (arguments.seeds, arguments.all_settings);
    search.goal = match arguments.goal {
        Goal::Mean => MEAN_SCORE,
        Goal::P99 => P99_SCORE,
        Goal::Reads => READ_SCORE,
    };
    let contender = Contender::new(base.preset_name(), base.clone());
    let tuning = study::tune(&scenario, &contender, search, &Batch::new(&arguments.threads, 0)?)
        .map_err(Error::from_boxed)?;
    if out.wants_json {
        let entry = |it: &Trial| json!({"changes": it.to_data(), "runs": it.runs});
        return out.json(&json!({
            "scenario": scenario.name,
            "settings": base.to_data(),
            "host": scenario.host,
            "trials": tuning.trials.len(),
            "start": entry(tuning.start()),
            "decisive": tuning.decisive().map(entry),
            "gains": tuning.gains().into_iter().map(entry).collect::<Vec<_>>(),
        }));
    }
    let (name, preset, count) = (&scenario.name, base.preset_name(), tuning.trials.len());
    let seeds = arguments.seeds;
    out.line(format_args!("{name} under {preset}: {count} trials; seeds for each: {seeds}"))?;
    print(&tuning, &base, out)?;
    out.line("")?;
    out.line(scenario::host_in_words(scenario.host))?;
    out.line(scenario::CAVEAT)
}

fn print(tuning: &Tuning, base: &Settings, out: &mut Output) -> Result<()> {
    let (start, gains) = (tuning.start(), tuning.gains());
    out.table(
        "Each row is the most that was gained for its bytes",
        ["mean score", "p99", "longest wait", "rewritten", "changes"],
        [start].iter().chain(&gains).map(|trial| row(trial, start)),
    )?;
    out.line("")?;
    let Some(best) = gains.last() else { return out.line("No change that was tried does better.") };
    if let Some(single) = tuning.decisive() {
        let (change, from, to) = (changes(single), start.goal, single.goal);
        out.line(format_args!("The best single change is {change}: from {from:.2} to {to:.2}."))?;
    }
    out.line("To apply the last row:")?;
    best.changes.iter().try_for_each(|(key, value)| {
        let own_key = base.release().map_or(*key, |release| release.own_name(key));
        out.line(match base.preset() != Preset::Adaptive && base.get(key)?.in_starrocks {
            true => format!("  ADMIN SET FRONTEND CONFIG (\"{own_key}\" = \"{value}\");"),
            false => format!("  --set {key}={value}"),
        })
    })
}

fn changes(trial: &Trial) -> String {
    let changes = trial.changes.iter().map(|(key, value)| format!("{key}={value}"));
    changes.reduce(|all, next| format!("{all} {next}")).unwrap_or("none".into())
}

fn row(trial: &Trial, start: &Trial) -> [String; 5] {
    let cell = |measure: Measure, show: fn(f64) -> String| {
        let (own, base) = (trial.runs.spread(measure).mean, start.runs.spread(measure).mean);
        match trial.changes.is_empty() || base == 0.0 {
            true => show(own),
            false => format!("{} ({:+.1}%)", show(own), 100.0 * (own / base - 1.0)),
        }
    };
    [
        cell(MEAN_SCORE, |it| format!("{it:.2}")),
        cell(P99_SCORE, |it| format!("{it:.0}")),
        format!("{:.0} s", trial.runs.spread(LONGEST_WAIT).mean),
        cell(REWRITTEN, scenario::bytes),
        changes(trial),
    ]
}
