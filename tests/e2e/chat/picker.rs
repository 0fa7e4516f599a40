//! The session picker.

use serde_json::json;
use tine_tests::*;

use super::Terminal;

fn named(editor: &mut Editor, name: &str, answer: &str, project: &Project) {
    editor.open("tine/new", json!({ "name": name }));
    project.model.script([say(answer)]);
    editor.prompt("hello");
}

#[test]
fn it_folds_previews_searches_renames_and_resumes() {
    let project = Project::new();
    let mut editor = project.editor();
    named(&mut editor, "lexer", "Tokens are 词元.", &project);
    named(&mut editor, "parser", "PARSER ANSWER", &project);
    editor.command("/branch pratt");
    let terminal = Terminal::start(&project, "tine -r");

    assert!(!terminal.shows("❯ parser +1").contains("pratt"));
    terminal.press(&["Right"]);
    terminal.shows("└ pratt");
    terminal.press(&["Space"]);
    terminal.shows("PARSER ANSWER");
    terminal.type_text("/词元");
    terminal.until("the hit", |text| text.contains("❯ lexer") && text.contains("Tokens are") && !text.contains(" …\n"));
    terminal.press(&["C-r"]);
    terminal.shows("> lexer");
    terminal.enter(" two");
    terminal.until("the new name", |text| text.contains("❯ lexer two") && !text.contains(" …\n"));
    terminal.press(&["Enter"]);
    terminal.until("the session", |text| text.contains("lexer two ·") && text.contains("> hello"));
}

#[test]
fn an_ambiguous_name_opens_it_filled_in_and_escape_leaves() {
    let project = Project::new();
    let mut editor = project.editor();
    for name in ["twin", "twin", "other"] {
        named(&mut editor, name, "Hi.", &project);
    }
    let terminal = Terminal::start(&project, "tine -r twin; echo fin$?");
    let text = terminal.shows("❯ twin");
    assert!(text.contains("> twin\n") && text.contains("\n  twin") && !text.contains("other"), "{text}");
    terminal.press(&["Escape"]);
    terminal.shows("fin0");
}

#[test]
fn another_projects_session_gives_the_command_that_goes_there() {
    let project = Project::new();
    let other = project.scratch.join("other project");
    project.write(other.join("a"), "");
    let mut editor = project.editor();
    editor.open("tine/new", json!({ "name": "far away", "workspace": other }));
    editor.prompt("hello");
    let terminal = Terminal::start(&project, "tine -r; echo fin$?");
    terminal.shows("No sessions here.");
    terminal.press(&["C-a"]);
    terminal.shows("❯ far away");
    terminal.press(&["Enter"]);
    terminal.shows("fin0");

    terminal.enter(&terminal.tmux(&["show-buffer"]));
    terminal.shows("far away ·");
}
