//! Policies side by side, over scenarios and seeds.

use super::{Contender, Failure, Measure, Runner, Runs, Spread, run_pairs};
use crate::Scenario;
use serde::Serialize;

/// A contender loses a scenario when its figure is more than this many times the baseline's.
pub const LOSS: f64 = 1.05;

/// What [`compare`] found. Contenders are named by their index, and the first is the baseline.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// The scenarios' names.
    pub scenarios: Vec<String>,
    /// The contenders' names.
    pub policies: Vec<String>,
    /// Seeds for each scenario.
    pub seeds: u16,
    /// By scenario, then by contender.
    pub runs: Vec<Vec<Runs>>,
}

/// How a contender did in one scenario.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Case {
    /// The scenario's index.
    pub scenario: usize,
    /// Its figure over the baseline's, each a mean over the seeds.
    pub ratio: f64,
}

/// Runs every scenario under every contender, with `seeds` seeds counting up from its own.
pub fn compare(
    scenarios: &[Scenario],
    contenders: &[Contender],
    seeds: u16,
    runner: &impl Runner,
) -> Result<Comparison, Failure> {
    if contenders.is_empty() {
        return Err("a comparison needs at least one contender".into());
    }
    let pairs = scenarios.iter().flat_map(|it| contenders.iter().map(move |other| (it, other)));
    let runs = run_pairs(pairs, seeds, runner)?;
    Ok(Comparison {
        scenarios: scenarios.iter().map(|it| it.name.clone()).collect(),
        policies: contenders.iter().map(|it| it.name.clone()).collect(),
        seeds,
        runs: runs.chunks(contenders.len()).map(Vec::from).collect(),
    })
}

impl Comparison {
    /// For each seed, the geometric mean over scenarios of the ratio to the baseline. A scenario
    /// in which either figure is 0 has no ratio.
    pub fn ratio(&self, contender: usize, measure: Measure) -> Option<Spread> {
        self.for_each_seed(contender, measure, |pairs| {
            let ratios = pairs.iter().filter(|(own, base)| own * base > 0.0);
            let logs: Vec<_> = ratios.map(|(own, base)| libm::log(own / base)).collect();
            libm::exp(logs.iter().sum::<f64>() / logs.len() as f64)
        })
    }

    /// For figures that are 0 in most scenarios.
    pub fn ratio_of_totals(&self, contender: usize, measure: Measure) -> Option<Spread> {
        self.for_each_seed(contender, measure, |pairs| {
            pairs.iter().map(|it| it.0).sum::<f64>() / pairs.iter().map(|it| it.1).sum::<f64>()
        })
    }

    /// The scenarios in which the baseline's figure is not 0, the contender's worst first.
    pub fn cases(&self, contender: usize, measure: Measure) -> Vec<Case> {
        let case = |(scenario, row): (usize, &Vec<Runs>)| {
            let ratio = row[contender].spread(measure).mean / row[0].spread(measure).mean;
            ratio.is_finite().then_some(Case { scenario, ratio })
        };
        let mut cases: Vec<_> = self.runs.iter().enumerate().filter_map(case).collect();
        cases.sort_by(|a, b| b.ratio.total_cmp(&a.ratio));
        cases
    }

    fn for_each_seed(
        &self,
        contender: usize,
        measure: Measure,
        combine: fn(&[(f64, f64)]) -> f64,
    ) -> Option<Spread> {
        let of_seed = |seed: usize| {
            let pair =
                |row: &Vec<Runs>| (measure(&row[contender].0[seed]), measure(&row[0].0[seed]));
            combine(&self.runs.iter().map(pair).collect::<Vec<_>>())
        };
        let ratios: Vec<_> = (0..self.seeds.into()).map(of_seed).collect();
        ratios.iter().all(|ratio| ratio.is_finite()).then(|| Spread::of(&ratios))
    }
}
