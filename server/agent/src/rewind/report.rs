//! A plan and its result, in the protocol's terms and in words.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use tine_checkpoint::{Change, Reason, State, Version};
use tine_protocol::{ChangedFile, FileAction, PlannedFile, Restore, RewindPlan};

use super::restore::Proposal;
use crate::{Result, text};

/// Files past this many are listed without a diff, and in Markdown only if something went wrong.
pub const DETAILED_FILES: usize = 300;

const NEVER_COVERED: &str = "Checkpoints do not cover ignored files that no call named, git's own data, or anything \
                             outside the session's folders.";

/// Relative to the session's folder when inside it.
pub fn relative(folder: &Path, path: &Path) -> PathBuf {
    match path.strip_prefix(folder) {
        Ok(inside) if inside.as_os_str().is_empty() => ".".into(),
        inside => inside.unwrap_or(path).to_owned(),
    }
}

pub fn label(folder: &Path, path: &Path) -> String {
    relative(folder, path).display().to_string().replace(char::is_control, "?")
}

/// Lists of changed files leave out folders, and what checkpoints do not cover.
pub fn is_listed(change: &Change) -> bool {
    change.is_file() && !change.is_uncovered()
}

/// Such as `2 files, +10 -3: a.rs, b.rs`.
pub fn describe_files(files: &[ChangedFile]) -> String {
    const NAMED: usize = 4;
    if files.is_empty() {
        return "no files changed".to_owned();
    }
    let sum = |lines: fn(&ChangedFile) -> u32| files.iter().map(|file| u64::from(lines(file))).sum::<u64>();
    let names: Vec<_> = files.iter().take(NAMED).map(|file| text::line(&file.path.to_string_lossy(), 60)).collect();
    let (count, more) = (text::count(files.len(), "file"), if files.len() > NAMED { ", …" } else { "" });
    format!("{count}, +{} -{}: {}{more}", sum(|file| file.added), sum(|file| file.removed), names.join(", "))
}

fn planned(folder: &Path, file: &tine_checkpoint::PlannedFile, with_diff: bool) -> Result<PlannedFile> {
    let (mut notes, mut error) = (Vec::new(), None);
    let action = match &file.state {
        State::Clean if file.target().blob().is_none() => FileAction::Delete,
        State::Clean => FileAction::Restore,
        State::Merged => FileAction::Merge,
        State::Kept | State::Unclaimed => FileAction::Keep,
        State::Conflict => {
            notes.push(
                match (file.contested, file.present) {
                    _ if file.only_copy => "it may be the only copy of something that checkpoints do not cover",
                    (true, _) => "someone else may have written it at the same time",
                    (_, Version::Absent) => "it has been deleted since",
                    _ => "someone else has changed the same part",
                }
                .to_owned(),
            );
            FileAction::Conflict
        }
        State::Uncovered(reason) => {
            let why = format!("it is {reason}");
            // Build output and the like is no failure, unless it is gone.
            let by_choice = matches!(reason, Reason::Ignored | Reason::Excluded | Reason::Special);
            if by_choice && file.present != Version::Absent {
                notes.push(why)
            } else {
                error = Some(why)
            }
            FileAction::Unrestorable
        }
        State::Blocked(why) => {
            error = Some(why.clone());
            FileAction::Unrestorable
        }
        State::Missing => {
            error = Some("its stored copy is missing, damaged or evicted".to_owned());
            FileAction::Unrestorable
        }
    };
    if file.unclaimed {
        let way = if file.state == State::Unclaimed { "; --theirs takes it back" } else { "" };
        notes.push(format!("a change from while a background command ran stays, since it may be your own{way}"));
    } else if file.long {
        notes.push(
            "it changed during a long, background or interrupted command, so the change may be your own".to_owned(),
        );
    }
    let diff = if with_diff && file.state != State::Unclaimed { file.diff()? } else { String::new() };
    let note = (!notes.is_empty()).then(|| notes.join("; "));
    Ok(PlannedFile { path: relative(folder, &file.full_path()), action, diff, note, error })
}

