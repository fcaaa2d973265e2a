//! The measurements, and the ratios between them.

use serde::Serialize;
use std::fmt;
use std::hint::black_box;
use std::time::{Duration, Instant};

#[derive(Default, Serialize)]
pub struct Report {
    results: Vec<Timing>,
    memory: Vec<Memory>,
    java_heap: Vec<JavaHeap>,
}

#[derive(Serialize)]
struct Timing {
    case: String,
    partitions: u64,
    nanos: u128,
}

#[derive(Serialize)]
struct Memory {
    case: String,
    partitions: u64,
    /// Without the tablet lists.
    bytes_per_partition: f64,
}

/// The heap in use after a full collection, before and after a run of events.
#[derive(Serialize)]
pub struct JavaHeap {
    pub partitions: u64,
    pub events: usize,
    pub bytes_before: u64,
    pub bytes_after: u64,
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = black_box(work());
    (start.elapsed(), result)
}

impl Report {
    pub fn once(&mut self, case: &str, partitions: u64, time: Duration) {
        self.results.push(Timing { case: case.into(), partitions, nanos: time.as_nanos() });
    }

    /// Of several rounds the lowest median counts, since a shared machine only ever adds time.
    pub fn median(&mut self, case: &str, partitions: u64, mut times: Vec<Duration>) {
        times.sort_unstable();
        self.keep(case, partitions, times[times.len() / 2], u128::min);
    }

    /// The median, and the slowest of all rounds under a name of its own.
    pub fn polls(&mut self, case: &str, partitions: u64, times: Vec<Duration>) {
        let slowest = times.iter().max().copied().unwrap_or_default();
        self.median(case, partitions, times);
        self.keep(&format!("{case}_slowest"), partitions, slowest, u128::max);
    }

    pub fn memory(&mut self, case: &str, partitions: u64, bytes: u64) {
        let bytes_per_partition = bytes as f64 / partitions as f64;
        self.memory.push(Memory { case: case.into(), partitions, bytes_per_partition });
    }

    pub fn java_heap(&mut self, heap: JavaHeap) {
        self.java_heap.push(heap);
    }

    fn keep(&mut self, case: &str, partitions: u64, time: Duration, pick: fn(u128, u128) -> u128) {
        match self.results.iter_mut().find(|it| it.case == case && it.partitions == partitions) {
            Some(earlier) => earlier.nanos = pick(earlier.nanos, time.as_nanos()),
            None => self.once(case, partitions, time),
        }
    }

    fn nanos(&self, case: &str, partitions: u64) -> Option<f64> {
        let found = self.results.iter().find(|it| it.case == case && it.partitions == partitions);
        found.map(|it| it.nanos as f64)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let memory = |case| self.memory.iter().filter(move |it| it.case == case);
        let sizes: Vec<_> = memory("bytes").map(|it| it.partitions).collect();
        let (Some(&least), Some(&most)) = (sizes.iter().min(), sizes.iter().max()) else {
            return Ok(());
        };
        let mut row = |name: &str, cells: Vec<String>| {
            writeln!(
                f,
                "{name:<28}{}",
                cells.iter().map(|cell| format!("{cell:>14}")).collect::<String>()
            )
        };
        row("microseconds", sizes.iter().map(u64::to_string).collect())?;
        for Timing { case, .. } in self.results.iter().filter(|it| it.partitions == most) {
            let micros = |size: &u64| {
                self.nanos(case, *size).map_or(String::new(), |it| format!("{:.1}", it / 1e3))
            };
            row(case, sizes.iter().map(micros).collect())?;
        }
        for case in ["bytes", "bytes_adaptive"] {
            let cells = memory(case).map(|it| format!("{:.1}", it.bytes_per_partition));
            row(&format!("{case} a partition"), cells.collect())?;
        }
        writeln!(f, "\nAt {most} partitions:")?;
        for (over, under, size) in [
            ("naive", "poll", most),
            ("naive", "decide", most),
            ("naive", "poll_adaptive", most),
            ("naive", "poll_slowest", most),
            ("naive", "poll_jvm", most),
            ("poll", "poll", least),
            ("poll_wasmtime", "poll", most),
            ("poll_js", "poll", most),
        ] {
            if let Some((top, bottom)) = self.nanos(over, most).zip(self.nanos(under, size)) {
                let at = if size == most { String::new() } else { format!(" at {size}") };
                writeln!(f, "  {over} ÷ {under}{at}: {:.1}", top / bottom)?;
            }
        }
        for heap in self.java_heap.iter().filter(|it| it.partitions == most) {
            let [before, after] = [heap.bytes_before, heap.bytes_after].map(|it| it as f64 / 1e6);
            writeln!(
                f,
                "  Java heap over {} events: {before:.1} MB, then {after:.1}",
                heap.events
            )?;
        }
        Ok(())
    }
}
