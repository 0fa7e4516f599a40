//! Work that outlives a reload, for an editor that asks for that.

use super::background::{job, pid};
use super::*;

fn patient() -> Project {
    Project::new().allow_all().with_env("TINE_RECONNECT_SECONDS", "600")
}

fn window(project: &Project, name: &str) -> Editor {
    let mut editor = Editor::spawn(project.command(["serve"]));
    editor.initialize(json!({ "initializationOptions": { "reconnect": name } })).unwrap();
    editor
}

/// A window with a background command, and a turn that waits at the gate `turn`. Also gives the ids of that command's
/// process and of the worker.
fn at_work(project: &Project, then: impl IntoIterator<Item = Step>) -> (Editor, u32, u32) {
    project.model.script([bash("echo $PPID > worker").and(job()), say("Done.").gate("turn")]);
    project.model.script(then);
    let mut editor = window(project, "one");
    editor.new_session();
    editor.send("serve it");
    project.model.wait_at("turn");
    (editor, pid(project), project.read("worker").trim().parse().unwrap())
}

fn waits_for_its_window(project: &Project) -> bool {
    std::fs::read_dir(project.tine_home.join("windows")).is_ok_and(|mut sockets| sockets.next().is_some())
}

fn quit_for_good(editor: Editor) {
    editor.notify("tine/quit", json!({}));
    editor.quit().ok();
}

fn all_end(processes: &[u32]) {
    eventually("the processes have ended", || !processes.iter().any(|process| is_running(*process)));
}

#[test]
fn a_turn_and_its_command_go_on_however_the_window_goes() {
    let ways: [fn(Editor); 3] = [
        |editor| _ = editor.quit().ok(),
        |mut editor| editor.kill(),
        |mut editor| {
            editor.close_stdin();
            editor.process.wait().ok();
        },
    ];
    for leave in ways {
        let project = patient();
        let (editor, command, worker) = at_work(&project, [use_tool("TaskStop", json!({ "task_id": "job-1" }))]);
        let id = editor.id();

        leave(editor);

        eventually("the worker waits", || waits_for_its_window(&project));
        let mut editor = window(&project, "one");
        let snapshot = editor.resume(&id);
        assert_eq!((snapshot.status, &*snapshot.tasks[0].label), (Status::Running, "in the background"));
        project.model.release("turn");
        wait_for_answer(&editor, "Done.");
        assert!(is_running(command));
        editor.prompt("stop the server");
        assert!(!is_running(command));
        editor.quit().ok();
        all_end(&[worker]);
    }
}

#[test]
fn the_turn_sees_the_unsaved_text_of_the_window_that_came_back() {
    let mut project = patient();
    // A socket's path can be only about 100 bytes long.
    project.tine_home = project.scratch.join("a long name ".repeat(10));
    project.env.insert("TINE_HOME".to_owned(), project.tine_home.clone().into());
    let project = project.allow_all();
    project.write("a.txt", "on disk\n");
    project.model.script([read("a.txt").gate("turn"), edit("a.txt", "typed", "edited"), say("Done.")]);
    let mut editor = window(&project, "one");
    let id = editor.new_session();
    editor.send("change it");
    project.model.wait_at("turn");
    editor.quit().ok();

    let mut editor = window(&project, "one");
    editor.open_file("a.txt");
    editor.change_file("a.txt", "typed\n");
    editor.resume(&id);
    project.model.release("turn");

    wait_for_answer(&editor, "Done.");
    assert_eq!((editor.buffer("a.txt"), project.read("a.txt")), ("edited\n".to_owned(), "edited\n".to_owned()));
    quit_for_good(editor);
}

#[test]
fn work_stops_when_no_window_comes_back() {
    let project = patient().with_env("TINE_RECONNECT_SECONDS", "1");
    let (editor, command, worker) = at_work(&project, []);
    let id = editor.id();

    editor.quit().ok();

    all_end(&[command, worker]);
    assert!(!waits_for_its_window(&project));
    let mut editor = project.editor();
    assert!(editor.resume(id).session.resume_turn.is_some());
    assert!(has_notice(&editor, "none came back within 1 s"));
}

#[test]
fn a_window_of_another_process_keeps_the_work_going_for_as_long_as_it_follows() {
    let project = Project::new().allow_all();
    let (editor, command, worker) = at_work(&project, []);
    let mut other = project.editor();
    other.resume(editor.id());

    editor.quit().ok();

    project.model.release("turn");
    wait_for_answer(&other, "Done.");
    assert!(is_running(command));
    other.kill();
    all_end(&[command, worker]);
}

#[test]
fn quitting_for_good_stops_everything_at_once() {
    let project = patient();
    let (editor, command, worker) = at_work(&project, []);
    quit_for_good(editor);
    all_end(&[command, worker]);
}

#[test]
fn a_client_that_did_not_ask_takes_its_work_with_it() {
    let project = patient();
    let mut editor = project.open([job()]);
    editor.prompt("serve it");
    let command = pid(&project);
    assert!(editor.try_command("/background", None).unwrap_err().message.contains("tine --bg"));

    editor.close_stdin();

    editor.process.wait().ok();
    all_end(&[command]);
}

#[test]
fn a_killed_worker_takes_its_commands_and_its_relay_with_it() {
    let project = patient();
    let (mut editor, command, worker) = at_work(&project, []);

    project.program("kill").args(["-9", &worker.to_string()]).status().unwrap();

    assert!(editor.process.wait().fails(1).contains("The server stopped"));
    all_end(&[command]);
    assert_eq!(project.tine(["sessions", "running", "--json"]).json(), json!([]));
}

#[test]
fn the_socket_of_a_worker_that_was_killed_while_it_waited_is_cleared_away() {
    let project = patient();
    let (editor, command, worker) = at_work(&project, []);
    let id = editor.id();
    editor.quit().ok();
    project.program("kill").args(["-9", &worker.to_string()]).status().unwrap();
    all_end(&[command, worker]);

    let mut editor = window(&project, "one");

    assert!(editor.resume(id).session.resume_turn.is_some() && !waits_for_its_window(&project));
    editor.quit().ok();
}

#[test]
fn only_the_session_in_the_background_outlives_the_window() {
    let project = Project::new().allow_all();
    let (mut editor, command, worker) = at_work(&project, [say("Kept.").gate("kept")]);
    let kept = editor.new_session();
    assert!(editor.try_command("/background", None).unwrap_err().message.contains("Nothing runs"));
    assert!(editor.command("/background go on alone").exit.is_none());
    project.model.wait_at("kept");

    editor.quit().ok();

    all_end(&[command]);
    project.model.release("kept");
    all_end(&[worker]);
    assert!(project.tine(["export", &kept.0]).ok().contains("Kept."));
}
