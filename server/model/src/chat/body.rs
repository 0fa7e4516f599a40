//! The body of a Chat Completions request.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::vendor::{Vendor, is_claude};
use super::{BLOCKS, DETAILS, EXTRA, FIELD};
use crate::concessions::Parameters;
use crate::optional::Optional;
use crate::wire::{Arguments, CacheMark, DataUrl, opaque_field};
use crate::{Block, Effort, Endpoint, Image, Request, Role, models};

#[skip_serializing_none]
#[derive(Default, Serialize)]
pub struct Body<'a> {
    model: &'a str,
    max_tokens: Option<u64>,
    max_completion_tokens: Option<u64>,
    stream: bool,
    stream_options: Value,
    reasoning_effort: Option<&'static str>,
    reasoning: Option<Value>,
    thinking: Option<Value>,
    tool_stream: Option<bool>,
    plugins: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    messages: Vec<Message<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    function: Function<'a>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a Value,
}

#[skip_serializing_none]
#[derive(Default, Serialize)]
struct Message<'a> {
    role: &'static str,
    tool_call_id: Option<&'a str>,
    #[serialize_always]
    content: Option<Content<'a>>,
    reasoning_content: Option<&'a str>,
    reasoning: Option<&'a str>,
    reasoning_details: Option<&'a Value>,
    thinking_blocks: Option<&'a Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Call<'a>>,
    cache_control: Option<CacheMark>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(Cow<'a, str>),
    Parts(Vec<Part<'a>>),
}

#[skip_serializing_none]
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    Text { text: Cow<'a, str>, cache_control: Option<CacheMark> },
    ImageUrl { image_url: ImageUrl<'a> },
}

#[derive(Serialize)]
struct ImageUrl<'a> {
    url: DataUrl<'a>,
}

#[skip_serializing_none]
#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Call<'a> {
    id: &'a str,
    function: Invocation<'a>,
    extra_content: Option<Cow<'a, Value>>,
}

#[derive(Serialize)]
struct Invocation<'a> {
    name: &'a str,
    arguments: Arguments<'a>,
}

impl<'a> Body<'a> {
    pub fn new(
        endpoint: &Endpoint,
        request: &'a Request<'_>,
        Parameters { max_tokens, effort, left_out, .. }: Parameters,
    ) -> Self {
        let vendor = Vendor::of(endpoint, request.model);
        let tools = request.tools.iter().map(|tool| Tool {
            function: Function { name: &tool.name, description: &tool.description, parameters: &tool.schema },
        });
        let has_newer_limit_name = (vendor == Vendor::OpenAi) != left_out.has(Optional::LimitName);
        let mut body = Self {
            model: models::wire_name(request.model),
            max_tokens: (!has_newer_limit_name).then_some(max_tokens),
            max_completion_tokens: has_newer_limit_name.then_some(max_tokens),
            stream: true,
            stream_options: json!({ "include_usage": true }),
            tool_stream: (vendor == Vendor::Glm && !request.tools.is_empty()).then_some(true),
            // Left on, it would cut the middle out of a long prompt without a word.
            plugins: (vendor == Vendor::OpenRouter).then(|| json!([{ "id": "context-compression", "enabled": false }])),
            tools: tools.collect(),
            messages: messages(request, vendor, !left_out.has(Optional::Caching) && is_claude(request.model)),
            ..Self::default()
        };
        match (vendor, effort) {
            (Vendor::DeepSeek | Vendor::Glm | Vendor::Kimi, Some(Effort::Off)) => {
                body.thinking = Some(json!({ "type": "disabled" }));
            }
            (Vendor::Glm, effort) => {
                body.thinking = Some(json!({ "type": "enabled", "clear_thinking": false }));
                body.reasoning_effort = effort.map(Effort::wire_name);
            }
            (_, None) => {}
            (Vendor::OpenRouter, Some(effort)) => body.reasoning = Some(json!({ "effort": effort.wire_name() })),
            (Vendor::Other, Some(Effort::Xhigh | Effort::Max)) => body.reasoning_effort = Some("high"),
            (_, Some(effort)) => body.reasoning_effort = Some(effort.wire_name()),
        }
        body
    }
}

