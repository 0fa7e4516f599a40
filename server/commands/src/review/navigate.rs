//! Going to a change that is under review: the next, the one before, or a certain one.

use std::path::Path;

use tine_checkpoint::UnreviewedHunk;
use tine_operations::review::{ChangedFile, changed_files};
use tine_protocol::{FileDiff, Location, Outcome};
use tine_session::{Result, Session};

use super::place::{Place, Target, join_place, split_place};
use crate::command::parse_flags;
use crate::rewind::review::file_diff;
use crate::{Command, Invocation};

pub(super) type NextChange = Step<true>;
pub(super) type PreviousChange = Step<false>;

/// From a place to the change after it or before it. It goes round at either end.
pub(super) struct Step<const FORWARD: bool> {
    /// Empty to start at either end.
    pub from: String,
}

impl<const FORWARD: bool> Command for Step<FORWARD> {
    const NAME: &str = if FORWARD { "next-change" } else { "previous-change" };
    const USAGE: &str = "[FILE:LINE]";
    const ABOUT: &str = if FORWARD { "Go to the next change to review" } else { "Go to the change before" };
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self { from: split_place(arguments).0 })
    }

    fn arguments(&self) -> String {
        join_place(&self.from, "")
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        let files = changed_files(session, |_| true)?;
        let mut stops: Vec<_> = files.iter().flat_map(stops).collect();
        stops.sort_unstable();
        let from = Place::parse(session, &self.from);
        let here = (from.path.as_path(), from.lines.map_or(0, |(line, _)| line));
        let stop = if FORWARD {
            stops.iter().find(|stop| **stop > here).or(stops.first())
        } else {
            stops.iter().rfind(|stop| **stop < here).or(stops.last())
        };
        match (stop, files.first()) {
            (Some((path, line)), _) => Ok(open(path, *line)),
            (None, Some(file)) => diff(session, file),
            (None, None) => Ok(Outcome::say("No change is left to review.")),
        }
    }
}

fn can_be_opened(file: &ChangedFile) -> bool {
    file.work.is_text() && !file.work.is_deleted()
}

/// For a hunk that only removes, this is the line above, since there may be none below.
pub(super) fn cursor_line(hunk: &UnreviewedHunk) -> u32 {
    if hunk.added == 0 { (hunk.line - 1).max(1) } else { hunk.line }
}

fn stops(file: &ChangedFile) -> Vec<(&Path, u32)> {
    let lines = file.hunks.iter().map(cursor_line);
    if can_be_opened(file) { lines.map(|line| (file.path.as_path(), line)).collect() } else { Vec::new() }
}

fn open(path: &Path, line: u32) -> Outcome {
    Outcome { file: Some(Location { path: path.to_owned(), line: Some(line) }), ..Outcome::default() }
}

/// From before the unreviewed work to the present.
fn diff(session: &Session, file: &ChangedFile) -> Result<Outcome> {
    let mut diffs = Vec::new();
    for planned in &file.work.plan_revert(None).files {
        let reverse = file_diff(&session.folder(), planned, planned.work()?.0)?;
        diffs.push(FileDiff { before: reverse.after, after: reverse.before, ..reverse });
    }
    Ok(Outcome { diffs: Some(diffs), ..Outcome::default() })
}

// Opens a file at a hunk. One that has no lines to show is shown as a diff.
#[derive(clap::Parser)]
pub(super) struct ShowChange {
    #[command(flatten)]
    target: Target,
    #[arg(long)]
    diff: bool,
}

impl ShowChange {
    pub fn of(target: Target) -> Self {
        Self { target, diff: false }
    }

    pub fn diff_of(target: Target) -> Self {
        Self { target, diff: true }
    }
}

impl Command for ShowChange {
    const NAME: &str = "show-change";

    fn parse(arguments: &str) -> Result<Self> {
        parse_flags(arguments)
    }

    fn arguments(&self) -> String {
        self.target.flags().switch("diff", self.diff).finish()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        let (file, hunks) = self.target.find(session)?.swap_remove(0);
        if self.diff || !can_be_opened(&file) {
            return diff(session, &file);
        }
        let index = hunks.and_then(|hunks| hunks.first().copied()).unwrap_or(0);
        Ok(open(&file.path, file.hunks.get(index).map_or(1, cursor_line)))
    }
}
