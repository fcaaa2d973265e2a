//! StarRocks' `LakeService` over brpc's `baidu_std` protocol: `compact` and `abort_compaction`.

mod client;
mod codec;
#[allow(missing_docs)]
#[doc(hidden)]
pub mod messages;
pub(crate) mod server;

pub use client::{CallError, Client};
#[doc(hidden)]
pub use codec::{Codec, Frame, MAX_BODY_BYTES};

/// The bare name, which every StarRocks version accepts whatever its proto package.
pub(crate) const SERVICE: &str = "LakeService";
pub(crate) const COMPACT: &str = "compact";
pub(crate) const ABORT_COMPACTION: &str = "abort_compaction";
