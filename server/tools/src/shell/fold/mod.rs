//! Folding what a run of tests, a build or an install repeats. A line stays unless there is a reason to fold it.

mod line;
mod purpose;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use line::{Kind, shape};
pub(super) use purpose::Purpose;

/// Less is not worth the risk that the model has to ask for the rest.
const MIN_SAVED_BYTES: usize = 1_000;
const MIN_LINES: usize = 30;
/// So many lines of one shape are a repetition, and so many in a row are folded.
const MIN_REPEATS: usize = 6;
/// Lines that stay on each side of a failure or a warning.
const CONTEXT: usize = 2;
/// For so many lines after a failure, what repeats may be its explanation.
const EXPLANATION: usize = 40;
const MAX_EXCERPT_LINE_BYTES: usize = 300;

/// `None` if too little would be saved. The first and the last line of each folded stretch stay.
pub(super) fn fold(text: &str, purpose: Purpose) -> Option<String> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    if purpose == Purpose::Show || lines.len() < MIN_LINES {
        return None;
    }
    let kinds: Vec<Kind> = lines.iter().map(|line| Kind::of(line)).collect();
    let mut foldable: Vec<bool> = kinds.iter().map(|kind| *kind == Kind::Routine).collect();
    if purpose == Purpose::Build {
        for index in repeated(&lines, &kinds) {
            foldable[index] = true;
        }
    }
    for (index, kind) in kinds.iter().enumerate() {
        if matches!(kind, Kind::Failure | Kind::Warning) {
            // The line at the edge stays too, as the end of its stretch.
            foldable[around(index, CONTEXT - 1, lines.len())].fill(false);
        }
    }

    let mut folded = String::new();
    let mut start = 0;
    for stretch in foldable.chunk_by(|one, next| one == next) {
        let part = &lines[start..start + stretch.len()];
        start += part.len();
        if stretch[0] && part.len() >= MIN_REPEATS {
            folded.extend([part[0], &format!("[{} similar lines]\n", part.len() - 2), part[part.len() - 1]]);
        } else {
            folded.extend(part.iter().copied());
        }
    }
    (folded.len() + MIN_SAVED_BYTES <= text.len()).then_some(folded)
}

/// The lines that say nothing known, but have the same shape as many others.
fn repeated(lines: &[&str], kinds: &[Kind]) -> Vec<usize> {
    let mut by_shape: HashMap<Vec<&str>, Vec<usize>> = HashMap::new();
    let mut explained_until = 0;
    for (index, line) in lines.iter().enumerate() {
        match kinds[index] {
            Kind::Failure => explained_until = index + EXPLANATION,
            Kind::Other => {
                let shape = shape(line);
                let is_between_routine =
                    kinds[around(index, 1, lines.len())] == [Kind::Routine, Kind::Other, Kind::Routine];
                // Names and numbers alone are a table, such as one of coverage.
                let has_words = shape.iter().any(|word| *word != "*");
                if is_between_routine || (has_words && index >= explained_until) {
                    by_shape.entry(shape).or_default().push(index);
                }
            }
            _ => {}
        }
    }
    // Lines that start alike are compared, so that `a is down` stands out from `b is up` however often it comes.
    let mut by_start: HashMap<Option<&str>, Vec<usize>> = HashMap::new();
    for (shape, alike) in by_shape.into_iter().filter(|(_, alike)| alike.len() >= MIN_REPEATS) {
        by_start.entry(shape.first().copied()).or_default().extend(alike);
    }
    by_start.into_values().flat_map(|alike| usual(lines, alike)).collect()
}

/// Leaves out the lines that differ where most agree, such as one with `status 500` among many with `status 200`.
fn usual(lines: &[&str], mut alike: Vec<usize>) -> Vec<usize> {
    let columns = |index: usize| lines[index].split_whitespace().enumerate();
    let mut counts: HashMap<(usize, &str), usize> = HashMap::new();
    for value in alike.iter().flat_map(|index| columns(*index)) {
        *counts.entry(value).or_default() += 1;
    }
    counts.retain(|_, count| 2 * *count >= alike.len());
    alike.retain(|index| columns(*index).filter(|value| counts.contains_key(value)).count() == counts.len());
    alike
}

/// For text that is about to be cut out: its failures and then its warnings, with context, in about `room` bytes.
pub(super) fn trouble(text: &str, mut room: usize) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let kinds: Vec<Kind> = lines.iter().map(|line| Kind::of(line)).collect();
    let shortened = |index: usize| crate::output::shorten(lines[index], MAX_EXCERPT_LINE_BYTES) + "\n";
    let mut kept = BTreeSet::new();
    let mut shapes: HashMap<Vec<&str>, usize> = HashMap::new();
    for wanted in [Kind::Failure, Kind::Warning] {
        for index in (0..lines.len()).filter(|index| kinds[*index] == wanted) {
            // One message that comes again and again must not take all the room.
            let seen = shapes.entry(shape(lines[index])).or_default();
            *seen += 1;
            if *seen > MIN_REPEATS || room == 0 {
                continue;
            }
            for near in around(index, CONTEXT, lines.len()) {
                if kept.insert(near) {
                    room = room.saturating_sub(shortened(near).len());
                }
            }
        }
    }
    let mut excerpt = String::new();
    for &index in &kept {
        excerpt.push_str(&shortened(index));
        if !kept.contains(&(index + 1)) {
            excerpt.push_str("[…]\n");
        }
    }
    excerpt
}

fn around(index: usize, distance: usize, length: usize) -> Range<usize> {
    index.saturating_sub(distance)..length.min(index + distance + 1)
}
