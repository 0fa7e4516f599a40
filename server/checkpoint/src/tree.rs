//! A snapshot of a root, which is also the stat cache for the next scan. Unchanged folders are shared between
//! snapshots, so comparing two costs only what differs.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tine_platform::{Stamp, replace};

use crate::error::{At, Result};
use crate::{BlobId, Reason, Version};

#[derive(Clone, Serialize, Deserialize)]
pub enum Node {
    Leaf {
        stamp: Stamp,
        settled: bool,
        version: Version,
    },
    Folder(Arc<Folder>),
    /// A folder that was not entered.
    Closed(Reason),
}

impl Node {
    fn version(&self) -> Version {
        match self {
            Self::Leaf { version, .. } => *version,
            Self::Folder(folder) => Version::Folder(folder.mode),
            Self::Closed(reason) => Version::Uncaptured(*reason),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Folder {
    pub stamp: Stamp,
    pub settled: bool,
    pub mode: u32,
    /// Identifies the rules that judged the entries.
    pub rules: u64,
    /// Entries at any depth that count against the limit.
    pub count: usize,
    /// Sorted by name.
    pub entries: Vec<(Box<str>, Node)>,
}

/// A path with its versions in two snapshots.
pub type Difference = (PathBuf, Version, Version);

impl Folder {
    pub fn get(&self, name: &str) -> Option<&Node> {
        self.entries.binary_search_by(|(entry, _)| (**entry).cmp(name)).ok().map(|index| &self.entries[index].1)
    }

    pub fn version(&self, path: &Path) -> Version {
        if path.as_os_str().is_empty() {
            Version::Folder(self.mode)
        } else {
            self.find(path).map_or(Version::Absent, Node::version)
        }
    }

    /// Of a file that was captured.
    pub fn inode(&self, path: &Path) -> Option<u64> {
        match self.find(path)? {
            Node::Leaf { stamp, version, .. } if version.is_known() => Some(stamp.id),
            _ => None,
        }
    }

    /// The node at `path`, or the closed folder that it lies in.
    fn find(&self, path: &Path) -> Option<&Node> {
        let mut parts = path.iter();
        match self.get(&parts.next()?.to_string_lossy())? {
            node if parts.as_path().as_os_str().is_empty() => Some(node),
            Node::Folder(folder) => folder.find(parts.as_path()),
            Node::Leaf { .. } => None,
            closed => Some(closed),
        }
    }

    /// The ignored files and folders at any depth in the folder `path`.
    pub fn ignored_in(&self, path: &Path) -> Vec<PathBuf> {
        let folder = if let Some(Node::Folder(folder)) = self.find(path) { &**folder } else { self };
        folder.paths_of(path, |node| node.version() == Version::Uncaptured(Reason::Ignored))
    }

    pub fn ignored_folders(&self) -> Vec<PathBuf> {
        self.paths_of(Path::new(""), |node| matches!(node, Node::Closed(Reason::Ignored)))
    }

    /// The nearest come first. `path` is this folder's own.
    pub fn paths_of(&self, path: &Path, wanted: impl Fn(&Node) -> bool) -> Vec<PathBuf> {
        let mut found = Vec::new();
        let mut folders = VecDeque::from([(path.to_owned(), self)]);
        while let Some((path, folder)) = folders.pop_front() {
            for (name, node) in &folder.entries {
                match node {
                    Node::Folder(inner) => folders.push_back((path.join(&**name), inner)),
                    node if wanted(node) => found.push(path.join(&**name)),
                    _ => {}
                }
            }
        }
        found
    }

    pub fn collect_blobs(&self, blobs: &mut HashSet<BlobId>) {
        for (_, node) in &self.entries {
            match node {
                Node::Folder(folder) => folder.collect_blobs(blobs),
                node => blobs.extend(node.version().blob()),
            }
        }
    }

    pub fn differences(&self, later: &Self) -> Vec<Difference> {
        let mut found = Vec::new();
        compare_folders(Path::new(""), self, later, &mut found);
        found
    }

    /// `None` if the file is missing or damaged.
    pub fn load(path: &Path) -> Option<Arc<Self>> {
        let bytes = std::fs::read(path).ok()?;
        let (checksum, body) = bytes.split_first_chunk()?;
        (BlobId::of(body).0 == *checksum).then(|| postcard::from_bytes(body).ok()).flatten()
    }

    pub fn save(&self, folder: &Path, name: &str) -> Result<std::fs::File> {
        let path = folder.join(name);
        let body = postcard::to_stdvec(self).map_err(std::io::Error::other).at(&path)?;
        replace::write_unsynced(&path, &[&BlobId::of(&body).0, &body]).at(&path)
    }
}

fn compare_folders(path: &Path, before: &Folder, after: &Folder, found: &mut Vec<Difference>) {
    let (mut old, mut new) = (before.entries.iter().peekable(), after.entries.iter().peekable());
    while let Some(name) = [old.peek(), new.peek()].into_iter().flatten().map(|&entry| &entry.0).min() {
        let before = old.next_if(|entry| entry.0 == *name).map(|entry| &entry.1);
        let after = new.next_if(|entry| entry.0 == *name).map(|entry| &entry.1);
        if !is_unchanged(before, after) {
            compare(path.join(&**name), before, after, found);
        }
    }
}

fn is_unchanged(before: Option<&Node>, after: Option<&Node>) -> bool {
    match before.zip(after) {
        Some((Node::Folder(before), Node::Folder(after))) => Arc::ptr_eq(before, after),
        Some((Node::Leaf { stamp: a, version: before, .. }, Node::Leaf { stamp: b, version: after, .. })) => {
            if before.is_known() && after.is_known() { before == after } else { a == b }
        }
        // Nothing is known of what it held.
        Some((Node::Closed(_), Node::Closed(_) | Node::Folder(_))) => true,
        _ => false,
    }
}

fn compare(path: PathBuf, before: Option<&Node>, after: Option<&Node>, found: &mut Vec<Difference>) {
    let empty = Folder::default();
    match (before, after) {
        (Some(Node::Folder(before)), Some(Node::Folder(after))) => compare_folders(&path, before, after, found),
        (Some(Node::Folder(before)), Some(Node::Closed(_))) => {
            for (name, node) in before.entries.iter().filter(|(_, node)| node.version().is_known()) {
                compare(path.join(&**name), Some(node), after, found);
            }
        }
        (Some(Node::Folder(before)), _) => compare_folders(&path, before, &empty, found),
        (_, Some(Node::Folder(after))) => compare_folders(&path, &empty, after, found),
        _ => {}
    }
    let [before, after] = [before, after].map(|node| node.map_or(Version::Absent, Node::version));
    if before != after || !before.is_known() {
        found.push((path, before, after));
    }
}
