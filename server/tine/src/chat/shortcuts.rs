//! The keys, as `?` lists them.

use ratatui::layout::Constraint;
use ratatui::widgets::{Row, Table, Widget};

use super::draw::text::{Line, line, rendered};
use super::draw::theme::{ACCENT, DIM};

const KEYS: &[(&str, &str)] = &[
    ("/", "commands; /help lists all"),
    ("@", "attach a file"),
    ("!", "run a shell command"),
    ("Ctrl+J", "new line, or Shift+Enter"),
    ("↑ ↓", "earlier prompts"),
    ("Ctrl+R", "search earlier prompts"),
    ("Ctrl+G", "write in your editor"),
    ("Ctrl+V", "paste an image"),
    ("Ctrl+W U K", "delete word, start, end"),
    ("Ctrl+Y", "yank it back"),
    ("Ctrl+_", "undo"),
    ("Esc", "stop the turn"),
    ("Esc Esc", "clear, or rewind"),
    ("Shift+Tab", "next permission mode"),
    ("Ctrl+O", "read and search it all"),
    ("Ctrl+B", "command to the background"),
    ("Ctrl+L", "clear the screen"),
    ("Ctrl+C", "stop or clear; twice exits"),
    ("Ctrl+Z", "suspend"),
    ("Ctrl+D", "exit"),
];
const KEY_WIDTH: u16 = 11;
const MEANING_WIDTH: u16 = 26;

/// In as many columns as fit.
pub fn draw(width: usize) -> Vec<Line> {
    let columns = (width / usize::from(KEY_WIDTH + MEANING_WIDTH + 2)).clamp(1, 3);
    let height = KEYS.len().div_ceil(columns);
    let row = |first: usize| {
        let keys = KEYS.iter().skip(first).step_by(height);
        Row::new(keys.flat_map(|(key, meaning)| [line(ACCENT, key), line(DIM, meaning)]))
    };
    let widths = [KEY_WIDTH, MEANING_WIDTH].repeat(columns).into_iter().map(Constraint::Length);
    let table = Table::new((0..height).map(row), widths);
    rendered(width, height, |area, buffer| table.render(area, buffer))
}
