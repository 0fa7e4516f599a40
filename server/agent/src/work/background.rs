//! Commands and subagents that run on after their call has returned, and telling the model when they end.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tine_protocol::SessionId;
use tine_store::record::{Note, Record, Topic};
use tine_store::{Entry, EntryId};
use tine_tools::{JobState, Output};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_util::sync::CancellationToken;

use super::standing;
use crate::turn::{Done, ToolCall};
use crate::{Ending, Error, Hold, Result, Session, Turn, lock, text};

/// How much of an ended command's output the model gets without asking.
const TAIL_BYTES: usize = 2_000;
const DEFAULT_WAIT_MILLIS: u64 = 30_000;
const MAX_WAIT_MILLIS: u64 = 600_000;

#[derive(Default)]
pub(super) struct Task {
    pub id: String,
    /// The command, or what the subagent was asked to do.
    pub title: String,
    pub subagent: Option<SessionId>,
    pub stop: CancellationToken,
    pub end: OnceLock<End>,
    /// Cancelled once `end` is set.
    pub ended: CancellationToken,
    /// The reply that started a subagent. A command has none, since a server is still wanted after a rewind.
    reply: Option<EntryId>,
    /// The model knows how it ended.
    told: AtomicBool,
}

pub(super) struct End {
    /// Such as `exited with code 1`.
    pub state: String,
    /// The report, or the last output.
    pub text: String,
}

impl Task {
    pub fn state(&self) -> &str {
        self.end.get().map_or("running", |end| &end.state)
    }

    fn is_news(&self) -> bool {
        self.end.get().is_some() && !self.told.load(Ordering::Relaxed)
    }

    fn describe(&self) -> String {
        let text = self.end.get().map(|end| &*end.text).unwrap_or_default();
        format!("{} ({}): {}\n{text}", self.id, text::line(&self.title, 200), self.state()).trim_end().to_owned()
    }
}

pub(super) fn tasks(session: &Session) -> Vec<Arc<Task>> {
    lock(&session.work.tasks).clone()
}

pub(super) fn find(session: &Session, id: &str) -> Option<Arc<Task>> {
    tasks(session).into_iter().find(|task| task.id == id)
}

/// Whether a subagent's report has yet to reach the model.
pub(super) fn awaits_report(session: &Session) -> bool {
    tasks(session).iter().any(|task| task.subagent.is_some() && !task.told.load(Ordering::Relaxed))
}

pub(super) async fn stop_all(session: &Session) {
    let tasks = tasks(session);
    tasks.iter().for_each(|task| task.stop.cancel());
    futures::future::join_all(tasks.iter().map(|task| task.ended.cancelled())).await;
}

/// Returns the task's id. `work` must end soon after `stop` is cancelled.
pub(super) fn start_subagent(
    turn: &Turn,
    call: &ToolCall,
    child: &Session,
    stop: CancellationToken,
    work: impl Future<Output = Result<Output>> + Send + 'static,
) -> String {
    let id = format!("agent-{}", &EntryId::random().to_string()[..6]);
    let (title, subagent) = (child.state().label(), Some(child.id.clone()));
    let task =
        Task { id: id.clone(), title, subagent, stop: stop.clone(), reply: EntryId::of(&call.item), ..Task::default() };
    let work = async move {
        let output = work.await.unwrap_or_else(|error| Output::error(error.to_string()));
        let state = match output.is_error {
            true if stop.is_cancelled() => "stopped",
            true => "failed",
            false => "finished",
        };
        End { state: state.to_owned(), text: output.text }
    };
    start(turn, task, work);
    id
}

fn start_job(turn: &Turn, call: &ToolCall, id: String) -> Result<()> {
    let (tools, stop) = (turn.tools()?, turn.session.agent.closing.child_token());
    let title = call.input.get("command").and_then(|command| command.as_str()).unwrap_or_default().to_owned();
    let task = Task { id: id.clone(), title, stop: stop.clone(), ..Task::default() };
    let work = async move {
        if stop.run_until_cancelled(tools.jobs.ended(&id)).await.is_none() {
            tools.jobs.stop(&id);
        }
        let state = tools.jobs.ended(&id).await.unwrap_or(JobState::Stopped).to_string();
        let output = tools.jobs.peek(&id).unwrap_or_default();
        let output = tools.environment.mask(&output);
        let start = output.ceil_char_boundary(output.len().saturating_sub(TAIL_BYTES));
        let more = if start > 0 { "[TaskOutput has the rest]\n" } else { "" };
        End { state, text: format!("{more}{}", &output[start..]) }
    };
    start(turn, task, work);
    Ok(())
}

/// The spawned task keeps the session open for as long as the work runs.
fn start(turn: &Turn, task: Task, work: impl Future<Output = End> + Send + 'static) {
    let (session, root, task) = (turn.session.clone(), turn.root().clone(), Arc::new(task));
    let entries = root.tap();
    lock(&session.work.tasks).push(task.clone());
    turn.session.agent.tasks.spawn(async move {
        let mut work = std::pin::pin!(work);
        let end = tokio::select! {
                   end = &mut work => end,
                   () = disowned(&root, entries, task.reply) => {
        task.told.store(true, Ordering::Relaxed);
                       task.stop.cancel();
                       work.await
                   }
               };
        task.end.get_or_init(|| end);
        task.ended.cancel();
        if let Err(error) = deliver(&session, &task).await {
            root.show_error(&error);
        }
    });
}

