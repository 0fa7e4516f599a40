//! Telling the model of the problems that its changes have brought about, anywhere in the project.
//!
//! Most language servers check only open files. So before a change, the file and those that may use it are opened and
//! checked, and after it they are checked again. What is new is the difference.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use tine_protocol::Diagnostic;
use tine_session::{Result, lock, text};
use tine_store::record::{Note, Topic};
use tine_tools::Workspace;
use tine_tools::language::check::{Checked, Paces, Wanted, check};
use tine_tools::language::{Languages, Problems, Source, may_show, search};
use tokio::task::block_in_place;
use tokio::time::Instant;

use crate::Turn;
use crate::checkpoints;
use crate::tools::{Done, ToolCall, lsp};
use crate::turn_hooks::TurnHook;

const MAX_LINES: usize = 30;
const MAX_WITH_CODE: usize = 10;
/// So many changed files are checked at a time, and so many that may use them.
const MAX_FILES: usize = 40;
const MAX_USERS: usize = 20;

const NEW: &str = "New problems since your changes:";
const PERHAPS_OLD: &str = "Problems in files that were not checked before your changes, so some may be old:";

/// What is known since the first change of a turn. It lasts until the next turn's first request.
#[derive(Default)]
struct Watch {
    began: Option<Instant>,
    last_change: Option<Instant>,
    /// What each file had before the changes. A server may drop these for a moment, and they are not new when back.
    old: Problems,
    /// What each file had at the last request.
    last: Problems,
    /// The latest answers of the servers that can be asked.
    answers: Problems,
    /// The files that were checked, changed or not.
    checked: HashSet<PathBuf>,
    /// For each file that was about to be changed: its text then, and the files that may use it.
    prepared: HashMap<PathBuf, (Option<Source>, Vec<PathBuf>)>,
    /// Since the last request.
    changed: BTreeSet<PathBuf>,
}

impl Watch {
    fn present(&self, languages: &Languages) -> Problems {
        let mut all = languages.reported();
        for (path, answer) in &self.answers {
            let problems = all.entry(path.clone()).or_default();
            problems.retain(|problem| problem.pulled != Some(true));
            let more: Vec<_> = added(problems, answer).into_iter().cloned().collect();
            problems.extend(more);
        }
        all
    }
}

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    async fn before_changes(&self, turn: &Arc<Turn>, paths: &[PathBuf]) -> Result<()> {
        let Some(languages) = languages(turn)? else { return Ok(()) };
        let watch = turn.session.part::<Mutex<Watch>>();
        let mut files = shown(&languages.workspace, paths.iter().filter(|path| !path.is_dir()));
        {
            let mut watch = lock(&watch);
            if watch.began.is_none() {
                *watch = Watch { began: Some(Instant::now()), old: languages.reported(), ..Watch::default() };
            }
            files.retain(|path| !watch.prepared.contains_key(path));
        }
        if !files.is_empty() && languages.has_servers() {
            prepare(turn, &languages, &files).await;
        }
        lock(&watch).last_change = Some(Instant::now());
        Ok(())
    }

    async fn after_call(&self, turn: &Arc<Turn>, call: &ToolCall, done: &mut Done) -> Result<()> {
        let edited = if done.output.diff.is_some() { done.output.touched.clone() } else { None };
        let changed = checkpoints::take_changed(turn).into_iter().chain(edited);
        let watch = turn.session.part::<Mutex<Watch>>();
        let mut watch = lock(&watch);
        if watch.began.is_some() {
            watch.changed.extend(changed);
        }
        // Without checkpoints, only what a command names is seen to change.
        if call.command().is_some() && !watch.prepared.is_empty() && !checkpoints::are_taken(&turn.session)? {
            let workspace = turn.workspace()?;
            let prepared = watch.prepared.iter();
            let differing = prepared.filter(|(path, (before, _))| *before != Source::read(&workspace, path).ok());
            let differing: Vec<_> = differing.map(|(path, _)| path.clone()).collect();
            watch.changed.extend(differing);
        }
        Ok(())
    }

    async fn before_request(&self, turn: &Arc<Turn>) -> Result<()> {
        let watch = turn.session.part::<Mutex<Watch>>();
        if lock(&watch).began.is_none() {
            return Ok(());
        }
        let Some(languages) = languages(turn)? else { return Ok(()) };
        let is_next_turn = lock(&turn.report).requests == 0;
        let unsure = check_changes(turn, &languages).await;
        let (new, perhaps_old) = take_new(&mut lock(&watch), &languages, &unsure, is_next_turn);
        if is_next_turn {
            *lock(&watch) = Watch::default();
        }
        let parts = [(NEW, new), (PERHAPS_OLD, perhaps_old)].into_iter().filter(|(_, problems)| !problems.is_empty());
        let list = |(heading, problems)| format!("{heading}\n{}", describe(&languages.workspace, &problems, MAX_LINES));
        let told = parts.map(list).collect::<Vec<_>>().join("\n");
        if told.is_empty() {
            return Ok(());
        }
        turn.session.tell(Note::new(Topic::Event, "Editor diagnostics", told)).await
    }
}

