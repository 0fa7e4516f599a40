//! Removing a worktree with its last session, when that loses nothing.

use std::path::PathBuf;
use std::sync::Arc;

use tine_checkpoint::Scope;
use tine_engine::checkpoints::edited_files;
use tine_engine::worktree::{is_discarded, of, remove};
use tine_protocol::SessionId;
use tine_session::{Client, Error, Host, Result, Session, text};
use tine_store::record::files::Worktree;
use tine_store::record::{Facts, Origin};

use super::place::beside;
use crate::branches::transfer;
use crate::rewind::report::{is_listed, relative};

fn is_used(host: &Host, worktree: &Worktree, except: Option<&SessionId>) -> Result<bool> {
    let rows = host.store.catalog()?.rows.into_iter();
    let mut others = rows.filter(|row| Some(&row.id) != except && row.origin != Origin::Subagent);
    // A worktree made from this one needs it to apply its work to.
    let builds_on = |facts: Facts| {
        of(&facts).is_some_and(|own| own.parent_folder.starts_with(&worktree.top)) && !is_discarded(host, &facts)
    };
    Ok(others.any(|row| row.folder.starts_with(&worktree.top) || builds_on(row.facts())))
}

/// What would be lost with a worktree.
#[derive(Default)]
struct AtStake {
    unapplied: Vec<PathBuf>,
    /// The ignored files that were made in it.
    ignored: Vec<PathBuf>,
}

fn at_stake(client: &Arc<Client>, facts: &Facts, worktree: &Worktree, edited: &[PathBuf]) -> Result<AtStake> {
    let folder = &facts.place.folder;
    let receiver = transfer::receiver(client, facts)?;
    let scope = Scope { roots: vec![worktree.parent_folder.clone()], ..Scope::default() };
    let (plan, _) = transfer::plan(&client.host, facts, receiver.as_ref(), edited, &scope)?;
    let inside = plan.files.iter().filter(|file| file.is_file());
    let inside = inside.map(|file| (transfer::is_work(file), folder.join(&file.path)));
    let outside = beside(&client.host, facts)?.into_iter().map(|change| (is_listed(&change), change.full_path()));
    let mut found = AtStake::default();
    for (is_work, path) in inside.chain(outside) {
        if is_work {
            found.unapplied.push(relative(folder, &path));
        } else if path.symlink_metadata().is_ok() {
            found.ignored.push(relative(folder, &path));
        }
    }
    Ok(found)
}

/// An error if deleting the session would lose anything in its worktree.
pub fn check_removable(session: &Session) -> Result<()> {
    let facts = &session.state().facts;
    let Some(worktree) = of(facts).filter(|worktree| is_in_use(session.host(), facts, worktree)) else { return Ok(()) };
    if is_used(session.host(), worktree, Some(session.id()))? {
        return Ok(());
    }
    let AtStake { unapplied, ignored } = at_stake(&session.client, facts, worktree, &edited_files(session))?;
    let (files, what) = if !unapplied.is_empty() {
        (unapplied, "work that was not applied")
    } else if !ignored.is_empty() {
        (ignored, "ignored files, which /apply leaves")
    } else {
        return Ok(());
    };
    Err(Error::failed(format!(
        "The worktree of {} has {what}: {}, such as {}. Take what you need, or give it up with `/discard {}`.",
        session.state().label(),
        text::count(files.len(), "path"),
        files[0].display(),
        session.id(),
    )))
}

fn is_in_use(host: &Host, facts: &Facts, worktree: &Worktree) -> bool {
    worktree.top.exists() && !is_discarded(host, facts)
}

/// For a session that is gone.
pub fn remove_if_unused(client: &Arc<Client>, facts: &Facts) -> Result<()> {
    let Some(worktree) = of(facts) else { return Ok(()) };
    if is_used(&client.host, worktree, None)?
        || (is_in_use(&client.host, facts, worktree) && !at_stake(client, facts, worktree, &[])?.unapplied.is_empty())
    {
        return Ok(());
    }
    remove(&client.host, worktree, &facts.place.folder)
}
