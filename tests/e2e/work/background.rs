//! Background commands.

use super::*;

/// It says `ready`, then waits for the file `go`.
pub(super) fn job() -> Step {
    let command = "echo ready; echo $$ > pid; until [ -e go ]; do sleep 0.05; done; echo LAST WORDS; exit 3";
    call("Bash", json!({ "command": command, "run_in_background": true }))
}

/// Waits for a command to write its process id to the file `pid`.
pub(super) fn pid(project: &Project) -> u32 {
    eventually("the command has started", || project.has("pid") && project.read("pid").ends_with('\n'));
    project.read("pid").trim().parse().unwrap()
}

#[test]
fn a_command_runs_on_through_a_compaction_and_the_model_hears_of_its_end() {
    let project = Project::new().allow_all();
    let mut editor = project.open([job(), say("long ".repeat(3_000)), say("It failed.").when("exited with code 3")]);
    editor.prompt("build it");
    editor.prompt("meanwhile");
    editor.command("/compact");
    editor.wait_idle();
    editor.prompt("still going?");
    let request = project.model.last_turn();
    assert!(request.results().is_empty() && request.contains("- job-1: echo ready"));

    project.write("go", "");

    wait_for_answer(&editor, "It failed.");
    assert!(project.model.last_turn().last_text().contains("ready\nLAST WORDS"));
    project.model.last_turn().assert_extends(&request);
}

#[test]
fn the_user_reads_and_stops_a_command() {
    let project = Project::new().allow_all();
    let mut editor = project.open([job()]);
    editor.prompt("build it");
    let (pid, requests) = (pid(&project), project.model.turns().len());

    let listed = editor.command("/tasks");
    let opened = editor.pick(&listed, "echo ready");
    assert!(opened.documents.unwrap()[0].text.contains("\nready"));
    editor.act(&opened.actions.unwrap(), "stop");

    editor.wait_until(|state| {
        state.status == Status::Idle && state.items.iter().any(|item| item.text.ends_with("stopped."))
    });
    assert!(!is_running(pid));
    assert_eq!(project.model.turns().len(), requests);
}

#[test]
fn a_command_outlives_its_closed_pane() {
    let project = Project::new().allow_all();
    let mut editor = project.open([job()]);
    editor.prompt("build it");
    editor.request("tine/close", editor.params(json!({})));

    project.write("go", "");

    eventually("its end is stored", || project.read(&project.logs()[0]).contains("exited with code 3"));
    assert_eq!(project.model.turns().len(), 2);
}

#[test]
fn an_end_that_the_model_has_read_is_not_told_again() {
    let project = Project::with_files([("go", "")]).allow_all();
    project.model.script([job().and(use_tool("TaskOutput", json!({ "task_id": "job-1" })))]);
    project.open([]).prompt("build it");

    let request = project.model.last_turn();
    assert!(request.last_result().contains("exited with code 3") && !request.contains("has ended"));
}

#[test]
fn after_a_crash_the_model_is_told_that_its_commands_are_gone() {
    let project = Project::new().allow_all();
    let mut editor = project.open([job()]);
    editor.prompt("build it");
    let (id, pid) = (editor.id(), pid(&project));
    editor.kill();
    eventually("the command is gone", || !is_running(pid));

    project.turn(&["done yet?", "-r", &id.0], []);

    assert!(project.model.last_turn().last_text().contains("Nothing runs in the background now"));
}

#[test]
fn a_script_does_not_wait_for_a_command() {
    let project = Project::new().allow_all();
    project.model.script([job(), say("Started.").gate("started")]);
    let mut run = project.spawn(["-p", "serve"]);
    let pid = pid(&project);
    project.model.release("started");

    let output = run.wait();
    assert!(output.stderr.contains("still runs in the background") && !is_running(pid));
    assert_eq!(output.ok(), "Started.\n");
}