/// `None` when nothing could report a problem.
fn languages(turn: &Turn) -> Result<Option<Languages>> {
    if turn.session.client.editor.is_none() && turn.config()?.lsp_servers.is_empty() {
        return Ok(None);
    }
    lsp::languages(&turn.session, turn.workspace()?).map(Some)
}

/// The first of `paths` that lie in the project and that the model may read.
fn shown<'a>(workspace: &Workspace, paths: impl Iterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
    paths.filter(|path| is_shown(workspace, path)).take(MAX_FILES).cloned().collect()
}

pub(crate) fn is_shown(workspace: &Workspace, path: &Path) -> bool {
    workspace.policy.is_inside(path) && may_show(workspace, path)
}

async fn check_unless_stopped(turn: &Turn, languages: &Languages, wanted: Wanted<'_>) -> Checked {
    let paces = turn.session.project().parts.get::<Paces>();
    turn.cancel.run_until_cancelled(check(languages, &paces, wanted)).await.unwrap_or_default()
}

/// Learns what is wrong already with files that are about to change, and with those that may use them.
async fn prepare(turn: &Turn, languages: &Languages, files: &[PathBuf]) {
    let watch = turn.session.part::<Mutex<Watch>>();
    let users = users(turn, languages, files).await;
    let unchecked = |paths: &[PathBuf]| -> Vec<PathBuf> {
        paths.iter().filter(|path| !lock(&watch).checked.contains(*path)).cloned().collect()
    };
    let (new_files, new_users) = (unchecked(files), unchecked(&users));
    let checked =
        check_unless_stopped(turn, languages, Wanted { files: &new_files, users: &new_users, changed_at: None }).await;
    let mut watch = lock(&watch);
    watch.answers.extend(checked.answers);
    let mut present = watch.present(languages);
    // After half a check, what the servers report later may be old.
    let known = if checked.is_complete { checked.served } else { Vec::new() };
    for path in known {
        watch.old.insert(path.clone(), present.remove(&path).unwrap_or_default());
        watch.checked.insert(path);
    }
    for path in files {
        if !path.exists() {
            watch.checked.insert(path.clone());
        }
        watch.prepared.insert(path.clone(), (Source::read(&languages.workspace, path).ok(), users.clone()));
    }
}

/// The files that are likeliest to use those of `files` that have a server.
async fn users(turn: &Turn, languages: &Languages, files: &[PathBuf]) -> Vec<PathBuf> {
    let paces = turn.session.project().parts.get::<Paces>();
    let served = turn.cancel.run_until_cancelled(paces.served(languages, files)).await.unwrap_or_default();
    let mut users = block_in_place(|| search::users(&languages.workspace, &served));
    users.truncate(MAX_USERS);
    users
}

