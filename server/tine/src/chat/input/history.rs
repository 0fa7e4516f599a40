//! What was typed before. Prompts come from the logs, and nothing is stored here.

use std::collections::HashSet;

use tine_session::Result;

use super::draft::{Draft, is_command};

#[derive(Default)]
pub struct History {
    /// What has been typed or shown since the chat came to this session, oldest first.
    recent: Vec<String>,
    browsing: Option<Browsing>,
}

struct Browsing {
    /// The draft that was there, then the history from its newest entry on.
    entries: Vec<String>,
    shown: usize,
}

impl History {
    pub fn add(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.recent.push(text.to_owned());
        }
        self.browsing = None;
    }

    /// The prompts of the session that is left are in its log, and are to go if it is deleted.
    pub fn leave_session(&mut self) {
        self.recent.retain(|entry| is_command(entry));
        self.browsing = None;
    }

    /// Each entry once, newest first.
    pub fn entries(&self, logged: Vec<String>) -> Vec<String> {
        let mut seen = HashSet::new();
        self.recent.iter().rev().cloned().chain(logged).filter(|entry| seen.insert(entry.clone())).collect()
    }

    /// Shows the entry before or after the present one.
    pub fn step(&mut self, back: bool, draft: &mut Draft, logged: impl FnOnce() -> Result<Vec<String>>) -> Result<()> {
        let mut browsing = match self.browsing.take() {
            Some(browsing) => browsing,
            None if back => {
                Browsing { entries: [vec![draft.input.text()], self.entries(logged()?)].concat(), shown: 0 }
            }
            None => return Ok(()),
        };
        browsing.shown = if back { (browsing.shown + 1).min(browsing.entries.len() - 1) } else { browsing.shown - 1 };
        draft.set_text(&browsing.entries[browsing.shown]);
        self.browsing = (browsing.shown > 0).then_some(browsing);
        Ok(())
    }
}
