//! `/changes`: the session's work as it now stands, with others' edits left out, and reverting part of it.

use std::path::{Path, PathBuf};

use tine_checkpoint::{Hunk, PlannedFile, State};
use tine_operations::rewind::changes::propose_revert;
use tine_operations::rewind::preview::DETAILED_FILES;
use tine_operations::rewind::report::{label, relative};
use tine_operations::rewind::restore::ready;
use tine_protocol::{FileDiff, Location, Menu, MenuRow, Outcome};
use tine_session::{Error, Result, Session, text};

use super::choices::{Choices, flag};
use super::command::Rewind;
use super::review::{Reviewed, Wording, file_diff, review};
use crate::command::{Flags, parse_flags};
use crate::{Command, Invocation};

#[derive(clap::Parser, Clone, Default)]
pub(super) struct Changes {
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

impl Command for Changes {
    const NAME: &str = "changes";
    const USAGE: &str = "[--turn]";
    const ABOUT: &str = "See what this session changed, and revert a file or a hunk";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        parse_flags(arguments)
    }

    fn arguments(&self) -> String {
        let mut own = Flags::default().switch("turn", self.turn).finish();
        if let Some(file) = &self.file {
            own += &flag("file", file.display());
        }
        if self.revert {
            own += " --revert";
        }
        if let Some(hunk) = &self.hunk {
            own += &flag("hunk", hunk);
        }
        self.choices.after(own)
    }

    fn run(mut self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        // A revert goes ahead at once, unless there is a conflict to decide.
        self.choices.yes = self.revert && (self.choices.yes || self.choices.is_empty());
        ready(session, self.choices.yes, || match &self.file {
            Some(path) if self.choices.diff && !self.revert => self.only_diffs(session, Some(path)),
            None if self.choices.diff => self.only_diffs(session, None),
            Some(path) => self.one_file(session, path),
            None => self.all_files(session),
        })
    }
}

impl Reviewed for Changes {
    fn with_choices(&self, choices: Choices) -> Self {
        Self { choices, ..self.clone() }
    }
}

impl Changes {
    /// The list of files, for the same stretch of the session as this command.
    fn listing(&self) -> Self {
        Self { turn: self.turn, ..Self::default() }
    }

    /// The command that gives the diffs of the same file, or of all files, and nothing else.
    pub(super) fn every_diff(&self) -> Self {
        let mut diffs = Self { file: self.file.clone(), ..self.listing() };
        diffs.choices.diff = true;
        diffs
    }

    fn only_diffs(&self, session: &Session, path: Option<&Path>) -> Result<Outcome> {
        let proposal = propose_revert(session, self.turn, path)?;
        let folder = session.folder();
        let covered = proposal.plan.files.iter().filter(|file| file.is_file() && !is_uncovered(file));
        let diffs = covered.take(DETAILED_FILES).map(|file| forward_diff(&folder, file, file.work()?.0));
        let diffs = diffs.collect::<Result<Vec<_>>>()?;
        if diffs.is_empty() {
            return Ok(Outcome::say("There is no change to show."));
        }
        Ok(Outcome { diffs: Some(diffs), refresh: Some(self.every_diff().line()), ..Outcome::default() })
    }

    fn all_files(&self, session: &Session) -> Result<Outcome> {
        let proposal = propose_revert(session, self.turn, None)?;
        let folder = session.folder();
        let mut files: Vec<_> = proposal.plan.files.iter().filter(|file| file.is_file()).collect();
        files.sort_by_key(|file| is_uncovered(file));
        let whose = if self.turn { "this turn" } else { "this session" };
        if files.is_empty() {
            return Ok(Outcome::say(format!("No file holds a change made in {whose}.")));
        }
        self.file_menu(&folder, &files, format!("{} changed in {whose}", text::count(files.len(), "file")))
    }

