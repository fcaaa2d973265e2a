//! One row of a result, and its cells as values.

use super::header::{Column, Header};
use super::values;
use crate::Error;
use std::borrow::Cow;

/// The longest cell that a message repeats.
const QUOTED_BYTES: usize = 40;

pub struct Row<'a> {
    pub header: &'a Header,
    pub cells: &'a [Cow<'a, str>],
    pub line: usize,
    /// Cells are separated by `;`, as they are where numbers have a decimal comma.
    pub decimal_comma: bool,
}

impl Row<'_> {
    /// The cell, unless it is NULL, empty or not in this result.
    pub fn text(&self, column: Column) -> Option<&str> {
        let cell = self.name(column)?;
        let is_null = |word: &&str| cell.eq_ignore_ascii_case(word);
        (!["NULL", "\\N", "[NULL]", "<null>", "(null)"].iter().any(is_null)).then_some(cell)
    }

    /// A cell that is never NULL, so that a table may be called `null`.
    pub fn name(&self, column: Column) -> Option<&str> {
        let cell = self.cells.get(self.header.place(column)?)?.trim();
        (!cell.is_empty()).then_some(cell)
    }

    pub fn integer(&self, column: Column) -> Result<Option<u64>, Error> {
        self.parsed(column, values::integer)
    }

    pub fn id(&self, column: Column) -> Result<u64, Error> {
        self.required(column, self.integer(column))
    }

    /// The score, unless the result has no such column.
    pub fn score(&self, column: Column) -> Result<Option<f64>, Error> {
        let score = self.parsed(column, |cell| values::number(cell, self.decimal_comma));
        self.header.has(column).then(|| self.required(column, score)).transpose()
    }

    /// As [`id`](Self::id), unless the result has no such column.
    pub fn id_if_listed(&self, column: Column) -> Result<Option<u64>, Error> {
        self.header.has(column).then(|| self.id(column)).transpose()
    }

    pub fn time(&self, column: Column) -> Result<Option<u64>, Error> {
        self.parsed(column, values::time_ms)
    }

    pub fn flag(&self, column: Column) -> Result<bool, Error> {
        self.required(column, self.parsed(column, values::flag))
    }

    /// Whether the cell is this flag. It is for columns that only refine advice.
    pub fn says(&self, column: Column, flag: bool) -> bool {
        self.text(column).is_some_and(|cell| values::flag(cell) == Ok(flag))
    }

    pub fn required<T>(&self, column: Column, value: Result<Option<T>, Error>) -> Result<T, Error> {
        value?.ok_or_else(|| self.fault(column, "has no value"))
    }

    pub fn fault(&self, column: Column, cause: &str) -> Error {
        let name = self.header.place(column).map_or("", |place| &self.header.names[place]);
        Error::at(self.line, format!("{name} {cause}"))
    }

    /// Whether the last cell, which no line break follows, is visibly unfinished.
    pub fn ends_early(&self) -> bool {
        let last = self.cells.last().map_or("", |cell| cell.trim());
        let is_last = |column| self.header.place(column) == Some(self.cells.len() - 1);
        let decimals = |column| self.text(column)?.split_once('.').map(|(_, rest)| rest.len());
        let is_padded = |column| self.text(column).is_some_and(|score| score.ends_with(".00"));
        let has_two_decimals = is_padded(Column::P50Cs) && decimals(Column::AvgCs) == Some(2);
        let partition = self.text(Column::PartitionId).unwrap_or_default();
        let says_null = self.cells.iter().any(|cell| cell.trim() == "NULL");
        matches!(last, "N" | "NU" | "NUL")
            || last.starts_with('{') && !last.ends_with('}')
            || is_last(Column::MaxCs) && has_two_decimals && decimals(Column::MaxCs) != Some(2)
            || is_last(Column::Error) && last.is_empty() && says_null
            || is_last(Column::Now)
                && last.rsplit(':').next().is_some_and(|seconds| seconds.len() < 2)
            || is_last(Column::StoragePath) && !last.trim_end_matches('/').ends_with(partition)
            || is_last(Column::WarehouseName) && "default_warehous".starts_with(last)
    }

    fn parsed<T>(
        &self,
        column: Column,
        parse: impl Fn(&str) -> Result<T, &'static str>,
    ) -> Result<Option<T>, Error> {
        let Some(cell) = self.text(column) else { return Ok(None) };
        parse(cell).map(Some).map_err(|cause| {
            // Anything but a mangled number or date could be a stray line that holds a secret.
            let harmless = cell.len() <= QUOTED_BYTES
                && cell.chars().filter(|letter| letter.is_alphabetic()).count() <= 4;
            let shown = if harmless { format!("`{cell}` ") } else { String::new() };
            self.fault(column, &format!("{shown}{cause}"))
        })
    }
}
