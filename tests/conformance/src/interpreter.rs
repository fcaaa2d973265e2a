//! The npm package, the wheel or the jar, reached through its public functions.

use crate::built;
use anyhow::{Context, Result};
use lakepress_core::driver::Engine;
use lakepress_core::{Cancel, Decisions, Event, Explanation, PartitionId, SnapshotData, TxnId};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

/// A process that holds one scheduler.
pub struct Interpreter {
    process: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Interpreter {
    /// Starts Node and loads the package.
    pub fn node() -> Result<Self> {
        let script = include_str!("../../../bindings/js/scripts/conformance.js");
        let mut node = Command::new("node");
        node.args(["--input-type=module", "--eval", script]);
        node.arg(built::npm_entry()?);
        Self::start(node).context("cannot run `node`: install Node 20 or later")
    }

    /// Starts Python and imports the installed wheel.
    pub fn python() -> Result<Self> {
        let script = include_str!("../../../host-examples/python/scripts/conformance.py");
        let mut python = Command::new(built::python()?);
        python.args(["-I", "-c", script]);
        Self::start(python).context("cannot run Python: run `cargo xtask dist wheel`")
    }

    /// Starts a JVM with the jar.
    pub fn jvm() -> Result<Self> {
        let java = built::java("ConformanceHost")?;
        Self::start(java).context("cannot run `java`: install Java 17 or later")
    }

    fn start(mut command: Command) -> Result<Self> {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let requests = process.stdin.take().context("no pipe to the process")?;
        let answers = BufReader::new(process.stdout.take().context("no pipe from the process")?);
        Ok(Self { process, requests, answers })
    }

    /// Calls one of the functions of the script. A refusal is a [`lakepress_core::Error`] inside the
    /// error.
    pub fn call<T: DeserializeOwned>(&mut self, name: &str, argument: impl Serialize) -> Result<T> {
        let request = serde_json::to_string(&(name, argument))? + "\n";
        let mut line = String::new();
        self.requests.write_all(request.as_bytes()).context("the process has stopped")?;
        self.answers.read_line(&mut line)?;
        let answer: Result<T, lakepress_core::Error> =
            serde_json::from_str(&line).with_context(|| format!("the answer was {line:?}"))?;
        Ok(answer?)
    }
}

impl Drop for Interpreter {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

impl Engine for Interpreter {
    type Error = anyhow::Error;

    fn apply_all(&mut self, events: &[Event]) -> Result<Vec<lakepress_core::Notice>> {
        self.call("apply", events)
    }

    fn poll(&mut self, now_ms: u64) -> Result<Decisions> {
        self.call("poll", now_ms)
    }

    fn load(&mut self, snapshot: SnapshotData) -> Result<()> {
        self.call("restore", snapshot)
    }

    fn save(&mut self) -> Result<SnapshotData> {
        self.call("snapshot", ())
    }

    fn cancel_job(&mut self, txn: TxnId) -> Result<Option<Cancel>> {
        self.call("cancel", txn)
    }

    fn explain_partition(&mut self, now_ms: u64, id: PartitionId) -> Result<Option<Explanation>> {
        let all: Vec<Explanation> = self.call("explain", now_ms)?;
        Ok(all.into_iter().find(|explanation| explanation.partition == id))
    }

    fn refusal<'a>(&self, error: &'a anyhow::Error) -> Option<&'a lakepress_core::Error> {
        error.downcast_ref()
    }
}
