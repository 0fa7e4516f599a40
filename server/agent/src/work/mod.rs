//! Ways of working: plans, questions, subagents, background commands, goals, schedules and budgets.

mod background;
mod budget;
mod diagnostics;
mod goal;
mod judge;
mod listing;
mod plan;
mod question;
mod role;
mod schedule;
mod script;
mod structured;
mod subagent;
mod timer;
mod todo;

use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, OnceLock};

pub(crate) use role::{agent_type, mode, restrict};
pub use script::settle;
pub(crate) use subagent::fork_skill;
use tine_protocol::{Choice, Field, Mode};
use tine_store::record::work::Work;
use tine_store::record::{Fact, Note, Record, Setup, Topic};

use crate::commands::Command;
use crate::turn::{AgentTool, Done, ToolCall};
use crate::{Ending, Report, Result, Session, Turn, lock};

pub const COMMANDS: &[Command] = &[
    Command::waiting("plan", "[PROMPT|show]", "Plan first: read only, until you accept a plan", |call| {
        Box::pin(plan::command(call))
    }),
    Command::waiting("goal", "[CONDITION|clear|pause|resume]", "Keep working until a condition holds", |call| {
        Box::pin(goal::command(call))
    }),
    Command::waiting("loop", "[[INTERVAL] PROMPT|cancel ID]", "Repeat a prompt, or list what is scheduled", |call| {
        Box::pin(schedule::command(call))
    }),
    Command::new("tasks", "[ID|stop ID]", "Read and stop background commands and subagents", listing::tasks),
    Command::new("bashes", "", "", listing::tasks),
    Command::new("agents", "", "List the kinds of subagent, and those that ran here", listing::agents),
    Command::new("transcript", "SESSION", "", listing::transcript),
];

pub(crate) const TOOLS: &[AgentTool] = &[
    subagent::TOOL,
    question::TOOL,
    plan::ENTER,
    plan::EXIT,
    schedule::CREATE,
    schedule::LIST,
    schedule::DELETE,
    structured::TOOL,
    todo::CREATE,
    todo::UPDATE,
    todo::LIST,
    todo::GET,
];

#[derive(Default)]
pub struct SessionState {
    /// Set for a subagent.
    role: OnceLock<role::Role>,
    tasks: Mutex<Vec<Arc<background::Task>>>,
    /// How many subagents work for this session now, at any depth.
    subagents: AtomicU32,
    mode_before_plan: Mutex<Option<Mode>>,
    problems: Mutex<diagnostics::Problems>,
    timer: Mutex<Option<tokio::task::AbortHandle>>,
    /// The turns of a script that has a subagent in the background. They share its limits and its report.
    script_turns: Mutex<Vec<Arc<Turn>>>,
}

#[derive(Default)]
pub struct TurnState {
    /// What the skills in use allow.
    rules: Mutex<Vec<String>>,
    /// How many subagents have been started for this turn, at any depth.
    subagents: AtomicU32,
    /// How often the model failed to give the answer that `--json-schema` asks for.
    misfits: AtomicU32,
    progress: Mutex<goal::Progress>,
}

/// For the rest of the turn, allows the tools that a skill names.
pub(crate) fn use_skill(turn: &Turn, skill: &tine_config::Skill) {
    lock(&turn.work.rules).extend_from_slice(&skill.allowed_tools);
}

/// Allow rules that hold for this turn only.
pub(crate) fn turn_rules(turn: &Turn) -> Vec<String> {
    let state = turn.session.state();
    // A turn that the model scheduled for itself does not get the rules of the prompt before it.
    let of_prompt = state.live.iter().rev().find_map(|entry| match &entry.record {
        Record::Prompt(prompt) => Some(prompt.allows.clone()),
        Record::Note(note) if note.label == schedule::FIRED => Some(Vec::new()),
        _ => None,
    });
    [of_prompt.unwrap_or_default(), lock(&turn.work.rules).clone()].concat()
}

/// A subagent has a system prompt and tools of its own.
pub(crate) fn adapt_setup(session: &Session, mut setup: Setup) -> Result<Setup> {
    match session.work.role.get() {
        Some(role) => role.adapt(&mut setup),
        None => setup.tools.extend(structured::spec(session)?),
    }
    Ok(setup)
}

