//! The time that one tool call runs, and what it changed.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use uuid::Uuid;

use crate::arrivals::Arrivals;
use crate::attribution::Others;
use crate::error::Result;
use crate::mailbox::{self, Activity, Kind, Mailbox, Note};
use crate::turn::MANY_FILES;
use crate::unfinished::{Start, Trace};
use crate::workspace::{Snapshot, Workspace};
use crate::{Change, Checkpoints, Reason, Turn, Version, disk};

/// In a command that runs this long, someone may well have edited a file by hand.
const LONG: Duration = Duration::from_secs(10);

/// A writer that the others know about, until it is dropped.
pub(crate) struct Presence {
    checkpoints: Checkpoints,
    mailbox: Mailbox,
    /// Those who need not be told.
    own: Vec<Uuid>,
}

impl Presence {
    /// Also returns who was at work already.
    pub fn announce(
        checkpoints: &Checkpoints,
        activity: Activity,
        turn: Option<Uuid>,
    ) -> Result<(Self, Vec<Activity>)> {
        let own = turn.into_iter().chain([activity.id]).collect();
        let mailbox = Mailbox::open(checkpoints, activity.clone())?;
        let presence = Self { checkpoints: checkpoints.clone(), mailbox, own };
        let running = presence.tell(&Note::Began(activity))?;
        Ok((presence, running))
    }

    fn tell(&self, note: &Note) -> Result<Vec<Activity>> {
        let listeners = self.checkpoints.listeners(&self.mailbox.activity.roots, &self.own)?;
        listeners.into_iter().map(|listener| listener.tell(note).map(|()| listener.activity)).collect()
    }

    pub fn wrote(&self, changes: &[Change]) -> Result<()> {
        if !changes.is_empty() {
            let Activity { id, session, .. } = &self.mailbox.activity;
            self.tell(&Note::Wrote { by: *id, session: session.clone(), changes: changes.to_vec() })?;
        }
        Ok(())
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        if let Err(error) = self.tell(&Note::Ended(self.mailbox.activity.id)) {
            tracing::warn!(%error, "other writers were not told that a call ended");
        }
    }
}

pub struct Span {
    turn: Turn,
    presence: Presence,
    /// Paths that are read one by one, each with the version that it had.
    named: Vec<Change>,
    command: Option<Command>,
    trace: Option<Trace>,
    /// Its changes have been taken.
    reported: bool,
    /// The folders are no longer as its trace has them.
    moved: bool,
}

struct Command {
    started: Instant,
    snapshots: Vec<Snapshot>,
    others: Others,
}

impl Turn {
    /// Call this just before a tool writes one file, given by its real path. `unsaved` is what an editor holds for
    /// it, if that differs from the disk: the difference is the user's.
    pub fn begin_edit(&self, path: &Path, unsaved: Option<&[u8]>) -> Result<Span> {
        let turn = &self.0;
        turn.announce()?;
        turn.make_room()?;
        let mut named = Vec::new();
        if let Some((root, inside)) = mailbox::split(&turn.roots, path) {
            let workspace = turn.checkpoints.workspace(root);
            let is_new =
                |folder: &&Path| disk::is_plain(folder) && disk::read(root, folder, 0).version == Version::Absent;
            let folders = inside.ancestors().skip(1).take_while(is_new);
            named.extend(folders.map(|folder| Change::new(root, folder, Version::Absent, Version::Absent)));
            let before = workspace.capture(inside, unsaved, &turn.policy)?;
            named.push(Change::new(root, inside, before, before));
            workspace.hold(&turn.writer.keeper, false, &named)?;
            workspace.pack.sync()?;
        } else {
            named.push(Change::unseen(path, Reason::Outside));
        }
        let kind = Kind::Edit(named.iter().map(|change| (change.full_path(), change.before)).collect());
        let activity = Activity::new(&turn.writer.session, vec![path.to_owned()], kind);
        let (presence, _) = Presence::announce(&turn.checkpoints, activity, None)?;
        Span { turn: self.clone(), presence, named, command: None, trace: None, reported: false, moved: false }.traced()
    }

    /// Call this just before running something that may write anywhere. `edited` are the full paths that edit tools
    /// have touched, which are covered even if ignored.
    pub fn begin_command(&self, text: &str, background: bool, edited: &[PathBuf]) -> Result<Span> {
        let turn = &self.0;
        turn.announce()?;
        turn.make_room()?;
        let kind = Kind::Command { text: text.to_owned(), background };
        let activity = Activity::new(&turn.writer.session, turn.roots.clone(), kind);
        let (presence, mut running) = Presence::announce(&turn.checkpoints, activity.clone(), Some(turn.id))?;
        running.retain(|other| !matches!(other.kind, Kind::Turn));
        let snapshots = turn.take_recent()?.map_or_else(|| turn.scan(), Ok)?;
        let mut named = Vec::new();
        for (workspace, snapshot) in turn.workspaces.iter().zip(&snapshots) {
            let inside = edited.iter().filter_map(|path| mailbox::split(&turn.roots, path));
            for (root, path) in inside.filter(|(root, path)| *root == workspace.root && disk::is_plain(path)) {
                if snapshot.unseen.is_some()
                    || matches!(snapshot.tree.version(path), Version::Uncaptured(Reason::Ignored) | Version::Absent)
                {
                    let before = workspace.capture(path, None, &turn.policy)?;
                    named.extend(before.is_known().then(|| Change::new(root, path, before, before)));
                }
            }
            workspace.pack.sync()?;
        }
        let command = Command { started: Instant::now(), snapshots, others: Others::new(activity, running) };
        let small = command.snapshots.iter().map(|snapshot| snapshot.tree.count).sum::<usize>() < MANY_FILES;
        let span = Span {
            turn: self.clone(),
            presence,
            named,
            command: Some(command),
            trace: None,
            reported: false,
            moved: false,
        };
        if small || background { span.traced() } else { Ok(span) }
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.trace.take().filter(|_| self.reported).map(Trace::remove) {
            tracing::warn!(%error, "a finished call's trace was left behind");
        }
    }
}

