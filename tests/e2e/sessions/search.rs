//! Searching inside conversations.

use tine_tests::*;

use super::*;

fn found(project: &Project, text: &str) -> Vec<String> {
    labels_in(project, ".", &["search", text, "--all"])
}

#[test]
fn search_finds_what_was_said_whatever_its_case_script_or_escapes() {
    let project =
        Project::with_files([("notes.txt", "ÉCLAIR 数据库迁移\r\nC:\\temp \"quoted\"\nnext line")]).allow_all();
    let id = project.turn(&["read it", "-n", "wanted"], [read("notes.txt"), bash("true a.b*c"), say("Two\nlines.")]);
    project.turn(&["axbbc", "-n", "other"], []);
    project.turn(&["go on", "-r", &id], [say("Filler. ".repeat(50_000))]);
    project.turn(&["and on", "-r", &id], []);
    project.tine(["-p", "/compact", "-r", &id]).ok();

    for text in ["éclair", "迁移", "c:\\TEMP", "\"quoted\"", "two lines", "a.b*c"] {
        assert_eq!(found(&project, text), ["wanted"], "{text}");
    }
    for text in ["parentAt", "coding agent", "nlines", &id[..8]] {
        assert_eq!(found(&project, text), [""; 0], "{text} is only in the log's own parts");
    }
}

#[test]
fn a_hit_has_a_snippet_and_opens_at_its_message() {
    let project = Project::new();
    let mut editor = project.open([say("The Needle is in the barn.")]);
    (0..40).for_each(|number| _ = editor.prompt(&format!("prompt {number}")));
    let mut editor = project.editor();
    assert_eq!(page(&editor, json!({ "query": "needle" })).sessions, []);

    let row = page(&editor, json!({ "query": "needle", "content": true })).sessions.remove(0);
    let opened = editor.act(&row.actions, "open").open.unwrap();

    assert_eq!(row.hit.unwrap().snippet, "The Needle is in the barn.");
    let focused = opened.items.iter().find(|item| Some(&item.id) == opened.focus.as_ref());
    assert_eq!(focused.unwrap().text, "The Needle is in the barn.");
}

#[test]
fn a_shared_message_counts_for_its_root_and_then_for_the_branch_that_keeps_it() {
    let project = Project::new();
    project.turn(&["start", "-n", "root"], [say("shared words")]);
    project.turn(&["go", "-r", "root", "--fork-session", "-n", "branch"], [say("its own words")]);
    assert_eq!(found(&project, "shared words"), ["root"]);
    assert_eq!(found(&project, "own words"), ["branch"]);
    project.tine(["sessions", "delete", "root", "--yes"]).ok();
    assert_eq!(found(&project, "shared words"), ["branch"]);
}

#[test]
fn search_pages_newest_first() {
    let project = Project::new();
    for (name, answer) in [("1", "yes"), ("2", "no"), ("3", "yes"), ("4", "yes")] {
        project.turn(&["ask", "-n", name], [say(answer)]);
    }
    let editor = project.editor();
    let next = |cursor: Option<String>| {
        page(&editor, json!({ "query": "YES", "content": true, "scripted": true, "limit": 2, "cursor": cursor }))
    };
    let first = next(None);
    let second = next(first.cursor);
    assert_eq!((labels(&first.sessions), labels(&second.sessions), second.cursor), (vec!["4", "3"], vec!["1"], None));
}
