//! Finds the results in a text, whatever their layout and whatever stands around them.

mod boxes;
mod delimited;
mod header;
mod headless;
mod lines;
pub mod log;
mod row;
mod shape;
mod statement;
mod table;
pub mod values;
mod vertical;

pub use header::{Column, Header, Kind};
pub use row::Row;
pub use statement::{Statement, kind_named};

use crate::Error;
use lines::{Line, Lines};
use shape::Shape;
use std::collections::VecDeque;

/// Takes what a text holds, in its order.
pub trait Sink {
    /// A result begins. The statement is the default one if the text shows none.
    fn result(&mut self, header: &Header, statement: Statement, line: usize);
    fn row(&mut self, row: &Row) -> Result<(), Error>;
    /// A statement gave no rows.
    fn empty(&mut self, kind: Kind);
    /// A `key = value` line outside any result.
    fn property(&mut self, text: &str, line: usize) -> Result<(), Error>;
    fn log_entry(&mut self, text: &str);
    /// This line begins something that is no export: a title, a remark or another result.
    fn passed_over(&mut self, line: usize);
    /// Something may have been lost here.
    fn doubt(&mut self, line: usize, message: &str);
}

pub fn scan(text: &str, sink: &mut dyn Sink) -> Result<(), Error> {
    let text = boxes::redraw(text);
    let mut scanner = Scanner {
        lines: Lines::new(&text),
        last_unread: None,
        sink,
        sql: String::new(),
        statements: VecDeque::new(),
        db: None,
        counts_rows: false,
        splitter: delimited::Splitter::new(),
    };
    while let Some(line) = scanner.lines.peek_filled() {
        scanner.step(line)?;
    }
    if scanner.counts_rows && scanner.next_statement().kind.is_some() {
        scanner.sink.doubt(scanner.lines.passed(), "the text ends before a statement's result");
    }
    Ok(())
}

struct Scanner<'a> {
    lines: Lines<'a>,
    sink: &'a mut dyn Sink,
    /// What was typed since the last result.
    sql: String,
    /// Those that await their result.
    statements: VecDeque<Statement>,
    db: Option<String>,
    /// The client has followed some result with its count of rows.
    counts_rows: bool,
    /// The last line that looked like data and was not understood.
    last_unread: Option<usize>,
    splitter: delimited::Splitter,
}

impl<'a> Scanner<'a> {
    /// Takes at least this line.
    fn step(&mut self, line: Line<'a>) -> Result<(), Error> {
        let number = line.number;
        match shape::of(line.text) {
            Shape::Border => return if self.headless()? { Ok(()) } else { self.table() },
            Shape::RowMark(_) => return self.vertical(),
            Shape::Count(count) => self.count_alone(count, number)?,
            Shape::NoResult => drop(self.next_statement()),
            Shape::Failed => self.failed(line),
            Shape::Log => self.sink.log_entry(line.text.trim()),
            Shape::Sql(sql) => {
                // A `USE` has no result, and still counts.
                let unanswered = self.next_statement();
                // The client prints errors elsewhere, and no other export shows what this one lacks.
                if self.counts_rows && unanswered.table.is_some() {
                    self.sink.doubt(number, "the statement before this line has no result");
                }
                self.statements.clear();
                self.sql = sql.into();
            }
            Shape::MoreSql(sql) => self.sql.extend([" ", sql]),
            // A statement that is echoed or quoted has no arrows before its later lines.
            Shape::Other | Shape::Property if self.is_within_statement(line) => {
                self.sql.extend([" ", line.text]);
            }
            Shape::Property => self.sink.property(line.text, number)?,
            Shape::Chatter => {}
            Shape::Other if self.headless()? => return Ok(()),
            Shape::Other if self.table_lacks_its_top(line) => return self.table(),
            Shape::Other => match self.splitter.header(line)? {
                Some((header, separator)) => return self.delimited(&header, separator),
                None => self.unread(line),
            },
        }
        self.lines.next();
        Ok(())
    }

    fn is_within_statement(&self, line: Line) -> bool {
        let first = line.text.split_whitespace().next().unwrap_or_default();
        let clauses = ["from", "where", "and", "or", "order", "group", "limit", "like"];
        !self.sql.is_empty()
            && !self.sql.trim_end().ends_with(';')
            && clauses.iter().any(|clause| clause.eq_ignore_ascii_case(first))
    }

