//! Takes a snapshot. A file that is as the last snapshot had it costs one stat, and a folder is listed again only
//! when its own stamp moved.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use tine_platform::placeholder::is_placeholder;
use tine_platform::{FileKind, OpenFolder, Stat};

use crate::disk;
use crate::error::{At, Result};
use crate::pack::{BATCH_BYTES, Batch, Pack, compress};
use crate::rules::{Rules, is_repository};
use crate::tree::{Folder, Node};
use crate::{BlobId, Limits, Reason, Version};

/// Folders nested deeper are not entered.
const MAX_DEPTH: usize = 100;
/// Smaller folders are quicker on one thread.
const PARALLEL_ENTRIES: usize = 256;

pub struct Scanned {
    pub tree: Arc<Folder>,
    /// How many files had to be read, with large ones counted many times.
    pub effort: usize,
    /// Some folder was past the limits.
    pub cut_short: bool,
}

/// `verify` is for a cache that may name blobs which the pack no longer has.
pub fn scan(
    root: &Path,
    old: Option<&Arc<Folder>>,
    rules: &Rules,
    pack: &Pack,
    limits: Limits,
    verify: bool,
) -> Result<Scanned> {
    let scan = Scan {
        pack,
        limits,
        verify,
        started: disk::now(),
        count: AtomicUsize::new(old.map_or(0, |old| old.count)),
        stored: AtomicU64::new(pack.index().end),
        effort: AtomicUsize::new(0),
        cut_short: AtomicBool::new(false),
        pending: Mutex::default(),
    };
    let tree = scan.folder(OpenFolder::open(root).at(root)?, root, old, rules, 0)?;
    let tree = tree.ok_or(ErrorKind::PermissionDenied).at(root)?;
    pack.append(scan.pending.into_inner().unwrap_or_else(PoisonError::into_inner).0)?;
    Ok(Scanned { tree, effort: scan.effort.into_inner(), cut_short: scan.cut_short.into_inner() })
}

struct Scan<'a> {
    pack: &'a Pack,
    limits: Limits,
    verify: bool,
    started: i64,
    /// Starts with what the last snapshot covered, so that those files stay covered when the limit is reached.
    count: AtomicUsize,
    stored: AtomicU64,
    effort: AtomicUsize,
    cut_short: AtomicBool,
    /// What is yet to be written, and all that this scan has added.
    pending: Mutex<(Batch, HashSet<BlobId>)>,
}

/// The folder being read.
struct Place<'a> {
    folder: &'a OpenFolder,
    path: &'a Path,
    rules: &'a Rules<'a>,
    /// The last snapshot's verdicts still hold.
    same_rules: bool,
    depth: usize,
}

enum Update {
    Same,
    Gone,
    New(Node),
}

