//! Each preset against its own provider's refusals, and the keys that providers hand out.

use tine_tests::protocol::ItemKind;
use tine_tests::*;

use super::assert_says;

/// Each preset, how its provider behaves, and the path of its base URL.
const PRESETS: [(&str, Provider, &str); 11] = [
    ("anthropic", Provider::Anthropic, ""),
    ("openai", Provider::OpenAi, "/v1"),
    ("deepseek", Provider::DeepSeek, ""),
    ("glm", Provider::Glm, "/api/paas/v4"),
    ("glm", Provider::GlmPlan, "/api/paas/v4"),
    ("kimi", Provider::Kimi, "/v1"),
    ("openrouter", Provider::OpenRouter, "/api/v1"),
    ("gemini", Provider::Gemini, "/v1beta/openai"),
    ("ollama", Provider::Ollama, "/v1"),
    ("llama.cpp", Provider::LlamaCpp, "/v1"),
    ("vllm", Provider::Vllm, "/v1"),
];

fn is_local(provider: Provider) -> bool {
    matches!(provider, Provider::Ollama | Provider::LlamaCpp | Provider::Vllm)
}

fn at(provider: Provider) -> Project {
    let project = Project::with_files([("a.txt", "the text")]).without_key();
    project.model.configure(|options| {
        options.provider = Some(provider);
        options.advertised_window = is_local(provider).then_some(32_768);
    });
    project
}

fn log_in(project: &Project, preset: &str, path: &str, flags: &[&str]) -> Output {
    let url = format!("{}{path}", project.model.url());
    project.tine_with_input([&["login", preset, "--url", &url], flags].concat(), KEY)
}

/// A turn with a call, a title and a compaction.
fn work(project: &Project, provider: Provider) {
    let mut editor = project.open([think("Let me look.").and(read("a.txt")), say("word ".repeat(4_000))]);
    editor.prompt("Read a.txt");
    assert!(project.model.last_turn().last_result().contains("the text"), "{provider:?}");
    editor.wait_until(|state| json!(state.session).to_string().contains(DEFAULT_TITLE));
    editor.prompt("Go on");
    editor.command("/compact");
    editor.prompt("Go on");
    assert!(project.model.last_turn().contains(DEFAULT_SUMMARY), "{provider:?}");
    assert_eq!(editor.texts(ItemKind::Error), [""; 0], "{provider:?}");
}

#[test]
fn every_preset_logs_in_calls_a_tool_writes_a_title_and_compacts() {
    for (preset, provider, path) in PRESETS {
        let project = at(provider);

        assert_says(&log_in(&project, preset, path, &[]).ok(), &["is saved"]);
        work(&project, provider);

        // The catalog knows a hosted model well enough that nothing is refused.
        let refusals: Vec<_> = project.model.requests().iter().filter_map(|request| request.refusal.clone()).collect();
        assert!(refusals.is_empty() || is_local(provider) || provider == Provider::GlmPlan, "{preset}: {refusals:?}");
    }
}

#[test]
fn so_does_a_model_that_is_newer_than_the_catalog() {
    for (preset, provider, path) in PRESETS.into_iter().filter(|(_, provider, _)| !is_local(*provider)) {
        let project = at(provider);
        let model = format!("{}-99", if preset == "anthropic" { "claude" } else { preset });

        log_in(&project, preset, path, &["--model", &model]).ok();
        work(&project, provider);

        let title = project.model.accepted(Kind::Title).pop().unwrap();
        assert!(title.max_tokens >= Some(2_000) || provider == Provider::DeepSeek, "{preset}: no room to think");
    }
}

#[test]
fn a_login_passes_whatever_the_words_or_the_status_in_which_thinking_off_is_refused() {
    for refusal in [http_error(400, "参数有误"), http_error(422, ""), http_error(500, "?"), say("").then_error("No.")]
    {
        let project = Project::new().without_key();
        project.model.respond(move |request| (request.json()["reasoning_effort"] == "none").then(|| refusal.clone()));

        log_in(&project, "openai-compatible", "/v1", &["--model", MODEL]).ok();
    }
}

