//! Bringing in the sessions of Claude Code and Codex, and bundles.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tine_protocol::{Outcome, Picker, Scope, Update};
use tine_store::record::{Facts, Place};
use tine_store::upkeep::import::{self as sources, Fault, Found, Merged};

use super::find::MAX_ID;
use super::names::MAX_NAME;
use crate::commands::Invocation;
use crate::{Agent, Error, Result, text};

/// Lines about skipped files that are shown in a conversation.
const SHOWN: usize = 20;

#[derive(Debug, Default)]
pub struct Imported {
    merged: Vec<Merged>,
    /// How many of them belong to another folder than the user's.
    pub elsewhere: usize,
    /// A line for each file that was skipped, whole or in part.
    pub skipped: Vec<String>,
    /// A file that the user named could not be imported, or the store could not be written.
    pub failed: bool,
    /// The files that came along as subagents of a session.
    subagent_files: HashSet<PathBuf>,
}

impl Imported {
    pub fn summary(&self) -> String {
        let count = |kind| self.merged.iter().filter(|&&merged| merged == kind).count();
        let rest = [
            (count(Merged::Extended), "brought up to date"),
            (count(Merged::Branched), "had gone on both here and at the source, whose part is now a branch"),
            (count(Merged::Unchanged), "already here"),
        ];
        let rest = rest.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("; {count} {what}"));
        format!("Imported {}{}.", text::count(count(Merged::New), "session"), rest.collect::<String>())
    }

    fn skip(&mut self, path: &Path, why: impl std::fmt::Display) {
        self.skipped.push(format!("Skipped {}: {why}", path.display()));
    }
}

fn usual_folders(agent: &Agent) -> Result<Vec<PathBuf>> {
    let home = &agent.home;
    let codex = home.resolve(&home.user_home, home.env.get("CODEX_HOME").unwrap_or(".codex"));
    let all = [home.claude_dir.join("projects"), codex.join("sessions"), codex.join("archived_sessions")];
    let present: Vec<_> = all.iter().filter(|folder| folder.exists()).cloned().collect();
    if present.is_empty() {
        let (claude, codex) = (all[0].display(), all[1].display());
        return Err(Error::failed(format!(
            "There is nothing to import in {claude} or {codex}. Give a file or a folder."
        )));
    }
    Ok(present)
}

/// With no `paths`, reads the usual folders. `progress` is told how many files are done, and how many there are.
pub fn import(
    agent: &Agent,
    folder: &Path,
    paths: &[PathBuf],
    progress: &mut dyn FnMut(usize, usize),
) -> Result<Imported> {
    super::check_persists(agent)?;
    let (mut report, mut files) = (Imported::default(), Vec::new());
    for path in if paths.is_empty() { usual_folders(agent)? } else { paths.to_vec() } {
        let (found, faults) = if path.is_dir() { sources::files_in(&path) } else { (vec![path], Vec::new()) };
        files.extend(found);
        report.failed |= !faults.is_empty();
        faults.iter().for_each(|(path, fault)| report.skip(path, fault));
    }
    files.sort();
    files.dedup();
    let (mut pending, mut done) = (files.iter().rev().collect::<Vec<_>>(), 0);
    let (mut begun, mut finished) = (HashSet::new(), HashSet::new());
    let mut reader = sources::Reader::new(&files);
    let mut faults = Vec::new();
    while let Some(path) = pending.pop() {
        if agent.closing.is_cancelled() {
            return Err(Error::Cancelled);
        } else if finished.contains(path) {
            continue;
        }
        begun.insert(path);
        progress(done, files.len());
        match reader.read(path) {
            Ok(sessions) => {
                // A root goes before its forks, so that what they share is the root's.
                let root = sessions.first().and_then(|found| found.forked_from.as_ref());
                let root = root.and_then(|root| files.iter().find(|file| sources::stem(file).ends_with(root)));
                if let Some(root) = root.filter(|root| !begun.contains(root)) {
                    pending.extend([path, root]);
                    continue;
                }
                if let Err(error) =
                    sessions.into_iter().try_for_each(|found| store(agent, folder, path, found, &mut report))
                {
                    report.failed = true;
                    report.skip(path, error);
                }
            }
            Err(fault) => faults.push((path, fault)),
        }
        finished.insert(path);
        done += 1;
    }
    for (path, fault) in faults {
        if !report.subagent_files.contains(path) {
            report.failed |= paths.contains(path) || !matches!(fault, Fault::Empty | Fault::Subagent);
            report.skip(path, format!("{}.", fault.to_string().trim_end_matches('.')));
        }
    }
    progress(done, files.len());
    Ok(report)
}

