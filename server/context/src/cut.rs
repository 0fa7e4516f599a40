//! Choosing the part of the history that a summary replaces.

use std::ops::Range;

use tine_store::EntryId;
use tine_store::record::Record;

use crate::{Context, Limits, Source};

/// The user compacts to make room, so only this much of the last exchange stays, or a tenth of a longer history.
const ASKED_TAIL: u64 = 2_500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    /// All but the newest tokens.
    Automatic,
    /// All but the last exchange, or all but its end if it is large.
    Asked,
    /// This prompt and all after it.
    From(EntryId),
    /// All before this prompt.
    UpTo(EntryId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoCut {
    #[error("There is nothing to summarize yet.")]
    Empty,
    #[error("That prompt is already part of a summary. Pick a later one, or first undo that with `/uncompact`.")]
    Summarized,
}

/// The estimate of `live[index..]`, less the fixed part, for each index up to and with its length.
pub(crate) fn tails(context: &Context<'_>) -> Vec<u64> {
    let mut tails = vec![0; context.state.live.len() + 1];
    for piece in context.pieces.iter().filter(|piece| !piece.is_fixed()) {
        tails[piece.entries - 1] += piece.estimate;
    }
    for index in (1..tails.len()).rev() {
        tails[index - 1] += tails[index];
    }
    tails
}

/// Where the history may be cut: a prompt or a reply never stands between a call and its result.
fn boundaries(context: &Context<'_>) -> impl DoubleEndedIterator<Item = usize> {
    let live = context.state.live.iter().enumerate();
    live.filter(|(_, entry)| matches!(entry.record, Record::Prompt(_) | Record::Reply(_))).map(|(index, _)| index)
}

/// The start of what the model has yet to see: the last calls with their results, or the newest prompts.
pub(crate) fn unanswered(context: &Context<'_>) -> usize {
    let live = &context.state.live;
    let mut start = live.len();
    for index in boundaries(context).rev() {
        match &live[index].record {
            Record::Reply(reply) if reply.message.calls().next().is_some() => return index,
            Record::Reply(_) => break,
            _ => start = index,
        }
    }
    start
}

/// The indices of the live history to summarize.
pub fn range(context: &Context<'_>, limits: &Limits, span: Span) -> Result<Range<usize>, NoCut> {
    let live = &context.state.live;
    let position = |id| live.iter().position(|entry| entry.id() == id).ok_or(NoCut::Summarized);
    let tails = tails(context);
    let range = match span {
        Span::From(id) => position(id)?..live.len(),
        Span::UpTo(id) => 0..position(id)?,
        Span::Automatic | Span::Asked => 0..tail_start(context, limits, span, &tails),
    };
    if tails[range.start] == tails[range.end] { Err(NoCut::Empty) } else { Ok(range) }
}

/// The estimate of all that the user typed, in prompts and carried through earlier compactions.
fn typed(context: &Context<'_>) -> u64 {
    let prompts = context.pieces.iter().filter(|piece| matches!(piece.source, Source::Prompt(_)));
    let mut total: u64 = prompts.map(|piece| piece.estimate).sum();
    for entry in &context.state.live {
        if let Record::Compaction(compaction) = &entry.record {
            total += compaction.typed.iter().map(|typed| crate::estimate::tokens(&typed.text)).sum::<u64>();
        }
    }
    total
}

fn tail_start(context: &Context<'_>, limits: &Limits, span: Span, tails: &[u64]) -> usize {
    let live = &context.state.live;
    let carried = context.fixed() + limits.summary() + context.scaled(typed(context)).min(limits.typed());
    // When the provider counts far more than the estimate explains, its count decides what is kept.
    let weight = (context.total() as f64 / context.estimate().max(1) as f64).max(context.scale());
    let fits = |index: usize, budget: u64| tails[index] as f64 * weight <= budget as f64;
    let mut budget = limits.tail().min(limits.compacted().saturating_sub(carried));
    if span == Span::Asked {
        budget = budget.min(ASKED_TAIL.max(context.scaled(tails[0]) / 10));
    }
    let last_prompt = live.iter().rposition(|entry| matches!(entry.record, Record::Prompt(_))).unwrap_or(0);
    let earliest = if span == Span::Asked { last_prompt } else { 0 };
    let worth_it = |index: usize| tails[index] < tails[0];
    let start = boundaries(context).find(|&index| index >= earliest && worth_it(index) && fits(index, budget));
    let start = start.unwrap_or(live.len());
    // What the model has not seen is kept whole if at all possible, or it would ask for it again.
    let unseen = unanswered(context);
    let room = (limits.trigger() * 9 / 10).saturating_sub(context.fixed() + limits.summary());
    if span == Span::Automatic && unseen < start && worth_it(unseen) && fits(unseen, room) { unseen } else { start }
}
