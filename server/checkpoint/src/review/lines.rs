//! Hunks as ranges of lines, and how they move when their file is edited. A BOM is no part of a line.

use std::ops::Range;

use tine_text::bom::{self, BOM};

use crate::merge::differences;
use crate::text::{bare_line, bare_lines};

/// These `lines` of the present file stand where `old` stood.
pub struct Replacement {
    pub lines: Range<usize>,
    /// With their line ends.
    pub old: Vec<Vec<u8>>,
    pub numbers: Vec<u32>,
}

/// Which edits become a part of a hunk.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// Those that change its own lines.
    Inside,
    /// Also those next to it. Where lines repeat, a diff may find a hunk's removal one line off.
    Beside,
}

struct Edit {
    old: Range<usize>,
    new: Range<usize>,
}

impl Edit {
    fn growth(&self) -> isize {
        self.new.len() as isize - self.old.len() as isize
    }

    fn meets(&self, hunk: &Range<usize>, reach: Reach) -> bool {
        match reach {
            Reach::Inside => self.old == *hunk || (self.old.start < hunk.end && hunk.start < self.old.end),
            Reach::Beside => self.old.start <= hunk.end && hunk.start <= self.old.end,
        }
    }
}

fn split(bytes: &[u8]) -> Vec<&[u8]> {
    crate::merge::lines(bom::strip_bytes(bytes))
}

fn line_end(bytes: &[u8]) -> Option<&'static [u8]> {
    let first = bytes.iter().position(|byte| *byte == b'\n')?;
    Some(if bytes[..first].ends_with(b"\r") { b"\r\n" } else { b"\n" })
}

pub fn replacements(before: &[u8], after: &[u8]) -> Vec<Replacement> {
    let before = split(before);
    let mut found = Vec::new();
    for (number, (old, lines)) in (0..).zip(differences(&before, &split(after))) {
        let old = before[old].iter().map(|line| line.to_vec()).collect();
        found.push(Replacement { lines, old, numbers: vec![number] });
    }
    found
}

/// `present` with these hunks taken back, and with a BOM if `form` has one.
pub fn take_back(present: &[u8], hunks: &[Replacement], form: &[u8]) -> Vec<u8> {
    let present = split(present);
    let mut bytes = if form.starts_with(BOM.as_bytes()) { BOM.as_bytes().to_vec() } else { Vec::new() };
    let lines = as_it_was(&present, 0..present.len(), hunks);
    for (index, line) in lines.iter().enumerate() {
        bytes.extend(*line);
        // It was the last line once.
        if !line.ends_with(b"\n") && index + 1 < lines.len() {
            bytes.extend(line_end(form).unwrap_or(b"\n"));
        }
    }
    bytes
}

/// The lines in `span`, with the hunks that lie there taken back.
fn as_it_was<'a>(present: &[&'a [u8]], span: Range<usize>, hunks: &'a [Replacement]) -> Vec<&'a [u8]> {
    let mut lines = Vec::new();
    let mut copied = span.start;
    for hunk in hunks {
        lines.extend(&present[copied..hunk.lines.start]);
        lines.extend(hunk.old.iter().map(Vec::as_slice));
        copied = hunk.lines.end;
    }
    lines.extend(&present[copied..span.end]);
    lines
}

/// What leads from `before` to `after`, whatever their line ends.
fn edits(before: &[&[u8]], after: &[&[u8]], reach: Reach) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (old, new) in differences(before, after) {
        if reach == Reach::Inside && old.len() == new.len() {
            // Line by line, so that an edit next to a hunk does not join it along with one inside it.
            edits.extend(old.zip(new).map(|(old, new)| Edit { old: old..old + 1, new: new..new + 1 }));
        } else {
            edits.push(Edit { old, new });
        }
    }
    edits
}

