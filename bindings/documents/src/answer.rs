//! How answers leave the dispatcher.

use lakepress_core::Settings;
use lakepress_core::json;
use lakepress_core::settings::Value;
use lakepress_core::trace::Line;
use serde::{Serialize, Serializer};

/// Turns an answer into what a binding hands to its host.
pub trait Encode {
    /// JSON text, or a value of the host's language.
    type Output;

    /// Encodes one of the core's documents.
    fn document(document: &impl Serialize) -> Self::Output;

    /// Encodes lines of a trace as the text of JSON Lines.
    fn trace(lines: &[Line]) -> Self::Output;
}

/// Answers as JSON text.
pub struct Json;

impl Encode for Json {
    type Output = String;

    fn document(document: &impl Serialize) -> String {
        json::to_string(document)
    }

    fn trace(lines: &[Line]) -> String {
        lines.iter().map(|line| json::to_string(line) + "\n").collect()
    }
}

/// Written as a settings document with the preset and the value of every setting.
pub struct AllSettings<'a>(pub &'a Settings);

impl Serialize for AllSettings<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let preset = ("preset", Value::from(self.0.preset_name().as_str()));
        let values = self.0.entries().map(|entry| (entry.key, entry.value));
        to.collect_map([preset].into_iter().chain(values))
    }
}

/// The head of the explanations of all partitions.
#[derive(Default, Serialize)]
pub struct ExplanationsHead {
    partitions: [(); 0],
}

/// The head of a trace's first line.
#[derive(Serialize)]
pub struct TraceHead {
    pub snapshot: lakepress_core::SnapshotData,
}
