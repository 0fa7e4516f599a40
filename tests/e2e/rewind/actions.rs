//! The code actions, with a plugin and without.

use serde_json::{Value, json};
use tine_tests::protocol::{ItemKind, Mode, Outcome};
use tine_tests::*;

use super::{labels, run};

/// The actions on the second line of `a`, which has a diagnostic.
fn offered(editor: &Editor) -> Vec<Value> {
    let range = json!({ "start": { "line": 1, "character": 0 }, "end": { "line": 2, "character": 0 } });
    let context = json!({ "diagnostics": [{ "range": range, "message": "it's unused" }] });
    editor.request_as(
        "textDocument/codeAction",
        json!({ "textDocument": { "uri": editor.uri("a") }, "range": range, "context": context }),
    )
}

/// As a plugin does it.
fn execute(editor: &mut Editor, index: usize, question: &str) -> Outcome {
    let mut command = offered(editor)[index]["command"].clone();
    command["arguments"][0]["sessionId"] = json!(editor.id());
    command["arguments"][0]["question"] = json!(question);
    let outcome: Outcome = editor.request_as("workspace/executeCommand", command);
    if let Some(snapshot) = &outcome.open {
        editor.resume(&snapshot.session.id);
    }
    outcome
}

fn project() -> Project {
    Project::with_files([("a", "one\nselected line\nthree\n")]).allow_all()
}

#[test]
fn they_are_offered_on_a_selection_unless_turned_off() {
    let project = project();
    let editor = project.editor();
    assert_eq!(offered(&editor).len(), 4);
    let cursor = json!({ "line": 0, "character": 1 });
    let params = json!({ "textDocument": { "uri": editor.uri("a") }, "range": { "start": cursor, "end": cursor }, "context": { "diagnostics": [] } });
    assert_eq!(editor.request("textDocument/codeAction", params), json!([]));
    project.merge_settings(json!({ "codeActions": false }));
    assert!(offered(&editor).is_empty());
}

#[test]
fn ask_in_branch_is_read_only_and_runs_beside_a_turn() {
    let project = project();
    let mut editor = project.open([say("Parent's answer.").when("slow work").gate("parent")]);
    editor.send("slow work");
    project.model.wait_at("parent");
    let parent = editor.id();
    project.model.script([write("b", "1").when("why?"), say("Because.")]);

    let outcome = execute(&mut editor, 0, "why?");
    editor.wait_idle();

    assert_eq!((outcome.beside, editor.state().session.mode), (Some(true), Mode::Plan));
    let request = project.model.last_turn();
    assert!(request.contains("selected line") && request.contains("Line 2: it's unused") && !request.contains("three"));
    assert!(!project.has("b"));
    project.model.release("parent");
    editor.switch_to(&parent);
    editor.wait_idle();
    assert_eq!(editor.texts(ItemKind::Answer), ["Parent's answer."]);
}

#[test]
fn fix_in_branch_offers_a_worktree() {
    let project = project().with_git();
    let mut editor = project.open([edit("a", "selected", "fixed")]);
    let offer = execute(&mut editor, 1, "");
    assert_eq!(labels(&offer), ["In a worktree", "In this folder"]);
    editor.pick(&offer, "In a worktree");
    editor.wait_idle();
    assert!(project.model.last_turn().contains("it's unused") && project.read("a").contains("selected"));
    editor.command("/apply --yes");
    assert!(project.read("a").contains("fixed"));
}

#[test]
fn a_selection_is_added_and_its_conversation_is_shown() {
    let project = project();
    let mut editor = project.open([]);
    assert_eq!(execute(&mut editor, 2, "").attachments.unwrap().len(), 2);
    assert!(execute(&mut editor, 3, "").text.unwrap().contains("does not know"));
    run(&project, &mut editor, "rewrite it", "printf 'one\\nnew\\nthree\\n' > a");
    let (writer, prompt) = (editor.id(), editor.last(ItemKind::Prompt).id);
    editor.new_session();
    let shown = execute(&mut editor, 3, "").open.unwrap();
    assert_eq!((shown.session.id, shown.focus), (writer, Some(prompt)));
}

#[test]
fn a_client_with_no_plugin_gets_an_explanation_as_a_document() {
    let project = project();
    project.open([]).prompt("the latest session");
    let mut editor = Editor::spawn(project.command(["serve"]));
    editor.initialize(json!({ "initializationOptions": null, "capabilities": { "window": null } })).unwrap();
    editor.hold("window/showDocument");
    project.model.script([say("It selects.")]);

    let pending = editor.start("workspace/executeCommand", offered(&editor)[0].clone());

    let show = editor.wait_for_message(|message| message["method"] == "window/showDocument");
    let path = show["params"]["uri"].as_str().unwrap().strip_prefix("file://").unwrap();
    assert!(project.read(path).starts_with("It selects."));
    assert!(project.model.last_turn().contains("the latest session") && project.model.last_turn().contains("Explain"));
    editor.reply(&show, json!({ "success": true }));
    assert_eq!(editor.finish(pending).unwrap(), Value::Null);

    project.model.script([say("A second answer.")]);
    editor.start("workspace/executeCommand", offered(&editor)[0].clone());
    let again = editor.wait_for_message(|message| message["method"] == "window/showDocument" && *message != show);
    editor.reply(&again, json!({ "success": false }));
    let said = editor.wait_for_message(|message| message["method"] == "window/showMessage");
    assert!(said["params"]["message"].as_str().unwrap().starts_with("A second answer."));
}
