//! A trace that grows in a file, across restarts.

use crate::driver::Handle;
use anyhow::{Context, Result, ensure};
use lakepress_core::json;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use tokio::task::JoinHandle;
use tracing::warn;

/// How every trace starts.
const OPENING: &[u8] = br#"{"snapshot":"#;

/// Appends until the driver stops. If a write fails, the trace ends and the host goes on.
pub fn start(path: &Path, handle: &Handle) -> Result<JoinHandle<()>> {
    let open = || {
        let mut file = File::options().read(true).append(true).create(true).open(path)?;
        let mut opening = Vec::new();
        (&file).take(OPENING.len() as u64).read_to_end(&mut opening)?;
        ensure!(OPENING.starts_with(&opening), "it exists and is not a trace");
        drop_torn_line(&mut file)?;
        Ok(file)
    };
    let mut file = open().with_context(|| format!("cannot record to {}", path.display()))?;
    let (mut lines, handle) = (handle.record(), handle.clone());
    Ok(tokio::task::spawn_blocking(move || {
        while let Some(line) = lines.blocking_recv() {
            if let Err(error) = file.write_all((json::to_string(&line) + "\n").as_bytes()) {
                warn!(%error, "cannot write the trace, so it ends here");
                return drop(drop_torn_line(&mut file));
            }
        }
        if handle.is_running() {
            warn!("the disk could not keep up with the trace, so it ends here");
        }
    }))
}

/// A crash or a full disk can leave half a line, which would spoil all that follows it.
fn drop_torn_line(file: &mut File) -> Result<()> {
    let mut end = file.metadata()?.len();
    let mut block = [0; 4096];
    while end > 0 {
        let start = end.saturating_sub(block.len() as u64);
        let block = &mut block[..(end - start) as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(block)?;
        match block.iter().rposition(|byte| *byte == b'\n') {
            Some(at) => return Ok(file.set_len(start + at as u64 + 1)?),
            None => end = start,
        }
    }
    Ok(file.set_len(0)?)
}
