//! The readers and the diagnosis, on the samples in `tests/exports` and on changed copies of them.

mod calm;
mod copies;
mod damage;
mod field;
mod findings;
mod pasted;
mod planted;
mod printer;
mod properties;
mod releases;
mod samples;
mod settings;
mod subsets;

use lakepress_core::SettingsData;
use lakepress_starrocks::report::{Finding, Verdict};
use lakepress_starrocks::{Diagnosis, Error, Exports, Options, Report};
use std::collections::BTreeMap;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/exports");
const FORMS: [&str; 7] = [
    "3.5/mysql-table",
    "3.5/mysql-batch",
    "3.5/mysql-vertical",
    "3.5/csv",
    "3.5/one-paste.txt",
    "3.1/mysql-table",
    "3.1/one-paste.txt",
];

/// Texts by the names of their files.
#[derive(Clone, Debug, Default)]
struct Files(BTreeMap<String, String>);

impl Files {
    fn of(form: &str) -> Self {
        let path = std::path::Path::new(SAMPLES).join(form);
        let paths: Vec<_> = match path.read_dir() {
            Ok(entries) => entries.map(|entry| entry.unwrap().path()).collect(),
            Err(_) => vec![path],
        };
        let name = |path: &std::path::Path| path.file_name().unwrap().to_str().unwrap().into();
        Self(paths.iter().map(|it| (name(it), std::fs::read_to_string(it).unwrap())).collect())
    }

    /// One case of `tests/exports/field`.
    fn field(case: &str) -> Self {
        Self::of(&format!("field/{case}.txt"))
    }

    fn with(mut self, name: &str, text: impl Into<String>) -> Self {
        self.0.insert(name.into(), text.into());
        self
    }

    fn with_conf(self, form: &str) -> Self {
        self.with("fe.conf", Self::of(&format!("{}/fe.conf", &form[..3])).0["fe.conf"].clone())
    }

    /// Without the files whose names hold any of these words.
    fn without(mut self, words: &[&str]) -> Self {
        self.0.retain(|name, _| !words.iter().any(|word| name.contains(word)));
        self
    }

    fn edited(self, edit: impl Fn(&str) -> String) -> Self {
        Self(self.0.into_iter().map(|(name, text)| (name, edit(&text))).collect())
    }

    fn replaced(self, old: &str, new: &str) -> Self {
        assert!(self.0.values().any(|text| text.contains(old)), "no sample holds {old}");
        self.edited(|text| text.replace(old, new))
    }

    fn error(&self) -> String {
        self.diagnose(&Options::default()).map(drop).unwrap_err().to_string()
    }

    fn diagnose(&self, options: &Options) -> Result<Diagnosis, Error> {
        let mut texts = self.0.iter();
        texts
            .try_fold(Exports::default(), |all, (name, text)| all.read(name, text))?
            .diagnose(options)
    }

    fn report(&self) -> Report {
        self.diagnose(&Options::default()).unwrap().report
    }

    fn what_if(&self, changes: SettingsData) -> Report {
        let mut options = Options::default();
        options.changes.push(changes);
        self.diagnose(&options).unwrap().report
    }
}

fn statuses(report: &Report) -> BTreeMap<u64, String> {
    report.partitions.iter().map(|it| (it.id.0, it.status.to_string())).collect()
}

fn expected(form: &str) -> BTreeMap<u64, String> {
    let text = std::fs::read(format!("{SAMPLES}/{}/expected.json", &form[..3]));
    serde_json::from_slice(&text.unwrap()).unwrap()
}

fn finding<'a>(report: &'a Report, code: &str) -> Option<&'a Finding> {
    report.findings.iter().find(|it| it.code == code)
}

fn codes(report: &Report) -> Vec<&'static str> {
    report.findings.iter().map(|it| it.code).collect()
}

fn ids(ids: &[lakepress_core::PartitionId]) -> Vec<u64> {
    ids.iter().map(|id| id.0).collect()
}
