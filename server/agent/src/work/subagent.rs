//! The `Agent` tool. A subagent is a session in its parent's log, and only its report reaches the parent.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde::Deserialize;
use serde_json::json;
use tine_config::skills::{Part, Skill};
use tine_model::Effort;
use tine_protocol::{Action, Mode};
use tine_store::record::work::Work;
use tine_store::record::{Facts, Model, Note, Origin, Prompt, Record, Topic};

use super::role::{self, GENERAL, Kind, Role};
use super::{background, script, turn_rules};
use crate::session::items;
use crate::turn::{AgentTool, Done, ToolCall, arguments, spec};
use crate::{Ending, Error, Hold, Report, Result, Session, Turn, text, unwrapped};

const MAX_AT_ONCE: u32 = 20;
const MAX_IN_A_TURN: u32 = 100;

pub(super) const TOOL: AgentTool = AgentTool {
    name: "Agent",
    spec: || {
        let about = "Hand a task to a subagent, which has a context of its own and returns a report. Use it for wide \
                     searches and independent work; calls in one reply run in parallel. It sees nothing of this \
                     conversation, so tell it everything.";
        let field = |kind, about| json!({ "type": kind, "description": about });
        let properties = json!({
            "description": field("string", "The task in a few words"),
            "prompt": { "type": "string" },
            "subagent_type": field("string", "general-purpose (default), or the read-only Explore or Plan"),
            "model": field("string", "sonnet, opus or haiku; default yours"),
            "run_in_background": field("boolean", "Return at once; you get the report when it ends"),
        });
        spec("Agent", about, properties, &["description", "prompt"])
    },
    deferred: false,
    parallel: true,
    harmless: true,
    run: |turn, call| Box::pin(run(turn, call)),
};

/// A task for a subagent. What is given here goes before what its kind says.
#[derive(Clone, Debug, Default)]
struct Errand {
    description: String,
    prompt: String,
    kind: Option<String>,
    /// An id or an alias.
    model: Option<String>,
    effort: Option<Effort>,
    /// Allow rules.
    allows: Vec<String>,
    disallowed: Vec<String>,
    background: bool,
}

async fn run(turn: &Arc<Turn>, call: &ToolCall) -> Result<Done> {
    #[derive(Deserialize)]
    struct Arguments {
        description: Option<String>,
        prompt: String,
        subagent_type: Option<String>,
        model: Option<String>,
        run_in_background: Option<bool>,
        isolation: Option<String>,
    }
    let Arguments { description, prompt, subagent_type: kind, model, run_in_background, isolation } = arguments(call)?;
    if isolation.is_some_and(|isolation| !isolation.is_empty()) {
        return Err(no_worktree());
    }
    let (description, background) = (description.unwrap_or_default(), run_in_background.unwrap_or(false));
    delegate(turn, call, Errand { description, prompt, kind, model, background, ..Errand::default() }).await
}

fn no_worktree() -> Error {
    Error::failed(
        "Tine gives a subagent no worktree, and did not run it in the shared folder instead. Leave out `isolation`, or \
         have the user run `/branch --worktree`.",
    )
}

/// Runs a `context: fork` skill in a subagent, with `body` as its prompt.
pub(crate) async fn fork_skill(turn: &Arc<Turn>, call: &ToolCall, skill: &Skill, body: String) -> Result<Done> {
    let errand = Errand {
        description: format!("/{}", skill.name),
        prompt: body,
        kind: skill.agent.clone(),
        model: skill.model.clone(),
        effort: skill.effort,
        allows: skill.allowed_tools.clone(),
        disallowed: skill.disallowed_tools.clone(),
        background: skill.background,
    };
    delegate(turn, call, errand).await
}

