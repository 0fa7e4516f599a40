//! The user's own files: memory, skills, mentions and permission rules.

use std::path::Path;
use std::sync::Arc;

use tine_config::Config;
use tine_protocol::{Attachment, Completions};
use tine_store::record::{Note, Prompt, Topic};
use tine_tools::Policy;

use crate::commands::Command;
use crate::turn::AgentTool;
use crate::{Agent, Result, Session, Turn};

pub const COMMANDS: &[Command] = &[];
pub(crate) const TOOLS: &[AgentTool] = &[];

/// Root memory files and the list of skills, read afresh.
pub(crate) fn briefing(session: &Arc<Session>, warnings: &mut Vec<String>) -> Result<Vec<Note>> {
    let loaded = tine_config::memory::root(&*session.config()?);
    warnings.extend(loaded.warnings);
    let note = |file: tine_config::MemoryFile| {
        let path = file.path.display().to_string();
        Note::new(Topic::Memory, &path, format!("The user's instructions in {path}:\n{}", file.text))
    };
    Ok(loaded.items.into_iter().map(note).collect())
}

/// Loads the memory files and rules that apply to a file which was read or written.
pub(crate) fn on_touch(_turn: &Arc<Turn>, _path: &Path) -> Result<()> {
    Ok(())
}

/// Lets tools into the folders of skills and auto memory.
pub(crate) fn open_folders(policy: Policy, _config: &Config) -> Policy {
    policy
}

pub(crate) fn has_skill(_config: &Config, _name: &str) -> bool {
    false
}

/// Attaches the skill `/name` to the prompt. False if there is none.
pub(crate) async fn invoke_skill(
    _session: &Arc<Session>,
    _name: &str,
    _arguments: &str,
    _prompt: &mut Prompt,
) -> Result<bool> {
    Ok(false)
}

/// Reads attachments and `@` mentions into the prompt.
pub(crate) async fn attach(_session: &Arc<Session>, _attachments: Vec<Attachment>, _prompt: &mut Prompt) -> Result<()> {
    Ok(())
}

/// Completes `/` and `@` at the end of `text`.
pub fn complete(
    _agent: &Arc<Agent>,
    _session: Option<&Arc<Session>>,
    _folder: &Path,
    _text: &str,
) -> Result<Completions> {
    Ok(Completions::default())
}
