//! Telling code from strings and comments, which may hold any bracket or keyword.

use std::path::Path;

const NOT_CODE: [&str; 12] = ["adoc", "csv", "json", "jsonl", "lock", "log", "md", "mdx", "rst", "svg", "tsv", "txt"];
const HASH_COMMENTS: [&str; 17] =
    ["", "bash", "bzl", "ex", "exs", "jl", "pl", "pm", "py", "pyi", "r", "rb", "sh", "toml", "yaml", "yml", "zsh"];
const HEREDOCS: [&str; 8] = ["", "bash", "php", "pl", "pm", "rb", "sh", "zsh"];
/// With no end within so many lines, a `<<` is taken for an operator.
const MAX_HEREDOC_LINES: usize = 2_000;
/// The rest of a longer line is generated or data. It is not searched for a closing quote again and again.
const MAX_QUOTE_BYTES: usize = 2_000;

pub(super) struct Line {
    /// Trimmed, with no comment, and with a `"` in the place of each string.
    pub code: String,
    pub indent: usize,
    /// How many brackets are open at its start.
    pub depth: isize,
    pub starts_in_string: bool,
    pub has_comment: bool,
}

pub(super) struct Syntax {
    line_comment: &'static str,
    /// How the comments and strings that may span lines start and end.
    spans: &'static [(&'static str, &'static str)],
    /// A `'` may start a name, and quotes one character at most.
    has_lifetimes: bool,
    has_heredocs: bool,
}

const COMMENT_END: &str = "*/";

impl Syntax {
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let (line_comment, spans): (_, &'static [(&str, &str)]) = match extension.as_str() {
            other if NOT_CODE.contains(&other) => return None,
            other if HASH_COMMENTS.contains(&other) => ("#", &[("\"\"\"", "\"\"\""), ("'''", "'''")]),
            "lua" => ("--", &[("[[", "]]")]),
            "sql" => ("--", &[]),
            "rs" => ("//", &[("/*", COMMENT_END), ("r##\"", "\"##"), ("r#\"", "\"#"), ("\"", "\"")]),
            _ => ("//", &[("/*", COMMENT_END), ("\"\"\"", "\"\"\""), ("`", "`")]),
        };
        Some(Self {
            line_comment,
            spans,
            has_lifetimes: extension == "rs",
            has_heredocs: HEREDOCS.contains(&extension.as_str()),
        })
    }

    pub fn read(&self, lines: &[&str]) -> Vec<Line> {
        let mut read = Vec::with_capacity(lines.len());
        let mut depth = 0;
        let mut awaited = None;
        while let Some(text) = lines.get(read.len()) {
            let line = self.line(text, depth, &mut awaited);
            depth += line.code.matches(['(', '[', '{']).count() as isize;
            depth -= line.code.matches([')', ']', '}']).count() as isize;
            let may_start_heredoc = self.has_heredocs && line.code.contains("<<");
            read.push(line);
            if may_start_heredoc {
                let length = heredoc_length(text, &lines[read.len()..]).unwrap_or(0);
                let inside =
                    |_| Line { code: "\"".into(), indent: 0, depth, starts_in_string: true, has_comment: false };
                read.extend((0..length).map(inside));
            }
        }
        read
    }

    /// `awaited` is what ends the string or comment that is under way.
    fn line(&self, text: &str, depth: isize, awaited: &mut Option<&'static str>) -> Line {
        let mut rest = text.trim_start();
        let indent = text.len() - rest.len();
        let starts_in_string = awaited.is_some_and(|end| end != COMMENT_END);
        let mut has_comment = *awaited == Some(COMMENT_END);
        let mut code = String::from(if starts_in_string { "\"" } else { "" });
        while let Some(letter) = rest.chars().next() {
            if let Some(end) = *awaited {
                let Some(after) = after_end(rest, end) else { break };
                *awaited = None;
                rest = after;
            } else if rest.starts_with(self.line_comment) && !code.ends_with('$') && !code.ends_with("${") {
                has_comment = true;
                break;
            } else if let Some(&(start, end)) = self.spans.iter().find(|(start, _)| rest.starts_with(start)) {
                has_comment |= end == COMMENT_END;
                code.push(if end == COMMENT_END { ' ' } else { '"' });
                *awaited = Some(end);
                rest = &rest[start.len()..];
            } else if let Some(length) = self.quoted(rest) {
                code.push('"');
                rest = &rest[length..];
            } else if letter == '\\' {
                // As in a regular expression, what is escaped is no bracket or quote.
                rest = after_letter(after_letter(rest));
            } else {
                code.push(letter);
                rest = after_letter(rest);
            }
        }
        Line { code: code.trim().to_owned(), indent, depth, starts_in_string, has_comment }
    }

    /// The length of the string that `text` starts with, if it ends on this line.
    fn quoted(&self, text: &str) -> Option<usize> {
        let quote = ["\"", "'"].into_iter().find(|quote| text.starts_with(quote))?;
        let near = &text[..text.floor_char_boundary(MAX_QUOTE_BYTES)];
        let inside = &near[1..];
        if self.has_lifetimes && !inside.starts_with('\\') && !after_letter(inside).starts_with('\'') {
            return None;
        }
        Some(near.len() - after_end(inside, quote)?.len())
    }
}

/// How many of the `following` lines belong to the here-document that `line` starts, as with `<<EOF` or `<<~'EOF'`.
fn heredoc_length(line: &str, following: &[&str]) -> Option<usize> {
    let rest = line.rsplit_once("<<")?.1.trim_start_matches(['-', '~', ' ', '\\', '\'', '"']);
    let name =
        rest.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().filter(|name| !name.is_empty())?;
    let is_end = |line: &&str| line.trim().trim_end_matches(';') == name;
    Some(1 + following.iter().take(MAX_HEREDOC_LINES).position(is_end)?)
}

fn after_letter(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().min(1))..]
}

/// What follows the first `end` that is not escaped.
fn after_end<'a>(mut text: &'a str, end: &str) -> Option<&'a str> {
    let has_escapes = !end.ends_with(['#', '/']);
    while !text.is_empty() {
        if let Some(after) = text.strip_prefix(end) {
            return Some(after);
        }
        if has_escapes && text.starts_with('\\') {
            text = after_letter(text);
        }
        text = after_letter(text);
    }
    None
}
