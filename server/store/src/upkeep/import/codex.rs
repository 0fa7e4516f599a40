//! Codex's transcripts: `sessions/YYYY/MM/DD/rollout-TIME-THREAD.jsonl`. A fork holds only what is its own.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tine_model::{Block, CallResult, Image};

use super::builder::{self, Builder};
use super::source::{Fault, Source};
use super::{Found, Transcript, files_in};
use crate::Family;
use crate::record::{Compaction, Facts, Record, Typed};

/// The longest line of forks that is followed back.
const MAX_FORKS: usize = 200;
/// How injected text begins in files from before each part was labelled.
const INJECTED: [&str; 5] =
    ["<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>", "<skill>"];

#[derive(Deserialize)]
struct Line {
    timestamp: Option<String>,
    ordinal: Option<u64>,
    r#type: String,
    payload: Box<RawValue>,
}

#[derive(Deserialize)]
struct Meta {
    id: String,
    cwd: Option<PathBuf>,
    forked_from_id: Option<String>,
    history_base: Option<Base>,
    #[serde(default)]
    source: Value,
    #[serde(default)]
    git: Value,
}

#[derive(Deserialize)]
struct Base {
    thread_id: String,
    end_ordinal_exclusive: u64,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item {
    Message {
        role: String,
        content: Vec<Part>,
        internal_chat_message_metadata_passthrough: Option<Labels>,
    },
    Reasoning {
        summary: Vec<Part>,
    },
    FunctionCall {
        call_id: String,
        name: String,
        arguments: String,
    },
    CustomToolCall {
        call_id: String,
        name: String,
        input: String,
    },
    #[serde(alias = "custom_tool_call_output")]
    FunctionCallOutput {
        call_id: String,
        output: Output,
    },
    ThreadRolledBack {
        num_turns: usize,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Part {
    text: Option<String>,
    image_url: Option<String>,
}

#[derive(Deserialize)]
struct Labels {
    content_item_kinds: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Output {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Deserialize)]
struct Compacted {
    message: String,
    replacement_history: Option<Vec<Item>>,
}

fn split(parts: Vec<Part>, between: &str) -> (String, Vec<Image>) {
    let image = |part: &Part| {
        let (media_type, data) = part.image_url.as_ref()?.strip_prefix("data:")?.split_once(";base64,")?;
        Some(Image { media_type: media_type.to_owned(), data: data.to_owned() })
    };
    let images = parts.iter().filter_map(image).collect();
    (parts.into_iter().filter_map(|part| part.text).collect::<Vec<_>>().join(between), images)
}

/// What a person typed, if this is such a message.
fn typed(item: Item) -> Option<(String, Vec<Image>)> {
    let Item::Message { role, content, internal_chat_message_metadata_passthrough: labels } = item else { return None };
    let kinds = labels.and_then(|labels| labels.content_item_kinds).unwrap_or_default();
    let own = |(index, part): &(usize, Part)| match kinds.get(*index).filter(|kind| *kind != "unknown") {
        Some(kind) => kind.starts_with("user."),
        None => part.text.as_ref().is_none_or(|text| !INJECTED.iter().any(|tag| text.trim_start().starts_with(tag))),
    };
    let (text, images) = split(content.into_iter().enumerate().filter(own).map(|(_, part)| part).collect(), "\n\n");
    (role == "user" && !(text.trim().is_empty() && images.is_empty())).then_some((text, images))
}

#[derive(Default)]
struct Converter {
    builder: Builder,
    model: String,
    /// The reply under way: its records run together, its time and its blocks.
    reply: (String, i64, Vec<Block>),
    sealed: usize,
    unread: usize,
}

impl Converter {
    fn line(&mut self, line: &Line, time: i64) -> serde_json::Result<()> {
        let raw = line.payload.get();
        match &*line.r#type {
            "response_item" => self.item(raw, time, serde_json::from_str(raw)?),
            // Other events only repeat the items.
            "event_msg" if raw.contains("\"thread_rolled_back\"") => self.item(raw, time, serde_json::from_str(raw)?),
            "turn_context" => {
                self.end_reply();
                self.model = serde_json::from_str::<Value>(raw)?["model"].as_str().unwrap_or_default().to_owned();
            }
            "compacted" => self.compaction(time, serde_json::from_str(raw)?),
            _ => {}
        }
        Ok(())
    }

    fn item(&mut self, raw: &str, time: i64, item: Item) {
        let block = match item {
            Item::Message { role, content, .. } if role == "assistant" => Some(Block::text(split(content, "").0)),
            Item::Reasoning { summary } => builder::thinking(split(summary, "\n\n").0),
            Item::FunctionCall { call_id, name, arguments } => {
                Some(builder::call(call_id, name, serde_json::from_str(&arguments).unwrap_or(Value::String(arguments))))
            }
            Item::CustomToolCall { call_id, name, input } => {
                Some(builder::call(call_id, name, json!({ "command": input })))
            }
            Item::FunctionCallOutput { call_id, output } => {
                self.end_reply();
                let (text, images) = match output {
                    Output::Text(text) => (text, Vec::new()),
                    Output::Parts(parts) => split(parts, ""),
                };
                self.builder.result(time, CallResult { call: call_id, text, images, is_error: false }, None);
                None
            }
            Item::ThreadRolledBack { num_turns } => {
                self.end_reply();
                let steps = &mut self.builder.steps;
                let prompts = (0..steps.len()).rev().filter(|&index| matches!(steps[index].record, Record::Prompt(_)));
                steps.truncate(prompts.take(num_turns).last().unwrap_or(steps.len()));
                None
            }
            other => {
                if let Some((text, images)) = typed(other) {
                    self.end_reply();
                    self.builder.prompt(raw, time, text, images);
                }
                None
            }
        };
        if let Some(block) = block {
            self.reply.0.push_str(raw);
            self.reply.1 = time;
            self.reply.2.push(block);
        }
    }

    fn end_reply(&mut self) {
        let (key, time, blocks) = std::mem::take(&mut self.reply);
        if !blocks.is_empty() {
            self.builder.reply(&key, time, &self.model, blocks);
        }
    }

    fn compaction(&mut self, time: i64, Compacted { message, replacement_history }: Compacted) {
        // Only Codex's own server can read such a summary, so the history before it stays in the context.
        if message.trim().is_empty() {
            self.sealed += 1;
            return;
        }
        // The reply in which the model wrote the summary is no answer to the user.
        self.reply
            .2
            .pop_if(|block| matches!(block, Block::Text { text, .. } if message.trim_end().ends_with(text.trim())));
        self.reply.2.pop_if(|block| matches!(block, Block::Thinking(_)));
        self.end_reply();
        let item = |text: &str| {
            let same = |record: &Record| matches!(record, Record::Prompt(prompt) if prompt.text == text);
            self.builder.steps.iter().rfind(|step| same(&step.record)).map(|step| step.id.item())
        };
        let kept = replacement_history.into_iter().flatten().filter_map(typed);
        let typed = kept.filter_map(|(text, _)| Some(Typed { item: item(&text)?, text })).collect();
        let compaction = Compaction { summary: message.clone(), typed, ..Compaction::default() };
        self.builder.push(&message, time, Record::Compaction(Box::new(compaction)));
    }
}

fn meta(source: &Source) -> Result<Meta, Fault> {
    let line = source.first::<Line>()?.filter(|line| line.r#type == "session_meta");
    line.and_then(|line| serde_json::from_str(line.payload.get()).ok()).ok_or(Fault::Empty)
}

/// The folder that holds `sessions/`.
fn home(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.ends_with("sessions") || folder.ends_with("archived_sessions"))?.parent()
}

fn locate(thread: &str, from: &Path, others: &[PathBuf]) -> Option<(Source, Meta)> {
    let among = |paths: &[PathBuf]| {
        let named =
            paths.iter().filter(|path| path.file_stem().is_some_and(|stem| stem.to_string_lossy().ends_with(thread)));
        named.filter_map(|path| Source::open(path).ok()).find_map(|source| {
            let meta = meta(&source).ok().filter(|meta| meta.id == thread)?;
            Some((source, meta))
        })
    };
    let folders = match home(from) {
        Some(home) => vec![home.join("sessions"), home.join("archived_sessions")],
        None => from.parent().map(Into::into).into_iter().collect(),
    };
    among(others).or_else(|| folders.iter().find_map(|folder| among(&files_in(folder).0)))
}

fn name(path: &Path, thread: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Named {
        id: String,
        thread_name: String,
    }
    let (index, mut name) = (Source::open(&home(path)?.join("session_index.jsonl")).ok()?, None);
    index.each(|named: Named| name = (named.id == thread).then_some(named.thread_name).or(name.take())).ok()?;
    name
}

pub(super) fn read(source: &Source, others: &[PathBuf]) -> Result<Found, Fault> {
    let own = meta(source)?;
    if own.source.get("subagent").is_some() {
        return Err(Fault::Subagent);
    }
    let mut found = Found { forked_from: own.forked_from_id.clone(), ..Found::default() };
    let (mut line, mut root) = (vec![(Source::open(&source.path)?, meta(source)?, u64::MAX)], own.id.clone());
    while let Some((_, child, end)) = line.last()
        && let Some(thread) = child.history_base.as_ref().map(|base| &base.thread_id).or(child.forked_from_id.as_ref())
    {
        root.clone_from(thread);
        // A fork with no base has a copy of its history.
        let end = child.history_base.as_ref().map_or(0, |base| base.end_ordinal_exclusive.min(*end));
        match locate(thread, &source.path, others).filter(|_| line.len() < MAX_FORKS) {
            Some((source, meta)) => line.push((source, meta, end)),
            None => {
                found
                    .left_out
                    .extend((end > 0).then(|| format!("its start, in thread {thread}, whose file was not found")));
                break;
            }
        }
    }
    let mut converter = Converter::default();
    for (source, _, end) in line.iter().rev().filter(|(.., end)| *end > 0) {
        found.left_out.extend(source.each(|line: Line| {
            if line.ordinal.is_none_or(|ordinal| ordinal < *end) {
                converter.unread += usize::from(converter.line(&line, source.time(line.timestamp.as_deref())).is_err());
            }
        })?);
        converter.end_reply();
    }
    for (count, what) in
        [(converter.unread, "items in a form that Tine cannot read"), (converter.sealed, "encrypted summaries")]
    {
        found.left_out.extend((count > 0).then(|| format!("{what}: {count}")));
    }
    let family = Family::derive(format!("codex {root}").as_bytes());
    let facts = Facts {
        name: name(&source.path, &own.id),
        parent: own.forked_from_id.map(|parent| family.derive_session(parent.as_bytes())),
        ..builder::facts(&own.id, own.cwd, own.git["branch"].as_str().map(Into::into))
    };
    let session = Transcript { id: family.derive_session(own.id.as_bytes()), facts, steps: converter.builder.steps };
    Ok(Found { session, ..found })
}
