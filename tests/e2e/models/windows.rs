//! Where a model's window comes from.

use tine_tests::protocol::ItemKind;
use tine_tests::*;

use super::assert_says;

fn window(project: &Project, id: &str) -> String {
    project.tine(["-p", "/window", "-r", id]).ok()
}

#[test]
fn a_window_comes_from_the_user_the_catalog_or_a_labelled_guess() {
    let cases = [
        (json!({}), ["128000", "a guess"]),
        (json!({ "model": "claude-haiku-4-5" }), ["200000", "catalog"]),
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

#[test]
fn the_servers_own_window_beats_the_catalog_and_bounds_the_output() {
    let project = Project::new().with_profile(Api::Chat, json!({ "model": "deepseek-v4-pro" }));
    project.model.configure(|options| {
        options.provider = Some(Provider::Vllm);
        options.models = vec!["deepseek-v4-pro".into()];
        options.advertised_window = Some(65_536);
    });

    let id = project.turn(&["hello"], []);

    assert_says(&window(&project, &id), &["65536", "server reports"]);
    let sent = project.model.last_turn();
    assert!(sent.usage.input + sent.max_tokens.unwrap() <= 65_536);
}

#[test]
fn a_window_that_only_a_refusal_names_bounds_the_output_too() {
    let project = Project::new().with_profile(Api::Chat, json!({ "model": "deepseek-v4-pro" }));
    project.model.configure(|options| (options.provider, options.context_limit) = (Some(Provider::Vllm), Some(65_536)));

    let id = project.turn(&["hello"], []);

    assert_says(&window(&project, &id), &["65536", "learned"]);
    assert!(project.model.summaries().is_empty());
}

#[test]
fn ollamas_small_window_is_known_before_the_first_prompt_is_sent() {
    let project = Project::new().with_api(Api::Chat);
    project.model.configure(|options| {
        options.provider = Some(Provider::Ollama);
        options.advertised_window = Some(4_096);
    });
    let mut editor = project.open([]);

    editor.prompt("hello");

    let sent = project.model.last_turn();
    assert!(sent.usage.input + sent.max_tokens.unwrap() <= 4_096);
    assert_says(&editor.texts(ItemKind::Notice).join("\n"), &["4096", "OLLAMA_CONTEXT_LENGTH"]);
}

#[test]
fn a_limit_that_was_learned_from_any_refusal_is_forgotten() {
    let project = Project::new();
    let id = project.turn(&["hello"], []);
    let mut findings = project.stored_files();
    findings.retain(|file| file.parent().unwrap().ends_with("models"));
    assert_eq!(findings.len(), 1);

    project.write(&findings[0], r#"{"learned":12831,"asked":0,"window":null,"maxOutput":null,"countsTokens":false}"#);

    assert_says(&window(&project, &id), &["128000", "a guess"]);
}
