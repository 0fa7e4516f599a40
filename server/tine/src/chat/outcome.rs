//! Sending what the user typed or picked, and showing what comes of it.

use std::process::Command;

use tine_commands::{Caller, sessions};
use tine_engine::prompt::split_command;
use tine_protocol::{ItemKind, Location, Outcome, SessionId, Snapshot, Welcome};
use tine_session::{Error, Result, Session, blocking};

use super::input::Input;
use super::line::{Line, Style, hang, paragraph};
use super::overlay::{Overlay, Step};
use super::picker::Picker;
use super::transcript::Transcript;
use super::{Chat, draw, markdown};
use crate::cli::open;

/// Something that needs the whole terminal for a while.
pub type Borrower = Box<dyn FnOnce() -> Result<()>>;

pub fn suspend() -> Result<()> {
    tine_platform::signals::suspend().map_err(|error| Error::failed(format!("Cannot suspend: {error}.")))
}

fn edit(file: &Location) -> Result<()> {
    let editor =
        ["VISUAL", "EDITOR"].into_iter().find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
    let editor = editor.unwrap_or_else(|| "vi".to_owned());
    match Command::new("sh").args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(&file.path).status() {
        Ok(status) if status.success() => Ok(()),
        _ => Err(Error::failed(format!(
            "`{editor}` did not edit {}. Set EDITOR, or open the file yourself.",
            file.path.display()
        ))),
    }
}

impl Chat {
    pub(super) fn greet(&mut self, snapshot: Snapshot, welcome: Option<Welcome>, outcome: Outcome) -> Result<()> {
        let about = format!(" {} · {} · /help", env!("CARGO_PKG_VERSION"), snapshot.session.folder.display());
        self.screen.print(Line::new(Style::bold(), "Tine").and(Style::dim(), &about).wrap(self.screen.width));
        if let Some(welcome) = welcome.filter(|welcome| !welcome.ready) {
            self.say(&welcome.text, &welcome.actions);
        }
        self.switch(snapshot)?;
        self.show(outcome, self.session.id().clone())
    }

    fn say(&mut self, markdown: &str, actions: &[tine_protocol::Action]) {
        self.transcript.flush(&mut self.screen);
        let width = self.screen.width;
        let unsaid: Vec<_> = actions.iter().filter(|action| !markdown.contains(&action.command)).cloned().collect();
        self.screen.print([draw::answer(markdown, width), draw::actions(&unsaid, width)].concat());
    }

    fn followed(&self, snapshot: &Snapshot) -> Result<Session> {
        self.caller
            .client
            .opened(&snapshot.session.id)
            .ok_or_else(|| Error::failed("That session has just been closed."))
    }

    /// Scrollback cannot be taken back, so a conversation that does not go on from it is printed afresh.
    pub(super) fn switch(&mut self, snapshot: Snapshot) -> Result<()> {
        let (notice, actions, first) =
            (snapshot.notice.clone(), snapshot.actions.clone(), self.transcript.state.session.id.0.is_empty());
        let heading = format!("── {} {}", snapshot.session.label, "─".repeat(self.screen.width));
        snapshot
            .items
            .iter()
            .filter(|item| item.kind == ItemKind::Prompt)
            .for_each(|item| self.history.add(&item.text));
        self.transcript.flush(&mut self.screen);
        let goes_on = if snapshot.session.id == *self.session.id() {
            self.transcript.catch_up(snapshot)
        } else {
            let opened = self.followed(&snapshot)?;
            std::mem::replace(&mut self.session, opened).unfollow();
            self.transcript = Transcript::new(snapshot);
            false
        };
        if !goes_on && !first {
            self.screen
                .print(Line::new(Style::accent(), &heading).wrap(self.screen.width).into_iter().take(1).collect());
        }
        self.say(&notice.unwrap_or_default(), &actions);
        Ok(())
    }

    pub(super) fn send(&mut self) {
        if self.input.text.trim().is_empty() {
            return;
        }
        let (text, attachments) = (std::mem::take(&mut self.input).text, std::mem::take(&mut self.attachments));
        self.history.add(&text);
        self.completions = None;
        if split_command(&text).is_some() {
            self.transcript.flush(&mut self.screen);
            self.screen
                .print(hang(Line::new(Style::dim(), "> "), paragraph(Style::dim(), &text, self.screen.width - 2)));
        }
        let session = self.session.clone();
        let id = session.id().clone();
        let typed = (text.clone(), attachments.clone());
        self.pending += 1;
        self.spawn(
            |caller| async move { caller.send(&session, text, attachments).await },
            move |chat, outcome| {
                chat.pending -= 1;
                // A prompt that was refused is not lost.
                if outcome.is_err() && chat.input.text.is_empty() && split_command(&typed.0).is_none() {
                    (chat.input, chat.attachments) = (Input::new(typed.0), typed.1);
                }
                chat.show(outcome?, id)
            },
        );
    }

    /// An edit that was refused goes to the input, so that it is not lost.
    fn give_back(&mut self, edited: Option<String>) {
        let Some(text) = edited else { return };
        if !self.input.text.is_empty() {
            self.history.add(&self.input.text);
        }
        self.input = Input::new(text);
    }

    fn picker(&mut self) -> Option<&mut Picker> {
        self.overlays
            .iter_mut()
            .find_map(|overlay| if let Overlay::Picker(picker) = overlay { Some(&mut **picker) } else { None })
    }

