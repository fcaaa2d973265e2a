//! `lakepress serve`, `node` and `write`: the programs of a lake.

use crate::input;
use crate::output::Output;
use crate::policy::PolicyFlags;
use anyhow::{Context, Result};
use lakepress_core::driver::Engine;
use lakepress_core::{NodeId, Settings};
use lakepress_native::driver::Failure;
use lakepress_native::sample::{ROWS_PER_LOAD, Writer};
use lakepress_native::{node, process, service};
use std::cell::Cell;
use std::net::SocketAddr;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::time::Duration;
use std::{io, thread};
use tokio::sync::oneshot;
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};

/// How long a writer that gets a signal tries to learn what became of its last load.
const LAST_LOAD_TIMEOUT: Duration = Duration::from_secs(3);
/// The same under the demo, whose count of rows depends on the answer.
const SUPERVISED_LAST_LOAD_TIMEOUT: Duration = Duration::from_secs(120);
const RETRY_PAUSE: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
struct Common {
    /// The folder that the host, the nodes and the writers share
    #[arg(long, value_name = "DIR")]
    lake: PathBuf,
    /// Stop cleanly at a line on standard input, and exit at once when it closes
    #[arg(long, hide = true)]
    supervised: bool,
}

#[derive(clap::Args)]
pub struct SettingsFlags {
    /// A StarRocks fe.conf, whose compaction settings apply under the flags below
    #[arg(long, value_name = "FILE")]
    fe_conf: Option<PathBuf>,
    #[command(flatten)]
    policy: PolicyFlags,
}

#[derive(clap::Args)]
#[command(
    after_help = "This host speaks StarRocks' protocol, but it cannot drive a live StarRocks \
    cluster: only that cluster's own frontend can commit."
)]
pub struct HostArguments {
    #[command(flatten)]
    common: Common,
    /// The address for `lakepress admin`, writers and Prometheus
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:0")]
    listen: SocketAddr,
    /// Append a trace to this file
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// If the lake has a leader, wait to take over instead of failing
    #[arg(long)]
    standby: bool,
    #[command(flatten)]
    settings: SettingsFlags,
}

#[derive(clap::Args)]
pub struct NodeArguments {
    #[command(flatten)]
    common: Common,
    /// A number that no other node of the lake has
    #[arg(long, value_name = "N")]
    id: u64,
    /// The address for brpc
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:0")]
    listen: SocketAddr,
    /// Tablets merged at once
    #[arg(long, value_name = "N", default_value = "4")]
    threads: NonZeroU16,
    /// Take this much longer over each tablet
    #[arg(long, value_name = "MS", default_value_t = 0)]
    delay_ms: u64,
}

#[derive(clap::Args)]
pub struct WriterArguments {
    #[command(flatten)]
    common: Common,
    /// The most loads to make in a second
    #[arg(long, value_name = "N", default_value = "30")]
    rate: NonZeroU32,
    /// Stop after this many loads instead of at a signal
    #[arg(long, value_name = "N")]
    loads: Option<u64>,
}

impl SettingsFlags {
    pub fn settings(&self) -> Result<Settings> {
        let mut layers = self.policy.layers()?;
        if let Some(path) = &self.fe_conf {
            let text = input::handwritten(path)?;
            let data = lakepress_starrocks::fe_conf::parse(&String::from_utf8_lossy(&text));
            layers.0.insert(0, (input::name(path), data.with_context(|| input::name(path))?));
        }
        layers.over(&Settings::default())
    }
}

/// Leads the lake with the scheduler that `engine` makes for the flags' settings.
pub fn host<E: Engine<Error: std::error::Error + Send + Sync + 'static>>(
    arguments: &HostArguments,
    engine: impl FnOnce(Settings) -> Result<E>,
) -> Result<()> {
    let scheduler = engine(arguments.settings.settings()?)?;
    let mut options = service::Options::new(&arguments.common.lake);
    options.listen = arguments.listen;
    options.trace.clone_from(&arguments.trace);
    options.standby = arguments.standby;
    process::log_as_json();
    block_on(async { service::run(options, scheduler, arguments.common.shutdown()?).await })
}

