//! Making the context fit before a request.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use tine_context::cut::{self, Span};
use tine_context::{Context, Limits, stub};
use tine_session::{Error, Result, text};
use tine_store::record::Record;

use super::summary;
use crate::{Turn, piece_label};

/// After this many failed summaries in a row, a turn goes on without for as long as it fits.
const FAILURES: u32 = 2;

/// How many summaries in a row have failed in a turn.
#[derive(Default)]
struct Failures(AtomicU32);

/// Compacts if the next request would pass the threshold.
pub(crate) async fn fit(turn: &Arc<Turn>) -> Result<()> {
    let (limits, state) = (turn.session.model().limits, turn.session.state());
    let context = Context::build(&state);
    let total = context.total();
    if !limits.auto_compact || total <= limits.trigger() {
        return Ok(());
    }
    let fits = total <= limits.usable();
    let failures = turn.part::<Failures>();
    if context.fixed() > limits.trigger() * 9 / 10 {
        // Compaction cannot get under the threshold, so it waits until there is no other way.
        if total < limits.window * 9 / 10 {
            return Ok(());
        } else if context.fixed() > limits.usable() {
            return Err(too_many_instructions(&context, &limits));
        }
    } else if fits && failures.0.load(Ordering::Relaxed) >= FAILURES {
        return Ok(());
    }
    match shrink(turn, &limits, true).await {
        Ok(_) => failures.0.store(0, Ordering::Relaxed),
        Err(error @ (Error::Failed(_) | Error::Model(_))) if fits => {
            failures.0.fetch_add(1, Ordering::Relaxed);
            turn.session
                .notice(format!("Automatic compaction failed, and the turn goes on without it. {error}"))
                .await?;
        }
        Err(error) => return Err(error),
    }
    Ok(())
}

/// Stubs old output or, if that is not enough, summarizes. False if there was nothing to shrink.
pub(super) async fn shrink(turn: &Arc<Turn>, limits: &Limits, may_send_whole: bool) -> Result<bool> {
    let session = &turn.session;
    let oversized = stub::oversized(&Context::build(&session.state()), limits);
    let shortened = !oversized.is_empty();
    if shortened {
        session.append(Record::Stub(oversized)).await?;
    }
    let state = session.state();
    let context = Context::build(&state);
    if shortened && context.total() <= limits.trigger() {
        return Ok(true);
    } else if let Some(stubs) = stub::old(&context, limits) {
        return session.append(Record::Stub(stubs)).await.map(|()| true);
    } else if cut::range(&context, limits, Span::Automatic).is_err() {
        return Ok(shortened);
    }
    summary::summarize(turn, limits, Span::Automatic, None, may_send_whole).await.map(|_| true)
}

pub(super) fn too_many_instructions(context: &Context<'_>, limits: &Limits) -> Error {
    let largest = context.pieces.iter().filter(|piece| piece.is_fixed()).max_by_key(|piece| piece.estimate);
    let largest =
        largest.map(|piece| (piece_label(piece, context.state), text::tokens(context.scaled(piece.estimate))));
    let (label, size) = largest.unwrap_or_default();
    Error::failed(format!(
        "Instructions and tools alone take {} tokens, too much for a window of {}. The largest is {label} ({size}). \
         Shorten it, drop it in /context, start with --bare, or use a model with a larger window.",
        text::tokens(context.fixed()),
        text::tokens(limits.window),
    ))
}
