//! The chunks of a Chat Completions stream.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{BLOCKS, DETAILS, EXTRA, FIELD, thinking_blocks};
use crate::draft::{Draft, Kind};
use crate::events::{Decoder, Progress};
use crate::failure::Fault;
use crate::wire::{InclusiveUsage, arguments_text, opaque};

#[derive(Deserialize)]
struct Chunk {
    choices: Option<Vec<Choice>>,
    usage: Option<InclusiveUsage>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    finish_reason: Option<String>,
    /// The provider's own reason, which a gateway may have reduced to `stop`. OpenRouter puts it here.
    native_finish_reason: Option<String>,
    /// LiteLLM puts it in here.
    #[serde(default)]
    provider_specific_fields: Value,
    /// Where Kimi puts it.
    usage: Option<InclusiveUsage>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Delta {
    content: Option<Content>,
    refusal: Option<String>,
    reasoning_content: Option<String>,
    reasoning: Option<String>,
    reasoning_details: Option<Vec<Map<String, Value>>>,
    thinking_blocks: Option<Vec<thinking_blocks::Piece>>,
    tool_calls: Option<Vec<Fragment>>,
}

/// Mistral's reasoning models send a list of parts.
#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Deserialize)]
struct Part {
    text: Option<String>,
    thinking: Option<Content>,
}

#[derive(Deserialize)]
struct Fragment {
    index: Option<i64>,
    id: Option<String>,
    function: Option<Function>,
    extra_content: Option<Value>,
}

#[derive(Default, Deserialize)]
struct Function {
    name: Option<String>,
    arguments: Option<Value>,
}

#[derive(Default)]
pub struct Events {
    text: Option<usize>,
    thinking: Option<usize>,
    /// The server's index of each call, and its place in the draft.
    calls: Vec<(Option<i64>, usize)>,
    signed_thinking: thinking_blocks::Joiner,
    began: bool,
}

impl Decoder for Events {
    fn event(&mut self, data: &str, draft: &mut Draft<'_>) -> Result<Progress, Fault> {
        if data == "[DONE]" {
            return if self.began { Ok(Progress::Ended) } else { Err(Fault::Malformed("no choices".into())) };
        }
        let chunk: Chunk = serde_json::from_str(data).map_err(|error| Fault::unreadable(data, &error))?;
        if chunk.error.is_some() {
            return Err(Fault::Reported(data.into()));
        }
        if !self.began && chunk.choices.is_none() && data.contains(r#""type""#) {
            return Err(Fault::Malformed("an event of another API".into()));
        }
        let mut usage = chunk.usage;
        if let Some(choice) = chunk.choices.into_iter().flatten().next() {
            if let Some(error) = choice.error {
                return Err(Fault::Reported(error.to_string()));
            }
            self.began = true;
            if let Some(delta) = choice.delta {
                self.delta(delta, draft)?;
            }
            // A gateway may close with a plain `stop` of its own, after the reason that counts.
            if let Some(reason) = filled(choice.finish_reason)
                && (draft.reason.is_none() || reason != "stop")
            {
                let from_litellm = choice.provider_specific_fields["native_finish_reason"].as_str();
                draft.reason = Some(match choice.native_finish_reason.as_deref().or(from_litellm) {
                    _ if draft.explanation.is_some() => "refusal".into(),
                    Some(native) if !native.is_empty() && native != reason => format!("{reason}: {native}"),
                    _ => reason,
                });
            }
            usage = usage.or(choice.usage);
        }
        draft.usage = usage.map(Into::into).or(draft.usage);
        Ok(if draft.reason.is_some() { Progress::Whole } else { Progress::Partial })
    }
}

impl Events {
    fn delta(&mut self, delta: Delta, draft: &mut Draft<'_>) -> Result<(), Fault> {
        // Some servers send the same text under both names.
        let reasoning = filled(delta.reasoning_content).map(|text| ("reasoning_content", text));
        if let Some((field, text)) = reasoning.or(filled(delta.reasoning).map(|text| ("reasoning", text))) {
            let at = single(&mut self.thinking, Kind::Thinking, draft)?;
            draft.parts[at].opaque.get_or_insert_default().entry(FIELD).or_insert_with(|| field.into());
            draft.append(at, &text)?;
        }
        for detail in delta.reasoning_details.into_iter().flatten() {
            let at = single(&mut self.thinking, Kind::Thinking, draft)?;
            let opaque = draft.parts[at].opaque.get_or_insert_default();
            if let Value::Array(details) = opaque.entry(DETAILS).or_insert(Value::Array(Vec::new())) {
                let bytes = add_detail(details, detail);
                draft.count(bytes)?;
            }
        }
        for piece in delta.thinking_blocks.into_iter().flatten() {
            draft.count(piece.bytes())?;
            let Some(block) = self.signed_thinking.add(piece) else { continue };
            let at = single(&mut self.thinking, Kind::Thinking, draft)?;
            let opaque = draft.parts[at].opaque.get_or_insert_default();
            if let Value::Array(blocks) = opaque.entry(BLOCKS).or_insert(Value::Array(Vec::new())) {
                blocks.push(block);
            }
        }
        if let Some(content) = delta.content {
            self.content(content, Kind::Text, draft)?;
        }
        if let Some(refusal) = filled(delta.refusal) {
            let at = single(&mut self.text, Kind::Text, draft)?;
            draft.refuse(at, &refusal)?;
        }
        delta.tool_calls.into_iter().flatten().try_for_each(|fragment| self.call(fragment, draft))
    }

