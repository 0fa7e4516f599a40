//! The gauge: how full the context is, read off the request that would be sent.

use tine_context::{Context, Section, cache};
use tine_protocol::{Gauge, Level};
use tine_session::model::ModelFacts;
use tine_session::text;
use tine_store::State;

use crate::context::figures::{Total, headline, input_cost, percent};

const WARNING_PERCENT: f64 = 60.0;
/// From this price on, the gauge's label says what the next request costs.
const NOTICEABLE_USD: f64 = 0.05;

pub(super) fn gauge(state: &State, model: &ModelFacts) -> Gauge {
    let context = Context::build(state);
    let limits = &model.limits;
    let shown = Total::of(&context);
    let total = shown.tokens;
    let used = percent(total, limits);
    let next_request_usd = input_cost(model, total, cached_tokens(state));
    let cost_usd = state.facts.total_spent().price();
    let detail = format!(
        "{}\n{}\n\nCost so far: {}. Input of the next request: {}. Estimates at list prices.",
        headline(model, shown),
        section_lines(&context, total),
        text::money(cost_usd),
        text::money(next_request_usd),
    );
    let level = if total >= limits.trigger() {
        Level::Full
    } else if used >= WARNING_PERCENT {
        Level::Warning
    } else {
        Level::Ok
    };
    let about = if limits.guessed { "~" } else { "" };
    let price = match next_request_usd {
        Some(usd) if usd >= NOTICEABLE_USD => format!(" · next ${usd:.2}"),
        _ => String::new(),
    };
    Gauge {
        total_tokens: total,
        window_tokens: limits.window,
        percent: used,
        level,
        label: format!("{about}{used:.0}% · {}{price}", shown),
        detail,
        cost_usd,
        next_request_usd,
    }
}

/// How much of the context the provider probably still has in its cache.
fn cached_tokens(state: &State) -> u64 {
    match state.anchor {
        Some(anchor) if !cache::has_expired(state, text::now()) => anchor.tokens,
        _ => 0,
    }
}

/// A list with the size of each section that is not empty.
fn section_lines(context: &Context<'_>, total: u64) -> String {
    let shares = context.shares(total);
    let mut lines = String::new();
    for section in Section::ALL {
        let pieces = context.pieces.iter().zip(&shares).filter(|(piece, _)| piece.section() == section);
        let tokens: u64 = pieces.map(|(_, share)| share).sum();
        if tokens > 0 {
            let (_, label) = section.names();
            lines += &format!("\n- {label}: {}", text::tokens(tokens));
        }
    }
    lines
}