fn store(agent: &Agent, here: &Path, path: &Path, mut found: Found, report: &mut Imported) -> Result<()> {
    let recorded = &found.session.facts.place.folder;
    let place = match recorded.canonicalize() {
        Ok(real) if recorded.is_absolute() => Place::of(&real),
        _ if found.is_from_tine || !recorded.is_absolute() => Place::of(here),
        _ => Place { folder: recorded.clone(), ..Place::default() },
    };
    let settle = |facts: &mut Facts| {
        let line = |text: &Option<String>, length| {
            text.as_ref().map(|text| text::line(text, length)).filter(|text| !text.is_empty())
        };
        (facts.name, facts.title) = (line(&facts.name, MAX_NAME - 1), line(&facts.title, MAX_NAME - 1));
        (facts.alias, facts.place) = (line(&facts.alias, MAX_ID), place.clone());
    };
    settle(&mut found.session.facts);
    let merged = agent.store.import(found.session)?;
    for mut subagent in found.subagents {
        settle(&mut subagent.facts);
        agent.store.import(subagent)?;
    }
    report.subagent_files.extend(found.subagent_files);
    report.merged.push(merged);
    report.elsewhere += usize::from(place.folder != here);
    if merged != Merged::Unchanged && !found.left_out.is_empty() {
        report.skipped.push(format!("Skipped part of {}: {}.", path.display(), found.left_out));
    }
    Ok(())
}

/// `/import [PATH…]`
pub(super) fn command(call: Invocation) -> Result<Outcome> {
    let whole = call.text().map(|typed| super::commands::path(&call, typed));
    let paths = match whole {
        Some(path) if path.exists() => vec![path],
        _ => {
            let words = shlex::split(&call.arguments).unwrap_or_else(|| vec![call.arguments.clone()]);
            words.iter().map(|word| call.agent.home.resolve(&call.folder, word)).collect()
        }
    };
    let show = |session: &Arc<crate::Session>, activity| {
        session.announce(Update { activity: Some(activity), ..Update::default() })
    };
    let report = import(&call.agent, &call.folder, &paths, &mut |done, all| {
        call.session.iter().for_each(|session| show(session, format!("Importing… {done} of {all}")));
    });
    call.session.iter().for_each(|session| show(session, session.activity()));
    let report = report?;
    let mut skipped = report.skipped.iter().take(SHOWN).cloned().collect::<Vec<_>>().join("\n");
    if report.skipped.len() > SHOWN {
        skipped += &format!("\n… and {} more. `tine sessions import` lists them all.", report.skipped.len() - SHOWN);
    }
    if report.merged.is_empty() && report.failed {
        return Err(Error::failed(skipped));
    }
    let skipped = if skipped.is_empty() { skipped } else { format!("\n\n{}", text::block("text", &skipped)) };
    let scope = if report.elsewhere == report.merged.len() { Scope::All } else { Scope::Worktree };
    let picker = Picker { scope: Some(scope), ..Picker::default() };
    let picker = (!report.merged.is_empty() && !call.agent.options.scripted).then_some(picker);
    Ok(Outcome { picker, ..Outcome::say(report.summary() + &skipped) })
}
