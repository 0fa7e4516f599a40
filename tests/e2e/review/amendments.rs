//! Changing the proposed side of an edit before allowing it.

use super::*;

/// Allows the waiting edit with `old` replaced by `new` in its proposed side.
fn allow_changed(editor: &Editor, old: &str, new: &str) {
    let approval = editor.approval();
    assert_eq!(approval.editable, Some(true));
    let edited = approval.edit.unwrap().after.unwrap().replace(old, new);
    editor.request(
        "tine/answer",
        editor.params(json!({ "approvalId": approval.id, "choice": "once", "edited": edited })),
    );
    editor.wait_until(|state| state.approvals.iter().all(|waiting| waiting.id != approval.id));
}

#[test]
fn the_users_version_is_written_in_the_files_own_form_and_the_model_is_told() {
    let project = Project::with_files([("a.txt", "\u{feff}一\r\nold\r\n三\r\n")]);
    let mut editor = project.open([read("a.txt"), edit("a.txt", "old", "new"), say("Done.")]);
    editor.send("renew");

    allow_changed(&editor, "new\n", "新\r\nmore\r\n");
    editor.wait_idle();

    assert_eq!(project.read("a.txt"), "\u{feff}一\r\n新\r\nmore\r\n三\r\n");
    let sent = &project.model.last_turn().raw;
    assert!(sent.contains("The user changed your version") && sent.contains(r"-new\n+新\n+more"), "{sent}");
}

#[test]
fn it_keeps_typing_elsewhere_in_the_file_and_reaches_only_its_own_file() {
    let project = Project::with_files([("a.txt", LINES), ("b.txt", LINES)]);
    let edits = ["a.txt", "b.txt"].map(|file| json!({ "file_path": file, "old_string": "2", "new_string": "two" }));
    let mut editor = project.open([call("Edit", json!({ "edits": edits })), say("Done.")]);
    editor.open_file("a.txt");
    editor.send("spell it");
    editor.approval();
    editor.change_file("a.txt", &LINES.replace('9', "typed"));

    allow_changed(&editor, "two", "deux");
    editor.wait_idle();

    assert_eq!(project.read("a.txt"), LINES.replace('9', "typed").replace('2', "deux"));
    assert_eq!(project.read("b.txt"), LINES.replace('2', "two"));
}

#[test]
fn a_version_that_clashes_with_later_typing_writes_nothing_and_is_passed_on() {
    let project = Project::with_files([("a.txt", LINES)]);
    let mut editor = project.open([edit("a.txt", "2", "two"), say("Done.")]);
    editor.send("spell it");
    editor.approval();
    project.write("a.txt", LINES.replace('9', "typed"));

    allow_changed(&editor, "9", "nine");
    editor.wait_idle();

    assert_eq!(project.read("a.txt"), LINES.replace('9', "typed"));
    assert!(project.model.last_turn().raw.contains("+nine"));
}

#[test]
fn an_unchanged_version_says_nothing_and_a_command_takes_none() {
    let project = Project::new();
    let mut editor = project.open([write("new.txt", "text\n"), bash("touch made"), say("Done.")]);
    editor.send("go");
    allow_changed(&editor, "\n", "\r\n");

    let answer = json!({ "approvalId": editor.approval().id, "choice": "once", "edited": "rm new.txt" });
    let refused = editor.try_request("tine/answer", editor.params(answer)).unwrap_err();

    assert!(refused.message.contains("no edit that can be changed"), "{refused:?}");
    assert_eq!(project.read("new.txt"), "text\n");
    assert!(!project.model.last_turn().raw.contains("The user changed"));
}
