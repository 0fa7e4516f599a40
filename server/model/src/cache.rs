//! How long providers keep a prompt cached, and what a request asks of that cache.

use crate::Api;
use crate::chat::is_claude;

/// Lifetimes in milliseconds. Each use of a cached prompt starts its lifetime again.
pub const FIVE_MINUTES: i64 = 5 * 60_000;
pub const ONE_HOUR: i64 = 60 * 60_000;

/// What a request asks of a cache that goes by marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caching {
    FiveMinutes,
    /// Writing costs more than for five minutes.
    OneHour,
    /// No request will extend this one, so it only reads its first `messages`, which are cached already.
    ReadOnly {
        messages: usize,
    },
}

/// Whether a request can ask for [`Caching::OneHour`].
pub fn offers_an_hour(api: Api, model: &str) -> bool {
    api == Api::Anthropic && is_claude(model)
}

/// The pause after which a prompt is no longer cached. Only Claude's is fixed; other models' is a cautious guess.
pub fn lifetime(model: &str, written_for_an_hour: bool) -> i64 {
    if is_claude(model) && !written_for_an_hour { FIVE_MINUTES } else { ONE_HOUR }
}
