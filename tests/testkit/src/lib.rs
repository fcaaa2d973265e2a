//! Seeded random tests for your own lakepress policy or host.
//!
//! [`Laws`] watches any trace. [`check_policy`] puts a policy under the laws and under every other
//! property that the presets are tested for:
//!
//! ```
//! use lakepress_core::Preset;
//! use lakepress_core::policy::{BuiltIn, Candidate, Policy, Rank, Selection};
//!
//! #[derive(Clone)]
//! struct MostVersionsFirst;
//!
//! impl Policy for MostVersionsFirst {
//!     fn select(&self, candidate: &Candidate) -> Selection {
//!         BuiltIn.select(candidate)
//!     }
//!     fn rank(&self, candidate: &Candidate, _at_ms: u64) -> Rank {
//!         Rank::new([candidate.new_versions() as f64, 0.0, 0.0])
//!     }
//! }
//!
//! lakepress_testkit::check_policy(&MostVersionsFirst, &Preset::StarRocks35.into(), 20).unwrap();
//! ```
//!
//! [`check_host`] does the like for a host: see [`host`].

#![warn(missing_docs)]

mod failure;
pub mod host;
mod properties;

pub use failure::Failure;
pub use host::check_host;
pub use lakepress_core::laws::{Law, Laws, Violation};
pub use properties::check_policy;
#[doc(hidden)]
pub use properties::{Script, check_script, scripts};

/// When every history starts: a Tuesday, at 22:13:20 UTC.
const START_MS: u64 = 1_700_000_000_000;
