//! Takes a snapshot. A file that is as the last snapshot had it costs one stat, and a folder is listed again only
//! when its own stamp moved.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use rustix::fs::{AtFlags, CWD, Dir, FileType, Stat};
use rustix::io::Errno;

use crate::disk;
use crate::error::{At, Result};
use crate::pack::{BATCH_BYTES, Batch, Pack, compress};
use crate::rules::{Rules, is_repository};
use crate::tree::{Folder, Node, Stamp};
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
    let tree = scan.folder(disk::open_folder(CWD, root).at(root)?, root, old, rules, 0)?;
    let tree = tree.ok_or(Errno::ACCESS).at(root)?;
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
    fd: BorrowedFd<'a>,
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
        fd: OwnedFd,
        path: &Path,
        old: Option<&Arc<Folder>>,
        outer: &Rules,
        depth: usize,
    ) -> Result<Option<Arc<Folder>>> {
        let stat = rustix::fs::fstat(&fd).at(path)?;
        let stamp = Stamp::of(&stat);
        let unmoved = old.filter(|old| old.settled && old.stamp == stamp);
        let listing;
        let names: Vec<(&str, Option<&Node>)> = match unmoved {
            Some(old) => old.entries.iter().map(|(name, node)| (&**name, Some(node))).collect(),
            None => {
                let Ok(names) = list(&fd) else { return Ok(None) };
                listing = names;
                listing.iter().map(|name| (&**name, old.and_then(|old| old.get(name)))).collect()
            }
        };
        let has = |wanted: &str| names.binary_search_by(|(name, _)| (*name).cmp(wanted)).is_ok();
        let own = (has(".gitignore") || has(".git")).then(|| outer.enter(path, has(".git") && is_repository(path)));
        let rules = own.as_ref().unwrap_or(outer);
        let same_rules = old.is_some_and(|old| old.rules == rules.key);
        let place = Place { fd: fd.as_fd(), path, rules, same_rules, depth };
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
        let (settled, mode) = (stamp.is_settled_at(self.started), disk::permissions(&stat));
        Ok(Some(Arc::new(Folder { stamp, settled, mode, rules: rules.key, count, entries })))
    }

    fn entry(&self, place: &Place, name: &str, old: Option<&Node>) -> Result<Update> {
        if let Some(Node::Folder(_)) = old.filter(|_| place.same_rules)
            && let Ok(fd) = disk::open_folder(place.fd, name)
        {
            return self.descend(place, name, fd, old);
        }
        let stat = match rustix::fs::statat(place.fd, name, AtFlags::SYMLINK_NOFOLLOW) {
            Ok(stat) => stat,
            Err(Errno::NOENT) if name.contains(char::REPLACEMENT_CHARACTER) => return Ok(close(old, Reason::Name)),
            Err(Errno::NOENT) => return Ok(Update::Gone),
            Err(_) => return Ok(close(old, Reason::Unreadable)),
        };
        let is_folder = FileType::from_raw_mode(stat.st_mode) == FileType::Directory;
        if name.starts_with('.') && disk::is_sticky(&stat) && disk::is_placeholder(&place.path.join(name)) {
            return Ok(Update::Gone);
        }
        let left_out = match old.filter(|_| place.same_rules) {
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
        match left_out.map_or_else(|| disk::open_folder(place.fd, name).map_err(|_| Reason::Unreadable), Err) {
            Ok(fd) => self.descend(place, name, fd, old),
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

    fn descend(&self, place: &Place, name: &str, fd: OwnedFd, old: Option<&Node>) -> Result<Update> {
        let known = if let Some(Node::Folder(folder)) = old { Some(folder) } else { None };
        Ok(match self.folder(fd, &place.path.join(name), known, place.rules, place.depth + 1)? {
            Some(folder) if known.is_some_and(|known| Arc::ptr_eq(known, &folder)) => Update::Same,
            Some(folder) => Update::New(Node::Folder(folder)),
            None => close(old, Reason::Unreadable),
        })
    }

    fn leaf(&self, place: &Place, name: &str, stat: &Stat, old: Option<&Node>, out: Option<Reason>) -> Result<Update> {
        let stamp = Stamp::of(stat);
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
        let size = stat.st_size as u64;
        if size <= self.limits.file_bytes && self.stored.load(Relaxed) + size > self.limits.store_bytes {
            return Ok(Version::Uncaptured(Reason::StoreFull));
        }
        let found = disk::read_entry(place.fd, OsStr::new(name), stat, self.limits.file_bytes);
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

fn list(fd: &OwnedFd) -> Result<Vec<Box<str>>, Errno> {
    let mut names = Vec::new();
    for entry in Dir::read_from(fd)? {
        let name: Box<str> = entry?.file_name().to_string_lossy().into();
        if !matches!(&*name, "." | "..") && !disk::is_staging(&name) {
            names.push(name);
        }
    }
    names.sort_unstable();
    names.dedup();
    Ok(names)
}
