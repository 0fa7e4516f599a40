//! What each provider is known to refuse, in the words that users have reported. The model is taken to be the
//! provider's newest, whatever its name.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{HttpError, Options, Overflow, Request};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Provider {
    Anthropic,
    /// With a key that belongs to several workspaces.
    AnthropicWorkspaces,
    OpenAi,
    DeepSeek,
    Glm,
    /// With the key of a coding plan.
    GlmPlan,
    Kimi,
    OpenRouter,
    Gemini,
    /// It tells `advertised_window` only of a model that it has loaded.
    Ollama,
    LlamaCpp,
    /// Its window is `context_limit` or `advertised_window`, and the output limit counts against that.
    Vllm,
}

impl Provider {
    /// `tokens` is the size of the prompt.
    pub(super) fn refusal(self, request: &Request, tokens: u64, options: &Options) -> Option<HttpError> {
        let body = request.json();
        let effort = body["reasoning_effort"].as_str().or(body["reasoning"]["effort"].as_str());
        let asked = Asked { request, body: &body, effort, max_tokens: request.max_tokens.unwrap_or_default() };
        let window = options.context_limit.or(options.advertised_window).unwrap_or(u64::MAX);
        match self {
            Self::AnthropicWorkspaces if !request.headers.contains_key("anthropic-workspace-id") => bad(
                "This API key is not scoped to a workspace, so this request must include the anthropic-workspace-id header",
            ),
            Self::Anthropic | Self::AnthropicWorkspaces => asked.anthropic(),
            Self::OpenAi => asked.openai(),
            Self::DeepSeek => asked.deepseek(),
            Self::GlmPlan if !request.path.starts_with("/api/coding/") => {
                coded(429, "1113", "Insufficient balance or no resource package. Please recharge.")
            }
            Self::Glm | Self::GlmPlan => asked.glm(),
            Self::Kimi => asked.kimi(),
            Self::OpenRouter if effort == Some("none") => {
                bad("Reasoning is mandatory for this endpoint and cannot be disabled.")
            }
            Self::Gemini => asked.gemini(),
            Self::Ollama if effort.is_some_and(|effort| effort != "none") => {
                bad(format!("\"{}\" does not support thinking", request.model))
            }
            Self::LlamaCpp if tokens > window => Overflow::LlamaCpp.error(request.api, tokens, window),
            Self::Vllm => asked.vllm(tokens, window),
            Self::OpenRouter | Self::Ollama | Self::LlamaCpp => None,
        }
    }
}

struct Asked<'a> {
    request: &'a Request,
    body: &'a Value,
    effort: Option<&'a str>,
    max_tokens: u64,
}

impl Asked<'_> {
    fn anthropic(&self) -> Option<HttpError> {
        if let Some(kind @ ("disabled" | "enabled")) = self.body["thinking"]["type"].as_str() {
            return bad(format!("\"thinking.type.{kind}\" is not supported for this model."));
        }
        self.output_above(128_000)
    }

    fn openai(&self) -> Option<HttpError> {
        if self.effort == Some("none") {
            let message =
                format!("Unsupported value: 'none' is not supported with the '{}' model.", self.request.model);
            let error = json!({ "message": message, "param": "reasoning.effort", "code": "unsupported_value" });
            return whole(400, &message, json!({ "error": error }));
        }
        self.output_above(128_000)
    }

    fn deepseek(&self) -> Option<HttpError> {
        if self.body["thinking"]["type"] != "disabled" && self.lacks_reasoning() {
            return bad("The `reasoning_content` in the thinking mode must be passed back to the API.");
        }
        self.output_above(393_216)
    }

    fn glm(&self) -> Option<HttpError> {
        if self.body["thinking"]["type"] == "disabled" || !self.effort_is_among(&["low", "high", "max"]) {
            return coded(400, "1210", "This model always engages in thinking and cannot be disabled");
        }
        self.output_above(131_072)
    }

    fn kimi(&self) -> Option<HttpError> {
        if !self.body["thinking"].is_null() || !self.effort_is_among(&["low", "high", "max"]) {
            return bad("Invalid request: a parameter is not allowed for this model");
        }
        if self.lacks_reasoning() {
            return bad("thinking is enabled but reasoning_content is missing in assistant tool call message");
        }
        None
    }

    fn gemini(&self) -> Option<HttpError> {
        let is_unsigned = |call: &Value| call["extra_content"]["google"]["thought_signature"].is_null();
        let message = if self.calling_messages().any(|message| is_unsigned(&message["tool_calls"][0])) {
            "Function call is missing a thought_signature in functionCall parts."
        } else if !self.effort_is_among(&["low", "medium", "high"]) || !self.body["store"].is_null() {
            "Request contains an invalid argument."
        } else {
            return None;
        };
        whole(400, message, json!([{ "error": { "code": 400, "message": message, "status": "INVALID_ARGUMENT" } }]))
    }

    fn vllm(&self, tokens: u64, window: u64) -> Option<HttpError> {
        let asked = self.max_tokens;
        if !self.effort_is_among(&["low", "medium", "high"]) {
            return bad("Input should be 'low', 'medium' or 'high'");
        }
        if tokens + asked > window {
            return bad(format!(
                "'max_tokens' or 'max_completion_tokens' is too large: {asked}. This model's maximum context length \
                 is {window} tokens and your request has {tokens} input tokens ({asked} > {window} - {tokens})."
            ));
        }
        None
    }

    fn effort_is_among(&self, levels: &[&str]) -> bool {
        self.effort.is_none_or(|effort| levels.contains(&effort))
    }

    fn output_above(&self, most: u64) -> Option<HttpError> {
        if self.max_tokens > most { bad(format!("max_tokens: {} > {most}", self.max_tokens)) } else { None }
    }

    fn calling_messages(&self) -> impl Iterator<Item = &Value> {
        self.body["messages"].as_array().into_iter().flatten().filter(|message| message["tool_calls"].is_array())
    }

    fn lacks_reasoning(&self) -> bool {
        self.calling_messages().any(|message| message["reasoning_content"].is_null())
    }
}

fn bad(message: impl Into<String>) -> Option<HttpError> {
    Some(HttpError::new(400, message.into()))
}

fn coded(status: u16, code: &str, message: &str) -> Option<HttpError> {
    whole(status, message, json!({ "error": { "code": code, "message": message } }))
}

fn whole(status: u16, message: &str, body: Value) -> Option<HttpError> {
    Some(HttpError { body: Some(body.to_string()), ..HttpError::new(status, message) })
}
