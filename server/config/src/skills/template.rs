//! A skill's body: text, commands whose output belongs in it, and placeholders for its arguments.
//! Commands are found before anything is filled in, so an argument can neither add one nor break out of one.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// Shell syntax in which [`Quoting`] can lose its place.
const INTRICATE: [&str; 6] = ["<<", "`", "#", "$'", "${", "case "];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Text(String),
    /// A command to run first, whose output takes its place.
    Shell(String),
}

/// Finds `` !`command` `` and fences that open with `!`.
pub fn parse(body: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut taken = 0;
    let mut examples = examples(body).into_iter().peekable();
    for (at, _) in body.match_indices('!') {
        while examples.next_if(|example| example.end <= at).is_some() {}
        if at < taken || examples.peek().is_some_and(|example| example.contains(&at)) {
            continue;
        }
        let (before, after) = (&body[..at], &body[at + 1..]);
        let fence = before
            .strip_suffix("```")
            .filter(|before| before.trim_end_matches(' ').chars().next_back().is_none_or(|c| c == '\n'));
        let found = if let Some(before) = fence {
            after.split_once("```").map(|(command, rest)| (before.len(), command, rest))
        } else if before.chars().next_back().is_none_or(char::is_whitespace) {
            after.strip_prefix('`').and_then(|after| after.split_once('`')).map(|(command, rest)| (at, command, rest))
        } else {
            None
        };
        if let Some((start, command, rest)) =
            found.filter(|(start, command, _)| *start >= taken && !command.trim().is_empty())
        {
            parts.extend([Part::Text(body[taken..start].to_owned()), Part::Shell(command.trim().to_owned())]);
            taken = body.len() - rest.len();
        }
    }
    parts.push(Part::Text(body[taken..].to_owned()));
    parts.retain(|part| *part != Part::Text(String::new()));
    parts
}

/// The fences that quote Markdown. A skill about writing skills has commands in them that are not meant to run.
fn examples(body: &str) -> Vec<Range<usize>> {
    if !body.contains("!`") && !body.contains("`!") {
        return Vec::new();
    }
    let quoting = |(event, range)| match event {
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) if matches!(&*language, "markdown" | "md") => {
            Some(range)
        }
        _ => None,
    };
    Parser::new(body).into_offset_iter().filter_map(quoting).collect()
}

pub fn fill(template: &[Part], arguments: &str, names: &[String], variables: &[(String, String)]) -> Vec<Part> {
    // Only quotes are special: `#12` is no comment, a backslash is itself, and a lone apostrophe is prose.
    let escaped = arguments.replace('#', "\u{1}").replace('\\', "\u{2}");
    let words = match shlex::split(&escaped) {
        Some(words) => words.iter().map(|word| word.replace('\u{1}', "#").replace('\u{2}', "\\")).collect(),
        None => arguments.split_whitespace().map(str::to_owned).collect(),
    };
    let mut values = Values { arguments, words, names, variables, used: false };
    let fill = |part: &Part| match part {
        Part::Text(text) => Part::Text(values.fill(text, false)),
        Part::Shell(command) => Part::Shell(values.fill(command, true)),
    };
    let mut parts: Vec<_> = template.iter().map(fill).collect();
    if !values.used && !arguments.is_empty() {
        parts.push(Part::Text(format!("\n\nARGUMENTS: {arguments}")));
    }
    parts
}

struct Values<'a> {
    arguments: &'a str,
    words: Vec<String>,
    names: &'a [String],
    variables: &'a [(String, String)],
    /// Some placeholder took an argument.
    used: bool,
}

enum Filling<'a> {
    AllArguments,
    Argument(&'a str),
    Variable(&'a str),
}

impl Values<'_> {
    fn fill(&mut self, template: &str, shell: bool) -> String {
        let mut filled = String::new();
        let mut quoting = Quoting::default();
        let mut assignments = Vec::new();
        let own = template.replace("${CLAUDE_", "");
        let intricate = INTRICATE.iter().any(|syntax| own.contains(syntax));
        let (mut rest, mut used) = (template, false);
        while let Some(character) = rest.chars().next() {
            rest = &rest[character.len_utf8()..];
            let placeholder =
                (character == '$' && !(shell && quoting.escaped)).then(|| self.placeholder(rest)).flatten();
            let Some((filling, after)) = placeholder else {
                quoting.read(character, filled.ends_with('$'));
                filled.push(character);
                continue;
            };
            rest = after;
            used |= !matches!(filling, Filling::Variable(_));
            let words = match filling {
                Filling::AllArguments if shell && quoting.mark.is_none() => {
                    self.words.iter().map(String::as_str).collect()
                }
                Filling::AllArguments => vec![self.arguments],
                Filling::Argument(value) | Filling::Variable(value) => vec![value],
            };
            let write = |word: &str| {
                if !shell || word.chars().all(|c| c.is_alphanumeric() || "-_./:=@+,".contains(c)) {
                    return word.to_owned();
                }
                let mut quoted = format!("'{}'", word.replace('\'', r"'\''"));
                // The shell never parses a variable's value, so it stays text even in a here-document.
                if intricate {
                    let name = format!("tine_{}", assignments.len());
                    assignments.push(format!("{name}={quoted}; "));
                    quoted = format!("\"${{{name}}}\"");
                }
                quoting.mark.map_or_else(|| quoted.clone(), |mark| format!("{mark}{quoted}{mark}"))
            };
            filled += &words.into_iter().map(write).collect::<Vec<_>>().join(" ");
        }
        self.used |= used;
        assignments.concat() + &filled
    }

    /// What the text after a `$` stands for, and the text after that.
    fn placeholder<'t>(&self, text: &'t str) -> Option<(Filling<'_>, &'t str)> {
        let word = |index: usize| self.words.get(index).map(String::as_str);
        if let Some(text) = text.strip_prefix('{') {
            let variable = self
                .variables
                .iter()
                .find_map(|(name, value)| Some((value, text.strip_prefix(name.as_str())?.strip_prefix('}')?)));
            return variable.map(|(value, rest)| (Filling::Variable(value), rest));
        }
        let (name, rest) =
            text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len()));
        if name == "ARGUMENTS" {
            let digits =
                rest.strip_prefix('[').map(|rest| rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(0)));
            return Some(match digits.and_then(|(index, rest)| Some((index.parse().ok()?, rest.strip_prefix(']')?))) {
                Some((index, rest)) => (Filling::Argument(word(index).unwrap_or_default()), rest),
                None => (Filling::AllArguments, rest),
            });
        }
        // With no such argument, `$5` stays: it may be a price, or awk's.
        let value = match name.parse() {
            Ok(index) => word(index)?,
            Err(_) => word(self.names.iter().position(|known| known == name)?).unwrap_or_default(),
        };
        Some((Filling::Argument(value), rest))
    }
}

/// Which quotes a position in a command is inside.
#[derive(Default)]
struct Quoting {
    mark: Option<char>,
    escaped: bool,
    /// The quotes around each open parenthesis, since `$(…)` starts afresh.
    outer: Vec<Option<char>>,
}

impl Quoting {
    fn read(&mut self, character: char, after_dollar: bool) {
        match (character, self.mark) {
            _ if self.escaped => self.escaped = false,
            ('\\', None | Some('"')) => self.escaped = true,
            ('"' | '\'', None) => self.mark = Some(character),
            ('(', None) => self.outer.push(None),
            ('(', Some('"')) if after_dollar => self.outer.push(self.mark.take()),
            (')', None) => self.mark = self.outer.pop().flatten(),
            _ if self.mark == Some(character) => self.mark = None,
            _ => {}
        }
    }
}
