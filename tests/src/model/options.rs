//! Ways to make the scripted model behave like a particular endpoint.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Api, HttpError, Provider};

/// The made-up key that the model accepts.
pub const KEY: &str = "test-key";

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Options {
    pub key: String,
    /// In tokens of four bytes. A longer request is answered as `overflow` says.
    pub context_limit: Option<u64>,
    pub overflow: Overflow,
    /// The window that `/models` and `/props` tell. Without it they answer 404.
    pub advertised_window: Option<u64>,
    /// The models that `/models` lists, in place of `scripted`. Any other is then refused.
    pub models: Vec<String>,
    /// JSON documents that it serves, by path.
    pub pages: BTreeMap<String, Value>,
    /// A request of more bytes is answered with 413.
    pub byte_limit: Option<usize>,
    /// Refuses what this provider is known to refuse.
    pub provider: Option<Provider>,
    /// As Mistral does.
    pub nine_character_ids: bool,
    /// As DeepSeek and Kimi do.
    pub require_reasoning_content: bool,
    pub refuse_images: bool,
    /// Refuses nothing. For other agents than Tine.
    pub lenient: bool,
    /// Keeps only so many requests, so that a long test does not fill the memory.
    pub keep_last: Option<usize>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            key: KEY.to_owned(),
            context_limit: None,
            overflow: Overflow::default(),
            advertised_window: None,
            models: Vec::new(),
            pages: BTreeMap::new(),
            byte_limit: None,
            provider: None,
            nine_character_ids: false,
            require_reasoning_content: false,
            refuse_images: false,
            lenient: false,
            keep_last: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Overflow {
    /// As the maker of the API in use words it.
    #[default]
    Native,
    LlamaCpp,
    /// HTTP 413.
    TooLarge,
    /// HTTP 400 with a gateway's own words.
    Wording(String),
    /// HTTP 200, no content, and the stop reason `max_tokens`.
    EmptyReply,
}

impl Overflow {
    pub(super) fn error(&self, api: Api, tokens: u64, limit: u64) -> Option<HttpError> {
        let coded =
            |message| HttpError { code: Some("context_length_exceeded".to_owned()), ..HttpError::new(400, message) };
        Some(match (self, api) {
            (Self::Native, Api::Anthropic) => {
                HttpError::new(400, format!("prompt is too long: {tokens} tokens > {limit} maximum"))
            }
            (Self::Native, Api::Responses) => coded("Your input exceeds the context window of this model.".to_owned()),
            (Self::Native, Api::Chat) => coded(format!(
                "This model's maximum context length is {limit} tokens. However, your messages resulted in {tokens} tokens."
            )),
            (Self::LlamaCpp, _) => {
                let message = format!("request ({tokens} tokens) exceeds the available context size ({limit} tokens)");
                let kind = "exceed_context_size_error";
                let error =
                    json!({ "code": 400, "message": message, "type": kind, "n_prompt_tokens": tokens, "n_ctx": limit });
                HttpError { body: Some(json!({ "error": error }).to_string()), ..HttpError::new(400, message) }
            }
            (Self::TooLarge, _) => HttpError::new(413, "Request exceeds the maximum size"),
            (Self::Wording(words), _) => HttpError::new(400, words),
            (Self::EmptyReply, _) => return None,
        })
    }
}
