//! What the contract promises beyond the recorded vectors, one behaviour a test.

mod admission;
mod audit;
mod begins;
mod catalog;
mod causes;
mod clock;
#[path = "../common/mod.rs"]
mod common;
mod driver;
mod endings;
mod explanations;
mod gains;
mod jobs;
mod laws;
mod layers;
mod mass_changes;
mod mistakes;
mod patience;
mod reading;
mod releases;
mod restart;
mod selection;
mod settings;
mod slowdown;
mod support;
mod validation;
mod wishes;
