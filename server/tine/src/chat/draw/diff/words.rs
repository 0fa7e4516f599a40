//! Which words changed, when some lines were replaced by others.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};
use unicode_segmentation::UnicodeSegmentation;

use super::parse::{Code, Side};

/// Larger replacements are not compared.
const MAX_WORDS: usize = 1_500;

/// A stretch of one of the lines.
pub struct Stretch {
    pub row: usize,
    pub bytes: Range<usize>,
}

pub fn changed(rows: &[&Code]) -> Vec<Stretch> {
    let indices: Vec<_> = (0..rows.len()).collect();
    let is_change = |row: &usize| rows[*row].side != Side::Both;
    indices.chunk_by(|one, next| is_change(one) && is_change(next)).flat_map(|run| compare(rows, run)).collect()
}

fn compare(rows: &[&Code], run: &[usize]) -> Vec<Stretch> {
    let words_of = |side: Side| -> Vec<Stretch> {
        run.iter().filter(|row| rows[**row].side == side).flat_map(|row| words(*row, &rows[*row].text)).collect()
    };
    let old = words_of(Side::Removed);
    let new = words_of(Side::Added);
    let fewer = old.len().min(new.len());
    if fewer == 0 || old.len().max(new.len()) > MAX_WORDS {
        return Vec::new();
    }
    let texts =
        |words: &[Stretch]| words.iter().map(|word| &rows[word.row].text[word.bytes.clone()]).collect::<Vec<_>>();
    let steps = capture_diff_slices(Algorithm::Myers, &texts(&old), &texts(&new));
    let (same, different): (Vec<_>, Vec<_>) = steps.into_iter().partition(|step| step.tag() == DiffTag::Equal);
    // In lines that have little in common, marks would only be noise.
    if same.iter().map(|step| step.old_range().len()).sum::<usize>() * 2 < fewer {
        return Vec::new();
    }
    let changed = different.iter().flat_map(|step| [&old[step.old_range()], &new[step.new_range()]]);
    let in_one_row = changed.flat_map(|words| words.chunk_by(|one, next| one.row == next.row));
    in_one_row
        .map(|words| Stretch { row: words[0].row, bytes: words[0].bytes.start..words[words.len() - 1].bytes.end })
        .collect()
}

/// Names and numbers are words, and so is each other character but a space.
fn words(row: usize, text: &str) -> Vec<Stretch> {
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let mut words: Vec<Stretch> = Vec::new();
    for (at, letter) in text.grapheme_indices(true).filter(|(_, letter)| *letter != " ") {
        let end = at + letter.len();
        match words.last_mut() {
            Some(word) if letter.starts_with(is_in_name) && text[..at].ends_with(is_in_name) => word.bytes.end = end,
            _ => words.push(Stretch { row, bytes: at..end }),
        }
    }
    words
}
