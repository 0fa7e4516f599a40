//! A command that outlasts the default timeout becomes a job.

use tine_tests::protocol::Restore;

use super::background::pid;
use super::*;

/// The command's text names no file that it writes.
const SCRIPT: &str =
    "echo ready; echo $$ > pid; until [ -e ~/go ]; do sleep 0.02; done; echo 1 > made; echo LAST; exit 3";

fn project() -> Project {
    Project::with_files([("slow", SCRIPT)]).allow_all().with_env("BASH_DEFAULT_TIMEOUT_MS", "200")
}

#[test]
fn its_end_starts_no_turn_and_a_rewind_takes_back_its_writes() {
    let project = project();
    let mut editor = project.open([bash("sh slow")]);
    editor.prompt("go");
    assert!(project.model.last_turn().last_result().contains("Still running after 200 ms, as job-1."));

    project.write(project.home.join("go"), "");
    editor.wait_until(|state| {
        state.status == Status::Idle && state.items.iter().any(|item| item.text.ends_with("exited with code 3."))
    });
    assert_eq!(project.model.turns().len(), 2);

    editor.rewind_to(1, Restore::Code);
    assert!(!project.has("made") && !project.has("pid"));
}

#[test]
fn an_edit_by_hand_after_its_turn_is_not_taken_back_unasked() {
    let project = project();
    project.write("mine", "old\n");
    let mut editor = project.open([bash("sh slow")]);
    editor.prompt("go");

    project.write("mine", "by hand\n");
    project.write(project.home.join("go"), "");
    editor.wait_until(|state| state.items.iter().any(|item| item.text.ends_with("exited with code 3.")));

    editor.command("/rewind 1 --restore code --yes");
    assert_eq!(project.read("mine"), "by hand\n");

    editor.command("/rewind 1 --restore code --yes --mine mine");
    assert!(project.read("mine") == "by hand\n" && !project.has("made"));
}

#[test]
fn the_model_can_wait_for_the_rest() {
    let project = project();
    let wait = call("TaskOutput", json!({ "task_id": "job-1" }));
    project.turn(&["go"], [bash("sh slow"), bash("touch ~/go").and(wait)]);

    let request = project.model.last_turn();
    assert!(request.last_result().contains("exited with code 3") && request.last_result().ends_with("LAST"));
    assert_eq!(request.results().iter().filter(|result| result.contains("ready")).count(), 1);
}

#[test]
fn a_script_stops_it_and_ends() {
    let project = project().with_env("BASH_DEFAULT_TIMEOUT_MS", "2000");
    project.turn(&["go"], [bash("sh slow")]);

    let pid = pid(&project);
    eventually("the command is gone", || !is_running(pid));
}

#[test]
fn the_longest_time_still_stops_it() {
    let project = project().with_env("BASH_MAX_TIMEOUT_MS", "400");
    project.turn(&["go"], [bash("sh slow").and(call("TaskOutput", json!({ "task_id": "job-1" })))]);

    assert!(project.model.last_turn().last_result().contains("job-1: stopped at its time limit"));
}

#[test]
fn it_is_stopped_if_the_model_gave_the_time_or_has_no_jobs() {
    let project = project();
    project.turn(&["go"], [call("Bash", json!({ "command": "sh slow", "timeout": 100 }))]);
    assert!(project.model.last_turn().last_result().contains("Timed out after 100 ms"));

    project.turn(&["go", "--bare"], [bash("sh slow")]);
    assert!(project.model.last_turn().last_result().contains("Timed out after 200 ms"));
}
