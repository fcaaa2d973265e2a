//! A length of time in words.

use core::fmt;

/// Milliseconds, displayed as a person would say them: `400 ms`, `2.5 s`, `6 min 16 s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span(pub u64);

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ms, s) = (self.0, self.0 / 1_000);
        let (whole, unit, rest, smaller) = match s {
            0 => return write!(f, "{ms} ms"),
            1..60 if ms % 1_000 >= 100 => return write!(f, "{s}.{} s", ms % 1_000 / 100),
            1..60 => return write!(f, "{s} s"),
            60..3_600 => (s / 60, "min", s % 60, "s"),
            3_600..86_400 => (s / 3_600, "h", s / 60 % 60, "min"),
            _ => (s / 86_400, "d", s / 3_600 % 24, "h"),
        };
        match rest {
            0 => write!(f, "{whole} {unit}"),
            _ => write!(f, "{whole} {unit} {rest} {smaller}"),
        }
    }
}
