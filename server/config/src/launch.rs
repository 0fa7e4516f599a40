//! The settings that the command line gives.

use std::path::PathBuf;

use tine_model::Effort;
use tine_protocol::Mode;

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
