//! `lakepress demo`

mod faults;
mod processes;
mod view;

use crate::output::Output;
use crate::serve::{SettingsFlags, block_on};
use anyhow::{Context, Result, ensure};
use faults::Faults;
use lakepress_core::json;
use lakepress_native::admin::Client;
use lakepress_native::process::shutdown_signal;
use lakepress_native::sample::{self, Findings};
use processes::{Processes, Role};
use serde::Serialize;
use std::cell::{Cell, RefCell};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tokio::time::sleep;

/// How long the demo waits for anything that should happen. A preset's delays fit in it.
const WAIT_LIMIT: Duration = Duration::from_secs(180);
const TICK: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub struct Arguments {
    /// How long to write; Ctrl-C ends it sooner
    #[arg(long, value_name = "N", default_value_t = 20)]
    seconds: u32,
    /// Go on until every partition has been compacted after the last fault
    #[arg(long)]
    until_compacted: bool,
    /// Keep the lake and the logs in this new folder, where `lakepress admin` can reach it
    #[arg(long, value_name = "DIR")]
    lake: Option<PathBuf>,
    /// Append the host's trace to this file
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    settings: SettingsFlags,
    #[command(flatten, next_help_heading = "Faults")]
    faults: Faults,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    findings: Findings,
    kills: u64,
    seconds: f64,
}

/// What the faults and the view share.
struct Demo {
    host: Client,
    processes: RefCell<Processes>,
    began: Instant,
    kills: Cell<u64>,
    last_fault: RefCell<Option<String>>,
}

pub fn run(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let settings = arguments.settings.settings()?;
    let scratch;
    let lake = match &arguments.lake {
        Some(lake) => new_folder(lake).with_context(|| format!("cannot use {}", lake.display()))?,
        None => {
            scratch = tempfile::Builder::new().prefix("lakepress-demo-").tempdir()?;
            scratch.path()
        }
    };
    let settings_file = lake.join("settings.json");
    fs::write(&settings_file, json::to_string(&settings.to_data()))?;
    let processes =
        Processes::new(lake, settings_file, arguments.trace.clone(), arguments.faults.slow_node)?;
    let demo = Demo {
        host: Client::new(lake),
        processes: RefCell::new(processes),
        began: Instant::now(),
        kills: Cell::new(0),
        last_fault: RefCell::new(None),
    };
    let loads = block_on(async {
        let interrupted = shutdown_signal()?;
        tokio::select! {
            played = demo.play(arguments) => played?,
            failed = view::show(&demo, lake, out) => failed?,
            () = interrupted => {}
        }
        demo.stop().await
    })?;
    let findings = sample::check(lake, loads).context("cannot check the rows")?;
    let seconds = demo.began.elapsed().as_millis() as f64 / 1_000.0;
    let report = Report { findings, kills: demo.kills.get(), seconds };
    let shown = if out.wants_json { out.json(&report) } else { view::report(&report, out) };
    findings.verdict().and(shown)
}

fn new_folder(path: &Path) -> Result<&Path> {
    fs::create_dir_all(path)?;
    ensure!(fs::read_dir(path)?.next().is_none(), "the folder is not empty");
    Ok(path)
}

impl Demo {
    async fn play(&self, arguments: &Arguments) -> Result<()> {
        self.start_cluster().await?;
        self.processes.borrow_mut().start(Role::Writer)?;
        self.until("the first load", async || self.loads() > 0).await?;
        let length = Duration::from_secs(arguments.seconds.into());
        tokio::try_join!(arguments.faults.inflict(self, length), self.pause(length))?;
        if arguments.until_compacted || arguments.faults.kills > 0 {
            self.until_compacted().await?;
        }
        Ok(())
    }

    /// Starts whichever of the nodes and the host are not running.
    async fn start_cluster(&self) -> Result<()> {
        Role::CLUSTER.iter().try_for_each(|role| self.processes.borrow_mut().start(*role))?;
        self.until("the host to answer", async || self.host.jobs().await.is_ok()).await
    }

    async fn until_compacted(&self) -> Result<()> {
        self.start_cluster().await?;
        let before = self.host.partitions().await?.partitions;
        let all_compacted = async || {
            let now = self.host.partitions().await;
            now.is_ok_and(|now| {
                now.partitions
                    .iter()
                    .zip(&before)
                    .all(|(it, old)| it.compacted_version > old.version)
            })
        };
        self.until("every partition to be compacted", all_compacted).await
    }

    /// Stops the writer while the host can still answer it, then the rest. Gives the loads made.
    async fn stop(&self) -> Result<u64> {
        self.start_cluster().await?;
        let mut processes = self.processes.borrow_mut();
        [Role::Writer]
            .iter()
            .chain(Role::CLUSTER.iter().rev())
            .try_for_each(|role| processes.stop(*role))?;
        Ok(processes.loads())
    }

    fn loads(&self) -> u64 {
        self.processes.borrow().loads()
    }

    async fn until(&self, what: &str, happened: impl AsyncFn() -> bool) -> Result<()> {
        let began = Instant::now();
        while !happened().await {
            ensure!(began.elapsed() < WAIT_LIMIT, "waited {WAIT_LIMIT:?} in vain for {what}");
            self.pause(TICK).await?;
        }
        Ok(())
    }

    /// Sleeps, but fails as soon as a process ends of its own accord.
    async fn pause(&self, length: Duration) -> Result<()> {
        let began = Instant::now();
        loop {
            self.processes.borrow_mut().check()?;
            let Some(left) = length.checked_sub(began.elapsed()) else { return Ok(()) };
            sleep(left.min(TICK)).await;
        }
    }
}
