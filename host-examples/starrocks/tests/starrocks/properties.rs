//! No input panics, and none brings a secret of `fe.conf` out.

use crate::*;
use lakepress_starrocks::{admin_set, anonymize, fe_conf};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use std::sync::LazyLock;

const PIECES: &[&str] = &[
    "\n",
    "\r",
    "\t",
    ",",
    ";",
    "|",
    "\"",
    "'",
    "`",
    "\\",
    ".",
    ":",
    "=",
    "(",
    ")",
    " ",
    "0",
    "-1",
    "NULL",
    "1e308",
    "é",
    "订",
    "\u{feff}",
    "\u{1b}[0m",
    "18446744073709551615",
    "9000000000000000",
    "\n+--+\n",
    "\n*** 1. row ***\n",
    "\nmysql> SHOW PARTITIONS FROM ",
    "\n2 rows in set\n",
    "\nEmpty set\n",
    "\nnow()\n",
    "9999-12-31 23:59:59",
    "/*",
    "lake_compaction_max_tasks",
    "ADMIN SET FRONTEND CONFIG (",
];

static SAMPLE_FILES: LazyLock<Vec<Files>> = LazyLock::new(|| {
    FORMS.map(|form| Files::of(form).without(&["shop", "logs"]).with_conf(form)).into()
});

/// Gives whether the input was accepted.
fn use_in_every_way(files: &Files) -> bool {
    let mut options = Options::default();
    options.changes.push(SettingsData::default().with("lake_compaction_max_tasks", 64));
    let diagnosis = files.diagnose(&options);
    let mut said = match &diagnosis {
        Ok(it) => serde_json::to_string(&(it, anonymize(&it.snapshot))).unwrap(),
        Err(error) => error.to_string(),
    };
    said += &format!("{:?}", files.0.get("fe.conf").map(|text| fe_conf::parse(text)));
    assert!(!said.contains("NOT-ECHO") && !said.contains("aws_s3"), "{said}");
    diagnosis.is_ok()
}

fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |more| more.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn damaged_samples_are_diagnosed_or_refused(
        form: Index,
        edits in prop::collection::vec((any::<Index>(), any::<Index>(), 0..12usize, select(PIECES)), 1..4),
    ) {
        let mut files = form.get(&SAMPLE_FILES).clone();
        for (file, place, length, piece) in edits {
            let file = file.index(files.0.len());
            let text = files.0.values_mut().nth(file).unwrap();
            let start = place.index(text.len() + 1);
            let end = (start + length).min(text.len());
            if text.is_char_boundary(start) && text.is_char_boundary(end) {
                text.replace_range(start..end, piece);
            }
        }
        use_in_every_way(&files);
    }

    #[test]
    fn fe_conf_pasted_anywhere_keeps_its_secrets(form: Index, file: Index, line: Index, skip in 0..20usize) {
        let mut files = form.get(&SAMPLE_FILES).clone();
        let conf = files.0.remove("fe.conf").unwrap();
        let file = file.index(files.0.len());
        let text = files.0.values_mut().nth(file).unwrap();
        let mut lines: Vec<_> = text.lines().collect();
        let at = line.index(lines.len() + 1);
        lines.splice(at..at, conf.lines().skip(skip));
        *text = lines.join("\n");
        use_in_every_way(&files);
    }

    #[test]
    fn any_text_or_bytes_are_read_or_refused(pieces in prop::collection::vec(select(PIECES), 0..30), bytes: Vec<u8>) {
        let text = pieces.concat();
        use_in_every_way(&Files::default().with("it", &text).with("fe.conf", &text));
        use_in_every_way(&Files::default().with("it", &text));
        let _ = (admin_set::parse(&text), Exports::default().read("bytes", bytes));
    }
}

#[test]
fn the_samples_that_are_damaged_are_good_to_begin_with() {
    assert!(SAMPLE_FILES.iter().all(use_in_every_way));
}
