//! What the contract promises beyond the recorded vectors, one behaviour a test.

mod admission;
mod catalog;
mod clock;
mod driver;
mod explanations;
mod jobs;
mod laws;
mod layers;
mod mass_changes;
mod patience;
mod reading;
mod restart;
mod selection;
mod settings;
mod slowdown;
mod support;
mod validation;
