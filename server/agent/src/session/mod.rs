//! A session that this process has open. Every change goes through its log, and out to the frontend from there.

mod draft;
mod hold;
pub(crate) mod items;
mod prompt;
mod publish;
pub(crate) mod queue;
mod settings;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard};

pub use hold::Hold;
pub use prompt::MAX_PROMPT_BYTES;
use tine_protocol::{ApprovalId, SessionId, Status};
use tine_store::record::{Answer, Fact, Facts, Note, Notice, Record};
use tine_store::{Draft, Entry, Family, History, Link, State, TurnLock, Writer};
use tokio::sync::{mpsc, oneshot, watch};
use tokio_util::sync::CancellationToken;

use crate::{Agent, Error, Report, Result, Workspace, extend, lock, work};

pub struct Session {
    pub id: SessionId,
    pub family: Family,
    pub agent: Arc<Agent>,
    pub extend: extend::SessionState,
    pub work: work::SessionState,
    /// Never stored, but kept so that it can become a branch.
    pub(crate) last_aside: Mutex<Option<tine_protocol::Aside>>,
    /// Keeps prompts in the order that they were typed, however long each takes to prepare.
    typing: tokio::sync::Mutex<()>,
    /// Held while a prompt goes to disk. Its turn gets ready meanwhile, but sends nothing.
    pub(crate) storing: Mutex<()>,
    inner: Mutex<Inner>,
    changed: watch::Sender<()>,
}

struct Inner {
    stored: tine_store::Session,
    /// Present while this process has the turn lock.
    holding: Option<Holding>,
    /// Present while a turn runs, here or in another process.
    draft: Option<Draft>,
    /// A thread waits for another process's turn to end.
    awaiting_foreign: bool,
    settings: settings::Settings,
    /// What the frontend has been told. Absent unless it follows this session.
    shown: Option<publish::Shown>,
    seq: u64,
    taps: Vec<mpsc::UnboundedSender<Arc<Entry>>>,
    report: Report,
}

struct Holding {
    lock: TurnLock,
    cancel: CancellationToken,
    answers: HashMap<ApprovalId, oneshot::Sender<Answer>>,
    batch: draft::Batch,
}

impl Session {
    pub(crate) fn new(agent: Arc<Agent>, stored: tine_store::Session) -> Arc<Self> {
        let (id, family) = (stored.id().clone(), stored.family().clone());
        let (holding, draft, awaiting_foreign, settings, shown, taps, report) = Default::default();
        let seq = agent.updates_sent.load(Ordering::Relaxed);
        let inner = Mutex::new(Inner { stored, holding, draft, awaiting_foreign, settings, shown, seq, taps, report });
        let (extend, work, last_aside, typing, storing, changed) = Default::default();
        Arc::new(Self { id, family, agent, extend, work, last_aside, typing, storing, inner, changed })
    }

