//! An OpenAI Responses stream.

use serde_json::{Value, json};

use super::{Event, Reply, halves, named};
use crate::model::{Call, Stop};

/// An output item as it starts, the events that fill it, and the item when it is done.
struct Item {
    added: Value,
    events: Vec<Value>,
    done: Value,
}

pub fn events(reply: &Reply) -> Vec<Event> {
    let Reply { request, step, serial, .. } = reply;
    let response = json!({
        "id": format!("resp_{serial}"), "object": "response", "created_at": request.arrived as u64,
        "model": request.model, "status": "in_progress", "output": [],
    });
    let mut events = vec![json!({ "type": "response.created", "response": response })];
    let items = step.think.iter().map(|text| reasoning(reply, text));
    let items = items.chain(step.say.iter().map(|text| message(reply, text))).chain(step.calls.iter().map(call));
    let mut output = Vec::new();
    for (index, item) in items.enumerate() {
        let place = json!({ "item_id": item.done["id"], "output_index": index });
        events.push(json!({ "type": "response.output_item.added", "output_index": index, "item": item.added }));
        events.extend(item.events.iter().map(|event| with(event, &place)));
        events.push(json!({ "type": "response.output_item.done", "output_index": index, "item": item.done }));
        output.push(item.done);
    }
    let usage = request.usage;
    let usage = json!({
        "input_tokens": usage.input, "input_tokens_details": { "cached_tokens": usage.cache_read },
        "output_tokens": usage.output, "output_tokens_details": { "reasoning_tokens": 0 },
        "total_tokens": usage.input + usage.output,
    });
    let incomplete = |reason| ("incomplete", json!({ "incomplete_details": { "reason": reason } }));
    let (status, details) = match (&step.stream_error, step.stop) {
        (Some(message), _) => ("failed", json!({ "error": { "code": "server_error", "message": message } })),
        (None, Some(Stop::MaxTokens)) => incomplete("max_output_tokens"),
        (None, Some(Stop::Refusal)) => incomplete("content_filter"),
        (None, None) => ("completed", json!({})),
    };
    let response = with(&with(&response, &details), &json!({ "status": status, "output": output, "usage": usage }));
    events.push(json!({ "type": format!("response.{status}"), "response": response }));
    events
        .iter()
        .enumerate()
        .map(|(number, event)| named(&with(event, &json!({ "sequence_number": number }))))
        .collect()
}

fn reasoning(reply: &Reply, text: &str) -> Item {
    let added = json!({ "type": "reasoning", "id": format!("rs_{}", reply.serial), "summary": [] });
    let delta = |piece| json!({ "type": "response.reasoning_summary_text.delta", "summary_index": 0, "delta": piece });
    let summary = if text.is_empty() { json!([]) } else { json!([{ "type": "summary_text", "text": text }]) };
    let done = with(&added, &json!({ "summary": summary, "encrypted_content": reply.signature }));
    Item { added, events: reply.pieces(text).into_iter().map(delta).collect(), done }
}

fn message(reply: &Reply, text: &str) -> Item {
    let id = format!("msg_{}", reply.serial);
    let added = json!({ "type": "message", "id": id, "role": "assistant", "status": "in_progress", "content": [] });
    let part = |text| json!({ "type": "output_text", "text": text, "annotations": [] });
    let delta = |piece| json!({ "type": "response.output_text.delta", "content_index": 0, "delta": piece });
    let mut events = vec![json!({ "type": "response.content_part.added", "content_index": 0, "part": part("") })];
    events.extend(reply.pieces(text).into_iter().map(delta));
    let done = with(&added, &json!({ "status": "completed", "content": [part(text)] }));
    Item { added, events, done }
}

fn call(call: &Call) -> Item {
    let (kind, field) = if call.custom { ("custom_tool_call", "input") } else { ("function_call", "arguments") };
    let id = format!("fc_{}", call.id.as_deref().unwrap_or_default());
    let added = json!({ "type": kind, "id": id, "call_id": call.id, "name": call.name, field: "" });
    let arguments = call.arguments();
    let events =
        halves(&arguments).map(|half| json!({ "type": format!("response.{kind}_{field}.delta"), "delta": half }));
    let done = with(&added, &json!({ "status": "completed", field: arguments }));
    Item { added, events: events.into(), done }
}

/// `object` with the fields of `more`.
fn with(object: &Value, more: &Value) -> Value {
    let fields = [object, more].into_iter().filter_map(Value::as_object).flatten();
    Value::Object(fields.map(|(name, value)| (name.clone(), value.clone())).collect())
}
