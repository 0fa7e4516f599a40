//! The offer to resume a large session from a summary.

use tine_context::Context;
use tine_model::Usage;
use tine_protocol::Snapshot;
use tine_session::{Session, text};

use super::Compact;
use super::figures::input_cost;
use crate::Command;

/// By then the provider's cache has expired, so the next request pays for the whole context either way.
const IDLE_MILLIS: i64 = 3_600_000;
const LARGE_TOKENS: u64 = 100_000;

/// Adds the offer to `snapshot`, if its session is large and has long been idle.
pub fn offer_summary(session: &Session, snapshot: &mut Snapshot) {
    let state = session.state();
    let total = snapshot.gauge.total_tokens;
    if total <= LARGE_TOKENS || text::now().saturating_sub(state.carried.last_reply) < IDLE_MILLIS {
        return;
    }
    let model = session.model();
    let total_after = Context::build(&state).fixed() + model.limits.summary();
    let reading_usd = input_cost(&model, total, 0);
    let writing_usd = model.cost(Usage { output: model.limits.summary() / 2, ..Usage::default() });
    let offer = format!(
        "This session is large and has been idle for over an hour.\n\
         - Go on as it is: {} tokens with every request; {} for the first, then {} each.\n\
         - Start from a summary (`/compact`): {} once, then about {} tokens and {} each.",
        text::tokens(total),
        text::money(reading_usd),
        text::money(input_cost(&model, total, total)),
        text::money(reading_usd.zip(writing_usd).map(|(reading, writing)| reading + writing)),
        text::tokens(total_after),
        text::money(input_cost(&model, total_after, total_after)),
    );
    snapshot.notice = Some(match &snapshot.notice {
        Some(notice) => format!("{notice}\n\n{offer}"),
        None => offer,
    });
    snapshot.actions.push(Compact::now().action("compact", "Start from a summary"));
}
