//! What a line is, judged by itself.

use super::{log, statement};

pub enum Shape<'a> {
    /// `+----+----+`
    Border,
    /// `***** 3. row *****`
    RowMark(usize),
    /// `3 rows in set` or `Empty set`
    Count(usize),
    /// `Query OK`: a statement ended with no result.
    NoResult,
    /// `ERROR 1064 …`
    Failed,
    /// A line of a node's or a frontend's log.
    Log,
    Sql(&'a str),
    /// `-> FROM t`
    MoreSql(&'a str),
    /// `key = value`, from `fe.conf`
    Property,
    /// What a client says besides results, a comment, or a rule of dashes.
    Chatter,
    Other,
}

const CHATTER: [&str; 12] = [
    "database changed",
    "#",
    "--",
    "```",
    "mysql:",
    "mariadb:",
    "mysql>",
    "warning",
    "note (code",
    "bye",
    "$ ",
    "sep=",
];

pub fn of(line: &str) -> Shape<'_> {
    let line = line.trim();
    let starts =
        |start: &str| line.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start));
    if is_border(line) {
        Shape::Border
    } else if let Some(number) = row_mark(line) {
        Shape::RowMark(number)
    } else if starts("empty set") {
        Shape::Count(0)
    } else if let Some(count) = count(line) {
        Shape::Count(count)
    } else if starts("query ok") {
        Shape::NoResult
    } else if starts("error ") && line[6..].starts_with(char::is_numeric) {
        Shape::Failed
    } else if log::is_entry(line) {
        Shape::Log
    } else if let Some(sql) = line.strip_prefix("->") {
        Shape::MoreSql(sql)
    } else if let Some(sql) = statement::typed(line) {
        Shape::Sql(sql)
    } else if CHATTER.into_iter().any(starts) || line.chars().all(|it| "|-:= ".contains(it)) {
        Shape::Chatter
    } else if line.split_once('=').is_some_and(|(key, _)| is_identifier(key.trim_end())) {
        Shape::Property
    } else {
        Shape::Other
    }
}

/// Whether a line that was not understood has the look of a row, and not of a title or a remark.
pub fn looks_like_data(line: &str) -> bool {
    let cells = |separator| line.split(separator).filter(|cell| !cell.trim().is_empty()).count();
    line.trim_start().starts_with(['{', '<'])
        || line.contains(char::is_numeric)
            && (cells("\t") > 2
                || cells("|") > 1
                || [",", ";", "  "].map(cells).iter().any(|it| *it > 3))
}

pub fn is_border(line: &str) -> bool {
    line.starts_with("+-") && line.bytes().all(|byte| matches!(byte, b'+' | b'-'))
}

pub fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || "_()".contains(it))
}

fn row_mark(line: &str) -> Option<usize> {
    let (number, word) = line.strip_prefix("***")?.trim_matches(['*', ' ']).split_once(". ")?;
    number.parse().ok().filter(|_| word.eq_ignore_ascii_case("row"))
}

fn count(line: &str) -> Option<usize> {
    let (number, rest) = line.split_once(' ')?;
    let count = number.parse().ok()?;
    let rest = rest.to_ascii_lowercase();
    (rest.starts_with("row in set") || rest.starts_with("rows in set")).then_some(count)
}
