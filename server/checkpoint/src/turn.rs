//! One turn's watch over its folders.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use uuid::Uuid;

use crate::error::Result;
use crate::mailbox::{self, Activity, Kind, Mailbox, Note};
use crate::root_store::{RootStore, Snapshot, keeper_marker};
use crate::{Change, Checkpoints, Policy, Reason, Version, Writer};

/// In a folder of many files, a command may start from the last command's closing scan if that is this recent.
const RECENT: Duration = Duration::from_millis(100);
/// With fewer files, it costs next to nothing to scan again or to write a snapshot down.
pub(crate) const MANY_FILES: usize = 2_000;

/// While one exists, nothing that was captured since it began is evicted.
#[derive(Clone)]
pub struct Turn(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub id: Uuid,
    pub started: SystemTime,
    pub checkpoints: Checkpoints,
    pub writer: Writer,
    pub roots: Vec<PathBuf>,
    pub root_stores: Vec<Arc<RootStore>>,
    pub policy: Policy,
    state: Mutex<State>,
}

struct State {
    mailbox: Option<Mailbox>,
    recent: Option<(Instant, Vec<Snapshot>)>,
    has_scanned: bool,
}

impl Checkpoints {
    /// `roots` are real paths. This touches no file.
    pub fn turn(&self, writer: Writer, roots: &[PathBuf], policy: Policy) -> Turn {
        let mut roots = roots.to_vec();
        roots.sort();
        roots.dedup();
        let root_stores = roots.iter().map(|root| self.root_store(root)).collect();
        let state = Mutex::new(State { mailbox: None, recent: None, has_scanned: false });
        Turn(Arc::new(Shared {
            id: Uuid::new_v4(),
            started: SystemTime::now(),
            checkpoints: self.clone(),
            writer,
            roots,
            root_stores,
            policy,
            state,
        }))
    }

    /// An editor saved this file, so a command that is running did not write what it now holds.
    /// `policy` gives a root's, or `None` if nothing there may be copied.
    pub fn saved(&self, path: &Path, policy: impl Fn(&Path) -> Option<Policy>) -> Result<()> {
        for listener in self.listeners(&[path.to_owned()], &[])? {
            let Some((root, inside)) = mailbox::split(&listener.activity.roots, path) else { continue };
            let policy = matches!(listener.activity.kind, Kind::Command { .. }).then(|| policy(root)).flatten();
            let after = policy.map(|policy| self.root_store(root).capture(inside, None, &policy)).transpose()?;
            let after = after.unwrap_or(Version::Uncaptured(Reason::Excluded));
            listener.tell(&Note::Saved(Change::new(root, inside, after, after)))?;
        }
        Ok(())
    }
}

impl Turn {
    /// Makes room and captures the folders, so that the first command finds little to do. Call it while waiting for
    /// the model.
    pub fn prepare(&self) -> Result<()> {
        let turn = &self.0;
        turn.announce()?;
        turn.make_room()?;
        turn.scan()?;
        for store in &turn.root_stores {
            store.pack.sync()?;
            // A scan can outlast a short turn, and the session may have been deleted meanwhile.
            if !keeper_marker(&store.folder, &turn.writer.keeper).exists() {
                turn.checkpoints.release(store, &turn.writer.keeper, Vec::new())?;
            }
        }
        Ok(())
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn announce(&self) -> Result<()> {
        let mut state = self.state();
        if state.mailbox.is_none() {
            let activity = Activity::new(&self.writer.session, self.roots.clone(), Kind::Turn);
            state.mailbox = Some(Mailbox::open(&self.checkpoints, Activity { id: self.id, ..activity })?);
        }
        Ok(())
    }

    pub fn make_room(&self) -> Result<()> {
        for store in &self.root_stores {
            store.mark(&self.writer.keeper)?;
            self.checkpoints.make_room(store, &self.policy)?;
        }
        Ok(())
    }

    pub fn scan(&self) -> Result<Vec<Snapshot>> {
        let is_first = !std::mem::replace(&mut self.state().has_scanned, true);
        let mut snapshots = Vec::new();
        for store in &self.root_stores {
            let snapshot = store.scan(&self.policy)?;
            if is_first && let Some(wanted) = self.policy.keeps_versions {
                store.keep_versions(&self.writer.keeper, &snapshot.tree, wanted)?;
            }
            snapshots.push(snapshot);
        }
        Ok(snapshots)
    }

    /// The scan that closes a command, and may open the next.
    pub fn closing_scan(&self) -> Result<Vec<Snapshot>> {
        self.take_recent()?;
        let snapshots = self.scan()?;
        if snapshots.iter().map(|snapshot| snapshot.tree.count).sum::<usize>() >= MANY_FILES {
            self.state().recent = Some((Instant::now(), snapshots.clone()));
        }
        Ok(snapshots)
    }

    /// The last closing scan, unless it is old or anyone has written since.
    pub fn take_recent(&self) -> Result<Option<Vec<Snapshot>>> {
        let mut state = self.state();
        let quiet = state.mailbox.as_mut().map(Mailbox::take).transpose()?.is_some_and(|notes| notes.is_empty());
        let recent = state.recent.take().filter(|(ended, _)| quiet && ended.elapsed() < RECENT);
        let intact = |snapshots: &Vec<Snapshot>| {
            self.root_stores.iter().zip(snapshots).all(|(store, snapshot)| store.pack.index().epoch == snapshot.epoch)
        };
        Ok(recent.map(|(_, snapshots)| snapshots).filter(intact))
    }
}
