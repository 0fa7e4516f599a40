//! Coloured code and diffs. A colour is a class, so that the page can have one for light and one for dark.

use std::sync::LazyLock;

use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack};
use tine_text::diff::{self, Line};

use super::escape;
use crate::syntax;

/// Code past this many bytes of one block stays plain, as does a line that is this long. Grammars are slow on both.
const MAX_BLOCK_BYTES: usize = 100_000;
const MAX_LINE_BYTES: usize = 2_000;

/// The class for each start of a scope's name. The first that fits is taken.
const CLASSES: [(&str, &str); 16] = [
    ("comment", "comment"),
    ("string", "string"),
    ("constant", "constant"),
    ("keyword.operator", "plain"),
    ("keyword", "keyword"),
    ("storage", "keyword"),
    ("entity.name.function", "function"),
    ("support.function", "function"),
    ("variable.function", "function"),
    ("entity", "type"),
    ("support", "type"),
    ("markup.heading", "keyword"),
    ("markup.inserted", "added"),
    ("markup.deleted", "removed"),
    ("meta.diff", "comment"),
    ("meta.interpolation", "plain"),
];

/// Colours a text, one line after another.
struct Painter {
    /// `None` once the rest stays plain.
    parser: Option<ParseState>,
    scopes: ScopeStack,
    bytes: usize,
}

impl Painter {
    /// `name` is a language or a path.
    fn new(name: &str) -> Self {
        let syntax = if name.is_empty() { None } else { syntax::find(name) };
        Self { parser: syntax.map(ParseState::new), scopes: ScopeStack::new(), bytes: 0 }
    }

    fn line(&mut self, line: &str) -> String {
        self.bytes += line.len();
        self.coloured(line).unwrap_or_else(|| {
            self.parser = None;
            escape(line)
        })
    }

    fn coloured(&mut self, line: &str) -> Option<String> {
        if self.bytes > MAX_BLOCK_BYTES || line.len() > MAX_LINE_BYTES {
            return None;
        }
        let line = format!("{line}\n");
        let changes = self.parser.as_mut()?.parse_line(&line, syntax::all()).ok()?;
        let mut runs: Vec<(&str, String)> = Vec::new();
        for (text, change) in ScopeRegionIterator::new(&changes, &line) {
            self.scopes.apply(change).ok()?;
            let text = text.trim_end_matches('\n');
            let class = class_of(&self.scopes);
            match runs.last_mut() {
                Some((last, run)) if *last == class => run.push_str(text),
                _ if text.is_empty() => {}
                _ => runs.push((class, text.to_owned())),
            }
        }
        let span = |(class, text): (&str, String)| match class {
            "plain" => escape(&text),
            class => format!("<span class=\"{class}\">{}</span>", escape(&text)),
        };
        Some(runs.into_iter().map(span).collect())
    }
}

/// The class of the innermost scope that has one.
fn class_of(scopes: &ScopeStack) -> &'static str {
    static STARTS: LazyLock<Vec<(Scope, &str)>> =
        LazyLock::new(|| CLASSES.iter().filter_map(|(name, class)| Some((Scope::new(name).ok()?, *class))).collect());
    let class = |scope: &Scope| STARTS.iter().find(|(start, _)| start.is_prefix_of(*scope)).map(|(_, class)| *class);
    scopes.as_slice().iter().rev().find_map(class).unwrap_or("plain")
}

pub(super) fn block(language: &str, source: &str) -> String {
    let mut painter = Painter::new(language);
    let lines: Vec<_> = source.lines().map(|line| painter.line(line)).collect();
    format!("<pre><code>{}</code></pre>", lines.join("\n"))
}

/// A unified diff as a table, with both sides' line numbers and the code in its file's colours.
pub(super) fn diff(unified: &str) -> String {
    let lines = diff::lines(unified);
    let has_several_files = lines.iter().filter(|line| matches!(line, Line::File(_))).count() > 1;
    let mut file = "";
    let mut before = Painter::new(file);
    let mut after = Painter::new(file);
    let mut rows = String::new();
    let mut is_first_hunk = true;
    for line in lines {
        match line {
            Line::File(name) => {
                file = name;
                is_first_hunk = true;
                if has_several_files {
                    rows += &format!("<tr><th colspan=\"3\">{}</th></tr>\n", escape(name));
                }
            }
            Line::Hunk => {
                before = Painter::new(file);
                after = Painter::new(file);
                if !is_first_hunk {
                    rows += "<tr class=\"gap\"><td colspan=\"3\">⋯</td></tr>\n";
                }
                is_first_hunk = false;
            }
            Line::Kept { old, new, text } => {
                before.line(text);
                rows += &row("kept", Some(old), Some(new), &after.line(text));
            }
            Line::Removed { old, text } => rows += &row("removed", Some(old), None, &before.line(text)),
            Line::Added { new, text } => rows += &row("added", None, Some(new), &after.line(text)),
        }
    }
    if rows.is_empty() { super::pre(unified) } else { format!("<table class=\"diff\">\n{rows}</table>") }
}

fn row(class: &str, old: Option<usize>, new: Option<usize>, code: &str) -> String {
    let number = |line: Option<usize>| line.map(|line| line.to_string()).unwrap_or_default();
    format!("<tr class=\"{class}\"><td>{}</td><td>{}</td><td>{code}</td></tr>\n", number(old), number(new))
}
