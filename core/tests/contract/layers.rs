//! The core's imports point one way, as docs/architecture.md promises.

use std::fs;
use std::path::Path;

/// From the bottom up. The faces follow the six layers, and are ordered among themselves too.
const ORDER: &[&str] = &[
    "model",
    "settings",
    "state",
    "select",
    "queue",
    "cycle",
    "slowdown",
    "decide",
    "explain",
    "scheduler",
    "driver",
    "json",
    "trace",
    "laws",
];

fn code_under(path: &Path) -> String {
    if !path.is_dir() {
        let text = fs::read_to_string(path).unwrap();
        return text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    }
    fs::read_dir(path).unwrap().map(|entry| code_under(&entry.unwrap().path())).collect()
}

#[test]
fn each_module_uses_only_those_below_it() {
    let position = |name: &str| ORDER.iter().position(|known| *known == name);
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if module == "lib" {
            continue;
        }
        let own = position(module).unwrap_or_else(|| panic!("give `{module}` a place in ORDER"));
        for rest in code_under(&path).split("crate::").skip(1) {
            let used = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
            assert!(position(used).is_some_and(|at| at <= own), "`{module}` uses `crate::{used}`");
        }
    }
}
