//! Random histories, and the properties that every policy must have in them.

mod drain;
mod equalities;
mod play;
mod script;

pub use script::{Script, scripts};

use lakepress_core::trace::Line;
use lakepress_core::{Policy, Settings};
use play::Player;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestRunner};
use std::fmt;

/// A property that did not hold, with the shortest history found that shows it.
#[derive(Clone, PartialEq, Eq)]
pub struct Failure(String);

/// Checks a policy on `cases` random histories that start from `settings`. It checks the safety
/// laws; that `poll` equals `decide`; that input order and a snapshot and restore change nothing;
/// that explanations agree with decisions; and that work drains once the faults stop.
///
/// The histories are the same on every run, unless `PROPTEST_RNG_SEED` is set.
pub fn check_policy(
    policy: &(impl Policy + Clone),
    settings: &Settings,
    cases: u32,
) -> Result<(), Failure> {
    let mut config = Config { cases, failure_persistence: None, ..Config::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0);
    }
    let check = |script| match check_script(policy, settings, &script) {
        Ok(_) => Ok(()),
        Err(Failure(cause)) => Err(TestCaseError::fail(cause)),
    };
    TestRunner::new(config).run(&scripts(), check).map_err(|error| Failure(error.to_string()))
}

/// Checks one history as [`check_policy`] does, and gives its trace.
pub fn check_script(
    policy: &(impl Policy + Clone),
    settings: &Settings,
    script: &Script,
) -> Result<Vec<Line>, Failure> {
    let mut player = Player::new(policy, settings)?;
    script.steps.iter().try_for_each(|step| player.play(step))?;
    drain::check(&mut player)?;
    Ok(player.trace)
}

impl Failure {
    fn unless(holds: bool, cause: impl FnOnce() -> String) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self(cause())) }
    }

    fn unless_equal<T: PartialEq + fmt::Debug>(
        what: &str,
        left: &T,
        right: &T,
    ) -> Result<(), Self> {
        Self::unless(left == right, || format!("{what}:\n{left:?}\n{right:?}"))
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

// `unwrap` prints this form, so it keeps its line breaks.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
