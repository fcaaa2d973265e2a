//! A list that grows without moving what it holds.
//!
//! One large vector either doubles, and leaves half unused, or grows in small steps, and leaves a
//! hole at each. WebAssembly never gets such holes back.

use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

const CHUNK: usize = 1024;

/// Every chunk but the last is full, and none is empty.
#[derive(Clone, Debug)]
pub struct Chunks<T> {
    chunks: Vec<Vec<T>>,
    len: usize,
}

impl<T> Default for Chunks<T> {
    fn default() -> Self {
        Self { chunks: Vec::new(), len: 0 }
    }
}

impl<T> Chunks<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.chunks.iter().flatten()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.chunks.iter_mut().flatten()
    }

    pub fn push(&mut self, item: T) {
        if self.len.is_multiple_of(CHUNK) {
            // The first grows as it fills, so that a small cluster stays small.
            self.chunks.push(Vec::with_capacity(self.len.min(CHUNK)));
        }
        self.chunks[self.len / CHUNK].push(item);
        self.len += 1;
    }

    pub fn pop(&mut self) -> Option<T> {
        let item = self.chunks.last_mut()?.pop();
        self.len -= 1;
        self.chunks.pop_if(|last| last.is_empty());
        item
    }
}

impl<T> Index<usize> for Chunks<T> {
    type Output = T;

    #[inline]
    fn index(&self, at: usize) -> &T {
        &self.chunks[at / CHUNK][at % CHUNK]
    }
}

impl<T> IndexMut<usize> for Chunks<T> {
    #[inline]
    fn index_mut(&mut self, at: usize) -> &mut T {
        &mut self.chunks[at / CHUNK][at % CHUNK]
    }
}