/// Its files are those of the plan, but for folders.
pub fn preview(proposal: &Proposal, applied: bool) -> Result<RewindPlan> {
    let folder = proposal.session.folder();
    let shown = proposal.plan.files.iter().filter(|file| file.is_file()).enumerate();
    let files =
        shown.map(|(index, file)| planned(&folder, file, index < DETAILED_FILES)).collect::<Result<Vec<_>>>()?;
    let mut notes = proposal.notes.clone();
    if !applied && proposal.staying.is_empty() {
        notes.push(NEVER_COVERED.to_owned());
    }
    Ok(RewindPlan { applied, files, notes, prompt: proposal.prompt.clone() })
}

/// Adds what went wrong to a preview that was made just before the restore.
pub fn finish(result: &mut RewindPlan, proposal: &Proposal, failures: &BTreeMap<PathBuf, String>) {
    let places: HashMap<_, _> =
        result.files.iter().enumerate().map(|(index, file)| (file.path.clone(), index)).collect();
    for (path, why) in failures {
        let (path, error) = (relative(&proposal.session.folder(), path), Some(why.clone()));
        match places.get(&path).map(|index| &mut result.files[*index]) {
            Some(file) => (file.action, file.error) = (FileAction::Unrestorable, error),
            None => {
                result.files.push(PlannedFile { path, action: FileAction::Unrestorable, error, ..Default::default() })
            }
        }
    }
}

/// How many files should have been restored and were not.
pub fn failures(plan: &RewindPlan) -> usize {
    plan.files.iter().filter(|file| file.error.is_some()).count()
}

/// What was `done`, as one sentence that claims no more than that.
pub fn headline(plan: &RewindPlan, done: &str) -> String {
    let left = plan.files.iter().filter(|file| file.action == FileAction::Unrestorable).count();
    let kept = plan.files.iter().filter(|file| file.action == FileAction::Keep).count();
    match (failures(plan), left) {
        (0, 0) if kept == 0 => format!("{done}."),
        (0, 0) => format!("{done}, but for {} left as found.", text::count(kept, "file")),
        (0, left) => format!("{done}, but for {} that checkpoints do not cover.", text::count(left, "path")),
        (failed, _) => format!("Only partly done: {} could not be restored.", text::count(failed, "path")),
    }
}

/// A kind of rewind, from the name that `--restore` takes, with the words for it.
pub fn restore_named(name: &str) -> (Restore, &'static str) {
    match name {
        "code" => (Restore::Code, "the code"),
        "conversation" => (Restore::Conversation, "the conversation"),
        _ => (Restore::Both, "code and conversation"),
    }
}

/// What happens or happened to one file.
pub fn fate(file: &PlannedFile, applied: bool) -> String {
    let (before, after) = match file.action {
        FileAction::Restore => ("will be written", "written"),
        FileAction::Delete => ("will be deleted", "deleted"),
        FileAction::Merge => ("will be merged with later edits", "merged with later edits"),
        FileAction::Conflict => ("conflict", "conflict"),
        FileAction::Keep => ("will be left as it is", "left as it is"),
        FileAction::Unrestorable => ("cannot be restored", "NOT restored"),
    };
    let why: Vec<_> = file.error.iter().chain(&file.note).cloned().collect();
    let what = if applied { after } else { before };
    if why.is_empty() { what.to_owned() } else { format!("{what} ({})", why.join("; ")) }
}

/// A line for each file, then the notes.
pub fn markdown(plan: &RewindPlan) -> String {
    let troubled = |file: &PlannedFile| file.error.is_some() || file.action == FileAction::Conflict;
    let shown = plan.files.iter().enumerate().filter(|(index, file)| *index < DETAILED_FILES || troubled(file));
    let line =
        |(_, file): (_, &PlannedFile)| format!("- {}: {}", text::code(file.path.display()), fate(file, plan.applied));
    let mut lines: Vec<_> = shown.map(line).collect();
    if lines.len() < plan.files.len() {
        lines.push(format!("- and {}", text::count(plan.files.len() - lines.len(), "more file")));
    }
    let parts = [lines.join("\n")].into_iter().chain(plan.notes.iter().cloned());
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// For a terminal. A plan that was not applied comes with its diffs.
pub fn plain(plan: &RewindPlan) -> String {
    let diffs = plan.files.iter().filter(|_| !plan.applied).map(|file| file.diff.clone());
    let files =
        plan.files.iter().map(|file| format!("{}: {}\n", label("".as_ref(), &file.path), fate(file, plan.applied)));
    diffs.chain(files).chain(plan.notes.iter().map(|note| format!("{note}\n"))).collect()
}
