//! The requests that paid again for what had been cached, found by reading the conversation's log.

use tine_model::models::{self, Price};
use tine_model::{Effort, Usage, cache};
use tine_session::{Result, Session, text};
use tine_store::Head;
use tine_store::record::{Fact, Kind, Record};

/// Providers cache in steps of up to this many tokens, so a smaller loss is no miss.
const SMALLEST_MISS: u64 = 1_024;

/// A request of the conversation that was answered.
struct Exchange {
    prompt: u32,
    model: String,
    effort: Option<Effort>,
    usage: Usage,
    asked_at: i64,
    answered_at: i64,
    /// What rewrote the context since the exchange before it.
    rewrite: Option<&'static str>,
    /// False for one that a branch shares with its parent, which paid for it.
    is_own: bool,
}

/// A list of the misses, each with its cause and price. `None` if there were none.
pub(super) fn report(session: &Session) -> Result<Option<String>> {
    let exchanges = exchanges(session)?;
    // An endpoint that never tells of a cache may have none.
    if exchanges.iter().all(|exchange| exchange.usage.prompt() == exchange.usage.input) {
        return Ok(None);
    }
    let mut lines = Vec::new();
    let mut for_an_hour = false;
    for (before, exchange) in exchanges.iter().zip(exchanges.iter().skip(1)) {
        if before.usage.cache_write > 0 {
            for_an_hour = before.usage.cache_write_hour > 0;
        }
        let lost = before.usage.prompt().min(exchange.usage.prompt()).saturating_sub(exchange.usage.cache_read);
        if exchange.is_own && lost >= SMALLEST_MISS {
            let extra = price(session, &exchange.model).map(|price| extra_cost(&price, exchange, lost));
            lines.push(format!(
                "- Prompt {}: {}. {} tokens were not read from the cache. Extra cost: {}.",
                exchange.prompt,
                cause(before, exchange, for_an_hour),
                text::tokens(lost),
                text::money(extra),
            ));
        }
    }
    Ok((!lines.is_empty()).then(|| format!("Cache misses:\n{}", lines.join("\n"))))
}

fn rewrite(kind: Kind) -> Option<&'static str> {
    Some(match kind {
        Kind::Setup => "the system prompt or the tools changed",
        Kind::Stub => "old output was cleared",
        Kind::Compaction => "the conversation was summarized",
        Kind::Summary => "a summary was reworded",
        Kind::Uncompact => "a compaction was undone",
        Kind::Drop => "an item was dropped or restored",
        Kind::Refused | Kind::Shed => "the endpoint refused thinking or images",
        _ => return None,
    })
}

/// Oldest first.
fn exchanges(session: &Session) -> Result<Vec<Exchange>> {
    let is_telling = |head: &Head| {
        matches!(head.kind, Kind::Start | Kind::Set | Kind::Prompt | Kind::Reply) || rewrite(head.kind).is_some()
    };
    let mut exchanges = Vec::new();
    let (mut prompt, mut effort, mut rewritten) = (0, None, None);
    for entry in session.history().all(is_telling)? {
        let head = entry.head;
        match entry.record {
            Record::Start(facts) => effort = facts.model.and_then(|model| model.effort),
            Record::Set(Fact::Model(model)) => effort = model.effort,
            Record::Prompt(typed) => prompt = typed.number,
            Record::Reply(reply) => {
                let Some(usage) = reply.message.usage else { continue };
                exchanges.push(Exchange {
                    prompt,
                    asked_at: reply.asked_at(head.time),
                    answered_at: head.time,
                    model: reply.model,
                    effort,
                    usage,
                    rewrite: rewritten.take(),
                    is_own: head.session == *session.id(),
                });
            }
            _ => rewritten = rewrite(head.kind).or(rewritten),
        }
    }
    Ok(exchanges)
}

fn cause(before: &Exchange, exchange: &Exchange, for_an_hour: bool) -> String {
    let pause = exchange.asked_at.saturating_sub(before.answered_at);
    let after_pause = format!("the cache expired in a pause of {} minutes", pause / 60_000);
    if exchange.model != before.model {
        "the model changed".to_owned()
    } else if pause > cache::lifetime(&exchange.model, for_an_hour) {
        after_pause
    } else if let Some(rewrite) = exchange.rewrite {
        rewrite.to_owned()
    } else if exchange.effort != before.effort {
        "the effort changed".to_owned()
    } else if pause > cache::FIVE_MINUTES {
        after_pause
    } else {
        "the provider no longer had it, though Tine changed nothing".to_owned()
    }
}

fn price(session: &Session, model: &str) -> Option<Price> {
    let present = session.model();
    if present.model == model { present.price.clone() } else { models::lookup(model)?.price }
}

/// What the request cost beyond one that had read the `lost` tokens from the cache.
fn extra_cost(price: &Price, exchange: &Exchange, lost: u64) -> f64 {
    let usage = exchange.usage;
    let rewritten = lost.min(usage.cache_write);
    let with_hit = Usage {
        input: usage.input.saturating_sub(lost - rewritten),
        cache_read: usage.cache_read.saturating_add(lost),
        cache_write: usage.cache_write - rewritten,
        cache_write_hour: usage.cache_write_hour.saturating_sub(rewritten),
        output: usage.output,
    };
    let time = jiff::Timestamp::from_millisecond(exchange.asked_at).unwrap_or_default();
    price.cost_at(usage, time) - price.cost_at(with_hit, time)
}
