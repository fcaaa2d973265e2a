//! Scenarios as the commands name them: a built-in one, or a TOML file.

use crate::input;
use anyhow::{Context, Result, bail};
use lakepress_simulator::{Reporting, Scenario};
use std::path::Path;

#[derive(Clone, Copy, clap::Args)]
pub struct HostFlags {
    /// Tell the scheduler neither threads nor bytes
    #[arg(long)]
    blind: bool,
    /// Take only jobs of whole partitions. With --blind, report nothing but partitions' scores
    #[arg(long)]
    all_tablets: bool,
}

impl HostFlags {
    pub fn applied_to(self, mut scenario: Scenario) -> Scenario {
        scenario.host.blind |= self.blind;
        scenario.host.all_tablets |= self.all_tablets;
        scenario
    }

    pub fn any(self) -> bool {
        self.blind || self.all_tablets
    }
}

/// What the figures assume of the host, which matters to `adaptive` and to policies of your own.
pub fn host_in_words(host: Reporting) -> &'static str {
    match (host.blind, host.all_tablets) {
        (false, false) => "The host reports threads and bytes, and takes jobs of some tablets.",
        (false, true) => "The host reports threads and bytes, and takes only whole partitions.",
        (true, false) => "The host reports no threads or bytes, and takes jobs of some tablets.",
        (true, true) => "The host reports no threads or bytes, and takes only whole partitions.",
    }
}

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
