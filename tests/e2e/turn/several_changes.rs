//! Calls that do the work of several requests: a list of edits, a patch, and an answer with its todo update.

use std::os::unix::fs::PermissionsExt;

use tine_tests::protocol::ItemKind;
use tine_tests::*;

fn two_files() -> Project {
    Project::with_files([("a.txt", "one\ntwo\n"), ("b.txt", "three\n")])
}

fn edit_both(old_in_b: &str) -> Step {
    let edits = json!([
        { "old_string": "one", "new_string": "1" },
        { "file_path": "b.txt", "old_string": old_in_b, "new_string": "3" },
        { "old_string": "1\ntwo", "new_string": "1\n2" },
    ]);
    call("Edit", json!({ "file_path": "a.txt", "edits": edits }))
}

fn patch(body: &str) -> Step {
    call("apply_patch", json!({ "input": format!("*** Begin Patch\n{body}\n*** End Patch\n") }))
}

fn result_of(project: &Project, step: Step) -> String {
    project.turn(&["go"], [step]);
    project.model.last_turn().last_result().to_owned()
}

#[track_caller]
fn assert_holds(project: &Project, a: &str, b: &str) {
    assert_eq!([project.read("a.txt"), project.read("b.txt")], [a, b]);
}

#[test]
fn a_list_of_edits_is_approved_once_and_rewinds() {
    let project = two_files();
    let mut editor = project.open([edit_both("three")]);
    editor.send("go");

    let approval = editor.answer("once");
    editor.wait_idle();

    assert_eq!(approval.title, "Change 2 files?");
    assert!(approval.edit.unwrap().diff.contains("+1\n+2") && approval.text.contains("-three\n+3"));
    assert_holds(&project, "1\n2\n", "3\n");
    assert_eq!(project.model.last_turn().last_result(), "Edited a.txt in 2 places.\nEdited b.txt at line 1.");
    assert_eq!(editor.last(ItemKind::Tool).title.as_deref(), Some("Edit a.txt, b.txt"));
    editor.rewind_to(1, protocol::Restore::Code);
    assert_holds(&project, "one\ntwo\n", "three\n");
}

#[test]
fn one_failed_match_or_one_refusal_writes_nothing() {
    let project = two_files().allow_all();
    assert!(result_of(&project, edit_both("four")).contains("Cannot edit b.txt: old_string was not found"));
    assert_holds(&project, "one\ntwo\n", "three\n");

    project.merge_settings(json!({ "permissions": { "deny": ["Edit(b.txt)"] } }));
    let update = "*** Update File: a.txt\n@@\n-one\n+1";
    let moves = ["*** Update File: b.txt\n*** Move to: c.txt", "*** Update File: a.txt\n*** Move to: b.txt"];
    for rest in ["*** Delete File: b.txt", moves[0], moves[1]] {
        assert!(result_of(&project, patch(&format!("{update}\n{rest}"))).contains("Edit(b.txt) denies"));
    }
    assert!(result_of(&project, edit_both("three")).contains("Edit(b.txt) denies"));
    assert_holds(&project, "one\ntwo\n", "three\n");
}

#[test]
fn a_file_that_changes_under_the_question_is_not_edited_unseen() {
    let project = two_files();
    let mut editor = project.open([edit_both("three")]);
    editor.send("go");
    editor.approval();

    project.write("b.txt", "three more\n");
    editor.answer("once");
    editor.wait_idle();

    assert_holds(&project, "one\ntwo\n", "three more\n");
}

#[test]
fn hooks_and_scripts_see_one_ordinary_call_for_each_change() {
    let hook =
        json!([{ "matcher": "Edit|Write", "hooks": [{ "type": "command", "command": "{ cat; echo; } >> seen" }] }]);
    let project = two_files().with_settings(json!({ "hooks": { "PreToolUse": hook } }));
    project.model.script([patch("*** Update File: a.txt\n@@\n-one\n+1\n*** Delete File: b.txt")]);

    let events = project.tine(["-p", "go", "--output-format", "stream-json"]).json_lines();

    let seen = project.read("seen");
    let seen: Vec<Value> = seen.lines().filter(|line| !line.is_empty()).map(|line| line.parse().unwrap()).collect();
    let blocks = events.iter().filter_map(|event| event["message"]["content"].as_array()).flatten();
    let of_type = |kind: &str| blocks.clone().filter(|block| block["type"] == kind).collect::<Vec<_>>();
    let denials = events.last().unwrap()["permission_denials"].as_array().unwrap();
    assert_eq!([seen.len(), of_type("tool_use").len(), of_type("tool_result").len(), denials.len()], [2; 4]);
    for (index, (name, file)) in [("Edit", "a.txt"), ("Write", "b.txt")].into_iter().enumerate() {
        let used = of_type("tool_use")[index];
        assert_eq!([&used["name"], &seen[index]["tool_name"], &denials[index]["tool_name"]], [name; 3]);
        assert_eq!(used["input"]["file_path"], file);
        assert_eq!(used["id"], seen[index]["tool_use_id"]);
        assert_eq!(used["id"], of_type("tool_result")[index]["tool_use_id"]);
    }
    assert_eq!(seen[1]["tool_input"]["delete"], true);
    assert_holds(&project, "one\ntwo\n", "three\n");
}

