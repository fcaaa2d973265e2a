//! StarRocks' text as lakepress's types, with no I/O.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

pub mod admin_set;
mod config;
mod error;
pub mod fe_conf;

pub use error::Error;
