//! Writing a number that may have a fraction.

use core::fmt;

/// The shortest text that reads back exactly, as JSON writes it but with no `.0`. The standard
/// library's formatter would add 15 KB to the WebAssembly builds.
pub struct Number(pub f64);

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut buffer = zmij::Buffer::new();
        let text = buffer.format(self.0);
        f.pad(text.strip_suffix(".0").unwrap_or(text))
    }
}
