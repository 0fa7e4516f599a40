//! Rewinds that have gone wrong in products of this kind.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use tine_tests::protocol::{FileAction, ItemKind, Restore};
use tine_tests::*;

use super::{LINES, Pause, actions, checkpoint_files, run, session};

#[test]
fn sed_mv_and_rm_come_back_in_a_plain_folder() {
    let files = [("a.txt", "one\r\n"), ("b é.txt", "b"), ("dir/c.txt", "c"), (".gitignore", "*.log"), ("old.log", "l")];
    let project = Project::with_files(files).allow_all();
    let id = session(&project, "sed -i.bak s/one/two/ a.txt; mv 'b é.txt' moved; rm -r dir old.log");

    project.tine(["rewind", &id, "--to", "1"]).ok();

    assert_eq!([project.read("a.txt"), project.read("b é.txt"), project.read("dir/c.txt")], ["one\r\n", "b", "c"]);
    assert!(!project.has("moved") && !project.has("a.txt.bak"));
    assert_eq!(project.read("old.log"), "l");
}

#[test]
fn an_unwritable_file_is_reported_and_the_others_are_restored() {
    let project = Project::with_files([("a", "1"), ("b", "1"), ("c", "1")]).allow_all();
    let id = project
        .turn(&["go"], [edit("a", "1", "2").and(edit("b", "1", "2")).and(edit("c", "1", "2")).and(write("d", "new"))]);
    std::fs::set_permissions(project.path("b"), std::fs::Permissions::from_mode(0o444)).unwrap();

    let output = project.tine(["rewind", &id, "--to", "1"]);

    assert_eq!(
        output.stdout,
        "a: written\nb: NOT restored (it has been made read-only)\nc: written\nd: deleted\nIf you can fix what kept a file from being written, undo this and try again.\n"
    );
    assert!(output.fails(1).contains("1 path could not be restored"));
    assert_eq!([project.read("a"), project.read("b"), project.read("c")], ["1", "2", "1"]);
    project.turn(&["again", "-r", &id], []);
    assert!(project.model.last_turn().contains("b (not restored)"));
}

#[test]
fn a_second_sessions_file_is_untouched() {
    let project = Project::with_files([("a", "1"), ("b", "1")]).allow_all();
    let first = session(&project, "echo 2 > a");
    session(&project, "echo 2 > b");
    project.turn(&["more", "-r", &first], [bash("echo 3 > a")]);
    project.tine(["rewind", &first, "--to", "1"]).ok();
    assert_eq!([project.read("a"), project.read("b")], ["1", "2\n"]);
}

#[test]
fn a_hand_edit_beside_the_sessions_folder_stays_through_rewind_and_undo() {
    let project = Project::with_files([("frontend/a", "1"), ("backend/b", "1")]).with_git().allow_all();
    project.model.script([bash("echo 2 > a")]);
    project.tine_in("frontend", ["-p", "go", "-n", "front"]).ok();
    project.write("backend/b", "mine");

    project.tine_in("frontend", ["rewind", "front", "--to", "1"]).ok();
    assert_eq!([project.read("frontend/a"), project.read("backend/b")], ["1", "mine"]);
    project.write("backend/b", "mine again");
    project.tine_in("frontend", ["rewind", "front", "--undo"]).ok();
    assert_eq!([project.read("frontend/a"), project.read("backend/b")], ["2\n", "mine again"]);
}

#[test]
fn a_conflict_changes_nothing_and_the_users_version_stays_recoverable() {
    let project = Project::with_files([("a", "first\n"), ("b", "1")]).allow_all();
    let id = session(&project, "echo agent > a; echo 2 > b");
    project.write("a", "user\n");

    assert!(project.tine(["rewind", &id, "--to", "1"]).fails(1).contains("conflict in a"));
    assert_eq!([project.read("a"), project.read("b")], ["user\n", "2\n"]);
    assert_eq!(project.tine(["checkpoints", &id, "--json"]).json()[0]["prompt"], "go");
    assert!(project.tine(["rewind", &id, "--to", "1", "--theirs", "typo"]).fails(2).contains("typo is not among"));

    project.tine(["rewind", &id, "--to", "1", "--theirs", "a"]).ok();
    assert_eq!(project.read("a"), "first\n");
    project.tine(["rewind", &id, "--undo"]).ok();
    assert_eq!(project.read("a"), "user\n");
}

#[test]
fn a_command_cut_short_by_a_kill_is_rewound_and_no_git_data_is_touched() {
    let project = Project::with_files([("a", "1"), ("nested/b", "1")]).with_git().allow_all();
    project.git(["init", "-q", "nested"]);
    let git_data = || {
        let list = project.program("sh").args(["-c", "find .git nested/.git -type f -exec cksum {} + | sort"]).output();
        list.unwrap().stdout
    };
    let (before, pause) = (git_data(), Pause(&project));
    let mut editor = project.open([bash("echo 2 > nested/b"), bash(format!("rm a; {}", pause.command()))]);
    editor.send("go");
    pause.wait();
    editor.kill();

    project.tine(["rewind", &editor.id().0, "--to", "1"]).ok();

    assert_eq!([project.read("nested/b"), project.read("a")], ["1", "1"]);
    assert_eq!(git_data(), before);
}

