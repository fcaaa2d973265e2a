//! A sandbox with one scheduler in it, and how documents of any size cross its border.

use crate::instance::{Instance, Meter, accepted};
use crate::{Component, Error, Fault, wit};
use wasmtime::Store;
use wasmtime::component::ResourceAny;

/// A snapshot is fed in pieces of this size, so that the sandbox never holds all of its text.
const PIECE_BYTES: usize = 1 << 18;
/// Where the partitions of a listed answer belong.
const EMPTY_LIST: &str = r#""partitions":[]"#;

pub struct Guest {
    instance: Instance,
    handle: ResourceAny,
    /// A faulty component must not fill the host's memory with an answer that never ends.
    max_answer_bytes: usize,
}

impl Guest {
    pub fn create(component: &Component, settings: &str, now_ms: u64) -> Result<Self, Error> {
        let (mut instance, settings) = (Instance::new(component)?, settings.to_owned());
        let made =
            instance.call(|api, store| api.scheduler().call_create(store, &settings, now_ms));
        let max_answer_bytes = component.limits.memory_bytes.saturating_mul(16);
        Ok(Self { handle: accepted(made?)?, instance, max_answer_bytes })
    }

    /// Runs an operation on a snapshot in a new sandbox, and gives that and the answer.
    pub fn open(
        component: &Component,
        operation: &str,
        mut snapshot: &str,
    ) -> Result<(Self, String), Error> {
        let mut guest = Self::create(component, "{}", 0)?;
        while snapshot.len() > PIECE_BYTES {
            let (piece, rest) = snapshot.split_at(snapshot.floor_char_boundary(PIECE_BYTES));
            guest.ask("feed", piece)?;
            snapshot = rest;
        }
        let answer = guest.ask(operation, snapshot)?;
        Ok((guest, answer))
    }

    /// Runs one operation of the component's `call`.
    pub fn ask(&mut self, operation: &str, input: &str) -> Result<String, Error> {
        let input = input.to_owned();
        let answer = self.call(|api, store, it| api.call_call(store, it, operation, &input))?;
        let (mut text, mut is_complete) = accepted(answer)?;
        while !is_complete {
            let (piece, is_last) = self.call(|api, store, it| api.call_rest(store, it))?;
            self.extend(&mut text, &piece)?;
            is_complete = is_last;
        }
        Ok(text)
    }

    /// Runs an operation that lists every partition, and gives the whole document.
    pub fn list(&mut self, operation: &str) -> Result<String, Error> {
        let head = self.ask(operation, "")?;
        let garbled = || Fault::Garbled("a list of partitions is missing".into());
        let end = head.find(EMPTY_LIST).ok_or_else(garbled)? + EMPTY_LIST.len() - 1;
        let (mut text, mut separator) = (head[..end].to_owned(), "");
        loop {
            let piece = self.ask("more", "")?;
            match piece.strip_prefix('[').and_then(|it| it.strip_suffix(']')).ok_or_else(garbled)? {
                "" => return Ok(text + &head[end..]),
                items => {
                    text.push_str(std::mem::replace(&mut separator, ","));
                    self.extend(&mut text, items)?;
                }
            }
        }
    }

    pub fn call<T>(
        &mut self,
        method: impl FnOnce(
            wit::GuestScheduler<'_>,
            &mut Store<Meter>,
            ResourceAny,
        ) -> wasmtime::Result<T>,
    ) -> Result<T, Fault> {
        self.instance.call(|api, store| method(api.scheduler(), store, self.handle))
    }

    pub fn memory_bytes(&self) -> usize {
        self.instance.memory_bytes()
    }

    fn extend(&self, text: &mut String, piece: &str) -> Result<(), Fault> {
        if piece.is_empty() || text.len() > self.max_answer_bytes {
            return Err(Fault::Garbled("it does not end".into()));
        }
        text.push_str(piece);
        Ok(())
    }
}
