//! A cursor over lines that end in LF, CRLF or CR.

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub text: &'a str,
    pub number: usize,
    /// Whether a line break follows. The client always prints one.
    pub ended: bool,
}

#[derive(Clone)]
pub struct Lines<'a> {
    rest: &'a str,
    passed: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, passed: 0 }
    }

    /// The number of the last line taken.
    pub fn passed(&self) -> usize {
        self.passed
    }

    /// Passes blank lines, and shows the next without taking it.
    pub fn peek_filled(&mut self) -> Option<Line<'a>> {
        loop {
            let mut ahead = self.clone();
            let line = ahead.next()?;
            if !line.text.trim_start().is_empty() {
                return Some(line);
            }
            *self = ahead;
        }
    }

    pub fn next_filled(&mut self) -> Option<Line<'a>> {
        self.find(|line| !line.text.trim_start().is_empty())
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        if self.rest.is_empty() {
            return None;
        }
        let end = memchr::memchr2(b'\n', b'\r', self.rest.as_bytes());
        let (text, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default();
        self.passed += 1;
        // Joined files keep their byte-order marks.
        let text = text.trim_start_matches('\u{feff}');
        Some(Line { text, number: self.passed, ended: end.is_some() })
    }
}
