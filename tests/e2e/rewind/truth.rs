//! When Tine says that a rewind, an apply, an undo or a deletion is done, the disk agrees.

use tine_tests::protocol::{Outcome, Restore};
use tine_tests::*;

use super::{LINES, checkpoint_files, run, said, session};

fn press(editor: &mut Editor, card: &Outcome) -> Outcome {
    editor.act(card.actions.as_ref().unwrap(), "undo")
}

#[test]
fn a_line_that_the_user_put_back_is_not_doubled() {
    let project = Project::with_files([("a", "check(o)\ncharge(o)\nship(o)\n")]).allow_all();
    let id = project.turn(&["go"], [edit("a", "charge(o)\nship(o)\n", "ship(o, fast)\n")]);
    project.write("a", "check(o)\ncharge(o)\nship(o, fast)\n");
    assert!(project.tine(["rewind", &id, "--to", "1"]).fails(1).contains("conflict in a"));
    assert_eq!(project.read("a").matches("charge").count(), 1);
}

#[test]
fn an_open_git_operation_and_a_moved_head_are_told() {
    for format in ["files", "reftable"] {
        for (command, abort) in [("merge", "git merge --abort"), ("cherry-pick", "git cherry-pick --abort")] {
            let project = Project::with_files([("a", "0\n")]).allow_all();
            let git = "git -c user.name=t -c user.email=t@example.com";
            let shell = |script: &str| assert!(project.program("sh").args(["-ec", script]).status().unwrap().success());
            shell(&format!(
                "git init -q -b main --ref-format={format}; git add a; {git} commit -qm 0; git checkout -qb other; \
                 echo other > a; {git} commit -qam 1; git checkout -q main; echo main > a"
            ));
            let id = session(&project, &format!("{git} commit -qam 2; {git} {command} other"));

            let said = project.tine(["rewind", &id, "--to", "1"]).ok();

            assert!(said.contains(&format!("{command} is still open")) && said.contains(abort), "{format}: {said}");
            assert!(said.contains("HEAD has moved"), "{format}: {said}");
            shell(abort);
            assert_eq!(project.read("a"), "main\n");
            assert!(!project.tine(["rewind", &id, "--undo", "--dry-run"]).ok().contains("still open"));
        }
    }
}

#[test]
fn what_the_parent_has_lost_of_an_apply_is_applied_again() {
    let project = Project::with_files([("a", LINES), ("gone", "g")]).with_git().allow_all();
    let mut editor = project.open([]);
    editor.prompt("first");
    editor.command("/branch --worktree trial");
    run(&project, &mut editor, "work", "sed -i.bak 's/^3/three/; s/^9/nine/' a; rm a.bak gone; echo n > new");
    let applied = LINES.replace("3", "three").replace("9", "nine");
    editor.command("/apply --yes");

    project.git(["checkout", "-q", "."]);
    project.git(["clean", "-qf"]);
    assert!(project.tine(["sessions", "delete", "trial", "--yes"]).fails(1).contains("not applied: 3 paths"));
    editor.command("/apply --yes");
    assert!(project.read("a") == applied && project.has("new") && !project.has("gone"));

    project.write("a", applied.replace("nine", "9").replace("6", "mine"));
    editor.command("/apply --yes");
    assert_eq!(project.read("a"), applied.replace("6", "mine"), "one hunk had been discarded");

    project.write("a", applied.replace("6", "mine again"));
    assert!(said(&editor.command("/apply --yes")).contains("nothing to apply"));
}

#[test]
fn other_text_in_the_place_of_an_applied_change_is_a_conflict_and_keeps_the_worktree() {
    for (work, mine) in [
        ("echo AGENT >> a", format!("{LINES}mine\n")),
        ("sed 's/^5/AGENT/' a > b; mv b a", LINES.replace("5", "mine")),
        ("printf 'first\\nAGENT\\n' >> a", format!("{LINES}first\n")),
    ] {
        let project = Project::with_files([("a", LINES)]).with_git().allow_all();
        let mut editor = project.open([]);
        editor.prompt("first");
        editor.command("/branch --worktree trial");
        run(&project, &mut editor, "work", work);
        editor.command("/apply --yes");
        project.write("a", &mine);

        assert!(said(&editor.command("/apply --yes")).contains("`a`: conflict"), "{work}");

        assert_eq!(project.read("a"), mine);
        assert!(project.tine(["sessions", "delete", "trial", "--yes"]).fails(1).contains("not applied: 1 path"));
        editor.command("/apply --yes --theirs a");
        assert!(project.read("a").contains("AGENT"));
        project.tine(["sessions", "delete", "trial", "--yes"]).ok();
    }
}

#[test]
fn changes_that_stay_staged_in_git_are_named() {
    for (command, names) in [
        ("echo BAD >> a; echo BAD > new; git add -A", "`a`, `new`"),
        ("git mv a b", "`a`, `b`"),
        ("git rm -q a", "`a`"),
    ] {
        let project = Project::with_files([("a", LINES)]).with_git().allow_all();
        let id = session(&project, command);
        for flags in [&["--dry-run"][..], &[]] {
            let said = project.tine(["rewind", id.as_str(), "--to", "1"].iter().chain(flags).copied()).ok();
            assert!(said.contains(&format!("staged changes to {names}, and the next commit")), "{said}");
        }
    }
}

