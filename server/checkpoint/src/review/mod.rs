//! The part of a session's work on one file that the user has neither kept nor taken back.
//!
//! The file is followed from version to version. What the session writes becomes hunks. Anyone else's edit only moves
//! those hunks, unless it is inside one: then it becomes a part of that hunk, which is marked as mixed.

mod lines;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use lines::{Reach, Replacement};

use crate::disk::{self, Found, NEW_FILE_MODE};
use crate::error::{Error, Result};
use crate::plan::MAX_REPLACED_BYTES;
use crate::root_store::RootStore;
use crate::text::{bare_lines, is_text};
use crate::{BlobId, Change, Checkpoints, Plan, PlannedFile, State, Version};

/// Something that happened to a file.
#[derive(Clone, Debug, PartialEq)]
pub enum ReviewStep {
    Wrote(Change),
    /// A rewind or a revert.
    TookBack(Change),
    /// The user kept the hunks that have these [`UnreviewedHunk::numbers`].
    Kept(Vec<u32>),
}

/// Lines that differ from what they replaced.
pub struct UnreviewedHunk {
    /// Names it for as long as it and its place stay the same.
    pub id: String,
    /// Where it starts in the present file, from 1. If it adds nothing, this is the line after those that it removed.
    pub line: u32,
    pub added: u32,
    pub removed: Vec<String>,
    /// It has lines that someone else wrote.
    pub is_mixed: bool,
    /// The hunks that it stems from, counted from 0 in the last version that the session recorded.
    pub numbers: Vec<u32>,
}

pub struct Unreviewed {
    root: PathBuf,
    path: PathBuf,
    source: Arc<RootStore>,
    /// The file without the session's work, as of the session's last change. For text, `replacements` are more recent.
    original: Found,
    present: Found,
    /// In order. Empty unless both versions are text.
    replacements: Vec<Replacement>,
    /// The lines that others wrote inside hunks.
    foreign_lines: HashSet<Vec<u8>>,
    /// The work may be someone else's, or all that is left of something.
    pub is_doubtful: bool,
    on_disk: Version,
    unsaved: Option<Vec<u8>>,
}

impl Checkpoints {
    /// Takes one file through `steps`, and on to what it holds now. `None` if nothing is left to review.
    pub fn unreviewed(&self, steps: &[ReviewStep], unsaved: Option<&[u8]>) -> Result<Option<Unreviewed>> {
        let mut file: Option<Unreviewed> = None;
        for step in steps {
            file = match step {
                ReviewStep::Wrote(change) => self.after_change(file, change, true)?,
                ReviewStep::TookBack(change) => self.after_change(file, change, false)?,
                ReviewStep::Kept(numbers) => file.and_then(|file| file.keeping(numbers)),
            };
        }
        let Some(mut file) = file else { return Ok(None) };
        let found = disk::read(&file.root, &file.path, MAX_REPLACED_BYTES);
        file.on_disk = found.version;
        file.unsaved = unsaved.map(<[u8]>::to_vec);
        Ok(file.edited_by_others(found.with_unsaved(unsaved)))
    }

    fn after_change(&self, file: Option<Unreviewed>, change: &Change, is_work: bool) -> Result<Option<Unreviewed>> {
        let source = self.root_store(change.store());
        source.pack.refresh()?;
        let (before, after) = match [change.before, change.after].map(|version| source.load(&change.path, version)) {
            [Err(Error::Missing(_)), _] | [_, Err(Error::Missing(_))] => return Ok(None),
            [before, after] => (before?, after?),
        };
        if !is_reviewable(&before) || !is_reviewable(&after) {
            return Ok(None);
        }
        let file = file.and_then(|file| file.edited_by_others(before.clone()));
        if !is_work {
            return Ok(file.and_then(|file| file.taken_back_to(after)));
        }
        let mut file = file.unwrap_or_else(|| Unreviewed::untouched(change, source, before));
        file.is_doubtful |= change.contested || change.only_copy;
        Ok(file.written(after))
    }
}

fn is_reviewable(found: &Found) -> bool {
    matches!(found.version, Version::Absent | Version::File(..) | Version::Link(_))
}

/// Following the file. Each step gives `None` once nothing is left to review.
impl Unreviewed {
    fn untouched(change: &Change, source: Arc<RootStore>, found: Found) -> Self {
        Self {
            root: change.root.clone(),
            path: change.path.clone(),
            source,
            on_disk: found.version,
            original: found.clone(),
            present: found,
            replacements: Vec::new(),
            foreign_lines: HashSet::new(),
            is_doubtful: false,
            unsaved: None,
        }
    }

