//! The `lakepress-wasmtime` command.

mod cluster;

use anyhow::{Context, Result};
use clap::Parser;
use cluster::Cluster;
use lakepress_core::json;
use lakepress_wasmtime::{Clock, Component, Limits, Message, Notice, Scheduler, run};
use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, SystemTime};
use std::{fs, thread};

const WATCH_EVERY: Duration = Duration::from_millis(100);

/// Runs a lakepress component in a sandbox, on real timers, over simulated nodes. Replace the
/// component's file while it runs, and the new policy takes over the running jobs.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The cluster to start from: a snapshot in JSON
    snapshot: PathBuf,
    /// The component
    #[arg(long, value_name = "FILE", default_value = "dist/lakepress.component.wasm")]
    component: PathBuf,
    /// How long to run
    #[arg(long, default_value = "5", value_parser = seconds)]
    seconds: Duration,
    /// How long a simulated node takes for a task
    #[arg(long, value_name = "MS", default_value_t = 500)]
    task_ms: u64,
    /// The most memory that the component may use
    #[arg(long, value_name = "MIB", default_value_t = Limits::default().memory_bytes >> 20)]
    memory_mib: usize,
    /// The longest that one call into the component may take
    #[arg(long, value_name = "MS", default_value_t = Limits::default().time_per_call.as_millis() as u64)]
    call_ms: u64,
}

fn main() -> ExitCode {
    host(&Arguments::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn host(arguments: &Arguments) -> Result<ExitCode> {
    let Arguments { snapshot: file, component: path, .. } = arguments;
    let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let data = json::read(&*text).with_context(|| file.display().to_string())?;
    let memory_bytes = arguments.memory_mib.saturating_mul(1 << 20);
    let limits = Limits::new(memory_bytes, Duration::from_millis(arguments.call_ms));
    let loaded_at = modified(path);
    let component = Component::load(path)?.with_limits(limits);
    let mut scheduler =
        Scheduler::restore(&component, &data).with_context(|| file.display().to_string())?;

    let (outbox, inbox) = channel();
    let clock = Clock::starting_at(data.now_ms);
    let task_time = Duration::from_millis(arguments.task_ms);
    let mut cluster = Cluster::new(&data, task_time, clock, outbox.clone());
    let (path, swaps, duration) = (path.clone(), outbox.clone(), arguments.seconds);
    thread::spawn(move || watch(&path, loaded_at, limits, &swaps));
    thread::spawn(move || {
        thread::sleep(duration);
        outbox.send(Message::Stop).ok();
    });

    let mut failures = 0;
    run(&mut scheduler, &mut cluster, clock, &inbox, |notice| match notice {
        Notice::Swapped => {
            say(format_args!("{:>8} ms  the new component took over", clock.now_ms()))
        }
        Notice::SwapFailed(error) => eprintln!("the old component stays: {error}"),
        Notice::Failed(error) => {
            failures += 1;
            eprintln!("{error}; carrying on from the last good state");
        }
        Notice::Event(notice) if notice.is_mistake() => eprintln!("{notice}"),
        _ => {}
    });
    let Cluster { started, committed, aborted, .. } = cluster;
    let running = scheduler.jobs()?.len();
    say(format_args!(
        "{started} started, {committed} committed, {aborted} aborted, {running} running, {failures} failed calls"
    ));
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Compiles each new version of the file here, so that the scheduler does not wait for it.
fn watch(path: &Path, mut seen: Option<SystemTime>, limits: Limits, outbox: &Sender<Message>) {
    loop {
        thread::sleep(WATCH_EVERY);
        let Some(time) = modified(path).filter(|time| Some(*time) != seen) else { continue };
        seen = Some(time);
        match Component::load(path) {
            Ok(component) => drop(outbox.send(Message::Swap(component.with_limits(limits)))),
            Err(error) => eprintln!("the old component stays: {error}"),
        }
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}

/// A reader that has gone away is no reason to stop compacting.
fn say(line: impl Display) {
    writeln!(io::stdout(), "{line}").ok();
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