    /// The line itself is never repeated, as it could hold a secret.
    fn unread(&mut self, line: Line) {
        if !shape::looks_like_data(line.text) {
            return self.sink.passed_over(line.number);
        }
        if self.last_unread.replace(line.number).is_none_or(|last| last + 2 < line.number) {
            self.sink.doubt(
                line.number,
                "the rows from here on were not read: no known header is above them",
            );
        }
    }

    fn failed(&mut self, line: Line) {
        let statement = self.next_statement();
        if line.text.to_ascii_lowercase().contains("access denied") {
            let doubt = "a statement was denied: the account needs OPERATE on SYSTEM, and some privilege on each table";
            self.sink.doubt(line.number, doubt);
        } else if statement.table.is_some() {
            self.sink.doubt(line.number, "a statement failed, so a table's partitions are missing");
        } else {
            // If its result is needed, the report lists it as not given.
            self.sink.passed_over(line.number);
        }
    }

    /// A count of rows with no result above it.
    fn count_alone(&mut self, count: usize, line: usize) -> Result<(), Error> {
        let statement = self.next_statement();
        match statement.kind {
            Some(_) if count > 0 => {
                let cause = "this result has no known header: export it with all its columns and their names";
                return Err(Error::at(line, cause));
            }
            Some(kind) if !statement.filtered => self.sink.empty(kind),
            _ => {}
        }
        Ok(())
    }

    fn next_statement(&mut self) -> Statement {
        self.peek_statement();
        self.statements.pop_front().unwrap_or_default()
    }

    fn peek_statement(&mut self) -> Statement {
        self.statements.extend(statement::parse(&std::mem::take(&mut self.sql), &mut self.db));
        self.statements.front().cloned().unwrap_or_default()
    }

    fn begin(&mut self, header: Option<&Header>, line: usize) {
        let mut statement = self.next_statement();
        let Some(header) = header else {
            return match statement.kind {
                Some(_) => self.sink.doubt(
                    line,
                    "this result was not read: it lacks the columns that lakepress needs",
                ),
                None => self.sink.passed_over(line),
            };
        };
        // In batch form an empty result prints nothing, and leaves its statement behind.
        while statement.kind != Some(header.kind) && !self.statements.is_empty() {
            statement = self.next_statement();
        }
        let own = Some(statement).filter(|statement| statement.kind == Some(header.kind));
        self.sink.result(header, own.unwrap_or_default(), line);
    }

    /// Checks the rows read against the client's own count, if it follows.
    fn end(&mut self, rows: usize) -> Result<(), Error> {
        let Some(line) = self.lines.peek_filled() else { return Ok(()) };
        let Shape::Count(count) = shape::of(line.text) else { return Ok(()) };
        self.lines.next();
        self.counts_rows = true;
        if count == rows {
            return Ok(());
        }
        let cause = format!("the client counted {count} rows, but {rows} stand above this line");
        Err(Error::at(line.number, cause))
    }

    /// Passes the client's count of rows, where the rows are known to be a selection.
    fn skip_count(&mut self) {
        if self.lines.peek_filled().is_some_and(|it| matches!(shape::of(it.text), Shape::Count(_)))
        {
            self.lines.next();
        }
    }

    /// Ends a result that has no closing border.
    fn end_open(&mut self, rows: usize) -> Result<(), Error> {
        if self.counts_rows && self.lines.peek_filled().is_none() {
            let doubt =
                "the last result lacks its count of rows; if it was cut off, rows are missing";
            self.sink.doubt(self.lines.passed(), doubt);
        }
        self.end(rows)
    }

    /// Hands over a row that has no closing border to prove it whole.
    fn open_row(&mut self, row: &Row, ended: bool) -> Result<(), Error> {
        if !ended && row.ends_early() {
            return Err(Error::at(
                self.lines.passed(),
                "the text is cut off in this row's last value",
            ));
        }
        if !ended && row.header.kind != Kind::Now {
            let doubt = "no line break ends the text; if it was cut off, rows are missing";
            self.sink.doubt(self.lines.passed(), doubt);
        }
        self.sink.row(row)
    }
}
