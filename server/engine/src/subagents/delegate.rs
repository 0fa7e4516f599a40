//! Starting a subagent on behalf of a call, and turning its report into that call's result.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use serde_json::json;
use tine_config::skills::Part;
use tine_model::Effort;
use tine_protocol::{Item, Mode};
use tine_session::{Error, Event, Result, Session, queue, text};
use tine_store::record::work::Work;
use tine_store::record::{Facts, Model, Note, Origin, Prompt, Record, Topic};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use super::kinds::{GENERAL, Kind, kinds};
use super::{Role, isolation};
use crate::supervisor::{self, Running};
use crate::tools::{Done, ToolCall, unwrapped};
use crate::turn::setup::warn_once;
use crate::{Ending, Report, Turn, tasks};

const MAX_AT_ONCE: usize = 20;
const MAX_IN_A_TURN: u32 = 100;

/// What a subagent is to do. What is given here goes before what its kind says.
#[derive(Clone, Debug, Default)]
pub(crate) struct Assignment {
    pub description: String,
    pub prompt: String,
    pub kind: Option<String>,
    /// An id or an alias.
    pub model: Option<String>,
    pub effort: Option<Effort>,
    /// Allow rules.
    pub allows: Vec<String>,
    pub disallowed: Vec<String>,
    pub background: bool,
    pub worktree: bool,
}

/// One permit for each subagent that may work for a session at once, at any depth.
struct Permits(Arc<Semaphore>);

impl Default for Permits {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(MAX_AT_ONCE)))
    }
}

/// How many subagents have been started for a turn, at any depth.
#[derive(Default)]
struct Started(AtomicU32);

/// Runs a subagent on behalf of `call`, and returns that call's result.
pub(crate) async fn delegate(turn: &Arc<Turn>, call: &ToolCall, assignment: Assignment) -> Result<Done> {
    if assignment.prompt.trim().is_empty() {
        return Err(Error::usage("The subagent's prompt is empty. Say what it should do."));
    }
    let kind = choose(turn, &assignment)?;
    let permit = take_permit(turn)?;
    // A subagent's session ends with its turn, so it has to wait for its own subagents.
    let in_background = (assignment.background || kind.background) && turn.parent.is_none();
    let (child, prompt) = create(turn, kind, assignment).await?;
    let events = child.subscribe();
    let relayed = child.subscribe();
    let stop = child.stop_token();
    let opening = |writer: &mut tine_store::Writer<'_>, _| queue::add_prompt(writer, prompt);
    let running =
        supervisor::start_turn(&child, stop.clone(), Some(turn.clone()), opening).await?.ok_or(Error::Busy)?;
    let result = relay(turn.root().clone(), call.id.clone(), relayed, conclude(child.clone(), running, permit));
    if !in_background {
        return Ok(wait_showing_progress(turn, call, &child, events, &stop, result).await);
    }
    tasks::join_script(turn);
    let id = tasks::add_subagent(turn, call, &child, stop, result);
    let started = format!("Started {id} in the background. You will get its report when it ends; do not poll.");
    Ok(Done { session: Some(child.id().clone()), ..Done::ok(started) })
}

fn choose(turn: &Turn, assignment: &Assignment) -> Result<Kind> {
    let wanted = assignment.kind.as_deref().map(str::trim).filter(|name| !name.is_empty()).unwrap_or(GENERAL);
    let mut warnings = Vec::new();
    let kinds = kinds(&*turn.config()?, &mut warnings);
    let exact = kinds.iter().find(|kind| kind.name == wanted);
    let Some(kind) = exact.or_else(|| kinds.iter().find(|kind| kind.name.eq_ignore_ascii_case(wanted))) else {
        let names: Vec<_> = kinds.iter().map(|kind| &*kind.name).collect();
        let message =
            format!("There is no subagent {wanted}. Use one of: {}.\n{}", names.join(", "), warnings.join("\n"));
        return Err(Error::usage(message.trim_end()));
    };
    // The call was checked as it was spelled, and a skill's was not checked at all.
    let resolved = serde_json::Map::from_iter([("subagent_type".to_owned(), json!(kind.name))]);
    if let tine_tools::Decision::Deny(reason) = turn.workspace()?.check("Agent", &resolved) {
        return Err(Error::failed(reason));
    }
    Ok(Kind {
        // One that changes nothing has no use for a copy.
        worktree: (kind.worktree || assignment.worktree) && kind.mode != Some(Mode::Plan),
        model: assignment.model.clone().filter(|model| !model.is_empty()).or(kind.model.clone()),
        effort: assignment.effort.or(kind.effort),
        disallowed: [&kind.disallowed[..], &assignment.disallowed].concat(),
        ..kind.clone()
    })
}

fn take_permit(turn: &Turn) -> Result<OwnedSemaphorePermit> {
    let Ok(permit) = turn.root().part::<Permits>().0.clone().try_acquire_owned() else {
        return Err(Error::failed(format!("{MAX_AT_ONCE} subagents are running already. Wait for one to end.")));
    };
    if turn.top().part::<Started>().0.fetch_add(1, Ordering::Relaxed) >= MAX_IN_A_TURN {
        return Err(Error::failed(format!("A turn can start {MAX_IN_A_TURN} subagents. Do the rest yourself.")));
    }
    Ok(permit)
}

