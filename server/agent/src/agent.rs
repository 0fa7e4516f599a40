//! One process's view of the store: its open sessions and workspaces, and the one frontend that it serves.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use dashmap::DashMap;
use tine_config::{Config, Home, Launch};
use tine_protocol::{Diagnostic, SessionId, Update};
use tine_store::record::{Facts, Origin, Place};
use tine_store::{Family, Store, Watch, Written};
use tine_tools::Editor;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::{Error, Result, Session, extend, lock, rewind};

/// How long turns get to store their last records when the process ends.
const SHUTDOWN: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub launch: Launch,
    /// Nobody can be asked anything, and new sessions are marked as scripted.
    pub scripted: bool,
    /// Leave nothing on disk.
    pub ephemeral: bool,
    /// The most model requests in one turn.
    pub max_turns: Option<u32>,
    /// The most that one turn may cost.
    pub max_budget_usd: Option<f64>,
    /// The JSON Schema that a turn's final answer must fit.
    pub json_schema: Option<serde_json::Value>,
}

/// What the sessions of one folder share.
pub struct Workspace {
    pub folder: PathBuf,
    pub rewind: rewind::WorkspaceState,
    pub extend: extend::WorkspaceState,
    /// The held-back settings that the user chose to go on without.
    pub(crate) distrusted: Mutex<Vec<String>>,
    pub(crate) warned: dashmap::DashSet<String>,
}

pub struct Agent {
    pub home: Home,
    pub store: Store,
    pub options: Options,
    /// Set once by the language server.
    pub editor: OnceLock<Arc<dyn Editor>>,
    /// What the editor last reported for each file.
    pub diagnostics: DashMap<PathBuf, Vec<Diagnostic>>,
    /// Cancelled when the process is about to end. Every turn's token is a child of it.
    pub closing: CancellationToken,
    /// Work that `shut_down` waits for.
    pub tasks: TaskTracker,
    pub(crate) models: crate::models::AgentState,
    pub(crate) updates: UnboundedSender<Update>,
    /// A session that is opened counts on from here, so that its numbers never start again after it was closed.
    pub(crate) updates_sent: AtomicU64,
    pub(crate) followed: DashMap<SessionId, Arc<Session>>,
    sessions: DashMap<SessionId, Weak<Session>>,
    workspaces: DashMap<PathBuf, Arc<Workspace>>,
    watch: Mutex<Option<Watch>>,
    scratch: OnceLock<PathBuf>,
}

impl Agent {
    /// The receiver gets the updates of every followed session, in order.
    pub fn start(options: Options) -> Result<(Arc<Self>, UnboundedReceiver<Update>)> {
        let home = Home::from_env()?;
        tine_model::catalog::prefer(crate::models::catalog::file(&home));
        let store = Store::new(&home.data_dir);
        let (updates, receiver) = mpsc::unbounded_channel();
        let agent = Self {
            store: if options.ephemeral { store.without_persistence() } else { store },
            home,
            options,
            editor: OnceLock::new(),
            diagnostics: DashMap::new(),
            closing: CancellationToken::new(),
            tasks: TaskTracker::new(),
            models: Default::default(),
            updates,
            updates_sent: AtomicU64::new(0),
            followed: DashMap::new(),
            sessions: DashMap::new(),
            workspaces: DashMap::new(),
            watch: Mutex::new(None),
            scratch: OnceLock::new(),
        };
        Ok((Arc::new(agent), receiver))
    }

    /// The real path of a project's folder.
    pub fn folder(path: &Path) -> Result<PathBuf> {
        let cannot =
            |cause| Error::usage(format!("Cannot work in {}: {cause}. Pick a folder that exists.", path.display()));
        let real = path.canonicalize().map_err(|error| cannot(error.to_string()))?;
        if real.is_dir() { Ok(real) } else { Err(cannot("it is not a folder".to_owned())) }
    }

    /// The settings of `folder` as they are on disk now.
    pub fn config(&self, folder: &Path) -> Result<Config> {
        Ok(Config::load(&self.home, folder, &self.options.launch)?)
    }

