//! The core's decisions, notices and errors as typed records.

use crate::wit;
use lakepress_core::*;

pub trait ToWit {
    type Wit;
    fn to_wit(self) -> Self::Wit;
}

macro_rules! plain {
    ($($($core:ty),* => $wit:ty, |$value:ident| $convert:expr;)*) => {$($(
        impl ToWit for $core {
            type Wit = $wit;
            fn to_wit(self) -> $wit {
                let $value = self;
                $convert
            }
        }
    )*)*};
}

/// `Name { fields }`, then `+ document` for the record that has one.
macro_rules! records {
    ($($name:ident { $($field:ident),* } $(+ $document:ident)?)*) => {$(
        impl ToWit for $name {
            type Wit = wit::$name;
            fn to_wit(self) -> wit::$name {
                wit::$name { $($document: $document(&self),)? $($field: self.$field.to_wit()),* }
            }
        }
    )*};
}

plain! {
    bool => bool, |value| value;
    u64 => u64, |value| value;
    String => String, |value| value;
    Reason => String, |reason| reason.as_str().into();
    DbId, TableId, PartitionId, TabletId, NodeId, TxnId, Version => u64, |id| id.0;
}

impl<T: ToWit> ToWit for Option<T> {
    type Wit = Option<T::Wit>;
    fn to_wit(self) -> Self::Wit {
        self.map(T::to_wit)
    }
}

impl<T: ToWit> ToWit for Vec<T> {
    type Wit = Vec<T::Wit>;
    fn to_wit(self) -> Self::Wit {
        self.into_iter().map(T::to_wit).collect()
    }
}

records! {
    Decisions {
        now_ms, gate, cancels, releases, commits, aborts, pins, starts, finished, delays, skips,
        forgets, alerts, slots, next_poll_ms
    } + document
    Cancel { txn, partition, nodes, reason }
    Commit { txn, partition, partial, tasks }
    Abort { txn, partition, reason, error, cancel_nodes, discard }
    Pin { partition, version }
    Start {
        partition, table, db, started_ms, reason, label, txn_timeout_s, version, task_timeout_ms,
        allow_partial, force_base, tasks
    }
    Task { node, tablets }
    FinishedJob { partition, name, txn, started_ms, committed_ms, finished_ms, reason, error }
    Delay { partition, until_ms, reason }
    Skip { partition, reason }
    Alert { reason, partition, txn, node, since_ms }
    Slots { used, limit }
    Notice { index, reason, ignored, message }
}

/// A released record cannot grow, so decisions that use a later field also cross as JSON.
fn document(decisions: &Decisions) -> Option<String> {
    let is_extended = |start: &Start| start.bytes.is_some() || start.aggregator.is_some();
    let records_lack_something = decisions.housekeeping
        || !decisions.retries.is_empty()
        || decisions.starts.iter().any(is_extended);
    records_lack_something.then(|| json::to_string(decisions))
}

impl From<Error> for wit::Error {
    fn from(error: Error) -> Self {
        let code = json::to_string(&error.code).trim_matches('"').into();
        Self { code, path: error.path, message: error.message, position: error.position }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::Value;

    /// When this fails for a new field, teach `document` about it, and then add it here.
    #[test]
    fn every_field_of_the_decisions_is_in_a_record_or_causes_a_document() {
        let schema = schemars::schema_for!(Decisions).to_value();
        let parts = schema["$defs"].as_object().unwrap();
        let parts = parts.iter().map(|(name, part)| (name.as_str(), part));
        let wit = include_str!("../wit/lakepress.wit").replace('-', "").to_lowercase();
        let mut later = Vec::new();
        for (name, part) in parts.chain([("Decisions", &schema)]) {
            let Some(Value::Object(fields)) = part.get("properties") else { continue };
            let record = wit.split_once(&format!("record {} {{", name.to_lowercase()));
            let record = record.and_then(|(_, rest)| rest.split('}').next()).unwrap_or_default();
            let lacks =
                |field: &&String| !record.contains(&format!(" {}:", field.replace('_', "")));
            later.extend(fields.keys().filter(lacks).map(|field| format!("{name}.{field}")));
        }
        assert_eq!(
            later,
            [
                "Retry.at_ms",
                "Retry.ending",
                "Retry.failures",
                "Retry.partition",
                "Retry.txn",
                "Start.aggregator",
                "Start.bytes",
                "Decisions.housekeeping",
                "Decisions.retries"
            ]
        );

        let start = |field| format!(r#"{{"starts": [{{"{field}": 1}}]}}"#);
        let retries = r#"{"retries": [{"ending": "abort", "txn": 1, "partition": 1, "failures": 1, "at_ms": 0}]}"#;
        for text in [
            start("aggregator"),
            start("bytes"),
            r#"{"housekeeping": true}"#.into(),
            retries.into(),
        ] {
            let decisions: Decisions = json::read(text).unwrap();
            let document = decisions.clone().to_wit().document.unwrap();
            assert_eq!(json::read(document), Ok(decisions));
        }
        assert_eq!(Decisions::default().to_wit().document, None);
    }
}
