//! One attempt, from its worktree to its check.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use tine_engine::supervisor::{self, Running};
use tine_engine::worktree::Watcher;
use tine_engine::{Ending, Report, attempts, prompt, tasks};
use tine_protocol::{ChangedFile, Status};
use tine_session::{Error, Event, Result, Session, blocking, lock};
use tine_store::record::work::AttemptEnd;
use tine_store::record::{Fact, Record};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_util::sync::CancellationToken;

use super::round::Round;
use super::standing::{self, Stage, Standing};

/// The longest that attempts wait for the first of them to be answered.
const WARMING: Duration = Duration::from_secs(30);

/// Shared by the attempts on one model. It is true once their common history is in the provider's cache.
pub(super) type Warmth = tokio::sync::Mutex<bool>;

pub(super) struct Runner {
    pub session: Session,
    /// All that it is asked.
    text: String,
    warmth: Arc<Warmth>,
    started: Instant,
    stage: Mutex<Stage>,
    files: Mutex<Vec<ChangedFile>>,
    pub report: OnceLock<Report>,
}

impl Runner {
    pub fn new(session: Session, text: String, warmth: Arc<Warmth>) -> Arc<Self> {
        let stage = Mutex::new(Stage::Preparing("making its worktree".to_owned()));
        Arc::new(Self {
            session,
            text,
            warmth,
            started: Instant::now(),
            stage,
            files: Mutex::default(),
            report: OnceLock::new(),
        })
    }

    pub fn standing(&self) -> Standing {
        let mut stage = lock(&self.stage).clone();
        if self.session.view().status() == Status::Waiting {
            stage = Stage::WaitingForUser;
        }
        let mut standing = Standing::at(&self.session, stage, lock(&self.files).clone());
        if standing.attempt.end.is_none() {
            standing.attempt.millis = self.millis();
        }
        standing
    }

    fn millis(&self) -> u64 {
        self.started.elapsed().as_millis() as u64
    }

    fn reach(&self, stage: Stage) {
        *lock(&self.stage) = stage;
    }

    /// Whatever goes wrong is this attempt's ending, and no concern of the others.
    pub async fn run(self: &Arc<Self>, round: &Arc<Round>, number: usize) {
        let over = CancellationToken::new();
        let counting = over.run_until_cancelled(self.count_lines(self.session.subscribe()));
        let working = async {
            let worked = self.work(round).await;
            over.cancel();
            worked
        };
        let (worked, _, ()) = tokio::join!(working, counting, round.relay.run(&self.session, number, &over));
        let end = worked.unwrap_or_else(|error| match error {
            Error::Cancelled => AttemptEnd::Stopped,
            error => {
                self.session.show_error(&error);
                AttemptEnd::Failed(error.to_string())
            }
        });
        self.refresh_files().await;
        self.reach(Stage::Ended(end.clone()));
        let millis = self.millis();
        let recorded = attempts::record(&self.session, move |attempt| {
            attempt.end = Some(end);
            attempt.millis = millis;
        });
        if let Err(error) = recorded.await {
            self.session.show_error(&error);
        }
    }

    async fn work(self: &Arc<Self>, round: &Arc<Round>) -> Result<AttemptEnd> {
        let (runner, shared) = (self.clone(), round.clone());
        blocking(move || runner.enter_worktree(&shared)).await?;
        let cancel = &round.hold.cancel;
        let turn = self.start_turn(cancel).await?;
        let report = self.finish(turn, cancel).await?;
        let report = self.unless_stopped(tasks::settle(&self.session, report), cancel).await;
        // A server that it left running would hold its port against the check and the other attempts.
        tasks::stop_with_leftovers(&self.session).await;
        let end = match &self.report.get_or_init(|| report).ending {
            Ending::Answered => AttemptEnd::Finished,
            Ending::MaxTurns => AttemptEnd::MaxTurns,
            Ending::MaxBudget => AttemptEnd::MaxBudget,
            Ending::Cancelled => return Ok(AttemptEnd::Stopped),
            Ending::Failed(why) => return Ok(AttemptEnd::Failed(why.clone())),
        };
        if let Some(command) = round.plan.check.clone() {
            self.reach(Stage::Checking);
            let timeout = round.plan.check_timeout;
            let check = move |hold| attempts::check(hold, command, timeout);
            self.session.idle().await;
            self.finish(supervisor::start_with_lock(&self.session, check).await?, cancel).await?;
        }
        Ok(end)
    }

    /// This blocks.
    fn enter_worktree(&self, round: &Round) -> Result<()> {
        let watcher = Watcher { cancel: &round.hold.cancel, progress: &|step| self.reach(Stage::Preparing(step)) };
        round.source.make(&self.session.state().label(), &watcher)?.enter(&self.session)?;
        self.session.set(Fact::Archived(None)).wait()?;
        attempts::pass_on_trust(&round.hold.session, &self.session);
        Ok(())
    }

    /// Requests that start together would each pay to put the same history in the cache. So the first attempt to be
    /// ready goes alone until its answer begins.
    async fn start_turn(&self, cancel: &CancellationToken) -> Result<Running<Report>> {
        let session = &self.session;
        let prepared = async {
            let prompt = prompt::prepare(session, self.text.clone(), Vec::new()).await?;
            self.reach(Stage::WaitingForCache);
            Ok::<_, Error>((prompt, self.warmth.lock().await))
        };
        let (prompt, mut is_warm) = cancel.run_until_cancelled(prepared).await.ok_or(Error::Cancelled)??;
        let last_reply = session.state().carried.last_reply;
        let turn = prompt::submit(session, prompt).await?.ok_or(Error::Busy)?;
        self.reach(Stage::Working);
        if !*is_warm {
            let has_begun = session.until(|view| {
                view.state.carried.last_reply != last_reply
                    || view.draft.as_ref().is_none_or(|draft| !draft.items.is_empty())
            });
            cancel.run_until_cancelled(tokio::time::timeout(WARMING, has_begun)).await;
            // If it has failed, the next attempt takes its place.
            *is_warm = session.view().draft.is_some() || !session.state().facts.spent.is_empty();
        }
        Ok(turn)
    }

    async fn finish<T>(&self, running: Running<T>, cancel: &CancellationToken) -> Result<T> {
        self.unless_stopped(running.finished(), cancel).await
    }

    /// Stopping the parent stops what runs in the attempt, and still waits for its end.
    async fn unless_stopped<T>(&self, work: impl Future<Output = T>, cancel: &CancellationToken) -> T {
        let mut work = std::pin::pin!(work);
        if let Some(done) = cancel.run_until_cancelled(&mut work).await {
            return done;
        }
        if let Err(error) = self.session.cancel().await {
            tracing::warn!("cannot stop an attempt: {error}");
        }
        tokio::join!(work, tasks::stop_all(&self.session)).0
    }

    async fn count_lines(&self, mut events: UnboundedReceiver<Event>) {
        while let Some(event) = events.recv().await {
            if matches!(event, Event::Appended(entry) if matches!(entry.record, Record::Files(_))) {
                self.refresh_files().await;
            }
        }
    }

    async fn refresh_files(&self) {
        let session = self.session.clone();
        match blocking(move || standing::files(&session)).await {
            Ok(files) => *lock(&self.files) = files,
            Err(error) => tracing::warn!("cannot list an attempt's changes: {error}"),
        }
    }
}
