//! Continuing a conversation along a second path.

pub(crate) mod apply;
mod family;
pub mod selection;
pub(crate) mod worktree;

use std::sync::Arc;

use tine_protocol::{Action, BranchParams, Field, Outcome};
use tine_store::EntryId;
use tine_store::record::{Facts, Place, Prompt, Topic};

use crate::commands::{Command, Invocation};
use crate::rewind::restore::{LEFT_AS_THEY_ARE, files_note, listed};
use crate::rewind::timeline::{self, Point};
use crate::{Error, Result, Session, blocking, sessions, text};

pub const COMMANDS: &[Command] = &[
    Command::new("branch", "[--worktree] [--at N] [NAME]", "Continue along a second path", command),
    Command::waiting("edit", "N [TEXT]", "Reword an earlier prompt, in a branch", |call| Box::pin(edit(call))),
    Command::new("apply", "[BRANCH]", "Bring a worktree branch's changes to its parent's folder", apply::apply),
    Command::new("tree", "", "Show this session's family", family::tree),
    Command::new("compare", "[BRANCH] [BRANCH]", "Set two branches side by side", family::compare),
    Command::new("report-back", "[TEXT]", "Add this branch's findings to its parent", family::report_back),
    Command::waiting("fix-in-branch", "", "", |call| Box::pin(selection::fix_command(call))),
];

/// Returns the branch, and what to tell the user about it in Markdown.
pub fn branch(session: &Arc<Session>, params: &BranchParams) -> Result<(Arc<Session>, String)> {
    let point = params.at.as_ref().map(|at| Point::parse(session, &at.0)).transpose()?;
    let state = session.state();
    let name = params.name.as_deref().map(sessions::check_name).transpose()?.flatten();
    let name = name.unwrap_or_else(|| distinct_name(&state.label()));
    let mut facts =
        Facts { name: Some(name.clone()), ..state.facts.inherited(session.id.clone(), session.agent.origin()) };
    let own_worktree = params.worktree == Some(true);
    if own_worktree {
        let (worktree, folder) = worktree::create(session, &name)?;
        facts.git_branch = Some(worktree.git_branch.clone());
        facts.worktree = Some(worktree);
        facts.set(tine_store::record::Fact::Place(Place::of(&folder)));
    }
    let keep = point.as_ref().map(|point| point.keep).or(session.tip());
    let branch = session.start_relative(keep, facts.clone()).inspect_err(|_| {
        if let Err(error) = worktree::remove_if_unused(&session.agent, &facts) {
            tracing::warn!("{error}");
        }
    })?;

    let folder = text::code(facts.place.folder.display());
    let mut told = vec![format!("You are in the branch {}.", text::code(&name))];
    told.push(match own_worktree {
        true => format!("It has a git worktree of its own at {folder}, with your uncommitted changes. `/apply` brings its work back."),
        false => format!("It shares the folder {folder} with its parent, so each sees the other's edits."),
    });
    if own_worktree {
        branch.tell(worktree::moved_note(&session.folder(), &facts.place.folder))?;
    }
    if let Some(point) = point {
        let later = listed(&session.folder(), &timeline::changes(&timeline::steps(session, point.after)?));
        if let Some(note) = files_note(LEFT_AS_THEY_ARE, later) {
            branch.tell(note)?;
            told.push(
                "The files keep the changes made after that message; `/rewind` in the parent takes them back.".into(),
            );
        }
    }
    let dropped = if facts.grants.len() < state.facts.grants.len() { ", but for those that name a path" } else { "" };
    told.push(format!("Approvals granted for the session carry over{dropped}."));
    told.push(match session.agent.options.scripted {
        true => format!("To return, run `{}`.", sessions::resume_command(&session.id)),
        false => format!("To return, use `/resume {}`.", session.id),
    });
    branch.sync()?;
    Ok((branch, told.join(" ")))
}

/// The first words of `text` in a form that is easy to type.
fn slug(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.take(3).collect::<Vec<_>>().join("-").to_lowercase().chars().take(24).collect()
}

/// A random ending makes it distinct without a look at every other session.
fn distinct_name(label: &str) -> String {
    let stem = Some(slug(label)).filter(|stem| !stem.is_empty()).unwrap_or_else(|| "branch".to_owned());
    format!("{stem}-{}", &EntryId::random().to_string()[..6])
}

fn opened(parent: &Session, branch: &Arc<Session>, told: String) -> Result<Outcome> {
    let back = Action::new("open", "Back to the parent", format!("/resume {}", parent.id));
    Ok(Outcome { open: Some(branch.follow(None)?), actions: Some(vec![back]), ..Outcome::say(told) })
}

#[derive(clap::Parser)]
struct Arguments {
    /// Give it a git worktree of its own
    #[arg(long, short)]
    worktree: bool,
    /// Start just before this prompt, or just after this item
    #[arg(long)]
    at: Option<String>,
    /// Branch another session of the family.
    #[arg(long, hide = true)]
    of: Option<String>,
    name: Vec<String>,
}

fn command(call: Invocation) -> Result<Outcome> {
    let Arguments { worktree, at, of, name } = call.parse()?;
    let session = of.map_or_else(|| call.session().cloned(), |id| call.agent.open(&id.as_str().into()))?;
    let prompt = at.as_ref().map(|at| Point::parse(&session, at)).transpose()?.and_then(|point| point.prompt);
    let (at, name, worktree) = (at.as_deref().map(Into::into), Some(name.join(" ")), Some(worktree));
    let (branch, told) = branch(&session, &BranchParams { at, name, worktree, ..BranchParams::default() })?;
    Ok(Outcome { input: prompt.map(|prompt| prompt.text), ..opened(&session, &branch, told)? })
}

async fn edit(call: Invocation) -> Result<Outcome> {
    let session = call.session()?.clone();
    let (at, rest) = call.arguments.split_once(char::is_whitespace).unwrap_or((&call.arguments, ""));
    let at = if at.is_empty() { session.state().standing.prompts.to_string() } else { at.to_owned() };
    let old = Point::parse(&session, &at)?.prompt.ok_or_else(|| Error::usage("Only a prompt can be edited."))?;
    let Some(text) = call.input.as_deref().or(Some(rest.trim())).filter(|text| !text.trim().is_empty()) else {
        return Ok(Field::lines(format!("Edit prompt {}", old.number), old.text).ask(format!("/edit {at}")));
    };
    // The prompt is checked first, so that a refused one leaves no empty branch.
    let mut prompt: Prompt = session.prepare(text.to_owned(), Vec::new()).await?;
    let fresh: Vec<_> = prompt.attached.iter().map(|note| note.label.clone()).collect();
    let kept = old.attached.into_iter().filter(|note| note.topic != Topic::Skill && !fresh.contains(&note.label));
    prompt.attached.extend(kept);
    let (parent, params) = (session.clone(), BranchParams { at: Some(at.as_str().into()), ..BranchParams::default() });
    let (branch, told) = blocking(move || branch(&parent, &params)).await?;
    start(&session, &branch, prompt, told).await
}

/// Opens a new branch and runs its first prompt. A script, which follows nothing, gets the answer in the outcome.
async fn start(parent: &Session, branch: &Arc<Session>, prompt: Prompt, told: String) -> Result<Outcome> {
    let turn = branch.submit(prompt, true)?;
    let Some(turn) = turn.filter(|_| branch.agent.options.scripted) else { return opened(parent, branch, told) };
    let report = turn.await?;
    match report.ending {
        crate::Ending::Failed(why) => Err(Error::failed(why)),
        _ => opened(parent, branch, format!("{told}\n\n{}", report.answer)),
    }
}
