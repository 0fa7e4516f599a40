//! What each key does.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use tine_commands::Caller;
use tine_protocol::{AnswerParams, Approval, Status};
use tine_session::{Result, blocking};

use super::input::Input;
use super::overlay::{Overlay, Step, moved};
use super::{Chat, outcome};

/// What was typed before, for Up and Down.
#[derive(Default)]
pub struct History {
    entries: Vec<String>,
    /// The entry that is shown, and the text that it replaced.
    browsing: Option<(usize, String)>,
}

impl History {
    pub fn add(&mut self, text: &str) {
        self.entries.retain(|entry| entry != text);
        self.entries.push(text.to_owned());
        self.browsing = None;
    }

    fn step(&mut self, back: bool, input: &mut Input) {
        let (at, draft) = self.browsing.take().unwrap_or_else(|| (self.entries.len(), input.text.clone()));
        let to = if back { at.saturating_sub(1) } else { at + 1 };
        *input = Input::new(self.entries.get(to).unwrap_or(&draft).clone());
        self.browsing = (to < self.entries.len()).then_some((to, draft));
    }
}

/// The choice that Enter would take: the one whose key is typed or, with nothing typed, the selected one.
pub(super) fn chosen(approval: &Approval, selected: usize, typed: &str) -> Option<usize> {
    let key = match &*typed.trim().to_lowercase() {
        _ if typed.is_empty() => return Some(selected),
        "yes" => "y".to_owned(),
        "no" => "n".to_owned(),
        key => key.to_owned(),
    };
    approval.choices.iter().position(|choice| choice.key == key)
}

impl Chat {
    pub(super) fn paste(&mut self, text: &str) -> Result<()> {
        match self.overlays.last_mut() {
            Some(overlay) => {
                let step = overlay.paste(text);
                return self.take(step);
            }
            None => self.input.insert(text),
        }
        self.completions = None;
        Ok(())
    }

    pub(super) fn key(&mut self, mut key: KeyEvent) -> Result<()> {
        let control = key.modifiers.contains(KeyModifiers::CONTROL);
        let again = self.armed.take().is_some_and(|(code, _)| code == key.code);
        let height = self.overlay_height();
        if let Some(overlay) = self.overlays.last_mut() {
            if control && key.code == KeyCode::Char('c') {
                key = KeyCode::Esc.into();
            }
            let step = overlay.key(key, height);
            // An approval may be waiting behind the overlay.
            self.repeats.restart();
            return self.take(step);
        }
        if self.completion_key(key) || self.approval_key(key)? {
            return Ok(());
        }
        let state = &self.transcript.state;
        let (running, empty) = (state.status != Status::Idle, self.input.text.is_empty());
        match key.code {
            KeyCode::Char('c') if control && again => self.exit = Some(0),
            KeyCode::Char('d') if control && empty => self.exit = Some(0),
            KeyCode::Char('c') if control => {
                self.armed = Some((key.code, "Press Ctrl+C again to exit."));
                if running { self.stop() } else { self.clear_input() }
            }
            KeyCode::Esc if running => self.stop(),
            // Two quick presses arrive as one, with Alt.
            KeyCode::Esc if !again && !key.modifiers.contains(KeyModifiers::ALT) => {
                self.armed =
                    Some((key.code, if empty { "Press Esc again to rewind." } else { "Press Esc again to clear." }));
            }
            KeyCode::Esc if empty => self.take(Step::command(self.session.id(), "/rewind"))?,
            KeyCode::Esc => self.clear_input(),
            KeyCode::BackTab => self.take(Step::command(self.session.id(), "/mode next"))?,
            KeyCode::Char('o') if control => {
                self.overlays.push(Overlay::Pager { lines: self.transcript.unfolded(self.screen.width), from_end: 0 });
            }
            KeyCode::Char('z') if control => self.lend = Some(Box::new(outcome::suspend)),
            KeyCode::Up if empty && !state.queue.is_empty() => {
                let edit = state.queue.iter().flat_map(|prompt| &prompt.actions).rfind(|action| action.id == "edit");
                self.take(edit.map_or(Step::Stay, |action| Step::command(self.session.id(), &action.command)))?;
            }
            _ if self.input.sends(key) => self.send(),
            _ if self.input.key(key) => self.complete(),
            KeyCode::Up | KeyCode::Down => self.history.step(key.code == KeyCode::Up, &mut self.input),
            _ => {}
        }
        Ok(())
    }

    /// Up brings it back.
    fn clear_input(&mut self) {
        let text = std::mem::take(&mut self.input).text;
        if !text.is_empty() {
            self.history.add(&text);
        }
        (self.completions, self.attachments) = Default::default();
    }

    /// Only Enter answers an approval, so that the first letter of a prompt never does.
    fn approval_key(&mut self, key: KeyEvent) -> Result<bool> {
        let (Some(approval), Some((shown, selected))) = (self.transcript.state.approvals.first(), &mut self.approval)
        else {
            return Ok(false);
        };
        if let Some(to) = moved(*selected, approval.choices.len(), key).filter(|_| self.input.text.is_empty()) {
            *selected = to;
            return Ok(true);
        }
        let chosen = chosen(approval, *selected, &self.input.text);
        let Some(choice) = chosen.filter(|_| key == KeyCode::Enter.into()).and_then(|at| approval.choices.get(at))
        else {
            return Ok(false);
        };
        if *shown != approval.id || !self.repeats.admits(&self.input.text) {
            self.armed =
                Some((KeyCode::Null, "That came too soon to be an answer. Read the question, then press Enter."));
            return Ok(true);
        }
        self.input = Input::default();
        let (session_id, approval_id) = (self.session.id().clone(), approval.id.clone());
        let answer =
            Step::Answer(AnswerParams { session_id, approval_id, choice: choice.id.clone(), text: None, edited: None });
        match choice.field.clone() {
            Some(field) => self.overlays.push(Overlay::ask(field, answer, Step::Close)),
            None => self.take(answer)?,
        }
        Ok(true)
    }

    fn completion_key(&mut self, key: KeyEvent) -> bool {
        let Some((completions, mut selected)) = self.completions.take() else { return false };
        let (item, typed) = (&completions.items[selected].text, &completions.replace);
        // Enter sends a command that is already spelled out, rather than picking a longer one.
        let spelled_out = selected == 0 && completions.items.iter().any(|item| item.text.trim_end() == typed);
        match key.code {
            KeyCode::Esc => {}
            KeyCode::Enter if spelled_out => return false,
            KeyCode::Tab | KeyCode::Enter if self.input.before().ends_with(typed) => {
                self.input.delete(self.input.cursor - typed.len());
                self.input.insert(item);
                if !item.ends_with(['/', ' ']) {
                    self.input.insert(" ");
                }
                self.complete();
                return key.code == KeyCode::Tab || !item.starts_with('/');
            }
            _ => {
                let Some(to) = moved(selected, completions.items.len(), key) else { return false };
                selected = to;
                self.completions = Some((completions, selected));
            }
        }
        true
    }

    fn complete(&mut self) {
        let text = self.input.before().to_owned();
        if !text.starts_with('/') && !text.contains('@') {
            return;
        }
        let session = self.session.clone();
        let asked = text.clone();
        let complete = |Caller { client, folder, .. }| {
            blocking(move || tine_commands::complete(&client, Some(&session), &folder, &text))
        };
        self.spawn(complete, move |chat, found| {
            // Whatever stops completion, such as broken settings, is reported when the prompt is sent.
            if chat.input.before() == asked {
                chat.completions = found.ok().filter(|found| !found.items.is_empty()).map(|found| (found, 0));
            }
            Ok(())
        });
    }
}
