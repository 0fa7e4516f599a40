//! Odd replies and refusals, as the user meets them.

use tine_tests::*;

use super::assert_has;

fn stream(events: &[Value]) -> Step {
    raw_stream(events.iter().map(|event| format!("data: {event}\n\n")).collect::<String>())
}

fn chat_reply(delta: Value, reason: &str) -> Step {
    stream(&[json!({ "choices": [{ "delta": delta, "finish_reason": reason }] })])
}

fn error_body(status: u16, body: Value) -> Step {
    serde_json::from_value(json!({ "error": { "status": status, "message": "", "body": body.to_string() } })).unwrap()
}

#[test]
fn a_wait_in_the_body_of_a_429_is_kept() {
    let project = Project::new().with_api(Api::Chat);
    let limited = |delay: &str| {
        let details = json!([{ "@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay }]);
        error_body(
            429,
            json!([{ "error": { "code": 429, "message": "You exceeded your quota.", "details": details } }]),
        )
    };
    let mut editor = project.open([limited("34s")]);
    editor.send("hello");
    editor.wait_until(|state| json!(state).to_string().contains("Trying again in 34 s"));
    editor.cancel();

    project.model.script([limited("0.01s"), say("Hi."), limited("3600s")]);
    assert_eq!(project.tine(["-p", "hello"]).ok(), "Hi.\n");
    assert_has(&project.tine(["-p", "hello"]).fails(1), "a wait of 60 minutes");
}

#[test]
fn low_credit_asks_for_fewer_tokens_only_while_it_is_low() {
    let project = Project::new().with_profile(Api::Chat, json!({ "maxOutput": 8000 }));
    let poor = |tokens: u32| {
        let message = format!(
            "This request requires more credits, or fewer max_tokens. You requested up to 8000 tokens, but can only afford {tokens}."
        );
        http_error(402, &message)
    };
    let mut editor = project.open([poor(3100), say("Hi."), say("Again.")]);
    editor.prompt("hello");
    editor.prompt("again");

    let turns = project.model.requests().into_iter().filter(|request| request.kind == Kind::Turn);
    assert_eq!(turns.filter_map(|request| request.max_tokens).collect::<Vec<_>>(), [8000, 3100, 8000]);
    project.model.script([poor(12)]);
    assert_has(&project.tine(["-p", "hello"]).fails(1), "add credit");
}

#[test]
fn a_malformed_call_is_tried_again_and_then_is_an_error() {
    let project = Project::new().with_api(Api::Chat);
    let malformed = || chat_reply(json!({}), "function_call_filter: MALFORMED_FUNCTION_CALL");
    project.model.script([malformed(), say("Hi."), malformed().repeat()]);

    assert_eq!(project.tine(["-p", "hello"]).ok(), "Hi.\n");
    let error = project.tine(["-p", "hello"]).fails(1);

    assert_has(&error, "MALFORMED_FUNCTION_CALL");
    assert_has(&error, "Tried 3 times");
}

#[test]
fn a_reply_without_message_stop_is_whole() {
    let project = Project::new();
    project.model.script([think("Hm.").say("Hi.").cut_at("message_stop")]);
    assert_eq!(project.tine(["-p", "hello"]).ok(), "Hi.\n");
    assert_eq!(project.model.turns().len(), 1);
}

#[test]
fn thinking_in_tags_is_not_the_answer() {
    let project = Project::new().with_api(Api::Chat);
    project.model.script([say("<think>Let me see.</think>\n\nFour.")]);
    assert_eq!(project.tine(["-p", "2 + 2?"]).ok(), "Four.\n");
}

#[test]
fn a_refusal_gives_its_reason() {
    let details = json!({ "type": "refusal", "category": "cyber", "explanation": format!("Looks like\u{1b} {KEY}") });
    let anthropic = json!({ "type": "message_delta", "delta": { "stop_reason": "refusal", "stop_details": details } });
    let responses =
        [json!({ "type": "response.refusal.delta", "delta": "Not that." }), json!({ "type": "response.completed" })];
    for (api, step, reason) in [
        (Api::Anthropic, stream(&[anthropic]), "cyber: Looks like [hidden]."),
        (Api::Responses, stream(&responses), "Not that."),
        (Api::Chat, chat_reply(json!({ "refusal": "Not that." }), "stop"), "Not that."),
        (Api::Chat, chat_reply(json!({}), "content_filter: RECITATION"), "content_filter: RECITATION."),
    ] {
        let project = Project::new().with_api(api);
        project.model.script([step]);
        assert_has(&project.tine(["-p", "hello"]).fails(1), &format!("refused to go on: {reason} Reword"));
    }
}

#[test]
fn a_gateway_that_refuses_cache_marks_gets_none() {
    let project = Project::new().with_profile(Api::Chat, json!({ "model": "team-sonnet" }));
    project.model.script([http_error(400, "Unknown parameter: 'messages[0].content[0].cache_control'."), say("Hi.")]);

    assert_eq!(project.tine(["-p", "hello"]).ok(), "Hi.\n");

    let marks: Vec<_> = project.model.requests().iter().map(|sent| sent.raw.matches("cache_control").count()).collect();
    assert_eq!(marks, [2, 0]);
}

#[test]
fn a_gateway_that_wants_the_other_name_of_the_output_limit_passes_login_and_a_turn() {
    let project = Project::new().without_key();
    let refusal = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.";
    project.model.respond(move |request| request.json().get("max_tokens").map(|_| http_error(400, refusal)));
    let url = format!("{}/v1", project.model.url());

    project.tine_with_input(["login", "openai-compatible", "--url", &url, "--model", MODEL], KEY).ok();

    assert_eq!(project.tine(["-p", "hello"]).ok(), "OK.\n");
    assert!(project.model.last_turn().json()["max_completion_tokens"].is_u64());
}

#[test]
fn a_reply_with_no_answer_is_tried_again_and_then_is_an_error() {
    for (delta, reason, cause) in [
        (json!({}), "stop", "an empty reply"),
        (json!({ "reasoning_content": "Hm.", "content": "\n" }), "stop", "an empty reply"),
        (json!({ "content": "I will read it." }), "tool_calls", "holds none"),
        (json!({ "content": "<think>only thought" }), "stop", "middle of its thinking"),
    ] {
        let project = Project::new().with_api(Api::Chat);
        project.model.script([chat_reply(delta, reason).repeat()]);

        let error = project.tine(["-p", "hello"]).fails(1);

        assert_has(&error, cause);
        assert_has(&error, "Tried 3 times");
    }
}

#[test]
fn a_model_may_say_nothing_after_its_calls() {
    let project = Project::with_files([("a.txt", "A")]).with_api(Api::Chat);
    project.model.script([read("a.txt"), chat_reply(json!({}), "stop")]);
    project.tine(["-p", "hello"]).ok();
    assert_eq!(project.model.turns().len(), 2);
}
