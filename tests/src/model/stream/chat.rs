//! A Chat Completions stream.

use serde_json::{Value, json};

use super::{Event, Reply, halves};
use crate::model::Stop;

pub fn events(reply: &Reply) -> Vec<Event> {
    let Reply { request, step, serial, .. } = reply;
    let chunk = |choices: Value| {
        json!({
            "id": format!("chatcmpl-{serial}"), "object": "chat.completion.chunk", "created": request.arrived as u64,
            "model": request.model, "choices": choices,
        })
    };
    let choice = |delta: Value, finish| chunk(json!([{ "index": 0, "delta": delta, "finish_reason": finish }]));
    let mut events = vec![unnamed(choice(json!({ "role": "assistant", "content": null }), None))];
    events.extend(deltas(reply).into_iter().map(|delta| Event { is_token: true, ..unnamed(choice(delta, None)) }));
    if let Some(message) = &step.stream_error {
        events.push(unnamed(json!({ "error": { "type": "server_error", "message": message, "code": null } })));
        return events;
    }
    let reason = match step.stop {
        Some(Stop::MaxTokens) => "length",
        Some(Stop::Refusal) => "content_filter",
        None if step.calls.is_empty() => "stop",
        None => "tool_calls",
    };
    events.push(unnamed(choice(json!({}), Some(reason))));
    if request.json()["stream_options"]["include_usage"] == true {
        let (usage, mut last) = (request.usage, chunk(json!([])));
        last["usage"] = json!({
            "prompt_tokens": usage.input, "completion_tokens": usage.output, "total_tokens": usage.input + usage.output,
            "prompt_tokens_details": { "cached_tokens": usage.cache_read },
        });
        events.push(unnamed(last));
    }
    events.push(unnamed("[DONE]"));
    events
}

fn deltas(reply: &Reply) -> Vec<Value> {
    let mut deltas = Vec::new();
    for (field, text) in [("reasoning_content", &reply.step.think), ("content", &reply.step.say)] {
        deltas
            .extend(reply.pieces(text.as_deref().unwrap_or_default()).into_iter().map(|piece| json!({ field: piece })));
    }
    for (index, call) in reply.step.calls.iter().enumerate() {
        let function = json!({ "name": call.name, "arguments": "" });
        deltas.push(
            json!({ "tool_calls": [{ "index": index, "id": call.id, "type": "function", "function": function }] }),
        );
        let fragment = |half| json!({ "tool_calls": [{ "index": index, "function": { "arguments": half } }] });
        deltas.extend(halves(&call.arguments()).map(|half| fragment(half.to_owned())));
    }
    deltas
}

fn unnamed(data: impl std::fmt::Display) -> Event {
    Event { text: format!("data: {data}\n\n"), is_token: false }
}
