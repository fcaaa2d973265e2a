//! The operations, and how they are spelled.

use lakepress_core::{Error, ErrorCode, PartitionId, TxnId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Presets,
    Settings,
    Feed,
    Decide,
    ExplainSnapshot(Option<PartitionId>),
    Create { now_ms: u64 },
    Restore,
    Apply,
    Poll { now_ms: u64 },
    WhatIf { now_ms: u64 },
    Cancel(TxnId),
    Explain { now_ms: u64, partition: Option<PartitionId> },
    Snapshot,
    More,
    CurrentSettings,
    Jobs,
    History,
    Admit { now_ms: u64 },
    Delay { write_ms: u64 },
    Record,
    Trace,
    StopRecording,
}

impl Operation {
    /// Reads a name and the whole numbers after it, such as `explain 60000 7`.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let unknown = || {
            let shown: String = text.chars().take(80).collect();
            let message = format!("{shown:?} is not an operation with the numbers that it takes");
            Error::new(ErrorCode::Shape, "operation", message)
        };
        let mut words = text.split_ascii_whitespace();
        let name = words.next().unwrap_or_default();
        let numbers: Vec<u64> =
            words.map(str::parse).collect::<Result<_, _>>().map_err(|_| unknown())?;
        Ok(match (name, &*numbers) {
            ("presets", []) => Self::Presets,
            ("settings", []) => Self::Settings,
            ("feed", []) => Self::Feed,
            ("decide", []) => Self::Decide,
            ("explain_snapshot", []) => Self::ExplainSnapshot(None),
            ("explain_snapshot", &[id]) => Self::ExplainSnapshot(Some(id.into())),
            ("create", &[now_ms]) => Self::Create { now_ms },
            ("restore", []) => Self::Restore,
            ("apply", []) => Self::Apply,
            ("poll", &[now_ms]) => Self::Poll { now_ms },
            ("what_if", &[now_ms]) => Self::WhatIf { now_ms },
            ("cancel", &[txn]) => Self::Cancel(txn.into()),
            ("explain", &[now_ms]) => Self::Explain { now_ms, partition: None },
            ("explain", &[now_ms, id]) => Self::Explain { now_ms, partition: Some(id.into()) },
            ("snapshot", []) => Self::Snapshot,
            ("more", []) => Self::More,
            ("current_settings", []) => Self::CurrentSettings,
            ("jobs", []) => Self::Jobs,
            ("history", []) => Self::History,
            ("admit", &[now_ms]) => Self::Admit { now_ms },
            ("delay", &[write_ms]) => Self::Delay { write_ms },
            ("record", []) => Self::Record,
            ("trace", []) => Self::Trace,
            ("stop_recording", []) => Self::StopRecording,
            _ => return Err(unknown()),
        })
    }
}
