//! Diffs and merges of file contents. They work on bytes, so encodings and line ends pass through untouched.

use std::path::Path;
use std::time::Duration;

use similar::{DiffOp, DiffTag, DiffableStr, TextDiff, TextMerge};

use crate::disk::Found;
use crate::{BlobId, Version};

/// Past this, a diff is coarser but still right.
const PATIENCE: Duration = Duration::from_secs(1);

/// One part of a diff.
pub struct Hunk {
    /// Names it for as long as it and its place stay the same.
    pub id: String,
    /// Where it starts in the present file, from 1.
    pub line: usize,
    pub diff: String,
    pub added: u32,
    pub removed: u32,
}

pub fn is_text(found: &Found) -> bool {
    matches!(found.version, Version::File(..) | Version::Absent) && !found.bytes.contains(&0)
}

/// The library's algorithms are large, and are compiled once for each type of input. So all of Tine compares through
/// this function and the next.
#[inline(never)]
pub fn diff<'a>(before: &'a [u8], after: &'a [u8]) -> TextDiff<'a, 'a, [u8]> {
    TextDiff::configure().timeout(PATIENCE).diff_lines(before, after)
}

/// The same for text that is already in lines or words.
#[inline(never)]
pub fn diff_pieces(before: &[&[u8]], after: &[&[u8]]) -> Vec<DiffOp> {
    TextDiff::configure().timeout(PATIENCE).diff_slices(before, after).ops().to_vec()
}

/// Lines added and removed.
pub fn count(before: &Found, after: &Found) -> (u32, u32) {
    if !is_text(before) || !is_text(after) {
        return (0, 0);
    }
    tally(diff(&before.bytes, &after.bytes).ops())
}

fn tally(ops: &[DiffOp]) -> (u32, u32) {
    let changed = ops.iter().filter(|op| op.tag() != DiffTag::Equal);
    changed.fold((0, 0), |sum, op| (sum.0 + op.new_range().len() as u32, sum.1 + op.old_range().len() as u32))
}

pub fn unified(path: &Path, before: &Found, after: &Found) -> String {
    with_heading(path, before, after, &hunks(before, after))
}

pub fn with_heading(path: &Path, before: &Found, after: &Found, hunks: &[Hunk]) -> String {
    let name = |side: &str, found: &Found| match found.version {
        Version::Absent => "/dev/null".to_owned(),
        _ => format!("{side}/{}", path.display()).replace(char::is_control, "?"),
    };
    let mut text = format!("--- {}\n+++ {}\n", name("a", before), name("b", after));
    match (before.version, after.version) {
        (Version::File(a, old), Version::File(b, new)) if a == b => text += &format!("Mode {old:o} becomes {new:o}\n"),
        _ if is_text(before) && is_text(after) => text.extend(hunks.iter().map(|hunk| &*hunk.diff)),
        _ => text += &format!("Was {}, becomes {}\n", describe(before), describe(after)),
    }
    text
}

fn describe(found: &Found) -> String {
    match found.version {
        Version::Absent => "nothing".to_owned(),
        Version::File(..) => format!("a file of {} bytes", found.bytes.len()),
        Version::Link(_) => format!("a link to {:?}", String::from_utf8_lossy(&found.bytes)),
        Version::Folder(_) => "a folder".to_owned(),
        Version::Uncaptured(_) => "something that was not captured".to_owned(),
    }
}

fn hunk_id(diff: &str) -> String {
    format!("{:?}", BlobId::of(diff.as_bytes()))[..8].to_owned()
}

pub fn hunks(before: &Found, after: &Found) -> Vec<Hunk> {
    if !is_text(before) || !is_text(after) {
        return Vec::new();
    }
    let diff = diff(&before.bytes, &after.bytes);
    let unified = diff.unified_diff();
    let hunks = unified.iter_hunks().map(|hunk| {
        let first = hunk.ops().iter().find(|op| op.tag() != DiffTag::Equal);
        let (diff, (added, removed)) = (hunk.to_string(), tally(hunk.ops()));
        Hunk { id: hunk_id(&diff), line: first.map_or(0, |op| op.new_range().start) + 1, diff, added, removed }
    });
    hunks.collect()
}

/// `after` with one hunk taken back.
pub fn without_hunk(before: &[u8], after: &[u8], id: &str) -> Option<Vec<u8>> {
    let diff = diff(before, after);
    let unified = diff.unified_diff();
    let hunk = unified.iter_hunks().find(|hunk| hunk_id(&hunk.to_string()) == id)?;
    let (first, last) = (hunk.ops().first()?, hunk.ops().last()?);
    let head = (0..first.new_range().start).map(|line| diff.new_slice(line));
    let middle = (first.old_range().start..last.old_range().end).map(|line| diff.old_slice(line));
    let tail = (last.new_range().end..diff.new_len()).map(|line| diff.new_slice(line));
    Some(head.chain(middle).chain(tail).flatten().flatten().copied().collect())
}

/// Makes in `mine` the edit that leads from `base` to `theirs`. True if that needed conflict markers.
pub fn merge(base: &[u8], mine: &[u8], theirs: &[u8], their_name: &str) -> std::io::Result<(Vec<u8>, bool)> {
    let mut merge = TextMerge::from_lines(base, mine, theirs);
    if let Some(bytes) = merge.is_conflicted().then(|| merge_neighbours(base, mine, theirs)).flatten() {
        return Ok((bytes, false));
    }
    let mut bytes = Vec::new();
    merge.labels("base", "mine", their_name).to_writer(&mut bytes)?;
    Ok((bytes, merge.is_conflicted()))
}

/// The library, like git, calls edits on neighbouring lines a conflict. After a formatter nearly every line has a
/// changed neighbour, so edits that only touch are merged here. `None` if any two share a line or a gap.
fn merge_neighbours(base: &[u8], mine: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    let base = base.tokenize_lines();
    let mut edits = Vec::new();
    for side in [mine, theirs].map(DiffableStr::tokenize_lines) {
        let mut start = 0;
        for op in diff_pieces(&base, &side) {
            let end = start + op.old_range().len();
            if op.tag() != DiffTag::Equal {
                edits.push((start, end, side[op.new_range()].to_vec()));
            }
            start = end;
        }
    }
    edits.sort();
    edits.dedup();
    if edits.windows(2).any(|pair| pair[1].0 < pair[0].1 || (pair[0].0, pair[0].1) == (pair[1].0, pair[1].1)) {
        return None;
    }
    let (mut lines, mut copied) = (Vec::<&[u8]>::new(), 0);
    for (start, end, new) in edits {
        lines.extend(base[copied..start].iter().chain(&new));
        copied = end;
    }
    lines.extend(&base[copied..]);
    // A last line with no line end must stay last.
    lines.iter().rev().skip(1).all(|line| line.ends_with_newline()).then(|| lines.concat())
}

/// For each line of `after`, the line of `before` that it continues. Line ends do not count.
pub fn line_origins(before: &[u8], after: &[u8]) -> Vec<Option<usize>> {
    fn lines(bytes: &[u8]) -> Vec<&[u8]> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        bytes.split_inclusive(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_end).collect()
    }
    let (before, after) = (lines(before), lines(after));
    let mut origins = vec![None; after.len()];
    for op in diff_pieces(&before, &after) {
        if let DiffOp::Equal { old_index, new_index, len } = op {
            (0..len).for_each(|line| origins[new_index + line] = Some(old_index + line));
        }
    }
    origins
}
