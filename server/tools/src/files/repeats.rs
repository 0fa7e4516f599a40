//! A page of a file, without the lines that an earlier page has shown.

use similar::DiffTag;
use tine_text::page::{Page, numbered};

/// How many unchanged lines stay on each side of a change.
const CONTEXT: usize = 2;
/// Fewer lines are repeated, since the note in their place would save little.
const MIN_LEFT_OUT: usize = 5;

/// The `text` of `page`, with a note in the place of each long run of lines that the `earlier` page has too.
pub fn without_repeats(earlier: Page, earlier_text: &str, page: Page, text: &str) -> String {
    let (old, _) = earlier.split(earlier_text);
    let (new, notes) = page.split(text);
    let [before, after] = [&old, &new].map(|lines| lines.iter().map(|line| line.as_bytes()).collect::<Vec<_>>());
    let steps = tine_checkpoint::diff_pieces(&before, &after);

    let total = page.total.map(|total| format!(" of {total}")).unwrap_or_default();
    let mut rows = vec![format!(
        "[Lines {}-{}{total}, compared with the last Read that showed {}-{} in full.]",
        page.first, page.last, earlier.first, earlier.last
    )];
    // The index of the first new line that has no row yet.
    let mut next = 0;
    for (index, step) in steps.iter().enumerate() {
        let (tag, old_range, new_range) = step.as_tag_tuple();
        let start = new_range.start + if index == 0 { 0 } else { CONTEXT };
        let end = new_range.end.saturating_sub(if index + 1 == steps.len() { 0 } else { CONTEXT });
        // A cut line may have changed in the part that neither page shows.
        if tag != DiffTag::Equal || end < start + MIN_LEFT_OUT || page.has_cut_line {
            continue;
        }
        if next < start {
            rows.push(numbered(page.first + next, &new[next..start]));
        }
        let first = page.first + start;
        let former = earlier.first + old_range.start + (start - new_range.start);
        let moved = if former == first { String::new() } else { format!(", from line {former} there") };
        rows.push(format!("[{first}-{} unchanged{moved}]", page.first + end - 1));
        next = end;
    }
    if next < new.len() {
        rows.push(numbered(page.first + next, &new[next..]));
    }
    rows.extend(notes.into_iter().map(str::to_owned));
    rows.join("\n")
}
