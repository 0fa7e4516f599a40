//! Making the context fit before a request, and again when the endpoint says that it did not.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use tine_context::cut::{self, Span};
use tine_context::{Context, Limits, stub};
use tine_model::{Block, ErrorKind, Message, Role};
use tine_store::record::Record;

use super::{compact, report};
use crate::models::{self, Terms};
use crate::{Error, Result, Turn, text};

/// How often one request is shrunk and sent again.
const RECOVERIES: u32 = 5;
/// After this many failed summaries in a row, a turn goes on without for as long as it fits.
const FAILURES: u32 = 2;
/// No endpoint's limit is below this, so a smaller request was refused for another reason.
const SMALLEST_LIMIT: u64 = 3_500;

#[derive(Default)]
pub(crate) struct TurnState {
    failures: AtomicU32,
}

/// Compacts if the next request would pass the threshold.
pub(crate) async fn fit(turn: &Arc<Turn>) -> Result<()> {
    let (limits, state) = (turn.session.terms().limits, turn.session.state());
    let context = Context::build(&state);
    let total = context.total();
    if !limits.auto_compact || total <= limits.trigger() {
        return Ok(());
    }
    let (fits, failures) = (total <= limits.usable(), &turn.context.failures);
    if context.fixed() > limits.trigger() * 9 / 10 {
        // Compaction cannot get under the threshold, so it waits until there is no other way.
        if total < limits.window * 9 / 10 {
            return Ok(());
        } else if context.fixed() > limits.usable() {
            return Err(too_many_instructions(&context, &limits));
        }
    } else if fits && failures.load(Ordering::Relaxed) >= FAILURES {
        return Ok(());
    }
    match shrink(turn, &limits, true).await {
        Ok(_) => failures.store(0, Ordering::Relaxed),
        Err(error @ (Error::Failed(_) | Error::Model(_))) if fits => {
            failures.fetch_add(1, Ordering::Relaxed);
            turn.session.notice(format!("Automatic compaction failed, and the turn goes on without it. {error}"))?;
        }
        Err(error) => return Err(error),
    }
    Ok(())
}

/// Stubs old output or, if that is not enough, summarizes. False if there was nothing to shrink.
async fn shrink(turn: &Arc<Turn>, limits: &Limits, may_send_whole: bool) -> Result<bool> {
    let session = &turn.session;
    let oversized = stub::oversized(&Context::build(&session.state()), limits);
    let shortened = !oversized.is_empty();
    if shortened {
        session.append(Record::Stub(oversized))?;
    }
    let state = session.state();
    let context = Context::build(&state);
    if shortened && context.total() <= limits.trigger() {
        return Ok(true);
    } else if let Some(stubs) = stub::old(&context, limits) {
        return session.append(Record::Stub(stubs)).map(|_| true);
    } else if cut::range(&context, limits, Span::Automatic).is_err() {
        return Ok(shortened);
    }
    compact::summarize(turn, limits, Span::Automatic, None, may_send_whole).await.map(|_| true)
}

fn too_many_instructions(context: &Context<'_>, limits: &Limits) -> Error {
    let largest = context.pieces.iter().filter(|piece| piece.is_fixed()).max_by_key(|piece| piece.estimate);
    let largest =
        largest.map(|piece| (report::label(piece, context.state), text::tokens(context.scaled(piece.estimate))));
    let (label, size) = largest.unwrap_or_default();
    Error::failed(format!(
        "Instructions and tools alone take {} tokens, too much for a window of {}. The largest is {label} ({size}). \
         Shorten it, drop it in /context, start with --bare, or use a model with a larger window.",
        text::tokens(context.fixed()),
        text::tokens(limits.window),
    ))
}

/// The attempts to get one request past an endpoint that finds it too large.
#[derive(Default)]
pub(crate) struct Overflow {
    attempts: u32,
    /// The endpoint's limit, as far as it is known. It is believed only once a request within it has passed.
    lesson: Option<u64>,
}

impl Overflow {
    /// Shrinks the context if `error` was about its size. Otherwise, or when that cannot help, returns an error.
    pub async fn recover(&mut self, turn: &Arc<Turn>, error: tine_model::Error) -> Result<()> {
        let (state, limits) = (turn.session.state(), turn.session.terms().limits);
        let context = Context::build(&state);
        let total = context.total();
        let (limit, sent) = match error.kind {
            _ if self.attempts >= RECOVERIES || !limits.auto_compact => return Err(error.into()),
            ErrorKind::Overflow { limit, sent } => (limit.filter(|&limit| limit > 0), sent),
            ErrorKind::Rejected if total > SMALLEST_LIMIT && tiny_request_passes(turn).await? => (None, None),
            _ => return Err(error.into()),
        };
        self.attempts += 1;
        // With no figure from the endpoint, its limit lies between the last request that passed and this one.
        let passed = state.anchor.map_or(0, |anchor| anchor.tokens);
        let lesson = limit.unwrap_or_else(|| passed.clamp(total * 6 / 10, total * 9 / 10));
        // The endpoint's own count shows how far off the estimate was.
        let believed = sent
            .filter(|&sent| sent > total)
            .map_or(lesson, |sent| (lesson as f64 * total as f64 / sent as f64) as u64);
        let tight = Limits { window: believed.min(limits.window).min(total), ..limits };
        if context.fixed() >= tight.window {
            return Err(if limit.is_some() {
                too_many_instructions(&context, &Limits { window: lesson, ..limits })
            } else {
                error.into()
            });
        }
        self.lesson =
            Some(lesson).filter(|&lesson| lesson < limits.window && (limit.is_some() || lesson >= SMALLEST_LIMIT));
        if shrink(turn, &tight, false).await? { Ok(()) } else { Err(error.into()) }
    }

    /// Called once a request has passed.
    pub fn learn(&self, turn: &Turn) {
        let Some(window) = self.lesson else { return };
        let (session, terms) = (&turn.session, turn.session.terms());
        session.set_terms(Terms { limits: Limits { window, guessed: false, ..terms.limits }, ..terms });
        let told = format!(
            "The endpoint refused a long request, so Tine now keeps to {} tokens there. `/window forget` unlearns that.",
            text::tokens(window)
        );
        if let Err(error) =
            models::learn_window(&session.agent, &turn.model, window).and_then(|()| session.notice(told))
        {
            session.show_error(&error);
        }
    }
}

/// Tells a gateway's own wording for "too long" from other causes of a 400.
async fn tiny_request_passes(turn: &Arc<Turn>) -> Result<bool> {
    let (state, limits) = (turn.session.state(), turn.session.terms().limits);
    let messages =
        vec![Message { role: Role::User, blocks: vec![std::borrow::Cow::Owned(Block::text("Reply with OK."))] }];
    let request = turn.model.request(&state.standing.setup, messages, limits.max_tokens(0), "probe");
    match turn.unless_cancelled(async { Ok(turn.model.ask("probe", &request, &mut |_| {}).await) }).await? {
        Ok((_, spend)) => turn.spend(spend).map(|()| true),
        Err(_) => Ok(false),
    }
}
