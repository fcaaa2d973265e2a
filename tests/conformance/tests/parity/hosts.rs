//! Every way to reach the core, side by side. Each method asserts that all answer as Rust does.

use conformance::{Interpreter, built};
use lakepress_core::driver::Engine;
use lakepress_core::trace::Line;
use lakepress_core::*;
use lakepress_wasmtime::{Component, Scheduler as Sandboxed};
use serde_json::{Value, json};
use std::sync::LazyLock;

static COMPONENT: LazyLock<Component> =
    LazyLock::new(|| Component::load(built::component().unwrap()).unwrap());

pub struct Hosts {
    rust: Scheduler,
    /// The npm package and the jar.
    packages: [Interpreter; 2],
    typed: Sandboxed,
    text: Sandboxed,
}

fn from_package<T>(answer: anyhow::Result<T>) -> Result<T, Error> {
    answer.map_err(|error| error.downcast().unwrap())
}

fn from_component<T>(answer: Result<T, lakepress_wasmtime::Error>) -> Result<T, Error> {
    answer.map_err(|error| match error {
        lakepress_wasmtime::Error::Refused(refusal) => refusal,
        fault => panic!("{fault}"),
    })
}

/// The answer for input that was never text.
fn unplaced<T: Clone>(answer: &Result<T, Error>) -> Result<T, Error> {
    answer.clone().map_err(|error| Error::new(error.code, error.path, error.message))
}

impl Hosts {
    pub fn start() -> Self {
        let sandboxed = || Sandboxed::restore_json(&COMPONENT, "{}").unwrap();
        let rust = Scheduler::new(Settings::default(), 0);
        let packages = [Interpreter::node().unwrap(), Interpreter::jvm().unwrap()];
        Self { rust, packages, typed: sandboxed(), text: sandboxed() }
    }

    pub fn play(&mut self, lines: &[Line]) {
        for line in lines {
            match line {
                Line::Snapshot(data) => self.restore(data),
                Line::Event(event) => drop(self.apply(&json!([event])).unwrap()),
                Line::Poll(decisions) => self.poll(decisions.now_ms),
                _ => panic!("an unknown kind of line: {line:?}"),
            }
        }
    }

    pub fn restore(&mut self, data: &SnapshotData) {
        self.rust = Scheduler::restore(Snapshot::new(data.clone()).unwrap());
        for package in &mut self.packages {
            package.load(data.clone()).unwrap();
        }
        self.typed = Sandboxed::restore(&COMPONENT, data).unwrap();
        self.text = Sandboxed::restore_json(&COMPONENT, &json::to_string(data)).unwrap();
    }

    pub fn apply(&mut self, events: &Value) -> Result<Vec<Notice>, Error> {
        let text = events.to_string();
        let expected = json::read::<Vec<Event>>(&text).and_then(|it| self.apply_typed(&it));
        assert_eq!(from_component(self.text.apply_json(&text)), expected, "{text}");
        for package in &mut self.packages {
            assert_eq!(from_package(package.call("apply", events)), unplaced(&expected), "{text}");
        }
        expected
    }

    pub fn apply_typed(&mut self, events: &[Event]) -> Result<Vec<Notice>, Error> {
        let expected = self.rust.apply_all(events);
        assert_eq!(from_component(self.typed.apply_all(events)), expected, "{events:?}");
        expected
    }

    pub fn poll(&mut self, now_ms: u64) {
        let expected = self.rust.poll(now_ms);
        assert_eq!(self.typed.poll(now_ms).unwrap(), expected);
        assert_eq!(self.text.poll_json(now_ms).unwrap(), json::to_string(&expected));
        for package in &mut self.packages {
            assert_eq!(package.call::<Value>("poll", now_ms).unwrap(), json!(expected));
        }
    }

    /// Compares all that can be asked without a change, and gives the snapshot.
    pub fn look(&mut self) -> SnapshotData {
        let data = self.rust.snapshot().to_data();
        // JavaScript has one kind of number, so a setting of 5.0 comes back as 5.
        for package in &mut self.packages {
            assert_eq!(Snapshot::new(package.save().unwrap()).unwrap().to_data(), data);
        }
        assert_eq!(self.typed.snapshot().unwrap(), data);
        assert_eq!(self.text.snapshot().unwrap(), data);

        let explained: Vec<_> = self.rust.explain(data.now_ms).partitions().collect();
        for package in &mut self.packages {
            assert_eq!(
                package.call::<Vec<Explanation>>("explain", data.now_ms).unwrap(),
                explained
            );
        }
        assert_eq!(self.text.explain_all(data.now_ms).unwrap(), explained);

        for txn in data.jobs.iter().filter_map(|job| job.txn) {
            for package in &mut self.packages {
                assert_eq!(package.cancel_job(txn).unwrap(), self.rust.cancel(txn));
            }
            assert_eq!(self.typed.cancel(txn).unwrap(), self.rust.cancel(txn));
        }
        data
    }

    pub fn decide(&mut self, snapshot: &Value) -> Result<Decisions, Error> {
        let text = snapshot.to_string();
        let expected = self.decide_text(&text);
        for package in &mut self.packages {
            assert_eq!(
                from_package(package.call("decide", snapshot)),
                unplaced(&expected),
                "{text}"
            );
        }
        if let Ok(data) = json::read(&text) {
            assert_eq!(self.decide_typed(&data), expected);
        }
        expected
    }

    pub fn decide_text(&mut self, text: &str) -> Result<Decisions, Error> {
        let expected = json::snapshot(text).map(|snapshot| decide(&snapshot));
        assert_eq!(from_component(COMPONENT.decide_json(text)), expected, "{text}");
        for package in &mut self.packages {
            assert_eq!(from_package(package.call("decide", text)), expected, "{text}");
        }
        expected
    }

    pub fn decide_typed(&self, data: &SnapshotData) -> Result<Decisions, Error> {
        let expected = Snapshot::new(data.clone()).map(|snapshot| decide(&snapshot));
        assert_eq!(from_component(COMPONENT.decide(data)), expected, "{data:?}");
        let restored = from_component(Sandboxed::restore(&COMPONENT, data));
        assert_eq!(restored.err(), expected.clone().err());
        expected
    }
}
