//! Each fault of a key, a URL or a setting names its cause and the next step.

use tine_tests::protocol::ItemKind;
use tine_tests::*;

use super::{assert_says, closed_port};

fn failure(project: &Project) -> String {
    project.tine(["-p", "hello"]).fails(1)
}

#[test]
fn no_key() {
    assert_says(&failure(&Project::new().without_key()), &["No API key", "tine login"]);
}

#[test]
fn a_wrong_key_is_named_but_not_shown_and_a_corrected_one_is_picked_up() {
    let project = Project::new().without_key();
    let set_key = |key: &str| {
        let env = json!({ "ANTHROPIC_BASE_URL": project.model.url(), "ANTHROPIC_API_KEY": key });
        project.merge_settings(json!({ "env": env }));
    };
    set_key("sk-mistyped");
    let mut editor = project.open([]);

    editor.prompt("hello");
    let error = editor.last(ItemKind::Error).text;
    assert_says(&error, &["401", "ANTHROPIC_API_KEY", "x-api-key"]);
    // The title is asked for in the background, with the same key.
    project.model.wait_for(|request| request.kind == Kind::Title);
    assert!(!error.contains("sk-mistyped") && !project.model.take_refusals().is_empty());

    set_key(KEY);
    editor.prompt("again");
    assert_eq!(editor.last(ItemKind::Answer).text, "OK.");
}

#[test]
fn a_wrong_url() {
    let (_port, closed) = closed_port();
    let with_url = |url: &str| failure(&Project::new().with_env("ANTHROPIC_BASE_URL", url));
    assert_says(&with_url("gateway.invalid"), &["base URL is not valid", "https://"]);
    assert_says(&with_url(&closed), &["Could not connect", "server is running"]);
}

#[test]
fn a_404_tells_a_wrong_path_from_a_wrong_model() {
    let project = Project::new();
    project.model.script([http_error(404, "Not found"), http_error(404, "model: scripted")]);
    assert_says(&failure(&project), &["404", "/v1/messages", "Check the base URL"]);
    assert_says(&failure(&project), &["404", "--model"]);
}

#[test]
fn a_429_is_retried_in_view_and_can_be_cancelled() {
    let project = Project::new();
    let limited = |seconds| http_error(429, "Slow down").header("retry-after", seconds);
    let mut editor = project.open([limited("100"), limited("0"), say("Through.")]);

    editor.send("hello");
    let waiting = editor.wait_until(|state| state.activity.contains("Trying again"));
    assert_says(&waiting.activity, &["100 s", "attempt 2 of 5", "429"]);
    editor.cancel();

    editor.prompt("again");
    assert_eq!(editor.last(ItemKind::Answer).text, "Through.");
}

#[test]
fn a_dead_proxy_is_blamed_without_its_password() {
    let (_port, closed) = closed_port();
    let project = Project::new().with_env("ANTHROPIC_BASE_URL", "http://model.invalid");
    let project = project.with_env("HTTP_PROXY", closed.replace("://", "://me:hunter2@"));

    let (error, report) = (failure(&project), project.tine(["doctor"]).stdout);

    assert_says(&error, &["through the proxy", &closed, "HTTP_PROXY"]);
    assert_says(&report, &["FAIL  Proxy", &closed]);
    assert!(!error.contains("hunter2") && !report.contains("hunter2"));
}

#[test]
fn broken_settings_stop_a_prompt_and_leave_the_session_usable() {
    let project = Project::new();
    let mut editor = project.open([]);
    editor.prompt("one");
    let file = project.tine_home.join("settings.json");

    for (text, cause) in
        [("{\n\"model\": \"x\",\n}", "line 3"), (r#"{"permissions": {"deny": 7}}"#, "line 1 column 26")]
    {
        project.write(&file, text);
        assert_says(&failure(&project), &["settings.json", cause]);
        assert!(editor.try_request("tine/prompt", editor.params(json!({ "text": "two" }))).is_err());
    }

    project.write(&file, "\u{feff}{}\r\n");
    editor.prompt("three");
    assert_eq!(project.model.turns().len(), 2);
}
