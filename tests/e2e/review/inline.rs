//! "Edit here".

use super::*;

#[test]
fn an_inline_edit_is_reviewed_in_place_and_the_main_context_never_hears_of_it() {
    let project = Project::with_files([("a [1].txt", LINES)]);
    let steps =
        [edit("a [1].txt", "5", "five").when("spell it"), say("Spelled.").when("Edited"), say("Main.").gate("main")];
    let mut editor = project.open(steps);
    editor.send("main work");
    project.model.wait_at("main");

    let asked = editor.command("/edit-here 'a [1].txt:4-5'").ask.unwrap();
    assert_eq!(editor.command_with(&asked.command, "spell it"), Default::default());

    assert!(project.model.last_turn().raw.contains("a [1].txt:4-5"));
    assert_eq!(listed(&editor), ["a [1].txt +1 -1 “spell it”"]);
    let reverted = editor.act(&hunks(&editor, "a [1].txt")[0].actions, "revert");
    assert_eq!(project.read("a [1].txt"), LINES);
    editor.act(&reverted.actions.unwrap(), "undo");
    project.model.release("main");
    editor.wait_idle();

    let id = editor.id();
    editor.quit();
    let mut editor = project.editor();
    editor.resume(id);
    assert_eq!(marked(&editor, "a [1].txt"), ["5 +1 -5"]);
    editor.command("/accept");
    assert!(listed(&editor).is_empty());
    project.model.script([say("More.")]);
    editor.prompt("more");
    let sent = &project.model.last_turn().raw;
    assert!(!sent.contains("spell it") && !sent.contains("took back"));
}

#[test]
fn reverting_an_inline_edit_inside_a_hunk_goes_back_to_that_hunk() {
    let (project, mut editor) = two_hunks();
    project.model.script([edit("a.txt", "two", "deux"), say("Done.")]);
    editor.command("/edit-here a.txt:2 in French");

    editor.command("/revert a.txt:2");

    assert!(project.read("a.txt").starts_with("1\ntwo\n"));
    assert_eq!(marked(&editor, "a.txt"), ["2 +1 -2", "8 +1 -8"]);
}

#[test]
fn it_opens_its_branch_to_ask_for_anything_but_that_file() {
    let project = Project::with_files([("a.txt", LINES), ("b.txt", LINES)]);
    let mut editor = project.open([edit("b.txt", "1", "one"), say("Done.")]);

    let opened = editor.command("/edit-here a.txt:1 spell it").open.unwrap();

    assert_eq!(opened.approvals[0].edit.as_ref().unwrap().label, "b.txt");
    assert_eq!(project.read("b.txt"), LINES);
}

#[test]
fn it_shows_while_it_runs_can_be_stopped_and_says_when_it_changed_nothing() {
    let project = Project::with_files([("a.txt", LINES)]);
    let mut editor = project.open([edit("a.txt", "1", "one").gate("edit"), say("It is fine as it is.")]);
    let running = editor.start("tine/command", editor.params(json!({ "command": "/edit-here a.txt:3 spell it" })));
    editor.wait_for_update(|update| update.review == Some(true));
    project.model.wait_at("edit");
    let note = review(&editor, "a.txt").marks.remove(0).notes.remove(0);
    assert_eq!((note.line, note.text.as_str()), (3, "Tine is editing: spell it"));

    editor.act(&note.actions, "stop");
    editor.finish(running).unwrap();

    assert_eq!(review(&editor, "a.txt"), Review::default());
    assert!(editor.command("/edit-here a.txt:3 improve").text.unwrap().contains("It is fine as it is."));
    assert_eq!(project.read("a.txt"), LINES);
}

#[test]
fn in_a_worktree_edit_here_and_comments_mean_the_copy() {
    let project = Project::with_files([("a.txt", LINES)]).with_git();
    let mut editor = project.open([]);
    editor.prompt("hello");
    editor.open("tine/branch", editor.params(json!({ "worktree": true })));
    project.write("a.txt", format!("mine\n{LINES}"));
    let own = project.path("a.txt").display().to_string();
    project.model.script([edit("a.txt", "5", "five"), say("Spelled.")]);

    let said = editor.command(&format!("/edit-here '{own}:6' spell it")).text.unwrap();

    assert!(said.contains("worktree's copy"), "{said}");
    assert!(project.model.last_turn().raw.contains("a.txt:5 is attached"));
    assert_eq!(listed(&editor), ["a.txt +1 -1 “spell it”"]);
    assert_eq!(project.read("a.txt"), format!("mine\n{LINES}"));
    editor.command(&format!("/comment '{own}:3' why?"));
    editor.prompt("see");
    assert!(project.model.last_turn().raw.contains(r"\na.txt:2\n> 2\nwhy?"));
}

#[test]
fn continuing_after_edit_here_opens_the_conversation_and_not_the_edit() {
    for has_prompt in [true, false] {
        let project = Project::with_files([("a.txt", LINES)]);
        let mut editor = project.open([]);
        if has_prompt {
            editor.prompt("main work");
        }
        project.model.script([edit("a.txt", "5", "five"), say("Spelled.")]);
        editor.command("/edit-here a.txt:5 spell it");
        let id = editor.id();
        editor.quit();

        assert_eq!(project.turn(&["more", "-c"], [say("More.")]), id.to_string());
    }
}
