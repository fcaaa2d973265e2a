//! A place in a JSON text: the tokens ahead, and the path that led here.

use super::fault::{Fault, QUOTED_BYTES};
use crate::limits::cut;
use crate::{Error, ErrorCode};
use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Write as _};
use hifijson::num::LexWrite as _;
use hifijson::str::LexAlloc as _;
use hifijson::token::Lex as _;
use hifijson::{Read as _, SliceLexer};

/// No document is nested half as deep, but a field that is skipped could be.
const MAX_DEPTH: usize = 64;

pub struct Cursor<'de> {
    text: &'de [u8],
    lexer: SliceLexer<'de>,
    open: Vec<Level<'de>>,
}

/// A value, or the bracket that opens one.
pub enum Token<'de> {
    Null,
    Flag(bool),
    Unsigned(u64),
    Signed(i64),
    Float(f64),
    Text(Cow<'de, str>),
    List,
    Object,
}

/// A list or an object that has not been closed.
struct Level<'de> {
    closer: u8,
    items: usize,
    key: Option<Cow<'de, str>>,
}

impl<'de> Cursor<'de> {
    pub fn new(text: &'de [u8]) -> Self {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        Self { text, lexer: SliceLexer::new(text), open: Vec::new() }
    }

    pub fn at_null(&mut self) -> bool {
        self.lexer.ws_peek() == Some(b'n')
    }

    pub fn token(&mut self) -> Result<Token<'de>, Fault> {
        match self.lexer.ws_peek() {
            Some(b'"') => self.text().map(Token::Text),
            Some(b'-' | b'0'..=b'9') => self.number(),
            Some(b'[' | b'{') => Ok(match self.lexer.take_next() {
                Some(b'[') => Token::List,
                _ => Token::Object,
            }),
            Some(b'n' | b't' | b'f') => match self.lexer.null_or_bool() {
                Some(word) => Ok(word.map_or(Token::Null, Token::Flag)),
                None if [&b"ull"[..], b"rue", b"alse"].iter().any(|end| self.ends_within(end)) => {
                    Err(cut_off(&"a word is not finished"))
                }
                None => Err(invalid(&"expected a value")),
            },
            _ => Err(self.expected("a value")),
        }
    }

    /// Goes into the list or object that was the last token.
    pub fn enter(&mut self, closer: u8) -> Result<(), Fault> {
        if self.open.len() == MAX_DEPTH {
            let message = format_args!("this is nested more than {MAX_DEPTH} deep");
            return Err(Fault::new(ErrorCode::TooLarge, message));
        }
        self.open.push(Level { closer, items: 0, key: None });
        Ok(())
    }

    /// Moves to the next item, or if there is none past the closing bracket.
    pub fn next_item(&mut self) -> Result<bool, Fault> {
        let next = self.lexer.ws_peek();
        let Some(level) = self.open.last_mut() else { return Ok(false) };
        level.key = None;
        if next == Some(level.closer) {
            self.lexer.take_next();
            self.open.pop();
            return Ok(false);
        }
        if level.items > 0 {
            if next != Some(b',') {
                let wanted = if level.closer == b']' { "`,` or `]`" } else { "`,` or `}`" };
                return Err(self.expected(wanted));
            }
            self.lexer.take_next();
        }
        level.items += 1;
        Ok(true)
    }

    /// Moves to the value of the next field, and gives its name.
    pub fn next_field(&mut self) -> Result<Option<&str>, Fault> {
        if !self.next_item()? {
            return Ok(None);
        }
        if self.lexer.ws_peek() != Some(b'"') {
            return Err(self.expected("a field's name in double quotes"));
        }
        let key = self.text()?;
        if self.lexer.ws_peek() != Some(b':') {
            return Err(self.expected("`:`"));
        }
        self.lexer.take_next();
        Ok(self.open.last_mut().map(|level| &**level.key.insert(key)))
    }

    pub fn finish(&mut self) -> Result<(), Fault> {
        if self.lexer.ws_peek().is_none() {
            return Ok(());
        }
        self.lexer.take_next();
        let message = format_args!("more text follows the end of the document");
        Err(Fault::new(ErrorCode::Syntax, message))
    }

    /// The fault, at the last byte that was taken.
    pub fn locate(&self, Fault(error): Fault) -> Error {
        let mut path = String::new();
        for level in &self.open {
            let dot = if path.is_empty() { "" } else { "." };
            let _ = match &level.key {
                Some(key) => write!(path, "{dot}{}", cut(key, QUOTED_BYTES)),
                None if level.closer == b']' && level.items > 0 => {
                    write!(path, "[{}]", level.items - 1)
                }
                None => Ok(()),
            };
        }
        let taken = &self.text[..self.text.len() - self.lexer.as_slice().len()];
        let line = taken.iter().filter(|byte| **byte == b'\n').count() + 1;
        let column = taken.iter().rev().take_while(|byte| **byte != b'\n').count();
        let position = Some((line as u32, column.max(1) as u32));
        Error { path: cut(&path, QUOTED_BYTES).into(), position, ..*error }
    }

    fn text(&mut self) -> Result<Cow<'de, str>, Fault> {
        self.lexer.discarded().str_string().map_err(|error| match error {
            hifijson::str::Error::Control => invalid(&"a string holds a line break or a control"),
            _ if self.ends_within(br"\u") => cut_off(&"a string is not closed"),
            _ if error.is_unicode_error() => invalid(&"invalid unicode in a string"),
            _ => invalid(&"a string has an unknown escape"),
        })
    }

    fn number(&mut self) -> Result<Token<'de>, Fault> {
        let Ok((digits, _)) = self.lexer.num_string().validated() else {
            return Err(self.expected("a digit"));
        };
        if let Ok(number) = digits.parse() {
            return Ok(Token::Unsigned(number));
        }
        if let Ok(number @ ..0) = digits.parse() {
            return Ok(Token::Signed(number));
        }
        let number = crate::number::parse(digits).filter(|number| number.is_finite());
        number.map(Token::Float).ok_or_else(|| invalid(&"a number is out of range"))
    }

    fn ends_within(&self, word: &[u8]) -> bool {
        word.starts_with(self.lexer.as_slice())
    }

    fn expected(&mut self, wanted: &str) -> Fault {
        let cause = format_args!("expected {wanted}");
        if self.lexer.take_next().is_some() { invalid(&cause) } else { cut_off(&cause) }
    }
}

fn invalid(cause: &dyn fmt::Display) -> Fault {
    Fault::new(ErrorCode::Syntax, format_args!("not valid JSON ({cause})"))
}

fn cut_off(cause: &dyn fmt::Display) -> Fault {
    Fault::new(ErrorCode::Syntax, format_args!("the document is empty or cut off ({cause})"))
}
