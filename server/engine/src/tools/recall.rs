//! The `Recall` tool: searching and reading the history, whatever has left the context.

use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use regex::{Regex, RegexBuilder};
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

use super::{Done, Tool, ToolCall, spec};
use crate::Turn;

const HITS: usize = 20;
const MAX_WORDS: usize = 16;
/// How many matches of each word are weighed in one text.
const MAX_PLACES: usize = 100;
const SNIPPET_BYTES: usize = 160;
const READ_TOKENS: u64 = 8_000;

pub(super) struct Recall;

#[async_trait]
impl Tool for Recall {
    fn name(&self) -> &'static str {
        "Recall"
    }

    fn spec(&self, _: &Session) -> ToolSpec {
        let about = "Search or read what this conversation has summarized or removed. \
                     Give a query (words, any case) to list matches, or an id to read one.";
        let properties =
            json!({ "query": { "type": "string" }, "id": { "type": "string" }, "offset": { "type": "integer" } });
        spec(self.name(), about, properties, &[])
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
    let text = transcript::join(passages.into_iter().filter(|passage| passage.is_part_of(id, state)));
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

struct Hit {
    item: ItemId,
    speaker: &'static str,
    /// Where the snippet starts in the item's text.
    offset: usize,
    snippet: String,
}

/// Newest first, each distinct snippet once.
fn search(mut history: History, state: &State, query: &str, skip: usize) -> Result<String> {
    let query = Query::new(query).map_err(Error::usage)?;
    let mut hits: Vec<Hit> = Vec::new();
    let mut own = Vec::new();
    // The offset of a hit in some output is not known until its call has been met.
    let mut awaits_call = false;
    while (awaits_call || hits.len() <= skip.saturating_add(HITS))
        && let Some(entry) = history.find(is_said)?
    {
        awaits_call &= entry.head.kind != Kind::Reply;
        for passage in transcript::passages(&entry, state) {
            if passage.speaker == "Call" {
                for hit in hits.iter_mut().filter(|hit| hit.item == passage.item) {
                    hit.offset += passage.to_string().len() + transcript::BETWEEN.len();
                }
                if passage.text.starts_with("Recall ") {
                    own.push(passage.item.clone());
                    hits.retain(|hit| hit.item != passage.item);
                }
            }
            if own.contains(&passage.item) || transcript::is_dropped(&passage, &entry, state) {
                continue;
            }
            let Some(place) = query.best_place(&passage.text) else { continue };
            let snippet = text::line(&passage.text[place.clone()], 4 * SNIPPET_BYTES);
            if hits.iter().all(|hit| hit.snippet != snippet) {
                awaits_call |= entry.head.kind == Kind::Result;
                let heading = passage.to_string().len() - passage.text.len();
                let Passage { item, speaker, .. } = passage;
                hits.push(Hit { item, speaker, offset: heading + place.start, snippet });
            }
        }
    }
    let line = |hit: &Hit| format!("{} ({}, offset {}): {}", hit.item, hit.speaker, hit.offset, hit.snippet);
    let mut lines: Vec<_> = hits.iter().skip(skip).take(HITS).map(line).collect();
    if hits.len() > skip.saturating_add(HITS) {
        lines.push(format!("[For older matches, repeat the query with offset {}.]", skip + HITS));
    }
    Ok(if lines.is_empty() {
        "Nothing in this conversation has all of those words.".to_owned()
    } else {
        lines.join("\n")
    })
}

struct Query {
    words: Vec<Regex>,
    /// The words one after the other.
    phrase: Regex,
}

impl Query {
    fn new(query: &str) -> Result<Self, regex::Error> {
        let any_case = |pattern: &String| RegexBuilder::new(pattern).case_insensitive(true).build();
        let words: Vec<_> = query.split_whitespace().take(MAX_WORDS).map(regex::escape).collect();
        let phrase = any_case(&words.join(r"\s+"))?;
        Ok(Self { words: words.iter().map(any_case).collect::<Result<_, _>>()?, phrase })
    }

    /// If `text` has all the words: the part around the phrase, or else where most of them stand together.
    fn best_place(&self, text: &str) -> Option<Range<usize>> {
        if !self.words.iter().all(|word| word.is_match(text)) {
            return None;
        }
        let around = |found: regex::Match<'_>| {
            let start = text.floor_char_boundary(found.start().saturating_sub(SNIPPET_BYTES));
            start..text.ceil_char_boundary(text.len().min(found.end() + SNIPPET_BYTES))
        };
        if let Some(found) = self.phrase.find(text) {
            return Some(around(found));
        }
        // Of places that are as good, the first is taken, so the rarest word goes first.
        let mut places: Vec<Vec<_>> =
            self.words.iter().map(|word| word.find_iter(text).take(MAX_PLACES).map(around).collect()).collect();
        places.sort_by_key(Vec::len);
        let lacking =
            |place: &Range<usize>| self.words.iter().filter(|word| !word.is_match(&text[place.clone()])).count();
        places.into_iter().flatten().min_by_key(lacking)
    }
}
