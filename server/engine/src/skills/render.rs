//! A skill's text as the model gets it: its commands' output in place, then the files that it mentions.

use std::sync::Arc;

use tine_config::skills::Part;
use tine_config::{Effect, Skill};
use tine_protocol::ItemId;
use tine_session::{Result, Session};
use tine_store::record::{Note, Topic};
use tine_tools::{Decision, Policy, Workspace};

use crate::Turn;
use crate::prompt::{attach, mentions};
use crate::tools::{Done, Tool, ToolCall, builtin};
use crate::turn::{calls, permission};

/// Runs the skill's commands, whose changes belong to `item`, and gives its notes.
pub async fn run(turn: &Arc<Turn>, item: &ItemId, skill: &Skill, given: &str, typed: bool) -> Result<Vec<Note>> {
    let (tools, parts) = (turn.workspace()?, skill.render(given, &turn.session.id().0));
    let mut shell = tools.child();
    let allow = |policy: Policy, rule: &String| policy.with_rule(Effect::Allow, rule);
    shell.policy = Arc::new(skill.allowed_tools.iter().fold((*tools.policy).clone(), allow));
    let (mut outputs, mut objections) = (Vec::new(), Vec::new());
    for (index, part) in parts.iter().enumerate() {
        let Part::Shell(command) = part else { continue };
        let call = ToolCall::bash(item.clone(), format!("{item}.{index}"), command);
        let done = run_command(turn, &shell, call, command).await?;
        outputs.push(done.output.text);
        objections.extend(done.notes);
    }
    Ok([notes(&turn.session, &tools, skill, &parts, outputs, typed)?, objections].concat())
}

/// It passes hooks, rules and a checkpoint as a call to Bash does. One that would need approval is left to the model,
/// whose call the user is then asked about.
async fn run_command(turn: &Arc<Turn>, shell: &Workspace, mut call: ToolCall, command: &str) -> Result<Done> {
    let by_hooks = permission::ask_hooks(turn, &mut call).await?;
    match permission::decide(&call, shell, by_hooks) {
        Decision::Deny(reason) => Ok(Done::error(format!("[Not run: {reason}]"))),
        Decision::Allow if builtin::BASH.check(turn, &call).await.is_ok() => {
            calls::run_permitted(turn, &builtin::BASH, &mut call, shell).await
        }
        _ => Ok(Done::error(format!("[Not run, since it needs approval. For its output, call Bash with: {command}]"))),
    }
}

/// `outputs` has a text for each command in `parts`.
pub fn notes(
    session: &Session,
    tools: &Workspace,
    skill: &Skill,
    parts: &[Part],
    outputs: Vec<String>,
    typed: bool,
) -> Result<Vec<Note>> {
    let (config, mut outputs) = (session.config()?, outputs.into_iter());
    // A command's output is data, so only the skill's own words can mention a file.
    let (mut body, mut own) = (String::new(), String::new());
    for part in parts {
        match part {
            Part::Text(text) => {
                own.extend([text, " "]);
                body.push_str(&tools.environment.mask(text));
            }
            Part::Shell(_) => body.extend(outputs.next()),
        }
    }
    let bases = || [config.folder.as_path()].into_iter().chain(skill.folder());
    let mentions = mentions::find(&own, |name| bases().find_map(|base| attach::locate(&config, tools, base, name)));
    attach::check_count(mentions.len())?;
    let note = Note::new(Topic::Skill, &skill.name, format!("Follow the skill /{}:\n{body}", skill.name));
    let by_user = typed && skill.project.is_none();
    Ok([note].into_iter().chain(mentions.iter().map(|mention| attach::mentioned(tools, mention, by_user))).collect())
}
