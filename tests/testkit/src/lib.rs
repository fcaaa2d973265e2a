//! Random histories to try the safety laws of lakepress on.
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

#![warn(missing_docs)]

mod properties;

pub use lakepress_core::laws::{Law, Laws, Violation};
pub use properties::{Failure, check_policy};
#[doc(hidden)]
pub use properties::{Script, check_script, scripts};
