//! A restore and its result, in words.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tine_checkpoint::MAX_IGNORED_ENTRIES;
use tine_operations::rewind as operations;
use tine_operations::rewind::preview::{Caveat, DETAILED_FILES, Earlier, FilePreview, Preview, Remark, Touched};
use tine_operations::rewind::report::label;
use tine_protocol::{ChangedFile, FileAction, PlannedFile, Resolution, Restore, RewindParams, RewindPlan};
use tine_session::{Result, Session, text};

/// [`operations::rewind`], with its result in words. This blocks.
pub fn rewind(session: &Session, params: RewindParams) -> Result<RewindPlan> {
    operations::rewind(session, params).map(worded)
}

/// [`operations::undo()`], with its result in words. This blocks.
pub fn undo(session: &Session, dry_run: bool, resolutions: &BTreeMap<PathBuf, Resolution>) -> Result<RewindPlan> {
    operations::undo(session, dry_run, resolutions).map(worded)
}

pub(super) fn worded(preview: Preview) -> RewindPlan {
    RewindPlan {
        applied: preview.applied,
        files: preview.files.into_iter().map(worded_file).collect(),
        notes: preview.remarks.into_iter().map(describe_remark).collect(),
        prompt: preview.prompt,
    }
}

fn worded_file(file: FilePreview) -> PlannedFile {
    let FilePreview { path, action, diff, caveats, error } = file;
    let notes: Vec<_> = caveats.into_iter().map(describe_caveat).collect();
    let note = (!notes.is_empty()).then(|| notes.join("; "));
    PlannedFile { path, action, diff, note, error }
}

fn describe_caveat(caveat: Caveat) -> String {
    match caveat {
        Caveat::OnlyCopy => "it may be the only copy of something that checkpoints do not cover".to_owned(),
        Caveat::Contested => "someone else may have written it at the same time".to_owned(),
        Caveat::DeletedSince => "it has been deleted since".to_owned(),
        Caveat::SamePartChanged => "someone else has changed the same part".to_owned(),
        Caveat::Uncovered(reason) => format!("it is {reason}"),
        Caveat::Unclaimed { can_take_back } => {
            let way = if can_take_back { "; --theirs takes it back" } else { "" };
            format!("a change from while a background command ran stays, since it may be your own{way}")
        }
        Caveat::LongCommand => {
            "it changed during a long, background or interrupted command, so the change may be your own".to_owned()
        }
    }
}

fn describe_remark(remark: Remark) -> String {
    match remark {
        Remark::OpenInGit(warning) => warning,
        Remark::HeadMoved { then, now } => {
            let name = |commit: String| if commit.is_empty() { "no commit".to_owned() } else { commit };
            format!("Git's HEAD has moved from {} to {}. A rewind leaves git as it is.", name(then), name(now))
        }
        Remark::Staged(paths) => describe_staged(&paths),
        Remark::StillRunning(Some(command)) => format!(
            "The background command {} is still running, and may change files after this. /tasks stops it.",
            text::code(text::line(&command, 80))
        ),
        Remark::StillRunning(None) => {
            "Something that this session started in the background is still running, and may change files after this."
                .to_owned()
        }
        Remark::IgnoredUnchecked => format!(
            "Not all of the ignored folders were looked through (at most {MAX_IGNORED_ENTRIES} entries are), so more \
             may have changed there."
        ),
        Remark::CanRetry => "If you can fix what kept a file from being written, undo this and try again.".to_owned(),
        Remark::PromptsSince(prompts) => {
            let prompts = text::count(prompts, "prompt");
            format!("This also takes back the {prompts} made since. /tree still has that part.")
        }
        Remark::TakesBack(earlier) => format!("This takes back {}.", describe_earlier(&earlier, str::to_owned)),
        Remark::PreviewOutdated => {
            "Files changed after the last preview, so nothing was done. This is the new one.".to_owned()
        }
        Remark::NeverCovered => "Checkpoints do not cover ignored files that no call named, git's own data, or \
                                 anything outside the session's folders."
            .to_owned(),
    }
}

fn describe_staged(paths: &[PathBuf]) -> String {
    const NAMED: usize = 5;
    let mut names: Vec<_> = paths.iter().take(NAMED).map(|path| text::code(label(Path::new(""), path))).collect();
    if paths.len() > NAMED {
        names.push(format!("and {} more", paths.len() - NAMED));
    }
    format!(
        "Git's index still has staged changes to {}, and the next commit would record them. `git reset -- FILE` \
         unstages one.",
        names.join(", ")
    )
}

/// Such as `the revert in a.rs`. `show` writes a file's name.
pub(super) fn describe_earlier(earlier: &Earlier, show: impl Fn(&str) -> String) -> String {
    let files = |touched: &Touched| match touched {
        Touched::One(name) => show(name),
        Touched::Count(count) => text::count(*count, "file"),
    };
    match earlier {
        Earlier::Revert(touched) => format!("the revert in {}", files(touched)),
        Earlier::Apply(touched) => format!("the apply that changed {}", files(touched)),
        Earlier::Rewind(touched) => format!("the rewind that changed {}", files(touched)),
        Earlier::ConversationRewind => "the rewind of the conversation".to_owned(),
    }
}

/// Such as `2 files, +10 -3: a.rs, b.rs`.
pub fn describe_files(files: &[ChangedFile]) -> String {
    const NAMED: usize = 4;
    if files.is_empty() {
        return "no files changed".to_owned();
    }
    let added: u64 = files.iter().map(|file| u64::from(file.added)).sum();
    let removed: u64 = files.iter().map(|file| u64::from(file.removed)).sum();
    let names: Vec<_> = files.iter().take(NAMED).map(|file| text::line(&file.path.to_string_lossy(), 60)).collect();
    let more = if files.len() > NAMED { ", …" } else { "" };
    format!("{}, +{added} -{removed}: {}{more}", text::count(files.len(), "file"), names.join(", "))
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

/// What a kind of rewind takes back.
pub fn restore_words(restore: Restore) -> &'static str {
    match restore {
        Restore::Both => "code and conversation",
        Restore::Code => "the code",
        Restore::Conversation => "the conversation",
    }
}

/// What happens or happened to one file.
pub(super) fn fate(file: &PlannedFile, applied: bool) -> String {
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

/// A line for each file, then the notes. Past [`DETAILED_FILES`], a file has a line only if something is wrong with it.
pub(super) fn markdown(plan: &RewindPlan) -> String {
    let mut lines = Vec::new();
    for (index, file) in plan.files.iter().enumerate() {
        if index < DETAILED_FILES || file.error.is_some() || file.action == FileAction::Conflict {
            lines.push(format!("- {}: {}", text::code(file.path.display()), fate(file, plan.applied)));
        }
    }
    if lines.len() < plan.files.len() {
        lines.push(format!("- and {}", text::count(plan.files.len() - lines.len(), "more file")));
    }
    let mut parts = vec![lines.join("\n")];
    parts.extend_from_slice(&plan.notes);
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

/// For a terminal. A plan that was not applied comes with its diffs.
pub fn plain(plan: &RewindPlan) -> String {
    let mut text = String::new();
    if !plan.applied {
        text.extend(plan.files.iter().map(|file| file.diff.as_str()));
    }
    for file in &plan.files {
        text += &format!("{}: {}\n", label(Path::new(""), &file.path), fate(file, plan.applied));
    }
    for note in &plan.notes {
        text += &format!("{note}\n");
    }
    text
}
