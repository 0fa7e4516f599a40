//! The settings that the command line gives.

use std::path::PathBuf;

use tine_model::Effort;
use tine_protocol::Mode;

use crate::{AgentFile, Callback, Hook, Scope};

/// Relative paths are taken from the session's folder.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// A settings file's path, or its JSON.
    pub settings: Option<String>,
    pub model: Option<String>,
    pub profile: Option<String>,
    pub effort: Option<Effort>,
    pub mode: Option<Mode>,
    /// Each item is a rule, or a list of them as [`split_tools`] takes it.
    pub allowed_tools: Vec<String>,
    pub disallowed_tools: Vec<String>,
    pub add_dirs: Vec<PathBuf>,
    /// Each item is the path of a file like `.mcp.json`, or its JSON.
    pub mcp_config: Vec<String>,
    pub plugin_dirs: Vec<PathBuf>,
    pub append_system_prompt: Option<String>,
    /// Look for no memory, skills, agents, hooks, plugins or MCP servers. Those that flags name still load.
    pub bare: bool,
    /// In place of Tine's own.
    pub system_prompt: Option<String>,
    /// The only built-in tools that the session and its subagents have.
    pub tools: Option<Vec<String>>,
    /// The only tools of any kind that the session has. Its subagents keep their own.
    pub agent_tools: Option<Vec<String>>,
    /// Kinds of subagent, which beat those in files.
    pub agents: Vec<AgentFile>,
    /// The only skills to load.
    pub skills: Option<Vec<String>>,
    /// Finishes a turn whose own model cannot be reached.
    pub fallback_model: Option<String>,
    /// Start no MCP servers but those of `mcp_config`.
    pub strict_mcp_config: bool,
    /// Whose settings, memory, skills and agents to read. `None` for all.
    pub setting_sources: Option<Vec<Scope>>,
    /// The hooks of the program that started Tine.
    pub hooks: Vec<Hook>,
    /// Reaches that program's own MCP servers, which `mcp_config` lists with the type `sdk`.
    pub program_servers: Option<Callback>,
}

impl Launch {
    /// An administrator's settings and the flags always count.
    pub(crate) fn reads(&self, scope: Scope) -> bool {
        matches!(scope, Scope::Managed | Scope::Flags)
            || self.setting_sources.as_ref().is_none_or(|sources| sources.contains(&scope))
    }

    /// Whether some of what a folder holds is not even looked at.
    pub(crate) fn leaves_files_out(&self) -> bool {
        self.bare || self.strict_mcp_config || self.setting_sources.is_some()
    }
}

/// Splits `Read, Bash(git log *) Edit` at commas and spaces, but not inside parentheses.
pub fn split_tools(list: &str) -> Vec<String> {
    split_outside(list, ['(', ')'], |character| character == ',' || character.is_whitespace())
}

pub(crate) fn split_outside(list: &str, [open, close]: [char; 2], separates: impl Fn(char) -> bool) -> Vec<String> {
    let mut depth = 0_usize;
    let items = list.split(|character| {
        if character == open {
            depth += 1;
        } else if character == close {
            depth = depth.saturating_sub(1);
        }
        depth == 0 && separates(character)
    });
    items.map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
}
