//! StarRocks' selectors and sorters, as a [`Policy`].

use super::candidate::Candidate;
use super::cost::Predictor;
use super::policy::{Policy, Rank, Selection};
use super::urgency;
use crate::model::limits::later;
use crate::model::{Reason, Scores, scramble};
use crate::settings::{ScoreOrder, Selector, Settings, Sorter};

/// The selector and sorter that the settings name.
#[derive(Clone, Copy, Debug, Default)]
pub struct BuiltIn;

impl Policy for BuiltIn {
    #[inline]
    fn select(&self, candidate: &Candidate) -> Selection {
        let settings = candidate.settings.values();
        match (settings.selector, candidate.scores()) {
            (Selector::Score, Some(scores)) if scores.max >= candidate.min_score() => {
                Selection::Due
            }
            (Selector::Score, Some(_)) => Selection::NotDue(Reason::SCORE_TOO_LOW),
            (Selector::Simple, Some(_)) => select_by_versions(candidate),
            // The score sorter drops what has no score, so only a shuffle can let it through.
            (Selector::Simple, None)
                if settings.sorter == Sorter::Random && !settings.simple_needs_score =>
            {
                select_by_versions(candidate)
            }
            (_, None) => Selection::NotDue(Reason::NO_SCORE),
        }
    }

    #[inline]
    fn rank(&self, candidate: &Candidate, at_ms: u64) -> Rank {
        let settings = candidate.settings.values();
        let Scores { avg, p50, max } = candidate.scores().unwrap_or_default();
        let ranked =
            |first, second, third| Rank::new([urgency::aged(first, candidate), second, third]);
        match (settings.sorter, settings.score_order) {
            (Sorter::Score, ScoreOrder::AvgFirst) => ranked(avg, p50, max),
            (Sorter::Score, ScoreOrder::MaxFirst) => ranked(max, avg, p50),
            (Sorter::Score, ScoreOrder::Urgency) => {
                ranked(urgency::of(candidate, &Predictor::for_rank(candidate)), max, avg)
            }
            (Sorter::Random, _) => {
                let inputs = [settings.random_seed, at_ms, candidate.partition().0];
                Rank([inputs.iter().fold(0, |draw, input| scramble(draw ^ input)), 0, 0])
            }
        }
    }

    fn name(&self) -> Option<&str> {
        None
    }

    fn rerank_every_ms(&self, settings: &Settings) -> Option<u64> {
        (settings.values().sorter == Sorter::Random).then_some(1)
    }
}

fn select_by_versions(candidate: &Candidate) -> Selection {
    let settings = candidate.settings.values();
    if candidate.new_versions() < settings.simple_min_versions {
        Selection::NotDue(Reason::TOO_FEW_VERSIONS)
    } else if candidate.new_versions() >= settings.simple_threshold_versions {
        Selection::Due
    } else {
        let wait_ms = settings.simple_threshold_s.saturating_mul(1_000);
        Selection::DueAt(later(candidate.compacted_ms(), wait_ms))
    }
}
