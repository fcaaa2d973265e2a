//! `lakepress compare`

mod chart;

use crate::batch::{
    Batch, LONGEST_WAIT, MEAN_SCORE, Measure, P99_SCORE, REWRITTEN, Runs, Spread, Threads, WASTED,
};
use crate::output::Output;
use crate::{input, scenario};
use anyhow::{Context, Result};
use lakepress_core::{Preset, Settings, json};
use lakepress_simulator::Scenario;
use serde_json::json;
use std::io::Write;
use std::path::{Path, PathBuf};

const BAR_WIDTH: f64 = 12.0;

#[derive(clap::Args)]
pub struct Arguments {
    /// TOML files, or names of built-in scenarios [default: every built-in one]
    scenarios: Vec<PathBuf>,
    /// A preset or a JSON file of settings, then any overrides as +KEY=VALUE. Repeat it, or
    /// separate with commas; the first is the baseline [default: every preset]
    #[arg(long = "policy", value_name = "POLICY", value_delimiter = ',')]
    policies: Vec<String>,
    /// Seeds for each scenario, counting up from its own
    #[arg(long, value_name = "N", default_value_t = 2)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1000))]
    seeds: u16,
    /// Also draw a chart: an .svg image, or else an HTML page
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
}

struct Comparison {
    scenarios: Vec<String>,
    policies: Vec<String>,
    seeds: u16,
    /// By scenario, then by policy.
    runs: Vec<Vec<Runs>>,
}

pub fn run(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let comparison = compare(arguments)?;
    if out.wants_json {
        out.json(&comparison.document())?;
    } else {
        comparison.print(out)?;
    }
    let Some(path) = &arguments.chart else { return Ok(()) };
    let is_image = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("svg"));
    let text = if is_image { chart::svg(&comparison) } else { chart::page(&comparison) };
    crate::output::write_file(path, |file| file.write_all(text.as_bytes()))
}

