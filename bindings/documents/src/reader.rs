//! Reads a snapshot whose text arrives in pieces, without ever holding all of it.
//!
//! This only finds where each item of the top-level `partitions` begins and ends. The core's parser
//! reads each item, and then the rest of the document, so it alone decides what is valid.

use lakepress_core::{Error, Partition, Snapshot, SnapshotBuilder, SnapshotData, json};

/// A line and a column in bytes, both from 1.
type Position = (u32, u32);

const START: Position = (1, 1);
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct SnapshotReader {
    builder: SnapshotBuilder,
    /// The text so far, without the items of `partitions`.
    rest: Vec<u8>,
    /// The item being read and where it began, while the text is inside `partitions`.
    item: Option<(Vec<u8>, Position)>,
    items_read: usize,
    /// Where the items were cut out of `rest`, and where in the whole text they ended.
    gap: Option<(Position, Position)>,
    /// Of the next byte.
    position: Position,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Default for SnapshotReader {
    fn default() -> Self {
        Self {
            builder: SnapshotBuilder::default(),
            rest: Vec::new(),
            item: None,
            items_read: 0,
            gap: None,
            position: START,
            depth: 0,
            in_string: false,
            escaped: false,
        }
    }
}

impl SnapshotReader {
    pub fn feed(&mut self, piece: &[u8]) -> Result<(), Error> {
        piece.iter().try_for_each(|byte| self.take(*byte))
    }

    pub fn finish(mut self) -> Result<Snapshot, Error> {
        if self.item.is_some() {
            // The text was cut off, which the parser reports for the item or else for the rest.
            self.end_item()?;
            self.gap = self.gap.map(|(cut, _)| (cut, self.position));
        }
        let data: SnapshotData = json::read(&self.rest).map_err(|mut error| {
            if let (Some(position), Some((cut, end))) = (&mut error.position, self.gap)
                && *position >= cut
            {
                *position = moved(*position, cut, end);
            }
            error
        })?;
        self.builder.finish(data)
    }

    fn take(&mut self, byte: u8) -> Result<(), Error> {
        let between_items = !self.in_string && self.depth == 2;
        let next = match byte {
            b'\n' => (self.position.0.saturating_add(1), 1),
            _ => (self.position.0, self.position.1.saturating_add(1)),
        };
        match (&mut self.item, byte) {
            (Some(_), b',') if between_items => {
                self.end_item()?;
                self.item = Some((Vec::new(), next));
            }
            (Some((text, _)), b']' | b'}') if between_items => {
                if self.items_read > 0 || !text.trim_ascii().is_empty() {
                    self.end_item()?;
                }
                (self.item, self.gap) = (None, self.gap.map(|(cut, _)| (cut, self.position)));
                self.rest.push(byte);
            }
            (Some((text, _)), _) => text.push(byte),
            (None, _) => {
                if byte == b'[' && self.is_before_partitions() {
                    (self.item, self.gap) = (Some((Vec::new(), next)), Some((next, next)));
                }
                self.rest.push(byte);
            }
        }
        // The parser does not count a byte-order mark as columns.
        self.position = if self.rest == BYTE_ORDER_MARK { START } else { next };
        self.follow_nesting(byte);
        Ok(())
    }

    fn follow_nesting(&mut self, byte: u8) {
        match byte {
            _ if self.escaped => self.escaped = false,
            b'"' => self.in_string = !self.in_string,
            b'\\' if self.in_string => self.escaped = true,
            _ if self.in_string => {}
            b'[' | b'{' => self.depth += 1,
            b']' | b'}' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
    }

    fn is_before_partitions(&self) -> bool {
        let is_candidate = !self.in_string && self.depth == 1 && self.gap.is_none();
        is_candidate && {
            let key = self.rest.trim_ascii_end().strip_suffix(b":");
            key.is_some_and(|key| key.trim_ascii_end().ends_with(b"\"partitions\""))
        }
    }

    fn end_item(&mut self) -> Result<(), Error> {
        let Some((text, began)) = self.item.take() else { return Ok(()) };
        let partition: Partition = json::read(text).map_err(|mut error| {
            error.position = error.position.map(|position| moved(position, START, began));
            error.within(format_args!("partitions[{}]", self.items_read))
        })?;
        self.items_read += 1;
        self.builder.push(partition)
    }
}

/// Where `position` is once the text that began at `from` begins at `to`.
fn moved(position: Position, from: Position, to: Position) -> Position {
    match position.0 - from.0 {
        0 => (to.0, to.1.saturating_add(position.1 - from.1)),
        lines => (to.0.saturating_add(lines), position.1),
    }
}
