//! What runs or waits in a project, and a session's tasks.

use tine_tests::protocol::{Task, TaskStatus};

use super::background::{job, pid};
use super::*;

fn task(editor: &Editor, state: TaskStatus) -> Task {
    editor.wait_until(|now| matches!(&now.tasks[..], [only] if only.state == state)).tasks.remove(0)
}

fn reported(editor: &Editor, label: &str) -> Value {
    editor.wait_for_message(|message| message["method"] == "tine/running" && message["params"]["label"] == label)
}

#[test]
fn a_branch_that_waits_in_another_process_is_reported_and_is_one_step_away() {
    let project = Project::new();
    let mut watcher = Editor::spawn(project.command(["serve"]));
    watcher.initialize(json!({ "initializationOptions": { "running": true } })).unwrap();
    let mut editor = project.open([say("Hello."), bash("touch a")]);
    editor.prompt("hello");
    editor.command("/branch side");
    editor.send("make it");

    assert_eq!(reported(&watcher, "1 waiting")["params"]["rows"][0]["question"], "Run this command?");

    watcher.new_session();
    let listed = watcher.command("/running");
    assert_eq!(watcher.pick(&listed, "side").open.unwrap().approvals.len(), 1);
    let tree = watcher.command("/tree").menu.unwrap();
    assert!(tree.rows[1].description.as_ref().unwrap().contains("waits for you"));
    std::fs::create_dir(project.scratch.join("other")).unwrap();
    assert_eq!(project.tine_in("../other", ["sessions", "running", "--json"]).json(), json!([]));

    editor.kill();
    reported(&watcher, "");
}

#[test]
fn a_background_command_has_its_own_state_and_any_process_can_stop_it() {
    let project = Project::new().allow_all();
    let mut editor = project.open([job()]);
    editor.prompt("build it");
    let command = pid(&project);
    assert_eq!(task(&editor, TaskStatus::Running).item, editor.last(ItemKind::Tool).id);

    let mut other = project.editor();
    other.resume(editor.id());
    let actions = task(&other, TaskStatus::Running).actions;
    other.act(&actions, "stop");

    assert!(task(&editor, TaskStatus::Stopped).actions.is_empty() && !is_running(command));
}

#[test]
fn a_running_command_is_sent_to_the_background_and_its_end_wakes_the_model() {
    let project = Project::new().allow_all();
    let command = "echo so far; until [ -e go ]; do sleep 0.05; done; exit 3";
    let mut editor = project.open([bash(command), say("Meanwhile."), say("It failed.").when("exited with code 3")]);
    assert!(editor.try_command("/tasks background", None).unwrap_err().message.contains("not waiting for a command"));
    editor.send("build it");
    let actions = task(&editor, TaskStatus::Foreground).actions;
    editor.wait_until(|state| state.items.iter().any(|item| item.text == "so far\n"));

    editor.act(&actions, "background");

    wait_for_answer(&editor, "Meanwhile.");
    assert!(
        project.model.last_turn().last_result().starts_with("so far\nThe user sent it to the background, as job-1")
    );
    project.write("go", "");
    wait_for_answer(&editor, "It failed.");
    assert_eq!(task(&editor, TaskStatus::Failed).label, "exited with code 3");
}

#[test]
fn what_a_command_leaves_running_is_listed_and_can_be_stopped() {
    let project = Project::new().allow_all();
    let mut editor = project.open([bash("sleep 600 > /dev/null 2>&1 & echo $! > pid")]);
    editor.prompt("serve it");
    let server = pid(&project);
    assert_eq!(task(&editor, TaskStatus::Running).label, "left something running");
    assert!(project.tine(["sessions", "running"]).ok().contains("runs sleep 600"));

    project.tine(["sessions", "stop", "--all"]).ok();

    assert!(!is_running(server));
    task(&editor, TaskStatus::Stopped);
}
