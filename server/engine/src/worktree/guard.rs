//! Keeping an attempt or an isolated subagent out of its parent's folder.
//!
//! Its conversation is full of paths there, which a model readily uses again, and a rule may allow them all.

use std::path::Path;

use async_trait::async_trait;
use tine_session::{Result, text};

use super::of;
use crate::Turn;
use crate::tools::ToolCall;
use crate::turn_hooks::TurnHook;

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    fn refuses(&self, turn: &Turn, call: &ToolCall) -> Result<Option<String>> {
        let state = turn.folder_owner().state();
        let Some(worktree) = of(&state.facts).filter(|_| state.facts.work.isolated) else { return Ok(None) };
        let file = tine_tools::location(&call.name, &call.input, &state.facts.place.folder);
        let is_named = |source: &Path| match (call.command(), &file) {
            (Some(command), _) => text::mentions(command, &source.to_string_lossy()).next().is_some(),
            (None, Some(file)) => file
                .path
                .ancestors()
                .find_map(|path| path.canonicalize().ok())
                .is_some_and(|real| real.starts_with(source)),
            (None, None) => false,
        };
        Ok(worktree.sources.iter().find(|source| is_named(source)).map(|source| {
            format!(
                "{} is the original, which must stay as it is. Make the same call in your own copy, {}.",
                source.display(),
                worktree.top.display()
            )
        }))
    }
}
