//! When vacuum runs.

use super::store::Store;
use crate::lake::{Incomplete, Lake, NotLeader, Vacuumed};
use anyhow::Result;
use std::time::Duration;
use tokio::time::{Instant, sleep};
use tracing::warn;

const SHORTEST_REST: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_secs(10);
/// A pass looks at every file, so one that found nothing rests this many times as long as it took.
const IDLE_REST_RATIO: u32 = 20;
/// Short, so that vacuum gets its turn between two backups.
const LOCKED_OUT_REST: Duration = Duration::from_millis(50);

/// Ends only when the store shows that another host has become the leader.
pub async fn until_replaced(store: &Store) -> anyhow::Error {
    repeat(|| async {
        let outcome = store.with(Lake::vacuum).await;
        match &outcome {
            Ok(Vacuumed::Deleted(files)) => {
                store.metrics.vacuumed_files.inc_by(*files);
                store.metrics.missing_segments.set(0.0);
            }
            Ok(Vacuumed::LockedOut) => {}
            Err(error) => {
                if let Some(Incomplete(faults)) = error.downcast_ref() {
                    store.metrics.missing_segments.set(faults.len() as f64);
                }
            }
        }
        outcome
    })
    .await
}

async fn repeat<F: Future<Output = Result<Vacuumed>>>(pass: impl Fn() -> F) -> anyhow::Error {
    loop {
        let began = Instant::now();
        let rest = match pass().await {
            Ok(Vacuumed::LockedOut) => LOCKED_OUT_REST,
            Ok(Vacuumed::Deleted(0)) => {
                (began.elapsed() * IDLE_REST_RATIO).clamp(SHORTEST_REST, LONGEST_REST)
            }
            // A rest that grew with the garbage would let more gather before each pass.
            Ok(Vacuumed::Deleted(_)) => SHORTEST_REST,
            Err(error) if error.is::<NotLeader>() => return error,
            Err(error) => {
                warn!(error = format!("{error:#}"), "vacuum failed");
                SHORTEST_REST
            }
        };
        sleep(rest).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    #[tokio::test(start_paused = true)]
    async fn garbage_stays_bounded_on_a_slow_disk_and_in_a_large_lake() {
        const FILES_PER_S: u64 = 200;
        for (look_ms, delete_ms) in [(1, 1), (1, 4), (3_000, 1)] {
            let (began, deleted, most) = (Instant::now(), Cell::new(0), Cell::new(0));
            let passes = repeat(|| async {
                let garbage = began.elapsed().as_secs() * FILES_PER_S - deleted.get();
                sleep(Duration::from_millis(look_ms + delete_ms * garbage)).await;
                deleted.set(deleted.get() + garbage);
                most.set(garbage.max(most.get()));
                Ok(Vacuumed::Deleted(garbage))
            });
            tokio::time::timeout(Duration::from_secs(3_600), passes).await.unwrap_err();
            let (deleted, most) = (deleted.get(), most.get());
            assert!(most <= 15 * FILES_PER_S, "{most} files waited");
            assert!(deleted >= 3_570 * FILES_PER_S, "{deleted} files were deleted");
        }
    }
}
