//! Scenarios as the commands name them: a built-in one, or a TOML file.

use crate::input;
use anyhow::{Context, Result, bail};
use lakepress_simulator::Scenario;
use std::path::Path;

/// A file goes before a built-in scenario of the same name.
pub fn read(name: &Path) -> Result<Scenario> {
    if !name.is_file() && name != Path::new("-") {
        if let Some(scenario) = name.to_str().and_then(Scenario::built_in) {
            return Ok(scenario);
        }
        if !name.exists() {
            let names: Vec<_> = Scenario::BUILT_IN.iter().map(|(name, _)| *name).collect();
            bail!("{} is neither a file nor one of {}", name.display(), names.join(", "));
        }
    }
    let text = String::from_utf8(input::handwritten(name)?).with_context(|| input::name(name))?;
    if text.trim_start().starts_with('{') {
        let name = input::name(name);
        bail!("{name} is JSON, but a scenario is TOML; for a snapshot, use `simulate --from`");
    }
    let mut scenario = Scenario::parse(&text).with_context(|| input::name(name))?;
    if scenario.name.is_empty() {
        scenario.name = input::name(name);
    }
    Ok(scenario)
}

/// In decimal units, to three figures or more.
pub fn bytes(count: f64) -> String {
    let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    match units.iter().find(|(size, _)| count >= *size) {
        Some((size, unit)) => format!("{:.2} {unit}", count / size),
        None => format!("{count:.0} B"),
    }
}

pub const CAVEAT: &str =
    "Simulated: the model ranks policies, and is not calibrated on a real cluster.";
