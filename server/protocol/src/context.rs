//! The gauge, and the breakdown of what a request sends.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{Action, ItemId, Mark};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Gauge {
    pub total_tokens: u64,
    pub window_tokens: u64,
    pub percent: f64,
    pub level: Level,
    /// For a status line, such as `12% · 24k`.
    pub label: String,
    /// Markdown for a tooltip: the categories, the cost so far and that of the next request.
    pub detail: String,
    /// Absent when a price is unknown.
    pub cost_usd: Option<f64>,
    pub next_request_usd: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Level {
    #[default]
    Ok,
    /// From 60% of the window.
    Warning,
    /// At the point where compaction starts.
    Full,
}

/// The categories sum to `totalTokens`. With `buffer` and `free` they sum to `windowTokens`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContextReport {
    pub model: String,
    pub total_tokens: u64,
    pub window_tokens: u64,
    /// One line: model, used and window, and whether either is a guess.
    pub headline: String,
    pub categories: Vec<Category>,
    /// All above the point where compaction starts.
    pub buffer: Category,
    pub free: Category,
    /// The size of the context over the session, oldest first.
    pub growth: Vec<GrowthPoint>,
    /// `compact`, which asks for a focus.
    pub actions: Vec<Action>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Category {
    /// `systemPrompt`, `systemTools`, `mcpTools`, `memoryFiles`, `skills`, `messages`, `buffer` or `free`.
    pub id: String,
    pub label: String,
    pub tokens: u64,
    /// Of the window.
    pub percent: f64,
    /// Largest first.
    pub items: Vec<ContextItem>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContextItem {
    /// Present for an item of the conversation.
    pub id: Option<ItemId>,
    pub label: String,
    pub tokens: u64,
    pub marks: Vec<Mark>,
    /// `pin` and `drop`. After taking one, ask for the report again.
    pub actions: Vec<Action>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GrowthPoint {
    pub tokens: u64,
    /// A compaction brought it to this size.
    pub compaction: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Compacted {
    pub tokens_before: u64,
    pub tokens_after: u64,
}
