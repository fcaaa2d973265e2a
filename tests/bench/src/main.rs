//! The `bench` command.

use anyhow::Result;
use bench::{Report, bad_cases, steady};
use clap::Parser;

/// Measures a cycle of lakepress, and of a plain version of StarRocks' scheduler.
#[derive(Parser)]
struct Arguments {
    /// Print JSON for programs
    #[arg(long)]
    json: bool,
    /// The cluster sizes
    #[arg(long, value_delimiter = ',', default_value = "10000,100000,1000000",
        value_parser = clap::value_parser!(u64).range(1_000..=10_000_000))]
    partitions: Vec<u64>,
    /// The cycles of each steady run
    #[arg(long, default_value_t = 2_000, value_parser = clap::value_parser!(u32).range(10..=1_000_000))]
    cycles: u32,
    /// How often each contender runs the steady state
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=100))]
    rounds: u32,
    /// Leave out the bad cases
    #[arg(long)]
    steady_only: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let mut report = Report::default();
    for &partitions in &arguments.partitions {
        steady::measure(partitions, arguments.cycles, arguments.rounds, &mut report)?;
        if !arguments.steady_only {
            bad_cases::measure(partitions, arguments.cycles, &mut report)?;
        }
    }
    if arguments.json {
        println!("{}", serde_json::to_string_pretty(&report)?);
    } else {
        print!("{report}");
    }
    Ok(())
}
