//! Using a skill or custom command: typed as `/name`, or called by the model.

mod render;

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Map, json};
use tine_config::{Config, Skill};
use tine_model::ToolSpec;
use tine_session::{Error, Result, Session, text};
use tine_store::State;
use tine_store::record::{Note, NoteKind, Prompt, Record, Topic};
use tine_tools::{Decision, Policy, Workspace};

use crate::Turn;
use crate::prompt::split_command;
use crate::subagents::{Assignment, delegate};
use crate::tools::{Done, Tool, ToolCall, spec, workspace};
use crate::turn_hooks::{Briefing, TurnHook};

const LISTING: &str = "Skills";
/// The listing takes about 2% of the window, within these sizes.
const LISTING_BYTES: (u64, u64) = (2_000, 16_000);

/// Stands in a prompt for a typed skill that has commands, which only a turn can run.
const AWAITED: &str = "The user typed a skill. Its instructions follow.";

pub(crate) struct SkillTool;

#[async_trait]
impl Tool for SkillTool {
    fn name(&self) -> &'static str {
        "Skill"
    }

    fn spec(&self, _: &Session) -> ToolSpec {
        let properties = json!({ "skill": { "type": "string" }, "args": { "type": "string" } });
        spec(self.name(), "Load a listed skill before a task that it fits.", properties, &["skill"])
    }

    fn is_harmless(&self) -> bool {
        true
    }

    async fn run(&self, turn: &Arc<Turn>, call: &ToolCall, _: &Workspace) -> Result<Done> {
        call_skill(turn, call).await
    }
}

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    /// Lets tools read in the folders of skills.
    fn adapt_policy(&self, session: &Session, policy: Policy) -> Result<Policy> {
        let skills = tine_config::skills::load(&*session.config()?).items;
        Ok(policy.with_readable(skills.iter().filter_map(Skill::folder).map(Into::into)))
    }

    fn brief(&self, session: &Session, briefing: &mut Briefing) -> Result<()> {
        let config = session.config()?;
        briefing.notes.extend(listing(session, &config, &workspace::of_session(session)?, &mut briefing.warnings));
        Ok(())
    }

    async fn before_request(&self, turn: &Arc<Turn>) -> Result<()> {
        run_typed_skills(turn).await
    }

    fn refuses(&self, turn: &Turn, call: &ToolCall) -> Result<Option<String>> {
        refuses(turn, call)
    }
}

fn find(config: &Config, name: &str) -> Option<Skill> {
    let skills = tine_config::skills::load(config).items;
    let exact = skills.iter().find(|skill| skill.name == name);
    let alike = || skills.iter().find(|skill| skill.name.to_lowercase() == name.to_lowercase());
    // A plugin's skill also answers to its own name, unless another has that too.
    let mut unqualified = skills.iter().filter(|skill| skill.name.rsplit(':').next() == Some(name));
    let only = match (unqualified.next(), unqualified.next()) {
        (only, None) => only,
        _ => None,
    };
    exact.or_else(alike).or(only).cloned()
}

/// Whether the user has a skill that `/name` would run.
pub fn has_skill(config: &Config, name: &str) -> bool {
    tine_config::skills::load(config).items.iter().any(|skill| skill.user_invocable && skill.name == name)
}

/// The skills that the model may call. When they are many, descriptions are shortened, then left out.
fn listing(session: &Session, config: &Config, tools: &Workspace, warnings: &mut Vec<String>) -> Option<Note> {
    let mut loaded = tine_config::skills::load(config);
    warnings.append(&mut loaded.warnings);
    let denied = |skill: &Skill| {
        matches!(tools.check("Skill", &Map::from_iter([("skill".to_owned(), json!(skill.name))])), Decision::Deny(_))
    };
    let skills: Vec<_> = loaded.items.iter().filter(|skill| skill.model_invocable && !denied(skill)).collect();
    if skills.is_empty() || config.launch.bare {
        let told = session.state().told(Topic::Skills, LISTING).is_some();
        return told.then(|| Note::new(Topic::Skills, LISTING, "There are no skills any more."));
    }
    let budget = (session.model().limits.window / 12).clamp(LISTING_BYTES.0, LISTING_BYTES.1) as usize;
    let lines = |length: usize| -> Vec<String> {
        let line = |skill: &&Skill| match length {
            0 => format!("- {}", skill.name),
            _ => text::line(&skill.listing(), skill.name.len() + length),
        };
        skills.iter().map(line).collect()
    };
    let fits = |lines: &Vec<String>| lines.iter().map(|line| line.len() + 1).sum::<usize>() <= budget;
    let lines = [1600, 400, 200, 80].into_iter().map(lines).find(fits).unwrap_or_else(|| lines(0));
    let mut text = "Skills, which the Skill tool loads:".to_owned();
    for (index, line) in lines.iter().enumerate() {
        if text.len() > budget + LISTING_BYTES.0 as usize {
            let left = text::count(lines.len() - index, "skill");
            warnings.push(format!("The model is not told of {left}, for lack of room. You can still type them."));
            break;
        }
        text.extend(["\n", line]);
    }
    Some(Note::new(Topic::Skills, LISTING, text))
}