impl Scan<'_> {
    /// `None` if it cannot be listed.
    fn folder(
        &self,
        folder: OpenFolder,
        path: &Path,
        old: Option<&Arc<Folder>>,
        outer: &Rules,
        depth: usize,
    ) -> Result<Option<Arc<Folder>>> {
        let stat = folder.stat().at(path)?;
        let stamp = stat.stamp;
        let unmoved = old.filter(|old| old.settled && old.stamp == stamp);
        let listing;
        let names: Vec<(&str, Option<&Node>)> = match unmoved {
            Some(old) => old.entries.iter().map(|(name, node)| (&**name, Some(node))).collect(),
            None => {
                let Ok(names) = list(&folder) else { return Ok(None) };
                listing = names;
                listing.iter().map(|name| (&**name, old.and_then(|old| old.get(name)))).collect()
            }
        };
        let has = |wanted: &str| names.binary_search_by(|(name, _)| (*name).cmp(wanted)).is_ok();
        let own = (has(".gitignore") || has(".git")).then(|| outer.enter(path, has(".git") && is_repository(path)));
        let rules = own.as_ref().unwrap_or(outer);
        let same_rules = old.is_some_and(|old| old.rules == rules.key);
        let place = Place { folder: &folder, path, rules, same_rules, depth };
        let visit = |&(name, old): &(&str, Option<&Node>)| self.entry(&place, name, old);
        let updates: Vec<Update> = if old.is_none_or(|old| old.count.max(names.len()) > PARALLEL_ENTRIES) {
            names.par_iter().map(visit).collect::<Result<_>>()?
        } else {
            names.iter().map(visit).collect::<Result<_>>()?
        };
        if unmoved.is_some() && same_rules && updates.iter().all(|update| matches!(update, Update::Same)) {
            return Ok(unmoved.cloned());
        }
        let mut entries = Vec::with_capacity(names.len());
        entries.extend(names.into_iter().zip(updates).filter_map(|((name, old), update)| match update {
            Update::Same => Some((name.into(), old?.clone())),
            Update::New(node) => Some((name.into(), node)),
            Update::Gone => None,
        }));
        let count = entries.iter().map(|(_, node)| weight(node)).sum();
        let (settled, mode) = (stamp.is_settled_at(self.started), stat.mode);
        Ok(Some(Arc::new(Folder { stamp, settled, mode, rules: rules.key, count, entries })))
    }

    fn entry(&self, place: &Place, name: &str, old: Option<&Node>) -> Result<Update> {
        let judged = if place.same_rules { old } else { None };
        if let Some(Node::Folder(_)) = judged
            && let Ok(folder) = place.folder.open_folder(name.as_ref())
        {
            return self.descend(place, name, folder, old);
        }
        let stat = match place.folder.stat_of(name.as_ref()) {
            Ok(stat) => stat,
            Err(error) if error.kind() != ErrorKind::NotFound => return Ok(close(old, Reason::Unreadable)),
            Err(_) if name.contains(char::REPLACEMENT_CHARACTER) => return Ok(close(old, Reason::Name)),
            Err(_) => return Ok(Update::Gone),
        };
        let is_folder = stat.kind == FileKind::Folder;
        if is_folder && name.starts_with('.') && is_placeholder(&place.path.join(name)) {
            return Ok(Update::Gone);
        }
        let left_out = match judged {
            Some(Node::Closed(reason @ (Reason::Ignored | Reason::Excluded))) if is_folder => Some(*reason),
            Some(Node::Leaf { version, .. }) if !is_folder => match version {
                Version::Uncaptured(reason @ (Reason::Ignored | Reason::Excluded)) => Some(*reason),
                _ => None,
            },
            _ => place.rules.judge(&place.path.join(name), name, is_folder),
        };
        let left_out = left_out.or_else(|| self.admit(old, place.depth));
        if !is_folder {
            return self.leaf(place, name, &stat, old, left_out);
        }
        match left_out.map_or_else(|| place.folder.open_folder(name.as_ref()).map_err(|_| Reason::Unreadable), Err) {
            Ok(folder) => self.descend(place, name, folder, old),
            Err(reason) => Ok(close(old, reason)),
        }
    }

    fn admit(&self, old: Option<&Node>, depth: usize) -> Option<Reason> {
        let counted = old.is_some_and(|old| weight(old) > 0);
        if counted || (depth < MAX_DEPTH && self.count.fetch_add(1, Relaxed) < self.limits.files) {
            return None;
        }
        self.cut_short.store(true, Relaxed);
        Some(Reason::TooMany)
    }

    fn descend(&self, place: &Place, name: &str, folder: OpenFolder, old: Option<&Node>) -> Result<Update> {
        let known = if let Some(Node::Folder(folder)) = old { Some(folder) } else { None };
        Ok(match self.folder(folder, &place.path.join(name), known, place.rules, place.depth + 1)? {
            Some(folder) if known.is_some_and(|known| Arc::ptr_eq(known, &folder)) => Update::Same,
            Some(folder) => Update::New(Node::Folder(folder)),
            None => close(old, Reason::Unreadable),
        })
    }

    fn leaf(&self, place: &Place, name: &str, stat: &Stat, old: Option<&Node>, out: Option<Reason>) -> Result<Update> {
        let stamp = stat.stamp;
        if let Some(&Node::Leaf { stamp: known, settled: true, version }) = old
            && known == stamp
            && match (out, version.blob()) {
                (Some(reason), _) => version == Version::Uncaptured(reason),
                (None, Some(blob)) => !self.verify || self.pack.contains(blob),
                (None, None) => place.same_rules && version == Version::Uncaptured(Reason::TooLarge),
            }
        {
            return Ok(Update::Same);
        }
        let version = match out {
            Some(reason) => Version::Uncaptured(reason),
            None => self.capture(place, name, stat)?,
        };
        Ok(match version {
            Version::Absent => Update::Gone,
            version => Update::New(Node::Leaf { stamp, settled: stamp.is_settled_at(self.started), version }),
        })
    }

    fn capture(&self, place: &Place, name: &str, stat: &Stat) -> Result<Version> {
        let size = stat.stamp.size;
        if size <= self.limits.file_bytes && self.stored.load(Relaxed) + size > self.limits.store_bytes {
            return Ok(Version::Uncaptured(Reason::StoreFull));
        }
        let found = disk::read_entry(place.folder, OsStr::new(name), stat, self.limits.file_bytes);
        let Some(blob) = found.version.blob() else { return Ok(found.version) };
        self.effort.fetch_add(1 + found.bytes.len() / 50_000, Relaxed);
        let pending = || self.pending.lock().unwrap_or_else(PoisonError::into_inner);
        if self.pack.contains(blob) || !pending().1.insert(blob) {
            return Ok(found.version);
        }
        let compressed = compress(&found.bytes).at(place.path)?;
        self.stored.fetch_add(compressed.len() as u64, Relaxed);
        let full = {
            let batch = &mut pending().0;
            batch.add(blob, &compressed);
            if batch.bytes() >= BATCH_BYTES { std::mem::take(batch) } else { Batch::default() }
        };
        self.pack.append(full)?;
        Ok(found.version)
    }
}

fn close(old: Option<&Node>, reason: Reason) -> Update {
    match old {
        Some(Node::Closed(known)) if *known == reason => Update::Same,
        _ => Update::New(Node::Closed(reason)),
    }
}

/// How much a node counts against the limit on files.
fn weight(node: &Node) -> usize {
    match node {
        Node::Folder(folder) => 1 + folder.count,
        Node::Leaf { version: Version::Uncaptured(Reason::Ignored | Reason::Excluded | Reason::TooMany), .. }
        | Node::Closed(_) => 0,
        Node::Leaf { .. } => 1,
    }
}

fn list(folder: &OpenFolder) -> io::Result<Vec<Box<str>>> {
    let mut names: Vec<Box<str>> = folder.names()?.iter().map(|name| name.to_string_lossy().into()).collect();
    names.retain(|name| !disk::is_staging(name));
    names.sort_unstable();
    names.dedup();
    Ok(names)
}
