//! Where a model's window comes from.

use tine_tests::protocol::ItemKind;
use tine_tests::*;

use super::assert_says;

fn window(project: &Project, id: &str) -> String {
    project.tine(["-p", "/window", "-r", id]).ok()
}

#[test]
fn a_window_comes_from_the_user_the_table_or_a_labelled_guess() {
    let cases = [
        (json!({}), ["128000", "a guess"]),
        (json!({ "model": "claude-haiku-4-5" }), ["200000", "table"]),
        (json!({ "model": "claude-haiku-4-5", "window": 32_000 }), ["32000", "your profile"]),
    ];
    for (fields, said) in cases {
        let project = Project::new().with_profile(Api::Anthropic, fields);
        assert_says(&window(&project, &project.turn(&["hello"], [])), &said);
    }
}

#[test]
fn a_local_server_tells_its_model_and_its_window() {
    let project = Project::new().without_key().with_env("OPENAI_API_KEY", KEY);
    let url = format!("{}/v1", project.model.url());
    let project = project.with_env("OPENAI_BASE_URL", url);
    assert_says(&project.tine(["-p", "hello"]).fails(1), &["No model is set", "--model"]);
    project.model.configure(|options| options.advertised_window = Some(24_000));

    let mut editor = project.open([]);
    editor.prompt("hello");

    assert_eq!(editor.wait_until(|state| state.gauge.window_tokens == 24_000).session.model, MODEL);
    assert_says(&window(&project, &editor.id().0), &["24000", "server reports"]);
}

#[test]
fn a_server_that_tells_its_window_only_after_a_reply_is_asked_again() {
    let project = Project::new().with_api(Api::Chat);
    let mut editor = project.open([say("Loaded.").gate("load")]);
    editor.send("hello");
    project.model.wait_at("load");

    project.model.configure(|options| options.advertised_window = Some(16_384));
    project.model.release("load");

    editor.wait_until(|state| state.gauge.window_tokens == 16_384);
}

#[test]
fn a_learned_limit_holds_for_other_sessions_until_it_is_forgotten() {
    let project = Project::new();
    let id = project.turn(&["one"], [say("word ".repeat(6000))]);
    project.turn(&["two", "-r", &id], [say("word ".repeat(6000))]);
    project.model.configure(|options| options.context_limit = Some(14_000));
    project.turn(&["three", "-r", &id], []);

    let new = project.turn(&["hello"], []);
    assert_says(&window(&project, &new), &["14000", "learned"]);
    assert_says(&project.tine(["-p", "/window forget", "-r", &new]).ok(), &["128000", "a guess"]);
}

#[test]
fn nothing_is_remembered_without_persistence() {
    let project = Project::new();
    project.model.configure(|options| options.advertised_window = Some(24_000));
    project.tine(["-p", "hello", "--no-session-persistence"]).ok();
    assert!(!project.tine_home.join("models").exists());
}

#[test]
fn unusable_limits_name_their_source() {
    for (fields, cause) in [(json!({ "window": 128 }), "`window`"), (json!({ "maxOutput": 4 }), "`maxOutput`")] {
        let project = Project::new().with_profile(Api::Anthropic, fields);
        assert_says(&project.tine(["-p", "hello"]).fails(1), &[cause]);
        assert!(project.model.requests().is_empty());
    }
}

#[test]
fn a_server_that_truncates_in_silence_is_found_out() {
    let project = Project::new().with_api(Api::Chat);
    let mut editor = project.open([say("Fine."), say("Eh?").input_tokens(4096), say("Eh?").input_tokens(4096)]);
    editor.prompt(&"word ".repeat(12_000));
    assert_eq!(editor.texts(ItemKind::Notice), [""; 0]);

    editor.prompt("more");
    editor.prompt("more");

    assert_eq!(editor.texts(ItemKind::Notice).iter().filter(|text| text.contains("OLLAMA_CONTEXT_LENGTH")).count(), 1);
}
