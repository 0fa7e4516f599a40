//! What takes the input box's place for a moment: a menu, a question, a pager or a side answer.

use crossterm::event::{KeyCode, KeyEvent};
use tine_protocol::{AnswerParams, Aside, Field, Menu, MenuRow, SessionId};

use super::input::Input;
use super::line::{Line, Style, paragraph};
use super::picker::Picker;
use super::screen::Frame;
use super::{draw, markdown};

pub enum Overlay {
    Menu { menu: Menu, session: SessionId, filter: Input, selected: usize },
    Ask { field: Field, input: Input, then: Box<Step>, cancel: Box<Step> },
    Pager { lines: Vec<Line>, from_end: usize },
    Aside { aside: Aside, session: SessionId },
    Picker(Box<Picker>),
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

fn matching<'a>(menu: &'a Menu, filter: &Input) -> Vec<&'a MenuRow> {
    let wanted = filter.text.to_lowercase();
    menu.rows.iter().filter(|row| row.label.to_lowercase().contains(&wanted)).collect()
}

impl Overlay {
    pub fn ask(field: Field, then: Step, cancel: Step) -> Self {
        Self::Ask { input: Input::new(field.value.clone()), field, then: Box::new(then), cancel: Box::new(cancel) }
    }

    /// Text of several lines that the user has changed, and would not want to type again.
    pub fn into_edited(self) -> Option<String> {
        match self {
            Self::Ask { field, input, .. } if field.multiline && input.text != field.value => Some(input.text),
            _ => None,
        }
    }

    pub fn paste(&mut self, text: &str) -> Step {
        match self {
            Self::Ask { input, field, .. } => input.insert(if field.multiline { text } else { text.trim() }),
            Self::Picker(picker) => return picker.paste(text),
            _ => {}
        }
        Step::Stay
    }

    pub fn key(&mut self, key: KeyEvent, height: usize) -> Step {
        match (self, key.code) {
            (Self::Picker(picker), _) => return picker.key(key),
            (Self::Ask { cancel, .. }, KeyCode::Esc) => return std::mem::replace(&mut **cancel, Step::Close),
            (_, KeyCode::Esc)
            | (Self::Pager { .. }, KeyCode::Char('q' | 'o'))
            | (Self::Aside { .. }, KeyCode::Enter) => return Step::Close,
            (Self::Menu { menu, session, filter, selected }, _) => {
                let rows = matching(menu, filter);
                if key.code == KeyCode::Enter {
                    return rows.get(*selected).map_or(Step::Stay, |row| Step::command(session, &row.command));
                }
                *selected =
                    moved(*selected, rows.len(), key).unwrap_or_else(|| if filter.key(key) { 0 } else { *selected });
            }
            (Self::Ask { field, input, then, .. }, _)
                if input.sends(key) || key.code == KeyCode::Enter && !field.multiline =>
            {
                let (mut step, typed) = (std::mem::replace(&mut **then, Step::Stay), input.text.clone());
                if let Step::Command { input: text, .. } | Step::Answer(AnswerParams { text, .. }) = &mut step {
                    *text = Some(typed);
                }
                return step;
            }
            (Self::Ask { input, .. }, _) => _ = input.key(key),
            (Self::Pager { lines, from_end }, code) => {
                let to = match code {
                    KeyCode::Up | KeyCode::Char('k') => *from_end + 1,
                    KeyCode::Down | KeyCode::Char('j') => from_end.saturating_sub(1),
                    KeyCode::PageUp | KeyCode::Char('b') => *from_end + height,
                    KeyCode::PageDown | KeyCode::Char(' ') => from_end.saturating_sub(height),
                    KeyCode::Home | KeyCode::Char('g') => lines.len(),
                    KeyCode::End | KeyCode::Char('G') => 0,
                    _ => *from_end,
                };
                *from_end = to.min(lines.len().saturating_sub(height));
            }
            (Self::Aside { aside, session }, KeyCode::Char('b')) => {
                return aside.actions.first().map_or(Step::Stay, |action| Step::command(session, &action.command));
            }
            (Self::Aside { .. }, _) => {}
        }
        Step::Stay
    }

    /// `height` is the room between its title and its line of keys.
    pub fn draw(&self, frame: &mut Frame, width: usize, height: usize) {
        let title = |text: &str| paragraph(Style::bold(), text, width);
        let keys = match self {
            Self::Menu { menu, filter, selected, .. } => {
                let rows = matching(menu, filter);
                let line = |row: &&MenuRow| {
                    Line::new(Style::plain(), &row.label)
                        .and(Style::dim(), &format!("  {}", row.description.as_deref().unwrap_or("")))
                };
                let diff = rows
                    .get(*selected)
                    .and_then(|row| row.diff.as_deref())
                    .map(|diff| markdown::diff(diff, width))
                    .unwrap_or_default();
                let list = draw::list(rows.iter().map(line).collect(), *selected, height - diff.len().min(height / 2));
                let room = height.saturating_sub(list.len());
                frame.lines.extend(
                    title(&format!("{}  {}", menu.title, filter.text))
                        .into_iter()
                        .chain(list)
                        .chain(diff.into_iter().take(room)),
                );
                "↑↓ move · Enter pick · type to filter · Esc cancel".to_owned()
            }
            Self::Ask { field, input, .. } => {
                frame.lines.extend(title(&field.title));
                input.draw(frame, width, height, field.secret);
                format!("Enter send{} · Esc cancel", if field.multiline { " · Ctrl+J new line" } else { "" })
            }
            Self::Pager { lines, from_end } => {
                let end = lines.len() - from_end;
                frame.lines.extend_from_slice(&lines[end.saturating_sub(height)..end]);
                format!("{end}/{} · ↑↓ PgUp PgDn scroll · Esc close", lines.len())
            }
            Self::Aside { aside, .. } => {
                let answer = draw::answer(if aside.answer.is_empty() { "…" } else { &aside.answer }, width);
                let over = answer.len().saturating_sub(height);
                frame.lines.extend(
                    title(&format!("btw: {}", aside.question)).into_iter().chain(answer.into_iter().skip(over)),
                );
                aside.actions.first().map(|action| format!("b {} · ", action.label.to_lowercase())).unwrap_or_default()
                    + "Esc close"
            }
            Self::Picker(picker) => picker.draw(frame, width, height).to_owned(),
        };
        frame.lines.extend(paragraph(Style::dim(), &keys, width));
    }
}
