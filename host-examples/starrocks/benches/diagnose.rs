//! Processor time and peak memory of a whole diagnosis, from the text to the report in JSON, at one
//! size and at ten times that. It fails if the cost of a partition doubles.

use cpu_time::ProcessTime;
use lakepress_starrocks::{Exports, Options};
use peak_alloc::PeakAlloc;
use std::fmt::Write;

#[global_allocator]
static MEMORY: PeakAlloc = PeakAlloc;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/exports/3.5/mysql-batch");
const SIZES: [u64; 2] = [100_000, 1_000_000];

fn sample(name: &str) -> String {
    std::fs::read_to_string(format!("{SAMPLES}/{name}.tsv")).expect("a sample")
}

/// The sample's own `partitions_meta`, grown by copies of its rows under new ids and tables.
fn partitions(count: u64, form: &str) -> String {
    let sample = sample("partitions_meta");
    let rows: Vec<Vec<_>> = sample.lines().map(|line| line.split('\t').collect()).collect();
    let (header, rows) = rows.split_first().expect("a header");
    let border = format!("+{}\n", "--+".repeat(header.len()));
    let mut text = match form {
        "table" => format!("{border}| {} |\n{border}", header.join(" | ")),
        "csv" => header.join(",") + "\n",
        "batch" => header.join("\t") + "\n",
        _ => String::new(),
    };
    for (number, row) in (1..=count).zip(rows.iter().cycle()) {
        let mut row = row.clone();
        let (id, table) = (1_000_000 + number, 100_000 + number / 100);
        let own = [format!("t{table}"), id.to_string(), format!("s3://lake/db1/{table}/{id}")];
        if number > rows.len() as u64 {
            (row[1], row[3], row[27]) = (&own[0], &own[1], &own[2]);
        }
        let quoted = |cell: &&str| format!("\"{}\"", cell.replace('"', "\"\""));
        match form {
            "table" => writeln!(text, "| {} |", row.join(" | ")),
            "csv" => writeln!(text, "{}", row.iter().map(quoted).collect::<Vec<_>>().join(",")),
            "batch" => writeln!(text, "{}", row.join("\t")),
            _ => writeln!(text, "*** {number}. row ***").and_then(|()| {
                header.iter().zip(row).try_for_each(|(name, cell)| writeln!(text, "{name}: {cell}"))
            }),
        }
        .expect("room for the text");
    }
    text += if form == "table" { &border } else { "" };
    text.shrink_to_fit();
    text
}

/// Seconds, and megabytes with the text's own.
fn measure(count: u64, form: &str) -> (f64, f64) {
    let text = partitions(count, form);
    let mut exports = Exports::default();
    for name in
        ["now", "frontend_config", "proc_compactions", "show_backends", "show_compute_nodes"]
    {
        exports = exports.read(name, sample(name)).expect("a good sample");
    }
    MEMORY.reset_peak_usage();
    let start = ProcessTime::now();
    let exports = exports.read(form, text).expect("a good export");
    let report = exports.diagnose(&Options::default()).expect("a diagnosis").report;
    serde_json::to_writer(std::io::sink(), &report).expect("a report in JSON");
    assert_eq!(report.partitions.len() as u64, count);
    (start.elapsed().as_secs_f64(), MEMORY.peak_usage() as f64 / 1e6)
}

fn main() {
    println!("form      partitions  seconds      MB  time ratio  memory ratio");
    for form in ["batch", "table", "csv", "vertical"] {
        let [small, large] = SIZES.map(|count| measure(count, form));
        let ratios = (large.0 / small.0, large.1 / small.1);
        println!("{form:<9} {:>10} {:>8.2} {:>7.0}", SIZES[0], small.0, small.1);
        println!(
            "{form:<9} {:>10} {:>8.2} {:>7.0} {:>11.1} {:>13.1}",
            SIZES[1], large.0, large.1, ratios.0, ratios.1
        );
        assert!(ratios.0 < 20.0 && ratios.1 < 20.0, "the cost grows faster than the input");
    }
}