/// Returns when the session is deleted, or rewound to before `reply`.
async fn disowned(session: &Session, mut entries: UnboundedReceiver<Arc<Entry>>, reply: Option<EntryId>) {
    let rewound = async {
        while let Some(entry) = entries.recv().await {
            let is_gone = |reply| matches!(session.history().entry(reply), Ok(None));
            if matches!(entry.record, Record::Rewind { .. }) && reply.is_some_and(is_gone) {
                return;
            }
        }
    };
    tokio::select! {
        () = rewound => {}
        () = session.until(|session| session.tip().is_none() || session.state().deleted) => {}
    }
}

/// Waits until no turn runs in any process, and takes the turn lock.
pub(super) async fn hold_when_idle(session: &Arc<Session>) -> Result<Hold> {
    loop {
        session.agent.closing.run_until_cancelled(session.idle()).await;
        match session.hold() {
            Err(Error::Busy) if !session.agent.closing.is_cancelled() => session.refresh()?,
            held => return held,
        }
    }
}

/// Tells the model how a task ended, unless a running turn gets there first. A note must not land in the log while a
/// request is under way, so it waits for the turn lock.
async fn deliver(session: &Arc<Session>, task: &Task) -> Result<()> {
    let agent = &session.agent;
    if agent.options.scripted || session.work.role.get().is_some() {
        return Ok(());
    }
    agent.closing.run_until_cancelled(session.idle()).await;
    if !task.is_news() {
        return Ok(());
    }
    let hold = match hold_when_idle(session).await {
        Err(Error::Busy) => return Ok(()),
        held => held?,
    };
    // Whoever stopped the task or the last turn does not want the model to start up again.
    let wanted = !task.stop.is_cancelled() && session.report().ending != Ending::Cancelled;
    if tell(session)? && wanted && session.is_followed() {
        hold.run_turn();
    }
    Ok(())
}

/// Tells the model of the tasks that have ended. True if there were any. This process must hold the session.
pub(super) fn tell(session: &Session) -> Result<bool> {
    let news: Vec<_> = tasks(session).into_iter().filter(|task| task.is_news()).collect();
    for task in &news {
        let what = if task.subagent.is_some() { "subagent" } else { "command" };
        let note = Note::new(Topic::Event, &task.id, format!("A background {what} has ended.\n{}", task.describe()));
        let title = text::code(text::line(&task.title, 80));
        session.tell(note.shown(format!("Background {what} {title} {}.", task.state())))?;
        task.told.store(true, Ordering::Relaxed);
    }
    Ok(!news.is_empty())
}

pub(super) fn note(session: &Session) -> Option<Note> {
    let running = tasks(session).into_iter().filter(|task| task.end.get().is_none());
    let lines: String = running.map(|task| format!("\n- {}: {}", task.id, text::line(&task.title, 200))).collect();
    let now =
        (!lines.is_empty()).then(|| format!("Only these run in the background; you are told when one ends:{lines}"));
    let over = "Nothing runs in the background now. Any job or subagent whose end was not reported is gone, or \
                belongs to another Tine process or another branch.";
    standing(session, "Background work", now, over)
}

/// Takes charge of a job that the call started, and lets `TaskOutput` and `TaskStop` reach subagents too.
pub(super) async fn after_call(turn: &Turn, call: &ToolCall, done: &mut Done) -> Result<()> {
    if let Some(id) = done.output.job.clone() {
        start_job(turn, call, id)?;
        done.notes.extend(note(&turn.session));
        return Ok(());
    }
    let stops = matches!(&*call.name, "TaskStop" | "KillShell");
    let id = ["task_id", "bash_id", "shell_id"].iter().find_map(|name| call.input.get(*name)?.as_str());
    let id = id.filter(|_| stops || matches!(&*call.name, "TaskOutput" | "BashOutput"));
    let Some(task) = id.and_then(|id| find(&turn.session, id)) else { return Ok(()) };
    let knows_end = if task.subagent.is_some() {
        if stops {
            task.stop.cancel();
        }
        let blocks = call.input.get("block").and_then(|block| block.as_bool()).unwrap_or(true);
        let millis = call.input.get("timeout").and_then(|millis| millis.as_u64()).unwrap_or(DEFAULT_WAIT_MILLIS);
        let wait = Duration::from_millis(if blocks { millis.min(MAX_WAIT_MILLIS) } else { 0 });
        let waited = async { Ok(tokio::time::timeout(wait, task.ended.cancelled()).await.is_ok()) };
        let ended = turn.unless_cancelled(waited).await?;
        *done = Done::ok(task.describe());
        ended
    } else {
        !done.output.is_error && !done.output.text.starts_with(&format!("{}: {}", task.id, JobState::Running))
    };
    task.told.fetch_or(knows_end, Ordering::Relaxed);
    Ok(())
}
