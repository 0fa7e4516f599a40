//! The records of a rollout as steps.

use std::path::PathBuf;

use serde_json::{Value, json};
use tine_model::{Block, CallResult, Image};

use super::line::{self, Compacted, Content, Event, Item, Line, Part};
use crate::record::{Compaction, Note, Record, Topic, Typed};
use crate::upkeep::import::LeftOut;
use crate::upkeep::import::builder::{self, Builder};
use crate::upkeep::import::source::{Fault, Source};

/// How injected text begins in files from before each part was labelled.
const INJECTED: [&str; 5] =
    ["<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>", "<skill>"];
/// The editor extension puts the open tabs and the selection under the first heading, and the prompt under the second.
const EDITOR_HEADINGS: (&str, &str) = ("# Context from my IDE setup:", "## My request for Codex:");

fn split(parts: Vec<Part>, between: &str, left_out: &mut LeftOut) -> (String, Vec<Image>) {
    let images: Vec<_> = parts.iter().filter_map(Part::image).collect();
    let other = parts.iter().filter(|part| part.text.is_none()).count().saturating_sub(images.len());
    left_out.count("parts that are neither text nor a stored image", other);
    (parts.into_iter().filter_map(|part| part.text).collect::<Vec<_>>().join(between), images)
}

/// A message that a person sent.
struct Sent {
    text: String,
    images: Vec<Image>,
    editor_context: Option<Note>,
}

fn sent(item: Item, left_out: &mut LeftOut) -> Option<Sent> {
    let Item::Message { role, content, internal_chat_message_metadata_passthrough: labels } = item else { return None };
    let kinds = labels.and_then(|labels| labels.content_item_kinds).unwrap_or_default();
    let own = |(index, part): &(usize, Part)| match kinds.get(*index).filter(|kind| *kind != "unknown") {
        Some(kind) => kind.starts_with("user."),
        None => part.text.as_ref().is_none_or(|text| !INJECTED.iter().any(|tag| text.trim_start().starts_with(tag))),
    };
    let parts = content.parts().into_iter().enumerate().filter(own).map(|(_, part)| part).collect();
    let (text, images) = split(parts, "\n\n", left_out);
    if role != "user" || text.trim().is_empty() && images.is_empty() {
        return None;
    }
    Some(match text.split_once(EDITOR_HEADINGS.1) {
        Some((context, request)) if context.starts_with(EDITOR_HEADINGS.0) && !request.trim().is_empty() => {
            let editor_context = Some(Note::new(Topic::File, "Editor context", context.trim()));
            Sent { text: request.trim().to_owned(), images, editor_context }
        }
        _ => Sent { text, images, editor_context: None },
    })
}

/// The working folder, from the message in which Codex tells it to the model.
fn folder_in(item: &Item) -> Option<PathBuf> {
    let Item::Message { content: Content::Parts(parts), .. } = item else { return None };
    let mut texts = parts.iter().filter_map(|part| part.text.as_deref());
    let context = texts.find(|text| text.trim_start().starts_with(INJECTED[0]))?;
    let (_, rest) = context.split_once("<cwd>").or_else(|| context.split_once("Current working directory: "))?;
    rest.lines().next()?.split("</cwd>").next().map(Into::into)
}

#[derive(Default)]
pub struct Converter {
    pub builder: Builder,
    pub folder: Option<PathBuf>,
    pub name: Option<String>,
    rewound: usize,
    model: String,
    /// The reply under way: its records run together, its time and its blocks.
    reply: (String, i64, Vec<Block>),
}

impl Converter {
    /// Takes in a file's records, up to the one whose ordinal is `end`.
    pub fn read(&mut self, source: &Source, end: u64, left_out: &mut LeftOut) -> Result<(), Fault> {
        // In the older layouts only the first line has a time.
        let mut timestamp = None;
        line::each(source, left_out, |mut line, left_out| {
            timestamp = line.timestamp.take().or(timestamp.take());
            let is_wanted = line.ordinal.is_none_or(|ordinal| ordinal < end);
            if is_wanted && self.line(&line, source.time(timestamp.as_deref()), left_out).is_err() {
                left_out.unreadable();
            }
        })?;
        self.end_reply();
        left_out.rewound(std::mem::take(&mut self.rewound));
        Ok(())
    }

