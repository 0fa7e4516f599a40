//! The patterns of one folder's ignore files. They are compiled only when a name has to be judged.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::key_of;

/// Compiled patterns are dropped when there are this many sets.
const MAX_COMPILED: usize = 4096;

/// Git knows these names inside brackets, and the `ignore` crate does not.
const CLASSES: [(&str, &str); 9] = [
    ("[:alnum:]", "a-zA-Z0-9"),
    ("[:alpha:]", "a-zA-Z"),
    ("[:blank:]", " \t"),
    ("[:digit:]", "0-9"),
    ("[:lower:]", "a-z"),
    ("[:punct:]", ":-@!-/[-`{-~"),
    ("[:space:]", " \t-\r"),
    ("[:upper:]", "A-Z"),
    ("[:xdigit:]", "0-9a-fA-F"),
];

/// Keeps compiled patterns between walks.
#[derive(Default)]
pub struct Compiled(Mutex<HashMap<u64, Arc<Patterns>>>);

impl Compiled {
    pub(crate) fn get(&self, folder: &Path, text: String, ignores_case: bool) -> Arc<Patterns> {
        let key = key_of((folder, &text, ignores_case));
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if all.len() >= MAX_COMPILED {
            all.clear();
        }
        let new =
            || Arc::new(Patterns { key, folder: folder.to_owned(), text, ignores_case, matcher: OnceLock::new() });
        all.entry(key).or_insert_with(new).clone()
    }
}

pub(crate) struct Patterns {
    pub key: u64,
    pub folder: PathBuf,
    text: String,
    ignores_case: bool,
    matcher: OnceLock<Gitignore>,
}

impl Patterns {
    pub fn matcher(&self) -> &Gitignore {
        self.matcher.get_or_init(|| self.compile().unwrap_or_else(|_| Gitignore::empty()))
    }

    fn compile(&self) -> Result<Gitignore, ignore::Error> {
        let mut builder = GitignoreBuilder::new(&self.folder);
        builder.case_insensitive(self.ignores_case)?.allow_unclosed_class(false);
        // As in git, a pattern that cannot be read ignores nothing.
        for line in self.text.lines() {
            if let Err(error) = builder.add_line(None, &translate(line)) {
                tracing::debug!(%error, "passing over an ignore pattern");
            }
        }
        builder.build()
    }
}

/// Git's pattern as the `ignore` crate must be given it: there, braces would list alternatives.
fn translate(pattern: &str) -> String {
    let mut translated = String::with_capacity(pattern.len());
    let mut rest = pattern;
    let mut in_brackets = false;
    while let Some(letter) = rest.chars().next() {
        if in_brackets && let Some((name, members)) = CLASSES.iter().find(|(name, _)| rest.starts_with(name)) {
            translated.push_str(members);
            rest = &rest[name.len()..];
            continue;
        }
        let mut taken = letter.len_utf8();
        match letter {
            '\\' => taken += rest[1..].chars().next().map_or(0, char::len_utf8),
            '[' => in_brackets = true,
            ']' => in_brackets = false,
            '{' | '}' if !in_brackets => translated.push('\\'),
            _ => {}
        }
        translated.push_str(&rest[..taken]);
        rest = &rest[taken..];
    }
    translated
}
