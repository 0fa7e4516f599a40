//! Vim's motions and text objects.

use std::ops::Range;

use ratatui_textarea::CursorMove;
use unicode_segmentation::UnicodeSegmentation;

use crate::chat::input::Input;

/// Where a motion leads, and how much of that an operator takes.
pub enum Reach {
    /// Up to this byte.
    Before(usize),
    /// With the character at this byte.
    Through(usize),
    /// Whole lines, to the one that holds this byte.
    Lines(usize),
    Object(Range<usize>),
}

/// The line that holds this byte, without its end.
pub fn line_at(text: &str, at: usize) -> Range<usize> {
    text[..at].rfind('\n').map_or(0, |end| end + 1)..text[at..].find('\n').map_or(text.len(), |end| at + end)
}

/// One character back, within the line.
pub fn left(text: &str, at: usize) -> usize {
    at - text[line_at(text, at).start..at].graphemes(true).next_back().map_or(0, str::len)
}

/// One character on, within the line.
pub fn right(text: &str, at: usize) -> usize {
    at + text[at..line_at(text, at).end].graphemes(true).next().map_or(0, str::len)
}

pub fn first_letter(text: &str, at: usize) -> usize {
    let line = line_at(text, at);
    line.end - text[line].trim_start().len()
}

/// Whether more keys must follow these.
pub fn is_unfinished(keys: &str) -> bool {
    matches!(keys, "" | "g" | "f" | "F" | "t" | "T" | "i" | "a")
}

/// `None` if the keys are no motion, or it leads nowhere. The cursor stays where it is.
pub fn reach(input: &mut Input, keys: &str, count: usize) -> Option<Reach> {
    let text = input.text();
    let at = input.cursor();
    let line = line_at(&text, at);
    let repeated = |step: &dyn Fn(usize) -> usize| (0..count).fold(at, |at, _| step(at));
    let mut by_words = |step: CursorMove| {
        (0..count).for_each(|_| input.area.move_cursor(step));
        let to = input.cursor();
        input.move_to(at);
        to
    };
    let below = |at: usize| text.len().min(line_at(&text, at).end + 1);
    let behind = |letter| text[line.start..at].rmatch_indices(letter).nth(count - 1).map(|(to, _)| line.start + to);
    let next = right(&text, at);
    let ahead = |letter| text[next..line.end].match_indices(letter).nth(count - 1).map(|(to, _)| next + to);
    Some(match keys.chars().collect::<Vec<_>>()[..] {
        ['h'] => Reach::Before(repeated(&|at| left(&text, at))),
        ['l' | ' '] => Reach::Before(repeated(&|at| right(&text, at))),
        ['0'] => Reach::Before(line.start),
        ['^'] => Reach::Before(first_letter(&text, at)),
        ['$'] => Reach::Before(line.end),
        ['w'] => Reach::Before(by_words(CursorMove::WordForward)),
        ['b'] => Reach::Before(by_words(CursorMove::WordBack)),
        ['e'] => Reach::Through(by_words(CursorMove::WordEnd)),
        ['f', letter] => Reach::Through(ahead(letter)?),
        ['t', letter] => Reach::Through(left(&text, ahead(letter)?)),
        ['F', letter] => Reach::Before(behind(letter)?),
        ['T', letter] => Reach::Before(right(&text, behind(letter)?)),
        ['_'] => Reach::Lines((1..count).fold(at, |at, _| below(at))),
        ['j'] => Reach::Lines(repeated(&below)),
        ['k'] => Reach::Lines(repeated(&|at| line_at(&text, at).start.saturating_sub(1))),
        ['g', 'g'] => Reach::Lines(0),
        ['G'] => Reach::Lines(text.len()),
        [side @ ('i' | 'a'), 'w'] => Reach::Object(word(&text, at, side == 'a')?),
        [side @ ('i' | 'a'), mark] => Reach::Object(enclosed(&text, at, mark, side == 'a')?),
        _ => return None,
    })
}

/// The letters, the spaces or the punctuation around this byte.
fn word(text: &str, at: usize, with_spaces: bool) -> Option<Range<usize>> {
    let class = |letter: char| (letter.is_whitespace(), letter.is_alphanumeric() || letter == '_');
    let own = class(text[at..].chars().next()?);
    let is_alike = |letter: char| letter != '\n' && class(letter) == own;
    let mut after = text[at..].trim_start_matches(is_alike);
    let mut before = text[..at].trim_end_matches(is_alike);
    if with_spaces && after.starts_with(' ') {
        after = after.trim_start_matches(' ');
    } else if with_spaces {
        before = before.trim_end_matches(' ');
    }
    Some(before.len()..text.len() - after.len())
}

/// What lies between the nearest pair of quotes or brackets.
fn enclosed(text: &str, at: usize, mark: char, with_marks: bool) -> Option<Range<usize>> {
    let pairs = [['(', ')'], ['[', ']'], ['{', '}'], ['<', '>'], ['"'; 2], ['\''; 2], ['`'; 2]];
    let [open, close] = pairs.into_iter().find(|pair| pair.contains(&mark))?;
    let start = text[..right(text, at)].rfind(open).or_else(|| Some(at + text[at..].find(open)?))?;
    let mut depth = 0;
    for (offset, letter) in text[start + 1..].char_indices() {
        if letter == close && depth == 0 {
            let end = start + 1 + offset;
            return Some(if with_marks { start..end + 1 } else { start + 1..end });
        }
        depth += i32::from(letter == open) - i32::from(letter == close);
    }
    None
}
