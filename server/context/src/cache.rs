//! What the provider's prompt cache still holds, and how long to ask it to hold more. Times are in milliseconds.

use tine_model::Caching;
use tine_model::cache::{self, FIVE_MINUTES, ONE_HOUR};
use tine_store::State;

use crate::Context;

/// A pause says something of the user's habits for this many prompts.
const RECENT_PROMPTS: u32 = 12;

fn idle(state: &State, now: i64) -> i64 {
    match state.carried.last_reply {
        0 => 0,
        last_reply => now.saturating_sub(last_reply),
    }
}

/// Whether the session has been idle for longer than its context stays cached.
pub fn has_expired(state: &State, now: i64) -> bool {
    let model = state.facts.model.as_ref().map_or("", |model| &model.name);
    idle(state, now) > cache::lifetime(model, state.carried.cached_for_an_hour)
}

/// The lifetime that would have been cheaper for the recent pauses, with the one that ends `now`.
pub fn for_conversation(state: &State, now: i64) -> Caching {
    let carried = &state.carried;
    if !state.facts.model.as_ref().is_some_and(|model| cache::offers_an_hour(model.api, &model.name)) {
        return Caching::FiveMinutes;
    }
    let recent = carried.pauses.iter().filter(|pause| carried.prompts.saturating_sub(pause.prompt) < RECENT_PROMPTS);
    let gain = |pause: i64| {
        if pause > ONE_HOUR {
            // The context is written again all the same, at 2 times the price of input in place of 1.25.
            -0.75
        } else if pause > FIVE_MINUTES {
            // It is read at 0.1 in place of being written at 1.25.
            1.15
        } else {
            0.0
        }
    };
    let total: f64 = recent.map(|pause| pause.millis).chain([idle(state, now)]).map(gain).sum();
    if total > 0.0 { Caching::OneHour } else { Caching::FiveMinutes }
}

/// For the last request that starts with this context, such as that for a summary. It pays for no write.
pub fn for_last_use(context: &Context<'_>, now: i64) -> Caching {
    Caching::ReadOnly { messages: if has_expired(context.state, now) { 0 } else { context.answered_messages() } }
}
