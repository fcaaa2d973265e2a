//! The `conformance` command.

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use conformance::{Interpreter, Linked, Subject, Traced};
use lakepress_core::json;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use walkdir::WalkDir;

/// Runs vectors recorded from StarRocks, and compares every action and state.
#[derive(Parser)]
struct Arguments {
    /// Where the scheduler runs
    #[arg(long, value_enum, default_value_t = HostKind::Rust)]
    host: HostKind,
    /// Write the run of one vector as a trace for `lakepress replay`
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Vector files, or folders to search for *.jsonl
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum HostKind {
    /// Linked into this program
    Rust,
    /// The npm package, in Node
    Js,
    /// The wheel, in Python
    Python,
    /// The component, in Wasmtime
    #[cfg(feature = "wasmtime")]
    Wasmtime,
}

fn main() -> ExitCode {
    match run_all(&Arguments::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run_all(arguments: &Arguments) -> Result<bool> {
    let mut files = Vec::new();
    for path in &arguments.paths {
        files.extend(vectors_in(path)?);
    }
    ensure!(
        arguments.trace.is_none() || files.len() == 1,
        "--trace takes one vector, not {}",
        files.len()
    );
    let mut subject: Box<dyn Subject> = match arguments.host {
        HostKind::Rust => Box::new(Linked::default()),
        HostKind::Js => Box::new(Interpreter::node()?),
        HostKind::Python => Box::new(Interpreter::python()?),
        #[cfg(feature = "wasmtime")]
        HostKind::Wasmtime => Box::new(conformance::Sandboxed::load()?),
    };
    let mut failed = 0;
    for file in &files {
        if let Err(error) = run_one(file, subject.as_mut(), arguments.trace.as_deref()) {
            eprintln!("FAILED {}: {error:#}", file.display());
            failed += 1;
        }
    }
    println!("{} passed, {failed} failed", files.len() - failed);
    Ok(failed == 0)
}

fn run_one(file: &Path, subject: &mut dyn Subject, trace: Option<&Path>) -> Result<()> {
    let text = fs::read_to_string(file)?;
    let text = text.trim_start_matches('\u{feff}');
    let Some(trace) = trace else { return conformance::run(text, subject) };
    let mut traced = Traced::new(subject);
    let result = conformance::run(text, &mut traced);
    let lines: String = traced.lines.iter().map(|line| json::to_string(line) + "\n").collect();
    fs::write(trace, lines).with_context(|| format!("cannot write {}", trace.display()))?;
    result
}

fn vectors_in(path: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
        let entry = entry?;
        let named =
            entry.depth() == 0 || entry.path().extension().is_some_and(|end| end == "jsonl");
        if named && !entry.file_type().is_dir() {
            files.push(entry.into_path());
        }
    }
    ensure!(!files.is_empty(), "no vectors (*.jsonl) in {}", path.display());
    Ok(files)
}
