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
        let state = &mut self.state;
        for id in update.removed.unwrap_or_default() {
            if let Some(index) = state.items.iter().rposition(|item| item.id == id) {
                state.items.remove(index);
                self.printed_text *= usize::from(index != self.printed);
                self.printed -= usize::from(index < self.printed);
            }
        }
        for item in update.items.unwrap_or_default() {
            match state.items.iter_mut().rfind(|old| old.id == item.id) {
                Some(old) => *old = item,
                None => state.items.push(item),
            }
        }
        for delta in update.deltas.unwrap_or_default() {
            state.items.iter_mut().filter(|item| item.id == delta.id).for_each(|item| item.text.push_str(&delta.text));
        }
        for marked in update.marked.unwrap_or_default() {
            state
                .items
                .iter_mut()
                .filter(|item| item.id == marked.id)
                .for_each(|item| item.marks.clone_from(&marked.marks));
        }
        macro_rules! replace {
            ($($field:ident),*) => {$(if let Some(new) = update.$field { state.$field = new })*};
        }
        replace!(status, activity, session, gauge, todos, queue, approvals);
        state.seq = update.seq;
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
