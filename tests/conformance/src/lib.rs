//! Plays the outside world of the vectors in `tests/vectors` around a scheduler, and compares what
//! it does with what StarRocks did. It holds no scheduling rule.

mod actions;
pub mod built;
mod catalog;
mod compare;
mod interpreter;
mod run;
mod vector;
mod world;

pub use interpreter::Interpreter;
pub use run::{run, run_traced};
