//! Each prompt says what has changed behind the model's back. Every turn here is a new process.

use serde_json::json;
use tine_tests::*;

/// All that the model has been sent, after one more prompt.
fn go_on(project: &Project, id: &str) -> String {
    project.turn(&["go on", "-r", id], [say("OK.")]);
    project.model.last_turn().text()
}

#[test]
fn a_change_is_told_once_as_a_diff_and_an_edit_needs_no_fresh_read() {
    let project = Project::with_files([("a.txt", "one\ntwo\n"), ("b.txt", "b\n"), ("unread.txt", "x\n")]).allow_all();
    let id = project.turn(&["look"], [read("a.txt"), read("b.txt"), edit("a.txt", "one", "ONE"), say("Seen.")]);
    project.write("a.txt", "ONE\nmine\n");
    project.write("unread.txt", "y\n");
    std::fs::remove_file(project.path("b.txt")).unwrap();

    project.turn(&["edit", "-r", &id], [edit("a.txt", "mine", "ours"), say("Done.")]);

    assert_eq!(project.read("a.txt"), "ONE\nours\n");
    let text = go_on(&project, &id);
    assert!(text.contains("a.txt changed since you saw it:\n@@ -1,2 +1,2 @@\n ONE\n-two\n+mine\n"), "{text}");
    assert_eq!((text.matches("changed since you saw").count(), text.matches("b.txt is gone.").count()), (1, 1));
    assert!(!text.contains("unread.txt"));
    project.model.assert_extends();
}

#[test]
fn a_change_during_the_turn_is_not_hidden_by_an_edit_of_other_lines() {
    let project = Project::with_files([("a.txt", "one\ntwo\n")]).allow_all();
    let mut editor = project.open([read("a.txt"), edit("a.txt", "one", "ONE").gate("edit"), say("Done.")]);
    editor.send("go");
    project.model.wait_at("edit");
    project.write("a.txt", "one\ntwo\nmine\n");
    project.model.release("edit");
    editor.wait_idle();

    editor.prompt("go on");

    assert!(project.model.last_turn().contains("+mine"));
}

#[test]
fn an_attached_file_is_watched_and_a_long_change_is_only_named() {
    let project = Project::with_files([("a.txt", "one\n")]);
    let id = project.turn(&["look at @a.txt"], [say("Seen.")]);
    project.write("a.txt", "a new line\n".repeat(500));

    let text = go_on(&project, &id);
    assert!(text.contains("a.txt changed since you saw it. Read it again") && !text.contains("a new line"), "{text}");
}

#[test]
fn the_copies_are_small_and_go_with_their_session() {
    let project = Project::with_files([("a.txt", "a line that comes again\n".repeat(2_000))]);
    let id = project.turn(&["look"], [read("a.txt"), say("Seen.")]);
    let copies = || project.stored_files().into_iter().filter(|file| file.starts_with(project.tine_home.join("known")));
    let bytes: u64 = copies().map(|file| file.metadata().unwrap().len()).sum();
    assert!((1..2_000).contains(&bytes), "{bytes}");

    project.tine_with_input(["sessions", "delete", &id], "y\n").ok();

    assert_eq!(copies().count(), 0);
}

#[test]
fn no_diff_shows_a_secret_or_what_a_rule_guards() {
    let names = [".env", "denied.txt", "asked.txt"];
    let project = Project::with_files(names.map(|name| (name, "A=old\n")));
    let steps = [read(".env"), read("denied.txt"), read("asked.txt"), say("Seen.")];
    let id = project.turn(&["look", "--allowedTools", "Read(.env)"], steps);
    project.merge_settings(json!({ "permissions": { "deny": ["Read(denied.txt)"], "ask": ["Read(asked.txt)"] } }));
    for name in names {
        project.write(name, "A=hunter2\n");
    }

    let text = go_on(&project, &id);
    assert!(text.contains(".env changed") && text.contains("asked.txt changed"), "{text}");
    assert!(!text.contains("hunter2") && !text.contains("denied.txt changed"), "{text}");
}

#[test]
fn a_commit_is_told_unless_the_model_made_it() {
    let project = Project::new().with_git().allow_all();
    let commit = bash("git -c user.name=a -c user.email=a@example.com commit --allow-empty -m Own");
    let id = project.turn(&["commit"], [commit, say("Done.")]);
    assert!(project.git(["log", "-1"]).contains("Own"));
    assert!(!go_on(&project, &id).contains("HEAD moved"));

    project.git(["commit", "--quiet", "--allow-empty", "--message=Theirs"]);
    go_on(&project, &id);

    let text = go_on(&project, &id);
    assert!(text.matches("HEAD moved").count() == 1 && text.contains(" Theirs\n"), "{text}");
}
