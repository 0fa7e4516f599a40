//! What a restore would do to each file. The preview and the restore read the same value.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::disk::{self, Found};
use crate::error::{Error, Result};
use crate::root_store::RootStore;
use crate::{Hunk, Reason, Version, text};

/// A file is never replaced without a copy, and a larger one is not copied.
pub(crate) const MAX_REPLACED_BYTES: u64 = 256 << 20;

/// Where a plan may write, and what editors hold there.
#[derive(Default)]
pub struct Scope {
    pub roots: Vec<PathBuf>,
    /// The content of buffers with unsaved typing, by full path.
    pub unsaved: HashMap<PathBuf, Vec<u8>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    /// Nobody else has touched it.
    Clean,
    /// Others' edits are kept.
    Merged,
    /// Needs a [`Choice`].
    Conflict,
    /// Checkpoints did not cover it, so it stays as it is.
    Uncovered(Reason),
    /// It cannot be written, for this reason. The other files can.
    Blocked(String),
    /// A stored copy is gone. Nothing can be applied unless this file is left out.
    Missing,
    /// Its change is probably the user's, so it stays unless [`Choice::Theirs`] is made.
    Unclaimed,
    /// Left out by choice.
    Kept,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    Mine,
    Theirs,
    Markers,
}

/// A version to write. Its bytes are here if a merge made it, else in the source's pack.
#[derive(Clone)]
pub(crate) struct Target {
    pub version: Version,
    made: Option<Vec<u8>>,
}

impl From<Version> for Target {
    fn from(version: Version) -> Self {
        Self { version, made: None }
    }
}

impl From<Found> for Target {
    fn from(found: Found) -> Self {
        Self { version: found.version, made: Some(found.bytes) }
    }
}

pub struct PlannedFile {
    pub root: PathBuf,
    pub path: PathBuf,
    pub state: State,
    /// It changed during a long or background command.
    pub long: bool,
    /// Another writer may have had a part in the change.
    pub contested: bool,
    /// It may be all that is left of something that was not captured.
    pub only_copy: bool,
    /// It holds a change from while only a background command ran, which the plan leaves in place.
    pub unclaimed: bool,
    /// With unsaved typing, if any.
    pub present: Version,
    pub(crate) on_disk: Version,
    pub(crate) unsaved: Option<Vec<u8>>,
    /// For a conflict, the other side.
    pub(crate) target: Target,
    pub(crate) theirs: Version,
    pub(crate) marked: Option<Target>,
    pub(crate) source: Arc<RootStore>,
}

pub struct Plan {
    /// Sorted by path. Files that are already as wanted are left out.
    pub files: Vec<PlannedFile>,
}

impl Plan {
    /// Differs when the plan does, so that one which was previewed can be told from one made later.
    pub fn fingerprint(&self) -> String {
        let files = self.files.iter().filter(|file| file.state != State::Unclaimed);
        let files = files.map(|file| format!("{:?}", (&file.path, file.present, file.theirs)));
        format!("{:?}", crate::BlobId::of(files.collect::<String>().as_bytes()))[..8].to_owned()
    }
}

impl PlannedFile {
    pub fn full_path(&self) -> PathBuf {
        self.root.join(&self.path)
    }

    /// What it will be. For a conflict, the other side.
    pub fn target(&self) -> Version {
        self.target.version
    }

    pub fn writes(&self) -> bool {
        matches!(self.state, State::Clean | State::Merged)
    }

    /// A buffer that holds the target is not enough: the disk must have it too.
    pub(crate) fn is_as_wanted(&self) -> bool {
        self.present == self.target.version && (self.unsaved.is_none() || self.on_disk == self.target.version)
    }

    /// False for a folder that only comes or goes, which previews leave out.
    pub fn is_file(&self) -> bool {
        self.present.is_file() || self.target.version.is_file()
    }

    pub fn can_mark(&self) -> bool {
        self.marked.is_some()
    }

    /// [`Choice::Mine`] leaves any file out. The others apply to one that is merged, unclaimed or in conflict.
    pub fn choose(&mut self, choice: Choice) -> Result<()> {
        match (choice, &self.state) {
            (Choice::Mine, _) => self.state = State::Kept,
            (Choice::Theirs, State::Conflict | State::Merged | State::Unclaimed) => {
                self.unclaimed = false;
                (self.state, self.target) = (State::Clean, self.theirs.into());
            }
            (Choice::Markers, State::Conflict) => {
                self.target = self.marked.clone().ok_or_else(|| Error::NotText(self.full_path()))?;
                self.state = State::Merged;
            }
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn load_target(&self) -> Result<Found> {
        match &self.target.made {
            Some(bytes) => Ok(Found { version: self.target.version, bytes: bytes.clone() }),
            None => self.source.load(&self.path, self.target.version),
        }
    }

    /// The present and the target, if both are at hand.
    fn sides(&self) -> Result<Option<(Found, Found)>> {
        if matches!(self.state, State::Uncovered(_) | State::Missing) {
            return Ok(None);
        }
        let present = disk::read(&self.root, &self.path, MAX_REPLACED_BYTES).with_unsaved(self.unsaved.as_deref());
        match self.load_target() {
            Err(Error::Missing(_)) if !self.writes() => Ok(None),
            target => Ok(Some((present, target?))),
        }
    }

    /// From the present to the target.
    pub fn diff(&self) -> Result<String> {
        Ok(self.sides()?.map(|(present, target)| text::unified(&self.path, &present, &target)).unwrap_or_default())
    }

    /// From the target to the present: what the plan would take back, whole and in parts.
    pub fn work(&self) -> Result<(String, Vec<Hunk>)> {
        let Some((present, target)) = self.sides()? else { return Ok(Default::default()) };
        let hunks = text::hunks(&target, &present);
        Ok((text::with_heading(&self.path, &target, &present, &hunks), hunks))
    }

    /// The present text and the target's, for a diff view.
    pub fn texts(&self) -> Result<Option<(String, String)>> {
        let sides = self.sides()?.filter(|(present, target)| text::is_text(present) && text::is_text(target));
        let decode = |found: Found| String::from_utf8_lossy(&found.bytes).into_owned();
        Ok(sides.map(|(present, target)| (decode(present), decode(target))))
    }

    /// Takes back only one hunk of [`Self::work`].
    pub fn only_hunk(&mut self, id: &str) -> Result<()> {
        let gone = || Error::NoHunk(self.full_path());
        let (present, target) = self.sides()?.ok_or_else(gone)?;
        let bytes = text::without_hunk(&target.bytes, &present.bytes, id).ok_or_else(gone)?;
        if let (Version::File(_, mode), Version::File(..)) = (present.version, target.version) {
            self.target = Found::file(bytes, mode).into();
        }
        if self.state == State::Conflict {
            self.state = State::Merged;
        }
        Ok(())
    }
}
