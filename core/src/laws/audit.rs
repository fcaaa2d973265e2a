//! A trace held against the laws and against the duties of its host, whatever language that is in.

use super::story::{Sentence, story};
use super::{Law, Laws};
use crate::model::{
    Decisions, Error, Event, IdMap, Job, JobState, Notice, PartitionId, Reason, Span, TxnId,
};
use crate::trace::{Followed, Line, Replay, Step};
use alloc::collections::VecDeque;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

/// The latest sentences that are kept to tell a story from, and the most that one story has.
const SENTENCES_KEPT: usize = 4_096;
const SENTENCES_TOLD: usize = 10;
const MAX_FINDINGS: usize = 100;
/// A host that is this late with a poll or an outcome has probably forgotten it.
const FORGOTTEN_MS: u64 = 600_000;

/// Watches a trace, a line at a time.
#[derive(Clone, Debug, Default)]
pub struct Audit {
    replay: Replay,
    /// `None` from a broken law until the next snapshot, since its model is then wrong.
    laws: Option<Laws>,
    sentences: VecDeque<(u64, Sentence)>,
    last_poll: Option<(u64, Option<u64>)>,
    /// The transactions whose commit was reported to have failed, with their partitions.
    failed_commits: IdMap<TxnId, PartitionId>,
    last_line: u64,
    findings: Vec<Finding>,
}

/// A broken law, or a duty that the host did not do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Finding {
    /// The line of the trace at which it showed.
    pub line: u64,
    /// What is wrong.
    pub message: String,
    /// What led to it, oldest first, each with its line.
    pub story: Vec<(u64, String)>,
}

impl Audit {
    /// Takes the line with this number. An error means that the trace itself is not valid.
    pub fn observe(&mut self, line: &Line, number: u64) -> Result<Step, Error> {
        self.last_line = number;
        let job_before = self.subject(line);
        let step = self.replay.verify(line)?;
        for sentence in story(line) {
            self.sentences.drain(..(self.sentences.len() + 1).saturating_sub(SENTENCES_KEPT));
            self.sentences.push_back((number, sentence));
        }
        if let Line::Snapshot(_) = line {
            (self.laws, self.last_poll) = (Some(Laws::default()), None);
        }
        if let Some(Err(violation)) = self.laws.as_mut().map(|laws| laws.observe(line)) {
            self.laws = None;
            // The earlier `adaptive` let one wide job run on top of the limit.
            if (violation.law, &step) != (Law::Limit, &Step::Followed(Followed::EarlierAdaptive)) {
                self.report(violation.partition, violation.to_string());
            }
        }
        match (line, &step) {
            (Line::Event(event), Step::Applied(notice)) => {
                self.check_event(event, notice.as_ref(), job_before)
            }
            (Line::Poll(poll), _) => self.check_poll(poll),
            _ => {}
        }
        Ok(step)
    }

    /// The replay as of the last line.
    pub fn replay(&self) -> &Replay {
        &self.replay
    }

    /// All that was found, up to 100, with the jobs that the host seems to have forgotten.
    pub fn finish(mut self) -> Vec<Finding> {
        let now_ms = self.last_poll.map_or(0, |(at_ms, _)| at_ms);
        let jobs = self.replay.scheduler().into_iter().flat_map(|it| it.jobs());
        let timeout_ms =
            self.replay.scheduler().map_or(0, |it| it.settings().values().task_timeout_ms);
        let forgotten: Vec<_> = jobs
            .filter_map(|job| Some((job.partition, overdue(job, now_ms, timeout_ms)?)))
            .collect();
        forgotten
            .into_iter()
            .for_each(|(partition, message)| self.report(Some(partition), message));
        self.findings
    }

    /// The partition that an event is about, looked up while its job is still known.
    fn subject(&self, line: &Line) -> Option<PartitionId> {
        let Line::Event(_) = line else { return None };
        let Sentence { partition, txn, .. } = story(line).pop()?;
        partition.or_else(|| self.replay.scheduler()?.partition_of(txn?))
    }

    fn check_event(
        &mut self,
        event: &Event,
        notice: Option<&Notice>,
        partition: Option<PartitionId>,
    ) {
        if let Some(notice) =
            notice.filter(|it| it.is_mistake() || it.reason == Reason::LATE_LEFTOVER)
        {
            self.report(partition, format!("the host made a mistake: {}", notice.message));
        }
        if let (Event::CommitFailed { txn, .. }, None, Some(partition)) = (event, notice, partition)
        {
            self.failed_commits.insert(*txn, partition);
        }
        if let Event::Published { txn, .. } | Event::Committed { txn } = event
            && let Some(partition) = self.failed_commits.remove(txn)
        {
            let message = format!(
                "transaction {txn} took effect after commit_failed; report commit_unknown when in doubt"
            );
            self.report(Some(partition), message);
        }
    }

    fn check_poll(&mut self, poll: &Decisions) {
        // Idle polls are left out of traces, so only one that had work to do can be called late.
        if let Some((_, Some(asked_ms))) = self.last_poll
            && poll.now_ms.saturating_sub(asked_ms) >= FORGOTTEN_MS
            && !poll.is_empty()
        {
            let message =
                format!("the host polled {} after next_poll_ms", Span(poll.now_ms - asked_ms));
            self.report(None, message);
        }
        self.last_poll = Some((poll.now_ms, poll.next_poll_ms));
    }

    fn report(&mut self, partition: Option<PartitionId>, message: String) {
        if self.findings.len() == MAX_FINDINGS {
            return;
        }
        let names_it = |sentence: &Sentence| partition.is_none() || sentence.partition == partition;
        let txns: Vec<_> = self
            .sentences
            .iter()
            .filter(|(_, it)| names_it(it))
            .filter_map(|(_, it)| it.txn)
            .collect();
        let about = self
            .sentences
            .iter()
            .rev()
            .filter(|(_, it)| names_it(it) || it.txn.is_some_and(|txn| txns.contains(&txn)));
        let mut story: Vec<_> =
            about.take(SENTENCES_TOLD).map(|(line, it)| (*line, it.text.clone())).collect();
        story.reverse();
        self.findings.push(Finding { line: self.last_line, message, story });
    }
}

fn overdue(job: &Job, now_ms: u64, task_timeout_ms: u64) -> Option<String> {
    let (since_ms, allowed_ms, missing) = match job.state {
        JobState::Starting => (job.started_ms, 0, "began or begin_refused"),
        JobState::Running if job.awaits_nodes() => {
            (job.started_ms, task_timeout_ms, "task_replied or task_failed")
        }
        JobState::Committing => (job.committed_ms?, 0, "committed or commit_failed"),
        JobState::Committed => (job.committed_ms?, 0, "published"),
        _ => return None,
    };
    let waited_ms = now_ms.saturating_sub(since_ms);
    (waited_ms >= allowed_ms.saturating_add(FORGOTTEN_MS)).then(|| {
        format!(
            "the job of partition {} has waited {} for the host to report {missing}",
            job.partition,
            Span(waited_ms)
        )
    })
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)?;
        self.story.iter().try_for_each(|(line, text)| write!(f, "\n  line {line}: {text}"))
    }
}
