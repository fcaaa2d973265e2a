//! `lakepress admin`

use crate::explain;
use crate::output::{self, Output, list, score};
use crate::serve::block_on;
use anyhow::{Context, Result, ensure};
use lakepress_core::explain::Span;
use lakepress_core::{Explainer, JobState, PartitionId, SettingsData, Snapshot, TaskState, TxnId};
use lakepress_native::Contents;
use lakepress_native::admin::{Client, Configured, Jobs, PartitionInfo};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// The lake's folder
    #[arg(long, value_name = "DIR", global = true, default_value = ".")]
    lake: PathBuf,
    #[command(subcommand)]
    request: Request,
}

#[derive(clap::Subcommand)]
enum Request {
    /// List finished and running jobs, as SHOW PROC '/compactions' does
    Jobs,
    /// List the partitions, with their rows and scores
    Partitions,
    /// Say why a partition is or is not being compacted
    Explain {
        /// Its id or name
        partition: String,
    },
    /// Ask for a compaction, as ALTER TABLE ... COMPACT does
    Compact {
        /// A partition's id or name
        partition: String,
    },
    /// Stop a job, as CANCEL COMPACTION does
    Cancel {
        /// The job's transaction
        txn: u64,
    },
    /// Change settings until the host's next restart
    Set {
        #[arg(value_name = "KEY=VALUE", required = true)]
        assignments: Vec<String>,
    },
    /// The same in StarRocks' words: ADMIN SET FRONTEND CONFIG ("key" = "value")
    Sql { statement: String },
    /// Print a snapshot, for `lakepress explain`, `decide` and `config`
    Snapshot,
    /// Record for a while, and print a trace for `lakepress replay`
    Trace {
        #[arg(long, value_name = "N", default_value_t = 10)]
        seconds: u64,
    },
    /// Print the Prometheus metrics
    Metrics,
    /// Copy the whole lake as it is at one instant, whether its host runs or not
    Backup {
        /// A new or empty folder; to restore, give it to `lakepress serve --lake`
        #[arg(value_name = "DIR")]
        target: PathBuf,
    },
    /// Read every segment that the catalog needs, and name the missing and the damaged
    Check,
}

pub fn run(arguments: &Arguments, out: &mut Output) -> Result<()> {
    block_on(ask(&arguments.lake, &arguments.request, out))
}

async fn ask(lake: &Path, request: &Request, out: &mut Output) -> Result<()> {
    let host = Client::new(lake);
    match request {
        Request::Jobs if out.wants_json => out.json(&host.jobs().await?),
        Request::Jobs => show_jobs(&host.jobs().await?, usize::MAX, out),
        Request::Partitions if out.wants_json => out.json(&host.partitions().await?),
        Request::Partitions => show_partitions(&host.partitions().await?.partitions, out),
        Request::Explain { partition } => {
            let snapshot = host.snapshot().await?;
            let explanation = host.explain(find(&snapshot, partition)?).await?;
            if out.wants_json {
                return out.json(&explanation);
            }
            explain::show_one(&snapshot, &explanation, out)
        }
        Request::Compact { partition } => {
            let partition = find(&host.snapshot().await?, partition)?;
            host.compact(partition).await?;
            if out.wants_json {
                return out.json(&serde_json::json!({"partition": partition}));
            }
            out.line(format_args!("Asked for a compaction of partition {partition}."))
        }
        Request::Cancel { txn } => {
            let cancelled = host.cancel(TxnId(*txn)).await?;
            if out.wants_json {
                return out.json(&cancelled);
            }
            let nodes = list(cancelled.nodes);
            out.line(format_args!("Told to stop: node {nodes}. The job ends when they answer."))
        }
        Request::Set { assignments } => {
            let mut changes = SettingsData::default();
            for text in assignments {
                let expected = || format!("expected KEY=VALUE, found `{text}`");
                let (key, value) = text.split_once('=').with_context(expected)?;
                changes = changes.with(key, value);
            }
            show_configured(&host.configure(&changes).await?, out)
        }
        Request::Sql { statement } => show_configured(&host.sql(statement).await?, out),
        Request::Snapshot => out.json(&host.snapshot().await?),
        Request::Trace { seconds } => out.document(&host.trace(*seconds).await?),
        Request::Metrics => out.document(&host.metrics().await?),
        Request::Backup { target } => {
            let contents = lakepress_native::backup(lake, target)?;
            if out.wants_json {
                return out.json(&contents);
            }
            let Contents { segments, bytes, .. } = contents;
            out.line(format_args!(
                "Wrote {segments} segments, {bytes} bytes, to {}.",
                target.display()
            ))
        }
        Request::Check => show_check(&lakepress_native::check(lake)?, out),
    }
}

