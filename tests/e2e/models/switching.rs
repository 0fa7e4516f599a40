//! A session keeps its model until the user changes it.

use tine_tests::protocol::ItemKind;
use tine_tests::*;

use super::{assert_says, other_endpoint};

#[test]
fn a_session_keeps_its_model_and_effort_whatever_the_environment_now_says() {
    let project = Project::new().with_env("ANTHROPIC_MODEL", "claude-opus-5-6");
    let id = project.turn(&["one"], []);
    project.tine(["-p", "/effort low", "-r", &id]).ok();
    let project = project.with_env("ANTHROPIC_MODEL", "newer").with_settings(json!({ "effortLevel": "max" }));

    project.turn(&["two", "-r", &id], []);

    let sent = project.model.last_turn();
    assert_eq!((&*sent.model, &sent.json()["output_config"]["effort"]), ("claude-opus-5-6", &json!("low")));
    assert!(project.tine(["-p", "/effort lots", "-r", &id]).fails(2).contains("xhigh"));
}

#[test]
fn the_model_flag_takes_an_alias_lasts_and_stays_on_the_sessions_endpoint() {
    let project = Project::new().with_env("ANTHROPIC_DEFAULT_OPUS_MODEL", "big-one");
    let id = project.turn(&["one"], []);
    let new_default = other_endpoint(&project, 100_000);

    project.turn(&["two", "-r", &id, "--model", "opus"], []);
    project.turn(&["three", "-r", &id], []);

    assert_eq!(project.model.turns().iter().map(|turn| &turn.model).collect::<Vec<_>>(), [MODEL, "big-one", "big-one"]);
    assert!(new_default.requests().is_empty());
}

#[test]
fn when_its_endpoint_is_gone_a_script_is_told_the_flags_and_a_person_chooses() {
    let project = Project::new();
    let id = project.turn(&["remember me"], []);
    let project = project.without_key();
    let other = other_endpoint(&project, 100_000);
    assert_says(&project.tine(["-p", "two", "-r", &id]).fails(1), &["no longer configured", "--profile", "--model"]);

    let mut editor = project.editor();
    editor.resume(&id);
    let refused = editor.try_request("tine/prompt", editor.params(json!({ "text": "two" }))).unwrap_err();
    assert_says(&refused.message, &["/model"]);
    let menu = editor.command("/model");
    assert!(menu.menu.as_ref().unwrap().rows.iter().any(|row| row.label == "A fresh session"));
    let ways = editor.pick(&menu, MODEL);
    editor.pick(&ways, "Continue here");
    editor.prompt("two");

    assert!(other.last_turn().contains("remember me"));
}

#[test]
fn model_offers_a_branch_or_a_fresh_start_and_says_when_history_must_shrink() {
    let project = Project::new().with_api(Api::Anthropic);
    let other = other_endpoint(&project, 12_000);
    let mut editor = project.open([say("word ".repeat(12_000))]);
    editor.prompt("remember me");
    let first = editor.id();

    let ways = editor.command("/model other");
    assert_says(ways.menu.as_ref().unwrap().rows[0].description.as_ref().unwrap(), &["must be compacted", "12k"]);
    editor.pick(&ways, "in a branch");
    editor.prompt("in the branch");
    assert!(other.last_turn().contains("remember me") && other.last_turn().usage.input < 12_000);

    editor.switch_to(&first);
    editor.pick(&ways, "Start fresh");
    editor.prompt("afresh");
    assert!(!other.last_turn().contains("remember me"));

    editor.switch_to(&first);
    editor.prompt("still here");
    assert!(project.model.last_turn().contains("still here"));
}

#[test]
fn the_model_does_not_change_under_a_running_turn() {
    let project = Project::new();
    let mut editor = project.open([say("Hi.").gate("answer")]);
    editor.send("hello");
    project.model.wait_at("answer");

    assert_says(&editor.try_command("/model next --continue", None).unwrap_err().message, &["A turn is running"]);

    project.model.release("answer");
    editor.wait_idle();
    editor.command("/model next --continue");
    assert_eq!(editor.catch_up().session.model, "next");
    assert_eq!(editor.last(ItemKind::Answer).text, "Hi.");
}
