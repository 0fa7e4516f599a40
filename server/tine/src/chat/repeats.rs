//! Keeps a key that is held down, or pressed twice, from answering an approval that the user has not read.

use std::time::{Duration, Instant};

/// Longer than a keyboard waits before it repeats a key.
const PAUSE: Duration = Duration::from_millis(700);

#[derive(Default)]
pub struct Repeats {
    /// What was typed for the last answer of this turn, or stood in the input when the approval came.
    stale: Option<String>,
    /// When the approval appeared, or Enter was last pressed.
    since: Option<Instant>,
}

impl Repeats {
    /// Starts the pause again.
    pub fn restart(&mut self) {
        self.since = Some(Instant::now());
    }

    /// An approval has appeared while `typed` stood in the input.
    pub fn shown(&mut self, typed: &str) {
        if !typed.is_empty() {
            self.stale = Some(typed.to_owned());
        }
        self.restart();
    }

    /// Whether Enter after `typed` is an answer. Enter alone, or the same key as before, is one only after a pause.
    pub fn admits(&mut self, typed: &str) -> bool {
        let repeated = typed.is_empty() || self.stale.as_deref() == Some(typed);
        let early = self.since.is_some_and(|since| since.elapsed() < PAUSE);
        self.restart();
        if repeated && early {
            return false;
        }
        self.stale = Some(typed.to_owned());
        true
    }
}
