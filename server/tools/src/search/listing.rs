//! How Grep's rows are shown: each path once, and with the functions that the hits are in when there are few.

use std::path::Path;

use tine_config::secret_files::holds_secrets;
use tine_text::page::numbered;
use tine_text::symbols::{self, Symbol};

use crate::output::shorten;
use crate::{Workspace, files};

const MAX_LINE_BYTES: usize = 500;
/// Up to so many hits, the functions that they are in are named.
const FEW_HITS: usize = 20;
/// Up to so many, short ones are also shown, which mostly saves the Read that would follow.
const VERY_FEW_HITS: usize = 3;
const MAX_FUNCTION_BYTES: usize = 2_500;

pub(super) enum Row {
    /// A line of the file. The separator is `:` for a hit, and `-` for a line beside one.
    Line { number: usize, separator: char, text: String },
    /// Shown as it is.
    Plain(String),
}

impl Row {
    pub fn text(&self) -> &str {
        match self {
            Self::Line { text, .. } | Self::Plain(text) => text,
        }
    }

    fn hit(&self) -> Option<usize> {
        match self {
            Self::Line { number, separator: ':', .. } => Some(*number),
            _ => None,
        }
    }
}

/// `line`, or of a long one the part around the match that starts at byte `at`.
pub(super) fn centred(line: &str, at: usize) -> String {
    let latest = line.len().saturating_sub(MAX_LINE_BYTES);
    let start = line.ceil_char_boundary(at.saturating_sub(MAX_LINE_BYTES / 2).min(latest));
    format!("{}{}", if start > 0 { "…" } else { "" }, shorten(&line[start..], MAX_LINE_BYTES))
}

pub(super) struct Listing<'a> {
    pub workspace: &'a Workspace,
    pub has_numbers: bool,
    /// The rows are all the hits and nothing else, so functions may be added.
    pub may_add_functions: bool,
}

impl Listing<'_> {
    pub fn text(&self, rows: &[(&Path, &Row)]) -> String {
        let mut lines = Vec::new();
        for of_file in rows.chunk_by(|one, other| one.0 == other.0) {
            let own: Vec<&Row> = of_file.iter().map(|(_, row)| *row).collect();
            lines.extend(self.file(of_file[0].0, &own, rows.len()));
        }
        lines.join("\n")
    }

    fn file(&self, path: &Path, rows: &[&Row], total: usize) -> Vec<String> {
        let label = self.workspace.label(path);
        // An export knows the lines of such a file by the path before each.
        let may_group = self.has_numbers && !holds_secrets(path);
        let wants_functions = may_group && self.may_add_functions && total <= FEW_HITS;
        let source = if wants_functions { files::source_text(self.workspace, path) } else { None };
        let source: Vec<&str> = source.as_deref().unwrap_or_default().lines().collect();
        let symbols = symbols::find(path, &source);
        let around = |row: &Row| {
            let hit = row.hit()?;
            symbols.iter().rfind(|symbol| symbol.first < symbol.last && (symbol.first..=symbol.last).contains(&hit))
        };

        let has_heading = may_group && (rows.len() > 1 || around(rows[0]).is_some());
        let mut lines = Vec::new();
        if has_heading {
            lines.push(label.clone());
        }
        let mut functions: Vec<&Symbol> = Vec::new();
        let mut previous = None;
        for &row in rows {
            let mut line = match row {
                Row::Plain(text) => text.clone(),
                Row::Line { number, separator, text } if has_heading => format!("{number}{separator}{text}"),
                Row::Line { number, separator, text } if self.has_numbers => {
                    format!("{label}{separator}{number}{separator}{text}")
                }
                Row::Line { separator, text, .. } => format!("{label}{separator}{text}"),
            };
            let function = around(row);
            if let Some(function) = function.filter(|function| previous != Some(*function)) {
                line = format!("[in {function}]\n{line}");
                functions.push(function);
            } else if function.is_none() && previous.is_some() {
                line = format!("--\n{line}");
            }
            previous = function;
            lines.push(line);
        }
        if total <= VERY_FEW_HITS {
            lines.extend(bodies(functions, &source));
        }
        lines
    }
}

/// The text of each function that is short, unless it is part of one before it.
fn bodies(mut functions: Vec<&Symbol>, source: &[&str]) -> Vec<String> {
    functions.sort_by_key(|function| function.first);
    let mut bodies = Vec::new();
    let mut shown_up_to = 0;
    for function in functions {
        let body = numbered(function.first, &source[function.first - 1..function.last]);
        if function.last > shown_up_to && body.len() <= MAX_FUNCTION_BYTES {
            bodies.push(format!("[All of {}:]\n{body}", function.name));
            shown_up_to = function.last;
        }
    }
    bodies
}
