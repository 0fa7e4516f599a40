//! Branches, worktrees and the family.

use serde_json::json;
use tine_tests::protocol::{ItemKind, Restore};
use tine_tests::*;

use super::{LINES, labels, run, said};

#[test]
fn a_branch_says_how_to_return_shares_the_folder_and_keeps_approvals() {
    let project = Project::new();
    let mut editor = project.open([bash("touch a")]);
    editor.send("first");
    editor.approval();
    editor.answer("session");
    editor.wait_idle();
    let (parent, size) = (editor.id(), project.logs()[0].metadata().unwrap().len());

    let told = editor.command("/branch");

    assert!(project.logs()[0].metadata().unwrap().len() - size < 1_000);
    assert!(said(&told).contains("shares the folder"), "{told:?}");
    assert_eq!(told.actions.unwrap()[0].command, format!("/resume {parent}"));
    run(&project, &mut editor, "again", "touch a");
    project.model.assert_extends();
    let name = editor.state().session.name;
    editor.switch_to(&parent);
    editor.command("/branch");
    assert_ne!(editor.state().session.name, name);
    assert!(editor.try_command(&format!("/branch {}", "x".repeat(10_000)), None).is_err());
}

#[test]
fn editing_an_old_prompt_makes_a_branch_that_knows_how_the_files_stand() {
    let project = Project::new().allow_all();
    let mut editor = project.open([]);
    editor.prompt("first");
    run(&project, &mut editor, "second", "touch made");
    let parent = editor.id();

    let ask = editor.act(&editor.last(ItemKind::Prompt).actions, "edit").ask.unwrap();
    assert_eq!(ask.field.value, "second");
    editor.command_with(&ask.command, "reworded");
    editor.wait_idle();

    assert_eq!(editor.texts(ItemKind::Prompt), ["first", "reworded"]);
    assert!(project.model.last_turn().contains("made (created)"));
    project.model.script([say("From a script.")]);
    assert!(project.tine(["-p", "/edit 1 anew", "-r", &parent.0]).ok().contains("From a script."));
    editor.resume(&parent);
    assert_eq!(editor.texts(ItemKind::Prompt), ["first", "second"]);
}

#[test]
fn the_tree_reaches_branches_and_abandoned_turns() {
    let project = Project::new();
    let mut editor = project.open([say("One."), say("Two.")]);
    editor.prompt("first");
    editor.prompt("second");
    editor.rewind_to(2, Restore::Conversation);
    editor.command("/branch other way");

    let tree = editor.command("/tree");

    assert_eq!(labels(&tree)[1..], ["└ Rewound: second", "└ other way"]);
    editor.pick(&tree, "Rewound");
    assert_eq!(editor.texts(ItemKind::Answer), ["One.", "Two."]);
}

#[test]
fn two_branches_are_compared_and_one_reports_back() {
    let project = Project::new().allow_all();
    let mut editor = project.open([say("Shared."), write("b", "1\n"), say("The cause is X."), say("Parent's way.")]);
    editor.prompt("first");
    let parent = editor.id();
    editor.command("/branch probe");
    editor.prompt("look");
    let ask = editor.command("/report-back").ask.unwrap();
    assert_eq!(ask.field.value, "The cause is X.\n\nChanged: 1 file, +1 -0: b");
    editor.command_with(&ask.command, "It is X, edited.");
    editor.switch_to(&parent);
    editor.prompt("go on");
    assert!(project.model.last_turn().contains("It is X, edited.") && !project.model.last_turn().contains("The cause"));

    let compared = editor.command("/compare probe");

    let [file] = &compared.diffs.as_ref().unwrap()[..] else { panic!("one diff") };
    assert_eq!((&*file.label, file.before.as_deref(), file.after.as_deref()), ("b", None, Some("1\n")));
    let talk = editor.act(compared.actions.as_ref().unwrap(), "talk").documents.unwrap().remove(0).text;
    assert!(!talk.contains("Shared."));
    assert!(
        ["Parent's way.", "The cause is X.", "`b` +1 -0", "Model: ", "Cost"].iter().all(|part| talk.contains(part)),
        "{talk}"
    );
}

