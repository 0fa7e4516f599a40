//! Finds what an Edit means to replace.

use std::ops::Range;

use super::document::Splice;
use super::lookalike;
use crate::output::shorten;

const MAX_SHOWN_LINES: usize = 30;
const MAX_SHOWN_LINE_BYTES: usize = 300;

pub(super) fn find(text: &str, old: &str, new: &str, all: bool) -> Result<Vec<Splice>, String> {
    let old = old.replace("\r\n", "\n");
    let mut found: Vec<Range<usize>> = text.match_indices(&old).map(|(at, _)| at..at + old.len()).collect();
    let is_exact = !found.is_empty();
    if !is_exact {
        found = lookalike::find(text, &old);
    }
    let Some(first) = found.first() else { return reindented(text, &old, new).map(|splice| vec![splice]) };
    let overlaps = || text[text.ceil_char_boundary(first.start + 1)..].contains(&text[first.clone()]);
    if !all && (found.len() > 1 || overlaps()) {
        let lines: Vec<_> = found.iter().take(10).map(|range| line_number(text, range.start).to_string()).collect();
        return Err(format!(
            "old_string occurs {} times (from lines {}). Include more of the text around it, or set replace_all",
            found.len().max(2),
            lines.join(", ")
        ));
    }
    let splice = |range| {
        if is_exact { Splice { range, text: new.to_owned() } } else { lookalike::splice(text, range, &old, new) }
    };
    Ok(found.into_iter().map(splice).collect())
}

pub(super) fn line_number(text: &str, at: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..at]).count() + 1
}

/// Whole lines that differ from `old` only in the blanks around them. The replacement takes the file's indentation.
fn reindented(text: &str, old: &str, new: &str) -> Result<Splice, String> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let wanted: Vec<&str> = old.lines().collect();
    let same = |at: &usize| wanted.iter().zip(&lines[*at..]).all(|(wanted, line)| wanted.trim() == line.trim());
    let found: Vec<usize> = (0..(lines.len() + 1).saturating_sub(wanted.len())).filter(same).take(2).collect();
    let at = match found[..] {
        [at] if !old.trim().is_empty() => at,
        [at, _] => {
            return Err(shown(
                "old_string matches several places, each with other whitespace",
                &lines,
                at..at + wanted.len(),
            ));
        }
        _ => return Err(nearest("old_string", &lines, &wanted)),
    };
    let actual: Vec<&str> = lines[at..at + wanted.len()].iter().map(|line| line.trim_end_matches('\n')).collect();
    let translate = |line: &str| match wanted.iter().position(|wanted| *wanted == line) {
        _ if line.trim().is_empty() => Some(String::new()),
        Some(same) => Some(actual[same].to_owned()),
        None => Some(translate_indent(indent(line), &wanted, &actual)? + line.trim_start_matches([' ', '\t'])),
    };
    let replacement: Option<Vec<String>> = new.replace("\r\n", "\n").split('\n').map(translate).collect();
    let replacement =
        replacement.ok_or_else(|| shown("the whitespace in old_string differs", &lines, at..at + wanted.len()))?;
    let start: usize = lines[..at].iter().map(|line| line.len()).sum();
    let end = start + actual.join("\n").len() + usize::from(old.ends_with('\n'));
    Ok(Splice { range: start..end.min(text.len()), text: replacement.join("\n") })
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The file's form of an indentation that the model wrote, if the matched lines leave no doubt about it.
fn translate_indent(written: &str, wanted: &[&str], actual: &[&str]) -> Option<String> {
    let filled = wanted.iter().zip(actual).filter(|(wanted, _)| !wanted.trim().is_empty());
    let pairs: Vec<(&str, &str)> = filled.map(|(wanted, actual)| (indent(wanted), indent(actual))).collect();
    let mut known = pairs.iter().filter(|(wanted, _)| *wanted == written).map(|(_, actual)| *actual);
    if let Some(first) = known.next() {
        return known.all(|other| other == first).then(|| first.to_owned());
    }
    if pairs.iter().all(|(wanted, actual)| wanted == actual) {
        return Some(written.to_owned());
    }
    let tabs = [2, 3, 4, 8].map(|width| " ".repeat(width));
    let tab = tabs.iter().find(|tab| pairs.iter().all(|(wanted, actual)| wanted.replace(*tab, "\t") == *actual))?;
    Some(written.replace(tab, "\t"))
}

/// Says that `what` was not found, and shows the place that has its longest line that the file has at all.
pub(super) fn nearest(what: &str, lines: &[&str], wanted: &[&str]) -> String {
    let mut anchors: Vec<(usize, &str)> = wanted.iter().map(|line| line.trim()).enumerate().collect();
    anchors.retain(|(_, anchor)| anchor.len() > 3);
    anchors.sort_by_key(|(_, anchor)| std::cmp::Reverse(anchor.len()));
    let plain_lines: Vec<String> = lines.iter().map(|line| lookalike::plain(line)).collect();
    let place = |(offset, anchor): &(usize, &str)| {
        let anchor = lookalike::plain(anchor);
        Some(plain_lines.iter().position(|line| line.contains(&anchor))?.saturating_sub(*offset))
    };
    match anchors.iter().take(MAX_SHOWN_LINES).find_map(place) {
        Some(at) => shown(&format!("{what} was not found"), lines, at..at + wanted.len()),
        None => format!("{what} was not found. The file may have changed: Read it again"),
    }
}

fn shown(problem: &str, lines: &[&str], range: Range<usize>) -> String {
    let shown = lines.iter().enumerate().skip(range.start).take(range.len().min(MAX_SHOWN_LINES));
    let row = |(at, line): (usize, &&str)| {
        format!("{}: {}\n", at + 1, shorten(line.trim_end_matches('\n'), MAX_SHOWN_LINE_BYTES).replace('\t', "→"))
    };
    format!("{problem}. The nearest text, with → for a tab:\n{}Copy it exactly", shown.map(row).collect::<String>())
}
