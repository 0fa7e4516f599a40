//! The three-way merge of text, which gives what `git merge-file` gives.
//!
//! Where lines repeat, the result depends on which of them a diff pairs up. So this uses `imara-diff`, which pairs them
//! as git does, and not the library that draws Tine's diffs.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

/// One side replaces these lines of the base.
struct Edit<'a> {
    is_mine: bool,
    base: Range<usize>,
    lines: Vec<&'a [u8]>,
}

pub fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|byte| *byte == b'\n').collect()
}

/// Each run of lines in `before` that was replaced, with the run in `after` that replaced it.
pub fn differences<'a>(before: &[&'a [u8]], after: &[&'a [u8]]) -> Vec<(Range<usize>, Range<usize>)> {
    let mut input = InternedInput::default();
    input.update_before(before.iter().copied());
    input.update_after(after.iter().copied());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let indexes = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| (indexes(hunk.before), indexes(hunk.after))).collect()
}

fn edits<'a>(base: &'a [u8], side: &'a [u8], is_mine: bool) -> Vec<Edit<'a>> {
    let side = lines(side);
    let edit = |(base, new): (_, Range<usize>)| Edit { is_mine, base, lines: side[new].to_vec() };
    differences(&lines(base), &side).into_iter().map(edit).collect()
}

/// Makes in `mine` the edit that leads from `base` to `theirs`. True if that needed conflict markers.
pub fn merge(base: &[u8], mine: &[u8], theirs: &[u8], their_name: &str) -> (Vec<u8>, bool) {
    let mut all = edits(base, mine, true);
    all.extend(edits(base, theirs, false));
    all.sort_by_key(|edit| edit.base.start);
    let line_end = if lines(mine).first().is_some_and(|line| line.ends_with(b"\r\n")) { "\r\n" } else { "\n" };
    let base = lines(base);
    let mut merged = Vec::new();
    let mut has_conflict = false;
    let mut copied = 0;
    let mut rest = &all[..];
    while !rest.is_empty() {
        let (count, region) = touching(rest);
        let group;
        (group, rest) = rest.split_at(count);
        merged.extend(base[copied..region.start].concat());
        copied = region.end;
        let [mine, theirs] = [true, false].map(|is_mine| one_side(&base, &region, group, is_mine));
        if group.iter().all(|edit| edit.is_mine) || mine == theirs {
            merged.extend(mine);
        } else if group.iter().all(|edit| !edit.is_mine) {
            merged.extend(theirs);
        } else {
            has_conflict = true;
            let closing = format!(">>>>>>> {their_name}");
            for part in [b"<<<<<<< mine", &mine[..], b"=======", &theirs[..], closing.as_bytes()] {
                merged.extend(part);
                if !part.is_empty() && !part.ends_with(b"\n") {
                    merged.extend(line_end.as_bytes());
                }
            }
        }
    }
    merged.extend(base[copied..].concat());
    (merged, has_conflict)
}

/// Makes in `present` the edit that leads from `before` to `after`. `None` if those lines have changed meanwhile.
pub fn carry_over(before: &str, after: &str, present: &str) -> Option<String> {
    let (merged, has_conflict) = merge(before.as_bytes(), present.as_bytes(), after.as_bytes(), "");
    if has_conflict { None } else { String::from_utf8(merged).ok() }
}

/// How many of the first `edits` have no unchanged line between them, and the lines of the base that they span.
fn touching(edits: &[Edit]) -> (usize, Range<usize>) {
    let mut region = edits[0].base.clone();
    let mut count = 1;
    while let Some(next) = edits.get(count).filter(|next| next.base.start <= region.end) {
        region.end = region.end.max(next.base.end);
        count += 1;
    }
    (count, region)
}

/// The `region` of the base as one side has it.
fn one_side(base: &[&[u8]], region: &Range<usize>, edits: &[Edit], is_mine: bool) -> Vec<u8> {
    let mut text = Vec::new();
    let mut copied = region.start;
    for edit in edits.iter().filter(|edit| edit.is_mine == is_mine) {
        text.extend(base[copied..edit.base.start].concat());
        text.extend(edit.lines.concat());
        copied = edit.base.end;
    }
    text.extend(base[copied..region.end].concat());
    text
}