#[test]
fn what_the_user_had_staged_before_is_no_cause_for_a_warning() {
    let project = Project::with_files([("a", LINES)]).with_git().allow_all();
    project.write("a", "mine\n");
    project.git(["add", "a"]);
    let id = session(&project, "echo agent >> a");
    assert!(!project.tine(["rewind", &id, "--to", "1"]).ok().contains("staged"));
}

#[test]
fn an_apply_is_undone_and_redone_by_its_buttons_and_by_command() {
    let project = Project::with_files([("a", "0\n")]).with_git().allow_all();
    let mut editor = project.open([]);
    editor.prompt("first");
    editor.command("/branch --worktree");
    run(&project, &mut editor, "work", "echo 1 > a");
    let mut card = editor.command("/apply --yes");

    for (label, expected) in [("Undo", "0\n"), ("Redo", "1\n"), ("Undo", "0\n")] {
        assert_eq!(card.actions.as_ref().unwrap()[0].label, label);
        card = press(&mut editor, &card);
        assert_eq!(project.read("a"), expected);
    }
    for (command, expected) in [("/rewind redo", "1\n"), ("/apply --undo", "0\n"), ("/apply --redo", "1\n")] {
        editor.command(command);
        assert_eq!(project.read("a"), expected, "{command}");
    }
}

#[test]
fn a_cards_undo_takes_back_its_own_restore_once() {
    let project = Project::with_files([("a", LINES)]).allow_all();
    let mut editor = project.open([]);
    run(&project, &mut editor, "go", "(echo top; cat a; echo end) > new; mv new a; echo 1 > b");
    let hunks = editor.command("/changes --file a");
    let first = editor.pick(&hunks, "hunk at line 14");
    editor.command("/changes --file b --revert");

    let undone = press(&mut editor, &first);

    assert!(project.read("a").ends_with("end\n") && !project.has("b"));
    assert!(said(&undone).contains("Undone: the revert in `a`"), "{undone:?}");
    let button = &first.actions.as_ref().unwrap()[0];
    assert!(editor.try_command(&button.command, None).unwrap_err().message.contains("taken back already"));
    editor.command("/rewind undo");
    assert!(project.has("b"));
}

#[test]
fn a_deleted_file_with_unsaved_typing_comes_back_with_undo() {
    for made in ["echo made > a", "printf '\\357\\273\\277made\\r\\n' > a; chmod +x a"] {
        let project = Project::new().allow_all();
        let mut editor = project.open([]);
        run(&project, &mut editor, "go", made);
        editor.open_file("a");
        editor.change_file("a", "made\ntyped\n");
        editor.command("/rewind 1 --yes --theirs a");
        assert!(!project.has("a"));

        let undone = editor.command("/rewind undo");

        assert!(project.read("a").contains("typed"), "{undone:?}");
    }
}

#[test]
fn a_rewind_reaches_the_disk_though_the_buffer_is_back_already() {
    let project = Project::with_files([("a", "first\n")]).allow_all();
    let mut editor = project.open([bash("echo agent > a")]);
    editor.prompt("go");
    editor.open_file("a");
    editor.change_file("a", "first\n");
    editor.rewind_to(1, Restore::Code);
    assert_eq!(project.read("a"), "first\n");
}

#[test]
fn a_change_too_large_for_one_record_is_split_and_restorable() {
    const FILES: usize = 5_000;
    let folder = vec!["d".repeat(200); 4].join("/");
    let project = Project::new().allow_all();
    let id = session(&project, &format!("mkdir -p {folder}; cd {folder}; seq {FILES} | xargs touch"));
    let listed = project.tine(["checkpoints", &id, "--json"]).json();
    assert_eq!(listed[0]["files"].as_array().unwrap().len(), FILES);

    project.tine(["rewind", &id, "--to", "1"]).ok();
    assert!(!project.has(&folder));
    project.tine(["rewind", &id, "--undo"]).ok();

    assert_eq!(std::fs::read_dir(project.path(&folder)).unwrap().count(), FILES);
    let log = std::fs::read_to_string(&project.logs()[0]).unwrap();
    assert!(log.lines().all(|line| line.len() < 5 << 20) && log.contains("\"partial\":true"));
}

#[test]
fn deleting_a_session_that_changed_nothing_erases_its_copy_of_the_folder() {
    for first in [say("Hello."), call("Bash", json!({ "command": "sleep 600", "run_in_background": true }))] {
        let project = Project::with_files([(".env", "KEY=hush-hush")]).allow_all();
        let is_stored = || {
            let mut stored = checkpoint_files(&project).into_iter().filter_map(|path| std::fs::read(path).ok());
            stored.any(|bytes| String::from_utf8_lossy(&bytes).contains("hush-hush"))
        };
        let mut editor = project.open([first.gate("answer")]);
        editor.send("hello");
        eventually("the folder is captured", is_stored);
        project.model.release("answer");
        editor.wait_idle();

        project.tine(["sessions", "delete", &editor.id().0, "--yes"]).ok();

        eventually("the copy is erased", || !is_stored());
    }
}
