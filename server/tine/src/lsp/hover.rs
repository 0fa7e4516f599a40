//! `textDocument/hover`: the prompt that led to a line, and a way to its conversation.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tine_operations::rewind::blame::{Author, BlamedLine, blame};
use tine_protocol::SelectionArguments;
use tine_session::{blocking, text};
use tine_tools::Editor;
use tokio::sync::Mutex;
use tower_lsp::lsp_types::*;

use super::Server;
use super::buffers::path_of;

/// Blaming reads the logs of the whole project, and a pointer rests on many lines of one file in this time.
const REMEMBERED: Duration = Duration::from_secs(10);

/// The file that was blamed last. Its lock also keeps hovers from piling up.
static LAST_BLAME: Mutex<Option<Blamed>> = Mutex::const_new(None);

struct Blamed {
    path: PathBuf,
    buffer: Option<String>,
    at: Instant,
    lines: Vec<BlamedLine>,
}

pub async fn hover(server: &Server, params: HoverParams) -> Option<Hover> {
    let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
    if !server.code_actions.load(Ordering::Relaxed) {
        return None;
    }
    let author = author_of(server, &path_of(&text_document.uri)?, position.line as usize).await?;
    let line = position.line.saturating_add(1);
    let selection =
        SelectionArguments { uri: text_document.uri.into(), start_line: line, end_line: line, ..Default::default() };
    let value = format!(
        "**Tine** wrote this for prompt {} of {}:\n\n{}\n\n{}",
        author.checkpoint,
        text::code(text::line(&author.session, 60)),
        text::block("text", &wrapped(&author.prompt)),
        link(server, &author, &selection)?,
    );
    Some(Hover { contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value }), range: None })
}

/// `line` is counted from 0.
async fn author_of(server: &Server, path: &Path, line: usize) -> Option<Author> {
    let mut last = LAST_BLAME.lock().await;
    let buffer = server.buffers.buffer(path);
    last.take_if(|last| last.path != path || last.buffer != buffer || last.at.elapsed() > REMEMBERED);
    if last.is_none() {
        let client = server.client.clone();
        let file = path.to_owned();
        // A file that cannot be blamed has no hover. `/blame` says why.
        let lines = blocking(move || blame(&client, &file, None)).await.unwrap_or_default();
        *last = Some(Blamed { path: path.to_owned(), buffer, at: Instant::now(), lines });
    }
    last.as_ref()?.lines.get(line)?.author.clone()
}

/// A code block keeps a prompt from being read as Markdown, but editors do not wrap one.
fn wrapped(prompt: &str) -> String {
    const WIDTH: usize = 72;
    let mut lines: Vec<String> = Vec::new();
    for word in prompt.split(' ') {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < WIDTH => *line += &format!(" {word}"),
            _ => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}

/// The client's own way to open a conversation, or else the command line's.
fn link(server: &Server, author: &Author, selection: &SelectionArguments) -> Option<String> {
    let experimental = server.buffers.capabilities().and_then(|capabilities| capabilities.experimental.as_ref());
    let Some(template) = experimental.and_then(|all| all["tine"]["conversationLink"].as_str()) else {
        return Some(format!("Open it with `{}`.", tine_commands::sessions::resume_command(&author.session_id)));
    };
    let arguments = serde_json::to_vec(&[selection]).ok()?;
    let escaped: String = arguments.iter().map(|byte| format!("%{byte:02X}")).collect();
    Some(template.replace("{arguments}", &escaped))
}