#[test]
fn a_worktree_starts_with_uncommitted_changes_and_its_work_is_applied() {
    let project =
        Project::with_files([("a", LINES), ("gone", "g"), (".gitignore", ".env\nout/\n")]).with_git().allow_all();
    project.write("a", LINES.replace("12", "uncommitted"));
    ["untracked", ".env", "out/x"].iter().for_each(|name| project.write(name, "u"));
    let mut editor = project.open([]);
    editor.prompt("first");
    editor.command("/branch --worktree try it");
    let folder = editor.state().session.folder;
    assert!(!folder.starts_with(&project.folder) && !folder.join("out").exists() && folder.join(".env").exists());
    assert_eq!(project.git(["-C", folder.to_str().unwrap(), "status", "--short"]), project.git(["status", "--short"]));

    project.model.script([edit("a", "3\n", "three\n"), bash("rm gone; mkdir new out; echo n > new/file; touch out/y")]);
    editor.prompt("work");
    assert!(project.model.last_turn().contains(&format!("now works in {}", folder.display())));
    assert!(project.has("gone"));
    project.write("a", project.read("a").replace("8", "mine"));
    let preview = editor.command("/apply");
    assert_eq!(labels(&preview)[2..], ["a", "gone", "new/file", "Show every diff"]);
    editor.pick(&preview, "Apply");

    let merged = LINES.replace("12", "uncommitted").replace("8", "mine");
    assert_eq!(project.read("a"), merged.replace("3", "three"));
    assert!(project.has("new/file") && !project.has("gone") && !project.has("out/y"));
    assert!(project.tine(["blame", "a:3"]).ok().contains("try it, prompt 2: work"));
    assert!(said(&editor.command("/apply")).contains("nothing to apply"));

    project.model.script([edit("a", "three", "drei")]);
    editor.prompt("once more");
    let applied = editor.command("/apply --yes");
    assert_eq!(project.read("a"), merged.replace("3", "drei"));
    editor.act(applied.actions.as_ref().unwrap(), "undo");
    assert_eq!(project.read("a"), merged.replace("3", "three"));
    editor.command("/apply --yes");
    assert_eq!(project.read("a"), merged.replace("3", "drei"));
}

#[test]
fn apply_has_a_rewinds_conflicts_and_a_rewind_in_a_worktree_stays_there() {
    let project = Project::with_files([("sub/a", "0\n")]).with_git().allow_all();
    project.model.script([bash("echo parent > a"), say("Done."), bash("echo branch > a")]);
    project.tine_in("sub", ["-p", "first", "-n", "parent"]).ok();
    let branch = project.tine_in("sub", ["-p", "/branch --worktree", "-r", "parent", "--output-format", "json"]).json();
    let id = branch["session_id"].as_str().unwrap();
    let command = |line: &str| project.tine_in("sub", ["-p", line, "-r", id]);
    command("work").ok();
    project.write("sub/a", "mine\n");

    assert!(command("/apply --yes").fails(1).contains("conflict"));
    command("/apply --yes --markers a").ok();

    let marked = "<<<<<<< mine\nmine\n=======\nbranch\n>>>>>>> branch\n";
    assert_eq!(project.read("sub/a"), marked);
    assert!(project.tine(["rewind", id, "--to", "1"]).stdout.contains("outside the session's folders"));
    assert_eq!(project.read("sub/a"), marked);
}

#[test]
fn a_worktree_needs_git_but_no_commit() {
    let project = Project::with_files([("a", "1")]);
    let mut editor = project.open([]);
    let refused = editor.try_request("tine/branch", editor.params(json!({ "worktree": true })));
    assert!(refused.unwrap_err().message.contains("needs a git repository"));
    project.git(["init", "-q"]);
    editor.command("/branch --worktree");
    assert_eq!(project.read(editor.state().session.folder.join("a")), "1");
}

#[test]
fn a_worktree_goes_with_its_session_but_never_with_unapplied_work() {
    let project = Project::with_files([("a", "0\n")]).with_git().allow_all();
    let mut editor = project.open([]);
    editor.prompt("first");
    editor.command("/branch --worktree trial");
    let folder = editor.state().session.folder;
    project.write(folder.join("by-hand"), "typed there");
    let delete = || project.tine(["sessions", "delete", "trial", "--yes"]);

    assert!(delete().fails(1).contains("work that was not applied"));
    project.write(folder.join(".gitignore"), "*.db");
    project.write(folder.join("results.db"), "a night's work");
    editor.command("/apply --yes");
    assert!(delete().fails(1).contains("ignored files, which /apply leaves: 1 path, such as results.db"));
    std::fs::remove_file(folder.join("results.db")).unwrap();
    delete().ok();

    assert_eq!(project.read("by-hand"), "typed there");
    assert!(!folder.exists() && !project.git(["branch"]).contains("trial"));
}

#[test]
fn deleting_a_session_erases_only_the_checkpoints_that_no_branch_shares() {
    let project = Project::with_files([("a", "shared-text"), ("b", "private-text")]).allow_all();
    let parent = super::session(&project, "rm a");
    project.tine(["-p", "/branch kept", "-r", &parent]).ok();
    project.turn(&["more", "-r", &parent], [bash("rm b")]);

    project.tine(["sessions", "delete", &parent, "--yes"]).ok();

    let stored: Vec<u8> =
        super::checkpoint_files(&project).iter().flat_map(|path| std::fs::read(path).unwrap()).collect();
    assert!(!String::from_utf8_lossy(&stored).contains("private-text"));
    project.tine(["rewind", "kept", "--to", "1"]).ok();
    assert_eq!(project.read("a"), "shared-text");
}
