//! Taking back a restore. An undo is a restore too, and taking that back is a redo.

use std::sync::Arc;

use tine_protocol::{Action, Outcome};
use tine_store::EntryId;
use tine_store::record::files::Cause;

use super::operation::propose;
use super::report;
use super::restore::{Proposal, ready};
use super::review::{Choices, Wording, review};
use super::timeline::{self, Step};
use crate::{Error, Result, Session, text};

/// Which restore to take back.
#[derive(Clone, Copy, Default)]
pub struct Wanted {
    /// The latest undo, and not the latest restore that is in force.
    pub redo: bool,
    /// Passes over rewinds and reverts.
    pub only_applies: bool,
    /// This one, be it the latest or not.
    pub entry: Option<EntryId>,
}

impl Wanted {
    pub fn parse(redo: bool, entry: Option<&str>) -> Result<Self> {
        let parse = |text: &str| {
            EntryId::of(&text.into()).ok_or_else(|| Error::usage(format!("{text} names no restore. Leave it out.")))
        };
        Ok(Self { redo, only_applies: false, entry: entry.map(parse).transpose()? })
    }
}

/// A restore that can be taken back, as indexes of steps.
#[derive(Clone, Copy)]
pub(super) struct Found {
    index: usize,
    /// The rewind, revert or apply that it goes back to. That is itself, unless it is an undo or a redo.
    origin: usize,
    is_undo: bool,
}

pub(super) fn find(session: &Session, steps: &[Step], wanted: Wanted) -> Option<Found> {
    let mut open = Vec::<Found>::new();
    for (index, step) in steps.iter().enumerate().filter(|(_, step)| step.session == session.id) {
        let Some(restore) = &step.files.restore else { continue };
        let Cause::Undo { of, .. } = restore.cause else {
            // As in an editor, a new restore ends what a bare redo reaches.
            open.retain(|found| !found.is_undo || wanted.entry.is_some());
            open.push(Found { index, origin: index, is_undo: false });
            continue;
        };
        let Some(place) = open.iter().position(|found| steps[found.index].link.id == of) else { continue };
        let taken_back = open.remove(place);
        if restore.to.is_some() {
            // The conversation went back, and so did the restores that were made since.
            open.retain(|found| found.index < taken_back.index || found.origin != found.index);
        }
        open.push(Found { index, origin: taken_back.origin, is_undo: !taken_back.is_undo });
    }
    open.into_iter().rfind(|found| match wanted.entry {
        Some(entry) => steps[found.index].link.id == entry,
        None => {
            let is_apply = matches!(cause(&steps[found.origin]), Some(Cause::Apply(_)));
            found.is_undo == wanted.redo && (is_apply || !wanted.only_applies)
        }
    })
}

fn cause(step: &Step) -> Option<&Cause> {
    step.files.restore.as_ref().map(|restore| &restore.cause)
}

pub(super) struct Undoing {
    pub proposal: Proposal,
    /// Such as `the revert in a.rs`.
    pub what: String,
    entry: EntryId,
    is_redo: bool,
}

pub(super) fn propose_undo(session: &Arc<Session>, wanted: Wanted) -> Result<Undoing> {
    let steps = timeline::steps(session, 0)?;
    let nothing = || {
        Error::failed(match wanted {
            Wanted { entry: Some(_), .. } => "That has been taken back already, or is not this session's.",
            Wanted { redo: true, .. } => "There is no undo to take back.",
            Wanted { only_applies: true, .. } => "There is no apply to undo.",
            _ => "This session has no rewind to undo.",
        })
    };
    let Found { index, origin, is_undo } = find(session, &steps, wanted).ok_or_else(nothing)?;
    let restore = steps[index].files.restore.as_ref().ok_or_else(nothing)?;
    let code = !matches!(restore.cause, Cause::Rewind { code: false } | Cause::Undo { code: false, .. });
    // When the conversation goes back, so do the turns since; otherwise they stay, with their changes.
    let taken_back = if restore.to.is_some() { &steps[index..] } else { &steps[index..=index] };
    let link = steps[index].link;
    let mut proposal = propose(session, taken_back, code, Cause::Undo { of: link.id, code })?;
    proposal.to = restore.to.map(|_| link);
    let mut history = session.history();
    let mut prompts_since = 0;
    while restore.to.is_some()
        && let Some(node) = history.step()?.filter(|node| node.at > link.at)
    {
        prompts_since += usize::from(node.head.kind == "prompt");
    }
    if prompts_since > 0 {
        let prompts = text::count(prompts_since, "prompt");
        proposal.notes.push(format!("This also takes back the {prompts} made since. /tree still has that part."));
    }
    Ok(Undoing { proposal, what: describe(session, &steps[origin]), entry: link.id, is_redo: is_undo })
}

fn describe(session: &Session, step: &Step) -> String {
    let files: Vec<_> = step.files.paths().collect();
    let files = match &files[..] {
        [file] => report::label(&session.folder(), file),
        files => text::count(files.len(), "file"),
    };
    match cause(step) {
        Some(Cause::Revert) => format!("the revert in {files}"),
        Some(Cause::Apply(_)) => format!("the apply that changed {files}"),
        _ if step.files.changes.is_empty() => "the rewind of the conversation".to_owned(),
        _ => format!("the rewind that changed {files}"),
    }
}

/// The commands that undo and redo a restore, given its id after them.
#[derive(Clone)]
pub struct Commands {
    pub undo: String,
    pub redo: String,
}

impl Default for Commands {
    fn default() -> Self {
        Self { undo: "/rewind undo".to_owned(), redo: "/rewind redo".to_owned() }
    }
}

/// A button that lacks only the id of the restore to take back.
#[derive(Clone)]
pub struct Button {
    label: &'static str,
    command: String,
}

impl Commands {
    pub fn button(&self, redo: bool) -> Button {
        if redo {
            Button { label: "Redo", command: self.redo.clone() }
        } else {
            Button { label: "Undo", command: self.undo.clone() }
        }
    }
}

impl Button {
    pub fn taking_back(&self, entry: EntryId) -> Action {
        Action::new("undo", self.label, format!("{} {}", self.command, entry.item()))
    }
}

/// It goes ahead at once, unless there is a conflict to decide.
pub fn run(session: &Arc<Session>, wanted: Wanted, mut choices: Choices, commands: &Commands) -> Result<Outcome> {
    choices.yes |= choices.is_empty();
    let _hold = ready(session, choices.yes)?;
    let Undoing { proposal, what, entry, is_redo } = propose_undo(session, wanted)?;
    let (verb, done) = if is_redo { ("Redo", "Redone") } else { ("Undo", "Undone") };
    let wording = Wording {
        command: commands.button(is_redo).taking_back(entry).command,
        title: format!("{verb} {what}"),
        done: format!("{done}: {}", text::code(&what)),
        back: commands.button(!is_redo),
    };
    review(proposal, &choices, &wording)
}
