//! The editor's diagnostics after an edit.

use super::*;

fn report(editor: &Editor, file: &str, problems: &[(u32, &str)]) {
    let diagnostics: Vec<_> =
        problems.iter().map(|(line, message)| json!({ "line": line, "message": message })).collect();
    editor.notify("tine/diagnostics", json!({ "uri": editor.uri(file), "diagnostics": diagnostics }));
    editor.catch_up();
}

#[test]
fn only_new_problems_reach_the_model_and_only_once() {
    let project = Project::with_files([("a.rs", "let a = 1;\n"), ("b.rs", ""), ("c.rs", "")]).allow_all();
    let mut editor = project.open([edit("a.rs", "1", "one"), bash("true").gate("edited"), bash("true")]);
    editor.open_file("a.rs");
    report(&editor, "a.rs", &[(1, "OLD PROBLEM")]);
    editor.send("edit it");
    project.model.wait_at("edited");

    report(&editor, "a.rs", &[(2, "OLD PROBLEM"), (1, "cannot find `one`")]);
    report(&editor, "b.rs", &[(1, "OTHER FILE")]);
    editor.open_file("c.rs");
    report(&editor, "c.rs", &[(1, "JUST OPENED")]);
    project.model.release("edited");
    editor.wait_idle();

    let text = project.model.last_turn().text();
    assert_eq!(text.matches("a.rs:1: cannot find `one`").count(), 1);
    assert!(text.contains("b.rs:1: OTHER FILE") && !text.contains("OLD PROBLEM") && !text.contains("JUST OPENED"));
    project.model.assert_extends();
}
