//! Finding the functions, classes and the like in source code, by keywords, indentation and brackets.

mod code;
mod definition;
#[cfg(test)]
mod tests;

use std::path::Path;

use code::{Line, Syntax};

const MAX_NESTING: usize = 16;
/// At a definition's own indentation, these words go on with it.
const CONTINUATIONS: [&str; 4] = ["end", "ensure", "rescue", "where"];
/// How decorators, attributes and the like start.
const DECORATORS: [&str; 4] = ["@", "#[", "[", "template"];

/// Lines are counted from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// With the names of those around it, as in `Class.method`.
    pub name: String,
    /// Where its decorators and the comment above it start.
    pub first: usize,
    /// The line that names it.
    pub line: usize,
    pub last: usize,
}

impl std::fmt::Display for Symbol {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} {}-{}", self.name, self.first, self.last)
    }
}

/// Whether a file's name suggests source code, and not prose or data.
pub fn is_code(path: &Path) -> bool {
    path.extension().is_some() && Syntax::of(path).is_some()
}

/// The symbols in the `lines` of the file at `path`, in order. Prose and data have none.
pub fn find(path: &Path, lines: &[&str]) -> Vec<Symbol> {
    let Some(syntax) = Syntax::of(path) else { return Vec::new() };
    let lines = syntax.read(lines);
    let mut symbols: Vec<Symbol> = Vec::new();
    // The indices of the symbols that have not ended, outermost first.
    let mut open: Vec<usize> = Vec::new();
    // The index of the line where the comments and decorators just above start.
    let mut lead: Option<usize> = None;
    for (index, line) in lines.iter().enumerate() {
        let is_in_lead = lead.is_some_and(|start| line.depth > lines[start].depth);
        if line.code.is_empty() {
            if line.has_comment {
                lead.get_or_insert(index);
            } else if !is_in_lead {
                lead = None;
            }
            continue;
        }
        while open.last().is_some_and(|&inner| !line.belongs_to(&lines[symbols[inner].line - 1])) {
            open.pop();
        }
        if open.len() < MAX_NESTING
            && !is_in_lead
            && let Some(own) = definition::name(&lines[index..])
        {
            let name = match open.last() {
                Some(&outer) => format!("{}.{own}", symbols[outer].name),
                None => own,
            };
            open.push(symbols.len());
            symbols.push(Symbol { name, first: lead.take().unwrap_or(index) + 1, line: index + 1, last: 0 });
        } else if line.is_decorator() || lines.get(index + 1).is_some_and(|next| line.is_return_type_of(next)) {
            lead.get_or_insert(index);
        } else if !is_in_lead {
            lead = None;
        }
        for &each in &open {
            symbols[each].last = index + 1;
        }
    }
    symbols
}

impl Line {
    fn is_decorator(&self) -> bool {
        DECORATORS.iter().any(|start| self.code.starts_with(start)) && !self.code.ends_with(" {")
    }

    /// As in C, where `static int` may stand on a line of its own above `name(void)`.
    fn is_return_type_of(&self, next: &Line) -> bool {
        let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
        self.code.chars().all(|letter| is_in_name(letter) || " *".contains(letter))
            && self.indent == next.indent
            && !CONTINUATIONS.contains(&self.code.as_str())
            && next.code.split_once('(').is_some_and(|(name, _)| name.trim_end().chars().all(is_in_name))
    }

    /// Whether this line is part of the definition that starts at `head`.
    fn belongs_to(&self, head: &Line) -> bool {
        let goes_on = self.code.starts_with('{') || CONTINUATIONS.contains(&self.code.as_str());
        self.starts_in_string
            || self.depth > head.depth
            || self.indent > head.indent
            || (self.indent == head.indent && goes_on)
    }
}

/// The symbols that `name` may mean: `method`, `Class.method` and `Class::method` all mean that method.
pub fn named<'a>(symbols: &'a [Symbol], name: &str) -> Vec<&'a Symbol> {
    let ending = format!(".{}", dotted(name));
    symbols.iter().filter(|symbol| symbol.name == ending[1..] || symbol.name.ends_with(&ending)).collect()
}

/// A name as [`Symbol::name`] spells it.
pub fn dotted(name: &str) -> String {
    name.trim().trim_end_matches("()").replace("::", ".").replace([':', '#'], ".").trim_matches('.').to_owned()
}

/// Names with their line numbers, in about `max_bytes`. Inner symbols are the first to be left out.
pub fn outline(symbols: &[Symbol], max_bytes: usize) -> String {
    let nesting = |symbol: &Symbol| symbol.name.matches('.').count();
    let outermost = symbols.iter().map(nesting).min().unwrap_or(0);
    let entries = |deepest: usize| -> Vec<String> {
        let shown = symbols.iter().filter(|symbol| nesting(symbol) <= deepest);
        shown.map(|symbol| format!("{} {}", symbol.name, symbol.line)).collect()
    };
    let with_members = entries(outermost + 1).join(", ");
    if with_members.len() <= max_bytes {
        return with_members;
    }
    let mut entries = entries(outermost);
    let mut size = 0;
    let too_far = entries.iter().position(|entry| {
        size += entry.len() + 2;
        size > max_bytes
    });
    if let Some(count) = too_far {
        let more = format!("and {} more", entries.len() - count);
        entries.truncate(count);
        entries.push(more);
    }
    entries.join(", ")
}

/// A note on what a page that ends at line `last` did not reach. It starts a new line, or is empty.
pub fn further_on(mut symbols: Vec<Symbol>, last: usize, max_bytes: usize) -> String {
    symbols.retain(|symbol| symbol.line > last);
    if symbols.is_empty() { String::new() } else { format!("\n[Further on: {}]", outline(&symbols, max_bytes)) }
}
