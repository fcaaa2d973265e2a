//! Both sides of each edge in `adaptive`'s rules. Expected values are worked out from the manual's
//! formulas, on clusters small enough to do that by hand.

mod admission;
#[path = "../common/mod.rs"]
mod common;
mod delays;
mod learning;
mod node_loads;
mod order;
mod predictions;
mod support;
mod turns;
mod waiting;
mod worth;
