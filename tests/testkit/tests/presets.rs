use lakepress_core::policy::{BuiltIn, Candidate, Policy, Rank, Selection};
use lakepress_core::{Preset, Settings};
use lakepress_testkit::check_policy;
use std::cell::Cell;

/// `PROPTEST_CASES` asks for a longer run.
fn cases() -> u32 {
    std::env::var("PROPTEST_CASES").map_or(96, |cases| cases.parse().unwrap())
}

#[test]
fn every_preset_has_every_property() {
    std::thread::scope(|threads| {
        for preset in Preset::ALL {
            threads.spawn(|| check_policy(&BuiltIn, &Settings::from(*preset), cases()).unwrap());
        }
    });
}

#[derive(Clone)]
struct OldestFirstByTheMinute;

impl Policy for OldestFirstByTheMinute {
    fn select(&self, candidate: &Candidate) -> Selection {
        match BuiltIn.select(candidate) {
            Selection::Due => Selection::DueAt(candidate.compacted_ms() + 1_000),
            other => other,
        }
    }

    fn rank(&self, candidate: &Candidate, at_ms: u64) -> Rank {
        let minutes = at_ms.saturating_sub(candidate.compacted_ms()) / 60_000;
        let first_node = candidate.tablets().first().and_then(|tablet| tablet.node);
        Rank::new([minutes as f64, first_node.map_or(f64::NAN, |node| node.0 as f64), 0.0])
    }

    fn rerank_every_ms(&self, _: &Settings) -> Option<u64> {
        Some(60_000)
    }
}

#[test]
fn a_policy_that_ranks_by_time_and_placement_has_them_too() {
    check_policy(&OldestFirstByTheMinute, &Settings::default(), cases()).unwrap();
}

#[derive(Clone, Default)]
struct Moody(Cell<u32>);

impl Policy for Moody {
    fn select(&self, candidate: &Candidate) -> Selection {
        BuiltIn.select(candidate)
    }

    fn rank(&self, _: &Candidate, _: u64) -> Rank {
        Rank::new([self.0.replace(self.0.get() + 1).into(), 0.0, 0.0])
    }
}

#[test]
fn a_policy_with_hidden_state_is_caught() {
    let failure = check_policy(&Moody::default(), &Settings::default(), cases()).unwrap_err();
    assert!(failure.to_string().contains("polled otherwise"), "{failure}");
}
