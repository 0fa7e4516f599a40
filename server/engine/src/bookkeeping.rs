//! Recording how and where a session is being run, for the picker and for whoever resumes it.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use tine_config::Launch;
use tine_session::{Error, Result, Session, real_folder};
use tine_store::record::{Fact, LaunchFlags, Origin, Place};

use crate::turn_hooks::TurnHook;
use crate::{Turn, subagents, worktree};

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    async fn on_turn_start(&self, turn: &Arc<Turn>) -> Result<()> {
        let session = &turn.session;
        if subagents::is_subagent(session) {
            return Ok(());
        }
        session.set(Fact::Launch(launch_flags(&session.host().launch))).await?;
        // The folder may have been cloned afresh, or have become a repository.
        session.set(Fact::Place(Place::of(&session.folder()))).await?;
        // A session that a person takes up is listed again, though a script made it or it was archived.
        if session.client.origin == Origin::Interactive {
            if session.state().facts.origin == Origin::Script {
                session.set(Fact::Origin(Origin::Interactive)).await?;
            }
            session.set(Fact::Archived(None)).await?;
        }
        Ok(())
    }
}

/// The flags that a resumed session would lack. Only their names are stored, since their values may hold secrets.
pub fn launch_flags(launch: &Launch) -> LaunchFlags {
    let given = [
        ("--allowedTools", !launch.allowed_tools.is_empty()),
        ("--disallowedTools", !launch.disallowed_tools.is_empty()),
        ("--mcp-config", !launch.mcp_config.is_empty()),
        ("--settings", launch.settings.is_some()),
        ("--plugin-dir", !launch.plugin_dirs.is_empty()),
        ("--append-system-prompt", launch.append_system_prompt.is_some()),
    ];
    let names = given.into_iter().filter(|(_, given)| *given).map(|(name, _)| name.to_owned());
    LaunchFlags { names: names.collect(), dirs: launch.add_dirs.clone() }
}

/// A folder that only cannot be read is not gone.
pub fn is_gone(folder: &Path) -> bool {
    match folder.metadata() {
        Ok(metadata) => !metadata.is_dir(),
        Err(error) => matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
    }
}

/// Fails, and says what to do, if no turn could work in the session's folder.
pub fn check_folder(session: &Session) -> Result<()> {
    let folder = session.folder();
    if worktree::is_discarded(session.host(), &session.state().facts) {
        return Err(Error::failed("This session's worktree was discarded. `/discard --undo` brings it back."));
    }
    if is_gone(&folder) {
        let folder = folder.display();
        return Err(Error::failed(format!(
            "This session's folder, {folder}, is gone. `/move FOLDER` gives it another."
        )));
    }
    real_folder(&folder)?;
    Ok(())
}
