//! One turn: requests and tool calls, until the model has answered or the user stops it.

mod approval;
mod calls;
mod recheck;
mod request;
mod setup;
mod toolbox;
mod trust;

use std::sync::{Arc, Mutex};

pub(crate) use approval::check_answer;
pub(crate) use recheck::confirm_edit;
pub(crate) use setup::{briefing, opening};
use tine_config::Config;
use tine_model::Stop;
use tine_protocol::Approval;
use tine_store::record::{Answer, Record, Spend, Spent};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
pub use toolbox::unwrapped;
pub(crate) use toolbox::{AgentTool, Done, ToolCall, arguments, harmless_tools, spec};
pub(crate) use trust::check_trust;

use crate::models::{self, Connection};
use crate::{Error, Hold, Result, Session, context, extend, lock, rewind, sessions, work};

pub struct Turn {
    pub session: Arc<Session>,
    /// The turn that started this one as a subagent.
    pub parent: Option<Arc<Turn>>,
    pub model: Connection,
    pub cancel: CancellationToken,
    pub rewind: rewind::TurnState,
    pub extend: extend::TurnState,
    pub work: work::TurnState,
    pub(crate) context: context::TurnState,
    pub report: Mutex<Report>,
    /// A subagent's own shell directory and memory of files.
    own_tools: Option<tine_tools::Workspace>,
}

/// How a turn went.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub ending: Ending,
    /// The last thing that the model said.
    pub answer: String,
    /// The answer in the form that `--json-schema` asked for.
    pub structured: Option<serde_json::Value>,
    pub requests: u32,
    /// By model, with summaries and subagents.
    pub spent: std::collections::BTreeMap<String, Spent>,
    pub denials: Vec<Denial>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Ending {
    #[default]
    Answered,
    Cancelled,
    MaxTurns,
    MaxBudget,
    Failed(String),
}

/// A call that was not allowed.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Denial {
    pub tool_name: String,
    pub tool_use_id: String,
    pub tool_input: serde_json::Map<String, serde_json::Value>,
    #[serde(skip)]
    pub title: String,
    #[serde(skip)]
    pub reason: String,
}

impl Report {
    pub fn total_spent(&self) -> Spent {
        let mut total = Spent::default();
        self.spent.values().for_each(|spent| total.add(spent));
        total
    }
}

impl Hold {
    /// Lets the model answer what is in the conversation, in a task of its own.
    pub fn run_turn(self) -> JoinHandle<Report> {
        self.run_turn_under(None)
    }

    /// With a `parent`, the turn is a subagent's: its approvals, changes and cost go to the parent's session.
    pub fn run_turn_under(self, parent: Option<Arc<Turn>>) -> JoinHandle<Report> {
        self.session.agent.tasks.clone().spawn(async move {
            let session = &self.session;
            let turn =
                self.cancel.run_until_cancelled(Turn::start(&self, parent)).await.unwrap_or(Err(Error::Cancelled));
            let (mut report, result) = match turn {
                Ok(turn) => {
                    let result = turn.run().await;
                    rewind::on_turn_end(&turn).await;
                    (lock(&turn.report).clone(), result)
                }
                Err(error) => (Report::default(), Err(error)),
            };
            // A stop has held the queue already, and what was typed after it is meant to be sent.
            if !matches!(result, Ok(Ending::Answered)) && !self.cancel.is_cancelled() {
                session.stop_queue().unwrap_or_else(|error| tracing::warn!("cannot hold the queued prompts: {error}"));
            }
            report.ending = match result.and_then(|ending| session.sync().map(|()| ending)) {
                Ok(ending) => ending,
                Err(Error::Cancelled) => Ending::Cancelled,
                Err(error) => {
                    session.show_error(&error);
                    Ending::Failed(error.to_string())
                }
            };
            session.set_report(report.clone());
            work::on_turn_end(session, &report);
            report
        })
    }
}

impl Turn {
    /// Everything that talking to the session's model needs.
    pub(crate) async fn start(hold: &Hold, parent: Option<Arc<Turn>>) -> Result<Arc<Self>> {
        let session = hold.session.clone();
        if parent.is_none() {
            trust::ask(hold).await?;
        }
        let model = models::connect(&session).await?;
        let own_tools = parent.as_ref().map(|parent| parent.tools()).transpose()?.map(|tools| tools.child());
        let (rewind, extend, work, context, report) = Default::default();
        let cancel = hold.cancel.clone();
        Ok(Arc::new(Self { session, parent, model, cancel, rewind, extend, work, context, report, own_tools }))
    }

    /// The session that the user sees: this turn's, or that of the turn which a subagent works for.
    pub fn root(&self) -> &Arc<Session> {
        self.parent.as_ref().map_or(&self.session, |parent| parent.root())
    }

    pub fn config(&self) -> Result<Arc<Config>> {
        self.session.config()
    }

    /// The tools' workspace, with the policy as it stands now.
    pub fn tools(&self) -> Result<tine_tools::Workspace> {
        let shared = self.root().tools_allowing(&work::turn_rules(self))?;
        let Some(mut own) = self.own_tools.clone() else { return Ok(shared) };
        own.policy = shared.policy;
        work::restrict(self, own)
    }

    /// Asks the user. `None` when there is nobody to ask.
    pub async fn ask(&self, approval: Approval) -> Result<Option<Answer>> {
        let root = self.root();
        if root.agent.options.scripted || !root.is_held_here() {
            return Ok(None);
        }
        extend::notify(root, "permission_prompt", &approval.title);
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
    pub fn spend(&self, spend: Spend) -> Result<()> {
        self.count(&spend)?;
        self.session.append(Record::Spend(spend)).map(drop)
    }

    /// Adds to this turn's report, and to the cost of every session that it works for.
    fn count(&self, spend: &Spend) -> Result<()> {
        lock(&self.report).spent.entry(spend.model.clone()).or_default().add(&spend.spent);
        let Some(parent) = &self.parent else { return Ok(()) };
        parent.spend(Spend { purpose: "subagent".to_owned(), ..spend.clone() })
    }

    async fn run(self: &Arc<Self>) -> Result<Ending> {
        rewind::on_turn_start(self)?;
        setup::prepare(self).await?;
        drop(lock(&self.session.storing));
        sessions::on_turn_start(self)?;
        loop {
            if let Some(ending) = work::limit_reached(self)? {
                return Ok(ending);
            }
            self.session.deliver_queue()?;
            setup::tell_news(self).await?;
            let (id, reply) = request::send(self).await?;
            if reply.calls().next().is_some() {
                if let Some(ending) = calls::run(self, id, &reply).await? {
                    return Ok(ending);
                }
                continue;
            }
            match reply.stop {
                Stop::Pause => continue,
                Stop::Length => {
                    self.session.notice("The answer reached the model's output limit. Continue for the rest.")?
                }
                Stop::End if reply.text().trim().is_empty() => {
                    self.session.notice("The model ended its turn without a word.")?
                }
                // A refusal has already ended the turn, as an error of `request::send`.
                Stop::End | Stop::Interrupted | Stop::Refusal => {}
            }
            if !(extend::on_stop(self).await? || work::on_stop(self).await?) {
                return Ok(Ending::Answered);
            }
        }
    }
}