/// Whether a tool that is described on demand is listed for this session.
pub(crate) fn offers(session: &Session, tool: &str) -> bool {
    let listed = match tool {
        "AskUserQuestion" | "EnterPlanMode" | "ExitPlanMode" => !session.agent.options.scripted,
        // The first is sent whole when it is needed. The rest are for skills that name them: TodoWrite does their job.
        structured::NAME | "TaskCreate" | "TaskUpdate" | "TaskList" | "TaskGet" => false,
        _ => true,
    };
    listed && session.work.role.get().is_none_or(|role| role.has(tool))
}

/// Why this turn may not call a tool at all.
pub(crate) fn refuses(turn: &Turn, tool: &str) -> Option<String> {
    let role = turn.session.work.role.get().filter(|role| !role.has(tool))?;
    Some(format!("The subagent {} cannot use {tool}. Say in your report what you needed it for.", role.kind.name))
}

/// Standing notes, read afresh at each turn and compaction.
pub(crate) fn briefing(session: &Arc<Session>, warnings: &mut Vec<String>) -> Result<Vec<Note>> {
    Ok(role::kinds_note(session, warnings)?.into_iter().chain(situation(session)).collect())
}

/// The standing notes that can change in the middle of a turn.
fn situation(session: &Session) -> impl Iterator<Item = Note> {
    [plan::note(session), background::note(session), goal::note(session), schedule::note(session)].into_iter().flatten()
}

/// A note that says `now`. Once there is nothing to say, it says `over`, but only to a model that was told otherwise.
fn standing(session: &Session, label: &str, now: Option<String>, over: &str) -> Option<Note> {
    let was_told = || session.state().told(Topic::Environment, label).is_some_and(|told| told.text != over);
    Some(Note::new(Topic::Environment, label, now.or_else(|| was_told().then(|| over.to_owned()))?))
}

/// Checked before each request.
pub(crate) fn limit_reached(turn: &Turn) -> Result<Option<Ending>> {
    goal::check_limits(turn)?;
    budget::reached(turn)
}

/// Tells the model what has happened since its last request.
pub(crate) async fn before_request(turn: &Arc<Turn>) -> Result<()> {
    let session = &turn.session;
    script::join(turn);
    diagnostics::tell(turn).await?;
    background::tell(session)?;
    plan::explain_auto(session)?;
    let notes: Vec<_> = situation(session).collect();
    if notes.is_empty() { Ok(()) } else { session.brief(notes) }
}

pub(crate) async fn after_call(turn: &Arc<Turn>, call: &ToolCall, done: &mut Done) -> Result<()> {
    lock(&turn.work.progress).called = true;
    diagnostics::after_call(turn, done);
    background::after_call(turn, call, done).await
}

/// The model has answered. True if a note was added and the turn goes on.
pub(crate) async fn on_stop(turn: &Arc<Turn>) -> Result<bool> {
    // A subagent's report will start another turn, and the work is not over before that.
    if turn.parent.is_some() || background::awaits_report(&turn.session) {
        return Ok(false);
    }
    Ok(goal::on_stop(turn).await? || structured::on_stop(turn)?)
}

/// Called while the turn lock is still held.
pub(crate) fn on_turn_end(session: &Arc<Session>, report: &Report) {
    if let Err(error) = goal::on_turn_end(session, report) {
        session.show_error(&error);
    }
}

/// A frontend has begun to follow the session.
pub(crate) fn on_follow(session: &Arc<Session>) {
    timer::start(session);
}

/// Reads and changes the session's goal and schedules as one step that no process can come between.
fn change<T>(session: &Session, change: impl FnOnce(&mut Work) -> Result<T>) -> Result<T> {
    session.write(|writer| {
        let mut work = writer.state().facts.work.clone();
        let result = change(&mut work)?;
        if work != writer.state().facts.work {
            writer.append(Record::Set(Fact::Work(work)))?;
        }
        Ok(result)
    })
}

fn choice(id: &str, key: &str, label: &str, field: Option<Field>) -> Choice {
    Choice { id: id.into(), key: key.into(), label: label.into(), field }
}
