//! The todo list: `TodoWrite` replaces it, and `TaskCreate` and its kin change one item at a time.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};
use tine_model::{Reply, Stop, ToolSpec};
use tine_protocol::{Todo, TodoStatus};
use tine_session::{Error, Result, Session};
use tine_store::record::Record;
use tine_tools::Workspace;

use super::{Done, Listing, Tool, ToolCall, spec};
use crate::Turn;

pub(super) struct TodoWrite;

/// Whether a reply is the model's answer, with a last update of the list beside it. The model has to say so: text
/// before a call is often only a word on what comes next.
pub(crate) fn closes_answer(reply: &Reply) -> bool {
    let calls: Vec<_> = reply.calls().map(super::unwrapped).collect();
    let [(name, input)] = calls[..] else { return false };
    let is_final = name == TodoWrite.name() && input.get("final") == Some(&Value::Bool(true));
    is_final && reply.stop == Stop::End && !reply.text().trim().is_empty()
}

#[async_trait]
impl Tool for TodoWrite {
    fn name(&self) -> &'static str {
        "TodoWrite"
    }

    fn spec(&self, _: &Session) -> ToolSpec {
        let status = json!({ "enum": ["pending", "in_progress", "completed"], "type": "string" });
        let properties = json!({ "content": { "type": "string" }, "status": status });
        let todo = json!({ "type": "object", "properties": properties, "required": ["content", "status"] });
        let about = "Replace the todo list, for long work. Never send it alone: add it to other calls, or to your \
                     answer with final=true.";
        let properties = json!({ "todos": { "type": "array", "items": todo }, "final": { "type": "boolean" } });
        spec(self.name(), about, properties, &["todos"])
    }

    fn listing(&self, _: &Session) -> Listing {
        Listing::Always
    }

    fn is_harmless(&self) -> bool {
        true
    }

    async fn run(&self, turn: &Arc<Turn>, call: &ToolCall, _: &Workspace) -> Result<Done> {
        #[derive(Deserialize)]
        struct Arguments {
            todos: Vec<Todo>,
        }
        turn.session.append(Record::Todos(call.arguments::<Arguments>()?.todos)).await?;
        Ok(Done::ok("Updated."))
    }
}

/// These are for skills that name them, since `TodoWrite` does their job. A task's id is its place in the list, from 1.
pub(super) enum TodoItem {
    Create,
    Update,
    List,
    Get,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ItemArguments {
    task_id: Option<Value>,
    subject: Option<String>,
    description: Option<String>,
    status: Option<Status>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Deleted,
    #[serde(untagged)]
    Kept(TodoStatus),
}

impl ItemArguments {
    fn index(&self, todos: &[Todo]) -> Result<usize> {
        let id = match &self.task_id {
            Some(Value::String(id)) => id.clone(),
            Some(id) => id.to_string(),
            None => String::new(),
        };
        match id.parse::<usize>() {
            Ok(number) if (1..=todos.len()).contains(&number) => Ok(number - 1),
            _ => Err(Error::usage(format!("There is no task {id}. TaskList shows them."))),
        }
    }

    fn content(&self, subject: &str) -> String {
        match self.description.as_deref() {
            None | Some("") => subject.to_owned(),
            Some(description) => format!("{subject}: {description}"),
        }
    }
}

impl TodoItem {
    /// Returns the index of the one task to show, or `None` to show all.
    fn apply(&self, arguments: &ItemArguments, todos: &mut Vec<Todo>) -> Result<Option<usize>> {
        match (self, &arguments.status) {
            (Self::List, _) => Ok(None),
            (Self::Get, _) => arguments.index(todos).map(Some),
            (Self::Create, _) => {
                let missing = || Error::usage("The argument `subject` is missing.");
                let content = arguments.content(arguments.subject.as_ref().ok_or_else(missing)?);
                todos.push(Todo { content, status: TodoStatus::Pending });
                Ok(Some(todos.len() - 1))
            }
            (Self::Update, Some(Status::Deleted)) => {
                todos.remove(arguments.index(todos)?);
                Ok(None)
            }
            (Self::Update, status) => {
                let index = arguments.index(todos)?;
                let todo = &mut todos[index];
                todo.content = arguments.content(arguments.subject.as_ref().unwrap_or(&todo.content));
                if let Some(Status::Kept(status)) = status {
                    todo.status = *status;
                }
                Ok(Some(index))
            }
        }
    }
}

#[async_trait]
impl Tool for TodoItem {
    fn name(&self) -> &'static str {
        match self {
            Self::Create => "TaskCreate",
            Self::Update => "TaskUpdate",
            Self::List => "TaskList",
            Self::Get => "TaskGet",
        }
    }

    fn spec(&self, _: &Session) -> ToolSpec {
        let (about, fields): (_, &[&str]) = match self {
            Self::Create => ("Add a task to the todo list.", &["subject", "description"]),
            Self::Update => (
                "Change a task. Its status is pending, in_progress, completed or deleted.",
                &["taskId", "status", "subject", "description"],
            ),
            Self::List => ("List the tasks.", &[]),
            Self::Get => ("Read a task.", &["taskId"]),
        };
        let properties = fields.iter().map(|&name| (name, json!({ "type": "string" }))).collect();
        // Only the first field is required.
        spec(self.name(), about, properties, &fields[..fields.len().min(1)])
    }

    fn listing(&self, _: &Session) -> Listing {
        Listing::Unlisted
    }

    fn is_harmless(&self) -> bool {
        true
    }

    async fn run(&self, turn: &Arc<Turn>, call: &ToolCall, _: &Workspace) -> Result<Done> {
        let before = turn.session.state().carried.todos.clone();
        let mut todos = before.clone();
        let shown = self.apply(&call.arguments()?, &mut todos)?.map_or(0..todos.len(), |index| index..index + 1);
        let line =
            |index: usize| format!("Task {}, {}: {}", index + 1, json!(todos[index].status), todos[index].content);
        let lines: Vec<_> = shown.map(line).collect();
        if todos != before {
            turn.session.append(Record::Todos(todos)).await?;
        }
        Ok(Done::ok(if lines.is_empty() { "There are no tasks.".to_owned() } else { lines.join("\n") }))
    }
}
