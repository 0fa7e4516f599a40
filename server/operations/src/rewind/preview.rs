//! What a restore will do to each file, or has done.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use tine_checkpoint::{PlannedFile, Reason, State, Version};
use tine_protocol::FileAction;
use tine_session::Result;

use super::report::relative;

/// Files past this many are listed without a diff.
pub const DETAILED_FILES: usize = 300;

pub struct Preview {
    /// The restore has been carried out.
    pub applied: bool,
    /// The files of the plan in its order, without its folders.
    pub files: Vec<FilePreview>,
    pub remarks: Vec<Remark>,
    /// For the input box.
    pub prompt: Option<String>,
}

pub struct FilePreview {
    /// Relative to the session's folder when inside it.
    pub path: PathBuf,
    pub action: FileAction,
    pub diff: String,
    pub caveats: Vec<Caveat>,
    /// Why a file that should be restored cannot be.
    pub error: Option<String>,
}

/// What the user should know about one file.
#[derive(Clone, Copy)]
pub enum Caveat {
    /// It may be all that is left of something that checkpoints do not cover.
    OnlyCopy,
    /// Someone else may have written it at the same time.
    Contested,
    DeletedSince,
    SamePartChanged,
    /// Checkpoints leave it out on purpose.
    Uncovered(Reason),
    /// A change from while a background command ran stays, as it may be the user's own.
    Unclaimed {
        can_take_back: bool,
    },
    /// It changed during a long, background or interrupted command.
    LongCommand,
}

/// What the user should know about a restore as a whole.
#[derive(Clone)]
pub enum Remark {
    /// An operation that git has left open around the files, in the engine's words.
    OpenInGit(String),
    /// Git's HEAD has moved. A commit is empty if there was none.
    HeadMoved { then: String, now: String },
    /// Git's index has staged changes to these files that are not what the restore makes of them.
    Staged(Vec<PathBuf>),
    /// A background command runs on and may write. Its text, if that is known.
    StillRunning(Option<String>),
    /// Ignored folders were not searched to the end for files that were written.
    IgnoredUnchecked,
    /// A file could not be written, for a reason that the user may be able to remove.
    CanRetry,
    /// An undo also takes back this many prompts, which were made after the restore.
    PromptsSince(usize),
    /// The restore that an undo takes back.
    TakesBack(Earlier),
    /// Files changed after the preview that the user agreed to.
    PreviewOutdated,
    /// Some files are never in a checkpoint.
    NeverCovered,
}

/// A restore that has been made.
#[derive(Clone)]
pub enum Earlier {
    Revert(Touched),
    Apply(Touched),
    Rewind(Touched),
    ConversationRewind,
}

/// The files that a restore changed.
#[derive(Clone)]
pub enum Touched {
    /// The label of the only one.
    One(String),
    Count(usize),
}

impl Preview {
    /// Marks the paths that turned out not to be writable.
    pub(super) fn add_failures(&mut self, folder: &Path, failures: &BTreeMap<PathBuf, String>) {
        let indexes: HashMap<_, _> =
            self.files.iter().enumerate().map(|(index, file)| (file.path.clone(), index)).collect();
        for (path, why) in failures {
            let path = relative(folder, path);
            let action = FileAction::Unrestorable;
            let error = Some(why.clone());
            if let Some(&index) = indexes.get(&path) {
                self.files[index].action = action;
                self.files[index].error = error;
            } else {
                self.files.push(FilePreview { path, action, diff: String::new(), caveats: Vec::new(), error });
            }
        }
    }
}

impl FilePreview {
    pub(super) fn of(folder: &Path, file: &PlannedFile, with_diff: bool) -> Result<Self> {
        let diff = if with_diff && file.state != State::Unclaimed { file.diff()? } else { String::new() };
        let path = relative(folder, &file.full_path());
        Ok(Self { path, action: action(file), diff, caveats: caveats(file), error: error(file) })
    }
}

fn action(file: &PlannedFile) -> FileAction {
    match file.state {
        State::Clean if file.target().blob().is_none() => FileAction::Delete,
        State::Clean => FileAction::Restore,
        State::Merged => FileAction::Merge,
        State::Kept | State::Unclaimed => FileAction::Keep,
        State::Conflict => FileAction::Conflict,
        State::Uncovered(_) | State::Blocked(_) | State::Missing => FileAction::Unrestorable,
    }
}

/// Build output and the like is no failure, unless it is gone.
fn is_harmless(file: &PlannedFile, reason: Reason) -> bool {
    matches!(reason, Reason::Ignored | Reason::Excluded | Reason::Special) && file.present != Version::Absent
}

fn error(file: &PlannedFile) -> Option<String> {
    match &file.state {
        State::Uncovered(reason) if !is_harmless(file, *reason) => Some(format!("it is {reason}")),
        State::Blocked(why) => Some(why.clone()),
        State::Missing => Some("its stored copy is missing, damaged or evicted".to_owned()),
        _ => None,
    }
}

fn caveats(file: &PlannedFile) -> Vec<Caveat> {
    let mut caveats = Vec::new();
    match file.state {
        State::Conflict if file.only_copy => caveats.push(Caveat::OnlyCopy),
        State::Conflict if file.contested => caveats.push(Caveat::Contested),
        State::Conflict if file.present == Version::Absent => caveats.push(Caveat::DeletedSince),
        State::Conflict => caveats.push(Caveat::SamePartChanged),
        State::Uncovered(reason) if is_harmless(file, reason) => caveats.push(Caveat::Uncovered(reason)),
        _ => {}
    }
    if file.unclaimed {
        caveats.push(Caveat::Unclaimed { can_take_back: file.state == State::Unclaimed });
    } else if file.long {
        caveats.push(Caveat::LongCommand);
    }
    caveats
}
