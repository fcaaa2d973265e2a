//! The benchmark's cases. Their times mean something only as ratios within one run.

pub mod bad_cases;
mod cluster;
#[cfg(feature = "jvm")]
mod jvm;
mod naive;
mod report;
#[cfg(feature = "jvm")]
mod script;
pub mod steady;
#[cfg(feature = "wasm")]
mod wasm;
mod workload;

pub use report::Report;