/// Runs a subagent on behalf of `call`, and returns that call's result.
async fn delegate(turn: &Arc<Turn>, call: &ToolCall, errand: Errand) -> Result<Done> {
    if errand.prompt.trim().is_empty() {
        return Err(Error::usage("The subagent's prompt is empty. Say what it should do."));
    }
    let kind = choose(turn, &errand)?;
    let seat = Seat::take(turn)?;
    // A subagent's session ends with its turn, so it has to wait for its own subagents.
    let in_background = (errand.background || kind.background) && turn.parent.is_none();
    let hold = begin(turn, kind, errand)?;
    let (child, cancel) = (hold.session.clone(), hold.cancel.clone());
    if in_background {
        script::open(turn);
        let (parent, subagent) = (turn.clone(), child.clone());
        let work = async move {
            let report = hold.run_turn_under(Some(parent)).await;
            drop(seat);
            Ok(finish(&subagent, report?).await.output)
        };
        let id = background::start_subagent(turn, call, &child, cancel, work);
        let started = format!("Started {id} in the background. You will get its report when it ends; do not poll.");
        return Ok(Done { session: Some(child.id.clone()), ..Done::ok(started) });
    }
    let (mut entries, mut running) = (child.tap(), hold.run_turn_under(Some(turn.clone())));
    show(turn, call, &child, "");
    let report = loop {
        tokio::select! {
            report = &mut running => break report?,
            () = turn.cancel.cancelled(), if !cancel.is_cancelled() => cancel.cancel(),
            Some(entry) = entries.recv() => if let Record::Reply(reply) = &entry.record {
                for (name, input) in reply.message.calls().map(unwrapped) {
                    show(turn, call, &child, &format!("{}\n", tine_tools::title(name, input, &child.folder())));
                }
            },
        }
    };
    Ok(finish(&child, report).await)
}

fn choose(turn: &Turn, errand: &Errand) -> Result<Kind> {
    let wanted = errand.kind.as_deref().map(str::trim).filter(|name| !name.is_empty()).unwrap_or(GENERAL);
    let mut warnings = Vec::new();
    let kinds = role::kinds(&*turn.config()?, &mut warnings);
    let exact = kinds.iter().find(|kind| kind.name == wanted);
    let Some(kind) = exact.or_else(|| kinds.iter().find(|kind| kind.name.eq_ignore_ascii_case(wanted))) else {
        let names: Vec<_> = kinds.iter().map(|kind| &*kind.name).collect();
        let message =
            format!("There is no subagent {wanted}. Use one of: {}.\n{}", names.join(", "), warnings.join("\n"));
        return Err(Error::usage(message.trim_end()));
    };
    // The call was checked as it was spelled, and a skill's was not checked at all.
    let resolved = serde_json::Map::from_iter([("subagent_type".to_owned(), json!(kind.name))]);
    if let tine_tools::Decision::Deny(reason) = turn.tools()?.check("Agent", &resolved) {
        return Err(Error::failed(reason));
    } else if kind.worktree && kind.mode != Some(Mode::Plan) {
        return Err(no_worktree());
    }
    Ok(Kind {
        model: errand.model.clone().filter(|model| !model.is_empty()).or(kind.model.clone()),
        effort: errand.effort.or(kind.effort),
        disallowed: [&kind.disallowed[..], &errand.disallowed].concat(),
        ..kind.clone()
    })
}

/// One of the places for a subagent that a root session has.
struct Seat(Arc<Session>);

