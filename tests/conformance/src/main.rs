//! The `conformance` command.

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use conformance::Interpreter;
use lakepress_core::driver::Engine;
use lakepress_core::{Scheduler, Settings};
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
    /// The jar, in Java
    Jvm,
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
    let trace = arguments.trace.as_deref();
    match arguments.host {
        HostKind::Rust => run_in(Scheduler::new(Settings::default(), 0), &files, trace),
        HostKind::Js => run_in(Interpreter::node()?, &files, trace),
        HostKind::Python => run_in(Interpreter::python()?, &files, trace),
        HostKind::Jvm => run_in(Interpreter::jvm()?, &files, trace),
        #[cfg(feature = "wasmtime")]
        HostKind::Wasmtime => {
            let component = lakepress_wasmtime::Component::load(conformance::built::component()?)?;
            run_in(lakepress_wasmtime::Scheduler::restore_json(&component, "{}")?, &files, trace)
        }
    }
}

fn run_in(
    mut engine: impl Engine<Error: Into<anyhow::Error>>,
    files: &[PathBuf],
    trace: Option<&Path>,
) -> Result<bool> {
    let mut failed = 0;
    let mut note = |file: &Path, result: Result<()>| {
        if let Err(error) = result {
            eprintln!("FAILED {}: {error:#}", file.display());
            failed += 1;
        }
    };
    if let (Some(trace), [file]) = (trace, files) {
        let (result, lines) = conformance::run_traced(&fs::read_to_string(file)?, engine);
        fs::write(trace, lines).with_context(|| format!("cannot write {}", trace.display()))?;
        note(file, result);
    } else {
        for file in files {
            let text = fs::read_to_string(file).map_err(Into::into);
            note(file, text.and_then(|text| conformance::run(&text, &mut engine)));
        }
    }
    println!("{} passed, {failed} failed", files.len() - failed);
    Ok(failed == 0)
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
