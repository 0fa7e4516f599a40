//! Chat Completions requests.

use serde_json::Value;

use super::{Parser, joined, list, result};
use crate::model::{Block, Role};

pub fn read(parser: &mut Parser, body: &Value) {
    parser.request.max_tokens = body["max_completion_tokens"].as_u64().or(body["max_tokens"].as_u64());
    parser.require(body["tools"].as_array().is_none_or(|tools| !tools.is_empty()), "Invalid 'tools': empty array.");
    for tool in list(&body["tools"]) {
        parser.require(tool["type"] == "function", "Invalid 'tools.type': expected 'function'.");
        parser.tool(&tool["function"]["name"], tool);
    }
    if ["gpt-5.6", "gpt-6"].iter().any(|line| parser.request.model.starts_with(line)) {
        let allowed = parser.request.tools.is_empty() || body["reasoning_effort"] == "none";
        parser.require(allowed, "Function tools with reasoning_effort are not supported here. Use /v1/responses.");
        parser
            .require(body["max_tokens"].is_null(), "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.");
    }
    list(&body["messages"]).iter().for_each(|value| message(parser, value));
}

fn message(parser: &mut Parser, message: &Value) {
    let content = parser.content(&message["content"], part);
    match message["role"].as_str().unwrap_or_default() {
        "system" | "developer" if parser.request.messages.is_empty() => parser.request.system += &joined(&content),
        "system" | "developer" | "user" => {
            parser.require(!content.is_empty(), "Invalid 'messages.content': it is empty.");
            content.into_iter().for_each(|block| parser.request.push(Role::User, block));
        }
        "assistant" => assistant(parser, message, content),
        "tool" => {
            parser.require(!content.is_empty(), "Invalid 'messages.content': a tool message needs content.");
            let text_only = content.iter().all(|block| block.images() == 0);
            parser.require(text_only, "Image URLs are only allowed for messages with role 'user'.");
            let id = parser.string(message, "tool_call_id");
            parser.request.push(Role::User, result(id, &content, false));
        }
        other => parser.refuse(format!("Invalid 'messages.role': '{other}'.")),
    }
}

fn assistant(parser: &mut Parser, message: &Value, mut content: Vec<Block>) {
    let calls = list(&message["tool_calls"]);
    content.retain(|block| !block.text().is_empty());
    parser.require(
        !content.is_empty() || !calls.is_empty(),
        "Invalid assistant message: content or tool_calls must be set",
    );
    parser.require(message["tool_calls"].is_null() || !calls.is_empty(), "Invalid 'tool_calls': empty array.");
    let reasoning = message["reasoning_content"].as_str();
    let missing = parser.options.require_reasoning_content && !calls.is_empty() && reasoning.is_none();
    parser.require(!missing, "Missing `reasoning_content` field in the assistant message.");
    if let Some(text) = reasoning.filter(|text| !text.trim().is_empty()) {
        parser.request.push(Role::Assistant, Block::Thinking { text: text.to_owned(), signature: None });
    }
    content.into_iter().for_each(|block| parser.request.push(Role::Assistant, block));
    for call in calls {
        let (id, name) = (parser.string(call, "id"), parser.string(&call["function"], "name"));
        let arguments = parser.string(&call["function"], "arguments");
        // llama.cpp and vLLM parse these again to fill their chat template.
        let parses = serde_json::from_str::<Value>(&arguments).is_ok();
        parser.require(parses, "Failed to parse tool call arguments as JSON");
        parser.request.push(Role::Assistant, Block::Call { id, name, arguments });
    }
}

fn part(parser: &mut Parser, part: &Value) -> Option<Block> {
    match part["type"].as_str().unwrap_or_default() {
        "text" => Some(Block::Text { text: parser.string(part, "text") }),
        "image_url" => Some(parser.data_url(&part["image_url"]["url"])),
        other => {
            parser.refuse(format!("Invalid 'content.type': '{other}'."));
            None
        }
    }
}
