//! `lakepress tune`

use crate::batch::{Batch, LONGEST_WAIT, MEAN_SCORE, Measure, P99_SCORE, REWRITTEN, Runs, Threads};
use crate::output::Output;
use crate::policy::PolicyFlags;
use crate::scenario;
use anyhow::Result;
use lakepress_core::{Preset, Settings, SettingsData};
use lakepress_simulator::Scenario;
use serde_json::json;
use std::path::PathBuf;

const MAX_TASKS: &str = "lake_compaction_max_tasks";
const MIN_SCORE: &str = "lake_compaction_score_selector_min_score";
/// The least gain that is worth a further change or a further row.
const WORTHWHILE: f64 = 0.005;

#[derive(clap::Args)]
pub struct Arguments {
    /// A TOML file, or the name of a built-in scenario
    scenario: PathBuf,
    #[command(flatten)]
    policy: PolicyFlags,
    /// What to lower
    #[arg(long, value_enum, default_value_t = Goal::Mean)]
    goal: Goal,
    /// Seeds for each trial, counting up from the scenario's own
    #[arg(long, value_name = "N", default_value_t = 2)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1000))]
    seeds: u16,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Goal {
    /// The mean score
    Mean,
    /// The p99 score
    P99,
}

type Changes = Vec<(&'static str, i64)>;
type Knob = (&'static str, Vec<i64>);

struct Trial {
    changes: Changes,
    runs: Runs,
    goal: f64,
    rewritten: f64,
}

struct Search<'a> {
    scenario: &'a Scenario,
    base: &'a Settings,
    goal: Measure,
    seeds: u16,
    batch: Batch,
}

pub fn run(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let base = arguments.policy.layers()?.over(&Settings::default())?;
    let scenario = scenario::read(&arguments.scenario)?;
    let trials = search(arguments, &scenario, &base)?;
    let (start, worthwhile) = (&trials[0], frontier(&trials));
    if out.wants_json {
        let entry = |it: &Trial| json!({"changes": as_data(&it.changes), "runs": it.runs});
        return out.json(&json!({
            "scenario": scenario.name,
            "settings": base.to_data(),
            "trials": trials.len(),
            "start": entry(start),
            "gains": worthwhile.into_iter().map(entry).collect::<Vec<_>>(),
        }));
    }
    let (name, preset, count) = (&scenario.name, base.preset(), trials.len());
    let seeds = arguments.seeds;
    out.line(format_args!("{name} under {preset}: {count} trials; seeds for each: {seeds}"))?;
    out.table(
        "Each row is the most that was gained for its bytes",
        ["mean score", "p99", "longest wait", "rewritten", "changes"],
        [start].iter().chain(&worthwhile).map(|trial| row(trial, start)),
    )?;
    out.line("")?;
    match worthwhile.last() {
        None => out.line("No change that was tried does better.")?,
        Some(best) => {
            out.line("To apply the last row:")?;
            for (key, value) in &best.changes {
                out.line(match preset {
                    Preset::Adaptive => format!("  --set {key}={value}"),
                    _ => format!("  ADMIN SET FRONTEND CONFIG (\"{key}\" = \"{value}\");"),
                })?;
            }
        }
    }
    out.line("")?;
    out.line(scenario::CAVEAT)
}

/// The two that matter most, which are tried in every combination, and the rest.
fn knobs(base: &Settings, scenario: &Scenario) -> ([Knob; 2], Vec<Knob>) {
    let threads = i64::from(scenario.model.threads);
    let half_threads = |halves: &[i64], nodes: i64| {
        halves.iter().map(|halves| (halves * threads * nodes + 1) / 2).collect()
    };
    let limit = match base.preset() {
        Preset::Adaptive => ("node_busy_tablets", half_threads(&[2, 3, 4, 6], 1)),
        _ => (MAX_TASKS, half_threads(&[2, 3, 4, 6, 8, 16, 32, 64], scenario.nodes as i64)),
    };
    let mut others = vec![
        ("lake_min_compaction_interval_ms_on_success", vec![0, 2_000, 10_000, 30_000]),
        ("lake_min_compaction_interval_ms_on_failure", vec![2_000, 15_000, 60_000, 240_000]),
        ("failure_delay_max_ms", vec![60_000, 240_000, 600_000]),
        ("ageing_ms", vec![0, 120_000, 600_000]),
    ];
    // An operator of StarRocks can use only what that version has.
    others.retain(|(key, _)| {
        base.preset() == Preset::Adaptive || base.get(key).is_ok_and(|entry| entry.in_starrocks)
    });
    ([limit, (MIN_SCORE, vec![5, 6, 7, 8, 10, 15])], others)
}

/// Every trial, the unchanged settings first.
fn search(arguments: &Arguments, scenario: &Scenario, base: &Settings) -> Result<Vec<Trial>> {
    let ([(first, firsts), (second, seconds)], others) = knobs(base, scenario);
    let pairs =
        firsts.iter().flat_map(|a| seconds.iter().map(move |b| vec![(first, *a), (second, *b)]));
    let grid: Vec<Changes> = [Vec::new()].into_iter().chain(pairs).collect();
    let count = grid.len() + others.iter().map(|(_, values)| values.len()).sum::<usize>();
    let search = Search {
        scenario,
        base,
        goal: match arguments.goal {
            Goal::Mean => MEAN_SCORE,
            Goal::P99 => P99_SCORE,
        },
        seeds: arguments.seeds,
        batch: Batch::new(&arguments.threads, count as u64 * u64::from(arguments.seeds))?,
    };
    let mut trials = search.try_all(grid)?;
    for (key, values) in others {
        let best = frontier(&trials).last().map_or(Vec::new(), |best| best.changes.clone());
        let with = |value| best.iter().copied().chain([(key, value)]).collect();
        trials.extend(search.try_all(values.into_iter().map(with).collect())?);
    }
    Ok(trials)
}

impl Search<'_> {
    fn try_all(&self, mut all: Vec<Changes>) -> Result<Vec<Trial>> {
        let differs = |(key, value): &(&str, i64)| {
            self.base.get(key).is_ok_and(|entry| entry.value.to_string() != value.to_string())
        };
        all.iter_mut().for_each(|changes| changes.retain(differs));
        let settings = all.iter().map(|changes| self.base.changed(&as_data(changes)));
        let settings = settings.collect::<Result<Vec<_>, _>>()?;
        let pairs: Vec<_> = settings.iter().map(|settings| (self.scenario, settings)).collect();
        let trial = |(changes, runs): (Changes, Runs)| {
            let (goal, rewritten) = (runs.spread(self.goal).mean, runs.spread(REWRITTEN).mean);
            Trial { changes, runs, goal, rewritten }
        };
        Ok(all.into_iter().zip(self.batch.simulate(&pairs, self.seeds)?).map(trial).collect())
    }
}

/// The trials that clearly beat the first and all that rewrite less, the cheapest first.
fn frontier(trials: &[Trial]) -> Vec<&Trial> {
    let mut by_cost: Vec<_> = trials.iter().collect();
    by_cost.sort_by(|a, b| a.rewritten.total_cmp(&b.rewritten));
    let mut best = trials[0].goal;
    by_cost.retain(|trial| {
        let gains = trial.goal < best * (1.0 - WORTHWHILE);
        best = if gains { trial.goal } else { best };
        gains
    });
    by_cost
}

fn as_data(changes: &Changes) -> SettingsData {
    changes.iter().fold(SettingsData::default(), |data, (key, value)| data.with(*key, *value))
}

fn row(trial: &Trial, start: &Trial) -> [String; 5] {
    let cell = |measure: Measure, show: fn(f64) -> String| {
        let (own, base) = (trial.runs.spread(measure).mean, start.runs.spread(measure).mean);
        match trial.changes.is_empty() || base == 0.0 {
            true => show(own),
            false => format!("{} ({:+.1}%)", show(own), 100.0 * (own / base - 1.0)),
        }
    };
    let changes = trial.changes.iter().map(|(key, value)| format!("{key}={value}"));
    [
        cell(MEAN_SCORE, |it| format!("{it:.2}")),
        cell(P99_SCORE, |it| format!("{it:.0}")),
        format!("{:.0} s", trial.runs.spread(LONGEST_WAIT).mean),
        cell(REWRITTEN, scenario::bytes),
        changes.reduce(|all, next| format!("{all} {next}")).unwrap_or("none".into()),
    ]
}
