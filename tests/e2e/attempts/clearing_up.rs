//! A worktree leaves no process behind, and takes no commit with it.

use super::*;

fn pid_in(project: &Project, name: &str) -> u32 {
    let read = || std::fs::read_to_string(project.home.join(name)).ok()?.trim().parse().ok();
    eventually("the command starts", || read().is_some());
    read().unwrap()
}

const LEAVES_A_SERVER: &str = "sleep 600 >/dev/null 2>&1 & echo $! > ~/left";

#[test]
fn what_an_attempt_leaves_running_is_stopped() {
    let project = project();
    let mut editor = project.open([bash(LEAVES_A_SERVER)]);

    editor.prompt("/try --count 1 go");

    let server = pid_in(&project, "left");
    eventually("the server ends", || !is_running(server));
}

#[test]
fn discard_stops_the_commands_in_the_worktree_in_any_process() {
    for is_same_process in [true, false] {
        let project = project();
        let mut editor = project.open([]);
        editor.prompt("first");
        editor.command("/branch --worktree trial");
        editor.command("/branch sibling");
        let job = call("Bash", json!({ "command": "echo $$ > ~/job; exec sleep 600", "run_in_background": true }));
        project.model.script([bash(LEAVES_A_SERVER), job]);
        editor.prompt("serve");
        let servers = [pid_in(&project, "left"), pid_in(&project, "job")];

        if is_same_process {
            editor.command("/discard --yes trial");
        } else {
            project.tine(["-p", "/discard --yes", "-r", "trial"]).ok();
        }

        eventually("the servers end", || !servers.iter().any(|server| is_running(*server)));
        assert_no_worktree(&project);
    }
}

#[test]
fn discard_all_takes_the_attempts_of_earlier_rounds_too() {
    let project = project();
    let mut editor = tried(&project);
    editor.prompt("/try --count 1 again");

    editor.command("/discard --all --yes");

    assert_no_worktree(&project);
}

#[test]
fn commits_on_a_detached_head_outlive_the_worktree() {
    let project = project();
    let commit = "git -c user.name=A -c user.email=a@example.com commit --quiet --allow-empty --message=Detached";
    project.model.script([bash(format!("git checkout --quiet --detach && {commit}"))]);
    try_in_script(&project, "/try --count 1 go");

    project.tine(["-p", "/discard --all --yes", "-c"]).ok();

    assert_says(&project.git(["log", "--branches", "--format=%s"]), &["Detached"]);
}

#[test]
fn keep_says_that_a_worktree_was_removed_by_hand() {
    let project = project();
    let mut editor = tried(&project);
    std::fs::remove_dir_all(&worktrees(&project)[0]).unwrap();

    assert_says(&editor.try_command("/keep 1 --yes", None).unwrap_err().message, &["left-1", "is gone", "/delete"]);

    project.tine(["sessions", "delete", "left-1", "--yes"]).ok();
    editor.command("/keep 2 --yes");
    assert_no_worktree(&project);
}