    fn line(&mut self, line: &Line, time: i64, left_out: &mut LeftOut) -> serde_json::Result<()> {
        let raw = line.payload.get();
        match &*line.kind {
            "response_item" => self.item(raw, time, serde_json::from_str(raw)?, left_out),
            // Other events only repeat the items.
            "event_msg" if raw.contains("\"thread_") => self.event(serde_json::from_str(raw)?),
            "turn_context" => {
                self.end_reply();
                self.model = serde_json::from_str::<Value>(raw)?["model"].as_str().unwrap_or_default().to_owned();
            }
            "compacted" => self.compaction(time, serde_json::from_str(raw)?, left_out),
            _ => {}
        }
        Ok(())
    }

    fn event(&mut self, event: Event) {
        match event {
            Event::ThreadRolledBack { num_turns } => {
                self.end_reply();
                let steps = &mut self.builder.steps;
                let prompts = (0..steps.len()).rev().filter(|&index| matches!(steps[index].record, Record::Prompt(_)));
                let undone: Vec<_> = prompts.take(num_turns).collect();
                self.rewound += undone.len();
                steps.truncate(undone.last().copied().unwrap_or(steps.len()));
            }
            Event::ThreadNameUpdated { thread_name } => self.name = thread_name,
            Event::Other => {}
        }
    }

    fn item(&mut self, raw: &str, time: i64, item: Item, left_out: &mut LeftOut) {
        let block = match item {
            Item::Message { role, content, .. } if role == "assistant" => {
                Some(Block::text(split(content.parts(), "", left_out).0))
            }
            Item::Reasoning { summary, content } => {
                let parts = match content {
                    Some(content) if summary.is_empty() => content.parts(),
                    _ => summary,
                };
                builder::thinking(split(parts, "\n\n", left_out).0)
            }
            Item::FunctionCall { call_id, name, arguments } => {
                Some(builder::call(call_id, name, serde_json::from_str(&arguments).unwrap_or(Value::String(arguments))))
            }
            Item::CustomToolCall { call_id, name, input } => {
                Some(builder::call(call_id, name, json!({ "command": input })))
            }
            Item::LocalShellCall { call_id, action } => Some(builder::call(call_id, "shell".to_owned(), action)),
            Item::FunctionCallOutput { call_id, output } => {
                self.end_reply();
                let (text, images) = split(output.parts(), "", left_out);
                let result = CallResult { call: call_id, text, images, is_error: false };
                if self.builder.result(time, result, None).is_none() {
                    left_out.stray_result();
                }
                return;
            }
            Item::Message { .. } => return self.message(raw, time, item, left_out),
            Item::Other { r#type } => return left_out.of_kind(&r#type),
            Item::GhostSnapshot => return,
        };
        if let Some(block) = block {
            self.reply.0.push_str(raw);
            self.reply.1 = time;
            self.reply.2.push(block);
        }
    }

    fn message(&mut self, raw: &str, time: i64, item: Item, left_out: &mut LeftOut) {
        self.folder = self.folder.take().or_else(|| folder_in(&item));
        let Some(Sent { text, images, editor_context }) = sent(item, left_out) else { return };
        self.end_reply();
        self.builder.prompt(raw, time, text, images, editor_context);
    }

    fn end_reply(&mut self) {
        let (key, time, blocks) = std::mem::take(&mut self.reply);
        if !blocks.is_empty() {
            self.builder.reply(&key, time, &self.model, blocks);
        }
    }

    fn compaction(&mut self, time: i64, Compacted { message, replacement_history }: Compacted, left_out: &mut LeftOut) {
        // Only Codex's own server can read such a summary, so the history before it stays in the context.
        if message.trim().is_empty() {
            return left_out.count("encrypted summaries", 1);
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
        let kept = replacement_history.into_iter().flatten().filter_map(|item| sent(item, &mut LeftOut::default()));
        let typed = kept.filter_map(|Sent { text, .. }| Some(Typed { item: item(&text)?, text })).collect();
        let compaction = Compaction { summary: message.clone(), typed, ..Compaction::default() };
        self.builder.push(&message, time, Record::Compaction(Box::new(compaction)));
    }
}
