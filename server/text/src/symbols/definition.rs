//! Whether a line of code defines something, and under what name.

use super::code::Line;
use super::dotted;

const MODIFIERS: &str = "abstract async const data declare default export extern final inline internal let local mut \
    open override partial private protected pub pub(crate) pub(super) public readonly sealed static suspend typedef \
    unsafe val var \"";
const KEYWORDS: &str = "class def defmodule defp enum extension fn fun func function function* impl interface \
    macro_rules! message mod module namespace object protocol record service struct sub trait type union";
/// What comes before a bracket and a block without being a function.
const CONTROL: &str = "await case catch defer do elif else elseif for foreach func function go if lock match new \
    return switch synchronized throw try unless until using when while with yield";
const MAX_SIGNATURE_LINES: usize = 30;

/// The name that the first of `lines` defines.
pub(super) fn name(lines: &[Line]) -> Option<String> {
    let line = lines.first()?;
    let mut code = line.code.as_str();
    while let Some((word, rest)) = code.split_once(' ')
        && (is_among(MODIFIERS, word) || word.starts_with('@'))
    {
        code = rest.trim_start();
    }
    let name = after_keyword(code).or_else(|| assigned(code, line)).or_else(|| before_parameters(code, lines))?;
    Some(dotted(name.trim_start_matches("self."))).filter(|name| !name.is_empty())
}

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|each| each == word)
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || "_$.:~#".contains(letter)
}

/// The name that `code` starts with, which may be empty, and what follows it.
fn split_name(code: &str) -> (&str, &str) {
    let end = code.find(|letter| !is_in_name(letter)).unwrap_or(code.len());
    let (name, rest) = code.split_at(code[..end].trim_end_matches(':').len());
    (name, rest.trim_start())
}

/// `code` without the `<T>` that it may start with.
fn skip_generics(code: &str) -> &str {
    let mut depth = 0;
    for (at, letter) in code.char_indices() {
        match letter {
            '<' => depth += 1,
            _ if depth == 0 => return code[at..].trim_start(),
            '>' if !code[..at].ends_with('-') => depth -= 1,
            _ => {}
        }
    }
    ""
}

/// As in `def name`, `impl Trait for Name` and `func (receiver *Type) Name(`.
fn after_keyword(code: &str) -> Option<String> {
    let (keyword, rest) = code.split_at(code.find([' ', '<'])?);
    if !is_among(KEYWORDS, keyword) {
        return None;
    }
    let mut rest = skip_generics(rest.trim_start());
    if keyword == "impl" {
        rest = rest.split_once(" for ").map_or(rest, |(_, subject)| subject);
    } else if keyword == "enum" {
        rest = rest.trim_start_matches("class ");
    } else if keyword == "func"
        && let Some((receiver, after)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'))
    {
        let owner = receiver.split('[').next()?.rsplit([' ', '*']).next()?;
        let (name, after) = split_name(after.trim_start());
        return (!name.is_empty() && after.starts_with('(')).then(|| format!("{owner}.{name}"));
    }
    let (name, after) = split_name(rest);
    // In C, `struct point *make(void)` only uses the type.
    let only_uses =
        is_among("struct union", keyword) && after.starts_with(|next: char| next == '*' || next.is_alphabetic());
    let is_name = name.starts_with(|first: char| first.is_alphabetic() || first == '_' || first == '$');
    (is_name && !only_uses).then(|| name.to_owned())
}

/// A variable at the top of the file, or one anywhere that is given a function.
fn assigned(code: &str, line: &Line) -> Option<String> {
    let (name, rest) = split_name(code);
    if name.is_empty() || !rest.starts_with(['=', ':']) || rest.starts_with("==") || rest.starts_with("=>") {
        return None;
    }
    let value = rest.split_once('=')?.1.trim_start();
    let takes_parameters = value.starts_with('(') || value.starts_with("async");
    let is_function = value.starts_with("function") || (takes_parameters && value.contains("=>"));
    (is_function || (line.indent == 0 && line.depth == 0)).then(|| name.to_owned())
}

/// As in `int name(int a) {`, where only the block tells a definition from a call.
fn before_parameters(code: &str, lines: &[Line]) -> Option<String> {
    let head = code[..code.find('(')?].trim_end();
    let is_plain = head.chars().all(|letter| is_in_name(letter) || " \t*&<>,[]?".contains(letter));
    let head = if head.ends_with('>') { &head[..head.rfind('<')?] } else { head };
    let name = head.rsplit(|letter| !is_in_name(letter)).next()?;
    let is_control = is_among(CONTROL, split_name(head).0);
    if !is_plain || is_control || name.is_empty() || name.contains('.') {
        return None;
    }
    let mut depth = 0;
    for (index, line) in lines.iter().enumerate().take(MAX_SIGNATURE_LINES) {
        let text = if index == 0 { code } else { line.code.as_str() };
        for (at, bracket) in text.match_indices(['(', ')']) {
            depth += if bracket == "(" { 1 } else { -1 };
            if depth == 0 {
                let next = lines.get(index + 1).map_or("", |next| next.code.as_str());
                return opens_block(text[at + 1..].trim_start(), next).then(|| name.to_owned());
            }
        }
    }
    None
}

/// Whether a function's body starts in what follows its parameters, or on the `next` line.
fn opens_block(after: &str, next: &str) -> bool {
    let (before, has_brace) = after.split_once('{').map_or((after, false), |(before, _)| (before, true));
    let is_expression = before.starts_with(['.', ',', '?', '&', '|']) || before.contains(['=', ';']);
    !is_expression && (has_brace || next.starts_with('{'))
}
