//! Making room without a model call, by sending less of the tools' output.

use tine_model::CallResult;
use tine_store::record::{Stub, ToolResult};

use crate::cut::{tails, unanswered};
use crate::{Context, Limits, Piece, Source, estimate};

/// Output smaller than this is not worth a stub.
const SMALLEST: u64 = 120;

fn results<'a>(context: &'a Context<'a>) -> impl Iterator<Item = (&'a Piece<'a>, &'a ToolResult)> {
    context.pieces.iter().filter_map(|piece| match piece.source {
        Source::Result(_, result) if !context.state.carried.pins.contains(&result.item) => Some((piece, result)),
        _ => None,
    })
}

fn stub(context: &Context<'_>, piece: &Piece<'_>, result: &ToolResult, text: String) -> Stub {
    let output =
        CallResult { call: result.output.call.clone(), text, images: Vec::new(), is_error: result.output.is_error };
    let result = ToolResult { output, diff: None, stubbed: true, ..result.clone() };
    Stub { entry: context.state.live[piece.entries - 1].id(), result }
}

/// One-line stubs for all old output, if that makes enough room. One large batch breaks the prompt cache once.
pub fn old(context: &Context<'_>, limits: &Limits) -> Option<Vec<Stub>> {
    let (tails, unseen) = (tails(context), unanswered(context));
    let is_old = |index: usize| index < unseen && context.scaled(tails[index]) > limits.tail();
    let mut saved = 0;
    let mut stubs = Vec::new();
    for (piece, result) in results(context).filter(|(piece, _)| piece.estimate > SMALLEST && is_old(piece.entries - 1))
    {
        let text = format!("[Old output removed. Recall with id {} reads it.]", result.item);
        saved += piece.estimate.saturating_sub(estimate::tokens(&text) + 3 * estimate::BLOCK);
        stubs.push(stub(context, piece, result, text));
    }
    (!stubs.is_empty() && context.total().saturating_sub(context.scaled(saved)) <= limits.compacted()).then_some(stubs)
}

/// Shortens the newest results when they alone would fill a small window.
pub fn oversized(context: &Context<'_>, limits: &Limits) -> Vec<Stub> {
    let unseen = unanswered(context);
    let new: Vec<_> = results(context).filter(|(piece, _)| piece.entries > unseen).collect();
    let budget = context.unscaled(limits.share(0.25).min(limits.trigger() / 3));
    let share = estimate::fair_share(new.iter().map(|(piece, _)| piece.estimate).collect(), budget).max(SMALLEST);
    let shorten = |(piece, result): (&Piece<'_>, &ToolResult)| {
        let note = format!("[Too long for this window. Recall with id {} and an offset reads the rest.]", result.item);
        let text =
            estimate::shorten(&result.output.text, share.saturating_sub(estimate::tokens(&note) + 4 * estimate::BLOCK));
        stub(context, piece, result, format!("{text}\n{note}"))
    };
    new.into_iter().filter(|(piece, _)| piece.estimate > share).map(shorten).collect()
}
