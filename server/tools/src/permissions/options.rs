//! Sorts a program's arguments into options and operands, by a list of the options that it is known to take.
//!
//! | In a list | Stands for |
//! |---|---|
//! | `-abc`, `--all` | Options without a value |
//! | `-n=`, `--lines=` | An option with a value, attached or in the next word |
//! | `-U=?`, `--color=?` | An option whose value may be left out, and so must be attached |
//! | `-f<`, `--file<` | An option whose value is a file that the program reads |
//! | `-#` | A number, as in `head -5` |

use super::word::Word;

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    Value,
    AttachedValue,
    File,
}

#[derive(Clone, Debug)]
pub(super) struct Given {
    /// With its dashes.
    pub name: String,
    pub value: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Parsed {
    pub options: Vec<Given>,
    pub operands: Vec<Word>,
    /// How many operands come before a `--`.
    pub separator: Option<usize>,
    /// The files that options name.
    pub files: Vec<Word>,
    /// The words that are options or their values.
    pub texts: Vec<Word>,
    /// Values that follow an operand. On BSD, where options come first, most programs take them for files.
    pub late_values: Vec<Word>,
}

impl Parsed {
    /// Whether one of `names`, which are parted by spaces, was given.
    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|option| is_among(&option.name, names))
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a str> {
        self.options.iter().filter(|option| is_among(&option.name, names)).filter_map(|option| option.value.as_deref())
    }
}

pub(super) fn is_among(name: &str, names: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}

pub(super) fn is_listed(name: &str, list: &str) -> bool {
    look_up(name, &[list]).is_some()
}

fn look_up(name: &str, lists: &[&str]) -> Option<Takes> {
    let mut entries = lists.iter().flat_map(|list| list.split_whitespace());
    entries.find_map(|entry| match entry.strip_prefix(name) {
        Some("") => Some(Takes::Nothing),
        Some("=") => Some(Takes::Value),
        Some("=?") => Some(Takes::AttachedValue),
        Some("<") => Some(Takes::File),
        _ => {
            let is_group = !entry.starts_with("--") && !entry.ends_with(['=', '?', '<']);
            let is_short = name.len() == 2 && name != "--";
            (is_group && is_short && entry[1..].contains(&name[1..])).then_some(Takes::Nothing)
        }
    })
}

/// `None` if an option is in none of the lists. A shortened long option counts as unknown.
pub(super) fn parse(arguments: &[Word], lists: &[&str]) -> Option<Parsed> {
    let mut parser = Parser { parsed: Parsed::default(), rest: arguments.iter() };
    while let Some(word) = parser.rest.next() {
        let text = word.text.as_str();
        if parser.parsed.separator.is_some() || !text.starts_with('-') || text == "-" {
            parser.parsed.operands.push(word.clone());
            continue;
        }
        parser.parsed.texts.push(word.clone());
        if text == "--" {
            parser.parsed.separator = Some(parser.parsed.operands.len());
        } else if text.starts_with("--") {
            let (name, attached) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
            parser.add(name, look_up(name, lists)?, attached)?;
        } else if text[1..].bytes().all(|byte| byte.is_ascii_digit()) && look_up("-#", lists).is_some() {
            parser.add("-#", Takes::AttachedValue, Some(&text[1..]))?;
        } else {
            parser.add_group(&text[1..], lists)?;
        }
    }
    Some(parser.parsed)
}

struct Parser<'a> {
    parsed: Parsed,
    rest: std::slice::Iter<'a, Word>,
}

impl Parser<'_> {
    /// Short options that are run together. The first that takes a value takes the rest of the word.
    fn add_group(&mut self, letters: &str, lists: &[&str]) -> Option<()> {
        for (at, letter) in letters.char_indices() {
            let name = format!("-{letter}");
            let takes = look_up(&name, lists)?;
            if takes != Takes::Nothing {
                let rest = &letters[at + letter.len_utf8()..];
                return self.add(&name, takes, (!rest.is_empty()).then_some(rest));
            }
            self.add(&name, takes, None)?;
        }
        Some(())
    }

    fn add(&mut self, name: &str, takes: Takes, attached: Option<&str>) -> Option<()> {
        let mut value = attached.map(str::to_owned);
        match takes {
            Takes::Nothing if value.is_some() => return None,
            Takes::Value | Takes::File if value.is_none() => {
                if let Some(next) = self.rest.next() {
                    // Another version of the program may want no value here, and would then obey this word.
                    if looks_like_option(&next.text) && name != "-e" {
                        return None;
                    }
                    self.parsed.texts.push(next.clone());
                    if !self.parsed.operands.is_empty() {
                        self.parsed.late_values.push(next.clone());
                    }
                    value = Some(next.text.clone());
                }
            }
            _ => {}
        }
        if takes == Takes::File {
            self.parsed.files.extend(value.as_deref().map(Word::literal));
        }
        self.parsed.options.push(Given { name: name.to_owned(), value });
        Some(())
    }
}

fn looks_like_option(text: &str) -> bool {
    text.strip_prefix('-').is_some_and(|rest| rest.starts_with(|next: char| next == '-' || next.is_alphabetic()))
}
