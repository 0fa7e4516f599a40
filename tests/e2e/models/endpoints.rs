//! The three APIs, their vendors' habits, and where a key may go.

use tine_tests::*;

use super::{PNG, assert_says, other_endpoint, stored_with};

fn thoughts(request: &Request) -> usize {
    request.blocks().filter(|(_, block)| matches!(block, Block::Thinking { .. })).count()
}

#[test]
fn every_api_carries_thinking_images_and_custom_headers() {
    for api in Api::ALL {
        let project = Project::new().with_profile(api, json!({ "headers": { "X-Team": "blue" } }));
        project.write("a.txt", "a");
        let editor = project.open([think("Let me look.").and(read("a.txt")), say("A dot.")]);

        let image = json!({ "type": "image", "mediaType": "image/png", "data": PNG });
        editor.request("tine/prompt", editor.params(json!({ "text": "What is it?", "attachments": [image] })));

        let sent = project.model.wait_for(|request| !request.results().is_empty());
        assert_eq!((thoughts(&sent), sent.blocks().map(|(_, block)| block.images()).sum()), (1, 1), "{api:?}");
        assert_eq!(sent.headers["x-team"], "blue");
    }
}

#[test]
fn reasoning_content_comes_back_after_a_resume_and_a_fork() {
    let project = Project::with_files([("a.txt", "a")]).with_api(Api::Chat);
    project.model.configure(|options| options.require_reasoning_content = true);
    let steps = || [think("Hm.").and(read("a.txt")), say("Read.")];

    let id = project.turn(&["one"], steps());
    project.turn(&["two", "-r", &id], steps());
    project.turn(&["three", "-r", &id, "--fork-session"], steps());

    assert_eq!(thoughts(&project.model.last_turn()), 3);
}

#[test]
fn call_ids_are_mapped_for_a_server_that_takes_only_nine_characters() {
    let project = Project::with_files([("a.txt", "a")]).with_api(Api::Anthropic);
    let id = project.turn(&["one"], [read("a.txt").and(read("a.txt")), say("Read.")]);
    let mut mistral = project.profile(Api::Chat);
    mistral["model"] = json!("mistral-large");
    project.merge_settings(json!({ "profiles": { "mistral": mistral } }));
    project.model.configure(|options| options.nine_character_ids = true);

    project.turn(&["two", "-r", &id, "--profile", "mistral"], [read("a.txt"), say("Again.")]);

    assert_eq!(project.model.last_turn().results().len(), 3);
}

#[test]
fn signed_thinking_and_the_key_go_only_to_their_own_endpoint() {
    let project = Project::new().with_api(Api::Anthropic);
    let other = other_endpoint(&project, 100_000);
    let id = project.turn(&["one"], [think("Private.").say("Hi.")]);

    project.turn(&["two", "-r", &id, "--profile", "other"], []);

    let sent = other.last_turn();
    assert!(sent.contains("Hi.") && thoughts(&sent) == 0);
    assert!(sent.headers.values().all(|value| !value.contains(KEY)));
}

#[test]
fn an_empty_reply_at_max_tokens_is_an_overflow() {
    let project = Project::new();
    let id = project.turn(&["one"], [say("word ".repeat(6000))]);
    project.turn(&["two", "-r", &id], [say("word ".repeat(6000))]);
    project.model.configure(|options| (options.context_limit, options.overflow) = (Some(14_000), Overflow::EmptyReply));

    assert_eq!(project.tine(["-p", "three", "-r", &id]).ok(), "OK.\n");
    assert!(!project.model.summaries().is_empty());
}

#[test]
fn a_key_does_not_follow_a_redirect() {
    let (project, elsewhere) = (Project::new(), Model::start());
    project.model.script([http_error(307, "Moved").header("location", &format!("{}/v1/messages", elsewhere.url()))]);

    assert_says(&project.tine(["-p", "hello"]).fails(1), &["redirected", elsewhere.url()]);

    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_key_reaches_no_command_no_request_body_and_no_stored_file() {
    let project = Project::with_files([("copy.txt", KEY)]).allow_all().with_env("COPY", format!("Bearer {KEY}"));
    let steps = [bash("env > env.txt; cat copy.txt"), read("copy.txt"), http_error(400, &format!("bad {KEY}"))];
    project.model.script(steps);

    let error = project.tine(["-p", "see @copy.txt"]).fails(1);

    assert!(project.read("env.txt").contains("PATH=") && !project.read("env.txt").contains(KEY));
    assert!(!error.contains(KEY) && project.model.requests().iter().all(|request| !request.raw.contains(KEY)));
    assert_eq!(stored_with(&project, KEY).iter().filter(|name| name.ends_with(".jsonl")).count(), 0);
}

#[test]
fn saved_keys_are_not_read_unasked_even_from_a_folder_that_holds_them() {
    let project = Project::new();
    let keys = project.tine_home.join("keys.json");
    project.write(&keys, r#"{"gw": {"url": "http://gw.invalid", "key": "sk-first-half-second-half"}}"#);
    let grep =
        call("Grep", json!({ "pattern": "sk-f.{9}", "path": project.tine_home, "output_mode": "content", "-o": true }));
    project.model.script([bash(format!("grep -o 'sk-f.........' {}", keys.display())), grep, say("No.")]);

    project.tine_in(&project.scratch, ["-p", "go"]).ok();

    let results = project.model.last_turn().results().join("\n");
    assert!(results.contains("holds keys") && !results.contains("sk-first"), "{results}");
}

#[test]
fn an_account_that_gets_no_reasoning_summaries_is_asked_for_none() {
    let project = Project::new().with_profile(Api::Responses, json!({ "effort": "high" }));
    let refusal = http_error(400, "Your organization must be verified to generate reasoning summaries.");

    project.turn(&["go"], [refusal, bash("ls"), say("Done.")]);

    let asked: Vec<_> = project.model.turns().iter().map(|turn| turn.json()["reasoning"].clone()).collect();
    assert_eq!(asked[0]["summary"], "auto");
    assert_eq!(asked[1..], [json!({ "effort": "high" }), json!({ "effort": "high" })]);
}

#[test]
fn an_effort_that_the_model_lacks_gives_way_to_the_nearest() {
    for (chosen, tried) in [("max", json!(["max", "xhigh", "high"])), ("off", json!(["none", "low", null]))] {
        let project = Project::new().with_profile(Api::Responses, json!({ "effort": chosen }));
        let refusal =
            || http_error(400, "Unsupported value: 'reasoning.effort' does not support that with this model.");

        project.turn(&["go"], [refusal(), refusal(), say("Done.")]);

        let asked = project.model.turns().into_iter().map(|turn| turn.json()["reasoning"]["effort"].clone());
        assert_eq!(asked.collect::<Value>(), tried);
    }
}
