//! Random histories, and the properties that every policy must have in them.

mod drain;
mod equalities;
mod mistakes;
#[cfg(test)]
mod planted;
mod play;
mod script;
mod story;

pub use script::{Script, scripts};

use crate::failure::{Failure, search};
use lakepress_core::trace::Line;
use lakepress_core::{Policy, Settings};
use play::Player;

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
    search(&scripts(), cases, |script| check_script(policy, settings, script).map(drop))
}

/// Checks one history as [`check_policy`] does, and gives its trace.
pub fn check_script(
    policy: &(impl Policy + Clone),
    settings: &Settings,
    script: &Script,
) -> Result<Vec<Line>, Failure> {
    play(Player::new(policy, settings)?, script)
}

fn play<P: Policy + Clone>(mut player: Player<P>, script: &Script) -> Result<Vec<Line>, Failure> {
    let played = script.steps.iter().try_for_each(|step| player.play(step));
    match played.and_then(|()| drain::check(&mut player)) {
        Ok(()) => Ok(player.trace),
        Err(cause) => {
            Err(Failure(format!("{cause}\n{}", story::tell(&player.trace, player.subject))))
        }
    }
}
