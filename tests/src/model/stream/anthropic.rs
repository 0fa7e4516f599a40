//! An Anthropic Messages stream.

use serde_json::{Value, json};

use super::{Event, Reply, halves, named};
use crate::model::Stop;

pub fn events(reply: &Reply) -> Vec<Event> {
    let Reply { request, step, serial, .. } = reply;
    let usage = request.usage;
    let mut events = vec![
        json!({ "type": "message_start", "message": {
            "id": format!("msg_{serial}"), "type": "message", "role": "assistant", "model": request.model,
            "content": [], "stop_reason": null, "stop_sequence": null,
            "usage": {
                "input_tokens": usage.input - usage.cache_read - usage.cache_write,
                "cache_creation_input_tokens": usage.cache_write,
                "cache_read_input_tokens": usage.cache_read,
                "output_tokens": usage.output.min(1),
            },
        }}),
        json!({ "type": "ping" }),
    ];
    for (index, (start, deltas)) in blocks(reply).into_iter().enumerate() {
        events.push(json!({ "type": "content_block_start", "index": index, "content_block": start }));
        events.extend(
            deltas.iter().map(|delta| json!({ "type": "content_block_delta", "index": index, "delta": delta })),
        );
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    if let Some(message) = &step.stream_error {
        events.push(json!({ "type": "error", "error": { "type": "overloaded_error", "message": message } }));
    } else {
        let reason = match step.stop {
            Some(Stop::MaxTokens) => "max_tokens",
            Some(Stop::Refusal) => "refusal",
            None if step.calls.is_empty() => "end_turn",
            None => "tool_use",
        };
        let delta = json!({ "stop_reason": reason, "stop_sequence": null });
        events.push(json!({ "type": "message_delta", "delta": delta, "usage": { "output_tokens": usage.output } }));
        events.push(json!({ "type": "message_stop" }));
    }
    events.iter().map(named).collect()
}

/// Each content block as it starts, and its deltas.
fn blocks(reply: &Reply) -> Vec<(Value, Vec<Value>)> {
    let mut blocks = Vec::new();
    if let Some(text) = &reply.step.think {
        let deltas = reply.pieces(text).into_iter().map(|piece| json!({ "type": "thinking_delta", "thinking": piece }));
        let signature = json!({ "type": "signature_delta", "signature": reply.signature });
        blocks.push((
            json!({ "type": "thinking", "thinking": "", "signature": "" }),
            deltas.chain([signature]).collect(),
        ));
    }
    if let Some(text) = &reply.step.say {
        let deltas = reply.pieces(text).into_iter().map(|piece| json!({ "type": "text_delta", "text": piece }));
        blocks.push((json!({ "type": "text", "text": "" }), deltas.collect()));
    }
    for call in &reply.step.calls {
        let deltas = halves(&call.arguments()).map(|half| json!({ "type": "input_json_delta", "partial_json": half }));
        blocks.push((json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": {} }), deltas.into()));
    }
    blocks
}
