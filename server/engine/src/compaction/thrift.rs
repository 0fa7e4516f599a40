//! Clearing old output while there is still room, because that is cheaper than sending it on.
//!
//! It breaks the prompt cache and discards signed thinking, so it happens only before a turn's first request.

use std::sync::Arc;

use async_trait::async_trait;
use tine_context::stub::{self, Clearable};
use tine_context::{Context, cache};
use tine_model::Caching;
use tine_model::models::Rates;
use tine_session::model::ModelFacts;
use tine_session::{Result, text};
use tine_store::record::Record;

use crate::Turn;
use crate::turn_hooks::TurnHook;

/// A smaller saving, in tokens, is not worth the thinking that is lost.
const SMALLEST_SAVING: u64 = 1_000;
/// The share of cleared output that the model is expected to fetch again.
const FETCHED_AGAIN: f64 = 0.25;
/// For a model whose price is unknown. Only the proportions count.
const USUAL_RATES: Rates = Rates { input: 1.0, output: 5.0, cache_read: 0.1, cache_write: 1.25 };

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    async fn on_turn_start(&self, turn: &Arc<Turn>) -> Result<()> {
        let session = &turn.session;
        let (model, state, now) = (session.model(), session.state(), text::now());
        if !model.limits.auto_compact {
            return Ok(());
        }
        let context = Context::build(&state);
        let outdated = stub::outdated(&context);
        let saved = context.scaled(outdated.iter().map(|output| output.saved).sum());
        if saved < SMALLEST_SAVING {
            return Ok(());
        }
        let reason = if cache::has_expired(&state, now) {
            "the prompt cache had expired anyway"
        } else if has_cost_enough(&context, &outdated, &model, now) {
            "sending it on would cost more than caching the rest anew"
        } else {
            return Ok(());
        };
        let notice = format!(
            "Cleared {} tokens of old tool output from the context, since {reason}. The model can recall it, and \
             `/pin` brings an item back.",
            text::tokens(saved)
        );
        session.append(Record::Stub(outdated.into_iter().map(|output| output.stub).collect())).await?;
        session.notice(notice).await
    }
}

/// Whether sending this output again and again has by now cost what clearing it would. Nobody knows how long the
/// session will go on, and by this rule the worst case costs twice what the best choice would have.
fn has_cost_enough(context: &Context<'_>, outdated: &[Clearable], model: &ModelFacts, now: i64) -> bool {
    let total = context.total();
    let rates = model.price.as_ref().map_or(USUAL_RATES, |price| price.rates(total, jiff::Timestamp::now()));
    let write_rate = match cache::for_conversation(context.state, now) {
        Caching::OneHour => rates.cache_write_hour(),
        _ => rates.cache_write,
    };
    let live = context.state.live.iter().enumerate();
    let replies: Vec<_> =
        live.filter(|(_, entry)| matches!(entry.record, Record::Reply(_))).map(|(at, _)| at).collect();

    let mut saved = 0.0;
    let mut sent_again = 0.0;
    for output in outdated {
        let tokens = context.scaled(output.saved) as f64;
        let requests = replies.len() - replies.partition_point(|reply| *reply < output.index);
        saved += tokens;
        sent_again += tokens * requests.saturating_sub(1) as f64;
    }
    // Only the system prompt and the tools are sure to stay cached.
    let start = context.pieces.iter().take_while(|piece| piece.entries == 0).map(|piece| piece.estimate).sum();
    let rewritten = (total.saturating_sub(context.scaled(start)) as f64 - saved).max(0.0);
    let clearing = rewritten * (write_rate - rates.cache_read) + saved * FETCHED_AGAIN * write_rate;
    sent_again * rates.cache_read > clearing
}
