//! Feeding one vector to a scheduler.

use crate::compare::{same, state};
use crate::vector::{Cycle, Happening, Header, Release, TableState};
use crate::world::World;
use anyhow::{Context, Result, ensure};
use lakepress_core::driver::{Engine, Host, run_cycle};
use lakepress_core::settings::Value as Setting;
use lakepress_core::trace::Recorder;
use lakepress_core::{
    Event, Leftover, NodeId, Preset, Scores, Settings, SettingsData, TableOptions, Tablet, TxnId,
    json,
};
use serde_json::Value;
use std::collections::BTreeMap;
use std::mem::take;

/// StarRocks stores any text here, and its scheduler keeps the old list if it cannot read the new.
const MAY_BE_MALFORMED: &str = "lake_compaction_disable_ids";

/// Runs the vector in `text`. The error names the line and the first difference.
pub fn run(text: &str, engine: &mut impl Engine<Error: Into<anyhow::Error>>) -> Result<()> {
    let text = text.trim_start_matches('\u{feff}');
    let mut lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let (header, number) = lines.next().context("the file is empty")?;
    let mut run = Run::start(header, engine).with_context(|| format!("line {number}"))?;
    for (line, number) in lines {
        run.line(line).with_context(|| format!("line {number}"))?;
    }
    ensure!(run.cycles > 0, "the vector has no cycle, so it checks nothing");
    Ok(())
}

/// [`run`], also giving the trace of the run as far as it went.
pub fn run_traced(
    text: &str,
    engine: impl Engine<Error: Into<anyhow::Error>>,
) -> (Result<()>, String) {
    let mut lines = Vec::new();
    let result = run(text, &mut Recorder::new(engine, Default::default(), |line| lines.push(line)));
    // The vector's own snapshot follows the empty one that the recorder was opened with.
    (result, lines[1..].iter().map(|line| json::to_string(line) + "\n").collect())
}

/// A later value replaces an earlier one, whichever of a setting's names each has.
fn proper(key: &str) -> String {
    Settings::proper_name(key).unwrap_or(key).into()
}

struct Run<'a, E> {
    engine: &'a mut E,
    world: World,
    config: BTreeMap<String, Setting>,
    now_ms: u64,
    cycles: usize,
}

impl<'a, E: Engine<Error: Into<anyhow::Error>>> Run<'a, E> {
    fn start(header: &str, engine: &'a mut E) -> Result<Self> {
        let header: Header = serde_json::from_str(header)?;
        let config =
            header.config.iter().map(|(key, value)| (proper(key), value.clone())).collect();
        let world = World::new(header.starrocks, header.first_txn);
        let mut run = Self { engine, world, config, now_ms: header.start_ms, cycles: 0 };
        run.restart(Vec::new())?;
        Ok(run)
    }

    fn line(&mut self, line: &str) -> Result<()> {
        let line: Value = serde_json::from_str(line)?;
        if line.get("cycle").is_none() {
            return self.happen(serde_json::from_value(line)?);
        }
        let Cycle { cycle, expect, after } = serde_json::from_value(line)?;
        (self.now_ms, self.cycles) = (cycle, self.cycles + 1);
        run_cycle(self.engine, &mut self.world, cycle).map_err(Into::into)?;
        self.expect(&expect)?;
        same("after", &after, &state(&self.engine.save().map_err(Into::into)?, &self.world))
    }

    fn expect(&mut self, expected: &Value) -> Result<()> {
        same("expect", expected, &take(&mut self.world.actions).canonical())
    }