    pub fn workspace(&self, folder: &Path) -> Arc<Workspace> {
        let new = || {
            let (rewind, extend, distrusted, warned) = Default::default();
            Workspace { folder: folder.to_owned(), rewind, extend, distrusted, warned }
        };
        self.workspaces.entry(folder.to_owned()).or_insert_with(|| Arc::new(new())).clone()
    }

    pub fn workspaces(&self) -> Vec<Arc<Workspace>> {
        self.workspaces.iter().map(|entry| entry.value().clone()).collect()
    }

    pub fn origin(&self) -> Origin {
        if self.options.scripted { Origin::Script } else { Origin::Interactive }
    }

    /// What a new session in `folder` starts with.
    pub fn facts(&self, folder: &Path) -> Facts {
        Facts { origin: self.origin(), place: Place::of(folder), ..Facts::default() }
    }

    pub fn create(self: &Arc<Self>, facts: Facts) -> Result<Arc<Session>> {
        Ok(self.adopt(self.store.create(Family::generate().new_session(), facts)?))
    }

    /// The session with this generated id, as it stands now.
    pub fn open(self: &Arc<Self>, id: &SessionId) -> Result<Arc<Session>> {
        let known = self.sessions.get(id).and_then(|session| session.upgrade());
        let session = match known {
            Some(session) => session,
            None => self.adopt(self.store.open(id)?),
        };
        session.refresh()?;
        Ok(session)
    }

    /// Makes a stored session one of this process's. There is only ever one handle for each.
    pub fn adopt(self: &Arc<Self>, stored: tine_store::Session) -> Arc<Session> {
        self.sessions.retain(|_, session| session.strong_count() > 0);
        let mut slot = self.sessions.entry(stored.id().clone()).or_default();
        slot.upgrade().unwrap_or_else(|| {
            let session = Session::new(self.clone(), stored);
            *slot = Arc::downgrade(&session);
            session
        })
    }

    /// The sessions that this process has open.
    pub fn sessions(&self) -> Vec<Arc<Session>> {
        self.sessions.iter().filter_map(|session| session.upgrade()).collect()
    }

    /// From now on, open sessions take in what other processes write as it happens.
    pub(crate) fn watch(self: &Arc<Self>) -> Result<()> {
        let mut watch = lock(&self.watch);
        if watch.is_some() || !self.store.persists() {
            return Ok(());
        }
        let (agent, runtime) = (Arc::downgrade(self), tokio::runtime::Handle::current());
        *watch = Some(self.store.watch(move |written| {
            let _runtime = runtime.enter();
            for session in agent.upgrade().map(|agent| agent.sessions()).unwrap_or_default() {
                if !matches!(&written, Written::Family(family) if *family != session.family) {
                    session.wake();
                }
            }
        })?);
        Ok(())
    }

    /// The private folder for a session's long tool output.
    pub fn spill(&self, id: &SessionId) -> PathBuf {
        let scratch = || std::env::temp_dir().join(format!("tine-{}", tine_store::EntryId::random()));
        let root = if self.options.ephemeral { self.scratch.get_or_init(scratch) } else { &self.home.data_dir };
        root.join("output").join(&id.0)
    }

    /// Stops every turn and command, and waits until their last records are stored.
    pub async fn shut_down(self: &Arc<Self>) {
        let sessions = self.sessions();
        self.closing.cancel();
        self.tasks.close();
        if tokio::time::timeout(SHUTDOWN, self.tasks.wait()).await.is_err() {
            tracing::warn!("a turn did not stop in time");
        }
        futures::future::join_all(sessions.iter().map(|session| extend::on_close(session, "other"))).await;
        if let Some(scratch) = self.scratch.get().filter(|scratch| scratch.exists())
            && let Err(error) = std::fs::remove_dir_all(scratch)
        {
            tracing::warn!("cannot remove {}: {error}", scratch.display());
        }
    }
}
