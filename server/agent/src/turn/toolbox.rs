//! The tools that need the session itself, and the one fixed tool through which rarely used ones are called.

use std::sync::Arc;

use futures::future::BoxFuture;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
pub(super) use tine_model::deferred::USE_TOOL;
use tine_model::deferred::{passed_on, read_input};
use tine_model::{Call, ToolSpec};
use tine_protocol::{FileDiff, ItemId, ItemState, SessionId, Todo};
use tine_store::record::{Note, Record};
use tine_tools::Output;

use super::Ending;
use crate::{Error, Result, Turn, context, extend, memory, work};

/// A call, under the name of the tool that it is really for.
#[derive(Clone, Debug)]
pub struct ToolCall {
    pub item: ItemId,
    pub id: String,
    pub name: String,
    pub input: Map<String, Value>,
    /// The edit that the user was shown and allowed, if they were asked.
    pub allowed_edit: Option<FileDiff>,
}

impl ToolCall {
    pub(super) fn new(item: ItemId, call: &Call) -> Self {
        let (name, input) = unwrapped(call);
        Self { item, id: call.id.clone(), name: name.to_owned(), input: input.clone(), allowed_edit: None }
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
    /// The subagent that did the work.
    pub session: Option<SessionId>,
    /// To give the model after the result.
    pub notes: Vec<Note>,
    /// The turn ends here, this way.
    pub ending: Option<Ending>,
}

impl From<Output> for Done {
    fn from(output: Output) -> Self {
        Self { state: if output.is_error { ItemState::Failed } else { ItemState::Done }, output, ..Self::default() }
    }
}

impl Done {
    pub fn ok(text: impl Into<String>) -> Self {
        Output::ok(text).into()
    }

    pub fn error(text: impl ToString) -> Self {
        Output::error(text.to_string()).into()
    }

    pub(super) fn interrupted(text: &str) -> Self {
        Self { state: ItemState::Interrupted, ..Self::error(text) }
    }
}

pub type RunTool = for<'a> fn(&'a Arc<Turn>, &'a ToolCall) -> BoxFuture<'a, Result<Done>>;

/// An error from `run` becomes the call's result, unless it is the store's.
pub struct AgentTool {
    pub name: &'static str,
    pub spec: fn() -> ToolSpec,
    /// Only its name and first sentence are sent; `UseTool` describes it on demand.
    pub deferred: bool,
    /// It can run beside other calls.
    pub parallel: bool,
    /// It needs no approval unless a rule asks for one.
    pub harmless: bool,
    pub run: RunTool,
}

pub fn spec(name: &str, description: &str, properties: Value, required: &[&str]) -> ToolSpec {
    let schema = json!({ "type": "object", "properties": properties, "required": required });
    ToolSpec { name: name.to_owned(), description: description.to_owned(), schema }
}

/// A call's arguments as a type. The error is worded for the model.
pub fn arguments<T: DeserializeOwned>(call: &ToolCall) -> Result<T> {
    T::deserialize(&call.input)
        .map_err(|error| Error::usage(format!("The arguments of {} are wrong: {error}.", call.name)))
}

pub(crate) fn all() -> impl Iterator<Item = &'static AgentTool> {
    [TOOLS, context::TOOLS, memory::TOOLS, work::TOOLS, extend::TOOLS].into_iter().flatten()
}

pub(crate) fn harmless_tools() -> impl Iterator<Item = &'static str> {
    all().filter(|tool| tool.harmless).map(|tool| tool.name)
}

pub(super) fn find(name: &str) -> Option<&'static AgentTool> {
    let name = if name == "Task" { "Agent" } else { name };
    all().find(|tool| tool.name == name)
}

/// The tools that are described on demand.
pub(super) fn deferred() -> impl Iterator<Item = ToolSpec> {
    tine_tools::deferred_specs().into_iter().chain(all().filter(|tool| tool.deferred).map(|tool| (tool.spec)()))
}

const TOOLS: &[AgentTool] = &[
    AgentTool {
        name: "TodoWrite",
        spec: || {
            let status = json!({ "enum": ["pending", "in_progress", "completed"], "type": "string" });
            let properties = json!({ "content": { "type": "string" }, "status": status });
            let todo = json!({ "type": "object", "properties": properties, "required": ["content", "status"] });
            let about = "Replace the todo list that the user sees. Use it for work of three or more steps, and keep it current.";
            spec("TodoWrite", about, json!({ "todos": { "type": "array", "items": todo } }), &["todos"])
        },
        deferred: false,
        parallel: false,
        harmless: true,
        run: |turn, call| Box::pin(async move { write_todos(turn, call) }),
    },
    AgentTool {
        name: USE_TOOL,
        spec: || {
            let about =
                "Call a tool that is only listed in a message. Without input, gives you that tool's definition.";
            // A decoder that obeys the schema could fill an object without properties only with `{}`.
            let input = json!({ "type": "string", "description": "Its arguments, as a JSON object" });
            spec(USE_TOOL, about, json!({ "name": { "type": "string" }, "input": input }), &["name"])
        },
        deferred: false,
        parallel: true,
        harmless: true,
        run: |turn, call| Box::pin(describe(turn, call)),
    },
];

fn write_todos(turn: &Turn, call: &ToolCall) -> Result<Done> {
    #[derive(Deserialize)]
    struct Arguments {
        todos: Vec<Todo>,
    }
    turn.session.append(Record::Todos(arguments::<Arguments>(call)?.todos))?;
    Ok(Done::ok("The todo list is updated."))
}

/// Runs for a call that passes no arguments on, or none that can be read.
async fn describe(turn: &Arc<Turn>, call: &ToolCall) -> Result<Done> {
    #[derive(Deserialize)]
    struct Arguments {
        name: String,
    }
    let name = arguments::<Arguments>(call)?.name;
    let own = tine_tools::specs(false).into_iter().chain(tine_tools::deferred_specs()).find(|spec| spec.name == name);
    let spec = match own.or_else(|| find(&name).map(|tool| (tool.spec)())) {
        Some(spec) => Some(spec),
        None => extend::describe_mcp(turn, &name).await?,
    };
    let spec = spec.ok_or_else(|| Error::usage(format!("There is no tool named {name}.")))?;
    Ok(match passed_on(&call.input).map(read_input) {
        Some(Err(why)) => Done::error(format!("{why} The schema of {name}'s input is {}", spec.schema)),
        // The adapters read this JSON back, to load the tool where the API can.
        _ => Done::ok(json!(spec).to_string()),
    })
}
