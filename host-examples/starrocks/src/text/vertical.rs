//! The client's vertical form, which `\G` asks for.

use super::shape::{self, Shape};
use super::{Header, Row, Scanner};
use crate::Error;
use std::borrow::Cow;

/// The `name: value` lines under one row's mark. Only a value's first line is kept.
struct Block<'a> {
    names: Vec<&'a str>,
    values: Vec<&'a str>,
    ended: bool,
}

impl<'a> Scanner<'a> {
    pub(super) fn vertical(&mut self) -> Result<(), Error> {
        let mut header = None;
        let mut rows = 0;
        while let Some(mark) = self.lines.peek_filled()
            && let Shape::RowMark(number) = shape::of(mark.text)
            && (number != 1 || rows == 0)
        {
            rows += 1;
            if number != rows {
                let cause =
                    format!("row {number} stands where row {rows} should: rows are missing");
                return Err(Error::at(mark.number, cause));
            }
            self.lines.next();
            let block = self.block()?;
            let cut_off =
                |cause: &str| Error::at(mark.number, format!("this row is cut off{cause}"));
            if rows == 1 {
                header = Header::recognise(&block.names, mark.number)?;
                if header.is_none() && !block.ended {
                    return Err(cut_off(""));
                }
                self.begin(header.as_ref(), mark.number);
            }
            if let Some(header) = &header {
                let cells =
                    block.cells(header).map_err(|name| cut_off(&format!(" before {name}")))?;
                let row = Row { header, cells: &cells, line: mark.number, decimal_comma: false };
                self.open_row(&row, block.ended)?;
            }
        }
        self.end_open(rows)
    }

    fn block(&mut self) -> Result<Block<'a>, Error> {
        let mut block = Block { names: Vec::new(), values: Vec::new(), ended: false };
        while let Some(line) = self.lines.peek_filled() {
            if let Some((name, value)) = field(line.text) {
                block.names.push(name);
                block.values.push(value);
            } else if !line.ended && line.text.starts_with('*') {
                return Err(Error::at(line.number, "the text is cut off at the start of a row"));
            } else if self.starts_something_else(line)? {
                break;
            }
            block.ended = line.ended;
            self.lines.next();
        }
        Ok(block)
    }
}

impl<'a> Block<'a> {
    /// The values in the header's order, or else the name that is missing.
    fn cells<'h>(&self, header: &'h Header) -> Result<Vec<Cow<'a, str>>, &'h str> {
        let mut next = 0;
        let cell = |(place, name): (usize, &'h String)| {
            let found =
                self.names[next..].iter().position(|given| given.eq_ignore_ascii_case(name));
            match found {
                Some(skipped) => {
                    next += skipped + 1;
                    Ok(Cow::Borrowed(self.values[next - 1]))
                }
                // A later line of a value in the first row can look like a column.
                None if !header.is_read(place) && next < self.names.len() => Ok(Cow::Borrowed("")),
                None => Err(name.as_str()),
            }
        };
        header.names.iter().enumerate().map(cell).collect()
    }
}

fn field(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.trim_start().split_once(':')?;
    let is_field = shape::is_identifier(name)
        && (value.is_empty() || value.starts_with(char::is_whitespace))
        && !["mysql", "mariadb", "Warning", "WARNING"].contains(&name);
    is_field.then_some((name, value))
}
