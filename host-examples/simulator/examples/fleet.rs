//! Prints the manual's figures for `adaptive`: `fleet [--blind] [--all-tablets] [FOLDER]`.

#[path = "../tests/fleet/mod.rs"]
mod fleet;

use lakepress_simulator::Reporting;
use lakepress_simulator::study::{MEAN_SCORE, P99_SCORE, REWRITTEN};

fn main() {
    let (mut host, mut folder) = (Reporting::default(), fleet::FOLDER.to_string());
    for argument in std::env::args().skip(1) {
        match argument.as_str() {
            "--blind" => host.blind = true,
            "--all-tablets" => host.all_tablets = true,
            _ => folder = argument,
        }
    }
    let rows = fleet::run(&folder, host, |_| true);
    for row in &rows {
        let [mean, p99, bytes] = [MEAN_SCORE, P99_SCORE, REWRITTEN].map(|it| row.ratio(it));
        let (name, slowed) = (&row.name, row.own.slowdown_seconds);
        println!("{name}: mean {mean:.2}, p99 {p99:.2}, bytes {bytes:.2}, {slowed:.0} s above 100");
    }
    let it = fleet::summary(&rows);
    println!(
        "mean {:.3}, losses {}, worst {:.2}, p99 {:.3}, bytes {:.3}, above 100 {:.2}, mean against tuned {:.3}",
        it.mean,
        it.losses,
        it.worst,
        it.p99,
        it.bytes,
        it.total_time_above_100,
        it.mean_against_tuned
    );
}
