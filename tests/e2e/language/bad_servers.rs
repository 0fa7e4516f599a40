//! Servers that are missing, slow or wrong, and those that count columns in other ways.

use super::*;

const TEXT: &str = "let old = 1\n";

fn project(server: Value) -> Project {
    with_server(Project::with_files([("a.x", TEXT), ("b.x", TEXT)]).allow_all(), server)
}

/// Puts `text` in the place of these columns of the first line.
fn replacing(start: u32, end: u32, text: &str) -> Value {
    let range = json!({ "start": { "line": 0, "character": start }, "end": { "line": 0, "character": end } });
    json!([{ "range": range, "newText": text }])
}

fn renaming(edit: Value) -> Value {
    json!({ "answers": { "textDocument/rename": edit } })
}

/// What the model is told of a rename that must change nothing.
#[track_caller]
fn refused(project: &Project) -> String {
    project.turn(&["go"], [rename("a.x", "old", "new")]);
    assert!(project.read("a.x") == TEXT && !project.read("b.x").contains("new"));
    results(project).remove(0)
}

#[test]
fn a_server_that_is_missing_mute_or_dead_gives_a_short_error() {
    let missing = json!({ "command": "no-such-server", "extensionToLanguage": { ".x": "x" } });
    assert_has(refused(&project(missing)), "Cannot start the language server test (no-such-server)");
    for (method, limit, said) in
        [("initialize", "startupTimeout", "start"), ("textDocument/rename", "requestTimeout", "answer")]
    {
        let mut server = scripted_server(json!({ "mute": [method] }));
        server[limit] = 200.into();
        assert_has(refused(&project(server)), &format!("test did not {said} in 200ms"));
    }
    assert_has(refused(&project(scripted_server(json!({ "exitAt": "textDocument/rename" })))), "test has stopped");
    assert_has(refused(&project(scripted_server(renaming(json!("nonsense"))))), "is not valid LSP");
}

#[test]
fn an_edit_that_is_in_doubt_writes_nothing() {
    let good = replacing(4, 7, "new");
    let beside = |uri: &str, edits: &Value| renaming(json!({ "changes": { "ROOT/a.x": good, uri: edits } }));
    let versioned = json!({ "textDocument": { "uri": "ROOT/a.x", "version": 7 }, "edits": good });
    let moved = json!({ "kind": "rename", "oldUri": "ROOT/a.x", "newUri": "ROOT/c.x" });
    let mut overtaken = beside("ROOT/a.x", &good);
    overtaken["touch"] = "b.x".into();
    overtaken["answers"]["textDocument/rename"]["changes"]["ROOT/b.x"] = good.clone();
    let overlapping = json!([good[0], replacing(5, 9, "")[0]]);
    for (script, why) in [
        (beside("ROOT/../outside.x", &good), "outside the project"),
        (beside("ROOT/link.x", &good), "outside the project"),
        (beside("ROOT/b.x", &replacing(0, 3, "new")), "another version of b.x"),
        (beside("ROOT/b.x", &overlapping), "another version of b.x"),
        (overtaken, "another version of b.x"),
        (renaming(json!({ "documentChanges": [versioned] })), "another version of a.x"),
        (renaming(json!({ "documentChanges": [moved] })), "create, move or delete"),
    ] {
        let project = project(scripted_server(script));
        project.write("../outside.x", TEXT);
        std::os::unix::fs::symlink(project.path("../outside.x"), project.path("link.x")).unwrap();
        assert_has(refused(&project), why);
        assert_eq!(project.read("../outside.x"), TEXT);
    }

    let denied = project(scripted_server(beside("ROOT/b.x", &good)));
    denied.merge_settings(json!({ "permissions": { "deny": ["Edit(b.x)"] } }));
    assert_has(refused(&denied), "denies b.x. No file was changed.");
}

#[test]
fn columns_are_counted_as_the_server_counts_them() {
    for (encoding, column) in [("utf-8", 7), ("utf-16", 4), ("utf-32", 3)] {
        let mut script = renaming(json!({ "changes": { "ROOT/a.x": replacing(column, column + 3, "new") } }));
        script["encoding"] = encoding.into();
        let project = project(scripted_server(script));
        project.write("a.x", "😀é old\r\nrest\r\n");
        let hover = lsp(json!({ "operation": "hover", "filePath": "a.x", "line": 1, "character": 4 }));
        project.turn(&["go"], [hover, rename("a.x", "old", "new")]);

        assert_has(&results(&project)[0], &format!("\"character\":{column}"));
        assert_eq!(project.read("a.x"), "😀é new\r\nrest\r\n");
    }
}

#[test]
fn code_actions_are_listed_then_applied_and_a_format_is_an_edit() {
    let fix = json!({ "title": "Use const", "edit": { "changes": { "ROOT/a.x": replacing(0, 3, "const") } } });
    let answers = json!({
        "textDocument/codeAction": [fix, { "title": "Run a program", "command": "run" }],
        "textDocument/formatting": replacing(7, 10, "="),
    });
    let project = project(scripted_server(json!({ "answers": answers })));
    let act = |action| lsp(json!({ "operation": "codeAction", "filePath": "a.x", "line": 1, "action": action }));
    project.turn(&["go"], [act(""), act("Use const"), lsp(json!({ "operation": "format", "filePath": "b.x" }))]);

    assert!(results(&project)[0].ends_with(":\nUse const"));
    assert_eq!([project.read("a.x"), project.read("b.x")], ["const old = 1\n", "let old=1\n"]);
}

#[test]
fn the_request_after_a_change_waits_for_a_slow_report() {
    let project = project(scripted_server(json!({ "reportMs": 500 })));
    project.write("a.x", "BAD before\nfine\n");
    project.turn(&["go"], [bash("sed -i.bak 's/fine/BAD now/' a.x")]);

    let told = project.model.last_turn().last_text();
    assert_has(&told, "New problems since your changes:\na.x:2: wrong: BAD now");
    assert!(!told.contains("BAD before"));
}
