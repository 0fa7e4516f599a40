//! The gauge and the breakdown, both read off the request that would be sent.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;

use tine_context::{Context, Limits, Piece, Section, Source};
use tine_model::Usage;
use tine_protocol::{Action, Category, ContextItem, ContextReport, Gauge, Level};
use tine_store::State;
use tine_store::record::Topic;

use crate::models::{self, Terms};
use crate::session::items;
use crate::{Result, Session, text, turn};

const WARNING: f64 = 60.0;
/// How long a provider keeps a prompt cached, in milliseconds.
const CACHE_LIFE: i64 = 5 * 60_000;

fn percent(tokens: u64, limits: &Limits) -> f64 {
    (tokens as f64 * 1e3 / limits.window.max(1) as f64).round() / 10.0
}

/// The price of sending `total` tokens, of which `cached` are in the provider's cache.
pub(super) fn input_cost(terms: &Terms, total: u64, cached: u64) -> Option<f64> {
    terms.cost(Usage { cache_read: cached, cache_write: total.saturating_sub(cached), ..Usage::default() })
}

pub fn gauge(state: &State, terms: &Terms) -> Gauge {
    let (context, limits) = (Context::build(state), &terms.limits);
    let total = context.total();
    let used = percent(total, limits);
    let warm = text::now().saturating_sub(state.standing.last_reply) < CACHE_LIFE;
    let next_request_usd = input_cost(terms, total, state.anchor.filter(|_| warm).map_or(0, |anchor| anchor.tokens));
    let cost_usd = state.facts.total_spent().price();
    let shares = context.shares(total);
    let mut detail = format!("{}\n", headline(terms, total));
    for section in Section::ALL {
        let pieces = context.pieces.iter().zip(&shares).filter(|(piece, _)| piece.section() == section);
        match pieces.map(|(_, share)| share).sum() {
            0 => {}
            tokens => _ = write!(detail, "\n- {}: {}", section.names().1, text::tokens(tokens)),
        }
    }
    let (so_far, next) = (text::money(cost_usd), text::money(next_request_usd));
    _ = write!(detail, "\n\nCost so far: {so_far}. Input of the next request: {next}. Estimates at list prices.");
    let level = match () {
        () if total >= limits.trigger() => Level::Full,
        () if used >= WARNING => Level::Warning,
        () => Level::Ok,
    };
    // A large window is not free, so the price of the next request shows as soon as it is worth noticing.
    let price = next_request_usd.filter(|&usd| usd >= 0.05).map(|usd| format!(" · next ${usd:.2}")).unwrap_or_default();
    let label = format!("{}{used:.0}% · {}{price}", if limits.guessed { "~" } else { "" }, text::tokens(total));
    Gauge {
        total_tokens: total,
        window_tokens: limits.window,
        percent: used,
        level,
        label,
        detail,
        cost_usd,
        next_request_usd,
    }
}

pub(super) fn headline(terms: &Terms, total: u64) -> String {
    let limits = &terms.limits;
    let (used, window) = (text::tokens(total), text::tokens(limits.window));
    let guess = if limits.guessed { "; the window is a guess, so set `window` in the profile" } else { "" };
    let model = if terms.model.is_empty() { "No model" } else { &terms.model };
    format!("{model} · {used} of {window} tokens ({}%){guess}", percent(total, limits))
}

pub(super) fn label(piece: &Piece<'_>, state: &State) -> String {
    let folder = &state.facts.place.folder;
    match piece.source {
        Source::System => "System prompt".to_owned(),
        Source::Tool(tool) => tool.name.clone(),
        Source::Note(note) if note.topic == Topic::Pin => {
            format!("Pinned: {}", text::line(note.text.split_once('\n').map_or("", |(_, body)| body), 60))
        }
        Source::Note(note) => {
            let path = std::path::Path::new(&note.label);
            path.strip_prefix(folder).unwrap_or(path).display().to_string()
        }
        Source::Prompt(prompt) => format!("You: {}", text::line(&prompt.text, 60)),
        Source::Answer(answer) => format!("Answer: {}", text::line(answer, 60)),
        Source::Thinking => "Thinking".to_owned(),
        Source::Call(call) | Source::Result(call, _) => {
            let (name, input) = turn::unwrapped(call);
            tine_tools::title(name, input, folder)
        }
        Source::Summary => "Summary".to_owned(),
    }
}

