//! A branch's own git worktree: making it as a copy of the present, and removing it when that loses nothing.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tine_checkpoint::{Change, Policy};
use tine_protocol::SessionId;
use tine_store::EntryId;
use tine_store::record::files::Worktree;
use tine_store::record::{Fact, Facts, Note, Place, Topic};
use tine_tools::git;

use super::{apply, slug};
use crate::rewind::{policy, report, store};
use crate::{Agent, Error, Result, Session, text};

fn cannot(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::failed(format!("Cannot make the worktree: {}: {error}.", path.display()))
}

/// `None` too for a session that has been moved out of its worktree.
pub fn of(facts: &Facts) -> Option<&Worktree> {
    facts.worktree.as_ref().filter(|worktree| facts.place.folder.starts_with(&worktree.top))
}

/// Also returns the branch's folder, which lies in the worktree as the parent's does in its checkout.
pub fn create(session: &Session, name: &str) -> Result<(Worktree, PathBuf)> {
    let (agent, config) = (&session.agent, session.configure()?);
    let Some(source) = config.repo.as_ref().map(|repo| &repo.worktree) else {
        return Err(Error::failed(
            "A worktree needs a git repository, and this folder is in none. Use /branch alone, or run `git init`.",
        ));
    };
    if !agent.store.persists() {
        return Err(Error::usage(
            "A session that is not kept cannot have a worktree. Leave out --no-session-persistence.",
        ));
    }
    let mut home = agent.home.data_dir.canonicalize().map_err(cannot(&agent.home.data_dir))?.join("worktrees");
    if home.starts_with(source) {
        home = source.with_file_name(".tine-worktrees");
    }
    DirBuilder::new().recursive(true).mode(0o700).create(&home).map_err(cannot(&home))?;
    let stem = format!("{}-{}", slug(name), &EntryId::random().to_string()[..6]).trim_start_matches('-').to_owned();
    let (top, git_branch) = (home.join(&stem), format!("tine/{stem}"));
    let inside = config.folder.strip_prefix(source).unwrap_or(Path::new(""));
    let folder: PathBuf = top.join(inside).components().collect();

    let has_commit = git::run(source, &[&"rev-parse", &"--verify", &"HEAD"]).is_ok();
    let empty = if has_commit { "--no-checkout" } else { "--orphan" };
    git::run(source, &[&"worktree", &"add", &empty, &"-b", &git_branch, &top])?;
    let worktree = Worktree { parent_folder: config.folder.clone(), top, git_branch };
    let fill = || {
        if has_commit {
            git::run(&worktree.top, &[&"read-tree", &"HEAD"])?;
        }
        copy(source, &worktree.top, &policy(&config))?;
        fs::create_dir_all(&folder).map_err(cannot(&folder))?;
        let policy = policy(&agent.config(&folder)?);
        roots(&worktree, &folder).try_for_each(|root| Ok(store(agent, &folder).set_baseline(root, &policy)?))
    };
    fill().or_else(|error| remove(agent, &worktree, &folder).and(Err(error)))?;
    Ok((worktree, folder))
}

/// The session's folder, and the top of the worktree if that is another.
fn roots<'a>(worktree: &'a Worktree, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
    [folder].into_iter().chain(Some(&*worktree.top).filter(|top| *top != folder))
}

