//! A reply that came as one JSON object, from a server that ignores the request for a stream.

use serde_json::{Value, json};

use crate::Api;

/// The events that would have streamed this reply, or `None` if `body` is no finished reply of this API.
pub fn events(api: Api, body: &[u8]) -> Option<Vec<Value>> {
    let reply: Value = serde_json::from_slice(body).ok()?;
    match api {
        Api::Anthropic => anthropic(&reply),
        Api::Responses => responses(&reply),
        Api::Chat => chat(reply),
    }
}

fn anthropic(reply: &Value) -> Option<Vec<Value>> {
    let end = json!({ "stop_reason": reply["stop_reason"].as_str()?, "stop_details": reply["stop_details"] });
    let mut events = Vec::new();
    for (index, block) in reply["content"].as_array()?.iter().enumerate() {
        events.push(json!({ "type": "content_block_start", "index": index, "content_block": block }));
    }
    events.push(json!({ "type": "message_delta", "delta": end, "usage": reply["usage"] }));
    Some(events)
}

fn responses(reply: &Value) -> Option<Vec<Value>> {
    let status = reply["status"].as_str().filter(|status| matches!(*status, "completed" | "incomplete"))?;
    Some(vec![json!({ "type": format!("response.{status}"), "response": reply })])
}

fn chat(mut reply: Value) -> Option<Vec<Value>> {
    let choice = reply.pointer_mut("/choices/0")?.as_object_mut()?;
    let mut message = choice.remove("message")?;
    let calls = message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten();
    for (index, call) in calls.enumerate() {
        call.as_object_mut()?.insert("index".into(), index.into());
    }
    choice.insert("delta".into(), message);
    if choice.get("finish_reason").is_none_or(Value::is_null) {
        choice.insert("finish_reason".into(), "stop".into());
    }
    Some(vec![reply])
}
