//! A language server's answer as a few lines for the model.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use lsp_types::{
    CallHierarchyIncomingCall, CallHierarchyOutgoingCall, GotoDefinitionResponse, Position, Range, SymbolKind, Url,
};
use serde::Deserialize;
use serde_json::Value;
use tine_protocol::LanguageServer;

use super::{Source, may_show, path_of};
use crate::Workspace;
use crate::output::shorten;

const MAX_ROWS: usize = 100;
const MAX_LINE_BYTES: usize = 200;
const MAX_HOVER_BYTES: usize = 4_000;

/// Any of LSP's four forms of a symbol.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Symbol {
    name: String,
    kind: SymbolKind,
    uri: Option<Url>,
    location: Option<Place>,
    selection_range: Option<Range>,
    children: Option<Vec<Symbol>>,
}

#[derive(Deserialize)]
struct Place {
    uri: Url,
    range: Option<Range>,
}

pub(super) struct Listing<'a> {
    workspace: &'a Workspace,
    server: &'a LanguageServer,
    /// The file that the call is about.
    path: &'a Path,
    /// `None` for a file whose lines may not be shown.
    sources: HashMap<PathBuf, Option<Source>>,
    rows: Vec<String>,
    more: usize,
    hidden: usize,
}

impl<'a> Listing<'a> {
    pub fn new(workspace: &'a Workspace, server: &'a LanguageServer, path: &'a Path, source: &Source) -> Self {
        let sources = HashMap::from([(path.to_owned(), Some(source.clone()))]);
        Self { workspace, server, path, sources, rows: Vec::new(), more: 0, hidden: 0 }
    }

    /// `contents` is a text, an object with one as its `value`, or a list of those. As lsp-types reads it, a list of
    /// two texts would be one object, and lose the first.
    pub fn hover(&mut self, contents: &Value) {
        let parts = contents.as_array().map_or(std::slice::from_ref(contents), Vec::as_slice);
        let texts: Vec<_> = parts.iter().filter_map(|part| part.as_str().or(part["value"].as_str())).collect();
        let whole = texts.join("\n");
        if !whole.trim().is_empty() {
            self.rows.push(shorten(&self.workspace.environment.mask(whole.trim()), MAX_HOVER_BYTES));
        }
    }

    pub fn locations(&mut self, found: GotoDefinitionResponse) {
        let mut places: Vec<_> = match found {
            GotoDefinitionResponse::Scalar(place) => vec![(place.uri, place.range.start)],
            GotoDefinitionResponse::Array(all) => all.into_iter().map(|place| (place.uri, place.range.start)).collect(),
            GotoDefinitionResponse::Link(all) => {
                all.into_iter().map(|link| (link.target_uri, link.target_selection_range.start)).collect()
            }
        };
        places.sort();
        places.dedup_by_key(|(uri, position)| (uri.clone(), position.line));
        for (uri, position) in places {
            self.add(Some(&uri), position, "");
        }
    }

    pub fn symbols(&mut self, symbols: Vec<Symbol>) {
        self.members("", symbols);
    }

    fn members(&mut self, outer: &str, mut symbols: Vec<Symbol>) {
        symbols.sort_by_key(|symbol| symbol.selection_range.map(|range| range.start));
        for Symbol { name, kind, uri, location, selection_range, children } in symbols {
            let range = selection_range.or(location.as_ref().and_then(|place| place.range)).unwrap_or_default();
            let uri = uri.or(location.map(|place| place.uri));
            self.add(uri.as_ref(), range.start, &format!("{} {outer}{name}", format!("{kind:?}").to_lowercase()));
            // What a function holds is its local variables.
            if ![SymbolKind::FUNCTION, SymbolKind::METHOD, SymbolKind::CONSTRUCTOR].contains(&kind) {
                self.members(&format!("{outer}{name}."), children.unwrap_or_default());
            }
        }
    }

    pub fn callers(&mut self, calls: Vec<CallHierarchyIncomingCall>) {
        for CallHierarchyIncomingCall { from, mut from_ranges } in calls {
            if from_ranges.is_empty() {
                from_ranges.push(from.selection_range);
            }
            for range in from_ranges {
                self.add(Some(&from.uri), range.start, &format!("in {}", from.name));
            }
        }
    }

    pub fn callees(&mut self, calls: Vec<CallHierarchyOutgoingCall>) {
        for CallHierarchyOutgoingCall { to, .. } in calls {
            self.add(Some(&to.uri), to.selection_range.start, &to.name);
        }
    }

    /// A row such as `src/a.ts:3:10 (about): the line`. With no `uri` it is in the call's own file, which is not named.
    fn add(&mut self, uri: Option<&Url>, position: Position, about: &str) {
        let Self { workspace, server, .. } = *self;
        let path = uri.map_or(Some(self.path.to_owned()), path_of);
        let is_guarded = |path: &PathBuf| workspace.policy.conceals(path) || workspace.policy.keeps_secret(path);
        if path.as_ref().is_some_and(|path| path != self.path && is_guarded(path)) {
            self.hidden += 1;
            return;
        }
        if self.rows.len() >= MAX_ROWS {
            self.more += 1;
            return;
        }
        let mut row = match (uri, &path) {
            (None, _) => String::new(),
            (_, Some(path)) => format!("{}:", workspace.label(path)),
            (Some(uri), None) => format!("{}:", shorten(uri.as_str(), MAX_LINE_BYTES)),
        };
        row += &position.line.saturating_add(1).to_string();
        let read = |path: &PathBuf| may_show(workspace, path).then(|| Source::read(workspace, path).ok()).flatten();
        let source = path.and_then(|path| self.sources.entry(path).or_insert_with_key(read).as_ref());
        let line = source.and_then(|source| source.line(position.line as usize));
        if let Some(source) = source {
            let offset = source.offset(position, &server.encoding);
            row += &format!(":{}", source.position(offset, "utf-32").character + 1);
        }
        if !about.is_empty() {
            row += &format!(" ({})", shorten(about, MAX_LINE_BYTES));
        }
        if let Some(line) = line {
            row += &format!(": {}", shorten(&workspace.environment.mask(line.trim()), MAX_LINE_BYTES));
        }
        self.rows.push(row);
    }

    /// `None` if there is nothing to say.
    pub fn finish(mut self) -> Option<String> {
        if self.more > 0 {
            self.rows.push(format!("[and {} more]", self.more));
        }
        if self.hidden > 0 {
            self.rows.push(format!("[and {} in files that the rules hide]", self.hidden));
        }
        (!self.rows.is_empty()).then(|| self.rows.join("\n"))
    }
}