/// Waits for the servers to check what has changed since the last request. Returns the files that nothing had checked
/// before.
async fn check_changes(turn: &Turn, languages: &Languages) -> Vec<PathBuf> {
    let workspace = &languages.workspace;
    let watch = turn.session.part::<Mutex<Watch>>();
    let changed = std::mem::take(&mut lock(&watch).changed);
    let files = shown(workspace, changed.iter());
    if files.is_empty() {
        return Vec::new();
    }
    let mut all_users = BTreeSet::new();
    let mut names = HashSet::new();
    for path in &files {
        let watch = lock(&watch);
        let Some((before, users)) = watch.prepared.get(path) else { continue };
        all_users.extend(users.iter().cloned());
        // Where there were too many to check, the broken one may have been left out.
        if users.len() == MAX_USERS
            && let Some(before) = before
        {
            names.extend(search::changed_symbols(workspace, path, before));
        }
    }
    all_users.extend(block_in_place(|| search::naming(workspace, &names, &files)).into_iter().take(MAX_USERS));
    // The turn's earlier changes may have brought more.
    all_users.extend(users(turn, languages, &files).await);
    let users: Vec<_> = all_users.into_iter().filter(|path| !files.contains(path)).collect();
    let changed_at = lock(&watch).last_change;
    let mut checked = check_unless_stopped(turn, languages, Wanted { files: &files, users: &users, changed_at }).await;
    let mut watch = lock(&watch);
    watch.answers.extend(checked.answers);
    checked.hidden.retain(|path| !watch.checked.contains(path) && !watch.old.contains_key(path));
    watch.checked.extend(files.into_iter().chain(checked.served));
    checked.hidden
}

/// The problems that the model has not been told of: those that are new, and those in `unsure` files.
fn take_new(watch: &mut Watch, languages: &Languages, unsure: &[PathBuf], is_next_turn: bool) -> (Problems, Problems) {
    let workspace = &languages.workspace;
    let present = watch.present(languages);
    let unsaved = workspace.editor.as_ref().map(|editor| editor.unsaved()).unwrap_or_default();
    // What turns up in a file that the user has just opened or typed in, or between turns, is likelier their own.
    let is_the_users = |path: &PathBuf| {
        is_next_turn
            || unsaved.contains(path)
            || watch.began.is_some_and(|began| languages.editor_reports.was_opened_since(path, began))
    };
    let mut new = Problems::new();
    for (path, problems) in &present {
        let since = |before: &Problems| added(before.get(path).map_or(&[], Vec::as_slice), problems);
        let (since_old, since_last) = (since(&watch.old), since(&watch.last));
        let fresh: Vec<_> = since_old.into_iter().filter(|problem| since_last.contains(problem)).cloned().collect();
        let is_ours = watch.checked.contains(path) || !is_the_users(path);
        if !fresh.is_empty() && is_ours && path.exists() && is_shown(workspace, path) {
            new.insert(path.clone(), fresh);
        }
    }
    watch.last = present;
    new.into_iter().partition(|(path, _)| !unsure.contains(path))
}

/// Lists problems, up to `limit`. A few come with their lines of code, which can spare the model a Read.
pub(crate) fn describe(workspace: &Workspace, problems: &Problems, limit: usize) -> String {
    let brief = |text: &str| text::line(&workspace.environment.mask(text), 400);
    let count: usize = problems.values().map(Vec::len).sum();
    let mut lines = Vec::new();
    for (path, found) in problems {
        let label = path.strip_prefix(&workspace.folder).unwrap_or(path).display();
        let source = if count <= MAX_WITH_CODE { Source::read(workspace, path).ok() } else { None };
        for problem in found {
            let code = source.as_ref().and_then(|source| source.line(problem.line.saturating_sub(1) as usize));
            let code = code.map(|code| format!("\n    {}", brief(code))).unwrap_or_default();
            lines.push(format!("{label}:{}: {}{code}", problem.line, brief(&problem.message)));
        }
    }
    if count > limit {
        lines.truncate(limit);
        lines.push(format!("and {} more", count - limit));
    }
    text::in_note(&lines.join("\n"))
}

/// An edit moves lines, so a problem is known by its message. Among those with one message, one that has kept its line
/// is the old one.
fn added<'a>(before: &[Diagnostic], now: &'a [Diagnostic]) -> Vec<&'a Diagnostic> {
    let mut unmatched: Vec<_> = before.iter().collect();
    let mut added: Vec<_> = now.iter().collect();
    for needs_same_line in [true, false] {
        added.retain(|problem| {
            let is_same =
                |old: &&Diagnostic| old.message == problem.message && (!needs_same_line || old.line == problem.line);
            unmatched.iter().position(is_same).map(|index| unmatched.swap_remove(index)).is_none()
        });
    }
    added
}
