//! `tine --bg` and `tine sessions stop`.

use std::os::unix::fs::PermissionsExt;

use super::background::{job, pid};
use super::*;

/// Returns the session's id.
fn start(project: &Project, args: &[&str]) -> String {
    project.tine(["--bg"].iter().chain(args)).ok().trim().to_owned()
}

fn running(project: &Project) -> Vec<Value> {
    project.tine(["sessions", "running", "--json"]).json().as_array().unwrap().clone()
}

/// A call that writes down which process runs the turn.
fn note_process() -> Step {
    bash("echo $PPID > process")
}

fn process(project: &Project) -> u32 {
    eventually("the turn has started", || project.has("process") && project.read("process").ends_with('\n'));
    project.read("process").trim().parse().unwrap()
}

fn ends(process: u32) {
    eventually("the process has ended", || !is_running(process));
}

/// The desktop's notifications go to the file `../notified`.
fn with_desktop(project: Project) -> Project {
    let folder = project.scratch.join("bin");
    for name in ["notify-send", "osascript"] {
        project
            .write(folder.join(name), format!("#!/bin/sh\necho \"$@\" >> '{}/notified'\n", project.scratch.display()));
        std::fs::set_permissions(folder.join(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    project.write("../notified", "");
    let path = format!("{}:{}", folder.display(), project.env["PATH"].display());
    project.with_env("PATH", path)
}

#[test]
fn it_returns_at_once_and_its_process_ends_with_its_work() {
    let project = with_desktop(Project::new().allow_all());
    project.model.script([note_process().and(job()), say("Started."), say("It failed.").when("exited with code 3")]);

    let id = start(&project, &["-n", "build", "build it"]);

    let process = process(&project);
    eventually("only its command runs", || {
        running(&project).first().is_some_and(|row| row["status"] == "idle" && row["sessionId"] == *id)
    });
    project.write("go", "");
    ends(process);
    assert!(project.tine(["export", "build"]).ok().contains("It failed."));
    assert!(project.read("../notified").contains("“build” has finished."));
    assert!(running(&project).is_empty());
}

#[test]
fn an_approval_waits_and_notifies_and_any_client_answers_it() {
    let project = with_desktop(Project::new());
    project.model.script([note_process(), say("Done.")]);
    let id = start(&project, &["go"]);
    eventually("the user is told", || project.read("../notified").contains("waits for you: Run this command?"));
    assert!(project.read("../notified").contains(&format!("tine -r {id}")));
    assert_eq!(running(&project)[0]["status"], "waiting");

    let mut editor = project.editor();
    editor.resume(&id);
    editor.answer("once");

    wait_for_answer(&editor, "Done.");
    ends(process(&project));
}

#[test]
fn stopping_it_ends_its_turn_its_commands_and_its_process() {
    let project = Project::new().allow_all();
    project.model.script([note_process().and(job()), say("Never.").gate("never")]);
    let id = start(&project, &["go"]);
    project.model.wait_at("never");
    let command = pid(&project);

    assert!(project.tine(["sessions", "stop"]).ok().starts_with("Stopped"));

    assert!(!is_running(command) && running(&project).is_empty());
    ends(process(&project));
    assert!(project.tine(["sessions", "stop", &id]).ok().starts_with("Nothing runs"));
    assert_eq!(project.model.turns().len(), 2);
}

#[test]
fn with_several_running_a_stop_has_to_name_one() {
    let project = Project::new();
    project.model.script([bash("touch a").repeat()]);
    start(&project, &["-n", "first", "go"]);
    start(&project, &["-n", "second", "go"]);

    assert!(project.tine(["--bg", "-r", "first", "more"]).fails(1).contains("--fork-session"));
    assert!(project.tine(["sessions", "stop"]).fails(2).contains("second"));
    project.tine(["sessions", "stop", "first"]).ok();
    assert_eq!(running(&project).iter().map(|row| &row["label"]).collect::<Vec<_>>(), ["second"]);
    project.tine(["sessions", "stop", "--all"]).ok();
    assert!(running(&project).is_empty());
}

#[test]
fn a_limit_holds_for_all_the_turns_that_its_commands_start() {
    let project = with_desktop(Project::new().allow_all());
    let waking = "until [ -e go ]; do sleep 0.05; done";
    let waking = call("Bash", json!({ "command": waking, "run_in_background": true }));
    let server = call("Bash", json!({ "command": "echo $$ > pid; exec sleep 600", "run_in_background": true }));
    project.model.script([note_process().and(waking).and(server), say("Waiting."), bash("true").repeat()]);
    start(&project, &["--max-turns", "3", "go"]);
    let command = pid(&project);
    eventually("the first turn has ended", || running(&project).first().is_some_and(|row| row["status"] == "idle"));

    project.write("go", "");

    ends(process(&project));
    assert_eq!(project.model.turns().len(), 3);
    assert!(!is_running(command));
}

#[test]
fn a_budget_holds() {
    let project = priced();
    project.model.script([note_process().repeat()]);

    let id = start(&project, &["--max-budget-usd", "0.01", "go"]);

    ends(process(&project));
    assert_eq!(project.model.turns().len(), 1);
    assert!(project.tine(["export", &id]).ok().contains("--max-budget-usd"));
}

#[test]
fn a_kill_orphans_nothing_and_the_session_goes_on() {
    let project = Project::new().allow_all();
    project.model.script([note_process().and(job()), say("Never.").gate("never")]);
    let id = start(&project, &["go"]);
    project.model.wait_at("never");
    let command = pid(&project);

    project.program("kill").args(["-9", &process(&project).to_string()]).status().unwrap();

    ends(command);
    assert!(running(&project).is_empty());
    assert_eq!(std::fs::read_dir(project.tine_home.join("running")).unwrap().count(), 0);
    assert_eq!(project.tine(["-p", "again", "-r", &id]).ok(), "OK.\n");
}

#[test]
fn what_cannot_start_is_said_in_the_terminal() {
    let project = Project::new();
    assert!(project.tine(["--bg"]).fails(2).contains("needs a prompt"));
    assert!(project.tine(["--bg", "/nonsense"]).fails(2).contains("There is no command"));
    project.tine(["--bg", "-p", "go"]).fails(2);
    project.tine(["--bg", "--no-session-persistence", "go"]).fails(2);
    project.tine(["--bg", "-r", "nobody", "go"]).fails(1);
    let project = project.without_key();
    assert!(project.tine(["--bg", "go"]).fails(1).contains("login"));
    assert!(running(&project).is_empty());
}