    fn file_menu(&self, folder: &Path, files: &[&PlannedFile], title: String) -> Result<Outcome> {
        let mut rows = Vec::new();
        let mut locations = Vec::new();
        for (index, file) in files.iter().enumerate() {
            let (diff, hunks) = file.work()?;
            if file.present.blob().is_some() {
                let line = hunks.first().and_then(|hunk| hunk.line.try_into().ok());
                locations.push(Location { path: file.full_path(), line });
            }
            let path = relative(folder, &file.full_path());
            let name = label(folder, &path);
            let row = Self { file: Some(path), ..self.listing() }.row(name).described(describe(file, &hunks));
            rows.push(MenuRow { diff: (index < DETAILED_FILES).then_some(diff), ..row });
        }
        rows.push(self.every_diff().row("Show every diff"));
        let other = Self { turn: !self.turn, ..Self::default() };
        rows.push(other.row(if other.turn { "Only the last turn" } else { "The whole session" }));
        Ok(Outcome { locations: Some(locations), ..Menu { title, rows }.into() })
    }

    fn one_file(&self, session: &Session, path: &Path) -> Result<Outcome> {
        let mut proposal = propose_revert(session, self.turn, Some(path))?;
        let folder = session.folder();
        let name = label(&folder, path);
        let Some(file) = proposal.plan.files.first_mut() else {
            let message = format!("{name} holds no change of this session's. /changes lists those that do.");
            return Err(Error::failed(message));
        };
        if !self.revert {
            return self.hunk_menu(&folder, file);
        }
        if let State::Uncovered(reason) = file.state {
            return Err(Error::failed(format!("{name} cannot be reverted: it is {reason}.")));
        }
        if let Some(hunk) = &self.hunk {
            file.only_hunk(hunk)?;
        }
        let part = if self.hunk.is_some() { "one hunk of " } else { "" };
        let wording = Wording {
            command: self.clone(),
            title: format!("Revert {part}{name}"),
            done: format!("Reverted {part}{}", text::code(&name)),
            back: &Rewind::undo_button,
        };
        review(proposal, &self.choices, &wording)
    }

    fn hunk_menu(&self, folder: &Path, file: &PlannedFile) -> Result<Outcome> {
        let (diff, hunks) = file.work()?;
        let whole = forward_diff(folder, file, diff)?;
        let reverting = |hunk| Self { file: self.file.clone(), revert: true, hunk, ..self.listing() };
        let back = self.listing().row("Back to the list");
        let revert = reverting(None).row("Revert the file").destructive();
        let mut rows = vec![back, MenuRow { diff: Some(whole.diff.clone()), ..revert }];
        if hunks.len() > 1 {
            for hunk in hunks {
                let first_change = hunk.diff.lines().find(|line| line.starts_with(['+', '-'])).unwrap_or_default();
                let row = reverting(Some(hunk.id)).row(format!("Revert the hunk at line {}", hunk.line));
                let row = row.described(text::line(first_change, 60)).destructive();
                rows.push(MenuRow { diff: Some(hunk.diff), ..row });
            }
        }
        let title = whole.label.clone();
        Ok(Outcome { diffs: Some(vec![whole]), refresh: Some(self.every_diff().line()), ..Menu { title, rows }.into() })
    }
}

fn is_uncovered(file: &PlannedFile) -> bool {
    matches!(file.state, State::Uncovered(_))
}

/// From before the session's work to the present.
fn forward_diff(folder: &Path, file: &PlannedFile, diff: String) -> Result<FileDiff> {
    let reverse = file_diff(folder, file, diff)?;
    Ok(FileDiff { before: reverse.after, after: reverse.before, ..reverse })
}

fn describe(file: &PlannedFile, hunks: &[Hunk]) -> String {
    let added: u32 = hunks.iter().map(|hunk| hunk.added).sum();
    let removed: u32 = hunks.iter().map(|hunk| hunk.removed).sum();
    match file.state {
        State::Uncovered(reason) => format!("no checkpoint: it is {reason}"),
        State::Missing => "its stored copy is missing".to_owned(),
        State::Conflict if file.only_copy => format!("+{added} -{removed}, may be the only copy of something"),
        State::Conflict if file.contested => format!("+{added} -{removed}, may be someone else's work"),
        State::Conflict => format!("+{added} -{removed}, mixed with someone else's edits"),
        _ => format!("+{added} -{removed}"),
    }
}
