//! A comparison as tables, or as JSON.

use crate::output::Output;
use crate::scenario;
use anyhow::Result;
use lakepress_simulator::Scenario;
use lakepress_simulator::study::{
    Case, Comparison, LONGEST_WAIT, LOSS, MEAN_SCORE, P99_SCORE, REWRITTEN, Runs, SLOWDOWN, Spread,
    WASTED,
};
use serde_json::json;
use std::collections::BTreeSet;

const BAR_WIDTH: f64 = 12.0;
/// The cases that are shown, and written out, for each policy.
const WORST_SHOWN: usize = 3;

pub struct Report<'a> {
    pub comparison: &'a Comparison,
    pub scenarios: &'a [Scenario],
    /// Generated clusters are too many to list one by one.
    pub generated: bool,
}

pub fn method(comparison: &Comparison) -> String {
    match comparison.seeds {
        1 => "One seed for each scenario.".into(),
        seeds => format!("Means of {seeds} seeds, with their range."),
    }
}

pub fn worst(comparison: &Comparison, policy: usize) -> impl Iterator<Item = Case> {
    comparison.cases(policy, MEAN_SCORE).into_iter().take(WORST_SHOWN)
}

impl Report<'_> {
    pub fn print(&self, out: &mut Output) -> Result<()> {
        let it = self.comparison;
        out.line("A score counts a partition's unmerged files. Lower is better throughout.")?;
        out.line(method(it))?;
        if !self.generated || it.policies.len() == 1 {
            let rows =
                it.scenarios.iter().zip(&it.runs).flat_map(|(name, row)| self.rows(name, row));
            let header = [
                "scenario",
                "policy",
                "",
                "mean score",
                "p99",
                "longest wait",
                "rewritten",
                "wasted",
            ];
            out.table("", header, rows)?;
        }
        out.table(
            &format!(
                "As a multiple of {} (geometric means; times and waste as ratios of totals)",
                it.policies[0]
            ),
            ["policy", "mean score", "p99", "longest wait", "rewritten", "wasted", "above 100"],
            self.rivals().map(|(index, policy)| {
                let show = |ratio: Option<Spread>| ratio.map_or("-".into(), |it| it.show(2));
                let [mean, p99, wait, rewritten, wasted, slowed] = self.ratios(index).map(show);
                [policy.clone(), mean, p99, wait, rewritten, wasted, slowed]
            }),
        )?;
        if it.scenarios.len() > 1 {
            self.print_spread(out)?;
        }
        out.line("")?;
        let hosts: BTreeSet<_> =
            self.scenarios.iter().map(|it| scenario::host_in_words(it.host)).collect();
        match hosts.first() {
            Some(words) if hosts.len() == 1 => out.line(words)?,
            _ => out.line("What the host reports differs from one scenario to another.")?,
        }
        if !self.generated {
            out.line("A few scenarios can mislead: `--clusters 40` compares on generated ones.")?;
        }
        out.line(scenario::CAVEAT)
    }

    fn print_spread(&self, out: &mut Output) -> Result<()> {
        let it = self.comparison;
        let spread = |(index, policy): (usize, &String)| {
            let cases = it.cases(index, MEAN_SCORE);
            let last = cases.len().checked_sub(1)?;
            let at = |tenths: usize| format!("{:.2}", cases[last - last * tenths / 10].ratio);
            let losses = format!("{} of {}", losses(&cases), cases.len());
            Some([policy.clone(), at(0), at(1), at(5), at(9), at(10), losses])
        };
        out.table(
            &format!("The mean score's multiple from scenario to scenario (a loss is over {LOSS})"),
            ["policy", "best", "p10", "median", "p90", "worst", "losses"],
            self.rivals().filter_map(spread),
        )?;
        let worst_rows = self.rivals().filter(|_| self.generated).flat_map(|(index, policy)| {
            let mut heading = Some(policy.clone());
            worst(it, index).map(move |Case { scenario, ratio, .. }| {
                let name = it.scenarios[scenario].clone();
                [
                    heading.take().unwrap_or_default(),
                    format!("{ratio:.2}"),
                    name,
                    in_brief(&self.scenarios[scenario]),
                ]
            })
        });
        out.table(
            "The worst cases (`--worst FOLDER` writes them out)",
            ["policy", "multiple", "cluster", ""],
            worst_rows,
        )
    }

    /// All policies but the baseline.
    fn rivals(&self) -> impl Iterator<Item = (usize, &String)> {
        self.comparison.policies.iter().enumerate().skip(1)
    }

    fn ratios(&self, policy: usize) -> [Option<Spread>; 6] {
        let it = self.comparison;
        [
            it.ratio(policy, MEAN_SCORE),
            it.ratio(policy, P99_SCORE),
            it.ratio_of_totals(policy, LONGEST_WAIT),
            it.ratio(policy, REWRITTEN),
            it.ratio_of_totals(policy, WASTED),
            it.ratio_of_totals(policy, SLOWDOWN),
        ]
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
        self.comparison.policies.iter().zip(row).map(cells).collect()
    }

    pub fn document(&self) -> serde_json::Value {
        let it = self.comparison;
        let results = self.scenarios.iter().zip(&it.runs).flat_map(|(scenario, row)| {
            it.policies.iter().zip(row).map(move |(policy, runs)| {
                json!({"scenario": scenario.name, "host": scenario.host, "policy": policy, "runs": runs})
            })
        });
        let ratios = self.rivals().map(|(index, policy)| {
            let [mean, p99, wait, rewritten, wasted, slowed] = self.ratios(index);
            let named =
                |case: Case| json!({"scenario": it.scenarios[case.scenario], "ratio": case.ratio});
            json!({
                "policy": policy,
                "mean_score": mean,
                "p99_score": p99,
                "longest_wait_seconds": wait,
                "bytes_rewritten": rewritten,
                "bytes_wasted": wasted,
                "slowdown_seconds": slowed,
                "losses": losses(&it.cases(index, MEAN_SCORE)),
                "worst": worst(it, index).map(named).collect::<Vec<_>>(),
            })
        });
        json!({
            "baseline": it.policies[0],
            "seeds": it.seeds,
            "results": results.collect::<Vec<_>>(),
            "ratios": ratios.collect::<Vec<_>>(),
        })
    }
}

fn losses(cases: &[Case]) -> usize {
    cases.iter().filter(|case| case.ratio > LOSS).count()
}

fn in_brief(it: &Scenario) -> String {
    let groups: Vec<_> = it.groups.iter().map(|group| group.name.as_str()).collect();
    let (nodes, threads, faults) = (it.nodes, it.model.threads, it.faults.len());
    format!("nodes: {nodes}, threads: {threads}, faults: {faults}; {}", groups.join(", "))
}
