//! Finds what was written inside ignored folders. They may be huge, so this is done for a rewind and not for each command.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use tine_platform::{FileKind, Stat};

use crate::error::Result;
use crate::{Change, Checkpoints, Policy, Reason, Version, disk};

/// How many entries of one root's ignored folders are looked at. The nearest come first.
pub const MAX_IGNORED_ENTRIES: usize = 50_000;
/// An ignored folder with more written files than this is listed in their place.
const MAX_LISTED: usize = 10;
const MILLISECOND: i64 = 1_000_000;

pub struct InIgnored {
    pub changes: Vec<Change>,
    /// Every entry was looked at.
    pub is_complete: bool,
}

impl Checkpoints {
    /// The files in ignored folders that were last changed in one of the `periods`, which are in milliseconds since 1970.
    /// Those that the `recorded` changes account for are left out.
    pub fn written_in_ignored(
        &self,
        root: &Path,
        periods: &[RangeInclusive<i64>],
        recorded: &[Change],
        policy: &Policy,
    ) -> Result<InIgnored> {
        let known: HashSet<_> = recorded.iter().map(Change::full_path).collect();
        let listed: HashSet<_> =
            recorded.iter().filter(|change| change.is_uncovered()).map(Change::full_path).collect();
        let is_hidden = |path: &Path| policy.hidden.as_ref().is_some_and(|hidden| (hidden.test)(path));
        let tops = self.root_store(root).scan(policy)?.tree.ignored_folders();
        let mut unlisted: VecDeque<_> = tops.iter().map(|top| (top, top.clone())).collect();
        let mut written: BTreeMap<&PathBuf, Vec<PathBuf>> = BTreeMap::new();
        let mut seen = 0;
        while seen <= MAX_IGNORED_ENTRIES
            && let Some((top, folder)) = unlisted.pop_front()
        {
            let full_folder = root.join(&folder);
            if listed.contains(&full_folder) || self.folder.parent() == Some(full_folder.as_path()) {
                continue;
            }
            let entries = fs::read_dir(&full_folder).into_iter().flatten().flatten();
            for entry in entries.take(MAX_IGNORED_ENTRIES + 1 - seen) {
                seen += 1;
                let path = folder.join(entry.file_name());
                let full_path = entry.path();
                let Ok(stat) = Stat::at_unfollowed(&full_path) else { continue };
                if !disk::is_plain(&path) {
                    continue;
                }
                let time = stat.stamp.changed / MILLISECOND;
                if stat.kind == FileKind::Folder {
                    unlisted.push_back((top, path));
                } else if periods.iter().any(|period| period.contains(&time))
                    && !known.contains(&full_path)
                    && !is_hidden(&full_path)
                {
                    written.entry(top).or_default().push(path);
                }
            }
        }
        let unseen = Version::Uncaptured(Reason::Ignored);
        let mut changes = Vec::new();
        for (top, files) in written {
            let paths = if files.len() > MAX_LISTED { vec![top.clone()] } else { files };
            changes.extend(paths.into_iter().map(|path| Change::new(root, path, unseen, unseen)));
        }
        Ok(InIgnored { changes, is_complete: seen <= MAX_IGNORED_ENTRIES })
    }
}
