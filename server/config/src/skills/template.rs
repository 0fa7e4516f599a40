//! A skill's body: text, commands whose output belongs in it, and placeholders for its arguments.
//! Commands are found before anything is filled in, so an argument can neither add one nor break out of one.

use std::borrow::Cow;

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
    for (at, _) in body.match_indices('!') {
        if at < taken {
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

pub fn fill(template: &[Part], arguments: &str, names: &[String], variables: &[(String, String)]) -> Vec<Part> {
    // An apostrophe in prose is not a quote.
    let words = shlex::split(&arguments.replace('#', "\0"))
        .map(|words| words.iter().map(|word| word.replace('\0', "#")).collect());
    let words = words.unwrap_or_else(|| arguments.split_whitespace().map(str::to_owned).collect());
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
        let (mut rest, mut quote, mut used) = (template, None, false);
        while let Some(character) = rest.chars().next() {
            rest = &rest[character.len_utf8()..];
            if character == '$'
                && let Some((filling, after)) = self.placeholder(rest)
            {
                used |= !matches!(filling, Filling::Variable(_));
                let value = match filling {
                    Filling::AllArguments => self.arguments,
                    Filling::Argument(value) | Filling::Variable(value) => value,
                };
                filled += &match (shell, quote, filling) {
                    (false, ..) => Cow::from(value),
                    (true, None, Filling::AllArguments) => {
                        self.words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ").into()
                    }
                    (true, None, _) => quoted(value),
                    // Stepping out of the quotes is right whichever kind they are.
                    (true, Some(mark), _) if needs_quotes(value) => format!("{mark}{}{mark}", quoted(value)).into(),
                    (true, Some(_), _) => value.into(),
                };
                rest = after;
                continue;
            }
            filled.push(character);
            match (character, quote) {
                ('\\', None | Some('"')) if shell => {
                    let (escaped, after) = rest.split_at(rest.chars().next().map_or(0, char::len_utf8));
                    filled.push_str(escaped);
                    rest = after;
                }
                ('"' | '\'', None) => quote = Some(character),
                _ if quote == Some(character) => quote = None,
                _ => {}
            }
        }
        self.used |= used;
        filled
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

fn needs_quotes(word: &str) -> bool {
    !word.chars().all(|c| c.is_alphanumeric() || "-_./:=@+,".contains(c))
}

fn quoted(word: &str) -> Cow<'_, str> {
    if needs_quotes(word) { format!("'{}'", word.replace('\'', r"'\''")).into() } else { word.into() }
}
