//! What the `lakepress` command shares with `lakepress-serve-component`. None of it is stable.

#![doc(hidden)]
// These macros panic on a closed pipe. Use `output` instead.
#![warn(clippy::print_stdout, clippy::print_stderr)]

pub mod input;
pub mod output;
pub mod policy;
pub mod serve;
