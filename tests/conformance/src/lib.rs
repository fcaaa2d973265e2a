//! Plays the outside world of the vectors in `tests/vectors` around a scheduler, and compares what
//! it does with what StarRocks did. It holds no scheduling rule.

mod actions;
mod catalog;
mod compare;
mod run;
mod subject;
mod vector;
mod world;

pub use run::run;
pub use subject::{Linked, Subject, Traced};