/// Attaches the skill `/name` to the prompt. False if there is none.
pub(crate) async fn invoke(session: &Session, name: &str, given: &str, prompt: &mut Prompt) -> Result<bool> {
    let Some(skill) = find(&*session.config()?, name) else { return Ok(false) };
    if !skill.user_invocable {
        return Err(Error::usage(format!("/{name} is only for the model: its file says `user-invocable: false`.")));
    }
    if skill.fork {
        let input = json!({ "skill": skill.name, "args": given });
        let text = format!("The user typed this skill. Call Skill with {input}, then tell them what came of it.");
        prompt
            .attached
            .push(Note::new(Topic::Event, format!("/{}", skill.name), text).of_kind(NoteKind::TypedSkill(skill.name)));
        return Ok(true);
    }
    if skill.runs_commands() {
        prompt.attached.push(Note::new(Topic::Skill, &skill.name, AWAITED).of_kind(NoteKind::AwaitedSkill));
    } else {
        let parts = skill.render(given, &session.id().0);
        prompt.attached.extend(render::notes(
            session,
            &workspace::of_session(session)?,
            &skill,
            &parts,
            Vec::new(),
            true,
        )?);
    }
    prompt.allows.extend(skill.allowed_tools);
    Ok(true)
}

/// Gives the model the typed skills that waited for their turn.
async fn run_typed_skills(turn: &Arc<Turn>) -> Result<()> {
    let state = turn.session.state();
    let is_past = |record: &Record| match record {
        Record::Note(note) => note.kind == Some(NoteKind::SkillCommandsStarted),
        record => matches!(record, Record::Reply(_)),
    };
    let start = state.live.iter().rposition(|entry| is_past(&entry.record)).map_or(0, |last| last + 1);
    for entry in &state.live[start..] {
        let (Record::Prompt(prompt), item) = (&entry.record, entry.id().item()) else { continue };
        let awaited = prompt
            .attached
            .iter()
            .find(|note| note.kind == Some(NoteKind::AwaitedSkill) && !state.carried.dropped.contains(&item));
        let Some(name) = awaited.map(|note| &note.label) else { continue };
        // This is stored before the commands run, so that they never run twice.
        let started = Note::new(Topic::Event, "A skill's commands", format!("Running the commands of /{name}."));
        turn.session.tell(started.of_kind(NoteKind::SkillCommandsStarted)).await?;
        turn.session.sync().await?;
        let skill = find(&*turn.config()?, name);
        let skill =
            skill.ok_or_else(|| Error::failed(format!("The skill /{name} is gone. /skills lists the others.")))?;
        let given = split_command(&prompt.text).map_or("", |(_, given)| given);
        for note in render::run(turn, &item, &skill, given, true).await? {
            turn.session.tell(note).await?;
        }
    }
    Ok(())
}

/// The notes that came with the last prompt, and after it.
fn of_this_turn(state: &State) -> impl Iterator<Item = &Note> {
    let start = state.live.iter().rposition(|entry| matches!(entry.record, Record::Prompt(_))).unwrap_or(0);
    state.live[start..].iter().flat_map(|entry| match &entry.record {
        Record::Prompt(prompt) => &prompt.attached[..],
        Record::Note(note) => std::slice::from_ref(note),
        _ => &[],
    })
}

/// Why a skill that this turn uses forbids the call.
fn refuses(turn: &Turn, call: &ToolCall) -> Result<Option<String>> {
    let state = turn.session.state();
    let used: Vec<_> = of_this_turn(&state).filter(|note| note.topic == Topic::Skill).map(|note| &note.label).collect();
    if used.is_empty() {
        return Ok(None);
    }
    let (skills, tools) = (tine_config::skills::load(&*turn.config()?).items, turn.workspace()?);
    Ok(skills.iter().filter(|skill| used.contains(&&skill.name)).find_map(|skill| {
        let rule = skill
            .disallowed_tools
            .iter()
            .find(|rule| tools.policy.rule_matches(rule, &call.name, &call.input, &tools))?;
        Some(format!("The skill {} does not allow {rule} in this turn.", skill.name))
    }))
}

async fn call_skill(turn: &Arc<Turn>, call: &ToolCall) -> Result<Done> {
    #[derive(Deserialize)]
    struct Arguments {
        #[serde(alias = "name", alias = "command")]
        skill: String,
        args: Option<String>,
    }
    let Arguments { skill: name, args } = call.arguments()?;
    let name = name.trim().trim_start_matches('/');
    // Only the listed spelling, since that is what rules were checked against.
    let skill = find(&*turn.config()?, name).filter(|skill| skill.name == name);
    let skill = skill.ok_or_else(|| Error::usage(format!("There is no skill {name}. Use a name from the list.")))?;
    let state = turn.session.state();
    let typed =
        of_this_turn(&state).any(|note| matches!(&note.kind, Some(NoteKind::TypedSkill(typed)) if typed == name));
    if !skill.model_invocable && !typed {
        return Err(Error::usage(format!("Only the user can start {name}, by typing /{name}.")));
    }
    let notes = render::run(turn, &call.item, &skill, &args.unwrap_or_default(), false).await?;
    if skill.fork && turn.parent.is_none() {
        let texts: Vec<_> = notes.into_iter().map(|note| note.text).collect();
        let assignment = Assignment {
            description: format!("/{}", skill.name),
            prompt: texts.join("\n\n"),
            kind: skill.agent,
            model: skill.model,
            effort: skill.effort,
            allows: skill.allowed_tools,
            disallowed: skill.disallowed_tools,
            background: skill.background,
            worktree: false,
        };
        return delegate(turn, call, assignment).await;
    }
    turn.allow(&skill.allowed_tools);
    Ok(Done { notes, ..Done::ok(format!("The instructions of {name} follow.")) })
}
