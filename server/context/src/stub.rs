//! Making room without a model call, by sending less of the tools' output.

use std::sync::Arc;

use tine_model::CallResult;
use tine_store::Entry;
use tine_store::record::{Record, Stub, ToolResult};

use crate::cut::{tails, unanswered};
use crate::{Context, Limits, Piece, Source, estimate, pages};

/// Output smaller than this is not worth a stub.
const SMALLEST: u64 = 120;
/// How much of a command's result its stub keeps.
const LAST_LINES: usize = 3;
const LINE_TOKENS: u64 = 25;
/// Output that fewer tokens follow is still what the conversation is about.
const MOVED_ON: u64 = 1_000;

const COMMANDS: [&str; 2] = ["Bash", "TaskOutput"];
/// Other tools' results, such as a skill, a subagent's report or the user's answer, go on guiding the work.
const READERS: [&str; 5] = ["Read", "Grep", "Glob", "WebFetch", "Recall"];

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

/// What stands in for old output. That of a command keeps how it ended.
fn reminder(piece: &Piece<'_>, result: &ToolResult) -> String {
    let note = format!("[Old output removed. Recall with id {} reads it.]", result.item);
    match piece.source {
        Source::Result(call, _) if COMMANDS.contains(&call.name.as_str()) => {
            format!("{note}\n{}", ending(&result.output.text))
        }
        _ => note,
    }
}

/// The last lines of a command's result, and its exit status even if remarks have pushed that further up.
fn ending(output: &str) -> String {
    let newest_first = || output.lines().rev().filter(|line| line.contains(char::is_alphanumeric));
    let mut lines: Vec<_> = newest_first().take(LAST_LINES).collect();
    let status = newest_first().take(3 * LAST_LINES).find(|line| line.starts_with("Exit code "));
    lines.extend(status.filter(|status| !lines.contains(status)));
    let shorten = |line: &&str| {
        let start = estimate::start(line, LINE_TOKENS);
        if start.len() < line.len() { format!("{start}…") } else { start.to_owned() }
    };
    lines.iter().rev().map(shorten).collect::<Vec<_>>().join("\n")
}

/// A stub for old output, and what it saves.
pub struct Clearable {
    pub stub: Stub,
    /// Unscaled.
    pub saved: u64,
    /// The result's index in the live history.
    pub index: usize,
}

fn clearable(context: &Context<'_>, piece: &Piece<'_>, result: &ToolResult) -> Option<Clearable> {
    if piece.estimate <= SMALLEST {
        return None;
    }
    let text = reminder(piece, result);
    let saved = piece.estimate.saturating_sub(estimate::tokens(&text) + 3 * estimate::BLOCK);
    (saved >= SMALLEST / 3).then(|| Clearable {
        stub: stub(context, piece, result, text),
        saved,
        index: piece.entries - 1,
    })
}

/// The output that the conversation has moved on from, for when there is still room: that of the tools that only
/// look, from before the last finished turn. It is empty unless a new prompt follows such a turn.
pub fn outdated(context: &Context<'_>) -> Vec<Clearable> {
    let live = &context.state.live;
    let is_prompt = |entry: &Arc<Entry>| matches!(entry.record, Record::Prompt(_));
    let unseen = unanswered(context);
    if !live.get(unseen).is_some_and(is_prompt) {
        return Vec::new();
    }
    let last_turn = live[..unseen].iter().rposition(is_prompt).unwrap_or(0);
    let tails = tails(context);
    let is_outdated = |piece: &Piece<'_>| {
        let Source::Result(call, _) = piece.source else { return false };
        let only_looks = COMMANDS.iter().chain(&READERS).any(|name| *name == call.name);
        only_looks && piece.entries <= last_turn && tails[piece.entries] >= MOVED_ON
    };
    let needed = pages::needed(context.state, |index| index >= last_turn || tails[index + 1] < MOVED_ON);
    let outdated = results(context).filter(|(piece, result)| is_outdated(piece) && !needed.contains(&result.item));
    outdated.filter_map(|(piece, result)| clearable(context, piece, result)).collect()
}

/// Short stubs for all old output, if that makes enough room. One large batch breaks the prompt cache once.
pub fn old(context: &Context<'_>, limits: &Limits) -> Option<Vec<Stub>> {
    let (tails, unseen) = (tails(context), unanswered(context));
    let is_old = |index: usize| index < unseen && context.scaled(tails[index]) > limits.tail();
    let needed = pages::needed(context.state, |index| !is_old(index));
    let old = results(context).filter(|(piece, result)| is_old(piece.entries - 1) && !needed.contains(&result.item));
    let old: Vec<_> = old.filter_map(|(piece, result)| clearable(context, piece, result)).collect();
    let saved = old.iter().map(|old| old.saved).sum();
    let stubs: Vec<_> = old.into_iter().map(|old| old.stub).collect();
    (!stubs.is_empty() && context.total().saturating_sub(context.scaled(saved)) <= limits.compacted()).then_some(stubs)
}

/// Shortens the newest results when they alone would fill a small window.
pub fn oversized(context: &Context<'_>, limits: &Limits) -> Vec<Stub> {
    let unseen = unanswered(context);
    let new: Vec<_> = results(context).filter(|(piece, _)| piece.entries > unseen).collect();
    let budget = context.unscaled(limits.share(0.25).min(limits.trigger() / 3));
    let share = estimate::fair_share(new.iter().map(|(piece, _)| piece.estimate).collect(), budget).max(SMALLEST);
    let shorten = |(piece, result): (&Piece<'_>, &ToolResult)| {
        if let Some((text, page)) = pages::shortened(result, share) {
            return stub(context, piece, &ToolResult { page: Some(page), ..result.clone() }, text);
        }
        let note = format!("[Too long for this window. Recall with id {} and an offset reads the rest.]", result.item);
        let text =
            estimate::shorten(&result.output.text, share.saturating_sub(estimate::tokens(&note) + 4 * estimate::BLOCK));
        stub(context, piece, result, format!("{text}\n{note}"))
    };
    new.into_iter().filter(|(piece, _)| piece.estimate > share).map(shorten).collect()
}
