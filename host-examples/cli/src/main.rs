//! The `lakepress` command. Each subcommand is one module with its arguments and a `run`.

// These macros panic on a closed pipe. Use `output` instead.
#![warn(clippy::print_stdout, clippy::print_stderr)]

mod admin;
mod batch;
mod check;
mod compare;
mod config;
mod decide;
mod demo;
mod diagnose;
mod explain;
mod import;
mod replay;
mod scenario;
mod schema;
mod simulate;
mod stress;
mod trace;
mod tune;

use clap::{Parser, Subcommand};
use lakepress::output::{self, Output};
use lakepress::{input, policy, serve};
use lakepress_core::Scheduler;
use std::process::ExitCode;

/// Decides when, where and in what order a lakehouse compacts, and says why.
#[derive(Parser)]
#[command(name = "lakepress", version)]
struct Arguments {
    /// Print JSON for programs instead of tables
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Decide one cycle for a snapshot
    Decide(decide::Arguments),
    /// Say why each partition, or one, is or is not compacted
    Explain(explain::Arguments),
    /// Verify a trace, or show where another policy would differ
    Replay(replay::Arguments),
    /// Check a trace against the safety laws and its host's duties
    Check(check::Arguments),
    /// Run a simulated cluster under one policy
    Simulate(simulate::Arguments),
    /// Compare policies on simulated clusters, over several seeds
    Compare(compare::Arguments),
    /// Search for better settings for a scenario, and show what each gain costs
    Tune(tune::Arguments),
    /// Check the safety laws on random clusters under random faults
    Stress(stress::Arguments),
    /// Say why a StarRocks cluster's compaction is behind, from what it prints
    Diagnose(diagnose::Arguments),
    /// Turn what a StarRocks cluster prints into a snapshot
    Import(import::Arguments),
    /// Run a host, three nodes and a writer as real processes, then check every row
    Demo(demo::Arguments),
    /// Run the scheduler as a service for a lake
    Serve(serve::HostArguments),
    /// Run a node that merges a lake's segment files
    Node(serve::NodeArguments),
    /// Load sample rows into a lake
    Write(serve::WriterArguments),
    /// Inspect and steer a running `lakepress serve`
    Admin(admin::Arguments),
    /// Show the settings in force and where each came from
    Config(config::Arguments),
    /// Print the JSON Schema of a document
    Schema(schema::Arguments),
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let mut out = Output::new(arguments.json);
    let result = match arguments.command {
        Command::Decide(it) => decide::run(&it, &mut out),
        Command::Explain(it) => explain::run(&it, &mut out),
        Command::Replay(it) => replay::run(&it, &mut out),
        Command::Check(it) => check::run(&it, &mut out),
        Command::Simulate(it) => simulate::run(&it, &mut out),
        Command::Diagnose(it) => diagnose::run(&it, &mut out),
        Command::Import(it) => import::run(&it, &mut out),
        Command::Demo(it) => demo::run(&it, &mut out),
        Command::Serve(it) => serve::host(&it, |settings| Ok(Scheduler::new(settings, 0))),
        Command::Node(it) => serve::node(&it),
        Command::Write(it) => serve::writer(&it, &mut out),
        Command::Admin(it) => admin::run(&it, &mut out),
        Command::Compare(it) => compare::run(&it, &mut out),
        Command::Tune(it) => tune::run(&it, &mut out),
        Command::Stress(it) => stress::run(&it, &mut out),
        Command::Config(it) => config::run(&it, &mut out),
        Command::Schema(it) => schema::run(&it, &mut out),
    };
    let flushed = out.flush();
    output::exit_code(result.and(flushed))
}
