//! `!command`: the user's own shell command, whose output they and the model both see.

use tine_protocol::ItemId;
use tine_session::{Error, Hold, Result, Session, text};
use tine_store::record::{Note, Topic};

use crate::supervisor;
use crate::tools::{ToolCall, builtin, workspace};

/// It returns once the command has the turn lock.
pub async fn run_shell(session: &Session, command: &str) -> Result<()> {
    let usage = || Error::usage("Type a shell command after `!`, such as `!git status`.");
    if command.is_empty() {
        return Err(usage());
    }
    let bash = builtin::BASH.parse(&ToolCall::bash(ItemId::default(), String::new(), command)).map_err(|_| usage())?;
    session.configure().await?;
    let mut workspace = workspace::of_session(session)?.approved();
    workspace.keeps_slow_commands = false;
    let command = command.to_owned();
    let work = move |Hold { session, cancel }| async move {
        session.set_activity(format!("Running {command}"));
        let output = bash.run(&workspace, &cancel, &|_| {}).await;
        let transcript = format!("$ {command}\n{}", output.text);
        let note =
            Note::new(Topic::Event, text::line(&format!("!{command}"), 60), format!("The user ran:\n{transcript}"));
        if let Err(error) = session.tell(note.shown(text::block("console", &transcript))).await {
            session.show_error(&error);
        }
        Ok(())
    };
    supervisor::start_with_lock(session, work).await?;
    Ok(())
}
