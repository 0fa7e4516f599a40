//! `/changes`: the session's work as it now stands, with others' edits left out, and reverting part of it.

use std::path::{Path, PathBuf};

use tine_checkpoint::{Hunk, PlannedFile, State};
use tine_protocol::{FileDiff, Location, Menu, MenuRow, Outcome};
use tine_store::record::files::Cause;

use super::report::{DETAILED_FILES, label, relative};
use super::restore::{Proposal, ready, scope};
use super::review::{Choices, Wording, file_diff, flag, review};
use super::timeline::{self, Point};
use super::undo::Commands;
use crate::commands::Invocation;
use crate::{Error, Result, text};

#[derive(clap::Parser)]
struct Arguments {
    /// Only the last prompt's changes
    #[arg(long)]
    turn: bool,
    /// Show this file's hunks
    #[arg(long)]
    file: Option<PathBuf>,
    /// Take back the file's changes
    #[arg(long, requires = "file")]
    revert: bool,
    /// Take back only this hunk
    #[arg(long, requires = "revert")]
    hunk: Option<String>,
    #[command(flatten)]
    choices: Choices,
}

pub(super) fn changes(call: Invocation) -> Result<Outcome> {
    let (session, Arguments { turn, file, revert, hunk, mut choices }) = (call.session()?, call.parse()?);
    choices.yes = revert && (choices.yes || choices.is_empty());
    let _hold = ready(session, choices.yes)?;
    let (folder, prompts) = (session.folder(), session.state().standing.prompts);
    let after = if turn && prompts > 0 { Point::before_prompt(session, prompts)?.after } else { 0 };
    let (mut steps, scope) = (timeline::steps(session, after)?, scope(session)?);
    let wanted = file.as_ref().map(|file| folder.join(file));
    for step in &mut steps {
        step.files.head = None;
        step.files.unclaimed.clear();
        step.files.changes.retain(|change| {
            scope.roots.contains(&change.root) && wanted.as_ref().is_none_or(|wanted| *wanted == change.full_path())
        });
    }
    let mut proposal = Proposal::reverting(session, &steps, Vec::new(), scope, Cause::Revert)?;
    let command = if turn { "/changes --turn" } else { "/changes" };
    let Some(path) = file else { return list(&folder, &proposal.plan.files, command, turn, choices.diff) };

    let (name, command) = (label(&folder, &path), format!("{command}{}", flag("file", path.display())));
    let unchanged =
        || Error::failed(format!("{name} holds no change of this session's. /changes lists those that do."));
    let file = proposal.plan.files.first_mut().ok_or_else(unchanged)?;
    if !revert {
        return hunks(&folder, file, &command);
    }
    if let State::Uncovered(reason) = file.state {
        return Err(Error::failed(format!("{name} cannot be reverted: it is {reason}.")));
    }
    hunk.as_ref().map(|hunk| file.only_hunk(hunk)).transpose()?;
    let part = if hunk.is_some() { "one hunk of " } else { "" };
    let wording = Wording {
        command: format!("{command} --revert{}", hunk.map(|hunk| flag("hunk", hunk)).unwrap_or_default()),
        title: format!("Revert {part}{name}"),
        done: format!("Reverted {part}{}", text::code(&name)),
        back: Commands::default().button(false),
    };
    review(proposal, &choices, &wording)
}

/// From before the session's work to the present.
fn work(folder: &Path, file: &PlannedFile) -> Result<(FileDiff, Vec<Hunk>)> {
    let (diff, hunks) = file.work()?;
    let reverse = file_diff(folder, file, diff)?;
    Ok((FileDiff { before: reverse.after, after: reverse.before, ..reverse }, hunks))
}

fn list(folder: &Path, files: &[PlannedFile], command: &str, turn: bool, diffs: bool) -> Result<Outcome> {
    let mut files: Vec<_> = files.iter().filter(|file| file.is_file()).collect();
    files.sort_by_key(|file| matches!(file.state, State::Uncovered(_)));
    let whose = if turn { "this turn" } else { "this session" };
    if files.is_empty() {
        return Ok(Outcome::say(format!("No file holds a change made in {whose}.")));
    }
    if diffs {
        let covered = files.iter().filter(|file| !matches!(file.state, State::Uncovered(_))).take(DETAILED_FILES);
        let diffs = covered.map(|file| Ok(work(folder, file)?.0)).collect::<Result<_>>()?;
        return Ok(Outcome { diffs: Some(diffs), ..Outcome::default() });
    }
    let (mut rows, mut locations) = (Vec::new(), Vec::new());
    for (index, file) in files.iter().enumerate() {
        let (path, (diff, hunks)) = (relative(folder, &file.full_path()), file.work()?);
        let (added, removed) = hunks.iter().fold((0, 0), |sum, hunk| (sum.0 + hunk.added, sum.1 + hunk.removed));
        let line = hunks.first().and_then(|hunk| hunk.line.try_into().ok());
        locations.extend(file.present.blob().map(|_| Location { path: file.full_path(), line }));
        let description = match file.state {
            State::Uncovered(reason) => format!("no checkpoint: it is {reason}"),
            State::Missing => "its stored copy is missing".to_owned(),
            State::Conflict => format!("+{added} -{removed}, mixed with someone else's edits"),
            _ => format!("+{added} -{removed}"),
        };
        let row = MenuRow::new(label(folder, &path), format!("{command}{}", flag("file", path.display())));
        rows.push(MenuRow { diff: (index < DETAILED_FILES).then_some(diff), ..row.described(description) });
    }
    rows.push(MenuRow::new("Show every diff", format!("{command} --diff")));
    rows.push(if turn {
        MenuRow::new("The whole session", "/changes")
    } else {
        MenuRow::new("Only the last turn", "/changes --turn")
    });
    Ok(Outcome {
        locations: Some(locations),
        ..Menu { title: format!("{} changed in {whose}", text::count(files.len(), "file")), rows }.into()
    })
}

fn hunks(folder: &Path, file: &PlannedFile, command: &str) -> Result<Outcome> {
    let (whole, hunks) = work(folder, file)?;
    let title = whole.label.clone();
    let mut rows = vec![MenuRow {
        diff: Some(whole.diff.clone()),
        ..MenuRow::new("Revert the file", format!("{command} --revert"))
    }];
    rows.extend(hunks.iter().filter(|_| hunks.len() > 1).map(|hunk| {
        let row = MenuRow::new(
            format!("Revert the hunk at line {}", hunk.line),
            format!("{command} --revert --hunk={}", hunk.id),
        );
        let first = hunk.diff.lines().find(|line| line.starts_with(['+', '-'])).unwrap_or_default();
        MenuRow { diff: Some(hunk.diff.clone()), ..row.described(text::line(first, 60)) }
    }));
    Ok(Outcome { diffs: Some(vec![whole]), ..Menu { title, rows }.into() })
}
