//! What the `lakepress` command shares with `lakepress-serve-component`. None of it is stable.

#![doc(hidden)]

pub mod input;
pub mod output;
pub mod policy;
pub mod serve;
