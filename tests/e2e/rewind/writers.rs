//! The user, another session and a background command, all at work in one folder.

use serde_json::json;
use tine_tests::protocol::{FileAction, Restore};
use tine_tests::*;

use super::{LINES, Pause, actions, run};

#[test]
fn a_save_and_another_sessions_writes_during_a_command_are_kept() {
    let project = Project::with_files([("saved", "1"), ("edited", "1")]).allow_all();
    let pause = Pause(&project);
    let mut editor = project.open([bash(format!("{}; echo 2 > own", pause.command()))]);
    editor.open_file("saved");
    editor.send("go");
    pause.wait();
    editor.change_file("saved", "mine");
    editor.save_file("saved");
    editor.catch_up();
    let second = project.turn(&["other"], [edit("edited", "1", "2"), bash("echo 2 > made")]);
    pause.release();
    editor.wait_idle();

    assert_eq!(actions(&editor.rewind_to(1, Restore::Code)), [("own", FileAction::Delete)]);

    assert_eq!([project.read("saved"), project.read("edited"), project.read("made")], ["mine", "2", "2\n"]);
    project.tine(["rewind", &second, "--to", "1"]).ok();
    assert!(!project.has("made"));
}

#[test]
fn unsaved_typing_survives_an_edit_and_its_rewind() {
    let project = Project::with_files([("a", LINES)]).allow_all();
    let mut editor = project.open([edit("a", "6\n", "six\n")]);
    editor.open_file("a");
    editor.change_file("a", &LINES.replace("3", "before"));
    editor.prompt("go");
    editor.change_file("a", &editor.buffer("a").replace("9", "after"));

    assert_eq!(actions(&editor.rewind_to(1, Restore::Both)), [("a", FileAction::Merge)]);

    let expected = LINES.replace("3", "before").replace("9", "after");
    assert_eq!([editor.buffer("a"), project.read("a")], [expected.clone(), expected]);
}

#[test]
fn what_a_background_command_writes_later_is_marked_and_can_be_left_out() {
    let project = Project::new().allow_all();
    let pause = Pause(&project);
    let command = format!("{}; echo 1 > a; echo 1 > b", pause.command());
    let mut editor = project.open([call("Bash", json!({ "command": command, "run_in_background": true }))]);
    editor.prompt("go");
    pause.wait();
    run(&project, &mut editor, "meanwhile", "echo 1 > c");
    pause.release();
    eventually("the command's changes are recorded", || {
        let listed = editor.request("tine/checkpoints", editor.params(json!({})));
        listed["checkpoints"][1]["files"].as_array().unwrap().len() == 3
    });

    let params =
        editor.params(json!({ "to": 1, "restore": "code", "resolutions": { "a": "checkpoint", "b": "mine" } }));
    let mut result = None;
    // The end of the command may start a turn, which a rewind does not interrupt.
    eventually("the session is idle", || result.insert(editor.try_request("tine/rewind", params.clone())).is_ok());
    let plan: protocol::RewindPlan = serde_json::from_value(result.unwrap().unwrap()).unwrap();

    assert_eq!(actions(&plan), [("a", FileAction::Delete), ("b", FileAction::Keep), ("c", FileAction::Delete)]);
    let marked: Vec<_> =
        plan.files.iter().map(|file| file.note.as_ref().is_some_and(|note| note.contains("background"))).collect();
    assert_eq!(marked, [true, true, false]);
    assert!(project.has("b") && !project.has("a"));
}

#[test]
fn a_kill_does_not_hide_what_a_background_command_changed() {
    let project = Project::with_files([("a", "1")]).allow_all();
    let pause = Pause(&project);
    let command = format!("{0}; echo 1 > early; {0}; rm a; {0}", pause.command());
    let mut editor = project.open([call("Bash", json!({ "command": command, "run_in_background": true }))]);
    editor.prompt("go");
    for prompt in [None, Some("meanwhile")] {
        pause.wait();
        prompt.iter().for_each(|prompt| run(&project, &mut editor, prompt, "echo 1 > c"));
        pause.release();
    }
    pause.wait();
    editor.kill();

    let id = editor.id().0;
    let undecided = project.tine(["rewind", &id, "--to", "2"]);
    assert!(undecided.code == Some(1) && undecided.stdout.contains("a: conflict"), "{undecided}");
    project.tine(["rewind", &id, "--to", "2", "--theirs", "a"]).ok();

    assert_eq!(["a", "early", "c"].map(|file| project.has(file)), [true, true, false], "`early` came before prompt 2");
}

#[test]
fn a_running_turn_is_not_rewound() {
    let project = Project::new();
    let mut editor = project.open([say("Slow.").gate("answer")]);
    editor.send("go");
    project.model.wait_at("answer");
    assert!(project.tine(["rewind", &editor.id().0, "--to", "1"]).fails(1).contains("A turn is running"));
    project.model.release("answer");
}
