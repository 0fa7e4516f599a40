//! `TaskCreate` and its kin, as another way to the todo list. A task's id is its place in the list, from 1.

use serde::Deserialize;
use serde_json::{Value, json};
use tine_model::ToolSpec;
use tine_protocol::{Todo, TodoStatus};
use tine_store::record::Record;

use crate::turn::{AgentTool, Done, ToolCall, arguments, spec};
use crate::{Error, Result, Turn};

const fn tool(name: &'static str, spec: fn() -> ToolSpec) -> AgentTool {
    AgentTool {
        name,
        spec,
        deferred: true,
        parallel: false,
        harmless: true,
        run: |turn, call| Box::pin(async move { run(turn, call) }),
    }
}

fn fields(names: &[&str]) -> Value {
    names.iter().map(|&name| (name, json!({ "type": "string" }))).collect()
}

pub(super) const CREATE: AgentTool = tool("TaskCreate", || {
    spec("TaskCreate", "Add a task to the todo list.", fields(&["subject", "description"]), &["subject"])
});
pub(super) const UPDATE: AgentTool = tool("TaskUpdate", || {
    let about = "Change a task. Its status is pending, in_progress, completed or deleted.";
    spec("TaskUpdate", about, fields(&["taskId", "status", "subject", "description"]), &["taskId"])
});
pub(super) const LIST: AgentTool = tool("TaskList", || spec("TaskList", "List the tasks.", json!({}), &[]));
pub(super) const GET: AgentTool = tool("TaskGet", || spec("TaskGet", "Read a task.", fields(&["taskId"]), &["taskId"]));

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Arguments {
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

fn run(turn: &Turn, call: &ToolCall) -> Result<Done> {
    let Arguments { task_id, subject, description, status } = arguments(call)?;
    let mut todos = turn.session.state().standing.todos.clone();
    let id = task_id.map(|id| id.as_str().map_or_else(|| id.to_string(), Into::into)).unwrap_or_default();
    let index = id.parse::<usize>().ok().and_then(|id| id.checked_sub(1)).filter(|&index| index < todos.len());
    let index = index.ok_or_else(|| Error::usage(format!("There is no task {id}. TaskList shows them.")));
    let worded = |subject: &str| match description.as_deref() {
        None | Some("") => subject.to_owned(),
        Some(description) => format!("{subject}: {description}"),
    };
    let shown = match &*call.name {
        "TaskCreate" => {
            let subject = subject.ok_or_else(|| Error::usage("The argument `subject` is missing."))?;
            todos.push(Todo { content: worded(&subject), status: TodoStatus::Pending });
            todos.len() - 1..todos.len()
        }
        "TaskList" => 0..todos.len(),
        _ if matches!(status, Some(Status::Deleted)) && call.name == "TaskUpdate" => {
            todos.remove(index?);
            0..todos.len()
        }
        "TaskUpdate" => {
            let index = index?;
            let todo = &mut todos[index];
            todo.content = worded(subject.as_ref().unwrap_or(&todo.content));
            if let Some(Status::Kept(status)) = status {
                todo.status = status;
            }
            index..index + 1
        }
        _ => index.map(|index| index..index + 1)?,
    };
    let line = |index: usize| format!("Task {}, {}: {}", index + 1, json!(todos[index].status), todos[index].content);
    let lines: Vec<_> = shown.map(line).collect();
    if todos != turn.session.state().standing.todos {
        turn.session.append(Record::Todos(todos))?;
    }
    Ok(Done::ok(if lines.is_empty() { "There are no tasks.".to_owned() } else { lines.join("\n") }))
}
