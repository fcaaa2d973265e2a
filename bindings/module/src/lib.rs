//! lakepress as a plain WebAssembly module with no imports. `docs/module.md` describes its ABI.
//!
//! To build a module around a [`Policy`] of your own, call [`export!`] in a `cdylib`.

#![warn(missing_docs)]

use lakepress_core::{Error, ErrorCode, Policy, json};
use lakepress_documents::Session;
use std::collections::BTreeMap;

/// Rises when the exports or the layout of an answer change, but not for a new operation or field.
pub const ABI_VERSION: u32 = 1;

const ANSWERED: u32 = 0;
const REFUSED: u32 = 1;

/// The state of one instance.
#[doc(hidden)]
pub struct Instance<P> {
    session: Session<P>,
    buffers: Buffers,
}

impl<P: Policy + Default + 'static> Default for Instance<P> {
    fn default() -> Self {
        Self { session: Session::default(), buffers: Buffers::default() }
    }
}

impl<P: Policy + Default + 'static> Instance<P> {
    pub fn alloc(&mut self, length: usize) -> usize {
        let mut buffer = Vec::new();
        // An empty buffer needs an address of its own too.
        if buffer.try_reserve_exact(length.max(1)).is_err() {
            return 0;
        }
        buffer.resize(length, 0);
        self.buffers.lend(buffer)
    }

    pub fn free(&mut self, address: usize) {
        self.buffers.0.remove(&address);
    }

    pub fn call(&mut self, operation: usize, input: usize) -> usize {
        let (status, text) = match self.answer(operation, input) {
            Ok(text) => (ANSWERED, text),
            Err(error) => (REFUSED, json::to_string(&error)),
        };
        let length = text.len() as u32;
        self.buffers.lend([&status.to_le_bytes(), &length.to_le_bytes(), text.as_bytes()].concat())
    }

    fn answer(&mut self, operation: usize, input: usize) -> Result<String, Error> {
        let operation = String::from_utf8_lossy(self.buffers.get("operation", operation)?);
        let input = if input == 0 { &[] } else { self.buffers.get("input", input)? };
        self.session.call(&operation, input)
    }
}

/// The buffers that the host holds, by address. Looking an address up, and not trusting it, makes a
/// host's mistake an error instead of damage to the scheduler.
#[derive(Default)]
struct Buffers(BTreeMap<usize, Vec<u8>>);

impl Buffers {
    fn lend(&mut self, mut buffer: Vec<u8>) -> usize {
        let address = buffer.as_mut_ptr().expose_provenance();
        self.0.insert(address, buffer);
        address
    }

    fn get(&self, argument: &str, address: usize) -> Result<&[u8], Error> {
        self.0.get(&address).map(Vec::as_slice).ok_or_else(|| {
            let message = format!("{address} is not the address of a buffer from lakepress_alloc");
            Error::new(ErrorCode::InvalidValue, argument, message)
        })
    }
}

/// Makes this crate a lakepress module that decides with the given policy, a type that implements
/// `Policy` and `Default`. On other targets than WebAssembly it only checks that type, so the
/// crate's tests run as usual.
#[macro_export]
macro_rules! export {
    ($policy:ty) => {
        const _: fn() -> $crate::Instance<$policy> = ::std::default::Default::default;

        #[cfg(target_family = "wasm")]
        #[allow(unsafe_code)]
        const _: () = {
            ::std::thread_local! {
                static INSTANCE: ::std::cell::RefCell<$crate::Instance<$policy>> =
                    ::std::default::Default::default();
            }

            #[unsafe(no_mangle)]
            extern "C" fn lakepress_abi_version() -> u32 {
                $crate::ABI_VERSION
            }

            #[unsafe(no_mangle)]
            extern "C" fn lakepress_alloc(length: usize) -> usize {
                INSTANCE.with_borrow_mut(|instance| instance.alloc(length))
            }

            #[unsafe(no_mangle)]
            extern "C" fn lakepress_free(address: usize) {
                INSTANCE.with_borrow_mut(|instance| instance.free(address))
            }

            #[unsafe(no_mangle)]
            extern "C" fn lakepress_call(operation: usize, input: usize) -> usize {
                INSTANCE.with_borrow_mut(|instance| instance.call(operation, input))
            }
        };
    };
}
