//! Plans, questions, subagents, background commands, goals, schedules and budgets.

mod background;
mod detached;
mod diagnostics;
mod goals;
mod modes;
mod plans;
mod questions;
mod reconnect;
mod running;
mod schedules;
mod scripts;
mod slow_commands;
mod subagents;

use tine_tests::protocol::{ItemKind, Snapshot, Status};
use tine_tests::*;

/// A call to a tool that is described on demand.
fn use_tool(name: &str, input: Value) -> Step {
    call("UseTool", json!({ "name": name, "input": input }))
}

/// Steps with `.within(prompt)` are then the subagent's.
fn agent(prompt: &str, mut more: Value) -> Step {
    (more["description"], more["prompt"]) = ("Do a part".into(), prompt.into());
    call("Agent", more)
}

/// Waits for a turn that no prompt of the test started.
fn wait_for_answer(editor: &Editor, text: &str) -> Snapshot {
    editor.wait_until(|state| {
        state.status == Status::Idle
            && state.items.iter().any(|item| item.kind == ItemKind::Answer && item.text == text)
    })
}

fn has_notice(editor: &Editor, text: &str) -> bool {
    editor.texts(ItemKind::Notice).iter().any(|notice| notice.contains(text))
}

/// A dollar for every thousand tokens sent, cached or not.
fn priced() -> Project {
    let price = json!({ "input": 1000, "output": 0, "cacheRead": 1000, "cacheWrite": 1000 });
    Project::new().with_profile(Api::Anthropic, json!({ "price": price })).allow_all()
}

#[test]
fn rarely_used_tools_are_only_named() {
    let project = Project::new();
    project.open([]).prompt("hello");

    let request = project.model.last_turn();
    assert!(request.json().to_string().len() < 12_000);
    for tool in ["Agent", "AskUserQuestion", "EnterPlanMode", "CronCreate", "Recall", "Skill", "WebFetch"] {
        assert!(!request.tool_names().contains(&tool) && request.user_text().contains(tool), "{tool}");
    }
}

#[test]
fn the_task_tools_work_on_the_todo_list() {
    let project = Project::new();
    let mut editor = project.open([
        call("TaskCreate", json!({ "subject": "Parse", "description": "both formats" }))
            .and(call("TaskCreate", json!({ "subject": "Test" }))),
        call("TaskUpdate", json!({ "taskId": "2", "status": "completed" }))
            .and(call("TaskGet", json!({ "taskId": 9 }))),
        call("TaskUpdate", json!({ "taskId": "1", "status": "deleted" })),
    ]);
    editor.prompt("go");

    let request = project.model.last_turn();
    assert!(request.results()[0].contains("Parse: both formats") && request.contains("There is no task 9"));
    let todos = editor.state().todos;
    assert_eq!(todos, [protocol::Todo { content: "Test".into(), status: protocol::TodoStatus::Completed }]);
}
