//! What can go wrong around a component.

use std::fmt;
use std::time::Duration;

/// Why a call failed. The scheduler is as it was before the call, and can be used again.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The component refused the input, as the linked-in core would.
    Refused(lakepress_core::Error),
    /// The component misbehaved.
    Fault(Fault),
    /// The file cannot be read, or is not a lakepress component.
    Load(String),
}

/// How a component misbehaved.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// It trapped, as a panic in a Rust policy does.
    Trapped(String),
    /// It ran for longer than this limit.
    TimedOut(Duration),
    /// It asked for more memory than this limit, in bytes.
    OutOfMemory(usize),
    /// It gave an answer that cannot be read.
    Garbled(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(error) => error.fmt(f),
            Self::Fault(fault) => fault.fmt(f),
            Self::Load(cause) => f.write_str(cause),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Trapped(cause) => write!(f, "the component panicked or trapped ({cause})"),
            Self::TimedOut(limit) => {
                write!(f, "the component ran past its limit of {limit:?} for one call")
            }
            Self::OutOfMemory(limit) => {
                let mebibytes = *limit as f64 / f64::from(1 << 20);
                write!(f, "the component asked for more than its {mebibytes} MiB of memory")
            }
            Self::Garbled(cause) => write!(f, "the component's answer cannot be read: {cause}"),
        }
    }
}

impl std::error::Error for Error {}
impl std::error::Error for Fault {}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<lakepress_core::Error> for Fault {
    fn from(unreadable: lakepress_core::Error) -> Self {
        Self::Garbled(unreadable.to_string())
    }
}
