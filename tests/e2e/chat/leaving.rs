//! Work that outlives the chat and its terminal.

use serde_json::json;
use tine_tests::*;

use super::chat;
use super::terminal::Terminal;

/// A chat with a dev server, and a turn that waits at the gate `turn`. Also gives the ids of the server's process and of
/// the one that runs the turn.
fn at_work(project: &Project) -> (Terminal<'_>, [u32; 2]) {
    let server = json!({ "command": "echo $$ $PPID > pids; exec sleep 600", "run_in_background": true });
    let terminal = chat(project, [call("Bash", server), say("STILL HERE").gate("turn")]);
    terminal.enter("serve it");
    project.model.wait_at("turn");
    eventually("the server has started", || project.has("pids") && project.read("pids").ends_with('\n'));
    let pids: Vec<u32> = project.read("pids").split_whitespace().map(|pid| pid.parse().unwrap()).collect();
    (terminal, [pids[0], pids[1]])
}

fn all_end(processes: [u32; 2]) {
    eventually("the processes have ended", || !processes.into_iter().any(is_running));
}

fn patient() -> Project {
    Project::new().allow_all().with_env("TINE_RECONNECT_SECONDS", "600")
}

#[test]
fn background_gives_the_shell_back_and_resuming_attaches() {
    let project = Project::new().allow_all();
    let (terminal, processes) = at_work(&project);

    terminal.enter("/background");

    terminal.shows("runs on in the background");
    terminal.until("the shell", |text| text.trim_end().ends_with("shell$"));
    terminal.enter("clear; tine -c");
    terminal.shows("Esc stops");
    project.model.release("turn");
    terminal.settles_on("STILL HERE");
    terminal.press(&["C-d"]);
    terminal.until("the shell", |text| text.trim_end().ends_with("shell$"));
    drop(terminal);
    assert!(processes.into_iter().all(is_running));
    project.tine(["sessions", "stop"]).ok();
    all_end(processes);
}

#[test]
fn work_outlives_a_dropped_link_and_another_window_follows_it() {
    let project = patient();
    let (terminal, processes) = at_work(&project);

    terminal.tmux(&["new-window", "-d", "sleep 600", ";", "kill-window"]);

    let mut editor = project.editor();
    editor.open("tine/resume", json!({ "latest": true }));
    project.model.release("turn");
    editor.wait_until(|state| state.items.iter().any(|item| item.text == "STILL HERE"));
    assert!(processes.into_iter().all(is_running));
    project.tine(["sessions", "stop", "--all"]).ok();
    all_end(processes);
}

#[test]
fn work_stops_when_nobody_comes_back_after_a_dropped_link() {
    let project = patient().with_env("TINE_RECONNECT_SECONDS", "1");
    let (terminal, processes) = at_work(&project);

    drop(terminal);

    all_end(processes);
    assert!(project.read(&project.logs()[0]).contains("none came back within 1 s"));
}

#[test]
fn killing_the_process_that_the_shell_started_stops_the_work() {
    let project = patient();
    let (_terminal, processes) = at_work(&project);
    let parent = Process::spawn({
        let mut ps = project.program("ps");
        ps.args(["-o", "ppid=", "-p", &processes[1].to_string()]);
        ps
    });

    project.program("kill").args(["-9", parent.with_input("").wait().ok().trim()]).status().unwrap();

    all_end(processes);
}
