//! A compiled component, and the calls that need no scheduler.

use crate::generated::LakepressPre;
use crate::guest::Guest;
use crate::instance::{Meter, TICK, read, write_snapshot};
use crate::{Error, Limits};
use lakepress_core::{Decisions, SnapshotData};
use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs, thread};
use wasmtime::component::Linker;
use wasmtime::{Cache, CacheConfig, Config, Engine};

/// A compiled lakepress component and its limits. Clones share the machine code.
#[derive(Clone)]
pub struct Component {
    pub(crate) linked: Arc<LakepressPre<Meter>>,
    pub(crate) limits: Limits,
}

impl Component {
    /// Reads and compiles a component, such as `dist/lakepress.component.wasm`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let bytes = fs::read(path)
            .map_err(|error| Error::Load(format!("cannot read {}: {error}", path.display())))?;
        Self::new(&bytes).map_err(|error| Error::Load(format!("{}: {error}", path.display())))
    }

    /// Compiles a component. The machine code is kept in Wasmtime's cache folder for the user, if
    /// there is one, so that the same bytes load at once the next time.
    pub fn new(bytes: &[u8]) -> Result<Self, Error> {
        // After the magic number come the version, and a layer that is 0 in a core module.
        let problem = match bytes {
            [0, b'a', b's', b'm', _, _, 0, 0, ..] => {
                "this is a core module, not a component: build it with `cargo xtask component`"
            }
            [0, b'a', b's', b'm', ..] => return Self::compile(bytes),
            _ => "this is not a WebAssembly file",
        };
        Err(Error::Load(problem.into()))
    }

    /// The same component under other limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// As [`lakepress_core::decide`], in a sandbox of its own.
    pub fn decide(&self, snapshot: &SnapshotData) -> Result<Decisions, Error> {
        self.decide_json(&write_snapshot(snapshot)?)
    }

    /// [`decide`](Self::decide) for a snapshot that is still JSON text.
    pub fn decide_json(&self, snapshot: &str) -> Result<Decisions, Error> {
        read(&Guest::open(self, "decide", snapshot)?.1)
    }

    fn compile(bytes: &[u8]) -> Result<Self, Error> {
        let linked = || {
            let engine = engine()?;
            let component = wasmtime::component::Component::from_binary(&engine, bytes)?;
            // The linker is empty, so a component that imports anything is refused here.
            LakepressPre::new(Linker::new(&engine).instantiate_pre(&component)?)
        };
        let linked = linked().map_err(|error| {
            Error::Load(format!("not a lakepress component of this release: {error:#}"))
        })?;
        Ok(Self { linked: Arc::new(linked), limits: Limits::default() })
    }
}

impl fmt::Debug for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Component").field("limits", &self.limits).finish_non_exhaustive()
    }
}

/// An engine, and a thread that keeps its time for as long as it lives.
fn engine() -> wasmtime::Result<Engine> {
    let mut config = Config::new();
    config.epoch_interruption(true).wasm_backtrace_max_frames(None);
    let engine = Engine::new(config.cache(Cache::new(CacheConfig::new()).ok()))?;
    let watched = engine.weak();
    thread::Builder::new().name("lakepress-limits".into()).spawn(move || {
        while watched.upgrade().inspect(Engine::increment_epoch).is_some() {
            thread::sleep(TICK);
        }
    })?;
    Ok(engine)
}