#[test]
fn storage_follows_the_changes_and_not_a_huge_asset() {
    let project = Project::with_files([("a", LINES)]).allow_all();
    std::fs::File::create(project.path("asset.bin")).unwrap().set_len(2 << 30).unwrap();
    let id = project.turn(&["go"], (0..50).map(|number| bash(format!("echo {number} >> a"))));
    let stored: u64 = checkpoint_files(&project).iter().map(|path| path.metadata().unwrap().len()).sum();
    assert!(stored < 50_000, "{stored} bytes");
    project.tine(["rewind", &id, "--to", "1"]).ok();
    assert_eq!(project.read("a"), LINES);
    assert!(project.has("asset.bin"));
}

#[test]
fn a_missing_backup_is_an_error_and_never_a_deletion() {
    let project = Project::with_files([("a", "1")]).allow_all();
    let id = session(&project, "echo 2 > a; echo new > b");
    checkpoint_files(&project).iter().for_each(|path| std::fs::remove_file(path).unwrap());

    assert!(project.tine(["rewind", &id, "--to", "1"]).fails(1).contains("missing or damaged"));

    assert_eq!([project.read("a"), project.read("b")], ["2\n", "new\n"]);
    project.tine(["rewind", &id, "--to", "1", "--restore", "conversation"]).ok();
}

#[test]
fn a_rewind_works_across_a_compaction_and_sends_nothing_of_the_turns_it_left() {
    let project = Project::with_files([("a", "0\n")]).allow_all();
    let mut editor = project.open([say("A long answer. ".repeat(500))]);
    editor.prompt("opening");
    run(&project, &mut editor, "second prompt", "echo 2 > a");
    run(&project, &mut editor, "third prompt", "echo 3 > a");
    editor.command("/compact");

    let plan = editor.rewind_to(2, Restore::Both);

    assert_eq!((actions(&plan), plan.prompt.as_deref()), (vec![("a", FileAction::Restore)], Some("second prompt")));
    assert_eq!((project.read("a"), editor.texts(ItemKind::Prompt)), ("0\n".to_owned(), vec!["opening".to_owned()]));
    project.turn(&["anew", "-r", &editor.id().0], []);
    let request = project.model.last_turn();
    assert!(
        request.contains("A long answer.")
            && !request.contains("second prompt")
            && !request.contains("Read them again")
    );
}

#[test]
fn the_model_is_told_how_files_stand_after_half_a_rewind() {
    let project = Project::with_files([("a", "0\n")]).allow_all();
    let mut editor = project.open([]);
    editor.prompt("opening");
    run(&project, &mut editor, "change it", "echo 1 > a; echo 1 > b");
    editor.rewind_to(2, Restore::Conversation);
    run(&project, &mut editor, "again", "echo 2 > c");
    assert!(project.model.last_turn().contains("- a (changed)\n- b (created)"));

    editor.rewind_to(1, Restore::Code);
    editor.prompt("and now");

    assert_eq!(project.read("a"), "0\n", "changes of abandoned turns are still the session's");
    assert!(project.model.last_turn().contains("- a (changed)\n- b (deleted)\n- c (deleted)"));
}

#[test]
fn checkpoints_list_each_prompts_files_and_a_dry_run_only_shows() {
    let project = Project::with_files([("a", LINES)]).with_git().allow_all();
    let commit = "git -c user.name=t -c user.email=t@example.com commit -qam next";
    let id = project.turn(&["go"], [edit("a", "3\n", "x\n"), edit("a", "x\n", "y\nz\n"), bash(commit)]);
    project.turn(&["talk", "-r", &id], []);

    let listed = project.tine(["checkpoints", &id, "--json"]).json();
    assert_eq!(
        (&listed[0]["number"], &listed[0]["files"]),
        (&json!(1), &json!([{ "path": "a", "added": 2, "removed": 1 }]))
    );
    assert_eq!(listed[1]["files"], json!([]));
    let preview = project.tine(["rewind", &id, "--to", "1", "--dry-run"]).ok();
    assert!(preview.contains("-y\n-z\n+3\n") && preview.contains("HEAD has moved"), "{preview}");
    assert!(project.read("a").contains('y'));
    assert!(project.tine(["rewind", &id, "--to", "3"]).fails(2).contains("numbered 1 to 2"));
    assert!(project.tine(["rewind", &id, "--undo"]).fails(1).contains("no rewind to undo"));
}

#[test]
fn blame_follows_a_line_and_says_when_it_does_not_know() {
    let project = Project::with_files([("a", "old\n")]).allow_all();
    let first = session(&project, "echo first >> a");
    let second = project.turn(&["talk"], []);
    project.turn(&["add more", "-r", &second], [edit("a", "old\n", "second\nold\n"), bash("mv a b")]);
    project.write("b", format!("typed\n{}", project.read("b")));

    let lines = project.tine(["blame", "b", "--json"]).json();

    let authors: Vec<_> = lines.as_array().unwrap().iter().map(|line| line["sessionId"].as_str()).collect();
    assert_eq!(authors, [None, Some(&*second), None, Some(&*first)]);
    assert!(project.tine(["blame", "b:2"]).ok().contains("prompt 2: add more"));
    assert!(project.tine(["blame", "b:1"]).ok().contains("unknown"));
    assert!(project.tine(["blame", "b:9"]).fails(1).contains("no line 9"));
}
