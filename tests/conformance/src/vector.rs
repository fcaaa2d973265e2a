//! The lines of a vector file. An unknown event or field is an error.

use lakepress_core::{DbId, NodeId, PartitionId, SettingsData, TableId, TabletId, TxnId, Version};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct Header {
    pub starrocks: Release,
    pub config: SettingsData,
    pub start_ms: u64,
    pub first_txn: u64,
}

/// The version that was recorded, which decides the preset and the fields of a recording.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum Release {
    #[serde(rename = "3.1.7")]
    V31,
    #[serde(rename = "3.5")]
    V35,
    #[serde(rename = "4.1")]
    V41,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cycle {
    pub cycle: u64,
    pub expect: Value,
    pub after: Value,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case", deny_unknown_fields)]
pub enum Happening {
    Node {
        node: NodeId,
        alive: bool,
    },
    DropNode {
        node: NodeId,
    },
    CreatePartition {
        db: DbId,
        table: TableId,
        partition: PartitionId,
        version: Version,
        tablets: Vec<(TabletId, Option<NodeId>)>,
        #[serde(default)]
        bundled: bool,
    },
    MoveTablet {
        partition: PartitionId,
        tablet: TabletId,
        node: Option<NodeId>,
    },
    DropPartition {
        partition: PartitionId,
    },
    DropTable {
        db: DbId,
        table: TableId,
    },
    DropDb {
        db: DbId,
    },
    TableState {
        #[serde(rename = "db")]
        _db: DbId,
        table: TableId,
        state: TableState,
    },
    Load {
        partition: PartitionId,
        version: Version,
        scores: Option<Vec<f64>>,
    },
    Reply {
        txn: TxnId,
        /// None for the aggregator of a bundled job.
        node: Option<NodeId>,
        failed_tablets: Vec<TabletId>,
        status_ok: Option<bool>,
    },
    RpcError {
        txn: TxnId,
        node: Option<NodeId>,
    },
    TxnVisible {
        txn: TxnId,
        partition: PartitionId,
        version: Version,
        scores: Option<Vec<f64>>,
    },
    TxnAborted {
        txn: TxnId,
    },
    Config {
        set: SettingsData,
    },
    Role {
        leader: bool,
        ready: bool,
    },
    Faults(Faults),
    Restart {
        at: u64,
        active_txns: Vec<ActiveTxn>,
    },
    Cancel {
        txn: TxnId,
        expect: Value,
    },
    Manual {
        partition: PartitionId,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum TableState {
    Normal,
    SchemaChange,
    Rollup,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Faults {
    pub begin: Vec<PartitionId>,
    pub send: Vec<NodeId>,
    pub commit: Vec<PartitionId>,
}

#[derive(Deserialize)]
pub struct ActiveTxn {
    pub txn: TxnId,
    pub table: TableId,
    pub partition: PartitionId,
}
