//! The main job through a real LiteLLM proxy, which translates each of the three APIs.

use tine_tests::*;

use super::{run, serve_llama, start_server};
use crate::wire::obedient;

/// It stops when it is dropped.
struct Gateway {
    url: String,
    _server: Process,
}

impl Gateway {
    /// Serves each model under its name, from the upstream that its LiteLLM parameters describe.
    fn start(host: &Project, models: &[(&str, Value)]) -> Self {
        let models: Vec<_> =
            models.iter().map(|(name, upstream)| json!({ "model_name": name, "litellm_params": upstream })).collect();
        let config = json!({
            "model_list": models,
            "general_settings": { "master_key": format!("sk-{KEY}") },
            "litellm_settings": { "use_chat_completions_url_for_anthropic_messages": true },
        });
        let file = host.scratch.join("litellm.yaml");
        host.write(&file, config.to_string());
        let (server, url) = start_server(host, "gateway", &[file.as_os_str()], "/health/liveliness");
        Self { url, _server: server }
    }

    fn serving(&self, project: Project, api: Api, model: &str) -> Project {
        let url = format!("{}{}", self.url, if api == Api::Anthropic { "" } else { "/v1" });
        let profile = json!({ "url": url, "model": model, "window": 8192, "maxOutput": 200 });
        project.with_profile(api, profile).with_env("SCRIPTED_API_KEY", format!("sk-{KEY}"))
    }
}

/// An upstream that speaks only Chat Completions.
fn chat_upstream(url: &str) -> Value {
    json!({ "model": "openai/smol", "api_base": format!("{url}/v1"), "api_key": KEY, "use_chat_completions_api": true })
}

#[test]
#[ignore = "needs LiteLLM: scripts/test model"]
fn claude_keeps_its_cache_and_thinking_and_the_full_check_passes() {
    let (claude, plain) = (Project::new().without_key(), Project::new());
    let upstream = json!({ "model": "anthropic/claude-sonnet-5-5", "api_base": claude.model.url(), "api_key": KEY });
    let gateway = Gateway::start(&claude, &[("team-sonnet", upstream), ("plain", chat_upstream(plain.model.url()))]);

    let project = gateway.serving(Project::with_files([("a.txt", "alpha")]), Api::Chat, "team-sonnet");
    claude.model.script([think("Let me look.").and(read("a.txt")), think("I see.").say("Alpha."), say("Still.")]);
    let first = run(&project, &["-p", "What is in a.txt?"]);
    let second = run(&project, &["-p", "And now?", "-c"]);

    assert_eq!([&first["result"], &second["result"]], ["Alpha.", "Still."]);
    // The scripted model verifies each signature, and reads from its cache only up to a mark.
    let turns = claude.model.turns();
    let is_signed = |(_, block): &(Role, &Block)| matches!(block, Block::Thinking { signature: Some(_), .. });
    assert_eq!(turns[2].blocks().filter(is_signed).count(), 2);
    claude.model.assert_extends();
    for pair in turns.windows(2) {
        assert_eq!(pair[1].usage.cache_read, pair[0].usage.input);
    }
    assert_eq!(second["usage"]["cache_read_input_tokens"], turns[2].usage.cache_read);

    for api in Api::ALL {
        plain.model.script(obedient());
        gateway.serving(Project::new(), api, "plain").tine(["doctor", "--full"]).ok();
        plain.model.assert_finished();
    }
}

#[test]
#[ignore = "needs the model: scripts/test model"]
fn a_real_model_reads_edits_resumes_and_rewinds_on_each_api() {
    const READ: &str = r#"Call Read with file_path "rustfmt.toml"."#;
    const EDIT: &str = r#"Call Edit with file_path "rustfmt.toml" and old_string "120" and new_string "100"."#;
    let host = Project::new().without_key();
    let (_llama, url) = serve_llama(&host);
    let gateway = Gateway::start(&host, &[("smol", chat_upstream(&url))]);
    for api in Api::ALL {
        let project = gateway.serving(Project::new(), api, "smol");
        project.git(["clone", "--quiet", "--depth=1", &format!("file://{}", repository().display()), "."]);
        let before = project.read("rustfmt.toml");
        let turn = |args: &[&str]| {
            let flags = ["--bare", "--max-turns=3", "--permission-mode=acceptEdits", "--disallowedTools=Bash,Write"];
            let result = run(&project, &[&["-p"], args, &flags].concat());
            assert_eq!(result["is_error"], false, "{api:?}: {result}");
        };

        turn(&[READ, "--name", "job"]);
        let transcript = project.tine(["export", "job"]).ok();
        assert!(transcript.contains(before.lines().next().unwrap()), "{api:?}: {transcript}");

        // So small a model sometimes only repeats the words, and the scratch folder's name is enough to tip it.
        for wording in [EDIT.to_owned(), format!("Now use a tool. {EDIT}"), format!("{EDIT} Do not explain.")] {
            turn(&[&wording, "--resume", "job"]);
            if project.read("rustfmt.toml") == before.replace("120", "100") {
                break;
            }
            project.tine(["rewind", "job", "--to", "2"]).ok();
        }
        assert_eq!(project.read("rustfmt.toml"), before.replace("120", "100"), "{}", project.tine(["export", "job"]));

        project.tine(["rewind", "job", "--to", "2"]).ok();
        assert_eq!(project.git(["status", "--porcelain"]), "", "{api:?}");
        turn(&["Say hi.", "--resume", "job"]);
    }
}
