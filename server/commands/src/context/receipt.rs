//! The item that shows what a compaction did.

use tine_protocol::{Item, ItemKind};
use tine_session::text;
use tine_store::record::Compaction;
use tine_store::{Entry, State};

use super::compactions;
use super::summary::Summary;
use super::uncompact::Uncompact;
use crate::Command;

pub(crate) fn receipt(state: &State, entry: &Entry, compaction: &Compaction) -> Item {
    let id = entry.id();
    let how = if compaction.automatic { "Compacted automatically" } else { "Compacted" };
    let before = text::tokens(compaction.tokens_before);
    let after = text::tokens(compaction.tokens_after);
    let mut title = format!("{how}: {before} → {after} tokens");
    let mut actions = Vec::new();
    if state.carried.undone.contains(&id) {
        title.push_str(" (undone)");
    } else {
        actions.push(Summary::Of(id).action("edit", "Edit the summary"));
        actions.push(Uncompact(Some(id.item())).action("undo", "Undo"));
    }
    let summary = compactions::summary(state, id, compaction);
    let lines: String = compaction.receipt.iter().map(|line| format!("\n- {line}")).collect();
    Item {
        id: id.item(),
        kind: ItemKind::Compaction,
        time: entry.head.time,
        title: Some(title),
        text: format!("{summary}\n{lines}").trim_end().to_owned(),
        actions,
        ..Item::default()
    }
}
