//! Taking the user into a new branch.

use tine_engine::{Ending, prompt};
use tine_operations::branches::Branched;
use tine_operations::sessions::resume_command;
use tine_protocol::Outcome;
use tine_session::{Error, Result, Session, text};
use tine_store::record::Prompt;

use crate::sessions::Resume;
use crate::{Command, Feed};

/// What to tell the user about a new branch, in Markdown.
pub fn branched_notice(branched: &Branched) -> String {
    let folder = text::code(branched.session.folder().display());
    let mut told = vec![format!("You are in the branch {}.", text::code(&branched.name))];
    told.push(if branched.own_worktree {
        format!("It has a git worktree of its own at {folder}, with your uncommitted changes. `/apply` brings its work back.")
    } else {
        format!("It shares the folder {folder} with its parent, so each sees the other's edits.")
    });
    if branched.files_are_ahead {
        told.push(
            "The files keep the changes made after that message; `/rewind` in the parent takes them back.".into(),
        );
    }
    let dropped = if branched.dropped_grants { ", but for those that name a path" } else { "" };
    told.push(format!("Approvals granted for the session carry over{dropped}."));
    told.push(if branched.session.client.abilities.screen {
        format!("To return, use `{}`.", Resume::session(&branched.parent).line())
    } else {
        format!("To return, run `{}`.", resume_command(&branched.parent))
    });
    told.join(" ")
}

/// The outcome that opens the branch and says `told`.
pub(super) fn open(feed: &Feed, branched: &Branched, told: String) -> Result<Outcome> {
    let back = Resume::session(&branched.parent).action("open", "Back to the parent");
    let snapshot = feed.follow(&branched.session, None)?;
    Ok(Outcome { open: Some(snapshot), actions: Some(vec![back]), ..Outcome::say(told) })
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
