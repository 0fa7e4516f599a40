//! A reply while it streams, and the checks that make it safe to store and act on.

use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::failure::Fault;
use crate::{Block, Call, Event, Opaque, Reply, Stop, Thinking, Usage};

/// Several times the longest reply of any model.
const MAX_REPLY_BYTES: usize = 16 << 20;
const MAX_PARTS: usize = 2048;
const MAX_NAME_LENGTH: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Text,
    Thinking,
    Call,
}

#[derive(Debug)]
pub struct Part {
    pub kind: Kind,
    /// For a call, its arguments as JSON.
    pub text: String,
    pub opaque: Option<Opaque>,
    pub id: String,
    pub name: String,
}

pub struct Draft<'a> {
    on: &'a mut (dyn FnMut(Event<'_>) + Send),
    pub parts: Vec<Part>,
    pub usage: Option<Usage>,
    /// The provider's word for why the reply ended.
    pub reason: Option<String>,
    bytes: usize,
}

impl<'a> Draft<'a> {
    pub fn new(on: &'a mut (dyn FnMut(Event<'_>) + Send)) -> Self {
        Self { on, parts: Vec::new(), usage: None, reason: None, bytes: 0 }
    }

    /// Adds a part and returns its position.
    pub fn open(&mut self, kind: Kind) -> Result<usize, Fault> {
        if self.parts.len() == MAX_PARTS {
            return Err(Fault::TooLarge(format!("a reply of over {MAX_PARTS} parts")));
        }
        self.parts.push(Part { kind, text: String::new(), opaque: None, id: String::new(), name: String::new() });
        Ok(self.parts.len() - 1)
    }

    pub fn append(&mut self, at: usize, text: &str) -> Result<(), Fault> {
        if text.is_empty() {
            return Ok(());
        }
        self.count(text.len())?;
        let kind = self.parts[at].kind;
        if kind != Kind::Call {
            let event = if kind == Kind::Text { Event::Text } else { Event::Thinking };
            // What is streamed adds up to `Reply::text`, which puts a blank line between parts.
            let follows = |part: &Part| part.kind == kind && !part.text.is_empty();
            if self.parts[at].text.is_empty() && self.parts.iter().any(follows) {
                (self.on)(event("\n\n"));
            }
            (self.on)(event(text));
        }
        self.parts[at].text.push_str(text);
        Ok(())
    }

    /// Takes the server's final text of a part, of which some or all has been streamed.
    pub fn settle(&mut self, at: usize, text: &str) -> Result<(), Fault> {
        match text.strip_prefix(self.parts[at].text.as_str()) {
            Some(rest) => self.append(at, rest),
            None if text.is_empty() => Ok(()),
            None => {
                text.clone_into(&mut self.parts[at].text);
                self.count(text.len())
            }
        }
    }

    /// Notes bytes that are kept, such as those of an opaque field.
    pub fn count(&mut self, bytes: usize) -> Result<(), Fault> {
        self.bytes += bytes;
        if self.bytes > MAX_REPLY_BYTES {
            return Err(Fault::TooLarge(format!("a reply of over {} MiB", MAX_REPLY_BYTES >> 20)));
        }
        Ok(())
    }

    pub fn finish(mut self, max_tokens: u64) -> Result<Reply, Fault> {
        // Some gateways fill in zeros, and no prompt is empty.
        let usage = self.usage.filter(|usage| usage.prompt() > 0);
        let full = Fault::WindowFull(usage.map(Usage::prompt));
        let stop = match self.reason.as_deref().unwrap_or_default() {
            "max_tokens" | "length" | "max_output_tokens" => Stop::Length,
            "refusal" | "content_filter" | "sensitive" => Stop::Refusal,
            "pause_turn" => Stop::Pause,
            "model_context_window_exceeded" | "model_length" => return Err(full),
            reason @ ("schema_enforcement_failed" | "error" | "network_error" | "insufficient_system_resource") => {
                return Err(Fault::Abandoned(reason.into()));
            }
            _ => Stop::End,
        };
        self.parts.retain(|part| match part.kind {
            Kind::Text => !part.text.is_empty(),
            Kind::Thinking => !part.text.is_empty() || part.opaque.is_some(),
            Kind::Call => true,
        });
        // A model that spent its whole allowance on hidden reasoning also says nothing, but it had room.
        let spent = self.usage.is_some_and(|usage| usage.output >= max_tokens);
        if stop == Stop::Length && self.parts.is_empty() && !spent {
            return Err(full);
        }
        let cut = matches!(stop, Stop::Length | Stop::Refusal).then_some(self.parts.len());
        let mut ids = HashSet::new();
        let blocks = (1..).zip(self.parts).map(|(number, part)| match part.kind {
            Kind::Text => Block::Text { text: part.text, opaque: part.opaque },
            Kind::Thinking => Block::Thinking(Thinking { text: part.text, opaque: part.opaque }),
            Kind::Call => Block::Call(call(part, cut == Some(number), &mut ids)),
        });
        Ok(Reply { blocks: blocks.collect(), usage, stop })
    }
}

fn call(part: Part, cut: bool, ids: &mut HashSet<String>) -> Call {
    let mut id = part.id;
    while id.is_empty() || !ids.insert(id.clone()) {
        // Nine letters and digits, which even the strictest server takes.
        id = uuid::Uuid::new_v4().simple().to_string()[..9].to_owned();
    }
    // A history that holds any other name is refused from then on.
    let valid = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let name: String = part.name.trim().chars().map(valid).take(MAX_NAME_LENGTH).collect();
    let input = if cut {
        // Even arguments that parse may be a server's repair of half of them.
        Err("The reply was cut off during this call, so it was not run. Send it again, in smaller pieces.".into())
    } else if name.is_empty() {
        Err("The call named no tool, so it was not run.".into())
    } else {
        arguments(&part.text)
    };
    let (input, broken) = input.map_or_else(|why| (Map::new(), Some(why)), |input| (input, None));
    Call { id, name: if name.is_empty() { "unnamed".into() } else { name }, input, broken, opaque: part.opaque }
}

/// Leaves room for the log record and the request around them within what a JSON parser takes.
const MAX_ARGUMENT_DEPTH: usize = 64;

fn arguments(json: &str) -> Result<Map<String, Value>, String> {
    if json.trim().is_empty() {
        return Ok(Map::new());
    }
    let why = match serde_json::from_str(json) {
        Ok(value) if depth(&value) > MAX_ARGUMENT_DEPTH => format!("nested over {MAX_ARGUMENT_DEPTH} levels deep"),
        Ok(Value::Object(input)) => return Ok(input),
        Ok(Value::Null) => return Ok(Map::new()),
        Ok(_) => "not a JSON object".into(),
        Err(error) => format!("not valid JSON ({error})"),
    };
    Err(format!("The arguments were {why}, so the call was not run. Send it again."))
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
