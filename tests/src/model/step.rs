//! One scripted reply, and the functions that build one.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Kind, Request};

/// `tests/README.md` describes the fields.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Step {
    pub think: Option<String>,
    pub say: Option<String>,
    pub calls: Vec<Call>,
    pub stop: Option<Stop>,
    pub input_tokens: Option<u64>,
    pub error: Option<HttpError>,
    pub stream_error: Option<String>,
    pub raw: Option<String>,
    pub cut_at: Option<Point>,
    pub stall_at: Option<Point>,
    pub gate: Option<String>,
    pub tokens_per_second: Option<u32>,
    pub kind: Kind,
    pub when: Option<String>,
    pub within: Option<String>,
    pub repeat: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Call {
    pub name: String,
    pub input: Value,
    /// Sent as it is, in place of `input`.
    pub arguments: Option<String>,
    pub id: Option<String>,
    /// A Responses `custom_tool_call`, whose input is `arguments`.
    pub custom: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Stop {
    MaxTokens,
    Refusal,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HttpError {
    pub status: u16,
    pub message: String,
    pub code: Option<String>,
    pub headers: BTreeMap<String, String>,
    /// The whole body, in place of the API's own error shape.
    pub body: Option<String>,
}

/// A place in a stream.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub enum Point {
    Bytes(usize),
    /// Just before the first event that holds this text. Each word of a short reply is an event.
    Before(String),
}

impl From<usize> for Point {
    fn from(bytes: usize) -> Self {
        Self::Bytes(bytes)
    }
}

impl From<&str> for Point {
    fn from(text: &str) -> Self {
        Self::Before(text.to_owned())
    }
}

impl HttpError {
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), ..Self::default() }
    }
}

impl Call {
    pub(super) fn arguments(&self) -> String {
        self.arguments.clone().unwrap_or_else(|| self.input.to_string())
    }
}

pub fn say(text: impl Into<String>) -> Step {
    Step::default().say(text)
}

/// Signed thinking. Go on with `.say(..)` or `.and(..)`.
pub fn think(text: impl Into<String>) -> Step {
    Step { think: Some(text.into()), ..Step::default() }
}

pub fn call(name: &str, input: Value) -> Step {
    Step { calls: vec![Call { name: name.to_owned(), input, ..Call::default() }], ..Step::default() }
}

/// A call whose arguments are sent as they are, JSON or not.
pub fn broken_call(name: &str, arguments: &str) -> Step {
    let call = Call { name: name.to_owned(), arguments: Some(arguments.to_owned()), ..Call::default() };
    Step { calls: vec![call], ..Step::default() }
}

pub fn bash(command: impl AsRef<str>) -> Step {
    call("Bash", json!({ "command": command.as_ref() }))
}

pub fn read(path: impl AsRef<std::path::Path>) -> Step {
    call("Read", json!({ "file_path": path.as_ref() }))
}

pub fn write(path: impl AsRef<std::path::Path>, content: impl AsRef<str>) -> Step {
    call("Write", json!({ "file_path": path.as_ref(), "content": content.as_ref() }))
}

pub fn edit(path: impl AsRef<std::path::Path>, old: &str, new: &str) -> Step {
    call("Edit", json!({ "file_path": path.as_ref(), "old_string": old, "new_string": new }))
}

/// Answers the next request for a summary.
pub fn summary(text: impl Into<String>) -> Step {
    say(text).answering(Kind::Summary)
}

/// Answers the next request that has no tools.
pub fn title(text: impl Into<String>) -> Step {
    say(text).answering(Kind::Title)
}

pub fn http_error(status: u16, message: &str) -> Step {
    Step { error: Some(HttpError::new(status, message)), ..Step::default() }
}

/// HTTP 200 with this as the whole stream.
pub fn raw_stream(text: impl Into<String>) -> Step {
    Step { raw: Some(text.into()), ..Step::default() }
}

impl Step {
    pub fn say(self, text: impl Into<String>) -> Self {
        Self { say: Some(text.into()), ..self }
    }

    /// Adds the calls of `other` to this reply.
    pub fn and(mut self, other: Self) -> Self {
        self.calls.extend(other.calls);
        self
    }

    /// Chooses the id of the last call.
    pub fn with_id(mut self, id: &str) -> Self {
        self.calls.last_mut().expect("only a call has an id").id = Some(id.to_owned());
        self
    }

    /// Adds a header to an [`http_error`].
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.error.as_mut().expect("only an error has headers").headers.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn stopping(self, stop: Stop) -> Self {
        Self { stop: Some(stop), ..self }
    }

    /// Reports this as the size of the prompt.
    pub fn input_tokens(self, tokens: u64) -> Self {
        Self { input_tokens: Some(tokens), ..self }
    }

    /// Ends the stream with an error event, after the content.
    pub fn then_error(self, message: &str) -> Self {
        Self { stream_error: Some(message.to_owned()), ..self }
    }

    /// Drops the connection after so many bytes, or before the event that holds some text.
    pub fn cut_at(self, point: impl Into<Point>) -> Self {
        Self { cut_at: Some(point.into()), ..self }
    }

    /// Goes silent there: for good, or until its gate is released.
    pub fn stall_at(self, point: impl Into<Point>) -> Self {
        Self { stall_at: Some(point.into()), ..self }
    }

    /// Holds the reply until [`Model::release`](super::Model::release).
    pub fn gate(self, name: &str) -> Self {
        Self { gate: Some(name.to_owned()), ..self }
    }

    pub fn tokens_per_second(self, rate: u32) -> Self {
        Self { tokens_per_second: Some(rate), ..self }
    }

    pub fn answering(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    /// Only for a request whose last user message, tool results included, holds `text`.
    pub fn when(self, text: &str) -> Self {
        Self { when: Some(text.to_owned()), ..self }
    }

    /// Only for a conversation whose system prompt or user text holds `text`.
    pub fn within(self, text: &str) -> Self {
        Self { within: Some(text.to_owned()), ..self }
    }

    /// Is never used up.
    pub fn repeat(self) -> Self {
        Self { repeat: true, ..self }
    }

    pub(super) fn is_conditional(&self) -> bool {
        self.when.is_some() || self.within.is_some()
    }

    pub(super) fn fits(&self, request: &Request) -> bool {
        self.kind == request.kind
            && self.when.as_ref().is_none_or(|text| request.last_text().contains(text))
            && self
                .within
                .as_ref()
                .is_none_or(|text| request.system.contains(text) || request.user_text().contains(text))
    }
}
