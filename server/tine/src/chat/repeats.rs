//! Keeps a key that is held down, pressed twice or meant for a prompt from answering an approval that was not read.

use std::time::{Duration, Instant};

/// Longer than a keyboard waits before it repeats a key, and than a typist waits between two keys.
pub const PAUSE: Duration = Duration::from_millis(700);

#[derive(Default)]
pub struct Repeats {
    /// What was typed for the last answer of this turn.
    last_answer: Option<String>,
    /// When the approval appeared, or Enter was last pressed.
    since: Option<Instant>,
}

impl Repeats {
    /// Starts the pause again.
    pub fn restart(&mut self) {
        self.since = Some(Instant::now());
    }

    /// Whether Enter after `typed` is an answer. It is one only after a pause if it comes alone, after the same key as
    /// before, or while there is a draft, whose last letter that key may be.
    pub fn admits(&mut self, typed: &str, has_draft: bool) -> bool {
        let is_doubtful = has_draft || typed.is_empty() || self.last_answer.as_deref() == Some(typed);
        let is_early = self.since.is_some_and(|since| since.elapsed() < PAUSE);
        self.restart();
        if is_doubtful && is_early {
            return false;
        }
        self.last_answer = Some(typed.to_owned());
        true
    }
}
