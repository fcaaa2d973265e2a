//! One dispatcher under every binding, so that all of them give the documents and the errors of
//! the `lakepress` command. `docs/component.md` lists the operations.
//!
//! ```
//! use lakepress_core::policy::BuiltIn;
//! use lakepress_documents::Session;
//!
//! let mut session = Session::<BuiltIn>::default();
//! session.call("create 0", br#"{"preset": "starrocks-3.5"}"#)?;
//! assert!(session.call("poll 1000", b"")?.starts_with(r#"{"now_ms":1000"#));
//! # Ok::<(), lakepress_core::Error>(())
//! ```

#![warn(missing_docs)]

mod answer;
mod listing;
mod operation;
mod reader;
mod recording;
mod session;

pub use answer::{Encode, Json};
pub use session::Session;
