//! What a terminal would show of a command's output: no escape sequences, and only the last state of a redrawn line.
//!
//! Unlike a real terminal it wraps no line, and clearing the screen erases nothing.

use std::collections::VecDeque;

/// How far up the cursor can go.
const MAX_ROWS: usize = 200;
/// A longer line can no longer be redrawn.
const MAX_ROW_BYTES: usize = 16 << 10;
/// How far right an escape sequence can move the cursor.
const MAX_COLUMN: usize = 500;

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Text,
    Escape,
    /// After `ESC [`, with its first number so far.
    Control {
        number: usize,
        is_first: bool,
    },
    /// A window title, a link's address or the like.
    Hidden,
}

#[derive(Default)]
pub(super) struct Screen {
    state: State,
    above: VecDeque<String>,
    /// The cursor's row, up to the cursor.
    left: String,
    /// The rest of that row, last character first.
    right: Vec<char>,
    /// Nearest last.
    below: Vec<String>,
    /// Text that can no longer change.
    settled: String,
    has_overwritten: bool,
}

/// For output that was stored with its escape sequences, as that of an imported session may be.
pub fn as_on_a_terminal(output: &str) -> String {
    let mut screen = Screen::default();
    screen.push(output) + &screen.text()
}

impl Screen {
    /// Returns the text that can no longer change.
    pub fn push(&mut self, text: &str) -> String {
        for character in text.chars() {
            self.state = self.step(character);
        }
        std::mem::take(&mut self.settled)
    }

