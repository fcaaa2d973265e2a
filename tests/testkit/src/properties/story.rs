//! The end of a failing history, in words.

use lakepress_core::trace::Line;
use lakepress_core::{Event, PartitionId, json, laws};

const SENTENCES_TOLD: usize = 16;

/// The last things that happened. With a `subject`, other partitions and their jobs are left out.
pub fn tell(trace: &[Line], subject: Option<PartitionId>) -> String {
    let mut sentences = Vec::new();
    for line in trace {
        sentences.extend(laws::story(line));
        if let (Line::Event(Event::TableOptions { options, .. }), Some(last)) =
            (line, sentences.last_mut())
        {
            last.text += &format!(": {}", json::to_string(options));
        }
    }
    let own = sentences.iter().filter(|it| it.partition == subject);
    let own_txns: Vec<_> = own.filter_map(|it| it.partition.and(it.txn)).collect();
    sentences.retain(|it| match (it.partition, it.txn) {
        _ if subject.is_none() => true,
        (Some(_), _) => it.partition == subject,
        (None, Some(txn)) => own_txns.contains(&txn),
        (None, None) => true,
    });
    let untold = sentences.len().saturating_sub(SENTENCES_TOLD);
    let opening =
        if untold > 0 { format!("After {untold} earlier steps:") } else { "What happened:".into() };
    sentences[untold..].iter().fold(opening, |story, it| format!("{story}\n  {}", it.text))
}
