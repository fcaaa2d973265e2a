//! `ADMIN SET FRONTEND CONFIG`, which changes a setting of a running frontend.

use crate::Error;
use crate::config::Config;
use lakepress_core::{Settings, SettingsData};

const FORM: &str = r#"ADMIN SET FRONTEND CONFIG ("key" = "value")"#;

/// The settings that one or more statements change, checked and under their proper names. A name
/// that is not a compaction setting is refused, and neither it nor its value is repeated. `WITH PERSISTENT`
/// is accepted; whether a change outlasts a restart is the host's affair.
///
/// ```
/// let sql = r#"ADMIN SET FRONTEND CONFIG ("lake_compaction_max_tasks" = "64");"#;
/// let expected = lakepress_core::SettingsData::default().with("lake_compaction_max_tasks", 64);
/// assert_eq!(lakepress_starrocks::admin_set::parse(sql)?, expected);
/// # Ok::<(), lakepress_starrocks::Error>(())
/// ```
pub fn parse(sql: &str) -> Result<SettingsData, Error> {
    let mut cursor = Cursor { rest: sql.trim_start_matches('\u{feff}'), line: 1 };
    let mut config = Config::default();
    loop {
        statement(&mut cursor, &mut config)?;
        let ended = cursor.take(";");
        cursor.skip_space();
        if cursor.rest.is_empty() {
            return Ok(config.to_data());
        } else if !ended {
            return Err(cursor.expected("`;`"));
        }
    }
}

fn statement(cursor: &mut Cursor, config: &mut Config) -> Result<(), Error> {
    ["ADMIN", "SET", "FRONTEND", "CONFIG", "("].iter().try_for_each(|word| cursor.require(word))?;
    loop {
        let key = cursor.string("a setting's name in quotes")?;
        let line = cursor.line;
        cursor.require("=")?;
        let value = cursor.string("a value in quotes")?;
        if let Err(unknown) = Settings::default().get(&key) {
            let message = format!("only compaction settings can be set: {}", unknown.message);
            return Err(Error::at(line, message));
        }
        // Statements run in order, so here a later alias does replace an earlier proper name.
        config.offer(Settings::proper_name(&key).unwrap_or(&key), &value, line)?;
        if !cursor.take(",") {
            cursor.require(")")?;
            return if cursor.take("WITH") { cursor.require("PERSISTENT") } else { Ok(()) };
        }
    }
}

struct Cursor<'a> {
    rest: &'a str,
    line: usize,
}

impl Cursor<'_> {
    fn advance(&mut self, bytes: usize) {
        let (passed, rest) = self.rest.split_at(bytes);
        self.line += passed.matches('\n').count();
        self.rest = rest;
    }

    fn skip_space(&mut self) {
        loop {
            self.advance(self.rest.len() - self.rest.trim_start().len());
            let comments = [("--", "\n"), ("#", "\n"), ("/*", "*/")];
            let Some((_, end)) = comments.iter().find(|(start, _)| self.rest.starts_with(start))
            else {
                return;
            };
            self.advance(self.rest.find(end).map_or(self.rest.len(), |at| at + end.len()));
        }
    }

    fn take(&mut self, token: &str) -> bool {
        self.skip_space();
        let is_word = |text: &str| text.starts_with(char::is_alphanumeric);
        let found = self.rest.split_at_checked(token.len()).is_some_and(|(head, rest)| {
            head.eq_ignore_ascii_case(token) && !(is_word(token) && is_word(rest))
        });
        if found {
            self.advance(token.len());
        }
        found
    }

    fn require(&mut self, token: &str) -> Result<(), Error> {
        if self.take(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// No compaction setting has a quote in its name or value, so there are no escapes.
    fn string(&mut self, what: &str) -> Result<String, Error> {
        let quote = ["\"", "'"].into_iter().find(|quote| self.take(quote));
        let quote = quote.ok_or_else(|| self.expected(what))?;
        let (text, _) =
            self.rest.split_once(quote).ok_or_else(|| self.expected("a closing quote"))?;
        self.advance(text.len() + quote.len());
        Ok(text.into())
    }

    fn expected(&self, what: &str) -> Error {
        Error::at(self.line, format!("expected {what}, as in {FORM}"))
    }
}
