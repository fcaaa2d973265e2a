//! The client's table, drawn with `+`, `-` and `|`.

use super::lines::Line;
use super::shape::{self, Shape, is_border};
use super::{Header, Row, Scanner};
use crate::Error;
use std::borrow::Cow;
use unicode_width::UnicodeWidthChar;

impl<'a> Scanner<'a> {
    pub(super) fn table_lacks_its_top(&self, line: Line) -> bool {
        let below = || self.lines.clone().nth(1).is_some_and(|below| is_border(below.text.trim()));
        line.text.trim_start().starts_with('|') && below()
    }

    pub(super) fn table(&mut self) -> Result<(), Error> {
        let mut titles = self.table_line()?;
        let has_top = is_border(titles.text);
        if has_top {
            titles = self.table_line()?;
        }
        let headless = Error::at(titles.number, "this table has no header: its top is cut off");
        if !titles.text.starts_with('|') {
            return Err(headless);
        }
        let names: Vec<_> = titles.text.trim_matches('|').split('|').collect();
        let header = Header::recognise(&names, titles.number)?;
        let border = self.table_line()?;
        if !is_border(border.text) || header.is_none() && !has_top {
            return Err(headless);
        }
        let widths: Vec<_> = border.text.trim_matches('+').split('+').map(str::len).collect();
        self.begin(header.as_ref(), titles.number);
        let mut rows = 0;
        loop {
            let line = self.table_line()?;
            match shape_in_table(line.text) {
                Shape::Border if line.text.len() >= border.text.len() => return self.end(rows),
                Shape::Chatter if !line.text.starts_with("mysql>") => continue,
                _ if !line.text.starts_with('|') => return Err(unclosed(line.number)),
                _ => rows += 1,
            }
            let text = self.whole_row(line, names.len())?;
            if let Some(header) = &header {
                let cells = cells(&text, names.len(), &widths).ok_or_else(|| {
                    Error::at(line.number, "this row has too many `|` to tell where its values end")
                })?;
                self.sink.row(&Row {
                    header,
                    cells: &cells,
                    line: line.number,
                    decimal_comma: false,
                })?;
            }
        }
    }

    fn table_line(&mut self) -> Result<Line<'a>, Error> {
        let line = self.lines.next_filled().ok_or_else(|| unclosed(self.lines.passed()))?;
        Ok(Line { text: line.text.trim(), ..line })
    }

    /// A value may hold line breaks, so a row goes on until it has all its bars.
    fn whole_row(&mut self, first: Line<'a>, columns: usize) -> Result<Cow<'a, str>, Error> {
        let bars = |text: &str| memchr::memchr_iter(b'|', text.as_bytes()).count();
        let mut text = Cow::Borrowed(first.text);
        let mut seen = bars(first.text);
        while seen <= columns || !text.trim_end().ends_with('|') {
            let starts_anew =
                |text: &str| is_border(text) || text.starts_with('|') && bars(text) > columns;
            let more = self.lines.next_filled().filter(|line| !starts_anew(line.text.trim()));
            let more = more.ok_or_else(|| Error::at(first.number, "this row is cut off"))?;
            seen += bars(more.text);
            text.to_mut().extend(["\n", more.text]);
        }
        Ok(text)
    }
}

fn shape_in_table(line: &str) -> Shape<'_> {
    if line.starts_with('|') { Shape::Other } else { shape::of(line) }
}

fn unclosed(line: usize) -> Error {
    Error::at(line, "the table is cut off: its closing border is missing")
}

fn cells<'a>(row: &'a str, columns: usize, widths: &[usize]) -> Option<Vec<Cow<'a, str>>> {
    let mut rest = row.trim_end().strip_prefix('|')?;
    let mut cells = Vec::with_capacity(columns);
    cells.extend(rest.split_terminator('|').map(Cow::Borrowed));
    if cells.len() == columns {
        return Some(cells);
    }
    // Some value holds a bar, so only the border can tell where the columns end.
    cells.clear();
    for width in widths {
        let end = bar_at(rest, *width)?;
        cells.push(Cow::Borrowed(&rest[..end]));
        rest = &rest[end + 1..];
    }
    (rest.is_empty() && cells.len() == columns).then_some(cells)
}

/// Clients pad by screen cells, characters or bytes, depending on their character set.
fn bar_at(text: &str, width: usize) -> Option<usize> {
    let mut on_screen = 0;
    let mut by_count = None;
    for (characters, (bytes, character)) in text.char_indices().enumerate() {
        if character == '|' && on_screen == width {
            return Some(bytes);
        } else if character == '|' && (characters == width || bytes == width) {
            by_count = Some(bytes);
        } else if characters > width && on_screen > width {
            break;
        }
        on_screen += character.width().unwrap_or(1);
    }
    by_count
}
