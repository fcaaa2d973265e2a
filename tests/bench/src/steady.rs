//! The busy steady state: the three contenders, and the scheduler's memory.

use crate::cluster::{Cluster, TABLETS};
use crate::naive::Naive;
use crate::report::{Report, timed};
use crate::workload::{WARM_UP, Workload, started};
use anyhow::{Result, ensure};
use lakepress_core::driver::Engine;
use lakepress_core::{Preset, Scheduler, Tablet, decide};
use std::time::Duration;

/// Cycles timed for the contenders that scan.
const SCANS: usize = 21;

pub fn measure(partitions: u64, cycles: u32, rounds: u32, report: &mut Report) -> Result<()> {
    let workload = Workload::record(&Cluster::usual(partitions), cycles)?;
    // They take turns, so that a slow spell of the machine does not fall on one of them alone.
    for _ in 0..rounds {
        report.median("naive", partitions, naive(&workload)?);
        report.median("decide", partitions, decides(&workload)?);
        report.polls("poll", partitions, polls(&workload)?);
        #[cfg(feature = "wasm")]
        crate::wasm::measure(&workload, partitions, report)?;
    }
    memory("", &workload, partitions, report)?;
    drop(workload);
    #[cfg(feature = "jvm")]
    crate::jvm::measure(partitions, cycles, report)?;

    let adaptive = Cluster { settings: Preset::Adaptive.into(), ..Cluster::usual(partitions) };
    let workload = Workload::record(&adaptive, cycles)?;
    for _ in 0..rounds {
        report.polls("poll_adaptive", partitions, polls(&workload)?);
    }
    memory("_adaptive", &workload, partitions, report)
}

pub(crate) fn polls(workload: &Workload) -> Result<Vec<Duration>> {
    polls_of(&mut Scheduler::restore(workload.start.clone()), workload)
}

/// Each cycle's events and its poll, timed together.
pub(crate) fn polls_of<E: Engine>(scheduler: &mut E, workload: &Workload) -> Result<Vec<Duration>>
where
    anyhow::Error: From<E::Error>,
{
    let mut times = Vec::with_capacity(workload.cycles.len());
    for cycle in &workload.cycles {
        let (time, started) = timed(|| {
            scheduler.apply_all(&cycle.events)?;
            scheduler.poll(cycle.now_ms).map(|decisions| started(&decisions))
        });
        cycle.check("poll", &started?)?;
        times.push(time);
    }
    Ok(times.split_off(WARM_UP))
}

fn naive(workload: &Workload) -> Result<Vec<Duration>> {
    let mut naive = Naive::new(workload.start.to_data());
    let mut times = Vec::new();
    for cycle in workload.cycles.iter().take(WARM_UP + SCANS) {
        let (time, started) = timed(|| {
            for event in &cycle.events {
                naive.apply(event);
            }
            naive.cycle(cycle.now_ms)
        });
        cycle.check("naive", &started)?;
        times.push(time);
    }
    Ok(times.split_off(WARM_UP))
}

fn decides(workload: &Workload) -> Result<Vec<Duration>> {
    let mut scheduler = Scheduler::restore(workload.start.clone());
    let mut times = Vec::new();
    for cycle in workload.cycles.iter().take(WARM_UP + SCANS) {
        scheduler.apply_all(&cycle.events)?;
        let snapshot = scheduler.snapshot().at(cycle.now_ms);
        let (time, started) = timed(|| started(&decide(&snapshot)));
        cycle.check("decide", &started)?;
        times.push(time);
        drop(scheduler.poll(cycle.now_ms));
    }
    Ok(times.split_off(WARM_UP))
}

/// `suffix` tells the policies' figures apart.
fn memory(suffix: &str, workload: &Workload, partitions: u64, report: &mut Report) -> Result<()> {
    let mut outcome = None;
    let held = allocation_counter::measure(|| {
        let mut scheduler = Scheduler::restore(workload.start.clone());
        let ran = workload.cycles.iter().try_for_each(|cycle| {
            scheduler.apply_all(&cycle.events).map(|_| drop(scheduler.poll(cycle.now_ms)))
        });
        outcome = Some(ran.map(|()| scheduler));
    });
    let tablet_lists = partitions * TABLETS * size_of::<Tablet>() as u64;
    report.memory(&format!("bytes{suffix}"), partitions, held.bytes_current as u64 - tablet_lists);

    // Only the exact presets promise an idle poll without allocations.
    let Some(mut scheduler) = outcome.transpose()?.filter(|_| suffix.is_empty()) else {
        return Ok(());
    };
    let end_ms = workload.cycles.last().map_or(0, |cycle| cycle.now_ms);
    drop(scheduler.poll(end_ms + 10_000));
    let mut time = Duration::ZERO;
    let idle = allocation_counter::measure(|| time = timed(|| scheduler.poll(end_ms + 10_200)).0);
    ensure!(idle.count_total == 0, "an idle poll made {} allocations", idle.count_total);
    report.once("poll_idle", partitions, time);
    Ok(())
}
