//! A deterministic cluster on virtual time, around the real [`Scheduler`](lakepress_core::Scheduler).
//!
//! The simulator is a host like any other: it reports events and carries out decisions, and holds
//! no scheduling rule. It reads no clock and starts no thread, and one seed gives the same run on
//! every platform, WebAssembly included. **Its costs are not calibrated on a real cluster.**
//!
//! ```
//! use lakepress_core::Preset;
//! use lakepress_simulator::{FaultKind, Intervention, Scenario, Simulation};
//!
//! let scenario = Scenario::built_in("steady").unwrap();
//! let mut healthy = Simulation::new(&scenario, Preset::StarRocks35.into())?;
//! healthy.run_until(60_000)?;
//!
//! // A copy is a fork: it meets the same loads.
//! let mut sick = healthy.clone();
//! let fault = FaultKind::SlowNode { node: 2, factor: 50.0 };
//! sick.intervene(&Intervention::Fault { fault, for_s: None })?;
//!
//! healthy.run_until(400_000)?;
//! sick.run_until(400_000)?;
//! assert!(sick.metrics().mean_score > healthy.metrics().mean_score);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod cluster;
mod forecast;
mod metrics;
mod random;
mod remedies;
mod scenario;
mod simulation;
pub mod stress;
pub mod study;
mod views;
mod watched;

pub use forecast::Assumptions;
pub use metrics::{GroupMetrics, Metrics};
pub use scenario::{Fault, FaultKind, Group, Model, NodeSize, Reporting, Scenario};
pub use simulation::{Intervention, Simulation};
pub use views::{NodeView, PartitionView, TabletView};
pub use watched::Broken;
