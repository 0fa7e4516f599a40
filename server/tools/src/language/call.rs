//! The arguments of the `LSP` tool, and the place in the code that they mean.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use tine_text::symbols;

use super::{Source, search};
use crate::Workspace;
use crate::arguments::Arguments;

const MAX_LISTED: usize = 10;
/// How a line that holds no code starts.
const COMMENTS: [&str; 5] = ["//", "/*", "* ", "# ", "--"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Definition,
    References,
    Hover,
    DocumentSymbols,
    WorkspaceSymbols,
    Implementation,
    Callable,
    IncomingCalls,
    OutgoingCalls,
    Rename,
    CodeAction,
    Format,
}

/// Each under the name that the model uses.
pub const OPERATIONS: [(&str, Operation); 12] = [
    ("goToDefinition", Operation::Definition),
    ("findReferences", Operation::References),
    ("hover", Operation::Hover),
    ("documentSymbol", Operation::DocumentSymbols),
    ("workspaceSymbol", Operation::WorkspaceSymbols),
    ("goToImplementation", Operation::Implementation),
    ("prepareCallHierarchy", Operation::Callable),
    ("incomingCalls", Operation::IncomingCalls),
    ("outgoingCalls", Operation::OutgoingCalls),
    ("rename", Operation::Rename),
    ("codeAction", Operation::CodeAction),
    ("format", Operation::Format),
];

pub struct Call {
    pub(super) operation: Operation,
    pub(super) name: &'static str,
    file: Option<String>,
    /// These two count from 1, and `character` counts characters.
    line: Option<usize>,
    character: Option<usize>,
    pub(super) symbol: Option<String>,
    pub(super) new_name: Option<String>,
    /// The title of the code action to apply.
    pub(super) action: Option<String>,
}

impl Call {
    pub fn parse(input: &Map<String, Value>) -> Result<Self, String> {
        let arguments = Arguments(input);
        let written = arguments.filled("operation")?;
        let Some(&(name, operation)) = OPERATIONS.iter().find(|(name, _)| *name == written) else {
            let known = OPERATIONS.map(|(name, _)| name).join(", ");
            return Err(format!("There is no operation {written}. Use one of: {known}."));
        };
        // A model that has to fill in every field gives 0.
        let counted = |name| arguments.number(name).map(|number| number.filter(|number| *number > 0));
        let call = Self {
            operation,
            name,
            file: arguments.names_file().then(|| arguments.file().map(str::to_owned)).transpose()?,
            line: counted("line")?,
            character: counted("character")?,
            symbol: arguments.optional("symbol")?.or(arguments.optional("query")?),
            new_name: arguments.optional("newName")?,
            action: arguments.optional("action")?,
        };
        match operation {
            Operation::Rename if call.new_name.is_none() => Err("rename needs `newName`.".to_owned()),
            Operation::WorkspaceSymbols if call.symbol.is_none() => Err("workspaceSymbol needs `query`.".to_owned()),
            _ => Ok(call),
        }
    }

    pub fn may_edit(&self) -> bool {
        matches!(self.operation, Operation::Rename | Operation::CodeAction | Operation::Format)
    }

    /// The real path of the file that is meant. Where none is named, those that could stand in for it. This blocks.
    pub(super) fn files(&self, workspace: &Workspace) -> Result<Vec<PathBuf>, String> {
        if let Some(path) = self.file.as_ref().map(|file| workspace.resolve(file)).filter(|path| !path.is_dir()) {
            return Ok(vec![path]);
        }
        let symbol = self.symbol.as_ref().ok_or_else(|| format!("{} needs `filePath`, a source file.", self.name))?;
        let mut found = match self.operation {
            Operation::WorkspaceSymbols => search::holding(workspace, symbol),
            _ => search::defining(workspace, symbol),
        };
        found.truncate(MAX_LISTED);
        if found.is_empty() {
            return Err(format!("Found no {symbol}. Give `filePath`, a file that uses it."));
        }
        if found.len() > 1 && self.operation != Operation::WorkspaceSymbols {
            let labels: Vec<_> = found.iter().map(|path| workspace.label(path)).collect();
            return Err(format!("{symbol} is defined in {}. Give `filePath`.", labels.join(", ")));
        }
        Ok(found)
    }

    /// Whether the call means all of a line.
    pub(super) fn is_for_line(&self) -> bool {
        self.character.is_none() && self.symbol.is_none()
    }

    /// The offset in `source` that is meant. A name is surer than a column, so it wins.
    pub(super) fn offset(&self, path: &Path, source: &Source) -> Result<usize, String> {
        if matches!(self.operation, Operation::DocumentSymbols | Operation::WorkspaceSymbols | Operation::Format) {
            return Ok(0);
        }
        let Some(line) = self.line else {
            let symbol = self
                .symbol
                .as_ref()
                .ok_or_else(|| format!("{} needs `symbol`, or `line` and `character`.", self.name))?;
            return by_name(path, source, symbol);
        };
        let text = source.line(line - 1).ok_or_else(|| format!("The file has no line {line}."))?;
        let start = source.line_start(line - 1);
        let column =
            self.character.map(|character| text.char_indices().nth(character - 1).map_or(text.len(), |(at, _)| at));
        if let Some(symbol) = &self.symbol {
            let found = on_line(source, symbol, line).into_iter();
            let nearest = found.min_by_key(|at| at.abs_diff(start + column.unwrap_or(0)));
            return nearest.ok_or_else(|| format!("Line {line} has no {symbol}. Leave out `line`, or Read the file."));
        }
        if let Some(column) = column {
            return Ok(start + column);
        }
        let defined = source.symbols(path).into_iter().find(|symbol| symbol.line == line);
        match defined.and_then(|symbol| on_line(source, &symbol.name, line).first().copied()) {
            Some(at) => Ok(at),
            None if self.operation == Operation::CodeAction => Ok(start),
            None => Err(format!("Give `symbol` or `character` to say what on line {line} is meant.")),
        }
    }
}

fn on_line(source: &Source, name: &str, line: usize) -> Vec<usize> {
    source.find_word(search::own_name(&symbols::dotted(name)), source.line_start(line - 1)..source.line_start(line))
}

/// The definition of `name`, or else its first use.
fn by_name(path: &Path, source: &Source, name: &str) -> Result<usize, String> {
    let all = source.symbols(path);
    let mut defined = symbols::named(&all, name);
    let dotted = symbols::dotted(name);
    if defined.iter().any(|symbol| symbol.name == dotted) {
        defined.retain(|symbol| symbol.name == dotted);
    }
    if defined.len() > 1 {
        let listed: Vec<_> =
            defined.iter().take(MAX_LISTED).map(|symbol| format!("{} {}", symbol.name, symbol.line)).collect();
        return Err(format!("{name} is defined more than once: {}. Give `line` too.", listed.join(", ")));
    }
    let lines = source.lines();
    let is_code = |line: &usize| !COMMENTS.iter().any(|start| lines[line - 1].trim_start().starts_with(start));
    let mut candidates = defined.iter().map(|symbol| symbol.line).chain((1..=lines.len()).filter(is_code));
    let found = candidates.find_map(|line| on_line(source, name, line).first().copied());
    found.ok_or_else(|| format!("The file has no {name}. Check the name, or leave out `filePath`."))
}
