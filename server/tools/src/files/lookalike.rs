//! Text and names that look the same and are not: curly quotes, odd spaces, accents that are composed or not.
//! A model often writes the plain form of what it read.

use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use similar::DiffTag;
use unicode_normalization::char::decompose_canonical;

use super::document::Splice;
use crate::Workspace;
use crate::output::shorten;

/// How many names of one folder are compared with a missing one.
const MAX_NAMES: usize = 100_000;
const MAX_QUOTED_BYTES: usize = 500;

/// The form that `text` shares with all that looks like it.
pub(crate) fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    text.chars().for_each(|letter| plain_letters(letter, |part| plain.push(part)));
    plain
}

fn plain_letters(letter: char, mut emit: impl FnMut(char)) {
    match letter {
        '\u{2018}'..='\u{201b}' | '\u{2bc}' => emit('\''),
        '\u{201c}'..='\u{201f}' => emit('"'),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => emit('-'),
        '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}' => emit(' '),
        '\u{2026}' => "...".chars().for_each(emit),
        _ => decompose_canonical(letter, emit),
    }
}

/// Where `text` has something that looks like `old`.
pub(super) fn find(text: &str, old: &str) -> Vec<Range<usize>> {
    let old = plain(old);
    let mut found = Vec::new();
    let mut at = 0;
    let mut plain_at = 0;
    for (plain_start, _) in plain(text).match_indices(&old) {
        let Some(start) = advance(text, at, plain_start - plain_at) else { continue };
        at = start;
        plain_at = plain_start;
        found.extend(advance(text, start, old.len()).map(|end| start..end));
    }
    found
}

/// The offset in `text` that lies so many bytes of plain form after `from`. `None` if that is inside a letter.
fn advance(text: &str, from: usize, plain_bytes: usize) -> Option<usize> {
    let mut passed = 0;
    let mut at = from;
    while passed < plain_bytes {
        let letter = text[at..].chars().next()?;
        plain_letters(letter, |part| passed += part.len_utf8());
        at += letter.len_utf8();
    }
    (passed == plain_bytes).then_some(at)
}

/// Changes a range that looks like `old` as `old` changes to `new`. What the two share keeps the file's own letters.
pub(super) fn splice(text: &str, range: Range<usize>, old: &str, new: &str) -> Splice {
    let [before, after] = [old, new].map(|text| text.split_inclusive(|_| true).collect::<Vec<_>>());
    let [before_bytes, after_bytes] =
        [&before, &after].map(|letters| letters.iter().map(|letter| letter.as_bytes()).collect::<Vec<_>>());
    // Each piece is a part of `old`, and what it becomes.
    let mut pieces: Vec<(String, String)> = Vec::new();
    for change in tine_checkpoint::diff_pieces(&before_bytes, &after_bytes) {
        match change.as_tag_tuple() {
            (DiffTag::Equal, same, _) => {
                pieces.extend(before[same].iter().map(|&letter| (letter.into(), letter.into())))
            }
            (_, removed, added) => pieces.push((before[removed].concat(), after[added].concat())),
        }
    }
    let mut replacement = String::new();
    let mut at = range.start;
    let mut was = String::new();
    let mut becomes = String::new();
    for (old_piece, new_piece) in pieces {
        was.push_str(&old_piece);
        becomes.push_str(&new_piece);
        // One letter of the file, such as `…`, can span several pieces.
        let Some(end) = advance(text, at, plain(&was).len()) else { continue };
        replacement.push_str(if was == becomes { &text[at..end] } else { &becomes });
        at = end;
        was.clear();
        becomes.clear();
    }
    Splice { range, text: replacement }
}

/// What the model has to know if the text that `splice` replaces only looks like `old`.
pub(super) fn note(text: &str, splice: &Splice, old: &str) -> Option<String> {
    let found = &text[splice.range.clone()];
    let old = old.replace("\r\n", "\n");
    if found == old || plain(found) != plain(&old) {
        return None;
    }
    Some(format!(
        " old_string matched only by look: the file has other quotes, dashes, spaces or accents. It keeps them where \
         nothing changed, and the new text is as you wrote it. Check that they fit together:\n{}",
        shorten(&splice.text, MAX_QUOTED_BYTES)
    ))
}

/// The existing path that looks like `path`, in the same letter case.
pub fn find_lookalike(path: &Path) -> Option<PathBuf> {
    similar_path(path, plain)
}

/// Names are compared by what `form` makes of them.
fn similar_path(path: &Path, form: fn(&str) -> String) -> Option<PathBuf> {
    let mut real = PathBuf::new();
    for component in path.components() {
        let next = real.join(component);
        real = match component {
            Component::Normal(name) if !next.exists() => similar_entry(&real, name.to_str()?, form)?,
            _ => next,
        };
    }
    Some(real)
}

/// For a path that does not exist: a sentence that names the one which looks like it, if there is one.
pub(crate) fn real_name(path: &Path, workspace: &Workspace) -> Option<String> {
    let real = similar_path(path, |name| plain(name).to_lowercase())?;
    if real == path || workspace.policy.denies_read(&real) {
        return None;
    }
    let label = workspace.label(&real);
    if label.is_ascii() {
        return Some(format!("There is {label}"));
    }
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    let escaped: String = label.encode_utf16().map(escape).collect();
    Some(format!("There is {label}, which in JSON is \"{escaped}\""))
}

fn similar_entry(folder: &Path, name: &str, form: fn(&str) -> String) -> Option<PathBuf> {
    let wanted = form(name);
    let entries = folder.read_dir().ok()?.flatten().take(MAX_NAMES);
    let similar = entries.filter(|entry| entry.file_name().to_str().is_some_and(|name| form(name) == wanted));
    similar.map(|entry| entry.path()).min()
}
