//! Numbers that may have a fraction, as text. The standard library's routines for this would add
//! 25 KB to the WebAssembly builds.

use core::fmt;
use lexical_parse_float::FromLexical;

/// The nearest number, exactly.
pub fn parse(text: &str) -> Option<f64> {
    f64::from_lexical(text.as_bytes()).ok()
}

/// The shortest text that reads back exactly, as JSON writes it but with no `.0`.
pub struct Number(pub f64);

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut buffer = zmij::Buffer::new();
        let text = buffer.format(self.0);
        f.pad(text.strip_suffix(".0").unwrap_or(text))
    }
}
