//! The built-in policy, until it meets a max score of 1001 (a panic), 1002 (an endless loop) or
//! 1003 (endless allocation).

use lakepress_core::policy::{BuiltIn, Candidate, Policy, Rank, Selection};
use std::hint::black_box;

#[derive(Default)]
struct Faulty;

impl Policy for Faulty {
    fn select(&self, candidate: &Candidate) -> Selection {
        match candidate.scores().unwrap_or_default().max as u64 {
            1001 => panic!("on cue"),
            1002 => loop {
                black_box(());
            },
            1003 => loop {
                black_box(Vec::<u8>::with_capacity(1 << 20)).leak();
            },
            _ => BuiltIn.select(candidate),
        }
    }

    fn rank(&self, candidate: &Candidate, at_ms: u64) -> Rank {
        BuiltIn.rank(candidate, at_ms)
    }
}

lakepress_component::export!(Faulty);