    /// The text that may still change.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for row in &self.above {
            text.extend([row, "\n"]);
        }
        text.push_str(&self.left);
        text.extend(self.right.iter().rev());
        for row in self.below.iter().rev() {
            text.extend(["\n", row]);
        }
        text
    }

    /// The same, and leaves the screen empty.
    pub fn take(&mut self) -> String {
        let text = self.text();
        self.above.clear();
        self.left.clear();
        self.right.clear();
        self.below.clear();
        text
    }

    /// Whether a character was written over another since this was last asked.
    pub fn take_has_overwritten(&mut self) -> bool {
        std::mem::take(&mut self.has_overwritten)
    }

    fn step(&mut self, character: char) -> State {
        match (self.state, character) {
            (_, '\x1b') => return State::Escape,
            // It also ends a sequence, so a broken one hides no more than the rest of its line.
            (_, '\n') => self.next_line(),
            (_, '\x07') | (State::Text, '\x0e' | '\x0f') => {}
            (State::Hidden, _) => return State::Hidden,
            (_, '\r') => self.move_to(0),
            (State::Escape, '[') => return State::Control { number: 0, is_first: true },
            (State::Escape, ']' | 'P' | 'X' | '^' | '_') => return State::Hidden,
            (State::Escape, ' '..='/') => return State::Escape,
            (State::Escape, 'M') => self.control('A', 1),
            (State::Escape, '0'..='~') => {}
            (State::Control { number, is_first: true }, '0'..='9') => {
                let digit = character as usize - '0' as usize;
                return State::Control { number: (number * 10 + digit).min(MAX_COLUMN), is_first: true };
            }
            (State::Control { number, .. }, ' '..='?') => return State::Control { number, is_first: false },
            (State::Control { number, .. }, '@'..='~') => self.control(character, number),
            (_, '\x08') => self.right.extend(self.left.pop()),
            _ => self.write(character),
        }
        State::Text
    }

    fn write(&mut self, character: char) {
        self.left.push(character);
        self.has_overwritten |= self.right.pop().is_some_and(|old| old != character);
        if self.left.len() > MAX_ROW_BYTES {
            let text = self.take();
            self.settled.push_str(&text);
        }
    }

    fn control(&mut self, action: char, number: usize) {
        let count = number.max(1);
        match action {
            'A' => self.keeping_column(|screen| screen.up(count)),
            'B' => self.keeping_column(|screen| screen.down(count)),
            'C' => self.move_to(self.column() + count),
            'D' => self.move_to(self.column().saturating_sub(count)),
            'E' => self.down(count),
            'F' => self.up(count),
            'G' => self.move_to(count - 1),
            'H' | 'f' => self.start_page(),
            'J' if number == 0 => {
                self.right.clear();
                self.below.clear();
            }
            'K' => self.erase_in_row(number),
            _ => {}
        }
    }

    fn erase_in_row(&mut self, part: usize) {
        if part != 1 {
            self.right.clear();
        }
        if part != 0 {
            // Programs erase a row to write it anew, so the blanks before the cursor are not worth keeping.
            self.left.clear();
        }
    }

    /// Where the screen's top is cannot be known, so what is drawn from there goes below all else.
    fn start_page(&mut self) {
        self.down(self.below.len());
        if !self.right.is_empty() {
            self.next_line();
        }
    }

    fn column(&self) -> usize {
        self.left.chars().count()
    }

    fn move_to(&mut self, column: usize) {
        let now = self.column();
        for _ in column..now {
            self.right.extend(self.left.pop());
        }
        for _ in now..column.min(MAX_COLUMN) {
            self.left.push(self.right.pop().unwrap_or(' '));
        }
    }

    fn keeping_column(&mut self, change_row: impl FnOnce(&mut Self)) {
        let column = self.column();
        change_row(self);
        self.move_to(column.min(self.right.len()));
    }

    /// Puts the cursor at the start of `row`, and returns the row that it leaves.
    fn enter(&mut self, row: &str) -> String {
        let mut old = std::mem::take(&mut self.left);
        old.extend(self.right.drain(..).rev());
        self.right.extend(row.chars().rev());
        old
    }

    fn up(&mut self, count: usize) {
        for _ in 0..count {
            let Some(row) = self.above.pop_back() else { break };
            let old = self.enter(&row);
            self.below.push(old);
        }
        self.move_to(0);
    }

    fn down(&mut self, count: usize) {
        for _ in 0..count.min(self.below.len()) {
            self.next_line();
        }
        self.move_to(0);
    }

    fn next_line(&mut self) {
        let row = self.below.pop().unwrap_or_default();
        let old = self.enter(&row);
        self.above.push_back(old);
        if self.above.len() > MAX_ROWS
            && let Some(top) = self.above.pop_front()
        {
            self.settled.extend([&top, "\n"]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A sequence may be split between any two reads.
    fn shown(output: &str) -> String {
        let mut screen = Screen::default();
        let settled: String = output.chars().map(|character| screen.push(&character.to_string())).collect();
        settled + &screen.take()
    }

    #[test]
    fn only_what_a_terminal_shows_is_left() {
        for (output, expected) in [
            ("\x1b[1;38;5;196mred\x1b(B\x1b[m\x1b[K\x1b[?25h\n", "red\n"),
            ("\x1b]0;title\x07\x1b]8;;file:///a\x1b\\link\x1b]8;;\x1b\\", "link"),
            ("10%\r50%\r100%\nwarning\n1%\r完成\r", "100%\nwarning\n完成"),
            ("a long line\r\x1b[Kshort\n", "short\n"),
            ("old\x1b[2K\x1b[1Gnew", "new"),
            ("a 1\nb 1\n\x1b[2Aa 2\nb 2\n", "a 2\nb 2\n"),
            ("a 1\nb 1\n\x1b[2A\x1b[2Ka 2\r\x1b[2Bend", "a 2\nb 1\nend"),
            ("kept\na\nb\n\x1b[2F\x1b[Jc\n", "kept\nc\n"),
            ("wait |\x08/\x08done _\x08x", "wait done x"),
            ("one\r\n\r\n\ttwo\r\r\n", "one\n\n\ttwo\n"),
            ("error\x1b[H\x1b[2J\x1b[3Jagain", "error\nagain"),
            ("\x1b]never ended\nnext\0", "\nnext\0"),
        ] {
            assert_eq!(shown(output), expected, "{output:?}");
        }
    }

    #[test]
    fn plain_text_of_any_size_is_unchanged() {
        let text = format!("{}{}\nend", "line \n".repeat(3 * MAX_ROWS), "é".repeat(2 * MAX_ROW_BYTES));
        assert_eq!(shown(&text), text);
    }
}
