//! Plays the outside world of the vectors in `tests/vectors` around a scheduler, and compares what
//! it does with what StarRocks did. It holds no scheduling rule.

mod actions;
pub mod built;
mod catalog;
mod compare;
mod interpreter;
mod run;
#[cfg(feature = "wasmtime")]
mod sandboxed;
mod subject;
mod vector;
mod world;

pub use interpreter::Interpreter;
pub use run::run;
#[cfg(feature = "wasmtime")]
pub use sandboxed::Sandboxed;
pub use subject::{Linked, Subject, Traced};
