//! What has been printed, kept so that the part of it that is on the screen can be drawn again at another width.

use std::collections::VecDeque;

use url::Url;

use super::draw::text::Line;
use super::draw::{Page, links};

/// More than any screen holds.
const KEPT_BLOCKS: usize = 200;
/// A page on which no link is wrapped.
const UNWRAPPED: usize = 2_000;

/// Draws something for a page of any width.
pub type Draw = Box<dyn Fn(&Page) -> Vec<Line>>;

struct Block {
    draw: Draw,
    /// The lines of it that the terminal has.
    lines: Vec<Printed>,
    /// Present if its start has scrolled off and its end was erased: how many letters that end had.
    erased: Option<usize>,
}

#[derive(Clone, Copy)]
struct Printed {
    width: usize,
    /// Unlike its width and its number, the letters before a line's end say where it is in a block of any width.
    letters: usize,
}

/// Lines to print, with where each of their links leads.
#[derive(Default)]
pub struct Output {
    pub lines: Vec<Line>,
    pub targets: Vec<Option<Url>>,
}

#[derive(Default)]
pub struct Scrollback {
    printed: VecDeque<Block>,
    waiting: VecDeque<Block>,
}

/// The rows that the terminal folds a line of this width into.
pub fn rows(width: usize, columns: usize) -> usize {
    width.div_ceil(columns).max(1)
}

fn letters(line: &Line) -> usize {
    line.iter().flat_map(|span| span.content.chars()).filter(|letter| letter.is_alphanumeric()).count()
}

impl Scrollback {
    pub fn push(&mut self, draw: Draw) {
        self.waiting.push_back(Block { draw, lines: Vec::new(), erased: None });
    }

    /// Something else has written to the terminal, so what was printed is no longer where it was.
    pub fn forget(&mut self) {
        self.printed.clear();
    }

    /// The blocks that wait, each with a blank line after it. They now count as printed.
    pub fn take_output(&mut self, page: &Page) -> Output {
        let mut output = Output::default();
        while let Some(mut block) = self.waiting.pop_front() {
            let mut lines = (block.draw)(page);
            if lines.is_empty() {
                continue;
            }
            let mut targets = Vec::new();
            if lines.iter().flat_map(|line| &line.spans).any(links::is_link) {
                let unwrapped = (block.draw)(&Page { width: UNWRAPPED, ..page.clone() });
                targets = links::targets(&lines, &unwrapped, &page.folder);
            }
            if let Some(erased) = block.erased.take() {
                let scrolled_off: Vec<_> = lines.drain(..start_of_last(&lines, erased)).collect();
                targets.drain(
                    ..scrolled_off.iter().flat_map(|line| &line.spans).filter(|span| links::is_link(span)).count(),
                );
            }
            lines.push(Line::default());
            block.lines.extend(lines.iter().map(|line| Printed { width: line.width(), letters: letters(line) }));
            output.lines.extend(lines);
            output.targets.extend(targets);
            self.printed.push_back(block);
        }
        self.printed.drain(..self.printed.len().saturating_sub(KEPT_BLOCKS));
        output
    }

    /// Makes the last `room` rows wait to be printed again. Returns how many rows that is, for the caller to erase.
    pub fn take_back(&mut self, room: usize, columns: usize) -> usize {
        let mut taken = 0;
        while taken < room
            && let Some(mut block) = self.printed.pop_back()
        {
            let mut erased = 0;
            while taken < room
                && let Some(line) = block.lines.pop()
            {
                erased += line.letters;
                taken += rows(line.width, columns);
            }
            if taken > room {
                // The first rows of that line have scrolled off.
                block.lines.push(Printed { width: (taken - room) * columns, letters: 0 });
            }
            block.erased = (!block.lines.is_empty()).then_some(erased);
            self.waiting.push_front(block);
        }
        taken.min(room)
    }
}

/// The index of the line from which on there are at least `wanted` letters.
fn start_of_last(lines: &[Line], wanted: usize) -> usize {
    let mut start = lines.len();
    let mut found = 0;
    while found < wanted && start > 0 {
        start -= 1;
        found += letters(&lines[start]);
    }
    start
}
