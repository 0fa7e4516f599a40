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
        if let Err(error) = session.tell(note(&command, &output.text)).await {
            session.show_error(&error);
        }
        Ok(())
    };
    supervisor::start_with_lock(session, work).await?;
    Ok(())
}

/// Runs it to its end on this process's terminal, which must be raw. Returns its exit status, and the text of the
/// notice that records it.
pub async fn run_shell_in_terminal(session: &Session, command: &str) -> Result<(i32, String)> {
    session.configure().await?;
    let workspace = workspace::of_session(session)?.approved();
    let command = command.to_owned();
    let work = move |Hold { session, cancel }| async move {
        session.set_activity(format!("Running {command}"));
        let ran = tine_tools::run_attended(&command, &workspace, &cancel).await;
        let (status, output) = ran.map_err(|error| Error::failed(format!("Cannot run the command: {error}.")))?;
        let note = note(&command, &output);
        let shown = note.shown.clone().unwrap_or_default();
        session.tell(note).await?;
        Ok((status, shown))
    };
    supervisor::with_lock(session, work).await
}

fn note(command: &str, output: &str) -> Note {
    let transcript = format!("$ {command}\n{output}");
    Note::new(Topic::Event, text::line(&format!("!{command}"), 60), format!("The user ran:\n{transcript}"))
        .shown(text::block("console", &transcript))
}