impl Seat {
    fn take(turn: &Turn) -> Result<Self> {
        let seat = Self(turn.root().clone());
        if seat.0.work.subagents.fetch_add(1, Ordering::Relaxed) >= MAX_AT_ONCE {
            return Err(Error::failed(format!("{MAX_AT_ONCE} subagents are running already. Wait for one to end.")));
        }
        if super::budget::top(turn).work.subagents.fetch_add(1, Ordering::Relaxed) >= MAX_IN_A_TURN {
            return Err(Error::failed(format!("A turn can start {MAX_IN_A_TURN} subagents. Do the rest yourself.")));
        }
        Ok(seat)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.work.subagents.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Makes the subagent's session, with its prompt in it.
fn begin(turn: &Turn, kind: Kind, errand: Errand) -> Result<Hold> {
    let parent = &turn.session;
    let inherited = parent.state().facts.inherited(parent.id.clone(), Origin::Subagent);
    let name = kind.model.as_ref().map(|name| tine_config::resolve_model(&turn.model.profile, name));
    let model = inherited.model.clone().map(|model| Model {
        name: name.unwrap_or(model.name),
        effort: kind.effort.or(model.effort),
        ..model
    });
    let about = if errand.description.trim().is_empty() { &errand.prompt } else { &errand.description };
    let work = Work { agent_type: Some(kind.name.clone()), ..Work::default() };
    let facts = Facts { title: Some(text::line(about, 80)), model, work, grants: Vec::new(), ..inherited };
    let child = parent.start_relative(None, facts)?;
    child.configure()?;
    let (attached, allows) = (skills(turn, &child, &kind)?, [turn_rules(turn), errand.allows].concat());
    child.work.role.get_or_init(|| Role { kind, parent: parent.clone() });
    let hold = child.hold()?;
    child.append(Record::Prompt(Prompt { number: 1, text: errand.prompt, attached, allows, ..Prompt::default() }))?;
    Ok(hold)
}

/// The skills that an agent file names. Their commands are left for the subagent to run, under its own permissions.
fn skills(turn: &Turn, child: &Session, kind: &Kind) -> Result<Vec<Note>> {
    if kind.skills.is_empty() {
        return Ok(Vec::new());
    }
    let (known, mut notes) = (tine_config::skills::load(&*child.config()?).items, Vec::new());
    let plugin = kind.name.split_once(':').map(|(plugin, _)| plugin).unwrap_or_default();
    for name in &kind.skills {
        let Some(skill) = known.iter().find(|skill| skill.name == *name || skill.name == format!("{plugin}:{name}"))
        else {
            let (agent, name) = (text::code(&kind.name), text::code(name));
            turn.root().warn_once([format!("The agent {agent} names the skill {name}, which does not exist.")])?;
            continue;
        };
        let part = |part| match part {
            Part::Text(text) => text,
            Part::Shell(command) => format!("(run {} for this)", text::code(command)),
        };
        let body: String = skill.render("", &child.id.0).into_iter().map(part).collect();
        notes.push(Note::new(Topic::Skill, &skill.name, format!("The skill {}:\n{body}", skill.name)));
    }
    Ok(notes)
}

/// Adds a line of progress to the item of the parent's call.
fn show(turn: &Turn, call: &ToolCall, child: &Session, line: &str) {
    let state = turn.session.state();
    let Some((_, asked)) = state.open_calls().into_iter().find(|(item, _)| *item == call.item) else { return };
    turn.session.stream(&call.item, line, || {
        let mut item = items::tool(&state, call.item.clone(), text::now(), asked, None, false);
        item.actions.push(Action::new("open", "Open its transcript", format!("/transcript {}", child.id)));
        item
    });
}

async fn finish(child: &Session, report: Report) -> Done {
    background::stop_all(child).await;
    let answer = report.answer.trim();
    let cut_short = |why: &str| match answer {
        "" => Done::error(format!("The subagent {why}.")),
        _ => Done::error(format!("The subagent {why}. The last that it said:\n{answer}")),
    };
    let done = match &report.ending {
        Ending::Answered if answer.is_empty() => cut_short("ended without a report"),
        Ending::Answered => Done::ok(answer),
        Ending::Cancelled => Done { ending: Some(Ending::Cancelled), ..cut_short("was stopped by the user") },
        Ending::MaxTurns => {
            cut_short(&format!("was stopped at its limit of {}", text::count(report.requests as usize, "request")))
        }
        Ending::MaxBudget => cut_short("was stopped because the budget is spent"),
        Ending::Failed(error) => cut_short(&format!("failed: {}", error.trim_end_matches('.'))),
    };
    Done { session: Some(child.id.clone()), ..done }
}
