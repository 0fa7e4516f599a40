//! The records of a rollout, in each of the three layouts that Codex has written.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tine_model::Image;

use crate::upkeep::import::source::{Fault, Source, has_extension};
use crate::upkeep::import::{LeftOut, stem};

pub struct Line {
    pub timestamp: Option<String>,
    pub ordinal: Option<u64>,
    pub kind: String,
    pub payload: Box<RawValue>,
}

impl Line {
    /// Until September 2025 the first line was the session's facts, and each item stood bare on a line.
    fn parse(raw: Box<RawValue>) -> Option<Self> {
        #[derive(Deserialize)]
        struct Envelope {
            timestamp: Option<String>,
            ordinal: Option<u64>,
            r#type: Option<String>,
            record_type: Option<String>,
            payload: Option<Box<RawValue>>,
        }
        let Envelope { timestamp, ordinal, r#type, record_type, payload } = serde_json::from_str(raw.get()).ok()?;
        let (kind, payload) = match (r#type, payload) {
            (Some(kind), Some(payload)) => (kind, payload),
            (Some(_), None) => ("response_item".to_owned(), raw),
            (None, _) => (record_type.unwrap_or_else(|| "session_meta".to_owned()), raw),
        };
        Some(Self { timestamp, ordinal, kind, payload })
    }
}

/// The first releases wrote a session as one JSON document.
#[derive(Deserialize)]
struct Document {
    session: Box<RawValue>,
    items: Vec<Box<RawValue>>,
}

pub fn is_one_document(source: &Source) -> bool {
    has_extension(&source.path, "json") && stem(&source.path).starts_with("rollout-")
}

pub fn each(source: &Source, left_out: &mut LeftOut, mut take: impl FnMut(Line, &mut LeftOut)) -> Result<(), Fault> {
    let mut take_raw = |raw: Box<RawValue>| match Line::parse(raw) {
        Some(line) => take(line, left_out),
        None => left_out.unreadable(),
    };
    if is_one_document(source) {
        let Document { session, items } = source.whole()?.ok_or(Fault::Empty)?;
        [session].into_iter().chain(items).for_each(take_raw);
    } else {
        let damage = source.each(&mut take_raw)?;
        left_out.remark(damage);
    }
    Ok(())
}

#[derive(Default, Deserialize)]
pub struct Meta {
    pub id: String,
    pub cwd: Option<PathBuf>,
    pub forked_from_id: Option<String>,
    parent_thread_id: Option<String>,
    pub history_base: Option<Base>,
    #[serde(default)]
    pub source: Value,
    #[serde(default)]
    pub git: Value,
}

#[derive(Deserialize)]
pub struct Base {
    pub thread_id: String,
    pub end_ordinal_exclusive: u64,
}

impl Meta {
    pub fn is_subagent(&self) -> bool {
        self.source.get("subagent").is_some()
    }

    /// The thread that started this one as a subagent.
    pub fn starter(&self) -> Option<&str> {
        let spawned_by = self.source["subagent"]["thread_spawn"]["parent_thread_id"].as_str();
        if self.is_subagent() { spawned_by.or(self.parent_thread_id.as_deref()) } else { None }
    }

    /// If the first line is lost, the file's name stands in for the id.
    pub fn of(source: &Source) -> Result<Self, Fault> {
        let first = match is_one_document(source) {
            true => source.whole::<Document>()?.map(|document| document.session),
            false => source.first()?,
        };
        let line = first.and_then(Line::parse).filter(|line| line.kind == "session_meta");
        let meta = line.and_then(|line| serde_json::from_str(line.payload.get()).ok());
        Ok(meta.unwrap_or_else(|| Self { id: stem(&source.path), ..Self::default() }))
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Item {
    Message {
        role: String,
        content: Content,
        internal_chat_message_metadata_passthrough: Option<Labels>,
    },
    Reasoning {
        #[serde(default)]
        summary: Vec<Part>,
        content: Option<Content>,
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
    LocalShellCall {
        call_id: String,
        action: Value,
    },
    #[serde(alias = "custom_tool_call_output", alias = "local_shell_call_output")]
    FunctionCallOutput {
        call_id: String,
        output: Content,
    },
    /// Codex's own bookkeeping.
    #[serde(alias = "additional_tools")]
    GhostSnapshot,
    #[serde(untagged)]
    Other {
        r#type: String,
    },
}

/// The events that say more than the items do.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    ThreadRolledBack {
        num_turns: usize,
    },
    ThreadNameUpdated {
        thread_name: Option<String>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Part {
    #[serde(alias = "content")]
    pub text: Option<String>,
    image_url: Option<String>,
}

impl Part {
    pub fn image(&self) -> Option<Image> {
        let (media_type, data) = self.image_url.as_ref()?.strip_prefix("data:")?.split_once(";base64,")?;
        Some(Image { media_type: media_type.to_owned(), data: data.to_owned() })
    }
}

#[derive(Deserialize)]
pub struct Labels {
    pub content_item_kinds: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Content {
    Text(String),
    Parts(Vec<Part>),
    Part(Part),
}

impl Content {
    pub fn parts(self) -> Vec<Part> {
        match self {
            Self::Text(text) => vec![Part { text: Some(text), image_url: None }],
            Self::Parts(parts) => parts,
            Self::Part(part) => vec![part],
        }
    }
}

#[derive(Deserialize)]
pub struct Compacted {
    pub message: String,
    pub replacement_history: Option<Vec<Item>>,
}
