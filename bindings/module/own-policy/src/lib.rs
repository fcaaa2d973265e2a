use lakepress_core::policy::{BuiltIn, Candidate, Policy, Rank, Selection};

/// Of the partitions that are due, the one with the most loads since its last compaction goes first.
#[derive(Clone, Default)]
pub struct BusiestFirst;

impl Policy for BusiestFirst {
    fn select(&self, candidate: &Candidate) -> Selection {
        BuiltIn.select(candidate)
    }

    fn rank(&self, candidate: &Candidate, _at_ms: u64) -> Rank {
        Rank::new([candidate.new_versions() as f64, 0.0, 0.0])
    }
}

lakepress_module::export!(BusiestFirst);
