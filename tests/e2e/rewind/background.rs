//! What changes while only a background command runs.

use tine_tests::protocol::{FileAction, ItemKind, Restore};
use tine_tests::*;

use super::{LINES, Pause, actions, said};

fn job(command: &str) -> Step {
    call("Bash", json!({ "command": command, "run_in_background": true }))
}

#[test]
fn the_users_edits_beside_an_idle_server_stay() {
    for server in [job("sh server"), bash("sh server &"), bash("sh server > /dev/null 2>&1 &")] {
        let project = Project::with_files([("server", "sleep 600\n"), ("a", LINES)]).allow_all();
        let mut editor = project.open([server, edit("a", "11\n", "agent\n")]);
        editor.prompt("go");
        project.write("server", "sleep 600\n# mine\n");
        project.write("a", format!("mine\n{}", project.read("a")));
        project.write("new", "mine");
        editor.prompt("next");

        let plan = editor.rewind_to(1, Restore::Both);

        assert_eq!(actions(&plan), [("a", FileAction::Merge), ("new", FileAction::Keep), ("server", FileAction::Keep)]);
        assert_eq!(project.read("a"), format!("mine\n{LINES}"));
        assert_eq!([project.read("server"), project.read("new")], ["sleep 600\n# mine\n", "mine"]);
    }
}

#[test]
fn what_a_command_left_running_writes_is_restored_or_named() {
    let project = Project::with_files([("script", "echo 1 > unnamed"), ("edited", "0")]).allow_all();
    let pause = Pause(&project);
    let later = format!("{}; echo 1 > named; echo 1 > edited; sh script; sleep 600", pause.command());
    let mut editor = project.open([bash(format!("({later}) > /dev/null 2>&1 &"))]);
    editor.prompt("go");
    pause.wait();
    pause.release();
    eventually("it has written", || project.has("unnamed") && !project.read("unnamed").is_empty());

    let elsewhere = project.tine(["rewind", &editor.id().0, "--to", "1", "--dry-run"]).ok();
    assert!(
        ["named: will be left", "unnamed: will be left"].iter().all(|line| elsewhere.contains(line)),
        "{elsewhere}"
    );
    let plan = editor.rewind_to(1, Restore::Code);

    let expected = [("edited", FileAction::Conflict), ("named", FileAction::Conflict), ("unnamed", FileAction::Keep)];
    assert_eq!(actions(&plan), expected);
    editor.command("/rewind 1 --restore code --yes --theirs edited --theirs named --theirs unnamed");
    assert!(!project.has("named") && !project.has("unnamed") && project.read("edited") == "0");
}

#[test]
fn a_failure_to_record_a_background_change_is_told() {
    let project = Project::new().allow_all();
    let pause = Pause(&project);
    let mut editor = project.open([job(&format!("{}; echo 1 > a", pause.command()))]);
    editor.prompt("go");
    pause.wait();
    let store = project.tine_home.join("checkpoints");
    std::fs::remove_dir_all(&store).unwrap();
    std::fs::write(&store, "").unwrap();

    pause.release();

    let is_told = |text: &String| text.contains("cannot take back what a background command changed");
    eventually("the user is told", || {
        editor.catch_up();
        editor.texts(ItemKind::Notice).iter().any(is_told)
    });
}

#[test]
fn the_users_new_file_is_a_conflict_though_a_waiting_job_names_it() {
    let project = Project::with_files([("a", "1"), ("old", "1")]).allow_all();
    let mut editor = project.open([job("sleep 600; cp a report.md; rm old")]);
    editor.prompt("go");
    project.write("report.md", "mine");
    std::fs::remove_file(project.path("old")).unwrap();

    let plan = editor.rewind_to(1, Restore::Code);

    assert_eq!(actions(&plan), [("old", FileAction::Conflict), ("report.md", FileAction::Conflict)]);
    assert_eq!(project.read("report.md"), "mine");
}

#[test]
fn a_command_that_runs_on_after_a_rewind_is_named() {
    let command = "sleep 600; echo late >> a";
    for (step, name) in [(job(command), command), (bash(format!("({command}) &")), "in the background")] {
        let project = Project::new().allow_all();
        let mut editor = project.open([step]);
        editor.prompt("go");
        assert!(project.tine(["rewind", &editor.id().0, "--to", "1", "--dry-run"]).ok().contains("still running"));

        for line in ["/rewind 1 --restore both", "/rewind 1 --restore both --yes"] {
            let outcome = editor.command(line);
            assert!(said(&outcome).contains(name) && said(&outcome).contains("still running"), "{outcome:?}");
        }
    }
}
