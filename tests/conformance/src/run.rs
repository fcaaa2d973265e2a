//! Feeding one vector to a scheduler.

use crate::compare::{same, state};
use crate::subject::Subject;
use crate::vector::{Cycle, Happening, Header, Release, TableState};
use crate::world::World;
use anyhow::{Context, Result, ensure};
use lakepress_core::driver::{Host, run_cycle};
use lakepress_core::settings::Value as Setting;
use lakepress_core::{Event, Leftover, Preset, Scores, Settings, SettingsData, Tablet};
use serde_json::Value;
use std::collections::BTreeMap;
use std::mem::take;

/// StarRocks stores any text here, and its scheduler keeps the old list if it cannot read the new.
const MAY_BE_MALFORMED: &str = "lake_compaction_disable_ids";

/// Runs the vector in `text`. The error names the line and the first difference.
pub fn run(text: &str, subject: &mut dyn Subject) -> Result<()> {
    let mut lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let (header, number) = lines.next().context("the file is empty")?;
    let mut run = Run::start(header, subject).with_context(|| format!("line {number}"))?;
    for (line, number) in lines {
        run.line(line).with_context(|| format!("line {number}"))?;
    }
    ensure!(run.cycles > 0, "the vector has no cycle, so it checks nothing");
    Ok(())
}

struct Run<'a> {
    subject: &'a mut dyn Subject,
    world: World,
    config: BTreeMap<String, Setting>,
    now_ms: u64,
    cycles: usize,
}

impl<'a> Run<'a> {
    fn start(header: &str, subject: &'a mut dyn Subject) -> Result<Self> {
        let header: Header = serde_json::from_str(header)?;
        let config = header.config.iter().map(|(key, value)| (key.into(), value.clone())).collect();
        let world = World::new(header.starrocks, header.first_txn);
        let mut run = Self { subject, world, config, now_ms: header.start_ms, cycles: 0 };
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
        run_cycle(self.subject, &mut self.world, cycle)?;
        self.expect(&expect)?;
        same("after", &after, &state(&self.subject.snapshot()?, &self.world))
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
            Happening::CreatePartition { db, table, partition, version, tablets } => {
                let tablets = tablets.into_iter().map(|(id, node)| Tablet::new(id, node)).collect();
                Event::Partition { partition, table, db, name: None, version, tablets }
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
            Happening::Reply { txn, node, failed_tablets } => {
                Event::TaskReplied { txn, node, failed_tablets, error: None }
            }
            Happening::RpcError { txn, node } => Event::TaskFailed { txn, node, error: None },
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
                let active =
                    active_txns.iter().map(|it| Leftover::new(it.txn, it.table, it.partition));
                return self.restart(active.collect());
            }
            Happening::Cancel { txn, expect } => {
                let nodes = self.subject.cancel(txn)?.into_iter().flat_map(|cancel| cancel.nodes);
                nodes.for_each(|node| self.world.cancel(txn, node));
                return self.expect(&expect);
            }
        };
        self.world.catalog.note(&event);
        self.subject.apply_all(&[event])
    }

    fn configure(&mut self, key: &str, value: &Setting) -> Result<()> {
        self.config.insert(key.into(), value.clone());
        let change = Event::Configure(SettingsData::default().with(key, value.clone()));
        match self.subject.apply_all(&[change]) {
            Err(error) if key == MAY_BE_MALFORMED && error.is::<lakepress_core::Error>() => Ok(()),
            result => result,
        }
    }

    fn restart(&mut self, leftovers: Vec<Leftover>) -> Result<()> {
        let mut data = self.world.catalog.snapshot(self.now_ms);
        (data.settings, data.leftovers) = (self.settings()?.to_data(), leftovers);
        self.world.pins.clear();
        self.subject.restore(data)
    }

    /// Only what differs from the preset is an override, so that a trace of this run can be
    /// decided again under another preset.
    fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::from(match self.world.release {
            Release::V31 => Preset::StarRocks31,
            Release::V35 => Preset::StarRocks35,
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
