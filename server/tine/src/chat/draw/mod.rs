//! What the chat shows, as ratatui's lines. Nothing here touches the terminal.

pub mod ansi;
pub mod context;
pub mod diff;
mod highlight;
pub mod item;
pub mod links;
pub mod markdown;
mod table;
pub mod text;
pub mod theme;

use std::path::Path;
use std::sync::Arc;

use ratatui::widgets::{HighlightSpacing, List, ListState, StatefulWidget};
use text::{Line, hang, line, paragraph, span, wrap};
use theme::{ACCENT, BAD, DIM, PLAIN, Theme};
use tine_protocol::Action;

/// What lines are drawn for.
#[derive(Clone)]
pub struct Page {
    pub width: usize,
    pub theme: Theme,
    /// Where relative paths start.
    pub folder: Arc<Path>,
}

impl Page {
    pub fn indented(&self, columns: usize) -> Self {
        Self { width: self.width.saturating_sub(columns).max(4), ..self.clone() }
    }
}

pub fn answer(text: &str, page: &Page) -> Vec<Line> {
    hang(span(PLAIN, "  "), markdown::render(text, &page.indented(2)))
}

pub fn error(text: &str, page: &Page) -> Vec<Line> {
    hang(span(BAD, "✗ "), links::paragraph(BAD, text, &page.indented(2)))
}

/// Buttons, as the commands that take them.
pub fn actions(actions: &[Action], page: &Page) -> Vec<Line> {
    let lines = |action: &Action| {
        wrap(line(DIM, &format!("{}: ", action.label)) + span(ACCENT, &action.command), page.width - 2)
    };
    hang(span(PLAIN, "  "), actions.iter().flat_map(lines).collect())
}

pub fn rule(title: &str, width: usize) -> Line {
    let start =
        if title.is_empty() { Line::default() } else { text::clip(line(ACCENT, &format!("── {title} ")), width) };
    let rest = "─".repeat(width.saturating_sub(start.width()));
    start + span(DIM, &rest)
}

/// Says which keys work.
pub fn hint(text: &str, width: usize) -> Vec<Line> {
    paragraph(DIM, text, width)
}

/// The rows around the selected one that fit in `height`.
pub fn list(rows: Vec<Line>, selected: usize, width: usize, height: usize) -> Vec<Line> {
    let height = height.max(1).min(rows.len());
    let list = List::new(rows.into_iter().map(|row| text::clip(row, width - 2)))
        .highlight_symbol(line(ACCENT, "❯ "))
        .highlight_style(theme::BOLD)
        .highlight_spacing(HighlightSpacing::Always)
        .scroll_padding(1);
    let mut state = ListState::default().with_selected(Some(selected));
    text::rendered(width, height, |area, buffer| list.render(area, buffer, &mut state))
}