    fn happen(&mut self, happening: Happening) -> Result<()> {
        let at_ms = self.now_ms;
        let summary = |scores: Option<Vec<f64>>| scores.as_deref().map(Scores::of_tablets);
        let event = match happening {
            Happening::Node { node, alive } => Event::Node { node, alive },
            Happening::DropNode { node } => Event::NodeDropped { node },
            Happening::CreatePartition { db, table, partition, version, tablets, bundled } => {
                let tablets = tablets.into_iter().map(|(id, node)| Tablet::new(id, node)).collect();
                self.tell(Event::Partition { partition, table, db, name: None, version, tablets })?;
                if !bundled {
                    return Ok(());
                }
                let mut options = TableOptions::default();
                options.bundled = true;
                Event::TableOptions { table, options }
            }
            Happening::MoveTablet { partition, tablet, node } => {
                Event::TabletMoved { partition, tablet, node }
            }
            Happening::DropPartition { partition } => Event::PartitionDropped { partition },
            Happening::DropTable { db, table } => {
                ensure!(
                    self.world.catalog.db_of(table).is_none_or(|own| own == db),
                    "table {table} is not in database {db}"
                );
                Event::TableDropped { table }
            }
            Happening::DropDb { db } => Event::DbDropped { db },
            Happening::TableState { table, state, .. } => {
                Event::SchemaChange { table, active: state == TableState::SchemaChange }
            }
            Happening::Load { partition, version, scores } => {
                Event::Loaded { partition, version, scores: summary(scores), at_ms }
            }
            Happening::Reply { txn, node, failed_tablets, status_ok } => {
                // StarRocks reads the status of an aggregate call only, and so does this host.
                let failed = node.is_none() && status_ok == Some(false);
                let error = failed.then(|| "scripted error status".into());
                Event::TaskReplied { txn, node: self.answering(txn, node)?, failed_tablets, error }
            }
            Happening::RpcError { txn, node } => {
                Event::TaskFailed { txn, node: self.answering(txn, node)?, error: None }
            }
            Happening::TxnVisible { txn, partition, version, scores } => {
                Event::Published { txn, partition, version, scores: summary(scores), at_ms }
            }
            Happening::TxnAborted { txn } => {
                self.world.aborted_outside.insert(txn);
                Event::TxnAborted { txn }
            }
            Happening::Role { leader, ready } => Event::Role { leader, ready },
            Happening::Manual { partition } => Event::Manual { partition },
            Happening::Config { set } => {
                return set.iter().try_for_each(|(key, value)| self.configure(key, value));
            }
            Happening::Faults(faults) => {
                self.world.faults = faults;
                return Ok(());
            }
            Happening::Restart { at, active_txns } => {
                self.now_ms = at;
                let active = active_txns.iter().map(|it| {
                    let mut leftover = Leftover::new(it.txn, it.table, it.partition);
                    leftover.partial = self.world.partial.contains(&it.txn);
                    leftover
                });
                return self.restart(active.collect());
            }
            Happening::Cancel { txn, expect } => {
                let cancel = self.engine.cancel_job(txn).map_err(Into::into)?;
                let nodes = cancel.into_iter().flat_map(|cancel| cancel.nodes);
                nodes.for_each(|node| self.world.cancel(txn, node));
                return self.expect(&expect);
            }
        };
        self.tell(event)
    }

    fn answering(&self, txn: TxnId, node: Option<NodeId>) -> Result<NodeId> {
        let node = node.or_else(|| self.world.aggregators.get(&txn).copied());
        node.with_context(|| format!("transaction {txn} was not sent to an aggregator"))
    }

    fn tell(&mut self, event: Event) -> Result<()> {
        self.world.catalog.note(&event);
        self.engine.apply_all(&[event]).map(drop).map_err(Into::into)
    }

    fn configure(&mut self, key: &str, value: &Setting) -> Result<()> {
        self.config.insert(proper(key), value.clone());
        let change = Event::Configure(SettingsData::default().with(key, value.clone()));
        match self.engine.apply_all(&[change]) {
            Err(error) if key == MAY_BE_MALFORMED && self.engine.refusal(&error).is_some() => {
                Ok(())
            }
            result => result.map(drop).map_err(Into::into),
        }
    }

    fn restart(&mut self, leftovers: Vec<Leftover>) -> Result<()> {
        let mut data = self.world.catalog.snapshot(self.now_ms);
        (data.settings, data.leftovers) = (self.settings()?.to_data(), leftovers);
        self.world.pins.clear();
        self.engine.load(data).map_err(Into::into)
    }

    /// Only what differs from the preset is an override, so that a trace of this run can be
    /// decided again under another preset.
    fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::from(match self.world.release {
            Release::V31 => Preset::StarRocks31,
            Release::V35 => Preset::StarRocks35,
            Release::V41 => Preset::StarRocks41,
        });
        for (key, value) in &self.config {
            let mut changed = settings.clone();
            match changed.set(key, value.clone()) {
                Err(error) if key != MAY_BE_MALFORMED => return Err(error.into()),
                _ if changed.get(key)?.value != settings.get(key)?.value => settings = changed,
                _ => {}
            }
        }
        Ok(settings)
    }
}
