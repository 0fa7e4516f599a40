//! The kinds of subagent, and what a running one may do.

use std::sync::Arc;

use tine_config::{AgentFile, Config, Effect};
use tine_model::Effort;
use tine_protocol::Mode;
use tine_store::record::{Note, Setup, Topic};

use super::{structured, turn_rules};
use crate::{Result, Session, Turn, text};

pub(super) const GENERAL: &str = "general-purpose";
/// A subagent can start subagents, but those cannot.
const MAX_DEPTH: usize = 2;
const MAX_REQUESTS: u32 = 200;
const DESCRIPTION_LENGTH: usize = 1_000;

/// They speak to the user or outlast a turn, so only the main conversation has them.
const ROOT_ONLY: [&str; 7] =
    ["AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "CronCreate", "CronList", "CronDelete", structured::NAME];

const CONDUCT: &str = "You work for another agent, on the one task that it gives you. It sees only your last message, \
so end with a full report: what you found or did, with paths, and what you could not do. You cannot ask it questions.";

#[derive(Clone, Debug, Default)]
pub(super) struct Kind {
    pub name: String,
    pub description: String,
    /// In place of the usual system prompt.
    pub prompt: Option<String>,
    /// `None` for all.
    pub tools: Option<Vec<String>>,
    /// Names of tools, and deny rules.
    pub disallowed: Vec<String>,
    pub model: Option<String>,
    pub effort: Option<Effort>,
    pub mode: Option<Mode>,
    pub max_turns: Option<u32>,
    pub skills: Vec<String>,
    pub background: bool,
    pub worktree: bool,
    pub path: Option<std::path::PathBuf>,
}

impl From<AgentFile> for Kind {
    fn from(file: AgentFile) -> Self {
        Self {
            name: file.name,
            description: file.description,
            prompt: Some(file.prompt).filter(|prompt| !prompt.is_empty()),
            tools: file.tools,
            disallowed: file.disallowed_tools,
            model: file.model,
            effort: file.effort,
            mode: file.permission_mode,
            max_turns: file.max_turns,
            skills: file.skills,
            background: file.background,
            worktree: file.worktree,
            path: Some(file.path),
        }
    }
}

/// The user's kinds, then the built-in ones that they have not replaced.
pub(super) fn kinds(config: &Config, warnings: &mut Vec<String>) -> Vec<Kind> {
    let loaded = tine_config::agents::load(config);
    warnings.extend(loaded.warnings);
    let mut kinds: Vec<_> = loaded.items.into_iter().map(Kind::from).collect();
    let plain = |name: &str, about: &str| Kind { name: name.into(), description: about.into(), ..Kind::default() };
    let reader = |name, about| Kind {
        tools: Some(["Read", "Grep", "Glob", "Bash", "WebFetch"].map(Into::into).into()),
        mode: Some(Mode::Plan),
        ..plain(name, about)
    };
    for kind in [
        plain(GENERAL, "Any task, with every tool"),
        reader("Explore", "Searches and reads; changes nothing"),
        reader("Plan", "Works out how to make a change; changes nothing"),
    ] {
        if kinds.iter().all(|own| !own.name.eq_ignore_ascii_case(&kind.name)) {
            kinds.push(kind);
        }
    }
    kinds
}

/// The built-in kinds are in the tool's description. The user's can change, so they are a note.
pub(super) fn kinds_note(session: &Session, warnings: &mut Vec<String>) -> Result<Option<Note>> {
    let config = session.config()?;
    if config.launch.bare || !super::offers(session, "Agent") || session.tools()?.policy.hides("Agent") {
        return Ok(None);
    }
    let own = kinds(&config, warnings).into_iter().filter(|kind| kind.path.is_some());
    let lines: String =
        own.map(|kind| format!("\n- {}: {}", kind.name, text::line(&kind.description, DESCRIPTION_LENGTH))).collect();
    let note = || Note::new(Topic::Tools, "Subagents", format!("More values of subagent_type, for Agent:{lines}"));
    Ok((!lines.is_empty()).then(note))
}

pub(super) struct Role {
    pub kind: Kind,
    pub parent: Arc<Session>,
}

impl Role {
    /// This role and those of the subagents that it works for.
    fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |role| role.parent.work.role.get())
    }

    /// A subagent cannot get a tool by starting another that has it.
    pub fn has(&self, tool: &str) -> bool {
        let tool = canonical(tool);
        let listed = |kind: &Kind| {
            let allows = |entry: &String| names(tool_of(entry), tool);
            kind.tools.as_ref().is_none_or(|tools| tools.iter().any(allows))
                && !kind.disallowed.iter().any(|entry| names(entry, tool))
        };
        match tool {
            "UseTool" => true,
            "Agent" if self.chain().count() >= MAX_DEPTH => false,
            "TaskOutput" | "TaskStop" => self.has("Bash"),
            _ => !ROOT_ONLY.contains(&tool) && self.chain().all(|role| listed(&role.kind)),
        }
    }

    pub fn adapt(&self, setup: &mut Setup) {
        setup.tools.retain(|tool| self.has(&tool.name));
        setup.system = format!("{}\n\n{CONDUCT}", self.kind.prompt.as_ref().unwrap_or(&setup.system));
    }

    pub fn max_requests(&self) -> u32 {
        self.kind.max_turns.filter(|&turns| turns > 0).unwrap_or(MAX_REQUESTS)
    }
}

