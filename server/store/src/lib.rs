//! Session logs, locks, the catalog, search and import.
//!
//! One append-only log for each family of sessions is the only truth. `docs/log-format.md` describes it.

pub mod catalog;
mod clock;
mod entry;
mod error;
mod history;
mod ids;
mod lines;
mod load;
mod log;
mod presence;
mod probe;
pub mod record;
mod session;
mod state;
mod turn;
pub mod upkeep;
mod watch;

use std::path::{Path, PathBuf};

pub use entry::{Entry, Head, Link};
pub use error::{Error, Result};
pub use history::{History, Node};
pub use ids::{EntryId, Family};
pub use presence::{Presence, PresenceFile};
pub use session::{News, Session, Writer};
pub use state::{Anchor, State};
use tine_protocol::SessionId;
pub use turn::{Draft, ForeignTurn, TurnLock};
pub use watch::{Watch, Written};

use crate::log::Log;
use crate::record::Facts;

/// The version of the log format that this build writes.
pub const FORMAT: u32 = 1;

/// The folder that holds every session. Nothing is created until something is stored.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
    persist: bool,
}

impl Store {
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), persist: true }
    }

    /// Sessions of this store live in nameless files that vanish with the process.
    pub fn without_persistence(self) -> Self {
        Self { persist: false, ..self }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn persists(&self) -> bool {
        self.persist
    }

    pub(crate) fn logs(&self) -> PathBuf {
        self.root.join("sessions")
    }

    pub(crate) fn turns(&self) -> PathBuf {
        self.root.join("turns")
    }

    pub fn log_path(&self, family: &Family) -> PathBuf {
        self.logs().join(format!("{family}.jsonl"))
    }

    /// Starts the session `id` with no history, unless another process just has: then that one is opened.
    pub fn create(&self, id: SessionId, facts: Facts) -> Result<Session> {
        let family = Family::of(&id).ok_or_else(|| Error::NotFound(id.0.clone()))?;
        let log = if self.persist { Log::create(self.log_path(&family))? } else { Log::nameless(None)? };
        let mut session = Session::empty(self.clone(), id, family, log);
        session.start(facts)?;
        session.take_news();
        Ok(session)
    }

    pub fn open(&self, id: &SessionId) -> Result<Session> {
        let missing = || Error::NotFound(id.0.clone());
        let family = Family::of(id).ok_or_else(missing)?;
        let stored = Log::open(self.log_path(&family))?.ok_or_else(missing)?;
        let log = if self.persist { stored } else { Log::nameless(Some(&stored))? };
        let mut session = Session::empty(self.clone(), id.clone(), family, log);
        session.load()?;
        session.take_news();
        if session.exists() { Ok(session) } else { Err(missing()) }
    }
}
