//! The debugger's worker: it opens runs, moves through them and describes them. The page sends
//! JSON and draws the JSON that it gets back. The page's types for both are generated from these.

mod breakpoints;
mod comparison;
mod diagnosis;
mod difference;
mod frame;
mod input;
mod jobs;
mod ledger;
mod moment;
mod open;
mod plan;
mod recording;
mod run;
mod samples;
mod session;
mod timeline;

use input::{File, Upload};
use lakepress_core::json;
use plan::Plan;
use session::Session;
use wasm_bindgen::prelude::wasm_bindgen;

/// An error is a sentence for the user.
type Result<T> = std::result::Result<T, String>;

fn message(error: impl ToString) -> String {
    error.to_string()
}

/// At most one open run. A call that fails leaves it as it was.
#[wasm_bindgen]
#[derive(Default)]
pub struct Debugger {
    session: Option<Session>,
    /// What the next call of `open_upload` opens.
    upload: Upload,
    /// The exports behind the open diagnosis, so that more can join them. They are never saved.
    exports: Upload,
    /// What was last added to them, in case the user meant it to stand alone.
    addition: Upload,
}

#[wasm_bindgen]
impl Debugger {
    /// With nothing open.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file to the upload. `in_folder` says that the user chose its folder, not the file.
    pub fn upload_file(&mut self, name: String, bytes: &[u8], in_folder: bool) {
        self.upload.files.push(File { name, bytes: bytes.into(), in_folder });
    }

    /// Notes a folder that lies inside a chosen one, and is not read.
    pub fn upload_subfolder(&mut self, name: String) {
        self.upload.subfolders.push(name);
    }

    /// Opens the upload, whatever it is, and describes it. Exports join those that are open.
    pub fn open_upload(&mut self) -> Result<String> {
        let upload = std::mem::take(&mut self.upload).without_bystanders();
        let Some(session) = self.session.as_ref().filter(|it| it.is_diagnosis()) else {
            return self.open_alone(upload);
        };
        match diagnosis::join(&self.exports, &upload)? {
            None => self.open_alone(upload),
            Some((exports, input)) => {
                let plan = Plan { input: Some(input.into()), at_ms: None, ..session.plan() };
                let about = self.open(plan, upload.names())?;
                (self.exports, self.addition) = (exports, upload);
                Ok(about)
            }
        }
    }

    /// Opens the files that last joined the open exports, without those exports.
    pub fn open_addition_alone(&mut self) -> Result<String> {
        self.open_alone(self.addition.clone())
    }

    /// Opens a story or a built-in scenario at a moment, and describes it.
    pub fn open_story(&mut self, name: String, at_ms: u32) -> Result<String> {
        let plan = Plan { story: Some(name), at_ms: Some(at_ms.into()), ..Plan::default() };
        self.open(plan, Vec::new())
    }

    /// Opens the plan that a link holds, and describes it.
    pub fn open_link(&mut self, plan: &str) -> Result<String> {
        self.open(Plan::read(plan)?, Vec::new())
    }

    /// Opens the same scenario again, with another seed and preset and no interventions.
    pub fn start_again(&mut self, seed: &str, preset: String) -> Result<String> {
        let plan = self.session()?.plan().again(seed, preset);
        self.open(plan, Vec::new())
    }

    /// The plan that restores this moment. It holds what was understood of the user's files.
    pub fn plan(&mut self) -> Result<String> {
        Ok(json::to_string(&self.session()?.plan()))
    }

    /// What the next cycle of one side decides from.
    pub fn snapshot(&mut self, side: usize) -> Result<String> {
        let run = self.session()?.timeline.now.side(side);
        Ok(json::to_string(&run.snapshot().to_data()))
    }

    /// Takes a command. One that moves through time only sets a goal for [`work`](Self::work).
    pub fn command(&mut self, command: &str) -> Result<()> {
        self.session()?.command(json::read(command).map_err(message)?)
    }

    /// Runs a few cycles towards the goal. Gives whether more are needed.
    pub fn work(&mut self) -> bool {
        self.session.as_mut().is_some_and(Session::work)
    }

    /// All that the page draws of the present moment.
    pub fn frame(&mut self, view: &str) -> Result<String> {
        let view: frame::View = json::read(view).map_err(message)?;
        let session = self.session()?;
        if let Some(txn) = view.selected_job() {
            session.timeline.follow_job(txn);
        }
        Ok(json::to_string(&frame::frame(session, &view)))
    }

    fn open_alone(&mut self, upload: Upload) -> Result<String> {
        let about = self.open(upload.plan()?, Vec::new())?;
        if upload.is_exports() {
            self.exports = upload;
        }
        Ok(about)
    }

    fn open(&mut self, plan: Plan, added: Vec<String>) -> Result<String> {
        let (session, about) = open::open(plan, added)?;
        *self = Self { session: Some(session), ..Self::default() };
        Ok(json::to_string(&about))
    }

    fn session(&mut self) -> Result<&mut Session> {
        self.session.as_mut().ok_or_else(|| "no run is open".into())
    }
}

/// The settings that `ADMIN SET FRONTEND CONFIG` statements change.
#[wasm_bindgen]
pub fn read_sql(sql: &str) -> Result<String> {
    let changes = lakepress_starrocks::admin_set::parse(sql).map_err(message)?;
    if changes.iter().next().is_none() {
        return Err("the statement changes no compaction setting".into());
    }
    Ok(json::to_string(&changes))
}

/// The JSON Schema definitions of all that the page sends and receives.
#[cfg(feature = "schema")]
pub fn protocol_schema() -> String {
    let settings = schemars::generate::SchemaSettings::draft07().for_serialize();
    let mut generator = settings.into_generator();
    generator.subschema_for::<session::Command>();
    generator.subschema_for::<frame::View>();
    generator.subschema_for::<open::About>();
    generator.subschema_for::<frame::Frame>();
    json::to_string(&generator.take_definitions(true))
}
