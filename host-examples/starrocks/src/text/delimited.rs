//! The client's batch form, and CSV with any usual separator.

use super::lines::{Line, Lines};
use super::shape::{self, Shape};
use super::{Header, Kind, Row, Scanner};
use crate::Error;
use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use std::borrow::Cow;

const SEPARATORS: [char; 4] = ['\t', ',', ';', '|'];
/// Far above any real header, and keeps a long line of other text from being split at all.
const MAX_HEADER_BYTES: usize = 16 << 10;

/// A quote that is open for longer is taken never to close.
const MAX_RECORD_LINES: usize = 200;

type Cells<'a> = Vec<Cow<'a, str>>;

impl<'a> Scanner<'a> {
    pub(super) fn delimited(&mut self, header: &Header, separator: usize) -> Result<(), Error> {
        let ended = self.lines.next().is_some_and(|line| line.ended);
        self.begin(Some(header), self.lines.passed());
        if !ended {
            return Err(Error::at(self.lines.passed(), "the text is cut off after this header"));
        }
        let columns = header.names.len();
        let mut rows = 0;
        while let Some(line) = self.lines.peek_filled() {
            let mut ahead = self.lines.clone();
            let record = self.splitter.record(&mut ahead, separator, columns);
            let cells = record.as_ref().map_or(&[][..], |(cells, _)| cells);
            let filled = || cells.iter().filter(|cell| !cell.trim().is_empty());
            let id = header.numeric_place().and_then(|place| cells.get(place));
            let has_id = id.is_some_and(|id| id.trim_start().starts_with(char::is_numeric));
            let fits =
                cells.len() >= columns && cells[columns..].iter().all(|it| it.trim().is_empty());
            // With one column, `1 row in set` would pass for a row.
            if !(fits && has_id && columns > 1) {
                if self.starts_something_else(line)? || header.kind == Kind::Now && rows > 0 {
                    break;
                }
                let is_remark =
                    line.ended && filled().count() == 1 && filled().all(|it| it.contains(' '));
                let is_blank = record.is_some() && filled().count() == 0;
                if is_blank || matches!(shape::of(line.text), Shape::Chatter) {
                    self.lines.next();
                    continue;
                } else if is_remark && columns > 1 {
                    self.sink.doubt(line.number, "this line is not a row, and was passed over");
                    self.lines.next();
                    continue;
                }
            }
            let Some((cells, ended)) = record.as_ref().filter(|_| fits) else {
                return Err(misfit(line, record.map(|(cells, _)| cells.len()), columns));
            };
            self.lines = ahead;
            rows += 1;
            let decimal_comma = SEPARATORS[separator] == ';';
            let row = Row { header, cells: &cells[..columns], line: line.number, decimal_comma };
            self.open_row(&row, *ended)?;
        }
        self.end_open(rows)
    }

    /// Whether a result with no closing border ends above this line.
    pub(super) fn starts_something_else(&mut self, line: Line) -> Result<bool, Error> {
        Ok(match shape::of(line.text) {
            Shape::Chatter => false,
            Shape::Other => self.splitter.header(line)?.is_some(),
            _ => true,
        })
    }
}

fn misfit(line: Line, found: Option<usize>, columns: usize) -> Error {
    let cause = match found {
        None => "a quote that opens here never closes: the text is cut off".into(),
        Some(found) if found < columns => {
            format!("this row has {found} of the header's {columns} values: it is cut off")
        }
        Some(found) => format!("this row has {found} values, and the header only {columns}"),
    };
    Error::at(line.number, cause)
}

/// A CSV reader for each separator, made once because making one is slow.
pub struct Splitter([Reader; SEPARATORS.len()]);

impl Splitter {
    pub fn new() -> Self {
        Self(SEPARATORS.map(|separator| ReaderBuilder::new().delimiter(separator as u8).build()))
    }

    /// The header on this line and the index of its separator.
    pub fn header(&mut self, line: Line) -> Result<Option<(Header, usize)>, Error> {
        if line.text.len() > MAX_HEADER_BYTES {
            return Ok(None);
        }
        let present = (0..SEPARATORS.len()).filter(|at| line.text.contains(SEPARATORS[*at]));
        // With no separator, `now()` is all that it can be, and a comma is the likelier to be saved.
        for separator in present.chain([1]) {
            let record = self.record(&mut Lines::new(line.text), separator, 0);
            let names = record.map(|(names, _)| names).unwrap_or_default();
            if let Some(header) = Header::recognise(&names, line.number)? {
                return Ok(Some((header, if names.len() == 1 { 0 } else { separator })));
            }
        }
        let words: Vec<_> = line.text.split_whitespace().collect();
        if words.len() > 3
            && words.iter().all(|word| shape::is_identifier(word))
            && Header::recognise(&words, line.number)
                .is_ok_and(|it| it.is_some_and(|it| it.kind != Kind::Now))
        {
            let cause = "this header's tabs became spaces, so values cannot be told apart: save the output to a file";
            return Err(Error::at(line.number, cause));
        }
        Ok(None)
    }

    /// The next record and whether a line break ends it, unless a quote never closes.
    fn record<'a>(
        &mut self,
        lines: &mut Lines<'a>,
        separator: usize,
        columns: usize,
    ) -> Option<(Cells<'a>, bool)> {
        let start = lines.clone();
        let line = lines.next()?;
        let is_batch = SEPARATORS[separator] == '\t';
        let escaped = is_batch && line.text.contains('\\');
        let cell = |cell| if escaped { unescape(cell) } else { Cow::Borrowed(cell) };
        let mut plain = Vec::with_capacity(columns);
        plain.extend(line.text.split(SEPARATORS[separator]).map(cell));
        if !plain.iter().any(|cell| cell.starts_with('"')) {
            return Some((plain, line.ended));
        }
        let mut ahead = start;
        let quoted = quoted(&mut self.0[separator], &mut ahead);
        // The client never quotes, so there a value may just begin with a quote.
        let spans_lines = ahead.passed() > line.number;
        let last_is_open = plain.last().is_some_and(|cell| cell.starts_with('"'));
        let fits = quoted.as_ref().is_some_and(|(cells, _)| cells.len() == columns);
        if is_batch && plain.len() == columns && (!fits || spans_lines && !last_is_open) {
            return Some((plain, line.ended));
        }
        *lines = ahead;
        quoted
    }
}

fn quoted<'a>(reader: &mut Reader, lines: &mut Lines<'a>) -> Option<(Cells<'a>, bool)> {
    reader.reset();
    let (mut cells, mut cell, mut buffer) = (Vec::new(), Vec::new(), [0; 512]);
    for line in lines.take(MAX_RECORD_LINES) {
        for mut input in [line.text.as_bytes(), b"\n"] {
            while !input.is_empty() {
                let (result, read, written) = reader.read_field(input, &mut buffer);
                input = &input[read..];
                cell.extend(&buffer[..written]);
                if let ReadFieldResult::Field { record_end } = result {
                    cells.push(String::from_utf8_lossy(&cell).into_owned().into());
                    cell.clear();
                    if record_end {
                        return Some((cells, line.ended));
                    }
                }
            }
        }
    }
    None
}

fn unescape(cell: &str) -> Cow<'_, str> {
    if !cell.contains('\\') {
        return cell.into();
    }
    let parts = cell.split("\\\\").map(|part| part.replace("\\n", "\n").replace("\\t", "\t"));
    parts.collect::<Vec<_>>().join("\\").into()
}
