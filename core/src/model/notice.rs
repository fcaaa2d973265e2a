//! What `apply` says of an event that it did not take as given.

use super::Reason;
use alloc::string::String;
use core::fmt;

/// An event that was ignored, kept for later, or read in the safe one of two ways.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Notice {
    /// The event's index in its batch.
    pub index: u64,
    /// What was the matter.
    pub reason: Reason,
    /// Whether the event was left without effect on any job or score.
    pub ignored: bool,
    /// The same in words, with the ids.
    pub message: String,
}

impl Notice {
    /// Whether it points to a fault in the host. Late, repeated and early events are normal.
    pub fn is_mistake(&self) -> bool {
        [Reason::WRONG_START, Reason::WRONG_NODE, Reason::AMBIGUOUS_ID, Reason::VERSION_NOT_RISEN]
            .contains(&self.reason)
    }

    #[cold]
    pub(crate) fn ignored(reason: Reason, message: String) -> Self {
        Self { index: 0, reason, ignored: true, message }
    }

    #[cold]
    pub(crate) fn taken(reason: Reason, message: String) -> Self {
        Self { index: 0, reason, ignored: false, message }
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.reason, self.message)
    }
}