    pub(super) fn take(&mut self, step: Step) -> Result<()> {
        let mut edited = None;
        if matches!(step, Step::Command { .. } | Step::Answer(_)) {
            let closed = self.overlays.pop_if(|overlay| !matches!(overlay, Overlay::Picker(_)));
            edited = closed.and_then(Overlay::into_edited);
        }
        match step {
            Step::Stay => {}
            Step::Close => {
                self.overlays.pop();
                if self.overlays.is_empty() && self.flags.is_some() {
                    self.exit = Some(0);
                }
            }
            Step::Answer(answer) => self.spawn(
                |_| self.session.answer(answer),
                |chat, answered| answered.inspect_err(|_| chat.give_back(edited)),
            ),
            Step::Command { session, command, input } => {
                let id = session.unwrap_or_else(|| self.session.id().clone());
                let target = id.clone();
                self.pending += 1;
                self.spawn(
                    |caller| async move {
                        let client = caller.client.clone();
                        let session = blocking(move || client.open(&target)).await?;
                        caller.run(Some(session), &command, input).await
                    },
                    |chat, outcome| {
                        chat.pending -= 1;
                        let outcome = outcome.inspect_err(|_| chat.give_back(edited))?;
                        chat.show(outcome, id)
                    },
                );
            }
            Step::List => {
                let Some(params) = self.picker().map(Picker::ask) else { return Ok(()) };
                let asked = params.clone();
                self.spawn(
                    |Caller { client, folder, .. }| blocking(move || sessions::list(&client, &folder, &params)),
                    move |chat, list| {
                        let list = list?;
                        chat.picker().into_iter().for_each(|picker| picker.listed(&asked, list.clone()));
                        Ok(())
                    },
                );
            }
            Step::Preview(id) => {
                let asked = id.clone();
                self.spawn(
                    |caller| blocking(move || sessions::preview(&caller.client.open(&id)?)),
                    move |chat, preview| {
                        let current = |picker: &&mut Picker| {
                            picker.preview.is_some() && picker.row().is_some_and(|row| row.id == asked)
                        };
                        if let Some(picker) = chat.picker().filter(current) {
                            picker.preview =
                                Some(preview.map_or_else(|error| error.to_string(), |preview| preview.text));
                        }
                        Ok(())
                    },
                );
            }
        }
        Ok(())
    }

    /// `session` is the one that the command was for.
    fn show(&mut self, outcome: Outcome, mut session: SessionId) -> Result<()> {
        let width = self.screen.width;
        if let Some(mut snapshot) = outcome.open {
            self.overlays.clear();
            if let Some(flags) = self.flags.take() {
                let picked = self.followed(&snapshot)?;
                let with_flags = || self.caller.feed.follow(&open::apply(picked, &flags)?, snapshot.focus);
                snapshot = Snapshot {
                    notice: snapshot.notice,
                    actions: snapshot.actions,
                    ..tokio::task::block_in_place(with_flags)?
                };
            }
            session = snapshot.session.id.clone();
            self.switch(snapshot)?;
        }
        if let Some(elsewhere) = outcome.elsewhere {
            self.overlays.clear();
            self.screen.copy(&elsewhere.command);
            self.say(
                "That session belongs to another project. This command resumes it, and is on your clipboard:",
                &[],
            );
            // Unwrapped, so that it can be selected as one line.
            self.screen.print(vec![Line::new(Style::accent(), &elsewhere.command)]);
            self.exit = self.flags.is_some().then_some(0);
        }
        self.say(&outcome.text.unwrap_or_default(), &outcome.actions.unwrap_or_default());
        if let Some(text) = outcome.input {
            self.history.add(&std::mem::replace(&mut self.input, Input::new(text)).text);
        }
        self.attachments.extend(outcome.attachments.unwrap_or_default());
        outcome.clipboard.inspect(|text| self.screen.copy(text));
        if let Some(file) = outcome.file {
            self.lend = Some(Box::new(move || edit(&file)));
        }
        for document in outcome.documents.unwrap_or_default() {
            self.screen.print(paragraph(Style::bold(), &document.title, width));
            self.screen.print(match &*document.language {
                "markdown" => draw::answer(&document.text, width),
                "diff" => markdown::diff(&document.text, width),
                _ => paragraph(Style::plain(), &document.text, width),
            });
        }
        outcome.diffs.iter().flatten().for_each(|file| self.screen.print(markdown::diff(&file.diff, width)));
        outcome.context.inspect(|report| self.screen.print(draw::context(report, width)));
        self.overlays.extend(outcome.picker.map(|picker| Overlay::Picker(Box::new(Picker::new(picker)))));
        self.overlays.extend(outcome.aside.map(|aside| Overlay::Aside { aside, session: session.clone() }));
        self.overlays.extend(outcome.menu.map(|menu| Overlay::Menu {
            menu,
            session: session.clone(),
            filter: Input::default(),
            selected: 0,
        }));
        if let Some(ask) = outcome.ask {
            let cancel = ask.cancel.map_or(Step::Close, |command| Step::command(&session, &command));
            self.overlays.push(Overlay::ask(ask.field, Step::command(&session, &ask.command), cancel));
        }
        if outcome.exit == Some(true) {
            self.exit = Some(0);
        }
        // A picker that is open needs its first rows, or has rows that the command may have changed.
        self.take(Step::List)
    }
}
