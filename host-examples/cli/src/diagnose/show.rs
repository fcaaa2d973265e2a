//! A diagnosis for a terminal.

use crate::output::{self, Output, printable, score};
use anyhow::Result;
use lakepress_core::{PartitionId, Status};
use lakepress_starrocks::Report;
use lakepress_starrocks::report::{
    Finding, PartitionStatus, Severity, Verdict, WhatIf, is_made_up,
};
use textwrap::{Options, WordSplitter};

const WIDTH: usize = 100;
/// Partitions whose status would change.
const ROWS_SHOWN: usize = 12;
/// Partitions of one status, unless all are asked for.
const NAMES_SHOWN: usize = 3;
const STATUS_ORDER: [Status; 7] = [
    Status::Running,
    Status::WouldStart,
    Status::WaitingForSlots,
    Status::Blocked,
    Status::CoolingDown,
    Status::Disabled,
    Status::BelowThreshold,
];

pub fn report(report: &Report, all: bool, out: &mut Output) -> Result<()> {
    headline(report, out)?;
    if !report.missing.is_empty() {
        out.line("Some exports are missing, so this is partly a guess: see \"Not given\" below.")?;
    }
    // Whoever asks "what if" has read the findings, so the answer goes first.
    if let Some(what_if) = &report.what_if {
        changes(report, what_if, out)?;
        out.line("")?;
        out.line("The findings below are of the cluster as it is.")?;
    }
    section("Check the input", &report.warnings, out)?;
    for (index, it) in report.findings.iter().enumerate() {
        finding(index + 1, it, out)?;
    }
    if report.verdict <= Verdict::Incomplete {
        out.line("")?;
        out.line(report.conclusion)?;
    }
    partitions(report, all, out)?;
    if !report.missing.is_empty() {
        out.line("")?;
        out.line(
            "Not given; run these to settle the rest (`lakepress diagnose --sql` prints them all)",
        )?;
    }
    for missing in &report.missing {
        out.line(format_args!("  {}", missing.sql))?;
        wrapped("    ", &missing.effect, out)?;
    }
    section("Assumed", &report.assumptions, out)
}

fn headline(report: &Report, out: &mut Output) -> Result<()> {
    let it = &report.cluster;
    let now = it.now.as_ref().map(|now| format!(" at {now}")).unwrap_or_default();
    let nodes = match it.nodes {
        0 => String::new(),
        nodes => format!("{} of {nodes} nodes alive, ", it.nodes_alive),
    };
    let (used, limit) = (it.slots_used, it.slots_limit);
    out.line(format_args!("StarRocks {}{now}: {nodes}{used} of {limit} slots in use", it.version))
}

fn finding(number: usize, it: &Finding, out: &mut Output) -> Result<()> {
    let severity = match it.severity {
        Severity::Critical => "CRITICAL",
        Severity::Warning => "WARNING",
        _ => "NOTE",
    };
    out.line("")?;
    out.line(format_args!("{number}. {severity}  {}", it.title))?;
    it.evidence.iter().try_for_each(|evidence| wrapped("   ", evidence, out))?;
    wrapped("   => ", &it.advice, out)?;
    // These are for copying, so they are never wrapped.
    it.sql.iter().try_for_each(|sql| out.line(format_args!("        {sql}")))?;
    if !it.sql.is_empty() && !it.fe_conf.is_empty() {
        out.line("      To outlast a restart, also in fe.conf:")?;
    }
    it.fe_conf.iter().try_for_each(|line| out.line(format_args!("        {line}")))
}

fn changes(report: &Report, it: &WhatIf, out: &mut Output) -> Result<()> {
    let named = |id: &PartitionId| {
        let found = report.partitions.binary_search_by_key(id, |partition| partition.id);
        found.map_or_else(|_| id.to_string(), |index| label(&report.partitions[index]))
    };
    let starts = |ids: &[PartitionId]| match ids {
        [] => "nothing".into(),
        _ => output::list(ids.iter().map(named)),
    };
    out.line("")?;
    out.line(format_args!("With your changes (preset {}, limit {})", it.preset, it.slots_limit))?;
    if !it.unavailable.is_empty() {
        let lead = format!("  Not to be had in StarRocks {}: ", report.cluster.version);
        wrapped(&lead, &output::list(&it.unavailable), out)?;
    }
    wrapped("  Would start: ", &starts(&it.starts), out)?;
    let changed = report
        .partitions
        .iter()
        .filter_map(|it| Some([named(&it.id), it.was?.to_string(), it.status.to_string()]));
    let count = changed.clone().count();
    if count == 0 {
        return out.line("  No partition's status changes.");
    }
    out.table("", ["partition", "as it is", "with your changes"], changed.take(ROWS_SHOWN))?;
    match count.saturating_sub(ROWS_SHOWN) {
        0 => Ok(()),
        more => out.line(format_args!("  and {more} more")),
    }
}

fn partitions(report: &Report, all: bool, out: &mut Output) -> Result<()> {
    if report.partitions.is_empty() {
        return Ok(());
    }
    let mut rows: Vec<_> = report.partitions.iter().collect();
    rows.sort_by_key(|it| {
        (STATUS_ORDER.iter().position(|status| *status == it.status), it.queue_position)
    });
    let title =
        if report.what_if.is_some() { "Partitions, with your changes" } else { "Partitions" };
    if all {
        return out.table(
            title,
            ["partition", "status", "max", "avg", "why"],
            rows.into_iter().map(row),
        );
    }
    out.line("")?;
    out.line(format_args!("{title} (--all lists each, and why)"))?;
    let digits = rows.len().to_string().len();
    for group in rows.chunk_by(|a, b| a.status == b.status) {
        let (status, count) = (group[0].status, group.len());
        let named = if status == Status::BelowThreshold { 0 } else { NAMES_SHOWN };
        let names: Vec<_> = group.iter().take(named).map(|it| it.name.as_str()).collect();
        let more = if named > 0 && count > named { ", ..." } else { "" };
        out.line(format!("  {count:>digits$} {status:<18} {}{more}", names.join(", ")).trim_end())?;
    }
    Ok(())
}

fn row(it: &PartitionStatus) -> [String; 5] {
    let [max, avg] = it.scores.map_or(["-".into(), "-".into()], |it| [it.max, it.avg].map(score));
    [label(it), it.status.to_string(), max, avg, it.summary.clone()]
}

fn label(it: &PartitionStatus) -> String {
    if is_made_up(it.id) { it.name.clone() } else { output::partition(it.id, Some(&it.name)) }
}

fn section(title: &str, items: &[String], out: &mut Output) -> Result<()> {
    if !items.is_empty() {
        out.line("")?;
        out.line(title)?;
    }
    items.iter().try_for_each(|item| wrapped("  - ", item, out))
}

fn wrapped(lead: &str, text: &str, out: &mut Output) -> Result<()> {
    let indent = " ".repeat(lead.len());
    let options = Options::new(WIDTH).initial_indent(lead).subsequent_indent(&indent);
    let options = options.break_words(false).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(&printable(text), options).iter().try_for_each(|line| out.line(line))
}