impl Span {
    fn traced(mut self) -> Result<Self> {
        self.keep_alive().map(|()| self)
    }

    /// Call this about once a second while the call runs, so that its changes can be found if the process dies. In a
    /// large folder the first time writes the snapshot, which a short command is better off without.
    pub fn keep_alive(&mut self) -> Result<()> {
        if let Some(trace) = &self.trace {
            return trace.touch();
        }
        let turn = &self.turn.0;
        let snapshots = self.command.iter().flat_map(|command| &command.snapshots);
        let start = Start {
            session: turn.writer.session.clone(),
            keeper: turn.writer.keeper.clone(),
            background: self.presence.mailbox.activity.is_background(),
            trees: turn.roots.iter().cloned().zip(snapshots.map(|snapshot| snapshot.tree.clone())).collect(),
            named: self.named.iter().map(|change| (change.root.clone(), change.path.clone(), change.before)).collect(),
        };
        self.trace = Some(Trace::write(&turn.checkpoints, &start)?);
        Ok(())
    }

    /// For a background command, once its [`Self::changes`] are stored: a crash now loses only what comes after them.
    pub fn go_on(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.moved) && self.trace.is_some() {
            return Ok(());
        }
        let outdated = self.trace.take();
        self.keep_alive().and(outdated.map_or(Ok(()), Trace::remove))
    }

    /// What the call has changed since it began, or since this was last asked. Drop the span when the call is over.
    pub fn changes(&mut self) -> Result<Vec<Change>> {
        self.reported = true;
        let turn = &self.turn.0;
        let mut found: BTreeMap<PathBuf, Change> = BTreeMap::new();
        let mut long = self.presence.mailbox.activity.is_background();
        if let Some(command) = &mut self.command {
            long |= command.started.elapsed() >= LONG;
            command.others.hear(self.presence.mailbox.take()?, false);
            let snapshots = turn.closing_scan()?;
            let mut captured = HashSet::new();
            for ((workspace, before), after) in turn.workspaces.iter().zip(&command.snapshots).zip(&snapshots) {
                for change in differences(&self.turn, workspace, before, after)? {
                    captured.extend(before.tree.inode(&change.path));
                    // Of two roots that nest, the inner one has the last word.
                    found.insert(change.full_path(), change);
                }
            }
            let arrivals = Arrivals::new(&self.presence.mailbox.activity, turn.started, captured);
            for change in found.values_mut().filter(|change| arrivals.was_moved_in(change)) {
                change.before = Version::Uncaptured(Reason::MovedIn);
            }
            command.snapshots = snapshots;
        }
        for change in &mut self.named {
            if disk::is_plain(&change.path) {
                change.after = turn.checkpoints.workspace(&change.root).capture(&change.path, None, &turn.policy)?;
            }
            found.remove(&change.full_path());
            if change.before != change.after || (self.command.is_none() && !change.after.is_known()) {
                found.insert(change.full_path(), change.clone());
            }
            change.before = change.after;
        }
        self.moved |= !found.is_empty();
        let mut changes: Vec<_> = found.into_values().map(|change| Change { long, ..change }).collect();
        if let Some(Command { others, .. }) = &mut self.command {
            others.hear(self.presence.mailbox.take()?, true);
            changes = changes.into_iter().flat_map(|change| others.own_parts(change)).collect();
            changes.iter().try_for_each(|change| fetch_blobs(&turn.checkpoints, others, change))?;
            others.next_lap();
        }
        self.presence.wrote(&changes)?;
        let count = |change: &mut Change| turn.checkpoints.workspace(&change.root).count_lines(change);
        changes.par_iter_mut().with_min_len(8).filter(|change| !change.is_uncovered()).for_each(count);
        for workspace in &turn.workspaces {
            workspace.hold(
                &turn.writer.keeper,
                false,
                changes.iter().filter(|change| change.root == workspace.root),
            )?;
        }
        Ok(changes)
    }
}

fn differences(
    turn: &Turn,
    workspace: &Workspace,
    before: &Snapshot,
    after: &Snapshot,
) -> Result<impl Iterator<Item = Change> + use<>> {
    let root = &workspace.root;
    let mut changes: Vec<_> = before.unseen.or(after.unseen).map(|why| Change::unseen(root, why)).into_iter().collect();
    for (path, before, mut after) in before.tree.differences(&after.tree) {
        if before.is_known() && before != Version::Absent && after == Version::Uncaptured(Reason::Ignored) {
            // The command made it ignored. It is still this command's to answer for.
            after = workspace.capture(&path, None, &turn.0.policy)?;
            if after == before {
                continue;
            }
        }
        changes.push(Change::new(root, path, before, after));
    }
    Ok(changes.into_iter())
}

/// A version that another writer reported is in the pack of that writer's root, which may not be ours.
fn fetch_blobs(checkpoints: &Checkpoints, others: &Others, change: &Change) -> Result<()> {
    for root in others.roots_of(&change.full_path()).filter(|root| *root != change.root) {
        let theirs = checkpoints.workspace(root);
        theirs.pack.refresh()?;
        for blob in change.blobs() {
            if let Some(bytes) = theirs.pack.get(blob)? {
                checkpoints.workspace(&change.root).pack.put(&bytes)?;
            }
        }
    }
    Ok(())
}
