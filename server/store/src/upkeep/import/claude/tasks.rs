//! The todo list, replayed from the calls that changed it.

use serde::Deserialize;
use tine_model::Call;
use tine_protocol::{Todo, TodoStatus};

#[derive(Default)]
pub struct Tasks {
    /// `TaskCreate` numbers its tasks from 1, so a deleted one keeps its place.
    list: Vec<Option<Todo>>,
}

impl Tasks {
    /// The new list, if the call changed it.
    pub fn apply(&mut self, call: &Call) -> Option<Vec<Todo>> {
        let text = |key| call.input.get(key).and_then(|value| value.as_str());
        match &*call.name {
            "TodoWrite" => self.list = Vec::deserialize(call.input.get("todos")?).ok()?,
            "TaskCreate" => self.list.push(Some(Todo { content: text("subject")?.to_owned(), ..Todo::default() })),
            "TaskUpdate" => {
                let task = self.list.get_mut(text("taskId")?.parse::<usize>().ok()?.checked_sub(1)?)?;
                let Todo { content, status } = task.take()?;
                let content = text("subject").map_or(content, str::to_owned);
                let status =
                    call.input.get("status").and_then(|new| TodoStatus::deserialize(new).ok()).unwrap_or(status);
                *task = (text("status") != Some("deleted")).then_some(Todo { content, status });
            }
            _ => return None,
        }
        Some(self.list.iter().flatten().cloned().collect())
    }
}
