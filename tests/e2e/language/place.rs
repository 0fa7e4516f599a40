//! The cursor, the mentions that are not files, and code actions beside other work.

use tine_tests::protocol::{Mode, Outcome};

use super::*;

const CODE: &str = "import os\n\nclass Cart:\n    def total(self):\n        return 42\n";

/// Sends a prompt with one attachment, and gives the text of the request's last message.
fn prompt_with(project: &Project, editor: &Editor, attachment: Value) -> String {
    editor.request("tine/prompt", editor.params(json!({ "text": "what is this?", "attachments": [attachment] })));
    editor.wait_idle();
    project.model.last_turn().last_text()
}

fn act(editor: &mut Editor, command: &str) -> Outcome {
    let argument = json!({ "uri": editor.uri("a.py"), "startLine": 1, "endLine": 1, "sessionId": editor.id() });
    let outcome: Outcome =
        editor.request_as("workspace/executeCommand", json!({ "command": command, "arguments": [argument] }));
    editor.resume(&outcome.open.as_ref().unwrap().session.id);
    editor.wait_idle();
    outcome
}

#[test]
fn the_cursor_brings_its_line_and_symbol_unless_the_file_may_not_be_read() {
    let project = Project::with_files([("a.py", CODE), ("private.py", CODE), (".env", "KEY=1\n"), ("../out.py", CODE)])
        .with_settings(json!({ "permissions": { "deny": ["Read(private.py)"] } }));
    let editor = project.open([]);
    editor.open_file("a.py");
    editor.change_file("a.py", &format!("# unsaved\n{CODE}"));
    let chip = |file: &str| editor.request("tine/cursor", json!({ "path": project.path(file), "line": 6 }));
    let cursor = |file: &str| json!({ "type": "cursor", "path": project.path(file), "line": 6 });

    assert_eq!(chip("a.py"), json!({ "label": "a.py:6 in Cart.total" }));
    let told = prompt_with(&project, &editor, cursor("a.py"));
    assert_has(&told, "a.py:6, in Cart.total (lines 5-6)");
    assert_has(&told, "return 42");
    for file in ["private.py", ".env", "../out.py", "gone.py"] {
        assert_eq!(chip(file), json!({}));
        assert!(!prompt_with(&project, &editor, cursor(file)).contains("cursor"), "{file}");
    }
}

#[test]
fn in_a_worktree_a_selection_means_the_same_lines_of_the_copy() {
    let project = Project::with_files([("a.py", CODE)]).with_git().allow_all();
    let mut editor = project.open([]);
    editor.prompt("hello");
    editor.open("tine/branch", editor.params(json!({ "worktree": true })));
    project.model.script([edit("a.py", "import os\n", "import os\nimport sys\n")]);
    editor.prompt("add an import");

    let selection = json!({ "type": "file", "path": project.path("a.py"), "startLine": 5, "endLine": 5 });
    let told = prompt_with(&project, &editor, selection);
    assert_has(&told, "\na.py:6 is attached");
    assert_has(&told, "return 42");
    let cursor = json!({ "type": "cursor", "path": project.path("a.py"), "line": 5 });
    assert_has(prompt_with(&project, &editor, cursor), "is at a.py:6, in Cart.total");

    project.write("a.py", format!("{CODE}later = 1\n"));
    let later = json!({ "type": "file", "path": project.path("a.py"), "startLine": 6, "endLine": 6 });
    let told = prompt_with(&project, &editor, later);
    assert_has(&told, "later = 1");
    assert_has(&told, "your worktree has no copy");
}

#[test]
fn problems_and_the_diff_can_be_mentioned_less_what_may_not_be_read() {
    let project = Project::with_files([("a.py", CODE), (".env", "KEY=1\n")]).with_git();
    project.write("a.py", CODE.replace("42", "43"));
    project.write(".env", "KEY=hunter2\n");
    project.write("new.py", "");
    let mut editor = project.open([]);
    for (file, message) in [("a.py", "os is unused"), (".env", "hunter2 is weak")] {
        editor.notify(
            "tine/diagnostics",
            json!({ "uri": editor.uri(file), "diagnostics": [{ "line": 1, "message": message }] }),
        );
    }
    editor.prompt("see @problems, @diff and @terminal.");

    let told = project.model.last_turn().last_text();
    for part in ["a.py:1: os is unused", "+        return 43", "Untracked: new.py", "@terminal was not attached"] {
        assert_has(&told, part);
    }
    assert!(!told.contains("hunter2"));
    assert_eq!(editor.request("tine/complete", json!({ "text": "@prob" }))["items"][0]["text"], "@problems");
}

#[test]
fn code_actions_branch_from_the_main_session_whose_command_is_still_running() {
    let project = Project::with_files([("a.py", CODE)]).allow_all();
    let mut editor = project.open([bash("echo started; until [ -e go ]; do sleep 0.05; done")]);
    let main = editor.id();
    editor.send("work");
    editor.wait_until(|state| state.items.iter().any(|item| item.text.contains("started")));

    editor.command("/btw how is it going?");
    let aside = project.model.wait_for(|request| request.contains("how is it going?"));
    assert!(aside.contains("Still running") && !aside.contains("nterrupted"));
    act(&mut editor, "tine.askInBranch");
    act(&mut editor, "tine.askInBranch");
    let second = project.model.last_turn();
    assert!(second.contains("Still running") && !second.contains("nterrupted"));
    assert_eq!(second.text().matches("Explain the attached code").count(), 1);
    editor.command("/report-back a finding");
    act(&mut editor, "tine.fixInBranch");
    assert_ne!(editor.state().session.mode, Mode::Plan);

    project.write("go", "");
    editor.switch_to(&main);
    editor.wait_idle();
    editor.prompt("and?");
    assert_has(project.model.last_turn().text(), "a finding");
}