/// Copies the working files byte for byte, so that what `/apply` compares differs only by the branch's work.
fn copy(from: &Path, to: &Path, policy: &Policy) -> Result<()> {
    let ignored = git::list_files(from, &["--others", "--ignored", "--directory"])?;
    let mut untracked = git::list_files(from, &["--others"])?;
    for path in ignored {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if is_agent_setting(&path) && from.join(&path).symlink_metadata().is_ok_and(|found| found.is_dir()) {
            let inside = git::list_files(&from.join(&path), &["--others", "--ignored"])?;
            // A folder in that list is a repository of its own, such as another agent's worktree.
            untracked.extend(
                inside.iter().map(|file| path.join(file)).filter(|file| !from.join(file).join(".git").exists()),
            );
        } else if is_agent_setting(&path) || name.starts_with(".env") {
            untracked.push(path);
        }
    }
    // A file that a rule hides stays behind, unless it may hold the rules themselves.
    let is_hidden = |path: &Path| policy.hidden.as_ref().is_some_and(|hidden| (hidden.test)(&from.join(path)));
    untracked.retain(|path| is_agent_setting(path) || !is_hidden(path));
    untracked.sort();
    untracked.dedup();
    for path in git::list_files(from, &["--cached"])?.into_iter().chain(untracked) {
        let (source, copied) = (from.join(&path), to.join(&path));
        // A tracked file may be gone, or its folder may have become a link.
        let real = source.parent().is_some_and(|folder| folder.canonicalize().is_ok_and(|real| real == folder));
        let Some(kind) = source.symlink_metadata().ok().filter(|_| real).map(|found| found.file_type()) else {
            continue;
        };
        copied.parent().map(fs::create_dir_all).transpose().map_err(cannot(&copied))?;
        if kind.is_symlink() {
            // Settings that a link shares with other projects would not be found from the copy.
            let shared = source.canonicalize().ok().filter(|real| is_agent_setting(&path) && !real.starts_with(from));
            shared
                .map_or_else(|| fs::read_link(&source), Ok)
                .and_then(|target| std::os::unix::fs::symlink(target, &copied))
                .map_err(cannot(&source))?;
        } else if kind.is_file() {
            fs::copy(&source, &copied).map_err(cannot(&source))?;
        } else if source.join(".git").exists() {
            copy(&source, &copied, policy)?;
        }
    }
    Ok(())
}

/// A branch has to obey the same rules and instructions as its parent, whether or not git tracks them.
fn is_agent_setting(path: &Path) -> bool {
    const NAMES: [&str; 6] = [".claude", ".mcp.json", ".tine", "AGENTS.md", "CLAUDE.local.md", "CLAUDE.md"];
    path.iter().any(|part| NAMES.iter().any(|name| part == *name))
}

pub fn moved_note(from: &Path, to: &Path) -> Note {
    let (from, to) = (from.display(), to.display());
    let text = format!(
        "This conversation now works in {to}, a git worktree that starts as a copy of {from}. Use paths in the new \
         folder only. Ignored files, such as installed packages, were not copied."
    );
    Note::new(Topic::Event, "Moved to a worktree", text)
}

/// Ties the worktrees that were made from the folder `old` to its new path.
pub fn follow_rename(agent: &Arc<Agent>, old: &Path, new: &Path) -> Result<()> {
    for row in agent.store.catalog()?.rows.iter().filter(|row| row.dirs.iter().any(|dir| dir == old)) {
        let Some(worktree) = row.facts().worktree.filter(|worktree| worktree.parent_folder == old) else { continue };
        // `/apply` needs no git, so the branch is of use even if this fails.
        if let Err(error) = git::run(new, &[&"worktree", &"repair", &worktree.top]) {
            tracing::warn!("{error}");
        }
        let branch = agent.open(&row.id)?;
        branch.set(Fact::Place(Place::of(&row.folder)))?;
        branch.set(Fact::Worktree(Some(Worktree { parent_folder: new.to_owned(), ..worktree })))?;
    }
    Ok(())
}

fn is_used(agent: &Agent, worktree: &Worktree, except: Option<&SessionId>) -> Result<bool> {
    let rows = agent.store.catalog()?.rows.into_iter();
    let mut others = rows.filter(|row| Some(&row.id) != except && row.origin != tine_store::record::Origin::Subagent);
    // A worktree made from this one needs it to apply its work to.
    let builds_on = |facts: Facts| facts.worktree.is_some_and(|own| own.parent_folder.starts_with(&worktree.top));
    Ok(others.any(|row| row.folder.starts_with(&worktree.top) || builds_on(row.facts())))
}

