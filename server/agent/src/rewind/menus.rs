//! `/rewind`: pick a prompt, pick an action, look at the preview.

use std::sync::Arc;

use tine_protocol::{Menu, MenuRow, Outcome, Restore};

use super::operation::{changed_files, checkpoints, propose_rewind};
use super::report::{describe_files, restore_named};
use super::restore::ready;
use super::review::{Choices, Wording, review};
use super::timeline::{self, Point};
use super::undo::{self, Commands, Wanted};
use crate::branches::apply;
use crate::commands::Invocation;
use crate::{Error, Result, Session, text};

#[derive(clap::Parser)]
struct Arguments {
    /// A prompt's number, an item's id, `undo` or `redo`
    to: Option<String>,
    /// The restore to undo or redo. By default, the last
    id: Option<String>,
    #[arg(long, value_parser = ["both", "code", "conversation"], requires = "to")]
    restore: Option<String>,
    #[command(flatten)]
    choices: Choices,
}

pub(super) fn rewind(call: Invocation) -> Result<Outcome> {
    let (session, Arguments { to, id, restore, mut choices }) = (call.session()?, call.parse()?);
    let Some(to) = to else { return prompts(session) };
    if to == "undo" || to == "redo" {
        return take_back(session, Wanted::parse(to == "redo", id.as_deref())?, choices);
    } else if let Some(extra) = id {
        return Err(Error::usage(format!("/rewind {to} takes no {extra}. Use --restore to say what goes back.")));
    }
    let Some(name) = restore.or(choices.yes.then(|| "both".to_owned())) else { return actions(session, &to) };
    let (restore, what) = restore_named(&name);
    // With no file at stake there is nothing to preview.
    choices.yes |= restore == Restore::Conversation;
    let _hold = ready(session, choices.yes)?;
    let point = Point::parse(session, &to)?;
    let place =
        point.prompt.as_ref().map_or("this message".to_owned(), |prompt| format!("before prompt {}", prompt.number));
    let wording = Wording {
        command: format!("/rewind {} --restore {name}", text::quote(&to)),
        title: format!("Rewind {what} to {place}"),
        done: format!("Rewound {what} to {place}"),
        back: Commands::default().button(false),
    };
    review(propose_rewind(session, point, restore)?, &choices, &wording)
}

/// A worktree branch with nothing of its own to take back reaches its applies, which the parent recorded.
fn take_back(session: &Arc<Session>, wanted: Wanted, choices: Choices) -> Result<Outcome> {
    let has_own = undo::find(session, &timeline::steps(session, 0)?, wanted).is_some();
    if !has_own && let Some(parent) = apply::receiver(&session.agent, &session.state().facts)? {
        return undo::run(&parent, Wanted { only_applies: true, ..wanted }, choices, &apply::commands(session));
    }
    undo::run(session, wanted, choices, &Commands::default())
}

fn prompts(session: &Arc<Session>) -> Result<Outcome> {
    ready(session, false)?;
    let row = |checkpoint: tine_protocol::Checkpoint| {
        let label = format!("{}. {}", checkpoint.number, text::line(&checkpoint.prompt, 70));
        MenuRow::new(label, format!("/rewind {}", checkpoint.item)).described(describe_files(&checkpoint.files))
    };
    let mut rows: Vec<_> = checkpoints(session)?.checkpoints.into_iter().rev().map(row).collect();
    let steps = timeline::steps(session, 0)?;
    if undo::find(session, &steps, Wanted::default()).is_some() {
        rows.push(MenuRow::new("Undo the last rewind", "/rewind undo"));
    }
    if let Some(previous) = &session.state().facts.previous {
        rows.push(MenuRow::new("Back to before /clear", format!("/resume {previous}")));
    }
    if rows.is_empty() {
        return Ok(Outcome::say("There is nothing to rewind: this session has no prompt yet."));
    }
    Ok(Menu { title: "Rewind to just before a prompt".to_owned(), rows }.into())
}

fn actions(session: &Arc<Session>, to: &str) -> Result<Outcome> {
    let point = Point::parse(session, to)?;
    let changes = timeline::changes(&timeline::steps(session, point.after)?);
    let files = describe_files(&changed_files(session, &changes)?);
    let row =
        |label: &str, restore: &str| MenuRow::new(label, format!("/rewind {} --restore {restore}", text::quote(to)));
    let mut rows = vec![
        row("Restore code and conversation", "both").described(&files),
        row("Restore conversation only", "conversation").described("files stay as they are"),
        row("Restore code only", "code").described(&files),
    ];
    let Some(prompt) = point.prompt else {
        return Ok(Menu { title: "Rewind to this message".to_owned(), rows }.into());
    };
    rows.push(MenuRow::new("Summarize from here", format!("/compact --from {}", prompt.number)));
    rows.push(MenuRow::new("Summarize up to here", format!("/compact --up-to {}", prompt.number)));
    Ok(Menu { title: format!("Before prompt {}: {}", prompt.number, text::line(&prompt.text, 60)), rows }.into())
}
