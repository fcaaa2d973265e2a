//! The debugger's worker: it opens runs, moves through them and describes them. The page sends
//! JSON and draws the JSON that it gets back; `src/protocol.ts` has the types of both.

mod frame;
mod moment;
mod open;
mod plan;
mod recording;
mod run;
mod samples;
mod session;
mod timeline;

use lakepress_core::json;
use plan::File;
use session::Session;
use wasm_bindgen::prelude::wasm_bindgen;

/// An error is a sentence for the user.
type Result<T> = std::result::Result<T, String>;

fn words(error: impl ToString) -> String {
    error.to_string()
}

/// At most one open run. A call that fails leaves it as it was.
#[wasm_bindgen]
#[derive(Default)]
pub struct Debugger {
    session: Option<Session>,
    files: Vec<File>,
}

#[wasm_bindgen]
impl Debugger {
    /// With nothing open.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file for the next [`open_files`](Self::open_files).
    pub fn add_file(&mut self, name: String, bytes: &[u8]) {
        self.files.push(File { name, text: encoding_rs::UTF_8.decode(bytes).0.as_ref().into() });
    }

    /// Opens the added files, whatever they are, and describes them.
    pub fn open_files(&mut self) -> Result<String> {
        let plan = open::plan_for(std::mem::take(&mut self.files))?;
        self.open(plan)
    }

    /// Opens the plan of a story or a link, and describes it.
    pub fn open_plan(&mut self, plan: &str) -> Result<String> {
        self.open(json::read(plan).map_err(words)?)
    }

    /// Opens the same scenario again, with another seed and preset and no interventions.
    pub fn start_again(&mut self, seed: &str, preset: String) -> Result<String> {
        let plan = self.session()?.plan().again(seed, preset);
        self.open(plan)
    }

    /// The plan that restores this moment. It holds the user's files, if there are any.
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
        self.session()?.command(json::read(command).map_err(words)?)
    }

    /// Runs a few cycles towards the goal. Gives whether more are needed.
    pub fn work(&mut self) -> bool {
        self.session.as_mut().is_some_and(Session::work)
    }

    /// All that the page draws of the present moment.
    pub fn frame(&mut self, view: &str) -> Result<String> {
        let view = json::read(view).map_err(words)?;
        Ok(json::to_string(&frame::frame(self.session()?, &view)))
    }

    fn open(&mut self, plan: plan::Plan) -> Result<String> {
        let (session, about) = open::open(plan)?;
        self.session = Some(session);
        Ok(json::to_string(&about))
    }

    fn session(&mut self) -> Result<&mut Session> {
        self.session.as_mut().ok_or_else(|| "no run is open".into())
    }
}

/// The settings that `ADMIN SET FRONTEND CONFIG` statements change.
#[wasm_bindgen]
pub fn read_sql(sql: &str) -> Result<String> {
    let changes = lakepress_starrocks::admin_set::parse(sql).map_err(words)?;
    if changes.iter().next().is_none() {
        return Err("the statement changes no compaction setting".into());
    }
    Ok(json::to_string(&changes))
}