fn show_check(contents: &Contents, out: &mut Output) -> Result<()> {
    let Contents { segments, bytes, faults, .. } = contents;
    if out.wants_json {
        out.json(contents)?;
    } else {
        out.line(format_args!(
            "The catalog needs {segments} segments, {bytes} bytes; {} are sound.",
            segments - faults.len() as u64
        ))?;
        let rows = faults.iter().map(|it| {
            [
                it.path.display().to_string(),
                it.partition.clone(),
                it.rows.to_string(),
                it.problem.clone(),
            ]
        });
        out.table("", ["segment", "partition", "rows", "problem"], rows)?;
    }
    ensure!(faults.is_empty(), "{} of {segments} segments are missing or damaged", faults.len());
    Ok(())
}

fn find(snapshot: &Snapshot, wanted: &str) -> Result<PartitionId> {
    Ok(explain::find(snapshot, &Explainer::new(snapshot), wanted)?.partition)
}

fn show_configured(configured: &Configured, out: &mut Output) -> Result<()> {
    if out.wants_json {
        return out.json(configured);
    }
    out.line(&configured.note)?;
    let settings = configured.settings.iter().filter(|(key, _)| *key != "format");
    out.table(
        "",
        ["setting", "value"],
        settings.map(|(key, value)| [key.into(), value.to_string()]),
    )
}

fn show_partitions(partitions: &[PartitionInfo], out: &mut Output) -> Result<()> {
    out.line(format_args!("{} partitions", partitions.len()))?;
    let rows = partitions.iter().map(|it| {
        [
            output::partition(it.id, Some(&it.name)),
            it.tablets.len().to_string(),
            it.version.to_string(),
            it.rows.to_string(),
            score(it.scores.max),
            score(it.scores.avg),
        ]
    });
    out.table("", ["partition", "tablets", "version", "rows", "max", "avg"], rows)
}

/// The running jobs, and at most `latest` finished ones.
pub fn show_jobs(jobs: &Jobs, latest: usize, out: &mut Output) -> Result<()> {
    let ago = |then_ms: u64| format!("{} ago", Span(jobs.now_ms.saturating_sub(then_ms)));
    let ago_if = |then_ms: Option<u64>| then_ms.map_or("-".into(), ago);
    let mut finished: Vec<_> = jobs.history.iter().collect();
    finished.sort_by_key(|it| it.finished_ms);
    let finished = finished[finished.len().saturating_sub(latest)..].iter().map(|it| {
        [
            output::partition(it.partition, it.name.as_deref()),
            it.txn.to_string(),
            ago(it.started_ms),
            ago_if(it.committed_ms),
            ago(it.finished_ms),
            it.error.clone().unwrap_or_else(|| it.reason.to_string()),
        ]
    });
    let running = jobs.running.iter().map(|it| {
        let pending = it.job.tasks.iter().filter(|task| task.state == TaskState::Pending);
        let state = match it.job.state {
            JobState::Starting => "starting".into(),
            JobState::Running => format!("running on node {}", list(pending.map(|task| task.node))),
            JobState::Committing => "committing".into(),
            JobState::Committed => "committed, not yet visible".into(),
            _ => "ending".into(),
        };
        [
            output::partition(it.job.partition, it.name.as_deref()),
            it.job.txn.map_or("-".into(), |txn| txn.to_string()),
            ago(it.job.started_ms),
            ago_if(it.job.committed_ms),
            "-".into(),
            state,
        ]
    });
    out.line(format_args!("Jobs running: {}", jobs.running.len()))?;
    let header = ["partition", "txn", "started", "committed", "finished", "result"];
    out.table("", header, finished.chain(running))
}
