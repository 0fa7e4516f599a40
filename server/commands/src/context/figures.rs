//! The figures that the gauge, the report and `/status` share.

use std::fmt;

use tine_context::{Context, Limits};
use tine_model::Usage;
use tine_session::model::ModelFacts;
use tine_session::text;

/// The share of the window, to one decimal.
pub(crate) fn percent(tokens: u64, limits: &Limits) -> f64 {
    (tokens as f64 * 1e3 / limits.window.max(1) as f64).round() / 10.0
}

/// The price of sending `total` tokens, of which `cached` are in the provider's cache.
pub(crate) fn input_cost(model: &ModelFacts, total: u64, cached: u64) -> Option<f64> {
    model.cost(Usage { cache_read: cached, cache_write: total.saturating_sub(cached), ..Usage::default() })
}

/// A context's size. It is shown as `24.1k`, or as `~24.1k` if the provider has not counted it.
#[derive(Clone, Copy)]
pub(crate) struct Total {
    pub tokens: u64,
    pub is_estimated: bool,
}

impl Total {
    pub fn of(context: &Context<'_>) -> Self {
        Self { tokens: context.total(), is_estimated: context.is_estimated() }
    }
}

impl fmt::Display for Total {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", if self.is_estimated { "~" } else { "" }, text::tokens(self.tokens))
    }
}

/// One line with the model and how full its window is.
pub(crate) fn headline(model: &ModelFacts, used: Total) -> String {
    let limits = &model.limits;
    let name = if model.model.is_empty() { "No model" } else { &model.model };
    let window = text::tokens(limits.window);
    let guess = if limits.guessed { "; the window is a guess, so set `window` in the profile" } else { "" };
    format!("{name} · {used} of {window} tokens ({}%){guess}", percent(used.tokens, limits))
}
