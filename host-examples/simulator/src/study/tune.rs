//! A search for better settings.

use super::knobs::{self, Change, MAX_TASKS, MIN_SCORE};
use super::{Contender, Failure, MEAN_SCORE, Measure, REWRITTEN, Runner, Runs, run_pairs};
use crate::Scenario;
use lakepress_core::{Preset, SettingsData};

/// The least gain that is worth a further change or a further row.
const WORTHWHILE: f64 = 0.005;
/// How often a further change is added to the best so far.
const ROUNDS: usize = 3;

/// How [`tune`] searches.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Search {
    /// What to lower. Default: the mean score.
    pub goal: Measure,
    /// Seeds for each trial, counting up from the scenario's own. Default: 2.
    pub seeds: u16,
    /// Under a StarRocks preset, also try the settings that StarRocks does not have.
    pub all_settings: bool,
}

/// Some changes to the settings, and what came of them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// Each setting with its new value.
    pub changes: Vec<Change>,
    /// A run for each seed.
    pub runs: Runs,
    /// The goal's mean over them.
    pub goal: f64,
}

/// What [`tune`] found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tuning {
    /// Every trial, the unchanged settings first.
    pub trials: Vec<Trial>,
}

/// Tries each setting alone, then every pair of threshold and limit, and then adds the changes
/// that helped alone to the best so far, for as long as that gains.
pub fn tune(
    scenario: &Scenario,
    contender: &Contender,
    search: Search,
    runner: &impl Runner,
) -> Result<Tuning, Failure> {
    let base = &contender.settings;
    let try_all = |tuning: &mut Tuning, mut all: Vec<Vec<Change>>| {
        all.iter_mut().for_each(|changes| changes.sort_by_key(|(key, _)| *key));
        all.retain(|changes| tuning.trials.iter().all(|trial| trial.changes != *changes));
        let changed = |changes: &Vec<Change>| {
            base.changed(&as_data(changes))
                .map(|settings| Contender { settings, ..contender.clone() })
        };
        let contenders = all.iter().map(changed).collect::<Result<Vec<_>, _>>()?;
        let results = run_pairs(contenders.iter().map(|it| (scenario, it)), search.seeds, runner)?;
        for (changes, runs) in all.into_iter().zip(results) {
            tuning.trials.push(Trial { changes, goal: runs.spread(search.goal).mean, runs });
        }
        Ok::<_, Failure>(())
    };

    let is_exact = base.preset() != Preset::Adaptive;
    let singles = knobs::changes(base, scenario, is_exact && !search.all_settings);
    let mut tuning = Tuning { trials: Vec::new() };
    let alone = singles.iter().map(|change| vec![change.clone()]);
    try_all(&mut tuning, [Vec::new()].into_iter().chain(alone).collect())?;
    let helpful = tuning.trials.iter().filter(|trial| trial.beats(tuning.start()));
    let helpful: Vec<Change> = helpful.flat_map(|trial| trial.changes.clone()).collect();

    if is_exact {
        let of = |key| singles.iter().filter(move |(it, _)| *it == key);
        let pairs = of(MAX_TASKS).flat_map(|a| of(MIN_SCORE).map(|b| vec![a.clone(), b.clone()]));
        try_all(&mut tuning, pairs.collect())?;
    }
    for _ in 0..ROUNDS {
        let Some(best) = tuning.gains().last().map(|best| best.changes.clone()) else { break };
        let with = |change: &Change| {
            let others = best.iter().filter(|(key, _)| *key != change.0);
            others.chain([change]).cloned().collect()
        };
        try_all(&mut tuning, helpful.iter().map(with).collect())?;
    }
    Ok(tuning)
}

impl Tuning {
    /// The unchanged settings.
    pub fn start(&self) -> &Trial {
        &self.trials[0]
    }

    /// The single change that gains most, if any clearly gains.
    pub fn decisive(&self) -> Option<&Trial> {
        let singles =
            self.trials.iter().filter(|it| it.changes.len() == 1 && it.beats(self.start()));
        singles.min_by(|a, b| a.goal.total_cmp(&b.goal))
    }

    /// The trials that clearly beat the start and all that rewrite less. The best is the last.
    pub fn gains(&self) -> Vec<&Trial> {
        let mut by_cost: Vec<_> = self.trials.iter().collect();
        let cost = |trial: &Trial| trial.runs.spread(REWRITTEN).mean;
        by_cost.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
        let mut best = self.start();
        by_cost.retain(|trial| {
            let gains = trial.beats(best);
            best = if gains { trial } else { best };
            gains
        });
        by_cost
    }
}

impl Trial {
    /// The changes, as [`Settings::changed`](lakepress_core::Settings::changed) takes them.
    pub fn to_data(&self) -> SettingsData {
        as_data(&self.changes)
    }

    fn beats(&self, other: &Self) -> bool {
        self.goal < other.goal * (1.0 - WORTHWHILE)
    }
}

impl Default for Search {
    fn default() -> Self {
        Self { goal: MEAN_SCORE, seeds: 2, all_settings: false }
    }
}

fn as_data(changes: &[Change]) -> SettingsData {
    changes
        .iter()
        .fold(SettingsData::default(), |data, (key, value)| data.with(*key, value.clone()))
}
