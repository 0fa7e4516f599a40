//! Reading a unified diff.

/// A line of a diff, without its sign. Lines are numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line<'a> {
    /// The hunks that follow are this file's.
    File(&'a str),
    Hunk,
    Kept {
        old: usize,
        new: usize,
        text: &'a str,
    },
    Removed {
        old: usize,
        text: &'a str,
    },
    Added {
        new: usize,
        text: &'a str,
    },
}

/// A hunk's heading says how long it is, so a removed line that starts with `--` is never taken for a file's heading.
pub fn lines(diff: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut old = 0..0;
    let mut new = 0..0;
    let mut old_name = "";
    for line in diff.lines() {
        if !old.is_empty() || !new.is_empty() {
            if let Some(text) = line.strip_prefix('-') {
                lines.extend(old.next().map(|old| Line::Removed { old, text }));
            } else if let Some(text) = line.strip_prefix('+') {
                lines.extend(new.next().map(|new| Line::Added { new, text }));
            } else if let Some(text) = line.strip_prefix(' ') {
                lines.extend(old.next().zip(new.next()).map(|(old, new)| Line::Kept { old, new, text }));
            }
        } else if let Some(name) = line.strip_prefix("--- ") {
            old_name = name.strip_prefix("a/").unwrap_or(name);
        } else if let Some(name) = line.strip_prefix("+++ ") {
            let new_name = name.strip_prefix("b/").unwrap_or(name);
            lines.push(Line::File(if name == "/dev/null" { old_name } else { new_name }));
        } else if let Some(ranges) = hunk_ranges(line) {
            (old, new) = ranges;
            lines.push(Line::Hunk);
        }
    }
    lines
}

type Range = std::ops::Range<usize>;

/// From a heading such as `@@ -3,2 +3 @@`.
fn hunk_ranges(line: &str) -> Option<(Range, Range)> {
    let range = |text: &str| {
        let (start, length) = text.split_once(',').unwrap_or((text, "1"));
        let start: usize = start.parse().ok()?;
        Some(start..start.checked_add(length.parse().ok()?)?)
    };
    let (old, rest) = line.strip_prefix("@@ -")?.split_once(" +")?;
    Some((range(old)?, range(rest.split_once(' ')?.0)?))
}

/// How many lines it adds and removes, such as `+3 −1`.
pub fn counts(diff: &str) -> String {
    let lines = lines(diff);
    let added = lines.iter().filter(|line| matches!(line, Line::Added { .. })).count();
    let removed = lines.iter().filter(|line| matches!(line, Line::Removed { .. })).count();
    format!("+{added} −{removed}")
}
