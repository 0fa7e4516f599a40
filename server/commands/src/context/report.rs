//! `/context`: the breakdown of the request that would be sent.

use std::cmp::Reverse;

use tine_context::Section;
use tine_protocol::{Category, ContextItem, ContextReport, Marked, Outcome};
use tine_session::{Result, Session, text};
use tine_store::State;

use super::Compact;
use super::figures::{Total, headline, percent};
use super::marks::marked;
use super::sizes::{Size, measure};
use crate::{Command, Invocation};

pub struct ShowContext;

impl Command for ShowContext {
    const NAME: &str = "context";
    const ABOUT: &str = "See what fills the context";

    fn parse(_: &str) -> Result<Self> {
        Ok(Self)
    }

    fn arguments(&self) -> String {
        String::new()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        Ok(Outcome { context: Some(report(call.session()?)?), ..Outcome::default() })
    }
}

/// It makes no model call, but may ask the endpoint to count tokens. This blocks.
pub fn report(session: &Session) -> Result<ContextReport> {
    let sizes = measure(session)?;
    let total = sizes.total;
    let model = session.model();
    let limits = &model.limits;
    let category = |(id, label): (&str, &str), tokens, items| Category {
        id: id.to_owned(),
        label: label.to_owned(),
        tokens,
        percent: percent(tokens, limits),
        items,
    };
    let mut categories = Vec::new();
    for (section, parts) in sizes.sections {
        let tokens = parts.iter().map(|part| part.tokens).sum();
        let mut items: Vec<_> = parts.into_iter().flat_map(|part| to_items(&sizes.state, part)).collect();
        items.sort_by_key(|item| Reverse(item.tokens));
        categories.push(category(section.names(), tokens, items));
    }
    let usable = if limits.auto_compact { limits.trigger() } else { limits.window };
    Ok(ContextReport {
        model: model.model.clone(),
        total_tokens: total,
        window_tokens: limits.window,
        headline: headline(&model, Total { tokens: total, is_estimated: sizes.is_estimated }),
        categories,
        buffer: category(("buffer", "Autocompact buffer"), limits.window.saturating_sub(usable.max(total)), Vec::new()),
        free: category(("free", "Free space"), usable.saturating_sub(total), Vec::new()),
        growth: sizes.state.carried.growth.clone(),
        actions: vec![Compact::AskForFocus.action("compact", "Compact with a focus…")],
    })
}

/// One row, and for the list of skills one more for each skill. The list is pinned or dropped as a whole.
fn to_items(state: &State, size: Size) -> Vec<ContextItem> {
    let Marked { marks, actions, .. } =
        size.item.as_ref().map(|id| marked(state, id, size.stubbed)).unwrap_or_default();
    let mut rest = ContextItem { id: size.item, label: size.label, tokens: size.tokens, marks, actions };
    let mut items = Vec::new();
    for (label, tokens) in size.skills {
        rest.tokens -= tokens;
        items.push(ContextItem { label, tokens, ..ContextItem::default() });
    }
    items.push(rest);
    items
}

/// The items that a short report shows: every memory file and skill, and the `most` largest of any other category.
pub fn shown_items(category: &Category, most: usize) -> &[ContextItem] {
    let is_whole = [Section::MemoryFiles, Section::Skills].iter().any(|section| section.names().0 == category.id);
    if is_whole { &category.items } else { &category.items[..most.min(category.items.len())] }
}

/// The report as plain text, with the [`shown_items`] of each category.
pub fn report_text(report: &ContextReport, most: usize) -> String {
    let mut lines = vec![report.headline.clone(), String::new()];
    for category in report.categories.iter().chain([&report.buffer, &report.free]) {
        lines.push(format!("{:<20}{:>8}{:>7.1}%", category.label, text::tokens(category.tokens), category.percent));
        let shown = shown_items(category, most);
        for item in shown {
            let marks: String = item.marks.iter().map(|mark| format!(" ({mark:?})").to_lowercase()).collect();
            let id = item.id.as_ref().map(|id| format!("  [{id}]")).unwrap_or_default();
            lines.push(format!("{:>28}  {}{marks}{id}", text::tokens(item.tokens), item.label));
        }
        if category.items.len() > shown.len() {
            lines.push(format!("{:>28}  and {} more", "", category.items.len() - shown.len()));
        }
    }
    lines.join("\n")
}
