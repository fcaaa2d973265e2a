//! Users' files, and standard input as `-`.

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use lakepress_core::{Snapshot, json};
use same_file::Handle;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// The most that is read at once: a whole document, or one line of a trace.
const MAX_BYTES: u64 = 2 << 30;
/// The same for files that people write by hand.
const MAX_HANDWRITTEN_BYTES: u64 = 16 << 20;

/// Every input that was opened, so that no output replaces one.
static OPENED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Whether this command has read the file, under any name or as its standard input.
pub fn was_read(path: &Path) -> bool {
    // A handle opens its file, which would wait for ever on a named pipe.
    let handle = |it: &Path| it.is_file().then(|| Handle::from_path(it).ok()).flatten();
    let Some(file) = handle(path) else { return false };
    let opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
    let mut inputs =
        opened.iter().filter_map(|it| if is_stdin(it) { Handle::stdin().ok() } else { handle(it) });
    inputs.any(|input| input == file)
}

/// How messages name the input.
pub fn name(path: &Path) -> String {
    if is_stdin(path) { "standard input".into() } else { path.display().to_string() }
}

/// The whole input, decoded to UTF-8 if it has a byte-order mark.
pub fn bytes(path: &Path) -> Result<Vec<u8>> {
    bytes_within(path, MAX_BYTES)
}

/// As [`bytes`], for a scenario or a file of settings, which has a far lower limit.
pub fn handwritten(path: &Path) -> Result<Vec<u8>> {
    bytes_within(path, MAX_HANDWRITTEN_BYTES)
}

fn bytes_within(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let read = || {
        let mut bytes = Vec::new();
        within_limit(if is_stdin(path) { 0 } else { path.metadata()?.len() }, limit)?;
        within_limit(open(path)?.take(limit + 1).read_to_end(&mut bytes)? as u64, limit)?;
        anyhow::Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", name(path)))
}

/// Calls `each` with every line that is not blank and its number, holding one at a time.
pub fn lines(path: &Path, mut each: impl FnMut(&[u8], u64) -> Result<()>) -> Result<()> {
    let unreadable = || format!("cannot read {}", name(path));
    let mut reader = open(path).with_context(unreadable)?;
    let mut line = Vec::new();
    for number in 1.. {
        line.clear();
        let length = reader.by_ref().take(MAX_BYTES + 1).read_until(b'\n', &mut line);
        within_limit(length.with_context(unreadable)? as u64, MAX_BYTES)
            .with_context(unreadable)?;
        match line.trim_ascii_end() {
            _ if line.is_empty() => break,
            [] => {}
            text => each(text, number)?,
        }
    }
    Ok(())
}

pub fn snapshot(path: &Path) -> Result<Snapshot> {
    json::snapshot(bytes(path)?).with_context(|| name(path)).map_err(|error| {
        match error.downcast_ref::<lakepress_core::Error>().is_some_and(|it| it.path == "snapshot")
        {
            true => anyhow::anyhow!(
                "{} is a trace; `explain --at end` and `replay` read those",
                name(path)
            ),
            false => error,
        }
    })
}

fn open(path: &Path) -> io::Result<impl BufRead> {
    OPENED.lock().unwrap_or_else(PoisonError::into_inner).push(path.into());
    let source: Box<dyn Read> =
        if is_stdin(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    Ok(BufReader::new(
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source),
    ))
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

fn within_limit(length: u64, limit: u64) -> Result<()> {
    let (size, unit) = if limit < 1 << 30 { (limit >> 20, "MiB") } else { (limit >> 30, "GiB") };
    ensure!(length <= limit, "it exceeds the limit of {size} {unit}");
    Ok(())
}
