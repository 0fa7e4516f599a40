//! What a subagent did, as a Markdown document.

use tine_protocol::{Item, ItemKind, Outcome};
use tine_session::{Result, Session, text};

use crate::command::document;
use crate::view::last_items;

pub(super) fn transcript(subagent: &Session) -> Result<Outcome> {
    let label = subagent.state().label();
    let mut parts = vec![format!("# {}", text::code(&label)), text::code(about(subagent))];
    parts.extend(last_items(subagent, usize::MAX)?.into_iter().filter_map(markdown));
    Ok(document(format!("Subagent: {label}"), "markdown", parts.join("\n\n") + "\n"))
}

/// Its kind, and how much it did.
pub(super) fn about(subagent: &Session) -> String {
    let facts = &subagent.state().facts;
    let kind = facts.work.agent_type.as_deref().unwrap_or("subagent");
    let calls = text::count(facts.tool_calls as usize, "call");
    format!("{kind}, {calls}, cost {}", text::money(facts.total_spent().price()))
}

/// `None` for an item that a transcript leaves out.
fn markdown(item: Item) -> Option<String> {
    Some(match item.kind {
        ItemKind::Thinking => return None,
        ItemKind::Prompt => format!("## Task\n\n{}", text::block("text", &item.text)),
        ItemKind::Tool => {
            let output = match &item.diff {
                Some(diff) => text::block("diff", diff),
                None => text::block("text", &item.text),
            };
            format!("{}\n\n{output}", text::code(item.title.unwrap_or_default()))
        }
        ItemKind::Error => text::block("text", &item.text),
        _ => item.text,
    })
}
