//! `cargo xtask`: each task first sets up what it needs.

mod rust;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use std::path::Path;
use xshell::Shell;

#[derive(Parser)]
#[command(name = "cargo xtask", about = "Builds, packs and tests lakepress")]
enum Task {
    /// Run every check and test, or only some parts
    Test {
        #[arg(value_enum)]
        parts: Vec<Part>,
    },
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Part {
    /// rustfmt, clippy and the no_std check
    Lint,
    /// The Rust tests, with the vectors, the properties and the examples in the docs
    Rust,
}

fn main() -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?);
    match Task::parse() {
        Task::Test { parts } => {
            test(&shell, if parts.is_empty() { Part::value_variants() } else { &parts })
        }
    }
}

fn test(shell: &Shell, parts: &[Part]) -> Result<()> {
    parts.iter().try_for_each(|part| match part {
        Part::Lint => rust::lint(shell),
        Part::Rust => rust::test(shell),
    })
}
