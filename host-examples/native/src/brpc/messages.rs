//! The proto2 messages, under their names on the wire. Unknown fields are skipped.

use lakepress_core::{Start, Task, TxnId};

macro_rules! messages {
    ($($item:item)*) => {$(
        #[derive(Clone, PartialEq, prost::Message, serde::Serialize)]
        $item
    )*};
}

messages! {
    /// The envelope of every frame.
    pub struct RpcMeta {
        #[prost(message, optional, tag = "1")]
        pub request: Option<RpcRequestMeta>,
        #[prost(message, optional, tag = "2")]
        pub response: Option<RpcResponseMeta>,
        #[prost(int32, optional, tag = "3")]
        pub compress_type: Option<i32>,
        #[prost(int64, optional, tag = "4")]
        pub correlation_id: Option<i64>,
        #[prost(int32, optional, tag = "5")]
        pub attachment_size: Option<i32>,
    }

    pub struct RpcRequestMeta {
        #[prost(string, required, tag = "1")]
        pub service_name: String,
        #[prost(string, required, tag = "2")]
        pub method_name: String,
        #[prost(int64, optional, tag = "3")]
        pub log_id: Option<i64>,
        #[prost(int32, optional, tag = "8")]
        pub timeout_ms: Option<i32>,
    }

    /// With an `error_code` other than 0, no message follows.
    pub struct RpcResponseMeta {
        #[prost(int32, optional, tag = "1")]
        pub error_code: Option<i32>,
        #[prost(string, optional, tag = "2")]
        pub error_text: Option<String>,
    }

    /// Fields from 5 on are StarRocks 3.5's; older nodes skip them.
    pub struct CompactRequest {
        #[prost(int64, repeated, packed = "false", tag = "1")]
        pub tablet_ids: Vec<i64>,
        #[prost(int64, optional, tag = "2")]
        pub txn_id: Option<i64>,
        #[prost(int64, optional, tag = "3")]
        pub version: Option<i64>,
        #[prost(int64, optional, tag = "4")]
        pub timeout_ms: Option<i64>,
        #[prost(bool, optional, tag = "5")]
        pub allow_partial_success: Option<bool>,
        #[prost(bytes, optional, tag = "6")]
        pub encryption_meta: Option<Vec<u8>>,
        #[prost(bool, optional, tag = "7")]
        pub force_base_compaction: Option<bool>,
    }

    pub struct CompactResponse {
        #[prost(int64, repeated, packed = "false", tag = "1")]
        pub failed_tablets: Vec<i64>,
        #[prost(message, optional, tag = "7")]
        pub status: Option<Status>,
        #[prost(message, repeated, tag = "8")]
        pub compact_stats: Vec<CompactStat>,
        #[prost(int64, optional, tag = "9")]
        pub success_compaction_input_file_size: Option<i64>,
    }

    /// What one tablet cost. Read times are in nanoseconds.
    pub struct CompactStat {
        #[prost(int64, optional, tag = "1")]
        pub tablet_id: Option<i64>,
        #[prost(int64, optional, tag = "11")]
        pub read_time_remote: Option<i64>,
        #[prost(int64, optional, tag = "12")]
        pub read_bytes_remote: Option<i64>,
        #[prost(int64, optional, tag = "13")]
        pub read_time_local: Option<i64>,
        #[prost(int64, optional, tag = "14")]
        pub read_bytes_local: Option<i64>,
        #[prost(int64, optional, tag = "15")]
        pub total_compact_input_file_size: Option<i64>,
        #[prost(int64, optional, tag = "16")]
        pub read_segment_count: Option<i64>,
        #[prost(int64, optional, tag = "31")]
        pub write_segment_count: Option<i64>,
        #[prost(int64, optional, tag = "32")]
        pub write_segment_bytes: Option<i64>,
        #[prost(int32, optional, tag = "51")]
        pub sub_task_count: Option<i32>,
        #[prost(int32, optional, tag = "52")]
        pub in_queue_time_sec: Option<i32>,
    }

    pub struct AbortCompactionRequest {
        #[prost(int64, optional, tag = "1")]
        pub txn_id: Option<i64>,
    }

    pub struct AbortCompactionResponse {
        #[prost(message, optional, tag = "1")]
        pub status: Option<Status>,
    }

    /// StarRocks' `StatusPB`.
    pub struct Status {
        #[prost(int32, required, tag = "1")]
        pub status_code: i32,
        #[prost(string, repeated, tag = "2")]
        pub error_msgs: Vec<String>,
    }
}

impl CompactRequest {
    /// The request for one task of a job. Ids keep their 64 bits, read as signed.
    pub fn of_task(txn: TxnId, start: &Start, task: &Task) -> Self {
        Self {
            tablet_ids: task.tablets.iter().map(|tablet| tablet.0.cast_signed()).collect(),
            txn_id: Some(txn.0.cast_signed()),
            version: Some(start.version.0.cast_signed()),
            timeout_ms: Some(start.task_timeout_ms.cast_signed()),
            allow_partial_success: start.allow_partial.then_some(true),
            encryption_meta: None,
            force_base_compaction: start.force_base.then_some(true),
        }
    }
}

impl Status {
    pub const OK: i32 = 0;
    pub const NOT_FOUND: i32 = 31;
    pub const IO_ERROR: i32 = 34;
    pub const ABORTED: i32 = 39;

    pub fn new(status_code: i32, message: impl Into<String>) -> Self {
        Self { status_code, error_msgs: vec![message.into()] }
    }

    /// What went wrong, unless the code is [`Self::OK`].
    pub fn error(&self) -> Option<String> {
        let cause = self.error_msgs.first().map_or("no message", String::as_str);
        (self.status_code != Self::OK).then(|| format!("{cause} (status {})", self.status_code))
    }
}
