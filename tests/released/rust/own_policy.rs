use lakepress_core::policy::{BuiltIn, Candidate, Policy, Rank, Selection};

/// Of the partitions that are due, the one with the most loads since its last compaction goes first.
#[derive(Clone, Default)]
pub struct BusiestFirst;

impl Policy for BusiestFirst {
    fn select(&self, candidate: &Candidate) -> Selection {
        BuiltIn.select(candidate)
    }

    fn rank(&self, candidate: &Candidate, _at_ms: u64) -> Rank {
        let score = candidate.scores().unwrap_or_default().max;
        Rank::new([candidate.new_versions() as f64, score, 0.0])
    }
}

lakepress_component::export!(BusiestFirst);
