//! `/apply`: bring a worktree branch's changes to its parent's folder, or take that back.

use tine_operations::branches::apply::Route;
use tine_operations::rewind::restore::ready;
use tine_operations::rewind::undo::Wanted;
use tine_protocol::{Outcome, SessionId};
use tine_session::{Error, Result, text};
use tine_store::EntryId;

use super::relatives::named;
use crate::command::{Flags, parse_flags};
use crate::rewind::review::{Choices, Reviewed, Wording, review};
use crate::rewind::undo;
use crate::{Command, Invocation};

#[derive(Clone, Default, clap::Parser)]
pub struct Apply {
    /// By default, this session
    branch: Option<String>,
    /// Take back the last apply, or the one with this id
    #[arg(long, value_name = "ID")]
    undo: Option<Option<String>>,
    /// Take back the last undo of an apply, or the one with this id
    #[arg(long, value_name = "ID", conflicts_with = "undo")]
    redo: Option<Option<String>>,
    #[command(flatten)]
    choices: Choices,
}

impl Apply {
    fn of(branch: &SessionId) -> Self {
        Self { branch: Some(branch.to_string()), ..Self::default() }
    }

    /// Undoes or redoes the apply of `branch` that `entry` records.
    pub fn taking_back(branch: &SessionId, redo: bool, entry: EntryId) -> Self {
        let entry = Some(Some(entry.item().0));
        if redo { Self { redo: entry, ..Self::of(branch) } } else { Self { undo: entry, ..Self::of(branch) } }
    }
}

impl Command for Apply {
    const NAME: &str = "apply";
    const USAGE: &str = "[BRANCH]";
    const ABOUT: &str = "Bring a worktree branch's changes to its parent's folder";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        let mut apply: Self = parse_flags(arguments)?;
        // In `/apply --undo NAME`, the value is a branch and not an id.
        if apply.branch.is_none() {
            apply.branch = apply.undo.as_mut().or(apply.redo.as_mut()).and_then(Option::take);
        }
        Ok(apply)
    }

    fn arguments(&self) -> String {
        let mut flags = Flags::default().word(self.branch.as_ref());
        for (name, given) in [("undo", &self.undo), ("redo", &self.redo)] {
            if let Some(entry) = given {
                flags = flags.switch(name, true).word(entry.as_ref());
            }
        }
        self.choices.after(flags.finish())
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let here = call.session()?;
        let branch = match &self.branch {
            Some(name) => named(here, name)?,
            None => here.clone(),
        };
        let route = Route::of(branch)?;
        let is_redo = self.redo.is_some();
        if let Some(entry) = self.undo.or(self.redo) {
            let wanted = Wanted { only_applies: true, ..Wanted::parse(is_redo, entry.as_deref())? };
            let taking_back = |redo, entry| Self::taking_back(route.branch.id(), redo, entry);
            return undo::run(&route.receiver, wanted, self.choices, taking_back);
        }
        match ready(&route.receiver, self.choices.yes, || propose(&route, &self.choices)) {
            Err(Error::Busy) => Err(Error::failed("A turn is running in the parent. Apply when it has ended.")),
            outcome => outcome,
        }
    }
}

impl Reviewed for Apply {
    fn with_choices(&self, choices: Choices) -> Self {
        Self { choices, ..self.clone() }
    }
}

fn propose(route: &Route, choices: &Choices) -> Result<Outcome> {
    let Some(proposal) = route.propose()? else {
        return Ok(Outcome::say("There is nothing to apply: the parent's folder has all of this branch's changes."));
    };
    let branch = route.branch.id();
    let name = route.branch.state().label();
    let wording = Wording {
        command: Apply::of(branch),
        title: format!("Apply {name} to its parent's folder"),
        done: format!("Applied {} to {}", text::code(&name), text::code(route.worktree.parent_folder.display())),
        back: &|entry| undo::button(&Apply::taking_back(branch, false, entry), false),
    };
    review(proposal, choices, &wording)
}
