//! The code actions on a selection or a diagnostic.
//!
//! A Tine plugin gets an `Outcome` to draw. Any other client gets the same through standard messages and documents.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use serde_json::Value;
use tine_commands::Caller;
use tine_commands::branches::selection::{self, Selection};
use tine_engine::{Ending, Report};
use tine_operations::sessions::{self, Wanted};
use tine_platform::private;
use tine_protocol::{Outcome, SelectionArguments, Status};
use tine_session::{Error, Result, Session, blocking, lock};
use tower_lsp::lsp_types::*;

use super::Server;
use super::buffers::path_of;

const ASK: &str = "tine.askInBranch";
const FIX: &str = "tine.fixInBranch";
const ADD: &str = "tine.addToConversation";
const SHOW: &str = "tine.showConversation";
pub const COMMANDS: [&str; 4] = [ASK, FIX, ADD, SHOW];
const TITLES: [&str; 4] =
    ["Ask in branch", "Fix in branch", "Add to conversation", "Show the conversation that wrote this"];

/// The open folder that holds a file.
fn folder_of(server: &Server, path: &Path) -> Option<PathBuf> {
    lock(&server.folders).iter().filter(|folder| path.starts_with(folder)).max().cloned()
}

/// Those that came with the request, and those that the plugin has reported. Neovim sends a server only its own.
fn diagnostics_on(
    server: &Server,
    path: &Path,
    lines: &RangeInclusive<u32>,
    given: &[Diagnostic],
) -> Vec<tine_protocol::Diagnostic> {
    let mut all = server.client.diagnostics.of(path);
    all.retain(|found| found.line <= *lines.end() && found.end_line.unwrap_or(found.line) >= *lines.start());
    for found in given {
        let line = found.range.start.line.saturating_add(1);
        if !all.iter().any(|known| known.line == line && known.message == found.message) {
            all.push(tine_protocol::Diagnostic { line, message: found.message.clone(), ..Default::default() });
        }
    }
    all
}

pub async fn offer(server: &Server, params: CodeActionParams) -> Result<CodeActionResponse> {
    let CodeActionParams { text_document, range, context, .. } = params;
    let Some(path) = path_of(&text_document.uri) else { return Ok(Vec::new()) };
    // A selection of whole lines ends at the start of the next.
    let whole_lines = range.end.character == 0 && range.end.line > range.start.line;
    let lines = range.start.line.saturating_add(1)..=range.end.line.saturating_add(u32::from(!whole_lines));
    let diagnostics = diagnostics_on(server, &path, &lines, &context.diagnostics);
    let has_diagnostics = !diagnostics.is_empty();
    if (range.start == range.end && !has_diagnostics) || !server.code_actions.load(Ordering::Relaxed) {
        return Ok(Vec::new());
    }
    // Broken settings are reported by the action itself, not each time that the cursor moves.
    let config = folder_of(server, &path)
        .or_else(|| server.folder(None).ok())
        .and_then(|folder| server.client.host.config(&folder).ok());
    if config.is_some_and(|config| !config.settings.code_actions) {
        return Ok(Vec::new());
    }
    let arguments = SelectionArguments {
        uri: text_document.uri.to_string(),
        start_line: *lines.start(),
        end_line: *lines.end(),
        diagnostics: Some(diagnostics),
        ..SelectionArguments::default()
    };
    let arguments = serde_json::to_value(arguments).map_err(Error::failed)?;
    let literals = server.buffers.is_plugin()
        || server.buffers.capabilities().is_some_and(|capabilities| {
            let actions = capabilities.text_document.as_ref().and_then(|document| document.code_action.as_ref());
            actions.is_some_and(|actions| actions.code_action_literal_support.is_some())
        });
    let action = |(name, title): (&str, &str)| {
        let kind = if name == FIX && has_diagnostics { CodeActionKind::QUICKFIX } else { CodeActionKind::EMPTY };
        let command = Command::new(format!("Tine: {title}"), name.to_owned(), Some(vec![arguments.clone()]));
        let action = match literals {
            true => CodeAction {
                title: command.title.clone(),
                kind: Some(kind.clone()),
                command: Some(command),
                ..CodeAction::default()
            }
            .into(),
            false => command.into(),
        };
        context.only.as_ref().is_none_or(|only| only.contains(&kind)).then_some(action)
    };
    Ok(COMMANDS.into_iter().zip(TITLES).filter_map(action).collect())
}

