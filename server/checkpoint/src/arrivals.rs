//! Tells a file that a command moved in from one that it made. Taking back the move would delete the only copy.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::mailbox::{Activity, Kind};
use crate::tree::Stamp;
use crate::{Change, Version};

pub struct Arrivals<'a> {
    activity: &'a Activity,
    turn_started: SystemTime,
    /// The inodes of files that only moved within what is covered.
    captured: HashSet<u64>,
    crosses_disks: OnceCell<bool>,
}

impl<'a> Arrivals<'a> {
    pub fn new(activity: &'a Activity, turn_started: SystemTime, captured: HashSet<u64>) -> Self {
        Self { activity, turn_started, captured, crosses_disks: OnceCell::new() }
    }

    /// It is new at its path but older than the turn. One from another disk is born anew, and only its time of writing
    /// is old. So is that of a file which was unpacked, so there the command has to bear it out.
    pub fn was_moved_in(&self, change: &Change) -> bool {
        let tick = Duration::from_nanos(Stamp::TICK as u64);
        let is_old = |time: io::Result<SystemTime>| time.is_ok_and(|time| time + tick < self.turn_started);
        let crossed = || *self.crosses_disks.get_or_init(|| may_move_from_another_disk(self.activity, &change.root));
        let came = |file: Metadata| {
            file.nlink() == 1
                && !self.captured.contains(&file.ino())
                && (is_old(file.created()) || is_old(file.modified()) && crossed())
        };
        matches!((change.before, change.after), (Version::Absent, Version::File(..)))
            && change.full_path().symlink_metadata().is_ok_and(came)
    }
}

/// Whether it runs `mv` and either names a folder on another disk, or a path there at which nothing is left, or lets the
/// shell work out what to move. In doubt it does: a stray file costs less than a lost one.
fn may_move_from_another_disk(activity: &Activity, root: &Path) -> bool {
    let Kind::Command { text, .. } = &activity.kind else { return false };
    let is_move = |part: &&str| part.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == "mv");
    let moves: Vec<_> = text.split([';', '&', '|', '\n']).filter(is_move).collect();
    let is_open = |part: &&str| part.contains(['$', '`', '{']);
    let disk = |path: &Path| path.ancestors().find_map(|folder| folder.metadata().ok()).map(|found| found.dev());
    let path = |word: &str| match word.strip_prefix('~').or_else(|| word.strip_prefix("$HOME")) {
        Some(rest) => std::env::home_dir().unwrap_or_default().join(rest.trim_start_matches('/')),
        None => root.join(word),
    };
    let words = text.split(|letter: char| letter.is_whitespace() || "'\";&|()<>=".contains(letter));
    let is_source = |path: PathBuf| (path.is_dir() || !path.exists()) && disk(&path) != disk(root);
    !moves.is_empty() && (moves.iter().any(is_open) || words.map(path).any(is_source))
}
