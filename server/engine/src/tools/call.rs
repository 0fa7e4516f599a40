//! A call to a tool, and its result.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tine_model::Call;
use tine_model::deferred::USE_TOOL;
use tine_protocol::{FileDiff, Item, ItemId, ItemKind, ItemState, SessionId, ToolUse};
use tine_session::{Error, Result, text};
use tine_store::record::{Note, OtherFile};
use tine_tools::{Output, Part};

use crate::Ending;

/// A call, under the name of the tool that it is really for.
#[derive(Clone, Debug, Default)]
pub struct ToolCall {
    pub item: ItemId,
    /// The model's own id for it.
    pub id: String,
    pub name: String,
    pub input: Map<String, Value>,
    /// Why its arguments could not be read.
    pub broken: Option<String>,
    /// The edit that the user was shown and allowed, if they were asked.
    pub allowed_edit: Option<FileDiff>,
    /// The edits to other files that the user allows together with this one.
    pub other_edits: Vec<FileDiff>,
}

impl ToolCall {
    pub fn new(item: ItemId, call: &Call) -> Self {
        let (name, input) = unwrapped(call);
        Self {
            item,
            id: call.id.clone(),
            name: name.to_owned(),
            input: input.clone(),
            broken: call.broken.clone(),
            ..Self::default()
        }
    }

    /// A call of `Bash` that the model did not make.
    pub fn bash(item: ItemId, id: String, command: &str) -> Self {
        let input = Map::from_iter([("command".to_owned(), command.into())]);
        Self { item, id, name: "Bash".to_owned(), input, ..Self::default() }
    }

    /// The shell command, if this is a call of `Bash`.
    pub fn command(&self) -> Option<&str> {
        if self.name == "Bash" { self.input.get("command")?.as_str() } else { None }
    }

    /// Its input as a type. The error is worded for the model.
    pub fn arguments<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.input)
            .map_err(|error| Error::usage(format!("The arguments of {} are wrong: {error}.", self.name)))
    }

    /// The item that stands for it in the conversation, with no output yet. Paths are shown from `folder`.
    pub fn to_item(&self, folder: &std::path::Path) -> Item {
        Item {
            id: self.item.clone(),
            kind: ItemKind::Tool,
            title: Some(text::reveal(&tine_tools::title(&self.name, &self.input, folder)).into_owned()),
            location: tine_tools::location(&self.name, &self.input, folder),
            tool: Some(ToolUse::new(&self.name, &self.input)),
            ..Item::default()
        }
    }
}

/// The name and input of the tool that a call is for, directly or through `UseTool`.
pub fn unwrapped(call: &Call) -> (&str, &Map<String, Value>) {
    match (call.input.get("name"), call.input.get("input")) {
        (Some(Value::String(name)), Some(Value::Object(input))) if call.name == USE_TOOL => (name, input),
        _ => (&call.name, &call.input),
    }
}

/// A finished call.
#[derive(Debug, Default)]
pub struct Done {
    pub output: Output,
    pub state: ItemState,
    /// A few words for the user on how it came out.
    pub summary: Option<String>,
    /// The files that it wrote beside the one in `output`.
    pub other_files: Vec<OtherFile>,
    /// Edits that it has worked out and not made. They pass hooks, rules and the user as the model's own would.
    pub edits: Vec<Part>,
    /// The subagent that did the work.
    pub session: Option<SessionId>,
    /// To give the model after the result.
    pub notes: Vec<Note>,
    /// The same, but each is given only if it differs from what the model was last told.
    pub instructions: Vec<Note>,
    /// The turn ends here, this way.
    pub ending: Option<Ending>,
}

impl From<Output> for Done {
    fn from(output: Output) -> Self {
        let state = if output.is_error { ItemState::Failed } else { ItemState::Done };
        Self { state, output, ..Self::default() }
    }
}

impl Done {
    pub fn ok(text: impl Into<String>) -> Self {
        Output::ok(text).into()
    }

    pub fn error(text: impl ToString) -> Self {
        Output::error(text.to_string()).into()
    }

    pub(crate) fn interrupted(text: &str) -> Self {
        Self { state: ItemState::Interrupted, ..Self::error(text) }
    }
}
