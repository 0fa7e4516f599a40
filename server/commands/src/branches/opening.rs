//! Taking the user into a new branch.

use tine_engine::{Ending, prompt};
use tine_operations::branches::Branched;
use tine_operations::sessions::resume_command;
use tine_protocol::{Action, Outcome};
use tine_session::{Error, Result, Session, text};
use tine_store::record::Prompt;

use super::Compare;
use super::report_back::ReportBack;
use crate::attempts::Keep;
use crate::sessions::Resume;
use crate::{Command, Feed};

/// A name for the branch that starts by being asked this.
pub(super) fn branch_name(asked: &str) -> Option<String> {
    Some(text::line(asked, 60))
}

/// What to tell the user about a new branch, in Markdown. Where there are buttons, it is one line.
pub fn branched_notice(branched: &Branched) -> String {
    let session = &branched.session;
    let name = session.state().facts.name.as_ref().map(|name| format!("the branch {}", text::code(name)));
    let place = if branched.own_worktree { "has a worktree of its own" } else { "shares the folder with its parent" };
    let mut told = format!("You are in {}, which {place}.", name.as_deref().unwrap_or("a new branch"));
    if branched.files_are_ahead {
        told += " The files keep the changes made after that message.";
    }
    if !session.client.abilities.screen {
        let folder = text::code(session.folder().display());
        told += &format!(" It works in {folder}. To return, run `{}`.", resume_command(&branched.parent));
    }
    told
}

pub fn branch_buttons(branched: &Branched) -> Vec<Action> {
    let id = branched.session.id();
    let mut buttons = vec![
        Resume::session(&branched.parent).action("open", "Back"),
        ReportBack::Ask.action("report-back", "Report back"),
        Compare::of(&branched.parent, id).action("compare", "Compare"),
    ];
    if branched.own_worktree {
        buttons.push(Keep::of(id).action("keep", "Keep"));
    }
    buttons
}

/// The outcome that opens the branch and says `told`.
pub(super) fn open(feed: &Feed, branched: &Branched, told: String) -> Result<Outcome> {
    let snapshot = feed.follow(&branched.session, None)?;
    Ok(Outcome { open: Some(snapshot), actions: Some(branch_buttons(branched)), ..Outcome::say(told) })
}

/// Starts a branch's first turn. A client that would not stay to see it gets the answer, after what it is `told`.
pub(crate) async fn start_turn(branch: &Session, first: Prompt, told: String) -> Result<String> {
    let Some(turn) = prompt::submit(branch, first).await? else { return Ok(told) };
    if branch.client.abilities.stays {
        return Ok(told);
    }
    let report = turn.finished().await?;
    match report.ending {
        Ending::Failed(why) => Err(Error::failed(why)),
        _ => Ok(format!("{told}\n\n{}", report.answer)),
    }
}
