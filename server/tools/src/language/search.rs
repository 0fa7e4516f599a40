//! Finding files by the names in them. Most language servers look only at open files, so Tine picks which to open.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tine_text::symbols;

use super::source::is_in_word;
use super::{Source, may_show};
use crate::{Workspace, walk};

/// A large project gives a partial list rather than a long wait.
const MAX_TIME: Duration = Duration::from_secs(2);
const MAX_FILE_BYTES: u64 = 512 << 10;
/// Extensions whose files use each other.
const FAMILIES: [&[&str]; 4] = [
    &["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs", "vue", "svelte"],
    &["c", "h", "cc", "cpp", "cxx", "hh", "hpp"],
    &["py", "pyi"],
    &["java", "kt"],
];
/// A file with such a stem is imported by its folder's name.
const INDEX_FILES: [&str; 4] = ["index", "mod", "init", "__init__"];

/// The files that may use code in `changed`, the likeliest first: those in the same language that name the module or
/// one of its symbols.
pub fn users(workspace: &Workspace, changed: &[PathBuf]) -> Vec<PathBuf> {
    let mut names = HashSet::new();
    for path in changed {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let folder = path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let module = if INDEX_FILES.contains(&&*stem) { folder } else { stem };
        names.extend(words(&module).map(str::to_owned));
        let symbols = Source::read(workspace, path).map(|source| source.symbols(path)).unwrap_or_default();
        names.extend(symbols.iter().map(|symbol| own_name(&symbol.name).to_owned()));
    }
    naming(workspace, &names, changed)
}

/// The names of the symbols whose text in `before` is not in the file any more.
pub fn changed_symbols(workspace: &Workspace, path: &Path, before: &Source) -> Vec<String> {
    let now = Source::read(workspace, path).map(|source| source.text).unwrap_or_default();
    let lines = before.lines();
    let mut symbols = before.symbols(path);
    symbols.retain(|symbol| !now.contains(&lines[symbol.line - 1..symbol.last].join("\n")));
    symbols.iter().map(|symbol| own_name(&symbol.name).to_owned()).collect()
}

/// The other files in the languages of `beside` that hold any of `names` as a word, those with the most first.
pub fn naming(workspace: &Workspace, names: &HashSet<String>, beside: &[PathBuf]) -> Vec<PathBuf> {
    if names.is_empty() {
        return Vec::new();
    }
    let is_wanted = |path: &Path| {
        beside.iter().any(|other| is_same_language(path, other)) && beside.iter().all(|other| other != path)
    };
    ranked(workspace, is_wanted, |_, text| {
        words(text).filter(|word| names.contains(*word)).collect::<HashSet<_>>().len()
    })
}

/// The files that define a symbol.
pub(super) fn defining(workspace: &Workspace, name: &str) -> Vec<PathBuf> {
    let dotted = symbols::dotted(name);
    ranked(workspace, symbols::is_code, |path, text| {
        if !text.contains(own_name(&dotted)) {
            return 0;
        }
        symbols::named(&symbols::find(path, &text.lines().collect::<Vec<_>>()), name).len()
    })
}

/// The source files that hold this text in any case, those that hold it most often first.
pub(super) fn holding(workspace: &Workspace, part: &str) -> Vec<PathBuf> {
    let part = part.to_lowercase();
    ranked(workspace, symbols::is_code, |_, text| text.to_lowercase().matches(&part).count())
}

/// `method` of `Class.method`.
pub(super) fn own_name(dotted: &str) -> &str {
    dotted.rsplit('.').next().unwrap_or(dotted)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_in_word(letter)).filter(|word| !word.is_empty())
}

fn is_same_language(one: &Path, other: &Path) -> bool {
    let [one, other] = [one, other].map(|path| path.extension().and_then(|extension| extension.to_str()));
    let Some((one, other)) = one.zip(other) else { return false };
    one == other || FAMILIES.iter().any(|family| family.contains(&one) && family.contains(&other))
}

/// The wanted files that the model may read and whose score is above 0, the highest first. This blocks.
fn ranked(
    workspace: &Workspace,
    is_wanted: impl Fn(&Path) -> bool,
    score: impl Fn(&Path, &str) -> usize,
) -> Vec<PathBuf> {
    let started = Instant::now();
    let unsaved = workspace.unsaved();
    let entries = walk(&workspace.folder, &workspace.folder).build().flatten();
    let mut found = Vec::new();
    for entry in entries.take_while(|_| started.elapsed() < MAX_TIME) {
        let path = entry.path();
        if !is_wanted(path) || !entry.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_FILE_BYTES) {
            continue;
        }
        let is_unsaved = unsaved.iter().any(|open| open == path);
        let text = if is_unsaved { workspace.unsaved_text(path) } else { std::fs::read_to_string(path).ok() };
        let score = text.map_or(0, |text| score(path, &text));
        if score > 0 && may_show(workspace, path) {
            found.push((Reverse(score), path.to_owned()));
        }
    }
    found.sort();
    found.into_iter().map(|(_, path)| path).collect()
}