#[test]
fn a_file_that_cannot_be_written_takes_back_those_before_it() {
    let project = two_files().allow_all();
    project.write("a.txt", "one\r\ntwo\r\n");
    // The folder for the last file cannot be made, since the file before it gets that name.
    let body = "*** Update File: a.txt\n@@\n-one\n+1\n*** Delete File: b.txt\n\
                *** Add File: c\n+c\n*** Add File: c/d\n+d";

    let result = result_of(&project, patch(body));

    assert!(result.starts_with("Cannot write c/d") && result.ends_with("No file was changed."), "{result}");
    assert_holds(&project, "one\r\ntwo\r\n", "three\n");
    assert!(!project.has("c"));
}

#[test]
fn a_patch_adds_moves_and_deletes_and_rewinds() {
    let project = Project::with_files([("run.sh", "x\r\nx\r\n"), ("old.txt", "old\n")]).allow_all();
    std::fs::set_permissions(project.path("run.sh"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let body = "*** Add File: new/a.txt\n+a\n*** Delete File: old.txt\n\
                *** Update File: run.sh\n*** Move to: bin/run.sh\n@@ x\n-x\n+y";
    let mut editor = project.open([patch(body)]);

    editor.prompt("go");

    assert_eq!([project.read("new/a.txt"), project.read("bin/run.sh")], ["a\n", "x\r\ny\r\n"]);
    assert_eq!(project.path("bin/run.sh").metadata().unwrap().permissions().mode() & 0o777, 0o755);
    assert!(!project.has("old.txt") && !project.has("run.sh"));
    editor.rewind_to(1, protocol::Restore::Code);
    assert_eq!([project.read("old.txt"), project.read("run.sh")], ["old\n", "x\r\nx\r\n"]);
    assert!(!project.has("bin/run.sh"));
}

#[test]
fn a_patch_moves_no_secret_replaces_no_file_and_deletes_through_no_link() {
    let project = two_files().with_settings(json!({ "permissions": { "defaultMode": "acceptEdits" } }));
    project.write(".env", "TOKEN=hunter2\n");
    std::os::unix::fs::symlink("a.txt", project.path("link")).unwrap();

    assert!(result_of(&project, patch("*** Update File: .env\n*** Move to: c.txt")).contains("No file was changed"));
    assert!(result_of(&project, patch("*** Update File: a.txt\n*** Move to: b.txt")).contains("it exists"));
    assert!(result_of(&project, patch("*** Delete File: link")).contains("it is a link"));

    assert!(!project.has("c.txt"));
    assert_holds(&project, "one\ntwo\n", "three\n");
}

#[test]
fn only_models_trained_on_patches_are_offered_them() {
    for (model, offered, left_out) in [("gpt-5", "apply_patch", "Edit"), ("gpt-4.1", "Edit", "apply_patch")] {
        let project = Project::new().with_profile(Api::Responses, json!({ "model": model }));
        project.turn(&["hi"], []);
        let request = project.model.last_turn();
        assert!(request.tool_names().contains(&offered) && !request.tool_names().contains(&left_out), "{model}");
    }
}

#[test]
fn an_unknown_argument_is_refused_and_a_habitual_one_is_not() {
    let project = two_files().allow_all();
    let single = json!({ "file_path": "a.txt", "old_string": "one", "new_string": "1", "line": 1 });
    for input in [json!({ "edits": [single] }), single] {
        assert!(result_of(&project, call("Edit", input)).contains("no argument `line`"));
    }
    assert_holds(&project, "one\ntwo\n", "three\n");
    assert!(result_of(&project, call("Bash", json!({ "command": "echo hi", "description": "Greet" }))).contains("hi"));
}

#[test]
fn an_answer_that_comes_with_its_todo_update_needs_no_more_requests() {
    for (is_final, requests, answer) in [(true, 1, "All done.\n"), (false, 2, "OK.\n")] {
        let project = Project::new();
        let todos = json!({ "todos": [{ "content": "Ship", "status": "completed" }], "final": is_final });
        project.model.script([say("All done.").and(call("TodoWrite", todos))]);

        assert_eq!(project.tine(["-p", "go"]).ok(), answer);

        assert_eq!(project.model.turns().len(), requests);
    }
}
