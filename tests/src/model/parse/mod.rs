//! Reads a request's body into the neutral shape, and notes what its API would refuse in the wire form.

mod anthropic;
mod chat;
mod responses;

use serde_json::Value;

use super::{Api, Block, Options, Request, Tool};

/// The parts of a prompt that come before its blocks: the tools and the system prompt.
pub const FIXED_PARTS: usize = 2;

/// Fills in `request` as far as it can be read, and returns the first fault.
pub fn read(request: &mut Request, options: &Options) -> Result<(), String> {
    let body: Value = serde_json::from_str(&request.raw).map_err(|error| format!("the body is not JSON: {error}"))?;
    let mut parser = Parser { request, options, fault: None };
    parser.request.model = parser.string(&body, "model");
    parser.require(body["stream"] == true, "stream: the scripted model only streams");
    match parser.request.api {
        Api::Anthropic => anthropic::read(&mut parser, &body),
        Api::Responses => responses::read(&mut parser, &body),
        Api::Chat => chat::read(&mut parser, &body),
    }
    parser.request.kind = parser.request.classify();
    parser.fault.map_or(Ok(()), Err)
}

struct Parser<'a> {
    request: &'a mut Request,
    options: &'a Options,
    fault: Option<String>,
}

impl Parser<'_> {
    fn refuse(&mut self, why: impl Into<String>) {
        self.fault.get_or_insert_with(|| why.into());
    }

    fn require(&mut self, holds: bool, otherwise: &str) {
        if !holds {
            self.refuse(otherwise);
        }
    }

    fn string(&mut self, object: &Value, field: &str) -> String {
        object[field].as_str().map(str::to_owned).unwrap_or_else(|| {
            self.refuse(format!("{field}: a string is required"));
            String::new()
        })
    }

    fn tool(&mut self, name: &Value, definition: &Value) {
        let mut definition = definition.clone();
        if let Some(fields) = definition.as_object_mut() {
            fields.shift_remove("cache_control");
        }
        let name = name.as_str().unwrap_or_default().to_owned();
        self.request.tools.push(Tool { name, definition: definition.to_string() });
    }

    /// Notes a cache mark on the part that was read last.
    fn mark(&mut self, part: &Value) {
        if part["cache_control"].is_object() {
            let blocks: usize = self.request.messages.iter().map(|message| message.blocks.len()).sum();
            self.request.cache_marks.push(FIXED_PARTS + blocks);
        }
    }

    fn data_url(&mut self, url: &Value) -> Block {
        let parts = url.as_str().and_then(|url| url.strip_prefix("data:")?.split_once(";base64,"));
        self.require(parts.is_some(), "image_url: expected a base64 data URL");
        let (media_type, data) = parts.unwrap_or_default();
        Block::Image { media_type: media_type.to_owned(), data: data.to_owned() }
    }

    /// Content is a string or a list of parts in all three APIs.
    fn content(&mut self, content: &Value, part: fn(&mut Self, &Value) -> Option<Block>) -> Vec<Block> {
        match content {
            Value::String(text) => vec![Block::Text { text: text.clone() }],
            _ => list(content).iter().filter_map(|value| part(self, value)).collect(),
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn joined(blocks: &[Block]) -> String {
    blocks.iter().map(Block::text).collect::<Vec<_>>().join("\n")
}

fn result(id: String, content: &[Block], is_error: bool) -> Block {
    Block::Result { id, text: joined(content), is_error, images: content.iter().map(Block::images).sum() }
}