/// Makes the subagent's session, and the prompt that it will start with.
async fn create(turn: &Turn, kind: Kind, assignment: Assignment) -> Result<(Session, Prompt)> {
    let parent = &turn.session;
    let inherited = parent.state().facts.inherited(parent.id().clone(), Origin::Subagent);
    let name = kind.model.as_ref().map(|name| tine_config::resolve_model(&turn.model.profile, name));
    let model = inherited.model.clone().map(|model| Model {
        name: name.unwrap_or(model.name),
        effort: kind.effort.or(model.effort),
        ..model
    });
    let about = if assignment.description.trim().is_empty() { &assignment.prompt } else { &assignment.description };
    let work = Work { agent_type: Some(kind.name.clone()), isolated: kind.worktree, ..Work::default() };
    let facts = Facts { title: Some(text::line(about, 80)), model, work, grants: Vec::new(), ..inherited };
    let child =
        if kind.worktree { isolation::start(turn, facts).await? } else { parent.start_relative(None, facts).await? };
    child.configure().await?;
    let prompt = Prompt {
        text: assignment.prompt,
        attached: skill_notes(turn, &child, &kind).await?,
        allows: [turn.rules(), assignment.allows].concat(),
        ..Prompt::default()
    };
    child.part::<OnceLock<Arc<Role>>>().get_or_init(|| Arc::new(Role { kind, parent: parent.clone() }));
    Ok((child, prompt))
}

/// The skills that an agent file names. Their commands are left for the subagent to run, under its own permissions.
async fn skill_notes(turn: &Turn, child: &Session, kind: &Kind) -> Result<Vec<Note>> {
    if kind.skills.is_empty() {
        return Ok(Vec::new());
    }
    let known = tine_config::skills::load(&*child.config()?).items;
    let plugin = kind.name.split_once(':').map(|(plugin, _)| plugin).unwrap_or_default();
    let mut notes = Vec::new();
    for name in &kind.skills {
        let Some(skill) = known.iter().find(|skill| skill.name == *name || skill.name == format!("{plugin}:{name}"))
        else {
            let agent = text::code(&kind.name);
            let missing = format!("The agent {agent} names the skill {}, which does not exist.", text::code(name));
            warn_once(turn.root(), vec![missing]).await?;
            continue;
        };
        let as_text = |part| match part {
            Part::Text(text) => text,
            Part::Shell(command) => format!("(run {} for this)", text::code(command)),
        };
        let body: String = skill.render("", &child.id().0).into_iter().map(as_text).collect();
        notes.push(Note::new(Topic::Skill, &skill.name, format!("The skill {}:\n{body}", skill.name)));
    }
    Ok(notes)
}

/// Each call of the subagent is a line in the item of the parent's call. Stopping the parent stops the subagent.
async fn wait_showing_progress(
    turn: &Turn,
    call: &ToolCall,
    child: &Session,
    mut events: UnboundedReceiver<Event>,
    stop: &CancellationToken,
    result: impl Future<Output = Done>,
) -> Done {
    let item = Item { subagent: Some(child.id().clone()), ..call.to_item(&turn.session.folder()) };
    turn.session.stream(item.clone());
    let mut result = std::pin::pin!(result);
    loop {
        let event = tokio::select! {
            done = &mut result => return done,
            () = turn.cancel.cancelled(), if !stop.is_cancelled() => {
                stop.cancel();
                continue;
            }
            Some(event) = events.recv() => event,
        };
        if let Event::Appended(entry) = event
            && let Record::Reply(reply) = &entry.record
        {
            for (name, input) in reply.message.calls().map(unwrapped) {
                let text = format!("{}\n", tine_tools::title(name, input, &child.folder()));
                turn.session.stream(Item { text, ..item.clone() });
            }
        }
    }
}

/// Tells the root session's listeners what the subagent says and does, until it has its result.
async fn relay(
    root: Session,
    call: String,
    mut events: UnboundedReceiver<Event>,
    result: impl Future<Output = Done>,
) -> Done {
    let pass_on = |event| {
        if let Event::Appended(entry) = event
            && matches!(entry.record, Record::Prompt(_) | Record::Reply(_) | Record::Result(_))
        {
            root.announce(Event::Subagent { call: call.clone(), entry });
        }
    };
    let mut result = std::pin::pin!(result);
    let done = loop {
        tokio::select! {
            done = &mut result => break done,
            Some(event) = events.recv() => pass_on(event),
        }
    };
    std::iter::from_fn(|| events.try_recv().ok()).for_each(pass_on);
    done
}

/// Waits for the subagent's turn, and stops what it left running. Its permit is free again after that.
async fn conclude(child: Session, running: Running<Report>, _permit: OwnedSemaphorePermit) -> Done {
    let failed = |error: Error| Report { ending: Ending::Failed(error.to_string()), ..Report::default() };
    let report = running.finished().await.unwrap_or_else(failed);
    tasks::stop_all(&child).await;
    let answer = report.answer.trim();
    let cut_short = |why: &str| match answer {
        "" => Done::error(format!("The subagent {why}.")),
        _ => Done::error(format!("The subagent {why}. The last that it said:\n{answer}")),
    };
    let mut done = match &report.ending {
        Ending::Answered if answer.is_empty() => cut_short("ended without a report"),
        Ending::Answered => Done::ok(answer),
        Ending::Cancelled => Done { ending: Some(Ending::Cancelled), ..cut_short("was stopped by the user") },
        Ending::MaxTurns => {
            cut_short(&format!("was stopped at its limit of {}", text::count(report.requests as usize, "request")))
        }
        Ending::MaxBudget => cut_short("was stopped because the budget is spent"),
        Ending::Failed(error) => cut_short(&format!("failed: {}", error.trim_end_matches('.'))),
    };
    if child.state().facts.work.isolated {
        done.output.text += &format!("\n\n{}", isolation::conclude(&child).await);
    }
    Done { session: Some(child.id().clone()), ..done }
}
