//! A command's menu, with the diff of the selected row.

use crossterm::event::{KeyCode, KeyEvent};
use tine_protocol::{Menu, MenuRow, SessionId};

use super::{Step, moved};
use crate::chat::draw::diff::Diff;
use crate::chat::draw::text::{Line, line, paragraph, span};
use crate::chat::draw::theme::{BAD, BOLD, DIM, PLAIN};
use crate::chat::draw::{self, Page};
use crate::chat::input::Input;

pub struct MenuView {
    menu: Menu,
    session: SessionId,
    filter: Input,
    /// Among the rows that match.
    selected: usize,
}

impl MenuView {
    pub fn new(menu: Menu, session: SessionId) -> Self {
        Self { menu, session, filter: Input::default(), selected: 0 }
    }

    fn matching(&self) -> Vec<&MenuRow> {
        let wanted = self.filter.text().to_lowercase();
        self.menu.rows.iter().filter(|row| row.label.to_lowercase().contains(&wanted)).collect()
    }

    pub fn key(&mut self, key: KeyEvent) -> Step {
        let rows = self.matching();
        match (key.code, rows.get(self.selected)) {
            (KeyCode::Esc, _) => return Step::Close,
            (KeyCode::Enter, row) => return row.map_or(Step::Stay, |row| Step::command(&self.session, &row.command)),
            _ => {}
        }
        if let Some(to) = moved(self.selected, rows.len(), key) {
            self.selected = to;
        } else if self.filter.key(key) {
            self.selected = self.matching().iter().position(|row| !row.is_destructive()).unwrap_or(0);
        }
        Step::Stay
    }

    pub fn draw(&self, page: &Page, height: usize) -> Vec<Line> {
        let rows = self.matching();
        let diff = rows.get(self.selected).and_then(|row| row.diff.as_deref());
        let diff = diff.map(|diff| Diff::parse(diff).draw(page, height)).unwrap_or_default();
        let row = |row: &&MenuRow| {
            let description = span(DIM, &format!("  {}", row.description.as_deref().unwrap_or_default()));
            line(if row.is_destructive() { BAD } else { PLAIN }, &row.label) + description
        };
        let list_height = height - diff.len().min(height / 2);
        let list = draw::list(rows.iter().map(row).collect(), self.selected, page.width, list_height);
        let room = height.saturating_sub(list.len());
        let mut lines = paragraph(BOLD, &format!("{}  {}", self.menu.title, self.filter.text()), page.width);
        lines.extend(list);
        lines.extend(diff.into_iter().take(room));
        lines.extend(draw::hint("↑↓ move · Enter pick · type to filter · Esc cancel", page.width));
        lines
    }
}
