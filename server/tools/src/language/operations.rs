//! Running a call of the `LSP` tool.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use lsp_types::{CodeAction, CodeActionOrCommand, Range, WorkspaceEdit};
use serde_json::{Value, json};
use tine_protocol::LanguageServer;
use tokio::task::block_in_place;

use super::call::Operation;
use super::edits::{self, Basis};
use super::listing::Listing;
use super::{Call, DIAGNOSTICS, Languages, Opened, SYMBOLS, Source, check, parse, search};
use crate::Part;

/// So many of the files that hold a name are opened before a server is asked for its uses.
const MAX_OPENED: usize = 40;
/// A server that has only just started may answer with nothing. It is asked once more after this.
const WARM_UP: Duration = Duration::from_secs(1);
const MAX_LEFT_OVER: usize = 10;

#[derive(Default)]
pub struct Answer {
    /// With `edits`, what to add once they are made.
    pub text: String,
    /// One Edit for each file. Nothing has been written.
    pub edits: Vec<Part>,
}

impl From<String> for Answer {
    fn from(text: String) -> Self {
        Self { text, edits: Vec::new() }
    }
}

/// A call, with the place that it is about.
struct Asking<'a> {
    call: &'a Call,
    languages: &'a Languages,
    opened: Opened,
    source: Source,
    offset: usize,
    basis: Basis,
    /// The other files that hold the name at that place.
    others: Vec<PathBuf>,
}

impl Call {
    pub async fn run(&self, languages: &Languages) -> Result<Answer, String> {
        let workspace = &languages.workspace;
        let files = block_in_place(|| self.files(workspace))?;
        let mut basis = Basis::now(workspace);
        Source::read(workspace, &files[0])?;
        let mut opened = languages.open(&files, false).await?;
        opened.sort_by_key(|opened| !opened.is_handled());
        let opened = opened.into_iter().next().ok_or_else(|| no_server(&workspace.label(&files[0])))?;
        let source = Source::read(workspace, &opened.path)?;
        let offset = self.offset(&opened.path, &source)?;
        basis.add(&opened.path, &source);
        let mut others = Vec::new();
        if matches!(self.operation, Operation::References | Operation::IncomingCalls | Operation::Rename) {
            let names = HashSet::from([source.word_at(offset).to_owned()]);
            others = block_in_place(|| search::naming(workspace, &names, std::slice::from_ref(&opened.path)));
            languages.open(&others[..others.len().min(MAX_OPENED)], false).await?;
        }
        let asking = Asking { call: self, languages, opened, source, offset, basis, others };
        let mut answer = asking.any_server().await?;
        if answer.is_none() && asking.opened.file.fresh {
            tokio::time::sleep(WARM_UP).await;
            answer = asking.any_server().await?;
        }
        match answer {
            Some(answer) => Ok(answer),
            None if !asking.opened.is_handled() => Err(no_server(&workspace.label(&asking.opened.path))),
            None => asking.nothing(),
        }
    }

    fn method(&self) -> &'static str {
        match self.operation {
            Operation::Definition => "textDocument/definition",
            Operation::References => "textDocument/references",
            Operation::Hover => "textDocument/hover",
            Operation::DocumentSymbols => SYMBOLS,
            Operation::WorkspaceSymbols => "workspace/symbol",
            Operation::Implementation => "textDocument/implementation",
            Operation::Callable | Operation::IncomingCalls | Operation::OutgoingCalls => {
                "textDocument/prepareCallHierarchy"
            }
            Operation::Rename => "textDocument/rename",
            Operation::CodeAction => "textDocument/codeAction",
            Operation::Format => "textDocument/formatting",
        }
    }
}

fn no_server(label: &str) -> String {
    format!("No language server handles {label}. Use Grep, Read and Edit.")
}

