//! The first run: `/login` and `tine login`.

use std::os::unix::fs::PermissionsExt;

use tine_tests::protocol::{Outcome, Welcome};
use tine_tests::*;

use super::{assert_says, stored_with};

fn reply(editor: &mut Editor, outcome: &Outcome, input: &str) -> Outcome {
    editor.command_with(&outcome.ask.as_ref().unwrap().command, input)
}

#[test]
fn the_first_run_leads_through_provider_key_and_a_test_request() {
    let project = Project::new().without_key();
    project.write(project.home.join(".claude/projects/p/s.jsonl"), "");
    let mut editor = project.editor();
    let welcome: Welcome = editor.request_as("tine/welcome", json!({}));
    assert!(!welcome.ready);

    let providers = editor.act(&welcome.actions, "login");
    let url = editor.pick(&providers, "Anthropic API");
    let model = reply(&mut editor, &url, project.model.url());
    let key = reply(&mut editor, &model, MODEL);
    assert!(key.ask.as_ref().unwrap().field.secret);
    let refused = reply(&mut editor, &key, "sk-mistyped");
    assert_says(refused.text.as_ref().unwrap(), &["Nothing was saved", "401"]);
    assert!(!project.model.take_refusals().is_empty() && stored_with(&project, "sk-mistyped").is_empty());
    let key = editor.act(&refused.actions.unwrap(), "retry");
    let done = reply(&mut editor, &key, &format!(" {KEY}\n"));

    assert_eq!(done.actions.unwrap()[0].command, "/import");
    assert_eq!(editor.request_as::<Welcome>("tine/welcome", json!({})).model.unwrap(), MODEL);
    assert_eq!(project.tine(["-p", "hello"]).ok(), "OK.\n");
    assert_eq!(stored_with(&project, KEY), ["keys.json"]);
    let seen = json!(editor.messages()).to_string();
    assert!(!seen.contains(KEY) && !seen.contains("sk-mistyped"));
}

#[test]
fn a_script_pipes_the_key_in() {
    let project = Project::new().without_key();
    let url = format!("{}/v1", project.model.url());
    let login = ["login", "openai-compatible", "--url", &url, "--model", MODEL, "--name", "work"];

    assert_says(&project.tine_with_input(login, format!("\u{feff}{KEY}\r\n")).ok(), &["answered", "`work`"]);

    project.turn(&["hello"], []);
    assert_eq!(project.model.last_turn().api, Api::Chat);
    assert_eq!(project.tine_home.join("keys.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_gateway_that_wants_a_bearer_token_gets_one() {
    let project = Project::new().without_key();
    project.model.script([http_error(401, "No bearer token").answering(Kind::Title)]);

    project.tine_with_input(["login", "anthropic-compatible", "--url", project.model.url()], KEY).ok();
    project.turn(&["hello"], []);

    assert_eq!(project.model.last_turn().headers["authorization"], format!("Bearer {KEY}"));
}

#[test]
fn a_key_in_the_wrong_place_is_refused_and_never_repeated() {
    let project = Project::new().without_key();
    let commands: [&[&str]; 7] = [
        &["login", "sk-secret"],
        &["login", "anthropic", "sk-secret"],
        &["login", "openai-compatible", "--url", "sk-secret"],
        &["login", "openai-compatible", "--url", "http://gw.invalid/?key=sk-secret"],
        &["-p", "/login sk-secret"],
        &["-p", "/login anthropic sk-secret"],
        &["-p", "/login anthropic"],
    ];
    for command in commands {
        assert!(!project.tine(command).fails(2).contains("sk-secret"), "{command:?}");
    }
    assert_says(&project.tine(["login", "anthropic", "--no-check"]).fails(2), &["needs a key"]);
    assert_eq!(stored_with(&project, "sk-secret"), [""; 0]);
}
