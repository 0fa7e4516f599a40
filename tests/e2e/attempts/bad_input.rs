//! When one attempt goes wrong the others go on, the parent's folder is untouched, and nothing is left behind.

use super::*;

/// A command that leaves a child running, and writes that child's number outside the project.
fn hang(project: &Project) -> String {
    format!("sleep 600 & echo $! > {}/pid; wait", project.home.display())
}

fn hanging_child(project: &Project) -> u32 {
    let read = || std::fs::read_to_string(project.home.join("pid")).ok()?.trim().parse().ok();
    eventually("the command starts", || read().is_some());
    read().unwrap()
}

#[test]
fn wrong_arguments_start_nothing() {
    let project = project();
    for (arguments, error) in [
        ("--count 9 go", "from 1 to 8"),
        ("--count 0 go", "from 1 to 8"),
        ("--count 8 --approach more go", "from 1 to 8"),
        ("--count many go", "whole number"),
        ("--budget -1 go", "above zero"),
        ("--check", "needs a command"),
        ("--check 'npm test go", "needs a command"),
        ("--models a,,b go", "commas"),
        ("--count 1 --models a,b go", "more models"),
        ("--fast go", "no --fast"),
        ("/rewind", "own commands"),
        ("--count 2", "What should the attempts do"),
    ] {
        assert_says(&project.tine(["-p", &format!("/try {arguments}")]).fails(2), &[error]);
    }
    assert_says(&project.tine(["-p", "/try --budget 1 go"]).fails(1), &["price of scripted is unknown"]);
    assert_says(&project.tine(["-p", "/try go", "--no-session-persistence"]).fails(2), &["not kept"]);
    assert_says(&project.tine(["-p", "/keep"]).fails(1), &["no attempts"]);
    assert!(project.model.requests().is_empty());
    assert_no_worktree(&project);
}

#[test]
fn a_check_that_hangs_is_stopped_and_a_failing_model_fails_alone() {
    let project = project();
    project.model.script(both_ways());
    project.model.script([http_error(400, "Out of cheese.").within("BROKEN")]);
    let check = format!("grep -q right a || {{ {}; }}", hang(&project));

    let line = format!("/try --approach BROKEN --approach LEFT --approach RIGHT --timeout 3 --check '{check}' go");
    let result = try_in_script(&project, &line);

    assert_eq!(each(&result, "check"), ["none", "failed", "passed"]);
    assert_says(result["result"].as_str().unwrap(), &["Out of cheese.", "check timed out"]);
    assert!(!is_running(hanging_child(&project)));
    project.tine(["-p", "/discard --all --yes", "-c"]).ok();
    assert_no_worktree(&project);
}

#[test]
fn a_setup_that_fails_leaves_no_worktree() {
    let setup = "case $PWD in */left-*) echo No space left on device; exit 7;; esac";
    let project = project().with_settings(json!({ "worktree": { "setup": setup } }));

    let mut editor = tried(&project);

    assert_says(
        &view(&editor),
        &["`left-1` · **failed**", "exit code 7", "No space left", "`right-2` · **check passed**"],
    );
    assert_eq!(worktrees(&project).len(), 1);
    assert!(editor.try_command("/keep 1", None).unwrap_err().message.contains("no worktree"));
    assert!(editor.try_command("/branch --worktree left too", None).unwrap_err().message.contains("exit code 7"));
    editor.command("/keep 2 --yes");
    assert_no_worktree(&project);
}

#[test]
fn a_copy_that_cannot_be_written_leaves_no_worktree() {
    let project = project();
    project.write("node_modules/large", vec![b'x'; 4 << 20]);
    // To Tine, a limit on the size of files is a disk that fills up in the middle of the copy.
    let mut shell = project.program("bash");
    shell.args(["-c", "trap '' XFSZ; ulimit -f 1024; exec \"$0\" -p '/try go'"]).arg(binary());

    let error = Process::spawn(shell).with_input("").wait().fails(1);

    assert_says(&error, &["No attempt finished", "node_modules/large"]);
    assert_no_worktree(&project);
    assert_eq!(project.git(["status", "--short"]), "");
}

#[test]
fn stop_ends_every_attempt_and_its_commands() {
    let project = project();
    let mut editor = project.open([bash(format!("echo left > a; {}", hang(&project))).within("LEFT")]);
    project.model.script([bash("true").within("RIGHT"), say("Never.").within("RIGHT").gate("never")]);
    editor.send(TRY);
    let child = hanging_child(&project);

    editor.cancel();

    editor.wait_idle();
    assert_says(&view(&editor), &["`left-1` · **stopped** · 1 file", "`right-2` · **stopped**"]);
    assert!(!is_running(child));
}

#[test]
fn after_a_kill_a_half_made_worktree_goes_and_a_working_one_can_be_kept() {
    let project = project();
    let setup = format!("case $PWD in */left-*) {};; esac", hang(&project));
    project.merge_settings(json!({ "worktree": { "setup": setup } }));
    project.model.script([bash("echo right > a").within("RIGHT"), say("Never.").within("RIGHT").gate("never")]);
    let mut run = project.spawn(["-p", TRY]);
    let child = hanging_child(&project);
    project.model.wait_at("never");

    run.kill();

    eventually("the set-up ends", || !is_running(child));
    assert_says(&project.tine(["-p", "/compare", "-c"]).ok(), &["`right-2` · **interrupted** · 1 file"]);
    assert_eq!((worktrees(&project).len(), project.read("a")), (1, "base\n".to_owned()));
    project.tine(["-p", "/keep 2 --yes", "-c"]).ok();
    assert_eq!(project.read("a"), "right\n");
    assert_no_worktree(&project);
}