pub async fn execute(server: &Server, params: ExecuteCommandParams) -> Result<Option<Value>> {
    let name = params.command.as_str();
    if !COMMANDS.contains(&name) {
        return Err(Error::usage(format!("There is no command {name}. Tine has {}.", COMMANDS.join(", "))));
    }
    let argument = params.arguments.into_iter().next().unwrap_or_default();
    let arguments: SelectionArguments = serde_json::from_value(argument).map_err(|error| {
        Error::usage(format!("{name} needs one argument with uri, startLine and endLine: {error}."))
    })?;
    let path = Url::parse(&arguments.uri).ok().as_ref().and_then(path_of);
    let path = path.ok_or_else(|| Error::usage("This works only in a file. Save the buffer first."))?;
    let diagnostics =
        arguments.diagnostics.iter().flatten().map(|found| format!("Line {}: {}", found.line, found.message));
    let (start, end) = (arguments.start_line.max(1), arguments.end_line.max(arguments.start_line).max(1));
    let selection =
        Selection { path: path.clone(), start, end, diagnostics: diagnostics.collect(), question: arguments.question };
    let plugin = server.buffers.is_plugin();
    let session = server.optional_session(arguments.session_id.as_ref()).await?;
    let folder = folder_of(server, &path).map_or_else(|| server.folder_for(None, session.as_ref()), Ok);
    let caller = server.caller(folder.as_ref().cloned().unwrap_or_default());
    let answering = name != SHOW;
    let outcome = blocking(move || {
        let session = || session.map_or_else(|| usual_session(&caller, &folder?, plugin), Ok);
        match params.command.as_str() {
            ASK => selection::ask(&caller, &session()?, &selection),
            FIX => selection::offer_fix(&caller, &session()?, &selection),
            ADD if plugin => Ok(Outcome { attachments: Some(selection.attachments()), ..Outcome::default() }),
            ADD => selection::add(&caller, &session()?, &selection),
            _ => tine_commands::rewind::show_conversation(&caller, &path, Some(start..=end)),
        }
    })
    .await?;
    if plugin {
        return serde_json::to_value(outcome).map(Some).map_err(Error::failed);
    }
    present(server, outcome, answering).await.map(|()| None)
}

/// The session for an action that names none. With a plugin, that means that the user has a fresh chat open.
fn usual_session(caller: &Caller, folder: &Path, plugin: bool) -> Result<Session> {
    if !plugin && let Ok(latest) = tine_commands::sessions::find(&caller.client, folder, &Wanted::Latest) {
        return Ok(latest);
    }
    sessions::start(&caller.client, folder, None)
}

/// Shows an outcome to a client with no plugin. `answering` says that the session it opens is running a turn.
async fn present(server: &Server, mut outcome: Outcome, answering: bool) -> Result<()> {
    while let Some(menu) = outcome.menu.take() {
        let item = |row: &tine_protocol::MenuRow| MessageActionItem {
            title: row.label.clone(),
            properties: Default::default(),
        };
        let (client, items) = (server.editor.clone(), menu.rows.iter().map(item).collect());
        // In a task of its own, since tower-lsp panics if the answer finds its request dropped.
        let asked =
            tokio::spawn(async move { client.show_message_request(MessageType::INFO, menu.title, Some(items)).await });
        let picked = asked.await?.map_err(|error| Error::failed(format!("The editor could not ask: {error}.")))?;
        let Some(row) = menu.rows.iter().find(|row| picked.as_ref().is_some_and(|item| item.title == row.label)) else {
            return Ok(());
        };
        outcome = server.caller(PathBuf::new()).run(None, &row.command, None).await?;
    }
    let said = outcome.text.unwrap_or_default();
    let Some(snapshot) = outcome.open else {
        server.editor.show_message(MessageType::INFO, said).await;
        return Ok(());
    };
    let session = server.session(&snapshot.session.id).await?;
    session.unfollow();
    let resume = tine_commands::sessions::resume_command(session.id());
    if !answering {
        server.editor.show_message(MessageType::INFO, format!("{said} Open it with `{resume}`.")).await;
        return Ok(());
    }
    session.until(|view| view.status() != Status::Running).await;
    if session.view().status() == Status::Waiting {
        let waiting = format!("The branch is waiting for your approval. Answer it in a terminal with `{resume}`.");
        server.editor.show_message(MessageType::WARNING, waiting).await;
        session.idle().await;
    }
    let report = Report::last(&session);
    if let Ending::Failed(why) = report.ending {
        return Err(Error::failed(why));
    }
    show_answer(server, &session, format!("{}\n\n---\n\nContinue with `{resume}`.\n", report.answer)).await
}

async fn show_answer(server: &Server, session: &Session, answer: String) -> Result<()> {
    let path = session.host().output_folder(session.id()).join("answer.md");
    private::write(&path, answer.as_bytes())
        .map_err(|error| Error::failed(format!("Cannot write the answer to {}: {error}.", path.display())))?;
    let uri =
        Url::from_file_path(&path).map_err(|()| Error::failed(format!("The answer is in {}.", path.display())))?;
    let params = ShowDocumentParams { uri, external: None, take_focus: Some(true), selection: None };
    // Helix opens documents without declaring that it can, so every client is asked.
    if !server.buffers.ask::<request::ShowDocument>(params).await.is_ok_and(|shown| shown.success) {
        server.editor.show_message(MessageType::INFO, answer).await;
    }
    Ok(())
}
