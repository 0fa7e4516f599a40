//! Ctrl+O: the conversation with nothing folded, on the whole screen.

use std::ops::Range;

use crossterm::event::{KeyCode, KeyEvent};

use super::Step;
use crate::chat::draw::Page;
use crate::chat::draw::text::{Line, clip, line, restyle, span};
use crate::chat::draw::theme::{ACCENT, DIM, PLAIN};
use crate::chat::input::{Input, is_control};
use crate::chat::screen::Frame;
use crate::chat::scrollback::Draw;

const KEYS: &str = "↑↓ PgUp PgDn scroll · / search · n N next, previous · Esc close";

pub struct Pager {
    content: Draw,
    /// The content at this width.
    width: usize,
    lines: Vec<Line>,
    /// The first line in view, and how many are.
    top: usize,
    height: usize,
    /// Present while a search is being typed.
    query: Option<Input>,
    wanted: String,
    hits: Vec<Hit>,
    current: usize,
}

/// A match is in several parts if it was wrapped. Each is a line's index, and bytes of its text.
type Hit = Vec<(usize, Range<usize>)>;

impl Pager {
    /// It opens at its end.
    pub fn new(content: Draw) -> Self {
        let top = usize::MAX;
        Self {
            content,
            width: 0,
            lines: Vec::new(),
            top,
            height: 1,
            query: None,
            wanted: String::new(),
            hits: Vec::new(),
            current: 0,
        }
    }

    pub fn paste(&mut self, text: &str) {
        if let Some(query) = &mut self.query {
            query.insert(text.trim());
        }
    }

    pub fn key(&mut self, key: KeyEvent) -> Step {
        if let Some(mut query) = self.query.take() {
            match key.code {
                KeyCode::Esc => {}
                KeyCode::Enter => self.search(query.text()),
                _ => {
                    query.key(key);
                    self.query = Some(query);
                }
            }
            return Step::Stay;
        }
        match key.code {
            KeyCode::Esc | KeyCode::Char('q' | 'o') => return Step::Close,
            KeyCode::Char('/') => self.query = Some(Input::default()),
            KeyCode::Char('n') => self.go_to_hit(self.current + 1),
            KeyCode::Char('N') => self.go_to_hit((self.current + self.hits.len()).saturating_sub(1)),
            KeyCode::Up | KeyCode::Char('k') => self.top = self.top.saturating_sub(1),
            KeyCode::Down | KeyCode::Char('j') => self.top = self.top.saturating_add(1),
            KeyCode::PageUp | KeyCode::Char('b') => self.top = self.top.saturating_sub(self.height),
            KeyCode::PageDown | KeyCode::Char(' ' | 'f') => self.top = self.top.saturating_add(self.height),
            KeyCode::Home | KeyCode::Char('g') => self.top = 0,
            KeyCode::End | KeyCode::Char('G') => self.top = self.lines.len(),
            _ if is_control(key, 'u') => self.top = self.top.saturating_sub(self.height / 2),
            _ if is_control(key, 'd') => self.top = self.top.saturating_add(self.height / 2),
            _ => {}
        }
        Step::Stay
    }

    /// Goes to the first match from the top of the view on, or else to the last one above it.
    fn search(&mut self, wanted: String) {
        self.wanted = wanted;
        self.hits = find(&self.lines, &self.wanted);
        let above = self.hits.partition_point(|hit| hit[0].0 < self.top);
        self.go_to_hit(above.min(self.hits.len().saturating_sub(1)));
    }

    fn go_to_hit(&mut self, index: usize) {
        if !self.hits.is_empty() {
            self.current = index % self.hits.len();
            self.top = self.hits[self.current][0].0.saturating_sub(self.height / 2);
        }
    }

    /// `height` lines, and its line of keys.
    pub fn draw(&mut self, page: &Page, height: usize) -> Frame {
        if page.width != self.width {
            self.width = page.width;
            self.lines = (self.content)(page);
            self.hits = find(&self.lines, &self.wanted);
        }
        self.height = height;
        self.top = self.top.min(self.lines.len().saturating_sub(height));
        let view = self.top..self.lines.len().min(self.top + height);
        let mut lines = self.lines[view.clone()].to_vec();
        for (index, hit) in self.hits.iter().enumerate() {
            let style = if index == self.current { PLAIN.reversed().bold().yellow() } else { PLAIN.reversed() };
            for (row, bytes) in hit.iter().filter(|(row, _)| view.contains(row)) {
                restyle(&mut lines[row - view.start], bytes.clone(), style);
            }
        }
        lines.resize(height, Line::default());
        let mut frame = Frame::from(lines);
        if let Some(query) = &self.query {
            frame.append(query.draw(page.width, 1));
            return frame;
        }
        let place = match self.hits.len() {
            _ if self.wanted.is_empty() => format!("{}/{}", view.end, self.lines.len()),
            0 => "No match".to_owned(),
            all => format!("Match {} of {all}", self.current + 1),
        };
        frame.lines.push(clip(line(ACCENT, &place) + span(DIM, &format!(" · {KEYS}")), page.width));
        frame
    }
}

/// Case and spaces do not count, so a match is found wherever its line was wrapped.
fn find(lines: &[Line], wanted: &str) -> Vec<Hit> {
    let lower = |letter: char| letter.to_lowercase().next().unwrap_or(letter);
    let wanted: Vec<_> = wanted.chars().filter(|letter| !letter.is_whitespace()).map(lower).collect();
    if wanted.is_empty() {
        return Vec::new();
    }
    let mut letters = Vec::new();
    for (row, line) in lines.iter().enumerate() {
        let text = line.to_string();
        letters.extend(
            text.char_indices().filter(|(_, letter)| !letter.is_whitespace()).map(|(at, letter)| (row, at, letter)),
        );
    }
    let matches = letters
        .windows(wanted.len())
        .filter(|found| found.iter().map(|(.., letter)| lower(*letter)).eq(wanted.iter().copied()));
    let part = |letters: &[(usize, usize, char)]| {
        let (row, start, _) = letters[0];
        let (_, last, letter) = letters[letters.len() - 1];
        (row, start..last + letter.len_utf8())
    };
    matches.map(|found| found.chunk_by(|one, next| one.0 == next.0).map(part).collect()).collect()
}
