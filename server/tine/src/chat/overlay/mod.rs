//! What takes the input box's place for a moment: a menu, a question, a pager or a side answer.

pub mod menu;
pub mod pager;
pub mod picker;
pub mod search;

use crossterm::event::{KeyCode, KeyEvent};
use menu::MenuView;
use pager::Pager;
use picker::Picker;
use search::Search;
use tine_protocol::{AnswerParams, Aside, Field, SessionId};

use super::draw::text::paragraph;
use super::draw::theme::BOLD;
use super::draw::{self, Page};
use super::input::Input;
use super::screen::Frame;

pub enum Overlay {
    Menu(Box<MenuView>),
    Ask(Box<Ask>),
    Pager(Box<Pager>),
    Picker(Box<Picker>),
    Search(Box<Search>),
    Aside { aside: Aside, session: SessionId },
}

pub struct Ask {
    pub field: Field,
    pub input: Input,
    then: Step,
    cancel: Step,
}

/// What a key in an overlay leads to.
pub enum Step {
    Stay,
    Close,
    /// The overlay closes first, unless it is the picker.
    Command {
        session: Option<SessionId>,
        command: String,
        input: Option<String>,
    },
    Answer(AnswerParams),
    /// The overlay closes, and this goes into the input box.
    Recall(String),
    /// The picker wants its rows again, or more of them.
    List,
    Preview(SessionId),
}

impl Step {
    pub fn command(session: &SessionId, command: &str) -> Self {
        Self::Command { session: Some(session.clone()), command: command.to_owned(), input: None }
    }
}

/// Where a key moves the selection in a list of `count` rows, if it does.
pub fn moved(selected: usize, count: usize, key: KeyEvent) -> Option<usize> {
    let to = match key.code {
        KeyCode::Up => selected.saturating_sub(1),
        KeyCode::Down => selected + 1,
        KeyCode::PageUp => selected.saturating_sub(10),
        KeyCode::PageDown => selected + 10,
        _ => return None,
    };
    Some(to.min(count.saturating_sub(1)))
}

impl Overlay {
    pub fn ask(field: Field, then: Step, cancel: Step) -> Self {
        let mut input = Input::new(&field.value);
        if field.secret {
            input.hide_text();
        }
        Self::Ask(Box::new(Ask { field, input, then, cancel }))
    }

    /// Text of several lines that the user has changed, and would not want to type again.
    pub fn into_edited(self) -> Option<String> {
        match self {
            Self::Ask(ask) if ask.field.multiline && ask.input.text() != ask.field.value => Some(ask.input.text()),
            _ => None,
        }
    }

    pub fn paste(&mut self, text: &str) -> Step {
        match self {
            Self::Ask(ask) => ask.input.insert(if ask.field.multiline { text } else { text.trim() }),
            Self::Picker(picker) => return picker.paste(text),
            Self::Search(search) => search.paste(text),
            Self::Pager(pager) => pager.paste(text),
            Self::Menu(_) | Self::Aside { .. } => {}
        }
        Step::Stay
    }

    pub fn key(&mut self, key: KeyEvent) -> Step {
        match self {
            Self::Menu(menu) => menu.key(key),
            Self::Ask(ask) => ask.key(key),
            Self::Pager(pager) => pager.key(key),
            Self::Picker(picker) => picker.key(key),
            Self::Search(search) => search.key(key),
            Self::Aside { aside, session } => match (key.code, aside.actions.first()) {
                (KeyCode::Esc | KeyCode::Enter, _) => Step::Close,
                (KeyCode::Char('b'), Some(action)) => Step::command(session, &action.command),
                _ => Step::Stay,
            },
        }
    }

    /// `height` is the room between its title and its line of keys.
    pub fn draw(&mut self, page: &Page, height: usize) -> Frame {
        match self {
            Self::Menu(menu) => menu.draw(page, height).into(),
            Self::Ask(ask) => ask.draw(page.width, height),
            Self::Pager(pager) => pager.draw(page, height),
            Self::Picker(picker) => picker.draw(page, height),
            Self::Search(search) => search.draw(page.width, height),
            Self::Aside { aside, .. } => {
                let mut lines = paragraph(BOLD, &format!("btw: {}", aside.question), page.width);
                let answer = draw::answer(if aside.answer.is_empty() { "…" } else { &aside.answer }, page);
                lines.extend_from_slice(&answer[answer.len().saturating_sub(height)..]);
                let branch = aside.actions.first().map(|action| format!("b {} · ", action.label.to_lowercase()));
                lines.extend(draw::hint(&format!("{}Esc close", branch.unwrap_or_default()), page.width));
                lines.into()
            }
        }
    }
}

impl Ask {
    fn key(&mut self, key: KeyEvent) -> Step {
        if key.code == KeyCode::Esc {
            return std::mem::replace(&mut self.cancel, Step::Close);
        }
        if self.input.sends(key) || (key.code == KeyCode::Enter && !self.field.multiline) {
            let mut step = std::mem::replace(&mut self.then, Step::Stay);
            if let Step::Command { input: text, .. } | Step::Answer(AnswerParams { text, .. }) = &mut step {
                *text = Some(self.input.text());
            }
            return step;
        }
        self.input.key(key);
        Step::Stay
    }

    fn draw(&self, width: usize, height: usize) -> Frame {
        let mut frame = Frame::from(paragraph(BOLD, &self.field.title, width));
        frame.append(self.input.draw(width, height));
        let more = if self.field.multiline { " · Ctrl+J new line · Ctrl+G your editor" } else { "" };
        frame.lines.extend(draw::hint(&format!("Enter send{more} · Esc cancel"), width));
        frame
    }
}
