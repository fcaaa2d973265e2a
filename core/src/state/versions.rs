//! How loads, published compactions and other news of a partition's data change the state.

use super::update::{Applied, Update, late, unknown};
use crate::model::limits::later;
use crate::model::{
    Job, JobState, Notice, PartitionId, Reason, Scores, TabletStats, TxnId, Version,
};
use alloc::format;

impl Update<'_> {
    pub fn loaded(
        &mut self,
        id: PartitionId,
        version: Version,
        scores: Option<Scores>,
        at_ms: u64,
    ) -> Applied {
        self.announce_live(id)?;
        let Some(partition) = self.state.partitions.get(id) else { return Ok(()) };
        let (old, min_score) = (partition.stats, self.state.min_score(partition.table));
        // The first scores are taken whatever their version, since there are no newer ones.
        if version < old.version && old.tracked {
            return Err(old_version(id, version, old.version));
        }
        if let Some(Scores { max, .. }) = scores {
            if self.state.settings.values().learns() {
                self.state.learn_from_load(id, max, at_ms);
            }
            if old.made_no_progress(self.state.settings.values()) && old.failed_starts == 0 {
                self.end_no_progress_delay(id, max - min_score);
            }
        }
        if let Some(stats) = self.state.partitions.stats_mut(id) {
            stats.loaded(self.state.settings.values(), min_score, version, scores, at_ms);
        }
        scores_present(id, scores)
    }

    /// A compaction that achieved nothing says nothing of the files that were loaded since.
    fn end_no_progress_delay(&mut self, id: PartitionId, score_less_threshold: f64) -> Option<()> {
        let partition = self.state.partitions.get_mut(id)?;
        let old_max = partition.stats.scores()?.max as f32;
        let learned = partition.learned_mut();
        if learned.useless_score == 0.0 {
            learned.useless_score = old_max.min(f32::MAX);
        }
        if score_less_threshold >= learned.useless_score.into() {
            let usual_ms = self.state.settings.values().success_delay_ms;
            partition.stats.shorten_delay(later(partition.stats.compacted_ms, usual_ms));
        }
        Some(())
    }

    pub fn published(
        &mut self,
        txn: TxnId,
        id: PartitionId,
        version: Version,
        scores: Option<Scores>,
        at_ms: u64,
    ) -> Applied {
        let live = self.announce_live(id);
        let job = self.state.jobs.of_txn(txn);
        let partial =
            job.map(Job::is_partial).or(self.state.leftovers.get(txn).map(|it| it.partial));
        let is_first_report = |job: &&Job| job.partition == id && job.state != JobState::Visible;
        let read = job.filter(|job| job.committed_ms.is_some()).filter(is_first_report);
        let not_risen = read.and_then(|job| job.version).is_some_and(|read| version <= read);
        let needs_live = self.state.settings.values().restart_gate_needs_publish;
        if (job.is_none() || self.state.leftovers.get(txn).is_some())
            && (live.is_ok() || !needs_live)
        {
            self.end_leftover(txn);
        }
        self.job_visible(txn);
        live?;

        let Some(partition) = self.state.partitions.get(id) else { return Ok(()) };
        let (old, min_score) = (partition.stats, self.state.min_score(partition.table));
        // A repeated report would look like a compaction that achieved nothing.
        if version <= old.compacted_version && !not_risen {
            return Err(late(format_args!(
                "partition {id} was compacted to version {} already",
                old.compacted_version
            )));
        }
        let taken = if not_risen { old.version } else { version };
        if let Some(partition) = self.state.partitions.get_mut(id) {
            let outcome = (scores, partial == Some(true));
            partition.stats.compacted(
                self.state.settings.values(),
                min_score,
                taken,
                outcome,
                at_ms,
            );
            if partition.learned().is_some() {
                partition.learned_mut().useless_score = 0.0;
            }
        }
        if not_risen {
            let message = format!(
                "transaction {txn} was published as version {version}, which is no newer than the one it read; its scores were taken"
            );
            Err(Notice::taken(Reason::VERSION_NOT_RISEN, message))
        } else if version < old.version {
            Err(Notice { ignored: false, ..old_version(id, version, old.version) })
        } else {
            scores_present(id, scores)
        }
    }

    pub fn tablet_stats(
        &mut self,
        id: PartitionId,
        version: Version,
        tablets: &[TabletStats],
    ) -> Applied {
        self.announce_live(id)?;
        let Some(partition) = self.state.partitions.get_mut(id) else { return Ok(()) };
        if let Some(known) = partition.tablet_stats_version().filter(|known| version < *known) {
            return Err(old_version(id, version, known));
        }
        partition.details_mut().backlogs_version = version;
        self.state.partitions.set_tablet_stats(id, tablets).map_or(Ok(()), |tablet| {
            Err(Notice {
                ignored: false,
                ..unknown(format_args!("tablet {tablet} of partition {id}"))
            })
        })
    }

    pub fn reads(&mut self, id: PartitionId, per_s: f64) -> Applied {
        self.announce_live(id)?;
        if let Some(partition) = self.state.partitions.get_mut(id) {
            partition.details_mut().reads_per_s = per_s;
        }
        Ok(())
    }

    pub fn gain(&mut self, id: PartitionId, version: Version, gained: bool) -> Applied {
        self.announce_live(id)?;
        let Some(partition) = self.state.partitions.get(id) else { return Ok(()) };
        if partition.stats.never_compacted || version != partition.stats.compacted_version {
            return Err(late(format_args!(
                "version {version} is not the latest compaction of partition {id}"
            )));
        }
        let min_score = self.state.min_score(partition.table);
        if let Some(stats) = self.state.partitions.stats_mut(id) {
            stats.judged(gained, min_score);
        }
        Ok(())
    }

    pub fn manual(&mut self, id: PartitionId) -> Applied {
        if !self.state.settings.values().manual_requests {
            let message = format!("partition {id} was requested, but manual_requests is off");
            return Err(Notice::ignored(Reason::SETTING_UNUSED, message));
        }
        self.announce_live(id)?;
        if let Some(stats) = self.state.partitions.stats_mut(id) {
            stats.requested(self.state.now_ms);
        }
        Ok(())
    }
}

fn old_version(id: PartitionId, version: Version, known: Version) -> Notice {
    let message = format!(
        "partition {id} is at version {known}, so the scores of version {version} were not taken"
    );
    Notice::ignored(Reason::OLD_VERSION, message)
}

fn scores_present(id: PartitionId, scores: Option<Scores>) -> Applied {
    scores.map(drop).ok_or_else(|| {
        let message =
            format!("partition {id} has no scores now, and is not due until it gets some");
        Notice::taken(Reason::SCORES_MISSING, message)
    })
}
