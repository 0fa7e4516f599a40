//! Telling the user what still takes room after a compaction.

use std::cmp::Reverse;

use tine_context::{Context, Source};
use tine_session::text;
use tine_store::State;

use crate::piece_label;

const LARGE_TOKENS: u64 = 2_000;
const NAMED: usize = 5;

/// Lines for the receipt, on the largest items of the compacted `state`.
pub(super) fn large_items(state: &State) -> Vec<String> {
    let context = Context::build(state);
    let mut large = Vec::new();
    for piece in &context.pieces {
        let tokens = context.scaled(piece.estimate);
        if tokens >= LARGE_TOKENS && piece.item.is_some() && !matches!(piece.source, Source::Thinking) {
            large.push((piece, tokens));
        }
    }
    large.sort_by_key(|(_, tokens)| Reverse(*tokens));
    let mut lines = Vec::new();
    for (piece, tokens) in large.into_iter().take(NAMED) {
        let label = text::code(piece_label(piece, state));
        lines.push(format!("{label} is large and was kept: {} tokens. `/drop` frees it.", text::tokens(tokens)));
    }
    lines
}
