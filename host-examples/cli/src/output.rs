//! Standard output: tables for people, or JSON for programs.

use crate::input;
use anyhow::{Context, Result, ensure};
use comfy_table::{Table, presets};
use lakepress_core::PartitionId;
use serde::Serialize;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Stdout, Write};
use std::path::Path;
use std::process::ExitCode;

/// Items of a list that a table shows before it only counts the rest.
const ITEMS_SHOWN: usize = 8;

pub struct Output {
    /// Whether `--json` was given.
    pub wants_json: bool,
    stdout: BufWriter<Pipe>,
}

/// Standard output, which discards what it is given once its reader has left, as `| head` does.
/// The command then still writes its files, and its exit status still says whether it failed.
struct Pipe {
    stdout: Stdout,
    reader_left: bool,
}

impl Pipe {
    fn unless_left<T>(
        &mut self,
        discarded: T,
        act: impl FnOnce(&mut Stdout) -> io::Result<T>,
    ) -> io::Result<T> {
        if !self.reader_left {
            match act(&mut self.stdout) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => self.reader_left = true,
                outcome => return outcome,
            }
        }
        Ok(discarded)
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unless_left(bytes.len(), |stdout| stdout.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unless_left((), Write::flush)
    }
}

/// Ends a command that would print for ever, with success.
#[derive(Debug)]
struct ReaderLeft;

impl Display for ReaderLeft {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("standard output was closed")
    }
}

impl Output {
    pub fn new(wants_json: bool) -> Self {
        Self {
            wants_json,
            stdout: BufWriter::new(Pipe { stdout: io::stdout(), reader_left: false }),
        }
    }

    pub fn json(&mut self, document: &impl Serialize) -> Result<()> {
        serde_json::to_writer_pretty(&mut self.stdout, document).map_err(io::Error::from)?;
        self.line("")
    }

    /// One line, in which users' text stays text.
    pub fn line(&mut self, text: impl Display) -> Result<()> {
        Ok(writeln!(self.stdout, "{}", printable(&text.to_string()))?)
    }

    /// Text for another program, exactly as it is.
    pub fn document(&mut self, text: &str) -> Result<()> {
        Ok(self.stdout.write_all(text.as_bytes())?)
    }

    /// A blank line, a title if there is one, and the table. With no rows it prints nothing.
    pub fn table<const N: usize>(
        &mut self,
        title: &str,
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Result<()> {
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_header(header.map(str::to_uppercase));
        table.add_rows(rows.into_iter().map(|row| row.map(|cell| printable(&cell))));
        if table.is_empty() {
            return Ok(());
        }
        self.line("")?;
        if !title.is_empty() {
            self.line(title)?;
        }
        table.lines().try_for_each(|line| self.line(format_args!(" {}", line.trim_end())))
    }

    /// Fails once the reader has left, which [`exit_code`] takes for success.
    pub fn flush(&mut self) -> Result<()> {
        self.stdout.flush()?;
        ensure!(!self.stdout.get_ref().reader_left, ReaderLeft);
        Ok(())
    }
}

/// One line on standard error. Unlike `eprintln!` it carries on if nobody reads that.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(&text.to_string()));
}

/// Makes or replaces a file, unless it is one of the command's inputs.
pub fn write_file<T>(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> io::Result<T>,
) -> Result<T> {
    let written = || {
        ensure!(!input::was_read(path), "it is an input of this command; name another file");
        let mut file = BufWriter::new(File::create(path)?);
        let outcome = write(&mut file)?;
        file.flush()?;
        Ok(outcome)
    };
    written().with_context(|| format!("cannot write {}", path.display()))
}

/// Ends a program: its error, if any, goes to standard error.
pub fn exit_code(result: Result<()>) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<ReaderLeft>() => ExitCode::SUCCESS,
        Err(error) => {
            note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// Escapes what would move a terminal's cursor, change its colours or reverse its text, and the
/// two further characters that XML forbids.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control()
            || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
        {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

pub fn partition(id: PartitionId, name: Option<&str>) -> String {
    name.map_or_else(|| id.to_string(), |name| format!("{id} {name}"))
}

/// `1, 2, 3`; a long list ends in a count, and an empty one is a dash.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(ITEMS_SHOWN).map(|item| item.to_string()).collect();
    match items.count() {
        _ if shown.is_empty() => "-".into(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// At most two decimals. It never rounds up to a whole number, which could be the threshold.
pub fn score(score: f64) -> String {
    let score = score.min(score.floor() + 0.99);
    format!("{score:.2}").trim_end_matches('0').trim_end_matches('.').into()
}
