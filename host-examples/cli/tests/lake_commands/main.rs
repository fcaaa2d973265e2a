//! `demo`, `serve`, `node`, `write` and `admin`, as real processes.
#![cfg(unix)]

mod demo;
mod operate;
mod safety;

use serde_json::Value;
use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const LAKEPRESS: &str = env!("CARGO_BIN_EXE_lakepress");

/// A process that does not outlive its test.
struct Running(Child);

/// A shell line, run in `folder` with this build as `lakepress`.
fn shell(folder: &Path, line: &str) -> Command {
    let programs = Path::new(LAKEPRESS).parent().unwrap().display();
    let mut command = Command::new("sh");
    command.current_dir(folder).args(["-ec", line]).stdin(Stdio::null());
    command.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()));
    command
}

/// Gives standard output, or on failure standard error.
fn run(folder: &Path, line: &str) -> Result<String, String> {
    let output = shell(folder, line).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    if output.status.success() { Ok(stdout) } else { Err(stderr) }
}

fn json(folder: &Path, line: &str) -> Value {
    serde_json::from_str(&run(folder, &format!("{line} --json")).unwrap()).unwrap()
}

fn until<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(180), "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn json_lines(path: &Path) -> Vec<Value> {
    fs::read_to_string(path).unwrap().lines().map(|it| serde_json::from_str(it).unwrap()).collect()
}

impl Running {
    fn start(folder: &Path, line: &str) -> Self {
        let line = line.replacen("lakepress ", "exec lakepress ", 1);
        Self(shell(folder, &line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }

    /// Says whether it then ended successfully.
    fn signal(mut self, name: &str) -> bool {
        run(Path::new("."), &format!("kill -s {name} {}", self.0.id())).unwrap();
        until("the process to end", || self.0.try_wait().unwrap()).success()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
