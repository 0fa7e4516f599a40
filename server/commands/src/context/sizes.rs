//! How many tokens each part of the context takes.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use tine_context::{Context, Piece, Section, Source, estimate};
use tine_engine::model::window::count_tokens;
use tine_engine::piece_label;
use tine_protocol::ItemId;
use tine_session::{Result, Session};
use tine_store::record::Topic;
use tine_store::{EntryId, State};
use tokio::runtime::Handle;

pub(super) struct Sizes {
    /// What was measured.
    pub state: Arc<State>,
    pub total: u64,
    pub is_estimated: bool,
    /// Every section with its parts, largest first.
    pub sections: Vec<(Section, Vec<Size>)>,
}

/// A call with its result, or any other piece of the context.
pub(super) struct Size {
    /// Present if it can be pinned and dropped.
    pub item: Option<ItemId>,
    pub label: String,
    pub tokens: u64,
    pub stubbed: bool,
    /// For the list of skills, each skill's name and its share of `tokens`.
    pub skills: Vec<(String, u64)>,
}

/// Until a reply has said how large the context is, this asks the endpoint to count it. It blocks.
pub(super) fn measure(session: &Session) -> Result<Sizes> {
    session.configure().wait()?;
    let state = tine_engine::measured(session)?;
    let context = Context::build(&state);
    let counted = match state.anchor {
        None => Handle::current().block_on(count_tokens(session, &state.carried.setup, context.messages())),
        Some(_) => None,
    };
    let total = counted.unwrap_or_else(|| context.total());
    let shares = context.shares(total);
    let mut sections = Vec::new();
    for section in Section::ALL {
        let pieces = context.pieces.iter().zip(shares.iter().copied()).filter(|(piece, _)| piece.section() == section);
        sections.push((section, add_up(&state, pieces)));
    }
    Ok(Sizes { state: state.clone(), total, is_estimated: counted.is_none() && context.is_estimated(), sections })
}

/// Joins the pieces that belong to one item.
fn add_up<'a>(state: &State, pieces: impl Iterator<Item = (&'a Piece<'a>, u64)>) -> Vec<Size> {
    let mut sizes: Vec<Size> = Vec::new();
    let mut index_of = HashMap::new();
    for (piece, tokens) in pieces {
        let item = markable_item(piece);
        let index = match &item {
            Some(item) => *index_of.entry(item.clone()).or_insert(sizes.len()),
            None => sizes.len(),
        };
        if index == sizes.len() {
            let skills = listed_skills(piece, tokens);
            sizes.push(Size { item, label: piece_label(piece, state), tokens: 0, stubbed: false, skills });
        }
        sizes[index].tokens += tokens;
        sizes[index].stubbed = is_stub(piece);
    }
    sizes.sort_by_key(|size| Reverse(size.tokens));
    sizes
}

/// The list of skills has a line `- name: description` for each.
fn listed_skills(piece: &Piece<'_>, tokens: u64) -> Vec<(String, u64)> {
    let Source::Note(note) = piece.source else { return Vec::new() };
    if note.topic != Topic::Skills || piece.estimate == 0 {
        return Vec::new();
    }
    let whole = piece.estimate.max(note.text.lines().map(estimate::tokens).sum());
    let skill = |line: &str| {
        let name = line.strip_prefix("- ")?.split(": ").next()?.trim_end_matches(':');
        Some((name.to_owned(), tokens * estimate::tokens(line) / whole))
    };
    note.text.lines().filter_map(skill).collect()
}

/// The item that pinning or dropping this piece would mark.
pub(super) fn markable_item(piece: &Piece<'_>) -> Option<ItemId> {
    match piece.source {
        // A pin's copy stands for the item that was pinned.
        Source::Note(note) if note.topic == Topic::Pin => Some(note.label.as_str().into()),
        Source::Thinking => None,
        // What is not stored yet has the id 0.
        _ => piece.item.clone().filter(|item| EntryId::of(item).is_some_and(|entry| entry != EntryId(0))),
    }
}

pub(super) fn is_stub(piece: &Piece<'_>) -> bool {
    matches!(piece.source, Source::Result(_, result) if result.stubbed)
}
