//! The `Recall` tool: searching and reading the history, whatever has left the context.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;
use tine_context::estimate;
use tine_context::transcript::{self, Passage};
use tine_model::ToolSpec;
use tine_protocol::ItemId;
use tine_session::{Error, Result, Session, blocking, text};
use tine_store::record::Kind;
use tine_store::{EntryId, History, State};
use tine_tools::Workspace;

use super::{Done, Listing, Tool, ToolCall, spec};
use crate::Turn;

const HITS: usize = 20;
const SNIPPET_BYTES: usize = 160;
const READ_TOKENS: u64 = 8_000;

pub(super) struct Recall;

#[async_trait]
impl Tool for Recall {
    fn name(&self) -> &'static str {
        "Recall"
    }

    fn spec(&self, _: &Session) -> ToolSpec {
        let about = "Search or read earlier parts of this conversation that were summarized or removed. \
                     Give a query (words, any case) to list matches, or an id to read one.";
        let properties =
            json!({ "query": { "type": "string" }, "id": { "type": "string" }, "offset": { "type": "integer" } });
        spec(self.name(), about, properties, &[])
    }

    fn listing(&self, _: &Session) -> Listing {
        Listing::Always
    }

    fn is_harmless(&self) -> bool {
        true
    }

    fn is_parallel(&self, _: &ToolCall, _: &Workspace) -> bool {
        true
    }

    async fn run(&self, turn: &Arc<Turn>, call: &ToolCall, _: &Workspace) -> Result<Done> {
        recall(turn, call).await
    }
}

#[derive(Deserialize)]
struct Arguments {
    query: Option<String>,
    id: Option<ItemId>,
    #[serde(default)]
    offset: usize,
}

async fn recall(turn: &Turn, call: &ToolCall) -> Result<Done> {
    let Arguments { query, id, offset } = call.arguments()?;
    let (history, state) = (turn.session.history(), turn.session.state());
    let room = READ_TOKENS.min(turn.session.model().limits.share(0.15));
    let answer = blocking(move || match (id.filter(|id| !id.0.is_empty()), query) {
        (Some(id), _) if state.carried.dropped.contains(&id) => {
            Err(Error::failed("The user removed that from the context."))
        }
        (Some(id), _) => Ok(window(&item_text(history, &state, &id)?, offset, room)),
        (None, Some(query)) if !query.trim().is_empty() => search(history, &state, &query, offset),
        _ => Err(Error::usage("Give a query or an id.")),
    });
    Ok(Done::ok(turn.unless_cancelled(answer).await?))
}

fn is_said(head: &tine_store::Head) -> bool {
    matches!(head.kind, Kind::Prompt | Kind::Reply | Kind::Result | Kind::Note | Kind::Compaction)
}

/// The whole text of an item, from the log.
pub fn item_text(mut history: History, state: &State, id: &ItemId) -> Result<String> {
    // A result comes soon after its call, so only the results since the last reply passed need reading.
    let (mut results, mut passages) = (Vec::new(), Vec::new());
    while let Some(node) = history.step()? {
        if Some(node.head.id) == EntryId::of(id) {
            for node in [node].into_iter().chain(results) {
                passages
                    .extend(history.read(node)?.map(|entry| transcript::passages(&entry, state)).unwrap_or_default());
            }
            break;
        }
        match node.head.kind {
            Kind::Result => results.push(node),
            Kind::Reply => results.clear(),
            _ => {}
        }
    }
    let text = transcript::join(passages.into_iter().filter(|passage| passage.item == *id));
    if text.is_empty() { Err(Error::usage(format!("This conversation has no item {id}."))) } else { Ok(text) }
}

fn window(text: &str, offset: usize, tokens: u64) -> String {
    let start = text.floor_char_boundary(offset);
    let shown = estimate::start(&text[start..], tokens);
    match start + shown.len() {
        end if end < text.len() => format!("{shown}\n[More at offset {end} of {}.]", text.len()),
        _ => shown.to_owned(),
    }
}

/// Newest first, each distinct snippet once.
fn search(mut history: History, state: &State, query: &str, skip: usize) -> Result<String> {
    let word = |word: &str| regex::RegexBuilder::new(&regex::escape(word)).case_insensitive(true).build();
    let words = query.split_whitespace().take(16).map(word).collect::<Result<Vec<_>, _>>().map_err(Error::usage)?;
    let (mut hits, mut own) = (Vec::<(Passage, String)>::new(), Vec::new());
    while hits.len() <= skip.saturating_add(HITS)
        && let Some(entry) = history.find(is_said)?
    {
        for passage in transcript::passages(&entry, state) {
            if passage.speaker == "Call" && passage.text.starts_with("Recall ") {
                own.push(passage.item.clone());
                hits.retain(|(hit, _)| hit.item != passage.item);
            }
            let wanted = !own.contains(&passage.item) && !transcript::is_dropped(&passage, &entry, state);
            let all = wanted && words.iter().all(|word| word.is_match(&passage.text));
            if let Some(found) = words.first().filter(|_| all).and_then(|word| word.find(&passage.text)) {
                let text = &passage.text;
                let around = text.floor_char_boundary(found.start().saturating_sub(SNIPPET_BYTES))
                    ..text.ceil_char_boundary(found.end() + SNIPPET_BYTES);
                let snippet = text::line(&text[around], 400);
                if hits.iter().all(|(_, known)| *known != snippet) {
                    hits.push((Passage { text: String::new(), ..passage }, snippet));
                }
            }
        }
    }
    let line = |(hit, snippet): &(Passage, String)| format!("{} ({}): {snippet}", hit.item, hit.speaker);
    let mut lines: Vec<_> = hits.iter().skip(skip).take(HITS).map(line).collect();
    if hits.len() > skip.saturating_add(HITS) {
        lines.push(format!("[Older matches at offset {}.]", skip + HITS));
    }
    Ok(if lines.is_empty() {
        "Nothing in this conversation has all of those words.".to_owned()
    } else {
        lines.join("\n")
    })
}
