//! `/rewind` and `/changes`, as a user clicks through them.

use tine_tests::protocol::ItemKind;
use tine_tests::*;

use super::{LINES, labels, run, said, session};

#[test]
fn rewind_lists_prompts_previews_restores_and_can_be_undone_and_redone() {
    let project = Project::with_files([("a", "0\n")]).allow_all();
    let mut editor = project.open([]);
    run(&project, &mut editor, "first", "echo 1 > a");
    run(&project, &mut editor, "second", "echo 2 > a; echo 2 > b");

    let prompts = editor.command("/rewind");
    assert_eq!(labels(&prompts), ["2. second", "1. first"]);
    assert_eq!(prompts.menu.as_ref().unwrap().rows[0].description.as_deref(), Some("2 files, +2 -1: a, b"));
    let choices = editor.pick(&prompts, "second");
    assert_eq!(labels(&choices).len(), 5);
    let preview = editor.pick(&choices, "code and conversation");
    assert!(preview.menu.as_ref().unwrap().rows[2].diff.as_ref().unwrap().contains("-2\n+1\n"));
    assert_eq!(project.read("a"), "2\n");
    let done = editor.pick(&preview, "Rewind code and conversation");

    assert_eq!((done.input.as_deref(), &*project.read("a")), (Some("second"), "1\n"));
    editor.catch_up();
    assert_eq!(editor.texts(ItemKind::Prompt), ["first"]);
    editor.command("/rewind 1 --yes");
    editor.command("/rewind undo");
    assert_eq!(project.read("a"), "1\n");
    let undone = editor.act(done.actions.as_ref().unwrap(), "undo");
    editor.catch_up();
    assert_eq!((editor.texts(ItemKind::Prompt).len(), &*project.read("b")), (2, "2\n"));
    editor.act(undone.actions.as_ref().unwrap(), "undo");
    assert!(!project.has("b"));
}

#[test]
fn each_conflict_is_decided_from_a_menu() {
    let names = ["-mine", "it's marked", "theirs"];
    let project = Project::with_files(names.map(|name| (name, "first\n"))).allow_all();
    let mut editor = project.open([]);
    run(&project, &mut editor, "go", "for f in ./*; do echo agent > \"$f\"; done");
    names.iter().for_each(|name| project.write(name, "user\n"));

    let mut preview = editor.command("/rewind 1 --restore code --yes");
    for (name, choice) in names.into_iter().zip(["Keep mine", "Merge with markers", "Take the checkpoint's"]) {
        assert!(!labels(&preview).iter().any(|label| label.starts_with("Rewind")));
        let choices = editor.pick(&preview, name);
        preview = editor.pick(&choices, choice);
    }
    editor.pick(&preview, "Rewind the code");

    let marked = "<<<<<<< mine\nuser\n=======\nfirst\n>>>>>>> checkpoint\n";
    assert_eq!(names.map(|name| project.read(name)), ["user\n", marked, "first\n"]);
}

#[test]
fn an_edit_after_the_preview_brings_a_new_preview() {
    let project = Project::with_files([("a", LINES)]).allow_all();
    let mut editor = project.open([edit("a", "3\n", "three\n")]);
    editor.prompt("go");
    let preview = editor.command("/rewind 1 --restore both");
    project.write("a", project.read("a") + "mine\n");
    assert!(said(&editor.pick(&preview, "Rewind code")).contains("changed after the last preview"));
    assert!(project.read("a").contains("three"));
}

#[test]
fn a_rewind_to_a_tool_call_keeps_that_call() {
    let project = Project::new().allow_all();
    let mut editor = project.open([write("a", "1"), write("b", "1")]);
    editor.prompt("go");
    let choices = editor.act(&editor.items(ItemKind::Tool)[0].actions, "rewind");
    let preview = editor.pick(&choices, "code and conversation");
    editor.pick(&preview, "Rewind code");
    editor.prompt("go on");
    assert!(project.has("a") && !project.has("b"));
    assert_eq!(project.model.last_turn().results().len(), 1);
}

#[test]
fn summarize_up_to_here_compacts() {
    let project = Project::new();
    let mut editor = project.open([say("A long answer. ".repeat(500))]);
    editor.prompt("first");
    editor.prompt("second");
    let choices = editor.command("/rewind 2");
    editor.pick(&choices, "Summarize up to here");
    editor.catch_up();
    assert_eq!(editor.items(ItemKind::Compaction).len(), 1);
}

#[test]
fn changes_shows_only_the_sessions_work_and_reverts_a_hunk_or_a_file() {
    let project = Project::with_files([("a", LINES)]).allow_all();
    let mut editor = project.open([]);
    run(&project, &mut editor, "first", "(echo top; cat a; echo end) > new; mv new a");
    run(&project, &mut editor, "second", "echo 1 > b");
    project.write("a", project.read("a").replace("6", "mine"));

    assert_eq!(labels(&editor.command("/changes --turn"))[..2], ["b", "Show every diff"]);
    let all = editor.command("/changes");
    assert_eq!(all.locations.as_ref().unwrap().len(), 2);
    assert_eq!(all.menu.as_ref().unwrap().rows[0].description.as_deref(), Some("+2 -0"));
    let file = editor.pick(&all, "a");
    editor.pick(&file, "hunk at line 14");
    assert_eq!(project.read("a"), format!("top\n{}", LINES.replace("6", "mine")));
    editor.command("/changes --file b --revert");
    assert!(!project.has("b"));
    editor.command("/rewind undo");
    assert!(project.has("b"));
}

#[test]
fn the_commands_work_from_a_script() {
    let project = Project::with_files([("a", "0\n")]).allow_all();
    let id = session(&project, "echo 1 > a");
    let command = |line: &str| project.tine(["-p", line, "-r", &id]);
    assert!(command("/rewind").ok().contains("1. go (1 file, +1 -1: a)"));
    assert!(command("/changes --diff").ok().contains("-0\n+1\n"));
    project.write("a", "mine\n");
    assert!(command("/rewind 1 --yes").fails(1).contains("Nothing was changed"));
    command("/rewind 1 --yes --theirs a").ok();
    assert_eq!(project.read("a"), "0\n");
}
