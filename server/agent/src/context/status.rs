//! `/status` and `/cost`, and the offer to resume a large, cold session from a summary.

use tine_context::Context;
use tine_model::Usage;
use tine_protocol::{Action, Outcome, Snapshot};
use tine_store::record::Spent;

use super::report::{headline, input_cost};
use crate::commands::Invocation;
use crate::{Result, Session, models, text};

const IDLE_MILLIS: i64 = 3_600_000;
const LARGE_TOKENS: u64 = 100_000;

pub(super) fn status(call: Invocation) -> Result<Outcome> {
    let session = call.session()?;
    let config = session.configure()?;
    let (state, terms) = (session.measured()?, session.terms());
    let facts = &state.facts;
    let endpoint = match models::choose(&config, facts) {
        Ok(profile) => format!("{} (profile {})", text::code(profile.endpoint.display_url()), text::code(profile.name)),
        Err(error) => error.to_string(),
    };
    let mut rows = vec![
        ("Session", format!("{} ({})", text::code(state.label()), text::code(&session.id))),
        ("Folder", text::code(facts.place.folder.display())),
        ("Model", text::code(&terms.model)),
        ("Endpoint", endpoint),
        ("Mode", session.mode().name().to_owned()),
        ("Context", headline(&terms, Context::build(&state).total())),
        ("Prompts", state.standing.prompts.to_string()),
        ("Tool calls", facts.tool_calls.to_string()),
    ];
    rows.extend(session.log_path().map(|path| ("Log", text::code(path.display()))));
    let lines: Vec<_> = rows.iter().map(|(name, value)| format!("- {name}: {value}")).collect();
    Ok(Outcome::say(lines.join("\n")))
}

pub(super) fn cost(call: Invocation) -> Result<Outcome> {
    let facts = &call.session()?.state().facts;
    let price = |spent: &Spent| match spent.price() {
        None if spent.usd > 0.0 => format!("at least {}, and the rest unknown", text::money(Some(spent.usd))),
        price => text::money(price),
    };
    let line = |name: String, spent: &Spent| {
        let usage = spent.usage;
        format!(
            "- {name}: {}. {} tokens in, {} of them from the cache ({}%), and {} out; {:.1} s of model time.",
            price(spent),
            text::tokens(usage.prompt()),
            text::tokens(usage.cache_read),
            usage.cache_read.saturating_mul(100) / usage.prompt().max(1),
            text::tokens(usage.output),
            spent.millis as f64 / 1e3,
        )
    };
    let mut lines: Vec<_> = facts.spent.iter().map(|(model, spent)| line(text::code(model), spent)).collect();
    let total = facts.total_spent();
    if lines.len() != 1 {
        lines.push(line("Total".to_owned(), &total));
    }
    let hint = if total.unpriced > 0 { " For a model whose price is unknown, set `price` in its profile." } else { "" };
    let about =
        "An estimate at list prices, for the whole session with its summaries, titles, side questions and subagents.";
    Ok(Outcome::say(format!("{}\n\n{about}{hint}", lines.join("\n"))))
}

/// By now the provider's cache has expired, so the next request pays for the whole context either way.
pub(crate) fn offer_summary(session: &Session, snapshot: &mut Snapshot) {
    let (state, terms, total) = (session.state(), session.terms(), snapshot.gauge.total_tokens);
    if total <= LARGE_TOKENS || text::now().saturating_sub(state.standing.last_reply) < IDLE_MILLIS {
        return;
    }
    let context = Context::build(&state);
    let after = context.fixed() + terms.limits.summary();
    let first = input_cost(&terms, total, 0);
    let summary = terms.cost(Usage { output: terms.limits.summary() / 2, ..Usage::default() });
    let offer = format!(
        "This session is large and has been idle for over an hour.\n\
         - Go on as it is: {} tokens with every request; {} for the first, then {} each.\n\
         - Start from a summary (`/compact`): {} once, then about {} tokens and {} each.",
        text::tokens(total),
        text::money(first),
        text::money(input_cost(&terms, total, total)),
        text::money(first.zip(summary).map(|(first, summary)| first + summary)),
        text::tokens(after),
        text::money(input_cost(&terms, after, after)),
    );
    snapshot.notice = Some(snapshot.notice.take().map_or(offer.clone(), |notice| format!("{notice}\n\n{offer}")));
    snapshot.actions.push(Action::new("compact", "Start from a summary", "/compact"));
}
