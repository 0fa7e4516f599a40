//! What the attempts of a `/try` need of the engine: a budget that they share, and their check.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use tine_protocol::SessionId;
use tine_session::{Error, Hold, Pending, Result, Session, WeakSession, lock, text};
use tine_store::record::work::{Attempt, AttemptEnd, Check};
use tine_store::record::{Note, Topic};
use tine_tools::Script;

use crate::tools::workspace;
use crate::turn::trust;
use crate::turn_hooks::TurnHook;
use crate::{Ending, Turn, work_facts};

/// An attempt in the JSON result of `tine -p`.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Summary {
    pub session_id: SessionId,
    pub name: String,
    pub model: String,
    /// `passed`, `failed` or `none`.
    pub check: &'static str,
    pub files: Vec<PathBuf>,
    pub lines_added: u64,
    pub lines_removed: u64,
    pub total_cost_usd: Option<f64>,
    pub duration_ms: u64,
    /// Why it did not finish.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// The attempts of a round keep it for as long as they run.
pub struct Budget {
    /// `None` for no limit.
    usd: Option<f64>,
    attempts: Vec<WeakSession>,
}

#[derive(Default)]
struct Share(Mutex<std::sync::Weak<Budget>>);

impl Budget {
    pub fn share(usd: Option<f64>, attempts: &[Session]) -> Arc<Self> {
        let budget = Arc::new(Self { usd, attempts: attempts.iter().map(Session::downgrade).collect() });
        for attempt in attempts {
            *lock(&attempt.part::<Share>().0) = Arc::downgrade(&budget);
        }
        budget
    }

    fn is_spent(&self) -> bool {
        let attempts = self.attempts.iter().filter_map(WeakSession::upgrade);
        let spent: f64 = attempts.map(|attempt| attempt.state().facts.total_spent().usd).sum();
        self.usd.is_some_and(|usd| spent >= usd)
    }
}

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    /// An attempt that is continued after its round was killed is on its own from here.
    async fn on_turn_start(&self, turn: &Arc<Turn>) -> Result<()> {
        let session = &turn.session;
        let is_in_round = lock(&session.part::<Share>().0).strong_count() > 0;
        if turn.parent.is_none() && !is_in_round && session.state().facts.work.attempt.is_some() {
            record(session, |attempt| _ = attempt.end.get_or_insert(AttemptEnd::Stopped)).await?;
        }
        Ok(())
    }

    async fn limit_reached(&self, turn: &Arc<Turn>) -> Result<Option<Ending>> {
        let budget = lock(&turn.root().part::<Share>().0).upgrade();
        Ok(budget.filter(|budget| budget.is_spent()).map(|_| Ending::MaxBudget))
    }
}

/// Asks about the parent's folder, so that no attempt has to ask about its copy.
pub async fn ask_trust(parent: &Hold) -> Result<()> {
    trust::ask(parent).await
}

/// For an attempt that has entered its worktree.
pub fn pass_on_trust(parent: &Session, attempt: &Session) {
    trust::pass_on(parent, attempt);
}

/// Changes what an attempt's session records of it.
pub fn record(session: &Session, change: impl FnOnce(&mut Attempt) + Send + 'static) -> Pending<()> {
    work_facts::change(session, |work| {
        change(work.attempt.get_or_insert_default());
        Ok(())
    })
}

/// Runs the check in the attempt's folder, and records how it ended. The output joins the attempt's conversation.
pub async fn check(hold: Hold, command: String, timeout: Duration) -> Result<()> {
    let session = &hold.session;
    session.set_activity(format!("Running {command}"));
    let workspace = workspace::of_session(session)?;
    // It runs code that the model wrote, so it gets no more freedom than the model's own commands.
    let script = Script { command: &command, timeout, sandboxed: workspace.policy.sandboxes() };
    let ran = script.run(&workspace, &hold.cancel, &|_| {}).await;
    let ran = ran.map_err(|error| Error::failed(format!("Cannot run the check: {error}.")))?.ok_or(Error::Cancelled)?;
    let end = match ran.exit_code {
        Some(code) => format!("Exit code {code}"),
        None => format!("Stopped after {} s", timeout.as_secs()),
    };
    let transcript = format!("$ {command}\n{}\n{end}", ran.output);
    let note = Note::new(Topic::Event, "Check", format!("The user's check of your work:\n{transcript}"));
    session.tell(note.shown(text::block("console", &transcript))).await?;
    let check = Check { command, exit_code: ran.exit_code, prompts: session.state().carried.prompts };
    record(session, |attempt| attempt.check = Some(check)).await
}
