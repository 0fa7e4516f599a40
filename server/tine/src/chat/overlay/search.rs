//! Ctrl+R: finding an earlier prompt.

use crossterm::event::{KeyCode, KeyEvent};

use super::{Step, moved};
use crate::chat::draw;
use crate::chat::draw::text::line;
use crate::chat::draw::theme::{BOLD, DIM, PLAIN};
use crate::chat::input::{Input, is_control};
use crate::chat::screen::Frame;

const ROWS: usize = 8;

pub struct Search {
    /// Newest first, each in lower case and as it was typed.
    entries: Vec<(String, String)>,
    query: Input,
    selected: usize,
}

impl Search {
    pub fn new(entries: Vec<String>) -> Self {
        let entries = entries.into_iter().map(|entry| (entry.to_lowercase(), entry)).collect();
        Self { entries, query: Input::default(), selected: 0 }
    }

    /// Those that hold every word of the query.
    fn matching(&self) -> Vec<&str> {
        let query = self.query.text().to_lowercase();
        let matches = |(lower, _): &&(String, String)| query.split_whitespace().all(|word| lower.contains(word));
        self.entries.iter().filter(matches).map(|(_, entry)| entry.as_str()).collect()
    }

    pub fn paste(&mut self, text: &str) {
        self.query.insert(text.trim());
        self.selected = 0;
    }

    pub fn key(&mut self, key: KeyEvent) -> Step {
        let key = if is_control(key, 'r') { KeyCode::Down.into() } else { key };
        let found = self.matching();
        match (key.code, found.get(self.selected)) {
            (KeyCode::Enter | KeyCode::Tab, Some(entry)) => return Step::Recall((*entry).to_owned()),
            (KeyCode::Enter | KeyCode::Esc, _) => return Step::Close,
            _ => {}
        }
        if let Some(to) = moved(self.selected, found.len(), key) {
            self.selected = to;
        } else if self.query.key(key) {
            self.selected = 0;
        }
        Step::Stay
    }

    pub fn draw(&self, width: usize, height: usize) -> Frame {
        let mut frame = Frame::from(vec![line(BOLD, "Earlier prompts in this project")]);
        frame.append(self.query.draw(width, 1));
        let row = |entry: &str| line(PLAIN, &entry[..entry.floor_char_boundary(4 * width)]);
        let rows: Vec<_> = self.matching().into_iter().map(row).collect();
        if rows.is_empty() {
            frame.lines.push(line(DIM, "  None."));
        }
        frame.lines.extend(draw::list(rows, self.selected, width, ROWS.min(height - 1)));
        frame.lines.extend(draw::hint("Ctrl+R or ↑↓ move · Enter puts it in the input · Esc cancel", width));
        frame
    }
}