fn canonical(tool: &str) -> &str {
    match tool {
        "Task" => "Agent",
        "MultiEdit" => "Edit",
        "BashOutput" => "TaskOutput",
        "KillShell" => "TaskStop",
        tool => tool,
    }
}

/// `Bash` for `Bash(git *)`.
fn tool_of(rule: &str) -> &str {
    rule.split_once('(').map_or(rule, |(tool, _)| tool)
}

/// An entry is a tool's name, the start of one with `*`, or an MCP server's.
fn names(entry: &str, tool: &str) -> bool {
    let of_server = entry.starts_with("mcp__") && tool.strip_prefix(entry).is_some_and(|rest| rest.starts_with("__"));
    of_server
        || canonical(entry).eq_ignore_ascii_case(tool)
        || entry.strip_suffix('*').is_some_and(|start| tool.starts_with(start))
}

/// The kind of subagent that a session is, if it is one.
pub(crate) fn agent_type(session: &Session) -> Option<String> {
    session.state().facts.work.agent_type.clone()
}

/// The mode that the session's tools obey. A subagent's follows its parent's as that changes.
pub(crate) fn mode(session: &Session) -> Mode {
    match session.work.role.get() {
        Some(role) => narrower(mode(&role.parent), role.kind.mode),
        None => session.mode(),
    }
}

fn narrower(parent: Mode, wanted: Option<Mode>) -> Mode {
    let width = |mode| match mode {
        Mode::Plan => 0,
        Mode::DontAsk => 1,
        Mode::Default => 2,
        Mode::AcceptEdits => 3,
        Mode::Auto => 4,
        Mode::BypassPermissions => 5,
    };
    // Any other mode that runs commands would run those that a rule allows outside the sandbox.
    let keeps_sandbox = |mode| parent != Mode::Auto || mode == Mode::Plan;
    wanted.filter(|&mode| width(mode) < width(parent) && keeps_sandbox(mode)).unwrap_or(parent)
}

/// Narrows a subagent's workspace, which comes with its root session's policy.
pub(crate) fn restrict(turn: &Turn, mut tools: tine_tools::Workspace) -> Result<tine_tools::Workspace> {
    let Some(role) = turn.session.work.role.get() else { return Ok(tools) };
    if mode(&turn.session) != tools.policy.mode() {
        // The root's grants, since the user may have given or taken back some since the subagent began.
        let rules = [turn.root().state().facts.grants.clone(), turn_rules(turn)].concat();
        tools.policy = turn.session.tools_allowing(&rules)?.policy;
    }
    for rule in role.chain().flat_map(|role| &role.kind.disallowed).filter(|entry| entry.contains('(')) {
        tools.policy = Arc::new(Arc::unwrap_or_clone(tools.policy).with_rule(Effect::Deny, rule));
    }
    Ok(tools)
}
