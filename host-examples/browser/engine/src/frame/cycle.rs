//! The queue and the decisions of the next cycle.

use super::answers::Answers;
use crate::run::Run;
use lakepress_core::{Decisions, Explanation, Status};
use serde::Serialize;
use std::collections::BTreeMap;

const QUEUE_SHOWN: usize = 10;

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Cycle {
    /// The head of the queue, in order.
    queue: Vec<Explanation>,
    /// The queue is that of a policy that cannot run here, so nothing is known of it.
    is_recorded: bool,
    polls: Vec<Decisions>,
    /// The meaning of each reason in `polls`.
    meanings: BTreeMap<String, String>,
}

pub fn cycle(run: &Run, answers: &Answers, playing: bool) -> Cycle {
    let statuses = answers.statuses();
    let queued =
        statuses.filter(|(_, it)| matches!(it, Status::WouldStart | Status::WaitingForSlots));
    let near_head =
        |it: &Explanation| it.queue.is_some_and(|place| place.position <= QUEUE_SHOWN as u64);
    let mut queue: Vec<_> =
        queued.filter_map(|(id, _)| answers.partition(id)).filter(near_head).collect();
    queue.sort_by_key(|it| it.queue.map(|place| place.position));
    // Only running the cycle shows the polls after its first, which takes a copy of the run.
    // That is too slow while playing.
    let polls = match (run.is_over(), playing) {
        (true, _) => Vec::new(),
        (false, true) => vec![answers.decisions().clone()],
        (false, false) => run.clone().step(),
    };
    let reasons = polls.iter().flat_map(|poll| {
        let delays = poll.delays.iter().map(|it| &it.reason);
        let ends = poll.finished.iter().map(|it| &it.reason);
        let cancels = poll.cancels.iter().map(|it| &it.reason);
        let alerts = poll.alerts.iter().map(|it| &it.reason);
        let skips = poll.skips.iter().map(|it| &it.reason);
        delays.chain(ends).chain(cancels).chain(alerts).chain(skips)
    });
    let meanings = reasons.map(|it| (it.to_string(), it.meaning().into())).collect();
    Cycle { queue, is_recorded: answers.is_recorded(), polls, meanings }
}
