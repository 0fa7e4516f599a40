//! Subagents, and what a running one may do. Each is a session in its parent's log, and only its report reaches the
//! parent.

mod delegate;
mod isolation;
mod kinds;
mod tool;

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
pub(crate) use delegate::{Assignment, delegate};
pub use kinds::{Kind, kinds};
use tine_config::Effect;
use tine_protocol::Mode;
use tine_session::{Result, Session, lock, text};
use tine_store::record::{Note, Origin, Setup, Topic};
use tine_tools::Workspace;
pub(crate) use tool::AgentTool;

use crate::tools::{ToolCall, registry, workspace};
use crate::turn_hooks::{Briefing, TurnHook};
use crate::{Ending, Turn, structured};

/// A subagent can start subagents, but those cannot.
const MAX_DEPTH: usize = 2;
const MAX_REQUESTS: u32 = 200;
const DESCRIPTION_LENGTH: usize = 1_000;
/// They speak to the user or outlast a turn, so only the main conversation has them.
const ROOT_ONLY: [&str; 7] =
    ["AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "CronCreate", "CronList", "CronDelete", structured::NAME];
const CONDUCT: &str = "You work for another agent, on the one task that it gives you. It sees only your last message, \
so end with a full report: what you found or did, with paths, and what you could not do. You cannot ask it questions.";

/// What a running subagent is, and whom it works for.
struct Role {
    kind: Kind,
    parent: Session,
}

fn role(session: &Session) -> Option<Arc<Role>> {
    session.part::<OnceLock<Arc<Role>>>().get().cloned()
}

/// The session's role, and those of the subagents that it works for.
fn roles(session: &Session) -> Vec<Arc<Role>> {
    std::iter::successors(role(session), |inner| role(&inner.parent)).collect()
}

pub fn is_subagent(session: &Session) -> bool {
    session.state().facts.origin == Origin::Subagent
}

/// A subagent cannot get a tool by starting another that has it.
fn has_tool(session: &Session, tool: &str) -> bool {
    let roles = roles(session);
    match present_name(tool) {
        tool if !is_launched_with(session, tool, roles.is_empty()) => false,
        _ if roles.is_empty() => true,
        "UseTool" => true,
        "Agent" if roles.len() >= MAX_DEPTH => false,
        "TaskOutput" | "TaskStop" => has_tool(session, "Bash"),
        tool => !ROOT_ONLY.contains(&tool) && roles.iter().all(|role| lists(&role.kind, tool)),
    }
}

/// Whether `--tools` and `--agent` leave the tool in.
fn is_launched_with(session: &Session, tool: &str, is_root: bool) -> bool {
    let launch = &session.host().launch;
    let allowed = |tools: &Option<Vec<String>>| match tool {
        // Other tools are reached through these, and the answer's form is no choice of the model's.
        "UseTool" | "ListMcpTools" | structured::NAME => true,
        "TaskOutput" | "TaskStop" => allows(tools, "Bash") || allows(tools, "Agent"),
        tool => allows(tools, tool),
    };
    (is_mcp(tool) || allowed(&launch.tools)) && (!is_root || allowed(&launch.agent_tools))
}

fn is_mcp(tool: &str) -> bool {
    tool.starts_with("mcp__")
}

fn lists(kind: &Kind, tool: &str) -> bool {
    allows(&kind.tools, tool) && !kind.disallowed.iter().any(|entry| names(entry, tool))
}

/// `None` allows all.
fn allows(tools: &Option<Vec<String>>, tool: &str) -> bool {
    // `Bash(git *)` in the list of tools gives `Bash`.
    let gives = |entry: &String| names(entry.split_once('(').map_or(entry.as_str(), |(name, _)| name), tool);
    tools.as_ref().is_none_or(|tools| tools.iter().any(gives))
}

/// Agent files also use the names that tools had in earlier versions of Claude Code.
fn present_name(tool: &str) -> &str {
    match tool {
        "Task" => "Agent",
        "MultiEdit" => "Edit",
        "BashOutput" => "TaskOutput",
        "KillShell" => "TaskStop",
        tool => tool,
    }
}

/// An entry is a tool's name, the start of one with `*`, or an MCP server's.
fn names(entry: &str, tool: &str) -> bool {
    let of_server = entry.starts_with("mcp__") && tool.strip_prefix(entry).is_some_and(|rest| rest.starts_with("__"));
    of_server
        || present_name(entry).eq_ignore_ascii_case(tool)
        || entry.strip_suffix('*').is_some_and(|start| tool.starts_with(start))
}

/// The mode that the session's tools obey. A subagent's follows its parent's as that changes, and can only be narrower.
pub(crate) fn mode(session: &Session) -> Mode {
    let Some(role) = role(session) else { return session.mode() };
    let parent = mode(&role.parent);
    let Some(wanted) = role.kind.mode else { return parent };
    // Any other mode that runs commands would run those that a rule allows outside the sandbox.
    let leaves_sandbox = parent == Mode::Auto && wanted != Mode::Plan;
    if width(wanted) < width(parent) && !leaves_sandbox { wanted } else { parent }
}

fn width(mode: Mode) -> u8 {
    match mode {
        Mode::Plan => 0,
        Mode::DontAsk => 1,
        Mode::Default => 2,
        Mode::AcceptEdits => 3,
        Mode::Auto => 4,
        Mode::BypassPermissions => 5,
    }
}

/// Narrows a subagent's workspace, which comes with its root session's policy.
pub(crate) fn restrict(turn: &Turn, mut workspace: Workspace) -> Result<Workspace> {
    if mode(&turn.session) != workspace.policy.mode() {
        // The root's grants count, since the user may have given or taken back some since the subagent began.
        let rules = [turn.root().state().facts.grants.clone(), turn.rules()].concat();
        workspace.policy = workspace::allowing(&turn.session, &rules)?.policy;
    }
    for role in roles(&turn.session) {
        for rule in role.kind.disallowed.iter().filter(|entry| entry.contains('(')) {
            workspace.policy = Arc::new(Arc::unwrap_or_clone(workspace.policy).with_rule(Effect::Deny, rule));
        }
    }
    Ok(workspace)
}

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    fn adapt_setup(&self, session: &Session, setup: &mut Setup) -> Result<()> {
        if let Some(prompt) = role(session).and_then(|role| role.kind.prompt.clone()) {
            setup.system = prompt;
        }
        Ok(())
    }

    fn offers(&self, session: &Session, tool: &str) -> bool {
        has_tool(session, tool)
    }

    /// The built-in kinds are in the tool's description. The user's can change, so they are a note.
    fn brief(&self, session: &Session, briefing: &mut Briefing) -> Result<()> {
        if role(session).is_some() {
            // As a note, it leaves the system prompt the same as the parent's, which is cached.
            briefing.notes.push(Note::new(Topic::Environment, "Subagent's role", CONDUCT));
        }
        let config = session.config()?;
        let hidden = workspace::of_session(session)?.policy.hides("Agent") || !registry::is_offered(session, "Agent");
        if config.launch.bare || hidden {
            return Ok(());
        }
        let own = kinds(&config, &mut briefing.warnings).into_iter().filter(|kind| kind.path.is_some());
        let line = |kind: Kind| format!("\n- {}: {}", kind.name, text::line(&kind.description, DESCRIPTION_LENGTH));
        let lines: String = own.map(line).collect();
        if !lines.is_empty() {
            let text = format!("More values of subagent_type, for Agent:{lines}");
            briefing.notes.push(Note::new(Topic::Tools, "Subagents", text));
        }
        Ok(())
    }

    async fn limit_reached(&self, turn: &Arc<Turn>) -> Result<Option<Ending>> {
        let Some(role) = role(&turn.session) else { return Ok(None) };
        let most = role.kind.max_turns.filter(|&turns| turns > 0).unwrap_or(MAX_REQUESTS);
        Ok((lock(&turn.report).requests >= most).then_some(Ending::MaxTurns))
    }

    fn refuses(&self, turn: &Turn, call: &ToolCall) -> Result<Option<String>> {
        if has_tool(&turn.session, &call.name) {
            return Ok(None);
        }
        let Some(role) = role(&turn.session) else {
            return Ok(Some(format!("{} is not among the tools of this session.", call.name)));
        };
        let subagent = &role.kind.name;
        Ok(Some(format!(
            "The subagent {subagent} cannot use {}. Say in your report what you needed it for.",
            call.name
        )))
    }
}
