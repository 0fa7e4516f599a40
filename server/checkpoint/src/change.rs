//! What a path held before and after something happened. Callers store these; the bytes stay in the blob store.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Names stored bytes: the first 128 bits of their BLAKE3 hash.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlobId(pub(crate) [u8; 16]);

impl BlobId {
    pub fn of(bytes: &[u8]) -> Self {
        let mut id = [0; 16];
        blake3::Hasher::new().update(bytes).finalize_xof().fill(&mut id);
        Self(id)
    }
}

impl fmt::Debug for BlobId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl Serialize for BlobId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(&format_args!("{self:?}"))
        } else {
            serializer.serialize_bytes(&self.0)
        }
    }
}

impl<'de> Deserialize<'de> for BlobId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use serde::de::Error;
        if deserializer.is_human_readable() {
            let number = u128::from_str_radix(&String::deserialize(deserializer)?, 16).map_err(D::Error::custom)?;
            Ok(Self(number.to_be_bytes()))
        } else {
            <&[u8]>::deserialize(deserializer)?.try_into().map(Self).map_err(D::Error::custom)
        }
    }
}

/// What is at a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Version {
    /// Known not to exist.
    #[default]
    Absent,
    /// The bytes and the permission bits.
    File(BlobId, u32),
    /// A symbolic link. The blob is its target.
    Link(BlobId),
    /// The permission bits. What is inside has changes of its own.
    Folder(u32),
    /// Something is or may be there, and Tine has no copy.
    Uncaptured(Reason),
}

impl Version {
    pub fn blob(self) -> Option<BlobId> {
        match self {
            Self::File(blob, _) | Self::Link(blob) => Some(blob),
            _ => None,
        }
    }

    pub fn is_known(self) -> bool {
        !matches!(self, Self::Uncaptured(_))
    }

    pub(crate) fn is_file(self) -> bool {
        !matches!(self, Self::Absent | Self::Folder(_))
    }
}

/// Why a path was not captured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reason {
    Ignored,
    Excluded,
    TooLarge,
    TooMany,
    StoreFull,
    Unreadable,
    Special,
    Name,
    Home,
    Outside,
    Failed,
    Off,
    Imported,
    /// Only in records of release 0.1.0. See [`Change::only_copy`].
    MovedIn,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Ignored => "ignored by a .gitignore",
            Self::Excluded => "version control data, or excluded by a setting or a deny rule",
            Self::TooLarge => "over the size limit for one file",
            Self::TooMany => "past the limit on the number of files",
            Self::StoreFull => "past the limit on checkpoint storage",
            Self::Unreadable => "not readable",
            Self::Special => "not a regular file",
            Self::Name => "named in something other than UTF-8",
            Self::Home => "a home or root folder, which is never scanned",
            Self::Off => "changed while checkpoints were turned off",
            Self::Imported => "changed in imported turns, which have no checkpoints",
            Self::MovedIn => "the only copy, moved here from a place that checkpoints do not cover",
            Self::Outside => "outside the session's folders",
            Self::Failed => "left out because its checkpoint could not be written",
        })
    }
}

/// One path's step from one version to another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Change {
    /// The real path of the folder that was being watched.
    pub root: PathBuf,
    /// Relative to `root`.
    pub path: PathBuf,
    #[serde(skip_serializing_if = "is_default")]
    pub before: Version,
    #[serde(skip_serializing_if = "is_default")]
    pub after: Version,
    /// Lines. Both are 0 for a file that is not text.
    #[serde(skip_serializing_if = "is_default")]
    pub added: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub removed: u32,
    /// It happened during a long or background command, so it may be someone else's.
    #[serde(skip_serializing_if = "is_default")]
    pub long: bool,
    /// Another writer may have had a part in it. Taking it back is a conflict.
    #[serde(skip_serializing_if = "is_default")]
    pub contested: bool,
    /// `after` may be all that is left of something that was not captured. Taking it back is a conflict.
    #[serde(skip_serializing_if = "is_default")]
    pub only_copy: bool,
    /// It happened while only a background command ran, and nothing shows that the command made it. It is taken back
    /// only on request. Callers store such changes apart from the others.
    #[serde(skip)]
    pub unclaimed: bool,
    /// The name that `root` had when the bytes were stored, if it has been renamed since.
    #[serde(skip)]
    pub stored_under: Option<PathBuf>,
}

impl Change {
    pub(crate) fn new(root: &Path, path: impl Into<PathBuf>, before: Version, after: Version) -> Self {
        Self { root: root.to_owned(), path: path.into(), before, after, ..Self::default() }
    }

    /// Says that anything in `root` may have changed unseen.
    pub fn unseen(root: &Path, reason: Reason) -> Self {
        Self::new(root, "", Version::Uncaptured(reason), Version::Uncaptured(reason))
    }

    /// The root has been renamed to `root`.
    pub fn follow(&mut self, root: &Path) {
        let old = std::mem::replace(&mut self.root, root.to_owned());
        self.stored_under.get_or_insert(old);
    }

    /// The root whose pack has the bytes.
    pub(crate) fn store(&self) -> &Path {
        self.stored_under.as_ref().unwrap_or(&self.root)
    }

    /// True when Tine has a record of neither side's content, as for build output.
    pub fn is_uncovered(&self) -> bool {
        self.blobs().next().is_none() && !(self.before.is_known() && self.after.is_known())
    }

    /// Something that had content and no copy is gone.
    pub(crate) fn loses_uncaptured(&self) -> bool {
        matches!(self.before, Version::Uncaptured(reason) if reason != Reason::Special) && self.after == Version::Absent
    }

    /// Whether content that had no copy may have been lost, in this path or inside it.
    pub fn is_loss(&self) -> bool {
        let is_emptied = self.before == Version::Uncaptured(Reason::TooLarge) && self.after.is_known();
        self.loses_uncaptured() || is_emptied || (self.is_uncovered() && self.only_copy)
    }

    pub fn full_path(&self) -> PathBuf {
        self.root.join(&self.path)
    }

    /// False when only a folder came or went, which lists of changed files leave out.
    pub fn is_file(&self) -> bool {
        self.before.is_file() || self.after.is_file()
    }

    /// The stored bytes that this change needs.
    pub fn blobs(&self) -> impl Iterator<Item = BlobId> + use<> {
        self.before.blob().into_iter().chain(self.after.blob())
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Joins the changes to each path where one starts as the last ended, and drops those that cancel out. A gap, which
/// is someone else's edit, is kept. The result is sorted by path, then by time. Line counts are sums.
pub fn squash<'a>(changes: impl IntoIterator<Item = &'a Change>) -> Vec<Change> {
    let mut by_path: BTreeMap<PathBuf, Vec<Change>> = BTreeMap::new();
    for change in changes {
        let run = by_path.entry(change.full_path()).or_default();
        match run.last_mut().filter(|last| last.after == change.before && last.store() == change.store()) {
            Some(last) => {
                last.after = change.after;
                last.added = last.added.saturating_add(change.added);
                last.removed = last.removed.saturating_add(change.removed);
                last.long |= change.long;
                last.contested |= change.contested;
                last.only_copy |= change.only_copy;
                if last.before == last.after && last.before.is_known() {
                    run.pop();
                }
            }
            None => run.push(change.clone()),
        }
    }
    by_path.into_values().flatten().collect()
}
