//! Finding the long pastes in a prompt. Each is an item of its own, which a compaction frees and `/drop` reaches.
//!
//! A prompt is stored and sent as it was given. Its pastes are told from the shape of its text, so they are the same
//! from every frontend and in every log. In doubt, text counts as typed.

use std::ops::Range;

use tine_protocol::ItemId;
use tine_store::EntryId;

use crate::estimate;

/// A prompt of no more tokens than this has no pastes.
const SHORT_PROMPT: u64 = 2_000;
const SMALLEST_PASTE: u64 = 500;
/// Typed words may touch a paste with no blank line between, so this many tokens at each of its ends count as typed.
const MARGIN: u64 = 200;
/// Nobody types more tokens than this, so such a prompt is a pasted document, with wider margins.
const MOST_TYPED: u64 = 4_000;
const DOCUMENT_MARGIN: u64 = 600;
/// The most that one typed paragraph holds.
const PARAGRAPH_LINES: usize = 20;
const PARAGRAPH_TOKENS: u64 = 1_000;

#[derive(Clone, Debug)]
pub struct Paste<'a> {
    pub item: ItemId,
    pub text: &'a str,
    /// Its first byte in the prompt.
    start: usize,
}

impl Paste<'_> {
    /// What stands in its place where the prompt is given without it.
    pub fn pointer(&self) -> String {
        format!("[A paste is left out here. Recall with id {} reads it.]", self.item)
    }
}

/// The pastes in the text of the prompt `id`, in order.
pub fn find(id: EntryId, text: &str) -> Vec<Paste<'_>> {
    let whole = estimate::tokens(text);
    if whole <= SHORT_PROMPT {
        return Vec::new();
    }
    let size = |range: &Range<usize>| estimate::tokens(&text[range.clone()]);
    let mut ranges: Vec<_> = untyped_runs(text).into_iter().filter_map(|run| inside(text, run, MARGIN)).collect();
    if whole.saturating_sub(ranges.iter().map(size).sum()) > MOST_TYPED {
        ranges = Vec::from_iter(inside(text, 0..text.len(), DOCUMENT_MARGIN));
    }
    let paste = |(index, range): (usize, Range<usize>)| Paste {
        item: id.part(format_args!("paste{index}")),
        start: range.start,
        text: &text[range],
    };
    ranges.into_iter().enumerate().map(paste).collect()
}

/// `text` with some of its pastes, given in order, replaced by what `stand_in` makes of each.
pub fn replace(text: &str, pastes: &[Paste<'_>], stand_in: impl Fn(&Paste<'_>) -> String) -> String {
    let mut replaced = String::new();
    let mut from = 0;
    for paste in pastes {
        replaced.push_str(&text[from..paste.start]);
        replaced.push_str(&stand_in(paste));
        from = paste.start + paste.text.len();
    }
    replaced + &text[from..]
}

/// The stretches between the paragraphs that read as typed.
fn untyped_runs(text: &str) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    let mut is_in_run = false;
    for paragraph in paragraphs(text) {
        let is_pasted = !reads_as_typed(&text[paragraph.clone()]);
        match runs.last_mut() {
            Some(run) if is_pasted && is_in_run => run.end = paragraph.end,
            _ if is_pasted => runs.push(paragraph),
            _ => {}
        }
        is_in_run = is_pasted;
    }
    runs
}

fn paragraphs(text: &str) -> Vec<Range<usize>> {
    let mut paragraphs: Vec<Range<usize>> = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let end = start + line.len();
        match paragraphs.last_mut() {
            _ if line.trim().is_empty() => {}
            Some(paragraph) if paragraph.end == start => paragraph.end = end,
            _ => paragraphs.push(start..end),
        }
        start = end;
    }
    paragraphs
}

/// Short, not indented as code is, and with few of the signs of code.
fn reads_as_typed(paragraph: &str) -> bool {
    if paragraph.lines().count() > PARAGRAPH_LINES || estimate::tokens(paragraph) > PARAGRAPH_TOKENS {
        return false;
    }
    let is_indented = paragraph.lines().any(|line| line.starts_with("    ") || line.starts_with('\t'));
    let signs = paragraph.bytes().filter(|byte| b"{}[]()<>=;|\\".contains(byte)).count();
    !is_indented && signs * 20 <= paragraph.len()
}

/// `run` less `margin` tokens at each end, if enough is left. Where it can, it cuts between lines.
fn inside(text: &str, run: Range<usize>, margin: u64) -> Option<Range<usize>> {
    let whole = &text[run.clone()];
    if estimate::tokens(whole) < SMALLEST_PASTE + 2 * margin {
        return None;
    }
    let start = estimate::start(whole, margin).len();
    let end = whole.len() - estimate::end(whole, margin).len();
    // A line that is cut by a margin may be typed, so the rest of it is kept too, unless that is long.
    let middle = &whole[start..end];
    let rest_of_first = estimate::start(middle, margin / 2).find('\n').map_or(0, |at| at + 1);
    let before_last = estimate::end(middle, margin / 4);
    let start_of_last = before_last.rfind('\n').map_or(0, |at| before_last.len() - at);
    Some(run.start + start + rest_of_first..run.start + end - start_of_last)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(text: &str) -> String {
        replace(text, &find(EntryId(1), text), |_| "<paste>".to_owned())
    }

    fn log() -> String {
        (0..400).map(|n| format!("12:00:{n} worker {n} lost its connection and tries again\n")).collect()
    }

    #[test]
    fn words_before_between_and_after_pastes_are_typed() {
        let code = "def twice(x):\n    return 2 * x\n\n".repeat(300);
        let text = format!("Never touch main.\n{}\nCompare it with this, in 中文.\n\n{code}Why?", log());
        for text in [text.replace('\n', "\r\n"), text] {
            let typed = typed(&text);
            assert!(typed.starts_with("Never touch main.") && typed.ends_with("Why?"), "{typed}");
            assert!(typed.contains("Compare it with this, in 中文."));
            assert_eq!(typed.matches("<paste>").count(), 2);
            assert!(estimate::tokens(&typed) < 1_200);
        }
    }

    #[test]
    fn one_long_line_and_a_long_document_are_pastes() {
        for pasted in ["{\"名\":1},".repeat(3_000), "A sentence of an article.\n\n".repeat(2_000)] {
            let typed = typed(&format!("Look: {pasted} Is it right?"));
            assert!(typed.starts_with("Look: ") && typed.ends_with(" Is it right?"));
            assert!(estimate::tokens(&typed) < 1_500);
        }
    }

    #[test]
    fn long_instructions_are_typed() {
        let text = "Keep every public name as it is, and say what you ran.\n\n".repeat(200);
        assert!(estimate::tokens(&text) > SHORT_PROMPT);
        assert_eq!(typed(&text), text);
    }
}
