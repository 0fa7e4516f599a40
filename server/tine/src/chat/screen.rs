//! The terminal. Finished lines go into its own scrollback; only the few below them are ever redrawn.

use std::io::{self, Write};

use base64::Engine;
use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use crossterm::style::{PrintStyledContent, StyledContent};
use crossterm::terminal::{self, BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate};
use crossterm::{cursor, execute, queue};

use super::line::Line;

/// The lines at the bottom, and where the cursor stands in them.
#[derive(Clone, Default, PartialEq)]
pub struct Frame {
    pub lines: Vec<Line>,
    /// Row and column.
    pub cursor: Option<(usize, usize)>,
}

pub struct Screen {
    pub width: usize,
    pub height: usize,
    finished: Vec<Line>,
    shown: Frame,
    /// Output that takes no room: a bell, or text for the clipboard.
    signals: String,
    color: bool,
}

fn claim() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(io::stdout(), EnableBracketedPaste)
}

/// A terminal that has gone needs no restoring.
fn restore() {
    _ = execute!(io::stdout(), DisableBracketedPaste, cursor::Show);
    _ = terminal::disable_raw_mode();
}

impl Screen {
    pub fn open() -> io::Result<Self> {
        let color = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let (finished, shown, signals) = Default::default();
        let mut screen = Self { width: 0, height: 0, finished, shown, signals, color };
        screen.resize(terminal::size()?);
        claim()?;
        Ok(screen)
    }

    /// The last column stays empty, since terminals differ on what writing there does.
    pub fn resize(&mut self, size: (u16, u16)) {
        let (columns, rows) = if size.0 == 0 { (80, 24) } else { size };
        (self.width, self.height) = (usize::from(columns).max(9) - 1, usize::from(rows).max(4));
    }

    /// Adds a block to the scrollback, with a blank line after it.
    pub fn print(&mut self, lines: Vec<Line>) {
        if !lines.is_empty() {
            self.finished.extend(lines.into_iter().chain([Line::default()]));
        }
    }

    pub fn ring(&mut self) {
        self.signals.push('\x07');
    }

    /// Through the terminal (OSC 52), which also works over SSH.
    pub fn copy(&mut self, text: &str) {
        self.signals.push_str(&format!("\x1b]52;c;{}\x07", base64::prelude::BASE64_STANDARD.encode(text)));
    }

    pub fn draw(&mut self, mut frame: Frame) -> io::Result<()> {
        let over = frame.lines.len().saturating_sub(self.height).min(frame.cursor.map_or(usize::MAX, |(row, _)| row));
        frame.lines = frame.lines.into_iter().skip(over).take(self.height).map(|line| line.clip(self.width)).collect();
        frame.cursor = frame.cursor.map(|(row, column)| (row - over, column.min(self.width)));
        if frame == self.shown && self.finished.is_empty() && self.signals.is_empty() {
            return Ok(());
        }
        let mut out = std::mem::take(&mut self.signals).into_bytes();
        queue!(out, BeginSynchronizedUpdate, cursor::Hide)?;
        up(&mut out, self.rows_above_cursor())?;
        // Clearing from the first column of the first row makes some terminals save the screen to their scrollback.
        queue!(
            out,
            Clear(ClearType::CurrentLine),
            cursor::MoveRight(1),
            Clear(ClearType::FromCursorDown),
            cursor::MoveToColumn(0)
        )?;
        let blank = [Line::default()];
        let live = if frame.lines.is_empty() { &blank[..] } else { &frame.lines };
        for (index, line) in self.finished.iter().chain(live).enumerate() {
            if index > 0 {
                out.extend(b"\r\n");
            }
            for (style, text) in &line.0 {
                let mut style = style.0;
                style.foreground_color = style.foreground_color.filter(|_| self.color);
                queue!(out, PrintStyledContent(StyledContent::new(style, text)))?;
            }
        }
        if let Some((row, column)) = frame.cursor {
            up(&mut out, live.len() - 1 - row)?;
            queue!(out, cursor::MoveToColumn(column as u16), cursor::Show)?;
        }
        queue!(out, EndSynchronizedUpdate)?;
        self.finished.clear();
        self.shown = frame;
        io::stdout().write_all(&out).and_then(|()| io::stdout().flush())
    }

    /// A terminal that has become narrower has folded the lines that it shows.
    fn rows_above_cursor(&self) -> usize {
        let lines = &self.shown.lines;
        let last = (lines.len().saturating_sub(1), lines.last().map_or(0, Line::width));
        let (row, column) = self.shown.cursor.unwrap_or(last);
        let columns = self.width + 1;
        lines[..row].iter().map(|line| line.width().div_ceil(columns).max(1)).sum::<usize>() + column / columns
    }

    /// Lends the terminal to something else, such as the user's editor or their shell.
    pub fn lend<T>(&mut self, borrower: impl FnOnce() -> T) -> io::Result<T> {
        self.draw(Frame::default())?;
        restore();
        let result = borrower();
        self.resize(terminal::size()?);
        claim().map(|()| result)
    }
}

fn up(out: &mut Vec<u8>, rows: usize) -> io::Result<()> {
    queue!(out, cursor::MoveToColumn(0))?;
    if rows > 0 { queue!(out, cursor::MoveUp(rows as u16)) } else { Ok(()) }
}

impl Drop for Screen {
    fn drop(&mut self) {
        _ = self.draw(Frame::default());
        restore();
    }
}
