//! Tools that are described on demand.
//!
//! Asked for a tool's name alone, `UseTool` answers with the tool's definition as JSON. Any API can carry that as
//! text. Anthropic's and OpenAI's can also load it as a tool at that place, which leaves the cached prompt as it is.
//!
//! The model writes the arguments for such a tool as JSON in a string. Within Tine and in its logs they are an object.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::{Api, Block, Call, Endpoint, Request, ToolSpec, wire};

/// The one fixed tool through which the others are described and called.
pub const USE_TOOL: &str = "UseTool";

/// The arguments that a call of `UseTool` passes on. A model that has to fill in every field leaves them blank.
pub fn passed_on(input: &Map<String, Value>) -> Option<&Value> {
    let is_blank = |value: &Value| value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty());
    input.get("input").filter(|value| !is_blank(value))
}

/// Reads the arguments that a call passes on, from a string or an object. The error is worded for the model.
pub fn read_input(input: &Value) -> Result<Map<String, Value>, String> {
    crate::parse_arguments(&wire::arguments_text(Some(input.clone())))
}

/// Makes an object of a call's input, if that can be read.
pub(crate) fn decode_input(call: &mut Call) {
    if call.name == USE_TOOL
        && let Some(Ok(input)) = passed_on(&call.input).map(read_input)
    {
        call.input.insert("input".to_owned(), input.into());
    }
}

/// Makes a string of it again, so that the model sees its earlier calls as the schema has them. An older session's
/// `tools` ask for an object, and get one.
pub fn encode_input<'a>(block: Cow<'a, Block>, tools: &[ToolSpec]) -> Cow<'a, Block> {
    let takes_string =
        |tool: &ToolSpec| tool.name == USE_TOOL && tool.schema["properties"]["input"]["type"] == "string";
    if let Block::Call(call) = &*block
        && call.name == USE_TOOL
        && let Some(input @ Value::Object(_)) = call.input.get("input")
        && tools.iter().any(takes_string)
    {
        let mut call = call.clone();
        call.input.insert("input".to_owned(), input.to_string().into());
        return Cow::Owned(Block::Call(call));
    }
    block
}

/// Whether the API's own deferred tools can serve `request`. Servers that copy an API drop them without an error.
pub(crate) fn are_native(endpoint: &Endpoint, request: &Request<'_>) -> bool {
    let is_first_party = match endpoint.api {
        Api::Anthropic => endpoint.is_under("anthropic.com"),
        Api::Responses => endpoint.is_under("openai.com"),
        Api::Chat => false,
    };
    is_first_party && request.tools.iter().any(|tool| tool.name == USE_TOOL)
}

/// The tools that a request loads natively, in the order in which they were described.
#[derive(Default)]
pub(crate) struct Loaded {
    /// Each with the id of the call that asked for it.
    tools: Vec<(String, ToolSpec)>,
}

impl Loaded {
    pub fn of(request: &Request<'_>) -> Self {
        let mut loaded = Self::default();
        let mut names_by_call = HashMap::new();
        for block in request.messages.iter().flat_map(|message| &message.blocks) {
            match &**block {
                Block::Call(call) if call.name == USE_TOOL && passed_on(&call.input).is_none() => {
                    names_by_call.insert(&call.id, call.input.get("name").and_then(Value::as_str));
                }
                Block::Result(result) if !result.is_error => {
                    let Some(name) = names_by_call.remove(&result.call).flatten() else { continue };
                    // A result that has been shortened or removed since is only text.
                    let Ok(tool) = serde_json::from_str::<ToolSpec>(&result.text) else { continue };
                    let is_new = request.tools.iter().chain(loaded.tools()).all(|known| known.name != name);
                    if tool.name == name && is_new {
                        loaded.tools.push((result.call.clone(), tool));
                    }
                }
                _ => {}
            }
        }
        loaded
    }

    pub fn tools(&self) -> impl Iterator<Item = &ToolSpec> {
        self.tools.iter().map(|(_, tool)| tool)
    }

    pub fn by_call(&self, id: &str) -> Option<&ToolSpec> {
        self.tools.iter().find(|(call, _)| call == id).map(|(_, tool)| tool)
    }
}