pub fn node(arguments: &NodeArguments) -> Result<()> {
    let mut options = node::Options::new(&arguments.common.lake, NodeId(arguments.id));
    options.listen = arguments.listen;
    options.threads = arguments.threads;
    options.delay = Duration::from_millis(arguments.delay_ms);
    process::log_as_json();
    block_on(async { node::run(options, arguments.common.shutdown()?).await })
}

/// Prints a line for each load, once the host has acknowledged it.
pub fn writer(arguments: &WriterArguments, out: &mut Output) -> Result<()> {
    let Common { lake, supervised } = &arguments.common;
    let last_load_timeout =
        if *supervised { SUPERVISED_LAST_LOAD_TIMEOUT } else { LAST_LOAD_TIMEOUT };
    block_on(async {
        let mut shutdown = pin!(arguments.common.shutdown()?);
        let mut writer = tokio::select! {
            writer = connect(lake) => writer?,
            () = &mut shutdown => return Ok(()),
        };
        let period = Duration::from_secs(1) / arguments.rate.get();
        let mut ticks = interval(period.max(Duration::from_micros(1)));
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let stopping = Cell::new(false);
        for _ in 0..arguments.loads.unwrap_or(u64::MAX) {
            tokio::select! { biased; () = &mut shutdown => break, _ = ticks.tick() => {} }
            let mut load = pin!(load(&mut writer, &stopping));
            let loads = tokio::select! {
                loads = &mut load => loads,
                () = &mut shutdown => {
                    stopping.set(true);
                    let last = timeout(last_load_timeout, load).await;
                    last.ok().context("stopped before the host acknowledged the last load")?
                }
            };
            if let Some((loads, rows)) = loads.map(|loads| (loads, loads * ROWS_PER_LOAD)) {
                if out.wants_json {
                    out.line(serde_json::json!({"loads": loads, "rows": rows}))?;
                } else {
                    out.line(format_args!("load {loads} is visible; {rows} rows in all"))?;
                }
                out.flush()?;
            }
            if stopping.get() {
                break;
            }
        }
        Ok(())
    })
}

async fn connect(lake: &Path) -> Result<Writer> {
    loop {
        match Writer::connect(lake).await {
            Err(error) if !error.is::<Failure>() => {
                crate::output::note(format_args!("waiting: {error:#}"));
            }
            connected => return connected,
        }
        sleep(RETRY_PAUSE * 10).await;
    }
}

/// Tries one load until it is acknowledged, or until it is refused while the writer is stopping.
async fn load(writer: &mut Writer, stopping: &Cell<bool>) -> Option<u64> {
    let mut last_error = String::new();
    loop {
        let error = match writer.load().await {
            Ok(loads) => return Some(loads),
            Err(error) if stopping.get() && error.is::<Failure>() => return None,
            Err(error) => format!("{error:#}"),
        };
        if error != last_error {
            crate::output::note(format_args!("trying again: {error}"));
            last_error = error;
        }
        sleep(RETRY_PAUSE).await;
    }
}

pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work)
}

impl Common {
    fn shutdown(&self) -> Result<impl Future<Output = ()> + use<>> {
        let signal = process::shutdown_signal()?;
        let (stop, told) = oneshot::channel();
        if self.supervised {
            // The pipe closes however the parent ends, even by SIGKILL.
            thread::spawn(move || {
                if io::stdin().lines().next().is_some() {
                    let _ = stop.send(());
                    let _ = io::copy(&mut io::stdin(), &mut io::sink());
                }
                std::process::exit(1);
            });
        }
        Ok(async {
            tokio::select! { () = signal => {} Ok(()) = told => {} }
        })
    }
}