    fn content(&mut self, content: Content, kind: Kind, draft: &mut Draft<'_>) -> Result<(), Fault> {
        match content {
            Content::Text(text) if text.is_empty() => Ok(()),
            Content::Text(text) => {
                let at = single(if kind == Kind::Text { &mut self.text } else { &mut self.thinking }, kind, draft)?;
                draft.append(at, &text)
            }
            Content::Parts(parts) => parts.into_iter().try_for_each(|part| match part.thinking {
                Some(thinking) => self.content(thinking, Kind::Thinking, draft),
                None => self.content(Content::Text(part.text.unwrap_or_default()), kind, draft),
            }),
        }
    }

    fn call(&mut self, fragment: Fragment, draft: &mut Draft<'_>) -> Result<(), Fault> {
        let Function { name, arguments } = fragment.function.unwrap_or_default();
        let (id, name) = (filled(fragment.id), filled(name));
        let latest = self.calls.iter().rfind(|(index, _)| fragment.index.is_none() || *index == fragment.index);
        // Gemini sends whole calls with no index, or all with the same one. Others repeat the name in each fragment.
        let continued = latest.map(|(_, at)| *at).filter(|at| {
            let part = &draft.parts[*at];
            match &id {
                _ if name.is_none() || part.name.is_empty() => true,
                Some(id) => *id == part.id,
                None => fragment.index.is_some(),
            }
        });
        let at = match continued {
            Some(at) => at,
            None => {
                let at = draft.open(Kind::Call)?;
                self.calls.push((fragment.index, at));
                at
            }
        };
        let part = &mut draft.parts[at];
        let mut bytes = 0;
        for (field, value) in [(&mut part.id, id), (&mut part.name, name)] {
            if field.is_empty() {
                *field = value.unwrap_or_default();
                bytes += field.len();
            }
        }
        if let Some(extra) = fragment.extra_content {
            bytes += extra.to_string().len();
            part.opaque = opaque(EXTRA, extra);
        }
        draft.count(bytes)?;
        draft.append(at, &arguments_text(arguments))
    }
}

/// A reply has one text and one reasoning, however they interleave.
fn single(place: &mut Option<usize>, kind: Kind, draft: &mut Draft<'_>) -> Result<usize, Fault> {
    Ok(match *place {
        Some(at) => at,
        None => *place.insert(draft.open(kind)?),
    })
}

/// Joins the pieces of one detail, whose signature covers its whole text. Returns about how many bytes were kept.
fn add_detail(details: &mut Vec<Value>, detail: Map<String, Value>) -> usize {
    let text_field = match detail.get("type").and_then(Value::as_str) {
        Some("reasoning.text") => Some("text"),
        Some("reasoning.summary") => Some("summary"),
        _ => None,
    };
    let continues =
        |last: &&mut Map<String, Value>| ["type", "index"].iter().all(|key| last.get(*key) == detail.get(*key));
    let (Some(text_field), Some(last)) =
        (text_field, details.last_mut().and_then(Value::as_object_mut).filter(continues))
    else {
        let detail = Value::Object(detail);
        let bytes = detail.to_string().len();
        details.push(detail);
        return bytes;
    };
    let mut bytes = 0;
    for (key, value) in detail {
        match (last.get_mut(&key), value) {
            (Some(Value::String(text)), Value::String(more)) if key == text_field => {
                bytes += more.len();
                text.push_str(&more);
            }
            (Some(known), value) if *known == value || value.is_null() || value == "" => {}
            (_, value) => {
                bytes += key.len() + value.to_string().len();
                last.insert(key, value);
            }
        }
    }
    bytes
}

fn filled(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}
