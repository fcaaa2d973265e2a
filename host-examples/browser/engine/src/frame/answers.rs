//! The next cycle and its explanations. They are the core's, unless the cycle was recorded under
//! a policy that cannot run here: the recording then has the last word on what starts.

use crate::run::Run;
use lakepress_core::{Decisions, Explainer, Explanation, PartitionId, Reason, Status};
use std::collections::BTreeMap;

pub struct Answers<'a> {
    pub explainer: Explainer<'a>,
    recorded: Option<Recorded<'a>>,
}

struct Recorded<'a> {
    policy: &'a str,
    /// Absent at the end of the recording.
    poll: Option<&'a Decisions>,
    starts: BTreeMap<PartitionId, &'a Reason>,
}

impl<'a> Answers<'a> {
    pub fn of(run: &'a Run) -> Self {
        let recorded = run.playback().and_then(|playback| {
            let policy = playback.other_policy()?;
            let starts = playback.next_polls().flat_map(|poll| &poll.starts);
            let starts = starts.map(|start| (start.partition, &start.reason)).collect();
            Some(Recorded { policy, poll: playback.next_polls().next(), starts })
        });
        Self { explainer: run.scheduler().explain(run.clock_ms()), recorded }
    }

    /// Whether the order of the queue is unknown.
    pub fn is_recorded(&self) -> bool {
        self.recorded.is_some()
    }

    pub fn decisions(&self) -> &Decisions {
        self.recorded.as_ref().and_then(|it| it.poll).unwrap_or(self.explainer.decisions())
    }

    /// Why no job can start. A cycle that uses up the budget with its own starts is not stopped.
    pub fn stopped(&self) -> Option<Reason> {
        self.explainer.stopped().filter(|_| self.decisions().starts.is_empty())
    }

    pub fn statuses(&self) -> impl Iterator<Item = (PartitionId, Status)> {
        self.explainer.statuses().map(|(id, status)| (id, self.status(id, status)))
    }

    pub fn partition(&self, id: PartitionId) -> Option<Explanation> {
        let mut it = self.explainer.partition(id)?;
        it.status = self.status(id, it.status);
        let is_a_choice = matches!(
            it.status,
            Status::WouldStart | Status::WaitingForSlots | Status::BelowThreshold
        );
        if let Some(Recorded { policy, starts, .. }) =
            self.recorded.as_ref().filter(|_| is_a_choice)
        {
            it.summary = match starts.get(&id) {
                Some(reason) => {
                    format!("This cycle starts it: {policy} chose it, for the reason `{reason}`.")
                }
                None => format!(
                    "This cycle does not start it. That was up to {policy}, which cannot be asked why here."
                ),
            };
            (it.unblock, it.queue, it.holders, it.slots) =
                (None, None, Vec::new(), self.decisions().slots);
            (it.cause, it.remedies) = (Reason::RANKED_BY_POLICY, Vec::new());
        }
        Some(it)
    }

    fn status(&self, id: PartitionId, status: Status) -> Status {
        match &self.recorded {
            Some(recorded) if recorded.starts.contains_key(&id) => Status::WouldStart,
            Some(_) if status == Status::WouldStart => Status::WaitingForSlots,
            _ => status,
        }
    }
}
