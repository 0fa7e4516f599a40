//! A request as the model saw it, in one shape for all three APIs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

const BYTES_PER_TOKEN: usize = 4;
const IMAGE_TOKENS: u64 = 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Api {
    #[default]
    Anthropic,
    Responses,
    Chat,
}

impl Api {
    pub const ALL: [Self; 3] = [Self::Anthropic, Self::Responses, Self::Chat];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    #[default]
    Turn,
    /// It offers no tools.
    Title,
    /// Its last user text holds `<summary-request>`.
    Summary,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub api: Api,
    pub kind: Kind,
    pub path: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub model: String,
    pub max_tokens: Option<u64>,
    pub system: String,
    pub tools: Vec<Tool>,
    /// Neighbours of one role are merged, and tool results are the user's.
    pub messages: Vec<Message>,
    /// For each cache mark, how many parts it covers: the tools, the system prompt, then each block.
    pub cache_marks: Vec<usize>,
    pub raw: String,
    pub usage: Usage,
    /// Why it was refused, by a rule or by an option.
    pub refusal: Option<String>,
    /// Seconds since 1970.
    pub arrived: f64,
    /// When the reply was ready to send.
    pub answered: f64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// The whole prompt, cached or not.
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Tool {
    pub name: String,
    /// As JSON, without a cache mark.
    pub definition: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    User,
    Assistant,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Message {
    pub role: Role,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Block {
    Text { text: String },
    Thinking { text: String, signature: Option<String> },
    Call { id: String, name: String, arguments: String },
    Result { id: String, text: String, is_error: bool, images: usize },
    Image { media_type: String, data: String },
}

pub(super) fn tokens(text: &str) -> u64 {
    text.len().div_ceil(BYTES_PER_TOKEN) as u64
}

impl Block {
    pub fn text(&self) -> &str {
        match self {
            Self::Text { text } | Self::Thinking { text, .. } | Self::Result { text, .. } => text,
            Self::Call { arguments, .. } => arguments,
            Self::Image { .. } => "",
        }
    }

    pub fn images(&self) -> usize {
        match self {
            Self::Image { .. } => 1,
            Self::Result { images, .. } => *images,
            _ => 0,
        }
    }

    pub(super) fn tokens(&self) -> u64 {
        1 + tokens(self.text()) + IMAGE_TOKENS * self.images() as u64
    }
}

impl Request {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.raw).expect("the request is JSON")
    }

    pub fn blocks(&self) -> impl Iterator<Item = (Role, &Block)> {
        self.messages.iter().flat_map(|message| message.blocks.iter().map(|block| (message.role, block)))
    }

    /// The system prompt and all messages: text, thinking, arguments and results.
    pub fn text(&self) -> String {
        format!("{}\n{}", self.system, lines(self.blocks().map(|(_, block)| block)))
    }

    pub fn contains(&self, text: &str) -> bool {
        self.system.contains(text) || self.blocks().any(|(_, block)| block.text().contains(text))
    }

    /// The text of the last message, tool results included.
    pub fn last_text(&self) -> String {
        lines(self.messages.last().into_iter().flat_map(|message| &message.blocks))
    }

    /// The text of all user messages, without tool results.
    pub fn user_text(&self) -> String {
        let typed = self.blocks().filter(|(role, block)| *role == Role::User && matches!(block, Block::Text { .. }));
        lines(typed.map(|(_, block)| block))
    }

    /// The text of each tool result, oldest first.
    pub fn results(&self) -> Vec<&str> {
        self.blocks()
            .filter(|(_, block)| matches!(block, Block::Result { .. }))
            .map(|(_, block)| block.text())
            .collect()
    }

    #[track_caller]
    pub fn last_result(&self) -> &str {
        self.results().pop().expect("the request has no tool result")
    }

    pub fn tool_names(&self) -> Vec<&str> {
        self.tools.iter().map(|tool| tool.name.as_str()).collect()
    }

    /// Fails unless this request begins with all of `earlier`, cache marks aside.
    #[track_caller]
    pub fn assert_extends(&self, earlier: &Self) {
        assert_eq!(self.model, earlier.model, "the model changed");
        assert_eq!(self.tools, earlier.tools, "the tools changed");
        assert_eq!(self.system, earlier.system, "the system prompt changed");
        let mut blocks = self.blocks();
        for (index, before) in earlier.blocks().enumerate() {
            assert_eq!(blocks.next(), Some(before), "block {index} is not what the request before sent");
        }
    }

    pub(super) fn push(&mut self, role: Role, block: Block) {
        match self.messages.last_mut() {
            Some(last) if last.role == role => last.blocks.push(block),
            _ => self.messages.push(Message { role, blocks: vec![block] }),
        }
    }

    pub(super) fn classify(&self) -> Kind {
        let asks = |block: &Block| matches!(block, Block::Text { text } if text.contains("<summary-request>"));
        if self.messages.last().is_some_and(|message| message.blocks.iter().any(asks)) {
            Kind::Summary
        } else if self.tools.is_empty() {
            Kind::Title
        } else {
            Kind::Turn
        }
    }
}

fn lines<'a>(blocks: impl Iterator<Item = &'a Block>) -> String {
    blocks.map(Block::text).collect::<Vec<_>>().join("\n")
}
