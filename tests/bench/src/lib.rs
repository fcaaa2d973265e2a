//! The benchmark's cases. Their times mean something only as ratios within one run.

pub mod bad_cases;
mod cluster;
mod naive;
mod report;
pub mod steady;
#[cfg(feature = "wasm")]
mod wasm;
mod workload;

pub use report::Report;
