//! The state while it takes an event.

use super::State;
use super::change::{Change, Watcher};

/// The state, with the watcher that must hear of each change before it is made.
pub struct Update<'a> {
    pub state: &'a mut State,
    pub watcher: &'a mut dyn Watcher<State>,
}

impl Update<'_> {
    pub fn announce(&mut self, change: Change) {
        self.watcher.before(self.state, change);
    }
}
