//! High scores, and what they cost loads.

use super::{Case, UNHEALTHY_SCORE, highest_first, ids_of, max_score};
use crate::release::SLOWDOWN_OVERLOOKS;
use crate::report::{Finding, PartitionStatus, Severity};
use crate::words::score;
use lakepress_core::explain::Span;
use lakepress_core::{Status, slowdown};
use std::collections::HashSet;

/// A score above this share of a limit is close to it.
const CLOSE: f64 = 0.8;

pub fn loads(case: &Case) -> Option<Finding> {
    let settings = &case.cluster.settings;
    let threshold = slowdown::threshold(settings)?;
    let bound = slowdown::upper_bound(settings).map(|bound| bound as f64);
    let refusal = bound.unwrap_or(f64::INFINITY);
    let high = highest_first(
        case.partitions.iter().filter(|it| max_score(it) > threshold.min(refusal) * CLOSE),
    );
    let levels = [
        (refusal, "loads_refused", Severity::Critical, "are refused"),
        (refusal * CLOSE, "loads_near_refusal", Severity::Critical, "are close to being refused"),
        (threshold, "loads_slowed", Severity::Warning, "are slowed"),
        (threshold * CLOSE, "loads_near_slowdown", Severity::Note, "are close to being slowed"),
    ];
    let highest = max_score(high.first()?);
    let (level, code, severity, state) = levels.into_iter().find(|(level, ..)| highest > *level)?;
    let (worst, lesser) = high.split_at(high.partition_point(|it| max_score(it) > level));
    let ids = ids_of(worst);
    let mut finding =
        Finding::new(code, severity, format!("Loads into {} {state}", case.subject(&ids)), &ids);
    finding.evidence = case.each(&ids, |index| {
        let max = max_score(worst[index]);
        let cost = match slowdown::delay_ms(settings, 1_000, max) {
            delay_ms if delay_ms == 0 || max > refusal => String::new(),
            delay_ms => format!(", so each second of writing waits {}", Span(delay_ms)),
        };
        format!("max score {}{cost}.", score(max))
    });
    let slowed = lesser.iter().filter(|it| max_score(it) > threshold).count();
    let others = [(slowed, "slowed"), (lesser.len() - slowed, "close to being slowed")];
    let others = others
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, state)| format!(" {number} more {state}."));
    finding.evidence.push(format!(
        "Loads slow down above {threshold}{}.{}",
        bound.map(|bound| format!(" and are refused above {bound}")).unwrap_or_default(),
        others.collect::<String>()
    ));
    finding.advice =
        "Only compaction lowers a score; meanwhile load less often, in larger batches.".into();
    if case.cluster.release.has(SLOWDOWN_OVERLOOKS) {
        finding.advice +=
            " (This release can overlook a new partition's score, and let its loads through.)";
    }
    Some(finding)
}

/// The last check: a high score is never left without a word.
pub fn unexplained(case: &Case) -> Option<Finding> {
    let named: HashSet<_> = case.named.iter().map(|(id, _)| *id).collect();
    // The finding on loads already counts every partition above its threshold.
    let slowed = slowdown::threshold(&case.cluster.settings).unwrap_or(f64::INFINITY);
    let is_high = |it: &&PartitionStatus| {
        max_score(it) > UNHEALTHY_SCORE && max_score(it) <= slowed && !named.contains(&it.id.0)
    };
    let mut high = highest_first(case.partitions.iter().filter(is_high));
    let severity = if high.is_empty() { Severity::Note } else { Severity::Warning };
    if high.is_empty() && case.findings.is_empty() {
        high = highest_first(case.partitions.iter().filter(|it| case.is_behind(it)));
    }
    let ids = ids_of(&high);
    let title = format!("High score with no cause in sight: {}", case.subject(&ids));
    let mut finding = Finding::new("high_score", severity, title, &ids);
    finding.evidence = case.each(&ids, |index| {
        format!("max score {}; it is {}.", score(max_score(high[index])), high[index].status)
    });
    finding.advice = format!(
        "Queries slow down above about {UNHEALTHY_SCORE}. One large load can do this for a while, so capture again \
         in a few minutes. If the score has not fallen, load less often or give compaction more threads."
    );
    if high.iter().any(|it| it.status == Status::BelowThreshold) {
        finding.advice +=
            " The selector's threshold is set so high that some of this is never compacted.";
    }
    (!ids.is_empty()).then_some(finding)
}
