//! `lakepress diagnose`

pub mod exports;
mod show;

use crate::output::{Output, note};
use anyhow::Result;
use exports::ExportFlags;
use lakepress_starrocks::report::Verdict;
use serde_json::json;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    exports: ExportFlags,
    /// Print the statements to run, for `| mysql -vv --force`, and read nothing
    #[arg(long, conflicts_with_all = ["paths", "all", "check"])]
    sql: bool,
    /// List every partition, with the reason for its status
    #[arg(long)]
    all: bool,
    /// Exit with 4 on a critical finding, and with 3 on a warning or on incomplete input
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: &Arguments, out: &mut Output) -> Result<()> {
    if arguments.sql {
        let release = arguments.exports.release();
        let script = lakepress_starrocks::statements(release);
        note(lakepress_starrocks::instructions(release));
        if out.wants_json {
            return out.json(&json!({ "sql": script }));
        }
        return script.lines().try_for_each(|line| out.line(line));
    }
    let report = arguments.exports.diagnose()?.report;
    if out.wants_json {
        // A program that reads only the statuses would lose them.
        report.warnings.iter().for_each(|warning| note(format_args!("warning: {warning}")));
    }
    let shown =
        if out.wants_json { out.json(&report) } else { show::report(&report, arguments.all, out) };
    let shown = shown.and_then(|()| out.flush());
    match exit_status(report.verdict).filter(|_| arguments.check) {
        // Even if the output's reader has left, as `| head` does.
        Some(status) => std::process::exit(status),
        None => shown,
    }
}

/// 1 and 2 already mean bad input and bad arguments.
fn exit_status(verdict: Verdict) -> Option<i32> {
    match verdict {
        Verdict::Critical => Some(4),
        Verdict::Warning | Verdict::Incomplete => Some(3),
        Verdict::Healthy => None,
    }
}