    fn inner(&self) -> MutexGuard<'_, Inner> {
        lock(&self.inner)
    }

    pub fn state(&self) -> Arc<State> {
        self.inner().stored.state().clone()
    }

    /// Its entries, newest first. Reading them holds no lock.
    pub fn history(&self) -> History {
        self.inner().stored.history()
    }

    /// Its last entry.
    pub fn tip(&self) -> Option<Link> {
        self.inner().stored.tip()
    }

    pub fn log_path(&self) -> Option<PathBuf> {
        self.inner().stored.log_path().map(Into::into)
    }

    pub fn folder(&self) -> PathBuf {
        self.state().facts.place.folder.clone()
    }

    pub fn workspace(&self) -> Arc<Workspace> {
        self.agent.workspace(&self.folder())
    }

    pub fn status(&self) -> Status {
        self.inner().status()
    }

    /// What its running turn is doing, if there is anything to say.
    pub fn activity(&self) -> String {
        self.inner().draft.as_ref().map(|draft| draft.activity.clone()).unwrap_or_default()
    }

    /// Whether this process has its turn lock.
    pub fn is_held_here(&self) -> bool {
        self.inner().holding.is_some()
    }

    /// How the last turn that this process ran went.
    pub fn report(&self) -> Report {
        self.inner().report.clone()
    }

    pub(crate) fn set_report(&self, report: Report) {
        self.inner().report = report;
    }

    /// What is wrong with its log, if anything: damaged lines, or that it cannot be written.
    pub fn take_warnings(&self) -> Vec<String> {
        let stored = &mut self.inner().stored;
        stored.take_damage().into_iter().chain(stored.check_writable().err().map(|error| error.to_string())).collect()
    }

    /// Every entry from now on, whichever process appends it.
    pub fn tap(&self) -> mpsc::UnboundedReceiver<Arc<Entry>> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.inner().taps.push(sender);
        receiver
    }

    /// Reads and appends as one step that no process can come between. `change` must not call this session.
    pub fn write<T>(&self, change: impl FnOnce(&mut Writer<'_>) -> Result<T>) -> Result<T> {
        let mut inner = self.inner();
        let result = inner.stored.write(change);
        self.publish(&mut inner);
        result
    }

    pub fn append(&self, record: Record) -> Result<Arc<Entry>> {
        self.write(|writer| Ok(writer.append(record)?))
    }

    /// Changes a fact, unless it already holds.
    pub fn set(&self, fact: Fact) -> Result<()> {
        self.write(|writer| {
            let mut facts = writer.state().facts.clone();
            facts.set(fact.clone());
            if facts != writer.state().facts {
                writer.append(Record::Set(fact))?;
            }
            Ok(())
        })
    }

    /// Gives the model a note with its next request.
    pub fn tell(&self, note: Note) -> Result<()> {
        self.append(Record::Note(note)).map(drop)
    }

    /// Shows the user some Markdown in the conversation. The model does not see it.
    pub fn notice(&self, text: impl Into<String>) -> Result<()> {
        self.append(Record::Notice(Notice { text: text.into(), error: false })).map(drop)
    }

    /// Waits until all that was appended is on disk.
    pub fn sync(&self) -> Result<()> {
        let sync = self.inner().stored.syncer();
        Ok(tokio::task::block_in_place(sync)?)
    }

    /// Starts another session in this one's log: a branch that goes on from `after`, or one with no history.
    pub fn start_relative(&self, after: Option<Link>, facts: Facts) -> Result<Arc<Self>> {
        let (stored, bypass) = {
            let mut inner = self.inner();
            let stored = inner.stored.branch(after, facts);
            self.publish(&mut inner);
            (stored?, inner.settings.bypass)
        };
        let bypass = bypass && stored.state().facts.mode == self.state().facts.mode;
        let relative = self.agent.adopt(stored);
        relative.inner().settings.bypass = bypass;
        Ok(relative)
    }

    /// Takes in what other processes have done.
    pub fn refresh(self: &Arc<Self>) -> Result<()> {
        let mut inner = self.inner();
        // The draft is read first: one that lags behind the log is harmless, one that is ahead of it would flicker.
        if inner.holding.is_none() {
            self.read_foreign_turn(&mut inner)?;
        }
        inner.stored.refresh()?;
        self.publish(&mut inner);
        if inner.stored.exists() { Ok(()) } else { Err(tine_store::Error::NotFound(self.id.0.clone()).into()) }
    }

    pub(crate) fn wake(self: &Arc<Self>) {
        match self.refresh() {
            Ok(()) => {}
            Err(Error::Store(tine_store::Error::NotFound(_))) => self.unfollow(),
            Err(error) => tracing::warn!("cannot follow session {}: {error}", self.id),
        }
    }

    fn read_foreign_turn(self: &Arc<Self>, inner: &mut Inner) -> Result<()> {
        let turn = if self.agent.store.persists() { self.agent.store.turn(&self.id)? } else { None };
        let Some(turn) = turn else {
            inner.draft = None;
            return Ok(());
        };
        inner.draft = Some(turn.draft()?.or(inner.draft.take()).unwrap_or_default());
        // A holder that is killed writes nothing, so no notification would come.
        if !std::mem::replace(&mut inner.awaiting_foreign, true) {
            let (session, runtime) = (Arc::downgrade(self), tokio::runtime::Handle::current());
            std::thread::spawn(move || {
                let _runtime = runtime.enter();
                match (turn.wait(), session.upgrade()) {
                    (Ok(()), Some(session)) => {
                        session.inner().awaiting_foreign = false;
                        session.wake();
                    }
                    (Err(error), _) => tracing::warn!("{error}"),
                    (Ok(()), None) => {}
                }
            });
        }
        Ok(())
    }

    /// Waits until no turn runs, in any process.
    pub async fn idle(&self) {
        self.until(|session| session.status() == Status::Idle).await;
    }

    /// Waits until this process runs no turn in it.
    pub async fn released(&self) {
        self.until(|session| !session.is_held_here()).await;
    }

    /// Waits until `condition` holds. It is tested after every change to the session.
    pub async fn until(&self, condition: impl Fn(&Self) -> bool) {
        let mut changed = self.changed.subscribe();
        while !condition(self) && changed.changed().await.is_ok() {}
    }
}

impl Inner {
    fn status(&self) -> Status {
        self.draft.as_ref().map_or(Status::Idle, Draft::status)
    }
}