/// The files that changed in the worktree outside the session's folder, which `/apply` does not reach.
pub fn beside(agent: &Agent, worktree: &Worktree, folder: &Path) -> Result<Vec<Change>> {
    let Some(top) = roots(worktree, folder).nth(1) else { return Ok(Vec::new()) };
    let mut changes = store(agent, folder).since_baseline(top, "", &[], &policy(&agent.config(folder)?))?;
    changes.retain(|change| change.is_file() && !change.full_path().starts_with(folder));
    Ok(changes)
}

/// What would be lost with a worktree.
#[derive(Default)]
struct AtStake {
    unapplied: Vec<PathBuf>,
    /// The ignored files that were made in it.
    ignored: Vec<PathBuf>,
}

fn at_stake(agent: &Arc<Agent>, facts: &Facts, worktree: &Worktree, edited: &[PathBuf]) -> Result<AtStake> {
    let folder = &facts.place.folder;
    let receiver = apply::receiver(agent, facts)?;
    let (plan, _) = apply::plan(agent, facts, receiver.as_deref(), edited, &apply::scope(worktree))?;
    let inside = plan.files.iter().filter(|file| file.is_file());
    let inside = inside.map(|file| (apply::is_work(file), folder.join(&file.path)));
    let outside =
        beside(agent, worktree, folder)?.into_iter().map(|change| (report::is_listed(&change), change.full_path()));
    let mut found = AtStake::default();
    for (is_work, path) in inside.chain(outside) {
        if is_work {
            found.unapplied.push(report::relative(folder, &path));
        } else if path.symlink_metadata().is_ok() {
            found.ignored.push(report::relative(folder, &path));
        }
    }
    Ok(found)
}

/// An error if deleting the session would lose anything in its worktree.
pub fn check_removable(session: &Arc<Session>) -> Result<()> {
    let facts = &session.state().facts;
    let Some(worktree) = of(facts).filter(|worktree| worktree.top.exists()) else { return Ok(()) };
    if is_used(&session.agent, worktree, Some(&session.id))? {
        return Ok(());
    }
    let AtStake { unapplied, ignored } =
        at_stake(&session.agent, facts, worktree, &crate::rewind::edited_files(session))?;
    let (files, what, advice) = if !unapplied.is_empty() {
        (unapplied, "work that was not applied", "Run /apply in it first, and copy what that leaves")
    } else if !ignored.is_empty() {
        (ignored, "ignored files, which /apply leaves", "Copy what you need first")
    } else {
        return Ok(());
    };
    Err(Error::failed(format!(
        "The worktree of {} has {what}: {}, such as {}. {advice}. To throw it all away, run \
         `git worktree remove --force {}`.",
        session.state().label(),
        text::count(files.len(), "path"),
        files[0].display(),
        text::quote(worktree.top.display()),
    )))
}

/// For a session that is gone.
pub fn remove_if_unused(agent: &Arc<Agent>, facts: &Facts) -> Result<()> {
    let Some(worktree) = of(facts) else { return Ok(()) };
    if is_used(agent, worktree, None)?
        || (worktree.top.exists() && !at_stake(agent, facts, worktree, &[])?.unapplied.is_empty())
    {
        return Ok(());
    }
    remove(agent, worktree, &facts.place.folder)
}

fn remove(agent: &Agent, worktree: &Worktree, folder: &Path) -> Result<()> {
    if worktree.top.exists() {
        git::run(&worktree.top, &[&"worktree", &"remove", &"--force", &worktree.top])?;
    }
    // Git refuses if the branch has commits of its own, which then stay.
    if let Err(error) = git::run(&worktree.parent_folder, &[&"branch", &"--delete", &"--", &worktree.git_branch]) {
        tracing::debug!("{error}");
    }
    roots(worktree, folder).try_for_each(|root| Ok(store(agent, folder).forget_root(root)?))
}