/// Moves the hunks of `before` to their places in `after`. Returns the lines that were written inside them.
pub fn follow(hunks: &mut Vec<Replacement>, before: &[u8], after: &[u8], reach: Reach) -> Vec<Vec<u8>> {
    let old_lines = split(before);
    let new_lines = bare_lines(after);
    let mut edits = edits(&bare_lines(before), &new_lines, reach).into_iter().peekable();
    let mut waiting = std::mem::take(hunks).into_iter().peekable();
    let mut written = Vec::new();
    let mut shift = 0;
    while let Some(first) = waiting.next() {
        let mut span = first.lines.clone();
        while let Some(above) = edits.next_if(|edit| edit.old.end <= span.start && !edit.meets(&span, reach)) {
            shift += above.growth();
        }
        let shift_above = shift;
        // One edit may reach into several hunks, which then become one.
        let mut joined = vec![first];
        let mut is_edited = false;
        loop {
            if let Some(edit) = edits.next_if(|edit| edit.meets(&span, reach)) {
                span = span.start.min(edit.old.start)..span.end.max(edit.old.end);
                shift += edit.growth();
                is_edited = true;
                written.extend(new_lines[edit.new].iter().map(|line| line.to_vec()));
            } else if let Some(next) = waiting.next_if(|next| next.lines.start < span.end) {
                span.end = span.end.max(next.lines.end);
                joined.push(next);
            } else {
                break;
            }
        }
        let mut hunk = Replacement {
            lines: span.start.saturating_add_signed(shift_above)..span.end.saturating_add_signed(shift),
            old: as_it_was(&old_lines, span, &joined).into_iter().map(<[u8]>::to_vec).collect(),
            numbers: joined.iter().flat_map(|hunk| hunk.numbers.clone()).collect(),
        };
        if is_edited {
            hunk.trim(&new_lines);
        }
        if !hunk.lines.is_empty() || !hunk.old.is_empty() {
            hunks.push(hunk);
        }
    }
    if let Some(end) = line_end(after).filter(|end| line_end(before).is_some_and(|old| old != *end)) {
        for line in hunks.iter_mut().flat_map(|hunk| &mut hunk.old).filter(|line| line.ends_with(b"\n")) {
            *line = [bare_line(line), end].concat();
        }
    }
    written.retain(|line| !line.trim_ascii().is_empty());
    written
}

impl Replacement {
    /// Leaves out the lines at either end that are as they were.
    fn trim(&mut self, present: &[&[u8]]) {
        let is_same = |(old, new): &(&Vec<u8>, &&[u8])| bare_line(old) == **new;
        let above = self.old.iter().zip(&present[self.lines.clone()]).take_while(is_same).count();
        self.old.drain(..above);
        self.lines.start += above;
        let below = self.old.iter().rev().zip(present[self.lines.clone()].iter().rev()).take_while(is_same).count();
        self.old.truncate(self.old.len() - below);
        self.lines.end -= below;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every text of up to three lines from three letters.
    fn texts() -> Vec<Vec<u8>> {
        let mut all = vec![Vec::new()];
        for index in 0..13 {
            for line in [b"a\n", b"b\n", b"c\n"] {
                all.push([&all[index][..], line].concat());
            }
        }
        all
    }

    #[test]
    fn hunks_stay_in_order_and_in_the_file_through_any_edit() {
        let texts = texts();
        for (original, written) in texts.iter().flat_map(|one| texts.iter().map(move |other| (one, other))) {
            assert_eq!(take_back(written, &replacements(original, written), written), *original);
            for (edited, reach) in texts.iter().flat_map(|text| [(text, Reach::Inside), (text, Reach::Beside)]) {
                let mut hunks = replacements(original, written);
                follow(&mut hunks, written, edited, reach);
                assert!(hunks.windows(2).all(|pair| pair[0].lines.end <= pair[1].lines.start));
                let reverted = take_back(edited, &hunks, edited);
                if edited == written {
                    assert_eq!(reverted, *original);
                }
            }
        }
    }
}