fn messages<'a>(request: &'a Request<'_>, vendor: Vendor, marks: bool) -> Vec<Message<'a>> {
    // A mark needs a part to sit on, and a message keeps its form when the mark moves on.
    let plain = |text: &'a str| if marks { Content::Parts(vec![part(text)]) } else { Content::Text(text.into()) };
    // OpenRouter wants a result's mark on a part. LiteLLM would pass that on to where Anthropic refuses it.
    let result = |text: &'a str| if vendor == Vendor::OpenRouter { plain(text) } else { Content::Text(text.into()) };
    let marked = request.marked_messages();
    let mut messages = Vec::new();
    if !request.system.trim().is_empty() {
        messages.push(Message { role: "system", content: Some(plain(request.system)), ..Message::default() });
        if marks {
            mark(&mut messages, request.cache_mark());
        }
    }
    for (at, message) in request.messages.iter().enumerate() {
        let start = messages.len();
        match message.role {
            Role::User => add_user(&message.blocks, result, &mut messages),
            Role::Assistant => messages.extend(assistant(&message.blocks, vendor)),
        }
        if marks && marked.contains(&Some(at)) {
            mark(&mut messages[start..], request.cache_mark());
        }
    }
    messages
}

/// Marks the last text: on its part, or on its message if that has no parts.
fn mark(messages: &mut [Message<'_>], mark: Option<CacheMark>) {
    for message in messages.iter_mut().rev() {
        let Some(Content::Parts(parts)) = &mut message.content else {
            message.cache_control = mark;
            return;
        };
        if let Some(Part::Text { cache_control, .. }) = parts.iter_mut().rfind(|part| matches!(part, Part::Text { .. }))
        {
            *cache_control = mark;
            return;
        }
    }
}

fn add_user<'a>(
    blocks: &'a [Cow<'_, Block>],
    result_content: impl Fn(&'a str) -> Content<'a>,
    messages: &mut Vec<Message<'a>>,
) {
    let mut said = Vec::new();
    for block in blocks {
        match &**block {
            Block::Text { text, .. } => said.push(part(text.as_str())),
            Block::Image(picture) => said.push(image(picture)),
            Block::Result(result) => {
                let content = Some(result_content(result.wire_text()));
                messages.push(Message {
                    role: "tool",
                    tool_call_id: Some(&result.call),
                    content,
                    ..Message::default()
                });
                // A tool message holds only text, so its images follow as the user's.
                if !result.images.is_empty() {
                    said.push(part(format!("From the result of call {}:", result.call)));
                    said.extend(result.images.iter().map(image));
                }
            }
            Block::Thinking(_) | Block::Call(_) => {}
        }
    }
    if !said.is_empty() {
        messages.push(Message { role: "user", content: Some(Content::Parts(said)), ..Message::default() });
    }
}

fn assistant<'a>(blocks: &'a [Cow<'_, Block>], vendor: Vendor) -> Option<Message<'a>> {
    let mut message = Message { role: "assistant", ..Message::default() };
    for block in blocks {
        match &**block {
            Block::Text { text, .. } => match &mut message.content {
                Some(Content::Text(earlier)) => earlier.to_mut().extend(["\n\n", text]),
                content => *content = Some(Content::Text(text.into())),
            },
            Block::Thinking(thinking) => {
                match opaque_field(&thinking.opaque, FIELD).and_then(Value::as_str) {
                    Some("reasoning") => message.reasoning = Some(&thinking.text),
                    Some(_) => message.reasoning_content = Some(&thinking.text),
                    None => {}
                }
                message.reasoning_details = opaque_field(&thinking.opaque, DETAILS);
                message.thinking_blocks = opaque_field(&thinking.opaque, BLOCKS);
            }
            Block::Call(call) => message.tool_calls.push(Call {
                id: &call.id,
                function: Invocation { name: &call.name, arguments: Arguments(&call.input) },
                extra_content: opaque_field(&call.opaque, EXTRA).map(Cow::Borrowed),
            }),
            Block::Image(_) | Block::Result(_) => {}
        }
    }
    match (vendor, message.tool_calls.first_mut()) {
        (Vendor::DeepSeek, _) | (Vendor::Kimi, Some(_)) => {
            message.reasoning_content.get_or_insert(" ");
        }
        // Gemini's own stand-in for the signature of a call that another model made.
        (Vendor::Gemini, Some(Call { extra_content: extra @ None, .. })) => {
            *extra = Some(Cow::Owned(json!({ "google": { "thought_signature": "skip_thought_signature_validator" } })));
        }
        _ => {}
    }
    (message.content.is_some() || !message.tool_calls.is_empty()).then_some(message)
}

fn part<'a>(text: impl Into<Cow<'a, str>>) -> Part<'a> {
    Part::Text { text: text.into(), cache_control: None }
}

fn image(image: &Image) -> Part<'_> {
    Part::ImageUrl { image_url: ImageUrl { url: DataUrl(image) } }
}
