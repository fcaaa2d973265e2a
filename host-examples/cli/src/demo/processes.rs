//! The demo's children, each a subcommand of this same program.

use anyhow::{Context, Result, bail};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{env, fmt};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Host,
    Node(u8),
    Writer,
}

pub struct Processes {
    program: PathBuf,
    lake: PathBuf,
    settings: PathBuf,
    trace: Option<PathBuf>,
    slow_node: bool,
    running: BTreeMap<Role, Process>,
    /// The writer's lines, each of which is an acknowledged load.
    loads: Arc<AtomicU64>,
}

struct Process {
    child: Child,
    counter: Option<JoinHandle<()>>,
}

impl Role {
    /// In the order in which they start.
    pub const CLUSTER: [Self; 4] = [Self::Node(1), Self::Node(2), Self::Node(3), Self::Host];
}

impl Processes {
    pub fn new(
        lake: &Path,
        settings: PathBuf,
        trace: Option<PathBuf>,
        slow_node: bool,
    ) -> Result<Self> {
        fs::create_dir(lake.join("logs"))?;
        let (program, lake) = (env::current_exe()?, lake.into());
        Ok(Self {
            program,
            lake,
            settings,
            trace,
            slow_node,
            running: BTreeMap::new(),
            loads: Arc::default(),
        })
    }

    pub fn loads(&self) -> u64 {
        self.loads.load(Ordering::Relaxed)
    }

    /// Starts the process unless it is running.
    pub fn start(&mut self, role: Role) -> Result<()> {
        if self.running.contains_key(&role) {
            return Ok(());
        }
        let mut command = Command::new(&self.program);
        match role {
            Role::Host => {
                command.arg("serve").arg("--settings").arg(&self.settings);
                command.args(self.trace.iter().flat_map(|path| [Path::new("--trace"), path]))
            }
            Role::Node(id) => {
                // A merge of a few small files is over before anyone could see it, or kill it.
                let delay_ms = if self.slow_node && id == 3 { "2000" } else { "100" };
                command.args(["node", "--id", &id.to_string(), "--delay-ms", delay_ms])
            }
            Role::Writer => command.arg("write"),
        };
        // Ctrl-C is for the demo alone, which then stops the others in order.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.arg("--supervised").arg("--lake").arg(&self.lake).stdin(Stdio::piped());
        command.stdout(if role == Role::Writer { Stdio::piped() } else { Stdio::null() });
        command.stderr(File::options().append(true).create(true).open(self.log(role))?);
        let mut child = command.spawn().with_context(|| format!("cannot start {role}"))?;
        let loads = self.loads.clone();
        let counter = child.stdout.take().map(|lines| {
            thread::spawn(move || {
                for _ in BufReader::new(lines).lines().map_while(Result::ok) {
                    loads.fetch_add(1, Ordering::Relaxed);
                }
            })
        });
        self.running.insert(role, Process { child, counter });
        Ok(())
    }

    /// Says whether it was running.
    pub fn kill(&mut self, role: Role) -> bool {
        self.running.remove(&role).is_some()
    }

    /// Asks it to stop, and waits until it has.
    pub fn stop(&mut self, role: Role) -> Result<()> {
        let Some(mut process) = self.running.remove(&role) else { return Ok(()) };
        if let Some(stdin) = &mut process.child.stdin {
            let _ = writeln!(stdin, "stop");
        }
        let asked = Instant::now();
        loop {
            match process.child.try_wait()? {
                Some(status) if status.success() => return Ok(()),
                Some(status) => return self.ended(role, status),
                None if asked.elapsed() > super::WAIT_LIMIT => bail!("{role} did not stop"),
                None => thread::sleep(Duration::from_millis(5)),
            }
        }
    }

    /// Fails if any has ended.
    pub fn check(&mut self) -> Result<()> {
        for (&role, process) in &mut self.running {
            if let Some(status) = process.child.try_wait()? {
                return self.ended(role, status);
            }
        }
        Ok(())
    }

    fn ended(&self, role: Role, status: ExitStatus) -> Result<()> {
        let log = fs::read_to_string(self.log(role)).unwrap_or_default();
        bail!("{role} ended ({status}): {}", log.lines().last().unwrap_or("its log is empty"))
    }

    fn log(&self, role: Role) -> PathBuf {
        let name = role.to_string().replace("the ", "").replace(' ', "-");
        self.lake.join("logs").join(name + ".log")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        self.counter.take().map(JoinHandle::join);
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => f.write_str("the host"),
            Self::Node(id) => write!(f, "node {id}"),
            Self::Writer => f.write_str("the writer"),
        }
    }
}