fn compare(arguments: &Arguments) -> Result<Comparison> {
    let scenarios: Vec<Scenario> = match &arguments.scenarios[..] {
        [] => Scenario::BUILT_IN.iter().filter_map(|(name, _)| Scenario::built_in(name)).collect(),
        named => named.iter().map(|name| scenario::read(name)).collect::<Result<_>>()?,
    };
    let policies: Vec<String> = match &arguments.policies[..] {
        [] => Preset::ALL.iter().map(ToString::to_string).collect(),
        named => named.into(),
    };
    let settings = policies.iter().map(|it| policy(it).with_context(|| format!("--policy {it}")));
    let settings = settings.collect::<Result<Vec<_>>>()?;
    let pairs = scenarios.iter().flat_map(|it| settings.iter().map(move |policy| (it, policy)));
    let pairs: Vec<_> = pairs.collect();
    let batch = Batch::new(&arguments.threads, pairs.len() as u64 * u64::from(arguments.seeds))?;
    let runs = batch.simulate(&pairs, arguments.seeds)?;
    Ok(Comparison {
        scenarios: scenarios.iter().map(|scenario| scenario.name.clone()).collect(),
        runs: runs.chunks(policies.len()).map(Vec::from).collect(),
        policies,
        seeds: arguments.seeds,
    })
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

impl Comparison {
    /// For each seed, the geometric mean over scenarios of the ratio to the baseline. A scenario
    /// in which either figure is 0 has no ratio.
    fn ratio(&self, policy: usize, measure: Measure) -> Option<Spread> {
        self.for_each_seed(policy, measure, |pairs| {
            let ratios = pairs.iter().filter(|(own, base)| own * base > 0.0);
            let logs: Vec<_> = ratios.map(|(own, base)| (own / base).ln()).collect();
            (logs.iter().sum::<f64>() / logs.len() as f64).exp()
        })
    }

    /// For figures that are near 0 in most scenarios.
    fn ratio_of_totals(&self, policy: usize, measure: Measure) -> Option<Spread> {
        self.for_each_seed(policy, measure, |pairs| {
            pairs.iter().map(|it| it.0).sum::<f64>() / pairs.iter().map(|it| it.1).sum::<f64>()
        })
    }

    fn for_each_seed(
        &self,
        policy: usize,
        measure: Measure,
        combine: fn(&[(f64, f64)]) -> f64,
    ) -> Option<Spread> {
        let of_seed = |seed: usize| {
            let pair = |row: &Vec<Runs>| (measure(&row[policy].0[seed]), measure(&row[0].0[seed]));
            combine(&self.runs.iter().map(pair).collect::<Vec<_>>())
        };
        let ratios: Vec<_> = (0..self.seeds.into()).map(of_seed).collect();
        ratios.iter().all(|ratio| ratio.is_finite()).then(|| Spread::of(&ratios))
    }

    fn ratios(&self, policy: usize) -> [Option<Spread>; 5] {
        [
            self.ratio(policy, MEAN_SCORE),
            self.ratio(policy, P99_SCORE),
            self.ratio_of_totals(policy, LONGEST_WAIT),
            self.ratio(policy, REWRITTEN),
            self.ratio_of_totals(policy, WASTED),
        ]
    }

    fn method(&self) -> String {
        match self.seeds {
            1 => "One seed for each scenario.".into(),
            seeds => format!("Means of {seeds} seeds, with their range."),
        }
    }

    fn print(&self, out: &mut Output) -> Result<()> {
        out.line("A score counts a partition's unmerged files. Lower is better throughout.")?;
        out.line(self.method())?;
        let rows =
            self.scenarios.iter().zip(&self.runs).flat_map(|(name, row)| self.rows(name, row));
        let header =
            ["scenario", "policy", "", "mean score", "p99", "longest wait", "rewritten", "wasted"];
        out.table("", header, rows)?;
        let ratios = self.policies.iter().enumerate().skip(1).map(|(index, policy)| {
            let show = |ratio: Option<Spread>| ratio.map_or("-".into(), |it| it.show(2));
            let [mean, p99, wait, rewritten, wasted] = self.ratios(index).map(show);
            [policy.clone(), mean, p99, wait, rewritten, wasted]
        });
        out.table(
            &format!(
                "As a multiple of {} (geometric means; waits and waste as ratios of totals)",
                self.policies[0]
            ),
            ["policy", "mean score", "p99", "longest wait", "rewritten", "wasted"],
            ratios,
        )?;
        out.line("")?;
        out.line(scenario::CAVEAT)
    }

    fn rows(&self, scenario: &str, row: &[Runs]) -> Vec<[String; 8]> {
        let highest = row.iter().map(|runs| runs.spread(MEAN_SCORE).mean).fold(0.0, f64::max);
        let mut heading = Some(scenario.to_string());
        let cells = |(policy, runs): (&String, &Runs)| {
            let mean = runs.spread(MEAN_SCORE);
            [
                heading.take().unwrap_or_default(),
                policy.clone(),
                "█".repeat((BAR_WIDTH * mean.mean / highest).round() as usize),
                mean.show(2),
                runs.spread(P99_SCORE).show(0),
                format!("{:.0} s", runs.spread(LONGEST_WAIT).mean),
                scenario::bytes(runs.spread(REWRITTEN).mean),
                scenario::bytes(runs.spread(WASTED).mean),
            ]
        };
        self.policies.iter().zip(row).map(cells).collect()
    }

    fn document(&self) -> serde_json::Value {
        let results = self.scenarios.iter().zip(&self.runs).flat_map(|(scenario, row)| {
            let result =
                move |(policy, runs)| json!({"scenario": scenario, "policy": policy, "runs": runs});
            self.policies.iter().zip(row).map(result)
        });
        let ratios = self.policies.iter().enumerate().skip(1).map(|(index, policy)| {
            let [mean, p99, wait, rewritten, wasted] = self.ratios(index);
            json!({
                "policy": policy,
                "mean_score": mean,
                "p99_score": p99,
                "longest_wait_seconds": wait,
                "bytes_rewritten": rewritten,
                "bytes_wasted": wasted,
            })
        });
        json!({
            "baseline": self.policies[0],
            "seeds": self.seeds,
            "results": results.collect::<Vec<_>>(),
            "ratios": ratios.collect::<Vec<_>>(),
        })
    }
}
