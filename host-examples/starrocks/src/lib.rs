//! StarRocks' text as lakepress's types, and a diagnosis of it, with no I/O.
//!
//! [`Exports`] reads what an operator saved from a SQL client, and [`Exports::diagnose`] turns it
//! into a core snapshot and a [`Report`]. Every status in it is the core's own explanation.
//! [`fe_conf`] and [`admin_set`] read settings alone.
//!
//! ```
//! use lakepress_starrocks::{Exports, Options};
//!
//! let partitions = "PartitionId,Buckets,AvgCS,P50CS,MaxCS\n7,4,30,30,31\n";
//! let exports = Exports::default()
//!     .read("partitions.csv", partitions)?
//!     .read("fe.conf", "lake_compaction_max_tasks = 0")?;
//! let report = exports.diagnose(&Options::default())?.report;
//! assert_eq!(report.partitions[0].status.as_str(), "waiting_for_slots");
//! assert_eq!(report.findings[0].code, "switched_off");
//! # Ok::<(), lakepress_starrocks::Error>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

pub mod admin_set;
mod anonymize;
mod caveats;
mod cluster;
mod config;
mod diagnosis;
mod error;
mod exports;
pub mod fe_conf;
mod findings;
mod release;
pub mod report;
mod sql;
mod text;
mod words;

pub use anonymize::anonymize;
pub use diagnosis::{Diagnosis, Options};
pub use error::Error;
pub use exports::{Exports, MAX_PARTITIONS};
pub use lakepress_core::settings::Release;
pub use report::Report;
pub use sql::{instructions, statements};