/// It makes no model call.
pub async fn report(session: &Arc<Session>) -> Result<ContextReport> {
    session.configure()?;
    let state = session.measured()?;
    let context = Context::build(&state);
    let counted = match state.anchor {
        None => models::count_tokens(session, &state.standing.setup, context.messages()).await,
        Some(_) => None,
    };
    let (terms, total) = (session.terms(), counted.unwrap_or_else(|| context.total()));
    let limits = &terms.limits;
    let category = |(id, label): (&str, &str), tokens, items| Category {
        id: id.to_owned(),
        label: label.to_owned(),
        tokens,
        percent: percent(tokens, limits),
        items,
    };
    let shares = context.shares(total);
    let categories = Section::ALL.map(|section| {
        let pieces = context.pieces.iter().zip(shares.iter().copied()).filter(|(piece, _)| piece.section() == section);
        let items = listed(&state, pieces);
        category(section.names(), items.iter().map(|item| item.tokens).sum(), items)
    });
    let edge = if limits.auto_compact { limits.trigger() } else { limits.window };
    Ok(ContextReport {
        model: terms.model.clone(),
        total_tokens: total,
        window_tokens: limits.window,
        headline: headline(&terms, total),
        categories: categories.into(),
        buffer: category(("buffer", "Autocompact buffer"), limits.window.saturating_sub(edge.max(total)), Vec::new()),
        free: category(("free", "Free space"), edge.saturating_sub(total), Vec::new()),
        growth: state.standing.growth.clone(),
        actions: vec![Action::new("compact", "Compact with a focus…", "/compact --ask")],
    })
}

/// One item for each call with its result, and one for each other piece, largest first.
fn listed<'a>(state: &State, pieces: impl Iterator<Item = (&'a Piece<'a>, u64)>) -> Vec<ContextItem> {
    let mut items: Vec<ContextItem> = Vec::new();
    let mut known = HashMap::new();
    for (piece, tokens) in pieces {
        // A pin's copy stands for the item that was pinned. What is not stored yet, and thinking, cannot be marked.
        let id = match piece.source {
            Source::Note(note) if note.topic == Topic::Pin => Some(note.label.as_str().into()),
            Source::Thinking => None,
            _ => piece.item.clone().filter(|item| tine_store::EntryId::of(item).is_some_and(|entry| entry.0 != 0)),
        };
        let index = id.clone().map_or(items.len(), |id| *known.entry(id).or_insert(items.len()));
        if index == items.len() {
            items.push(ContextItem { id, label: label(piece, state), ..ContextItem::default() });
        }
        let item = &mut items[index];
        item.tokens += tokens;
        if let Some(id) = &item.id {
            let marked = items::marked(state, id, matches!(piece.source, Source::Result(_, result) if result.stubbed));
            (item.marks, item.actions) = (marked.marks, marked.actions);
        }
    }
    items.sort_by_key(|item| std::cmp::Reverse(item.tokens));
    items
}

/// The report as plain text, with up to `most` items under each category.
pub fn report_text(report: &ContextReport, most: usize) -> String {
    let mut text = format!("{}\n", report.headline);
    for category in report.categories.iter().chain([&report.buffer, &report.free]) {
        _ = write!(text, "\n{:<20}{:>8}{:>7.1}%", category.label, text::tokens(category.tokens), category.percent);
        for item in category.items.iter().take(most) {
            let marks: String = item.marks.iter().map(|mark| format!(" ({mark:?})").to_lowercase()).collect();
            let id = item.id.as_ref().map(|id| format!("  [{id}]")).unwrap_or_default();
            _ = write!(text, "\n{:>28}  {}{marks}{id}", text::tokens(item.tokens), item.label);
        }
        if let Some(more) = category.items.len().checked_sub(most).filter(|&more| more > 0) {
            _ = write!(text, "\n{:>28}  and {more} more", "");
        }
    }
    text
}
