//! One turn: requests and tool calls, until the model has answered or the user stops it.

mod amendments;
pub(crate) mod calls;
mod changes;
mod fallback;
pub(crate) mod permission;
mod question;
mod report;
mod request;
pub(crate) mod setup;
pub(crate) mod trust;

use std::sync::{Arc, Mutex};

pub use report::{Denial, Ending, Report};
use tine_config::Config;
use tine_model::Stop;
use tine_protocol::Approval;
use tine_session::{Error, Hold, Parts, Result, Session, lock, queue};
use tine_store::record::{Answer, Record, Spend};
use tokio_util::sync::CancellationToken;

use crate::model::{self, Connection};
use crate::turn_hooks::HOOKS;

pub struct Turn {
    pub session: Session,
    /// The turn that started this one as a subagent.
    pub parent: Option<Arc<Turn>>,
    pub model: Connection,
    pub cancel: CancellationToken,
    pub report: Arc<Mutex<Report>>,
    parts: Parts,
}

/// Lets the model answer what is in the conversation. A failure is shown there, and is the report's ending.
pub(crate) async fn run(hold: Hold, parent: Option<Arc<Turn>>) -> Result<Report> {
    let started = hold.cancel.run_until_cancelled(Turn::start(&hold, parent)).await;
    let turn = match started.unwrap_or(Err(Error::Cancelled)) {
        Ok(turn) => turn,
        Err(error) => return Ok(conclude(&hold, Err(error), Report::default()).await),
    };
    let result = turn.converse().await;
    let (turn, result) = fallback::take_over(turn, result).await;
    let report = lock(&turn.report).clone();
    let report = conclude(&hold, result, report).await;
    for hook in HOOKS {
        if let Err(error) = hook.on_turn_end(&turn, &report).await {
            turn.root().show_error(&error);
        }
    }
    Ok(report)
}

/// Puts the turn on disk, and gives its report the ending.
async fn conclude(hold: &Hold, result: Result<Ending>, mut report: Report) -> Report {
    let session = &hold.session;

    // A Stop has held the queue already, and what was typed after it is meant to be sent.
    if !matches!(result, Ok(Ending::Answered))
        && !hold.cancel.is_cancelled()
        && let Err(error) = session.write(queue::hold_all).await
    {
        tracing::warn!("cannot hold the queued prompts: {error}");
    }
    let stored = session.sync().await;
    report.ending = match result.and_then(|ending| stored.map(|()| ending)) {
        Ok(ending) => ending,
        Err(Error::Cancelled) => Ending::Cancelled,
        Err(error) => {
            session.show_error(&error);
            Ending::Failed(error.to_string())
        }
    };
    report.clone().keep_as_last(session);
    report
}

impl Turn {
    /// Gets ready to talk to the session's model.
    pub(crate) async fn start(hold: &Hold, parent: Option<Arc<Turn>>) -> Result<Arc<Self>> {
        if parent.is_none() {
            trust::ask(hold).await?;
        }
        Ok(Arc::new(Self {
            session: hold.session.clone(),
            parent,
            model: model::connect(&hold.session).await?,
            cancel: hold.cancel.clone(),
            report: Report::default().keep_as_last(&hold.session),
            parts: Parts::default(),
        }))
    }

    async fn converse(self: &Arc<Self>) -> Result<Ending> {
        for hook in HOOKS {
            hook.on_turn_start(self).await?;
        }
        self.request_until_answered().await
    }

    async fn request_until_answered(self: &Arc<Self>) -> Result<Ending> {
        setup::bring_up_to_date(self).await?;
        loop {
            for hook in HOOKS {
                if let Some(ending) = hook.limit_reached(self).await? {
                    return Ok(ending);
                }
            }
            self.session.write(queue::deliver).await?;
            setup::tell_news(self).await?;
            let (id, reply) = request::send(self).await?;
            let ending = match reply.stop {
                _ if reply.calls().next().is_some() => calls::run_all(self, id, &reply).await?,
                Stop::Pause => None,
                _ => self.finish(&reply).await?,
            };
            if let Some(ending) = ending {
                return Ok(ending);
            }
        }
    }

    /// The model has answered. `None` if a feature wants the turn to go on.
    async fn finish(self: &Arc<Self>, reply: &tine_model::Reply) -> Result<Option<Ending>> {
        if reply.stop == Stop::Length {
            self.session.notice("The answer reached the model's output limit. Continue for the rest.").await?;
        } else if reply.stop == Stop::End && reply.text().trim().is_empty() {
            self.session.notice("The model ended its turn without a word.").await?;
        }
        for hook in HOOKS {
            if hook.keeps_going(self).await? {
                return Ok(None);
            }
        }
        Ok(Some(Ending::Answered))
    }

    /// A feature's own state for this turn.
    pub fn part<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.parts.get()
    }

    /// This turn, and then each that it works for as a subagent.
    pub fn and_parents(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |turn| turn.parent.as_deref())
    }

    /// The turn that the user started: this one, unless it is a subagent's.
    pub fn top(&self) -> &Self {
        self.parent.as_deref().map_or(self, Self::top)
    }

    /// The session that the user sees.
    pub fn root(&self) -> &Session {
        &self.top().session
    }

    /// The session whose folder the tools work in, and which records their changes: the root, unless a subagent has a
    /// worktree of its own.
    pub fn folder_owner(&self) -> &Session {
        let isolated = self.and_parents().find(|turn| turn.session.state().facts.work.isolated);
        isolated.map_or(self.root(), |turn| &turn.session)
    }

    pub fn config(&self) -> Result<Arc<Config>> {
        self.session.config()
    }

    /// Asks the user. `None` when there is nobody to ask.
    pub async fn ask(&self, approval: Approval) -> Result<Option<Answer>> {
        let root = self.root();
        if !root.client.can_ask() || !root.view().runs_here {
            return Ok(None);
        }
        for hook in HOOKS {
            hook.on_question(root, &approval.title);
        }
        match root.ask(approval, &self.cancel).await {
            // A background subagent's question goes down with the turn that showed it.
            Err(Error::Cancelled) if !self.cancel.is_cancelled() => Ok(None),
            asked => asked.map(Some),
        }
    }

    /// Runs `work` unless the turn is stopped first.
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.cancel.run_until_cancelled(work).await.unwrap_or(Err(Error::Cancelled))
    }

    /// Records a model call that is not part of the conversation.
    pub async fn spend(&self, spend: Spend) -> Result<()> {
        self.count(&spend).await?;
        self.session.append(Record::Spend(spend)).await
    }

    /// Adds to this turn's report, and to the cost of every session that it works for.
    async fn count(&self, spend: &Spend) -> Result<()> {
        for turn in self.and_parents() {
            lock(&turn.report).spent.entry(spend.model.clone()).or_default().add(&spend.spent);
        }
        let parents: Vec<_> = self.and_parents().skip(1).collect();
        for parent in parents {
            parent.session.append(Record::Spend(Spend { purpose: "subagent".to_owned(), ..spend.clone() })).await?;
        }
        Ok(())
    }
}
