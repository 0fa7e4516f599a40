//! Starting and stopping the server.

use tine_tests::protocol::{METHODS, PROTOCOL_VERSION, Sender};
use tine_tests::*;

use super::{INVALID_PARAMS, METHOD_NOT_FOUND, NOT_INITIALIZED};

#[test]
fn a_request_before_initialize_is_refused_and_the_server_goes_on() {
    let project = Project::new();
    let mut editor = Editor::spawn(project.command(["serve", "--stdio"]));
    assert_eq!(editor.try_request("tine/new", json!({})).unwrap_err().code, NOT_INITIALIZED);

    let result = editor.initialize(json!({})).unwrap();

    assert_eq!(result["capabilities"]["experimental"]["tine"]["protocolVersion"], PROTOCOL_VERSION);
    editor.new_session();
}

#[test]
fn a_plugin_of_another_version_is_told_both_versions() {
    let project = Project::new();
    let mut editor = Editor::spawn(project.command(["serve"]));

    let error = editor.initialize(json!({ "initializationOptions": { "protocolVersion": 999 } })).unwrap_err();

    assert!(error.message.contains("999") && error.message.contains(&PROTOCOL_VERSION.to_string()), "{error:?}");
}

#[test]
fn every_documented_request_is_served() {
    let project = Project::new();
    let editor = project.editor();
    assert_eq!(editor.try_request("tine/nothing", json!({})).unwrap_err().code, METHOD_NOT_FOUND);
    for method in METHODS.iter().filter(|method| method.sender == Sender::Client && method.result.is_some()) {
        let error = editor.try_request(method.name, json!({ "sessionId": 7, "workspace": 7 })).unwrap_err();
        assert_eq!(error.code, INVALID_PARAMS, "{}: {error:?}", method.name);
    }
}

#[test]
fn params_that_are_all_optional_may_be_left_out() {
    let project = Project::new();
    let editor = project.editor();

    editor.send_frame(r#"{"jsonrpc":"2.0","id":"bare","method":"tine/list"}"#);

    assert_eq!(editor.wait_for_message(|message| message["id"] == "bare")["result"]["sessions"], json!([]));
    // Lua cannot tell an empty table from an empty list.
    for params in [json!([]), Value::Null] {
        assert_eq!(editor.request("tine/list", params)["sessions"], json!([]));
    }
}

#[test]
fn shutdown_takes_null_params_and_exit_does_not_wait_for_stdin() {
    let project = Project::new();
    assert_eq!(project.editor().quit().code, Some(0));
}

#[test]
fn the_server_exits_at_the_end_of_stdin_even_while_it_waits_for_the_editor() {
    let project = Project::with_files([("a.txt", "old")]).allow_all();
    let mut editor = project.open([read("a.txt"), edit("a.txt", "old", "new")]);
    editor.open_file("a.txt");
    editor.hold("workspace/applyEdit");
    editor.send("change it");
    editor.wait_for_message(|message| message["method"] == "workspace/applyEdit");

    editor.close_stdin();

    assert!(editor.process.wait().code.is_some());
}

#[test]
fn a_running_command_ends_with_the_editor_and_the_session_goes_on_later() {
    let project = Project::new().allow_all();
    let mut editor = project.open([bash("echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 600")]);
    editor.send("wait");
    eventually("the command starts", || project.has("pid"));

    editor.close_stdin();

    editor.process.wait();
    eventually("the command ends", || !is_running(project.read("pid").trim().parse().unwrap()));
    project.turn(&["go on", "-r", &editor.id().0], []);
    assert_eq!(project.model.last_turn().results().len(), 1);
}

#[test]
fn each_workspace_folder_has_sessions_of_its_own() {
    let project = Project::with_files([("one/a.txt", ""), ("two/a.txt", "")]);
    let mut editor = Editor::spawn(project.command(["serve"]));
    let [one, two] = ["one", "two"].map(|name| json!({ "uri": editor.uri(name), "name": name }));
    editor.initialize(json!({ "workspaceFolders": [one] })).unwrap();
    editor.notify("workspace/didChangeWorkspaceFolders", json!({ "event": { "added": [two], "removed": [] } }));

    let opened = editor.open("tine/new", json!({ "workspace": two["uri"] }));
    editor.prompt("hello");

    assert_eq!(opened.session.folder, project.path("two"));
    let listed = |folder| editor.request("tine/list", json!({ "workspace": project.path(folder) }))["sessions"].clone();
    assert_eq!(listed("one"), json!([]));
    assert_eq!(listed("two")[0]["id"], json!(editor.id()));
    assert!(editor.try_request("tine/new", json!({})).unwrap_err().message.contains("workspace"));
}

#[test]
fn an_unknown_request_is_refused_whatever_its_name() {
    let project = Project::new();
    let editor = project.editor();
    for method in ["tine/unknown", "$/unknown"] {
        assert_eq!(editor.try_request(method, json!({})).unwrap_err().code, METHOD_NOT_FOUND);
    }
}
