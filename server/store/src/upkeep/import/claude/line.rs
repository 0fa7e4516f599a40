//! The shapes of a transcript's records.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tine_model::{CallResult, Image};

use crate::upkeep::import::LeftOut;

/// How a result begins whose whole text Claude Code keeps in another file.
const PERSISTED: &str = "<persisted-output>";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Line {
    pub r#type: String,
    pub uuid: Option<String>,
    pub parent_uuid: Option<String>,
    pub logical_parent_uuid: Option<String>,
    pub timestamp: Option<String>,
    pub session_id: Option<String>,
    pub request_session_id: Option<String>,
    pub forked_from: Option<Fork>,
    pub cwd: Option<PathBuf>,
    pub git_branch: Option<String>,
    pub is_sidechain: Option<bool>,
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    /// Records that are no part of the conversation have one too, of another shape.
    pub message: Option<Box<RawValue>>,
    pub subtype: Option<String>,
    pub content: Value,
    pub attachment: Option<Attachment>,
    pub compact_metadata: Option<Boundary>,
    pub custom_title: Option<String>,
    pub ai_title: Option<String>,
    pub pr_url: Option<String>,
    pub leaf_uuid: Option<String>,
    pub explicit: Option<bool>,
    pub tool_use_result: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fork {
    pub session_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Attachment {
    pub r#type: String,
    pub prompt: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Boundary {
    pub trigger: Option<String>,
    pub pre_tokens: Option<u64>,
    pub post_tokens: Option<u64>,
    pub preserved_messages: Option<Preserved>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Preserved {
    pub uuids: Vec<String>,
}

impl Line {
    /// The subagent that did the work, in the record of a call's result.
    pub fn agent_id(&self) -> Option<String> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct AgentResult {
            agent_id: String,
        }
        serde_json::from_str::<AgentResult>(self.tool_use_result.as_ref()?.get()).ok().map(|result| result.agent_id)
    }

    pub fn message(&self) -> serde_json::Result<Message> {
        serde_json::from_str(self.message.as_deref().map_or("", RawValue::get))
    }
}

#[derive(Deserialize)]
pub struct Message {
    pub id: Option<String>,
    pub model: Option<String>,
    pub content: Content,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Content {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Part {
    Text {
        text: String,
    },
    Thinking {
        thinking: String,
    },
    Image {
        source: ImageSource,
    },
    ToolUse {
        id: String,
        name: String,
        #[serde(default)]
        input: Value,
    },
    ToolResult {
        tool_use_id: String,
        content: Option<Content>,
        is_error: Option<bool>,
    },
    /// What a search for tools found.
    ToolReference {
        tool_name: String,
    },
    #[serde(untagged)]
    Other {
        r#type: String,
    },
}

impl Part {
    /// Counts a part that cannot be brought from where it stands.
    pub fn leave_out(&self, left_out: &mut LeftOut) {
        match self {
            Self::Other { r#type } => left_out.of_kind(r#type),
            _ => left_out.unreadable(),
        }
    }
}

#[derive(Deserialize)]
pub struct ImageSource {
    media_type: String,
    data: String,
}

#[derive(Default)]
pub struct Said {
    pub texts: Vec<String>,
    pub images: Vec<Image>,
}

impl Said {
    pub fn starts_with(&self, tag: &str) -> bool {
        self.texts.first().is_some_and(|text| text.trim_start().starts_with(tag))
    }
}

impl Content {
    pub fn parts(self) -> Vec<Part> {
        match self {
            Self::Text(text) => vec![Part::Text { text }],
            Self::Parts(parts) => parts,
        }
    }

    /// What stands in the user's name, and the results of calls.
    pub fn said(self, left_out: &mut LeftOut) -> (Said, Vec<CallResult>) {
        let mut said = Said::default();
        let mut results = Vec::new();
        for part in self.parts() {
            match part {
                Part::Text { text } | Part::ToolReference { tool_name: text } => said.texts.push(text),
                Part::Image { source: ImageSource { media_type, data } } => {
                    said.images.push(Image { media_type, data })
                }
                Part::ToolResult { tool_use_id, content, is_error } => {
                    let Said { texts, images } = content.map(|content| content.said(left_out).0).unwrap_or_default();
                    let text = texts.join("\n");
                    left_out.count("long results of which only the start came", text.starts_with(PERSISTED).into());
                    results.push(CallResult { call: tool_use_id, text, images, is_error: is_error == Some(true) });
                }
                other => other.leave_out(left_out),
            }
        }
        (said, results)
    }
}
