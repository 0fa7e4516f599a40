//! Edits to files that the user is also working on.

use tine_tests::*;

#[test]
fn spaces_sent_for_tabs_never_replace_the_tabs() {
    let go = "func f() {\n\tif a {\n\t\tb()\n\t}\n}\n";
    let project = Project::with_files([("f.go", go)]).allow_all();

    project.turn(
        &["go"],
        [edit("f.go", "    if a {\n        b()\n    }", "    if a {\n        c()\n    }"), say("Done.")],
    );

    assert_eq!(project.read("f.go"), go.replace("b()", "c()"));
}

#[test]
fn a_change_made_outside_after_a_read_survives() {
    let project = Project::with_files([("a.txt", "one\ntwo\n")]).allow_all();
    let steps = [read("a.txt"), write("a.txt", "ONE\ntwo\n").gate("write"), edit("a.txt", "one", "ONE"), say("Done.")];
    let mut editor = project.open(steps);
    editor.send("go");
    project.model.wait_at("write");

    project.write("a.txt", "one\ntwo\nmine\n");
    project.model.release("write");
    editor.wait_idle();

    assert_eq!(project.read("a.txt"), "ONE\ntwo\nmine\n");
    assert!(project.model.last_turn().results()[1].contains("changed since you read it"));
}

#[test]
fn unsaved_typing_is_seen_and_kept() {
    let project = Project::with_files([("a.txt", "one\n")]).allow_all();
    let mut editor = project.open([read("a.txt"), edit("a.txt", "one", "ONE").gate("edit"), say("Done.")]);
    editor.open_file("a.txt");
    editor.change_file("a.txt", "one\ntyped\n");
    editor.send("go");
    project.model.wait_at("edit");

    editor.change_file("a.txt", "one\ntyped more\n");
    editor.catch_up();
    project.model.release("edit");
    editor.wait_idle();

    assert!(project.model.last_turn().results()[0].contains("typed"));
    assert_eq!([editor.buffer("a.txt"), project.read("a.txt")], ["ONE\ntyped more\n"; 2]);
}

#[test]
fn an_edit_of_500_lines_is_one_step_in_the_editor() {
    let project = Project::with_files([("a.txt", "old\nkept\n".repeat(500))]).allow_all();
    let input = json!({ "file_path": "a.txt", "old_string": "old", "new_string": "new", "replace_all": true });
    let mut editor = project.open([call("Edit", input), say("Done.")]);
    editor.open_file("a.txt");

    editor.prompt("go");

    assert_eq!(editor.messages().iter().filter(|message| message["method"] == "workspace/applyEdit").count(), 1);
    assert_eq!(editor.buffer("a.txt"), "new\nkept\n".repeat(500));
    assert_eq!(project.read("a.txt"), editor.buffer("a.txt"));
}

#[test]
fn a_pending_edit_is_checked_again_when_it_is_accepted() {
    for (meanwhile, after) in [("mine\none\n", "mine\nONE\n"), ("mine\n", "mine\n")] {
        let project = Project::with_files([("a.txt", "one\n")]);
        let mut editor = project.open([edit("a.txt", "one", "ONE"), say("Done.")]);
        editor.send("go");
        assert_eq!(editor.approval().edit.unwrap().after.unwrap(), "ONE\n");

        project.write("a.txt", meanwhile);
        editor.answer("once");
        editor.wait_idle();

        assert_eq!(project.read("a.txt"), after);
    }
}

#[test]
fn an_edit_that_typing_overtakes_is_applied_if_it_still_fits_and_rewinds_without_the_typing() {
    let project = Project::with_files([("a.txt", "one\n")]).allow_all();
    let mut editor = project.open([edit("a.txt", "one", "ONE"), say("Done.")]);
    editor.open_file("a.txt");
    editor.hold("workspace/applyEdit");
    editor.send("go");
    let offer = |line: u64| {
        let edits = |message: &Value| message["params"]["edit"]["changes"][editor.uri("a.txt")].clone();
        editor.wait_for_message(|message| edits(message)[0]["range"]["start"]["line"] == line)
    };

    let first = offer(0);
    editor.change_file("a.txt", "typed\n\none\n");
    editor.reply(&first, json!({ "applied": false, "failureReason": "stale" }));
    let second = offer(2);
    editor.change_file("a.txt", "typed\n\nONE\n");
    editor.reply(&second, json!({ "applied": true }));
    editor.wait_idle();

    assert_eq!(project.model.last_turn().last_result(), "Edited a.txt at line 3.");
    editor.close_file("a.txt");
    editor.rewind_to(1, protocol::Restore::Code);
    assert_eq!(project.read("a.txt"), "typed\n\none\n");
}
