//! Follows each line of a file through a list of changes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::{BlobId, Change, Checkpoints, Version, text};

/// A change, and who made it. A restore has no author: it brings back lines that someone else wrote.
pub struct Edit<'a, Author> {
    pub change: &'a Change,
    pub author: Option<Author>,
}

#[derive(Clone)]
struct Lines<Author> {
    bytes: Vec<u8>,
    authors: Vec<Option<Author>>,
}

impl<Author: Copy> Lines<Author> {
    const EMPTY: Self = Self { bytes: Vec::new(), authors: Vec::new() };

    fn then(&self, bytes: Vec<u8>, author: Option<Author>) -> Self {
        if bytes == self.bytes {
            return Self { bytes, authors: self.authors.clone() };
        }
        let origins = text::line_origins(&self.bytes, &bytes);
        Self {
            authors: origins.into_iter().map(|line| line.map_or(author, |line| self.authors[line])).collect(),
            bytes,
        }
    }
}

impl Checkpoints {
    /// The author of each line of `present`, the content of `path`, where one is known. `edits` are oldest first and
    /// may be to any file, so that a file that was moved is followed.
    pub fn blame<Author: Copy>(
        &self,
        path: &Path,
        present: &[u8],
        edits: &[Edit<Author>],
    ) -> Result<Vec<Option<Author>>> {
        let mut lines = Lines::EMPTY;
        let mut known: HashMap<BlobId, Vec<Option<Author>>> = HashMap::new();
        for (edit, moved) in history(path, edits).into_iter().rev() {
            let Change { path, before, after, contested, .. } = edit.change;
            let store = self.root_store(edit.change.store());
            store.pack.refresh()?;
            let load = |version: Version| match store.load(path, version) {
                Err(Error::Missing(_)) => Ok(None),
                found => found.map(|found| version.is_known().then_some(found.bytes)),
            };
            // Without both sides, what it wrote stays unknown.
            let (Some(old), Some(new)) = (load(if moved { *after } else { *before })?, load(*after)?) else { continue };
            lines = lines.then(old, None);
            known.extend(before.blob().map(|blob| (blob, lines.authors.clone())));
            lines = match after.blob().and_then(|blob| known.get(&blob)) {
                Some(authors) if edit.author.is_none() => Lines { bytes: new, authors: authors.clone() },
                _ => lines.then(new, if *contested { None } else { edit.author }),
            };
        }
        Ok(lines.then(present.to_vec(), None).authors)
    }
}

/// The edits that led to a file, newest first, each with whether it only moved the file there.
fn history<'a, Author>(path: &Path, edits: &'a [Edit<Author>]) -> Vec<(&'a Edit<'a, Author>, bool)> {
    let mut path: PathBuf = path.to_owned();
    let mut found = Vec::new();
    let mut departure = None;
    for (index, edit) in edits.iter().enumerate().rev() {
        if !path.ends_with(&edit.change.path) || edit.change.full_path() != path || departure == Some(index) {
            continue;
        }
        let arrived = if edit.change.before == Version::Absent { edit.change.after.blob() } else { None };
        let left =
            |other: &Edit<Author>| other.change.after == Version::Absent && other.change.before.blob() == arrived;
        let sources = edits.iter().enumerate().filter(|(_, other)| arrived.is_some() && left(other));
        let source = sources.min_by_key(|(other, _)| other.abs_diff(index));
        let source = source.filter(|(at, other)| *at < index || other.change.path != edit.change.path);
        found.push((edit, source.is_some()));
        if let Some((at, other)) = source {
            (path, departure) = (other.change.full_path(), Some(at));
        }
    }
    found
}
