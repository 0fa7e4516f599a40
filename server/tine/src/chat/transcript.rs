//! The chat's copy of a session, and how much of it has gone into the scrollback.

use tine_protocol::{ItemKind, ItemState, Snapshot, Update};

use super::line::Line;
use super::screen::Screen;
use super::{draw, markdown};

/// Items kept for Ctrl+O.
const KEPT: usize = 500;

#[derive(Default)]
pub struct Transcript {
    pub state: Snapshot,
    /// Items before this one are printed, and so many bytes of its own text.
    printed: usize,
    printed_text: usize,
}

impl Transcript {
    pub fn new(state: Snapshot) -> Self {
        Self { state, ..Self::default() }
    }

    /// Takes a later snapshot of the same session. False if it does not go on from what is printed.
    pub fn catch_up(&mut self, state: Snapshot) -> bool {
        let last = self.printed.checked_sub(1).map(|index| &self.state.items[index].id);
        let printed = last.map_or(Some(0), |last| Some(state.items.iter().position(|item| item.id == *last)? + 1));
        let next = |state: &Snapshot, index: usize| state.items.get(index).map(|item| item.id.clone());
        if printed.is_none_or(|printed| next(&state, printed) != next(&self.state, self.printed)) {
            self.printed_text = 0;
        }
        (self.state, self.printed) = (state, printed.unwrap_or(0));
        printed.is_some()
    }

    pub fn apply(&mut self, update: Update) {
        if let Some(removed) = &update.removed {
            let (printed, rest) = self.state.items.split_at(self.printed);
            if rest.first().is_some_and(|item| removed.contains(&item.id)) {
                self.printed_text = 0;
            }
            self.printed -= printed.iter().filter(|item| removed.contains(&item.id)).count();
        }
        self.state.apply(update);
    }

    /// Prints what can no longer change, and returns the lines of the rest.
    pub fn flush(&mut self, screen: &mut Screen) -> Vec<Line> {
        let (width, items) = (screen.width, &mut self.state.items);
        while let Some(item) = items.get(self.printed) {
            // Thinking is over once anything follows it, though it is stored only with its answer.
            let is_last = self.printed + 1 == items.len();
            let finished = item.state != ItemState::Running || item.kind == ItemKind::Thinking && !is_last;
            if item.kind == ItemKind::Answer {
                let rest = item.text.get(self.printed_text..).unwrap_or_default();
                let settled = if finished { rest.len() } else { markdown::settled(rest) };
                screen.print(draw::answer(&rest[..settled], width));
                self.printed_text += settled;
            } else if finished {
                screen.print(draw::item(item, width, false));
            }
            if !finished {
                break;
            }
            (self.printed, self.printed_text) = (self.printed + 1, 0);
        }
        self.printed -= items.drain(..self.printed.saturating_sub(KEPT)).count();
        let live = items[self.printed..].iter().enumerate().map(|(index, item)| match item.kind {
            ItemKind::Answer if index == 0 => {
                draw::answer(item.text.get(self.printed_text..).unwrap_or_default(), width)
            }
            _ => draw::item(item, width, false),
        });
        live.flat_map(|lines| lines.into_iter().chain([Line::default()])).collect()
    }

    /// Every item that it has, with nothing folded.
    pub fn unfolded(&self, width: usize) -> Vec<Line> {
        self.state
            .items
            .iter()
            .flat_map(|item| draw::item(item, width, true).into_iter().chain([Line::default()]))
            .collect()
    }
}