#[test]
fn a_goal_is_judged_by_a_model_that_always_thinks() {
    let project = at(Provider::Glm);
    log_in(&project, "glm", "/api/paas/v4", &["--model", "glm-99"]).ok();
    project.model.script([title(r#"{"ok": true, "reason": "It holds."}"#).within("Does this goal hold?")]);

    project.tine(["-p", "/goal a.txt exists"]).ok();

    project.model.assert_finished();
}

#[test]
fn a_level_that_is_refused_without_a_reason_gives_way() {
    let project = Project::new().with_profile(Api::Chat, json!({ "model": "gemini-99", "effort": "xhigh" }));
    project.model.configure(|options| options.provider = Some(Provider::Gemini));

    project.turn(&["hello"], []);

    assert_eq!(project.model.last_turn().json()["reasoning_effort"], "high");
}

#[test]
fn a_key_for_several_workspaces_names_one() {
    let project = at(Provider::AnthropicWorkspaces);
    assert_says(&log_in(&project, "anthropic", "", &[]).fails(1), &["--workspace"]);
    log_in(&project, "anthropic", "", &["--workspace", "wrkspc_1"]).ok();
    project.turn(&["hello"], []);
    assert_eq!(project.model.last_turn().headers["anthropic-workspace-id"], "wrkspc_1");

    let project = Project::new().with_env("ANTHROPIC_WORKSPACE_ID", "wrkspc_2");
    project.turn(&["hello"], []);
    assert_eq!(project.model.last_turn().headers["anthropic-workspace-id"], "wrkspc_2");
}

#[test]
fn an_editor_asks_for_the_workspace() {
    let project = at(Provider::AnthropicWorkspaces);
    let mut editor = project.editor();
    let key = editor.command(&format!("/login anthropic --url {}", project.model.url()));
    let refused = editor.command_with(&key.ask.unwrap().command, KEY);

    let workspace = editor.act(&refused.actions.unwrap(), "retry");
    let key = editor.command_with(&workspace.ask.unwrap().command, "wrkspc_1");
    let done = editor.command_with(&key.ask.unwrap().command, KEY);

    assert_says(&done.text.unwrap(), &["is saved"]);
}

#[test]
fn a_gateway_gets_both_the_key_and_the_token() {
    let project = Project::new().with_env("ANTHROPIC_API_KEY", "sk-upstream").with_env("ANTHROPIC_AUTH_TOKEN", KEY);

    project.turn(&["hello"], []);

    let headers = &project.model.last_turn().headers;
    assert_eq!((&*headers["x-api-key"], &*headers["authorization"]), ("sk-upstream", &*format!("Bearer {KEY}")));
}

#[test]
fn a_presets_own_key_variable_is_enough() {
    for (variable, model) in [("DEEPSEEK_API_KEY", "deepseek"), ("ZAI_API_KEY", "glm"), ("GEMINI_API_KEY", "gemini")] {
        let project = Project::new().without_key().with_env(variable, "made-up-key");

        // The welcome page makes no request.
        let welcome: protocol::Welcome = project.editor().request_as("tine/welcome", json!({}));

        assert!(welcome.ready && welcome.model.unwrap().starts_with(model), "{variable}");
    }
}

#[test]
fn a_gateway_that_lacks_the_newest_model_is_asked_for_the_one_that_it_lists() {
    let listed = ["claude-opus-5-5", "claude-sonnet-4-6", "claude-sonnet-5"];
    let gateway = |project: Project| {
        project.model.configure(|options| options.models = listed.map(Into::into).into());
        project
    };
    let mut project = gateway(Project::new());
    project.env.remove("ANTHROPIC_MODEL");
    project.turn(&["hello"], []);
    assert_eq!(project.model.last_turn().model, "claude-sonnet-5");
    // A model that the user names is never replaced.
    assert_says(&project.tine(["-p", "hi", "--model", "claude-sonnet-5-6"]).fails(1), &["no model"]);

    let project = gateway(Project::new().without_key());
    assert_says(&log_in(&project, "anthropic-compatible", "", &[]).ok(), &["`claude-sonnet-5` answered"]);
    project.turn(&["hello"], []);
}