    fn written(mut self, after: Found) -> Option<Self> {
        self.original = self.without(None);
        self.present = after;
        self.replacements.clear();
        if self.is_text() {
            self.replacements = lines::replacements(&self.original.bytes, &self.present.bytes);
        }
        self.unless_settled()
    }

    fn edited_by_others(mut self, after: Found) -> Option<Self> {
        if after.version == self.present.version {
            return Some(self);
        }
        if after.version == Version::Absent || !is_reviewable(&after) || is_text(&after) != is_text(&self.present) {
            return None;
        }
        if self.is_text() {
            let foreign = lines::follow(&mut self.replacements, &self.present.bytes, &after.bytes, Reach::Inside);
            self.foreign_lines.extend(foreign);
        } else {
            self.is_doubtful = true;
        }
        self.present = after;
        self.unless_settled()
    }

    /// What a restore does to lines that were kept is not for review either.
    fn taken_back_to(mut self, after: Found) -> Option<Self> {
        if after.version == Version::Absent {
            return None;
        }
        if self.is_text() && is_text(&after) {
            lines::follow(&mut self.replacements, &self.present.bytes, &after.bytes, Reach::Beside);
            self.present = after.clone();
        }
        self.written(after)
    }

    fn keeping(mut self, numbers: &[u32]) -> Option<Self> {
        self.replacements.retain(|hunk| !hunk.numbers.iter().all(|number| numbers.contains(number)));
        (!self.replacements.is_empty()).then_some(self)
    }

    fn unless_settled(self) -> Option<Self> {
        let is_open = if self.is_text() {
            let empty_file_came_or_went = self.is_created() != self.is_deleted() && self.present.bytes.is_empty();
            !self.replacements.is_empty() || empty_file_came_or_went
        } else {
            self.original.version.blob() != self.present.version.blob()
        };
        is_open.then_some(self)
    }

    /// The file with the hunk of this index taken back, or else with all of them.
    fn without(&self, hunk: Option<usize>) -> Found {
        if !self.is_text() {
            return self.original.clone();
        }
        let taken = hunk.map_or(&self.replacements[..], |index| &self.replacements[index..=index]);
        let form = if self.is_deleted() { &self.original } else { &self.present };
        let bytes = lines::take_back(&self.present.bytes, taken, &form.bytes);
        if self.is_created() && bare_lines(&bytes).is_empty() {
            return Version::Absent.into();
        }
        Found::file(bytes, if let Version::File(_, mode) = form.version { mode } else { NEW_FILE_MODE })
    }
}

/// Showing it, and taking it back.
impl Unreviewed {
    pub fn full_path(&self) -> PathBuf {
        self.root.join(&self.path)
    }

    pub fn is_text(&self) -> bool {
        is_text(&self.original) && is_text(&self.present)
    }

    pub fn is_created(&self) -> bool {
        self.original.version == Version::Absent
    }

    pub fn is_deleted(&self) -> bool {
        self.present.version == Version::Absent
    }

    pub fn hunks(&self) -> Vec<UnreviewedHunk> {
        let present = bare_lines(&self.present.bytes);
        let hunk = |replacement: &Replacement| {
            let added = &present[replacement.lines.clone()];
            let removed = replacement.old.concat();
            let place = replacement.lines.start.to_string();
            let name = [place.as_bytes(), &added.join(&b'\n'), &removed].join(&0);
            UnreviewedHunk {
                id: format!("{:?}", BlobId::of(&name))[..8].to_owned(),
                line: replacement.lines.start as u32 + 1,
                added: added.len() as u32,
                removed: String::from_utf8_lossy(&removed).lines().map(str::to_owned).collect(),
                is_mixed: added.iter().any(|line| self.foreign_lines.contains(*line)),
                numbers: replacement.numbers.clone(),
            }
        };
        self.replacements.iter().map(hunk).collect()
    }

    /// A plan that takes back the hunk of this index, or else all of the work.
    pub fn plan_revert(&self, hunk: Option<usize>) -> Plan {
        let target = self.without(hunk);
        let is_read_only = |found: &Found| matches!(found.version, Version::File(_, mode) if mode & 0o200 == 0);
        let state = if is_read_only(&self.present) && !self.is_created() && !is_read_only(&self.original) {
            State::Blocked("it has been made read-only".to_owned())
        } else {
            State::Clean
        };
        let file = PlannedFile {
            root: self.root.clone(),
            path: self.path.clone(),
            state,
            long: false,
            contested: false,
            only_copy: false,
            unclaimed: false,
            present: self.present.version,
            on_disk: self.on_disk,
            unsaved: self.unsaved.clone(),
            theirs: target.version,
            target: target.into(),
            marked: None,
            source: self.source.clone(),
        };
        Plan { files: vec![file] }
    }
}