impl Asking<'_> {
    /// The answer of the first of the file's servers that has one.
    async fn any_server(&self) -> Result<Option<Answer>, String> {
        let servers = self.opened.servers_with(self.call.method());
        if servers.is_empty() {
            let names: Vec<_> = self.opened.file.servers.iter().map(|server| server.name.as_str()).collect();
            return Err(format!("The language server {} has no {}.", names.join(" or "), self.call.name));
        }
        if self.call.operation == Operation::CodeAction {
            return self.code_action(&servers).await;
        }
        let mut outcome = Ok(None);
        for server in servers {
            match self.ask(server).await {
                Ok(None) => {}
                Ok(answer) => return Ok(answer),
                failed => outcome = failed,
            }
        }
        outcome
    }

    fn nothing(&self) -> Result<Answer, String> {
        let line = self.source.line_at(self.offset) + 1;
        let place = format!("`{}` on line {line}", self.source.word_at(self.offset));
        Ok(Answer::from(match self.call.operation {
            Operation::Format => "The formatter changes nothing.".to_owned(),
            Operation::DocumentSymbols | Operation::WorkspaceSymbols => "No symbols.".to_owned(),
            Operation::CodeAction => format!("No code action edits line {line}."),
            Operation::Rename => {
                return Err(format!("The language server does not rename {place}. No file was changed."));
            }
            _ => format!("Nothing was found for {place}."),
        }))
    }

    async fn ask(&self, server: &LanguageServer) -> Result<Option<Answer>, String> {
        let Self { call, opened, source, .. } = self;
        let position = source.position(self.offset, &server.encoding);
        let params = match call.operation {
            Operation::WorkspaceSymbols => json!({ "query": call.symbol }),
            Operation::DocumentSymbols => opened.params(json!({})),
            Operation::Format => opened.params(json!({ "options": indentation(source) })),
            Operation::References => {
                opened.params(json!({ "position": position, "context": { "includeDeclaration": true } }))
            }
            Operation::Rename => opened.params(json!({ "position": position, "newName": call.new_name })),
            _ => opened.params(json!({ "position": position })),
        };
        let result = opened.ask(server, call.method(), params).await?;
        if result.is_null() || result == json!([]) {
            return Ok(None);
        }
        let mut listing = Listing::new(&self.languages.workspace, server, &opened.path, source);
        match call.operation {
            Operation::Rename => return self.rename(server, parse(server, result)?),
            Operation::Format => {
                let edit = parse(server, json!({ "changes": { &opened.file.uri: result } }))?;
                let edits = self.basis.plan(&self.languages.workspace, opened, server, edit, None)?;
                return Ok((!edits.is_empty()).then(|| Answer { text: String::new(), edits: edits::parts(&edits) }));
            }
            Operation::Hover => listing.hover(&result["contents"]),
            Operation::DocumentSymbols | Operation::WorkspaceSymbols | Operation::Callable => {
                listing.symbols(parse(server, result)?)
            }
            Operation::IncomingCalls => {
                listing.callers(self.calls(server, "callHierarchy/incomingCalls", &result).await?);
            }
            Operation::OutgoingCalls => {
                let calls: Vec<lsp_types::CallHierarchyOutgoingCall> =
                    self.calls(server, "callHierarchy/outgoingCalls", &result).await?;
                listing.callees(calls);
            }
            _ => listing.locations(parse(server, result)?),
        }
        Ok(listing.finish().map(Answer::from))
    }

    async fn calls<T: serde::de::DeserializeOwned>(
        &self,
        server: &LanguageServer,
        method: &str,
        items: &Value,
    ) -> Result<Vec<T>, String> {
        let calls = self.opened.ask(server, method, json!({ "item": items[0] })).await?;
        Ok(parse::<Option<Vec<T>>>(server, calls)?.unwrap_or_default())
    }

    fn rename(&self, server: &LanguageServer, edit: WorkspaceEdit) -> Result<Option<Answer>, String> {
        let workspace = &self.languages.workspace;
        let old = self.source.word_at(self.offset);
        let names = self.call.new_name.as_deref().map(|new| (old, new));
        let edits = self.basis.plan(workspace, &self.opened, server, edit, names)?;
        if edits.is_empty() {
            return Ok(None);
        }
        // Strings, comments and namesakes keep the name. Saying where spares the model a search.
        let mut left = Vec::new();
        for path in [&self.opened.path].into_iter().chain(&self.others) {
            let after = match edits.iter().find(|edit| edit.path == *path) {
                Some(edit) => Source::new(edit.after.clone()),
                None => Source::read(workspace, path)?,
            };
            let found = after.find_word(old, 0..after.text.len());
            left.extend(found.into_iter().map(|at| format!("{}:{}", workspace.label(path), after.line_at(at) + 1)));
        }
        left.dedup();
        let text = match left.len() {
            _ if old.is_empty() => String::new(),
            0 => format!("`{old}` is left in no file of this language."),
            count if count > MAX_LEFT_OVER => {
                format!("`{old}` is still on {count} lines, such as {}.", left[..MAX_LEFT_OVER].join(", "))
            }
            _ => format!("`{old}` is still at {}.", left.join(", ")),
        };
        Ok(Some(Answer { text, edits: edits::parts(&edits) }))
    }

    /// Lists the actions, or makes the edit of the one that the call names.
    async fn code_action(&self, servers: &[&LanguageServer]) -> Result<Option<Answer>, String> {
        let mut actions = Vec::new();
        for server in servers {
            actions.extend(self.actions_of(server).await?.into_iter().map(|action| (*server, action)));
        }
        if actions.is_empty() {
            return Ok(None);
        }
        let titles: Vec<_> = actions.iter().map(|(_, action)| action.title.clone()).collect();
        let menu = format!("To apply one, call again with its title as `action`:\n{}", titles.join("\n"));
        let Some(wanted) = &self.call.action else { return Ok(Some(menu.into())) };
        let Some((server, mut action)) = actions.into_iter().find(|(_, action)| action.title == *wanted) else {
            return Err(format!("There is no action `{wanted}` here. {menu}"));
        };
        if action.edit.is_none() {
            action = parse(server, self.opened.ask(server, "codeAction/resolve", json!(action)).await?)?;
        }
        let edits =
            self.basis.plan(&self.languages.workspace, &self.opened, server, action.edit.unwrap_or_default(), None)?;
        if edits.is_empty() {
            return Err(format!("`{wanted}` gives no edit that could be approved. Use Edit."));
        }
        Ok(Some(Answer { text: String::new(), edits: edits::parts(&edits) }))
    }

    /// Those that only run a command are left out, since nobody could see beforehand what they change.
    async fn actions_of(&self, server: &LanguageServer) -> Result<Vec<CodeAction>, String> {
        let Self { opened, source, .. } = self;
        let line = source.line_at(self.offset);
        let mut offsets = [self.offset; 2];
        if self.call.is_for_line() {
            let start = source.line_start(line);
            offsets = [start, start + source.line(line).unwrap_or_default().len()];
        }
        let [start, end] = offsets.map(|offset| source.position(offset, &server.encoding));
        let mut diagnostics = Vec::new();
        if opened.servers_with(DIAGNOSTICS).contains(&server) {
            diagnostics = check::diagnostics(opened, server).await?;
            diagnostics.retain(|found| (found.range.start.line..=found.range.end.line).contains(&start.line));
        }
        let params =
            opened.params(json!({ "range": Range::new(start, end), "context": { "diagnostics": diagnostics } }));
        let offered: Option<Vec<CodeActionOrCommand>> =
            parse(server, opened.ask(server, self.call.method(), params).await?)?;
        let editing = offered.into_iter().flatten().filter_map(|offer| match offer {
            CodeActionOrCommand::CodeAction(action) if action.disabled.is_none() => Some(action),
            _ => None,
        });
        Ok(editing.filter(|action| action.edit.is_some() || action.data.is_some()).collect())
    }
}

/// Formatting options that keep the file's own indentation.
fn indentation(source: &Source) -> Value {
    let lines = source.lines();
    let indents = lines.iter().map(|line| line.len() - line.trim_start_matches(' ').len());
    // One space is how the lines of a block comment start.
    let size = indents.filter(|indent| *indent > 1).min().unwrap_or(4).min(4);
    json!({ "tabSize": size, "insertSpaces": !lines.iter().any(|line| line.starts_with('\t')) })
}
