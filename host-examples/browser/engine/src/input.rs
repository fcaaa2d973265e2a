//! From a user's files to what was understood of them, which is all that is ever saved.

use crate::diagnosis::{self, Diagnosis};
use crate::plan::Plan;
use crate::recording::Trace;
use crate::{Result, message};
use lakepress_core::{SnapshotData, json};
use lakepress_simulator::Scenario;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::rc::Rc;

/// The endings of what lies in a folder of exports and is not one: notes, scripts and reports.
const BYSTANDERS: [&str; 4] = ["json", "md", "sh", "sql"];

/// A stored format: it is part of a saved run.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    pub name: String,
    pub content: Content,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Scenario(Box<Scenario>),
    Snapshot(Box<SnapshotData>),
    Trace(Rc<Trace>),
    Diagnosis(Box<Diagnosis>),
}

/// What the user chose, dropped or pasted at one time.
#[derive(Clone, Default)]
pub struct Upload {
    pub files: Vec<File>,
    pub subfolders: Vec<String>,
}

#[derive(Clone)]
pub struct File {
    pub name: String,
    pub bytes: Rc<[u8]>,
    pub in_folder: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Scenario,
    Snapshot,
    Trace,
    Exports,
    SavedRun,
}

impl Upload {
    pub fn names(&self) -> Vec<String> {
        self.files.iter().map(|file| file.name.clone()).collect()
    }

    /// Leaves out what `lakepress diagnose` leaves out of a folder, unless that is all there is.
    pub fn without_bystanders(mut self) -> Self {
        self.files.retain(|file| !(file.in_folder && file.base_name().starts_with('.')));
        let is_bystander = |file: &File| file.in_folder && BYSTANDERS.contains(&&*file.extension());
        if !self.files.iter().all(is_bystander) {
            self.files.retain(|file| !is_bystander(file));
        }
        self
    }

    pub fn is_exports(&self) -> bool {
        !self.files.is_empty() && self.files.iter().all(|file| file.kind() == Kind::Exports)
    }

    pub fn plan(&self) -> Result<Plan> {
        match &self.files[..] {
            [file] if file.kind() == Kind::SavedRun => {
                Plan::read(&file.text()).map_err(|error| format!("{}: {error}", file.name))
            }
            _ => Ok(Plan { input: Some(self.read()?.into()), ..Plan::default() }),
        }
    }

    pub fn read(&self) -> Result<Input> {
        let other = self.files.iter().find(|file| file.kind() != Kind::Exports);
        match (other, self.files.len()) {
            (None, 0) => {
                Err("the folder holds no files, and folders inside it are not read".into())
            }
            (None, _) => diagnosis::read(self),
            (Some(file), 1) => {
                let content = file.read().map_err(|error| format!("{}: {error}", file.name))?;
                Ok(Input { name: file.name.clone(), content })
            }
            (Some(file), _) => {
                Err(format!("{} is not one of StarRocks' exports: open it on its own", file.name))
            }
        }
    }
}

impl File {
    pub fn base_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    fn extension(&self) -> String {
        self.name.rsplit_once('.').map(|(_, end)| end.to_ascii_lowercase()).unwrap_or_default()
    }

    fn text(&self) -> Cow<'_, str> {
        encoding_rs::UTF_8.decode(&self.bytes).0
    }

    fn read(&self) -> Result<Content> {
        let text = self.text();
        match self.kind() {
            Kind::Scenario => {
                Ok(Content::Scenario(Scenario::parse(&text).map_err(message)?.into()))
            }
            Kind::Trace => Ok(Content::Trace(Trace::parse(&text)?.into())),
            Kind::Snapshot => json::read(&*text).map(Content::Snapshot).map_err(message),
            Kind::Exports | Kind::SavedRun => Err("it is no scenario, snapshot or trace".into()),
        }
    }

    fn kind(&self) -> Kind {
        let text = self.text();
        if let Some(object) = text.trim_start().strip_prefix('{') {
            let first_key = object.split('"').nth(1).unwrap_or_default();
            return match first_key {
                "snapshot" | "event" | "poll" => Kind::Trace,
                _ if object.contains("\"lakepress_debugger\":") => Kind::SavedRun,
                _ => Kind::Snapshot,
            };
        }
        let opens_scenario = |line: &str| {
            ["[[group]]", "duration_s"].iter().any(|start| line.trim_start().starts_with(start))
        };
        match &*self.extension() {
            "toml" => Kind::Scenario,
            "json" => Kind::Snapshot,
            "jsonl" => Kind::Trace,
            _ if text.lines().any(opens_scenario) => Kind::Scenario,
            _ => Kind::Exports,
        }
    }
}
