//! A box of text with a cursor, and the usual keys of a shell.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use unicode_segmentation::UnicodeSegmentation;

use super::line::{Line, Style, hang};
use super::screen::Frame;

#[derive(Default)]
pub struct Input {
    pub text: String,
    /// A byte offset.
    pub cursor: usize,
}

impl Input {
    pub fn new(text: String) -> Self {
        Self { cursor: text.len(), text }
    }

    pub fn insert(&mut self, text: &str) {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        self.text.insert_str(self.cursor, &text);
        self.cursor += text.len();
    }

    pub fn before(&self) -> &str {
        &self.text[..self.cursor]
    }

    /// Deletes between the cursor and `to`.
    pub fn delete(&mut self, to: usize) {
        let range = self.cursor.min(to)..self.cursor.max(to);
        self.cursor = range.start;
        self.text.replace_range(range, "");
    }

    /// Whether Enter sends the text. With Alt or Shift, or after a backslash, it starts a new line.
    pub fn sends(&self, key: KeyEvent) -> bool {
        key.code == KeyCode::Enter && key.modifiers.is_empty() && !self.before().ends_with('\\')
    }

    fn line_start(&self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |end| end + 1)
    }

    fn line_end(&self, at: usize) -> usize {
        self.text[at..].find('\n').map_or(self.text.len(), |end| at + end)
    }

    /// The cursor's column, on the line that starts at `start`.
    fn same_column(&self, start: usize) -> usize {
        let column = self.text[self.line_start(self.cursor)..self.cursor].graphemes(true).count();
        start + self.text[start..self.line_end(start)].graphemes(true).take(column).map(str::len).sum::<usize>()
    }

    /// False if the key means nothing here, as Up does on the first line.
    pub fn key(&mut self, key: KeyEvent) -> bool {
        let (before, after) = self.text.split_at(self.cursor);
        let left = self.cursor - before.graphemes(true).next_back().map_or(0, str::len);
        let right = self.cursor + after.graphemes(true).next().map_or(0, str::len);
        let word_left = before.trim_end().trim_end_matches(|letter: char| !letter.is_whitespace()).len();
        let word_right =
            self.text.len() - after.trim_start().trim_start_matches(|letter: char| !letter.is_whitespace()).len();
        let (start, end) = (self.line_start(self.cursor), self.line_end(self.cursor));
        let (control, alt) = (key.modifiers.contains(KeyModifiers::CONTROL), key.modifiers.contains(KeyModifiers::ALT));
        match (key.code, control, alt) {
            (KeyCode::Char(letter), false, false) => self.insert(letter.encode_utf8(&mut [0; 4])),
            (KeyCode::Enter, ..) | (KeyCode::Char('j'), true, _) => {
                if key.modifiers.is_empty() {
                    self.delete(left);
                }
                self.insert("\n");
            }
            (KeyCode::Backspace, _, true) | (KeyCode::Char('w'), true, _) => self.delete(word_left),
            (KeyCode::Backspace, ..) | (KeyCode::Char('h'), true, _) => self.delete(left),
            (KeyCode::Delete, ..) | (KeyCode::Char('d'), true, _) => self.delete(right),
            (KeyCode::Char('u'), true, _) => self.delete(start),
            (KeyCode::Char('k'), true, _) => self.delete(end),
            (KeyCode::Left, false, false) | (KeyCode::Char('b'), true, _) => self.cursor = left,
            (KeyCode::Right, false, false) | (KeyCode::Char('f'), true, _) => self.cursor = right,
            (KeyCode::Left | KeyCode::Char('b'), ..) => self.cursor = word_left,
            (KeyCode::Right | KeyCode::Char('f'), ..) => self.cursor = word_right,
            (KeyCode::Home, ..) | (KeyCode::Char('a'), true, _) => self.cursor = start,
            (KeyCode::End, ..) | (KeyCode::Char('e'), true, _) => self.cursor = end,
            (KeyCode::Up, ..) if start > 0 => self.cursor = self.same_column(self.line_start(start - 1)),
            (KeyCode::Down, ..) if end < self.text.len() => self.cursor = self.same_column(end + 1),
            _ => return false,
        }
        true
    }

    /// Adds at most `height` lines around the cursor to `frame`.
    pub fn draw(&self, frame: &mut Frame, width: usize, height: usize, secret: bool) {
        // A long paste is laid out only near the cursor.
        let reach = 4 * width * height;
        let near = self.text.floor_char_boundary(self.cursor.saturating_sub(reach))
            ..self.text.ceil_char_boundary(self.cursor + reach);
        let (mut lines, mut line, mut cursor) = (Vec::new(), Line::default(), None);
        for (at, cell) in self.text[near.clone()].grapheme_indices(true).chain([(near.len(), "")]) {
            let shown = if cell == "\n" {
                ""
            } else if secret && !cell.is_empty() {
                "•"
            } else {
                cell
            };
            if line.width() + Line::new(Style::plain(), shown).width() > width - 2 {
                lines.push(std::mem::take(&mut line));
            }
            cursor = cursor.or((near.start + at >= self.cursor).then(|| (lines.len(), line.width() + 2)));
            line.push(Style::plain(), shown);
            if cell == "\n" || cell.is_empty() {
                lines.push(std::mem::take(&mut line));
            }
        }
        let (row, column) = cursor.unwrap_or_default();
        let first = (row + 1).saturating_sub(height.max(1));
        frame.cursor = Some((frame.lines.len() + row - first, column));
        frame.lines.extend(hang(
            Line::new(Style::accent(), "> "),
            lines.into_iter().skip(first).take(height.max(1)).collect(),
        ));
    }
}
