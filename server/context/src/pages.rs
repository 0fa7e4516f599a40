//! What Read returned, as a part of the context: a page may lean on an earlier one, and is only ever cut at its end.

use std::collections::HashSet;

use tine_protocol::ItemId;
use tine_store::State;
use tine_store::record::{Record, ToolResult};
use tine_text::page::{self, Page};
use tine_text::symbols;

use crate::estimate;

/// Sent in the place of a page whose `basis` has left the context.
pub(crate) const BASIS_GONE: &str = "[Removed with the earlier Read that it built on. Read the file again if needed.]";
const MAX_OUTLINE_BYTES: u64 = 1_500;

/// The results in the context, oldest first.
pub fn results(state: &State) -> impl DoubleEndedIterator<Item = &ToolResult> {
    state.live.iter().filter_map(|entry| match &entry.record {
        Record::Result(result) => Some(result),
        _ => None,
    })
}

/// Whether the model sees each line of this page, so that a later one may lean on it.
pub fn is_whole(state: &State, result: &ToolResult) -> bool {
    result.page.is_some() && result.basis.is_none() && !result.stubbed && !state.carried.dropped.contains(&result.item)
}

/// The pages that those which `stay` lean on. They have to stay too.
pub(crate) fn needed(state: &State, stay: impl Fn(usize) -> bool) -> HashSet<&ItemId> {
    let mut needed = HashSet::new();
    for (index, entry) in state.live.iter().enumerate() {
        if let Record::Result(result) = &entry.record
            && !result.stubbed
            && (stay(index) || state.carried.pins.contains(&result.item))
        {
            needed.extend(&result.basis);
        }
    }
    needed
}

/// The start of a page within about `tokens`, and which lines that is. `None` if the result is no page.
pub(crate) fn shortened(result: &ToolResult, tokens: u64) -> Option<(String, Page)> {
    let page = result.page?;
    if result.basis.is_some() {
        let text = format!("[Too long for this window. Read from offset {} with a smaller limit.]", page.first);
        return Some((text, Page { last: page.first.saturating_sub(1), ..page }));
    }
    let (lines, _) = page.split(&result.output.text);
    // A token is about three bytes of an outline, which so takes a twelfth of the room at most.
    let outline_bytes = (tokens / 4).min(MAX_OUTLINE_BYTES);
    let room = tokens.saturating_sub(estimate::tokens(&page.go_on()) + outline_bytes / 2 + 6 * estimate::BLOCK);
    // One line is always kept, so that the next offset is further on.
    let count = estimate::start(&result.output.text, room).matches('\n').count().max(1).min(lines.len());
    let kept = Page { last: page.first.saturating_add(count).saturating_sub(1), ..page };
    let mut found = result.file.as_deref().map(|file| symbols::find(file, &lines)).unwrap_or_default();
    for symbol in &mut found {
        symbol.line += page.first.saturating_sub(1);
    }
    let outline = symbols::further_on(found, kept.last, outline_bytes as usize);
    Some((format!("{}\n{}{outline}", page::numbered(page.first, &lines[..count]), kept.go_on()), kept))
}
