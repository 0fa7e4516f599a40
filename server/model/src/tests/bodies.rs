//! What is sent for a history, in each API and to each vendor.

use serde_json::{Value, json};

use super::streams::read;
use super::{APIS, chunk, finish, fixture, message, request, sse};
use crate::concessions::Parameters;
use crate::{
    Api, Block, CallResult, Effort, Endpoint, Image, Reply, Request, Role, Thinking, ToolSpec, client, presets,
};

fn text(endpoint: &Endpoint, request: &Request<'_>) -> String {
    String::from_utf8(client::body(endpoint, request, Parameters::new(request, &[])).unwrap()).unwrap()
}

fn body(api: Api, request: &Request<'_>) -> Value {
    serde_json::from_str(&text(&Endpoint::new(api, "http://localhost"), request)).unwrap()
}

fn body_for(preset: &str, request: &Request<'_>) -> Value {
    serde_json::from_str(&text(&presets::find(preset).unwrap().endpoint(), request)).unwrap()
}

fn add_turn(request: &mut Request<'_>, reply: Reply) {
    let images = vec![Image { media_type: "image/png".into(), data: "AAAA".into() }];
    let result = |call: &crate::Call| {
        Block::Result(CallResult {
            call: call.id.clone(),
            text: "seen".into(),
            images: images.clone(),
            is_error: false,
        })
    };
    let results = message(Role::User, reply.calls().map(result));
    request.messages.extend([message(Role::Assistant, reply.blocks), results]);
}

fn after_a_call(api: Api, model: &str) -> Request<'_> {
    let mut request = request(model);
    add_turn(&mut request, read(api, &fixture(api)).unwrap());
    request
}

fn tools() -> [ToolSpec; 1] {
    [ToolSpec { name: "Read".into(), description: "Reads.".into(), schema: json!({ "type": "object" }) }]
}

#[test]
fn a_turn_goes_back_to_anthropic() {
    let mark = json!({ "type": "ephemeral" });
    let sent =
        body(Api::Anthropic, &Request { tools: &tools(), ..after_a_call(Api::Anthropic, "claude-opus-5-6[1m]") });
    let image = json!({ "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": "AAAA" } });
    let expected = json!({
        "model": "claude-opus-5-6", "max_tokens": 32000, "stream": true,
        "thinking": { "type": "adaptive", "display": "summarized" },
        "tools": [{ "name": "Read", "description": "Reads.", "input_schema": { "type": "object" } }],
        "system": [{ "type": "text", "text": "Be brief.", "cache_control": mark }],
        "messages": [
            { "role": "user", "content": [{ "type": "text", "text": "Hello", "cache_control": mark }] },
            { "role": "assistant", "content": [
                { "type": "thinking", "thinking": "Hmm.", "signature": "sealed" },
                { "type": "text", "text": "看一下 🙂" },
                { "type": "tool_use", "id": "call_1", "name": "Read", "input": { "path": "é.txt" } },
            ] },
            { "role": "user", "content": [{
                "type": "tool_result", "tool_use_id": "call_1", "cache_control": mark,
                "content": [{ "type": "text", "text": "seen" }, image],
            }] },
        ],
    });
    assert_eq!(sent, expected);
}

#[test]
fn a_turn_goes_back_to_responses() {
    let sent = body(Api::Responses, &Request { tools: &tools(), ..after_a_call(Api::Responses, "gpt-6.2-sol") });
    let expected = json!({
        "model": "gpt-6.2-sol", "max_output_tokens": 32000, "stream": true, "store": false,
        "reasoning": { "summary": "auto" }, "include": ["reasoning.encrypted_content"], "prompt_cache_key": "session",
        "tools": [{
            "type": "function", "name": "Read", "description": "Reads.", "parameters": { "type": "object" },
            "strict": false,
        }],
        "input": [
            { "type": "message", "role": "developer", "content": [{ "type": "input_text", "text": "Be brief." }] },
            { "type": "message", "role": "user", "content": [{ "type": "input_text", "text": "Hello" }] },
            {
                "type": "reasoning", "id": "rs_1", "encrypted_content": "sealed",
                "summary": [{ "type": "summary_text", "text": "Hmm." }],
            },
            {
                "type": "message", "role": "assistant", "phase": "commentary",
                "content": "看一下 🙂",
            },
            { "type": "function_call", "call_id": "call_1", "name": "Read", "arguments": "{\"path\":\"é.txt\"}" },
            { "type": "function_call_output", "call_id": "call_1", "output": [
                { "type": "input_text", "text": "seen" },
                { "type": "input_image", "image_url": "data:image/png;base64,AAAA", "detail": "auto" },
            ] },
        ],
    });
    assert_eq!(sent, expected);
}

#[test]
fn a_turn_goes_back_to_chat() {
    let sent = body(Api::Chat, &Request { tools: &tools(), ..after_a_call(Api::Chat, "smol") });
    let expected = json!({
        "model": "smol", "max_tokens": 32000, "stream": true, "stream_options": { "include_usage": true },
        "tools": [{
            "type": "function",
            "function": { "name": "Read", "description": "Reads.", "parameters": { "type": "object" } },
        }],
        "messages": [
            { "role": "system", "content": "Be brief." },
            { "role": "user", "content": [{ "type": "text", "text": "Hello" }] },
            { "role": "assistant", "content": "看一下 🙂", "reasoning_content": "Hmm.", "tool_calls": [
                { "type": "function", "id": "call_1",
                  "function": { "name": "Read", "arguments": "{\"path\":\"é.txt\"}" } },
            ] },
            { "role": "tool", "tool_call_id": "call_1", "content": "seen" },
            { "role": "user", "content": [
                { "type": "text", "text": "From the result of call call_1:" },
                { "type": "image_url", "image_url": { "url": "data:image/png;base64,AAAA" } },
            ] },
        ],
    });
    assert_eq!(sent, expected);
}

#[test]
fn a_longer_history_extends_the_request_byte_for_byte() {
    const MARK: &str = r#","cache_control":{"type":"ephemeral"}"#;
    for preset in presets::PRESETS {
        let mut request = request(preset.model.unwrap_or("smol"));
        let mut before = text(&preset.endpoint(), &request);
        for _ in 0..3 {
            add_turn(&mut request, read(preset.api, &fixture(preset.api)).unwrap());
            let after = text(&preset.endpoint(), &request);
            assert!(after.replace(MARK, "").starts_with(before.replace(MARK, "").strip_suffix("]}").unwrap()));
            let marks = if ["anthropic", "openrouter"].contains(&preset.name) { 3 } else { 0 };
            assert_eq!(after.matches(MARK).count(), marks, "{}", preset.name);
            before = after;
        }
        assert!(!text(&preset.endpoint(), &Request { cache_key: None, ..request }).contains("cache"));
    }
}

#[test]
fn a_reply_of_only_unsigned_thinking_is_left_out() {
    for api in APIS {
        let mut request = Request { cache_key: None, ..request("smol") };
        let plain = body(api, &request);
        request
            .messages
            .push(message(Role::Assistant, [Block::Thinking(Thinking { text: "Hm".into(), opaque: None })]));
        assert_eq!(body(api, &request), plain);
    }
}

#[test]
fn redacted_and_empty_thinking_go_back_unchanged() {
    let blocks = [
        json!({ "type": "redacted_thinking", "data": "x" }),
        json!({ "type": "thinking", "thinking": "", "signature": "s" }),
    ];
    let start = |index: usize| json!({ "type": "content_block_start", "index": index, "content_block": blocks[index] });
    let mut request = request("claude-opus-5-6");
    add_turn(
        &mut request,
        read(Api::Anthropic, &sse(json!([start(0), start(1), { "type": "message_stop" }]))).unwrap(),
    );
    assert_eq!(body(Api::Anthropic, &request)["messages"][1]["content"], json!(blocks));
}

#[test]
fn each_claude_is_asked_to_think_in_its_own_way() {
    let adaptive = json!({ "type": "adaptive", "display": "summarized" });
    let budget = |tokens: u64| json!({ "type": "enabled", "budget_tokens": tokens });
    for (model, effort, max_tokens, expected) in [
        ("claude-opus-5-6", Some(Effort::Off), 32_000, json!([null, "low"])),
        ("claude-opus-4-6", Some(Effort::Off), 32_000, json!([{ "type": "disabled" }, null])),
        ("claude-opus-4-6", Some(Effort::Xhigh), 32_000, json!([adaptive, "high"])),
        ("claude-opus-4-8", Some(Effort::Max), 32_000, json!([adaptive, "max"])),
        ("claude-haiku-4-5", None, 32_000, json!([budget(8192), null])),
        ("claude-haiku-4-5", Some(Effort::Max), 4000, json!([budget(3000), null])),
        ("claude-haiku-4-5", Some(Effort::Max), 1024, json!([null, null])),
        ("smol", None, 32_000, json!([null, null])),
        ("smol", Some(Effort::Low), 32_000, json!([budget(2048), null])),
    ] {
        let sent = body(Api::Anthropic, &Request { effort, max_tokens, ..request(model) });
        assert_eq!(json!([sent["thinking"], sent["output_config"]["effort"]]), expected, "{model} {effort:?}");
    }
}

#[test]
fn a_foreign_call_gets_the_stand_ins_that_a_vendor_demands() {
    let mut request = after_a_call(Api::Chat, "any");
    request.messages[1].blocks.remove(0);
    for preset in ["deepseek", "kimi"] {
        assert_eq!(body_for(preset, &request)["messages"][2]["reasoning_content"], " ");
    }
    let call = &body_for("gemini", &request)["messages"][2]["tool_calls"][0];
    assert_eq!(call["extra_content"]["google"]["thought_signature"], "skip_thought_signature_validator");
    assert!(!body_for("vllm", &request).to_string().contains("reasoning"));
}

#[test]
fn signatures_from_openrouter_and_gemini_go_back() {
    let detail = |text, seal: Value| json!([{ "type": "reasoning.text", "index": 0, "text": text, "signature": seal }]);
    let extra = json!({ "google": { "thought_signature": "sig" } });
    let stream = sse(json!([
        chunk(json!({ "reasoning": "a", "reasoning_details": detail("a", Value::Null) })),
        chunk(json!({ "reasoning": "b", "reasoning_details": detail("b", "sealed".into()) })),
        chunk(json!({ "tool_calls": [{ "id": "c", "function": { "name": "Read" }, "extra_content": extra }] })),
        finish("stop"),
    ]));
    let mut request = request("any");
    add_turn(&mut request, read(Api::Chat, &stream).unwrap());
    let sent = &body(Api::Chat, &request)["messages"][2];
    assert_eq!(sent["reasoning"], "ab");
    assert_eq!(sent["reasoning_details"], detail("ab", "sealed".into()));
    assert_eq!(sent["tool_calls"][0]["extra_content"], extra);
}

#[test]
fn vendors_get_their_own_names_for_limits_and_effort() {
    let keen = |model| Request { effort: Some(Effort::Xhigh), ..request(model) };
    let openai = body(Api::Chat, &keen("gpt-5.5"));
    assert_eq!(json!([openai["max_tokens"], openai["max_completion_tokens"]]), json!([null, 32000]));
    let openrouter = body_for("openrouter", &keen("any"));
    assert_eq!(openrouter["reasoning"], json!({ "effort": "xhigh" }));
    assert_eq!(openrouter["plugins"], json!([{ "id": "context-compression", "enabled": false }]));
    assert_eq!(body_for("glm", &keen("any"))["thinking"], json!({ "type": "enabled", "clear_thinking": false }));
    assert_eq!(body_for("ollama", &keen("any"))["reasoning_effort"], "high");
}

#[test]
fn a_model_is_sent_the_nearest_level_that_the_catalog_gives_it() {
    let keeps_thinking = json!({ "type": "enabled", "clear_thinking": false });
    for (preset, model, effort, expected) in [
        ("glm", "glm-5.3", Effort::Off, json!([keeps_thinking, "low"])),
        ("glm", "glm-5.3", Effort::Medium, json!([keeps_thinking, "high"])),
        ("glm", "glm-5.1", Effort::Off, json!([{ "type": "disabled" }, null])),
        ("glm", "glm-5.1", Effort::High, json!([keeps_thinking, null])),
        ("kimi", "kimi-k3", Effort::Off, json!([null, "low"])),
        ("kimi", "kimi-k2.7-code", Effort::Off, json!([null, null])),
        ("gemini", "gemini-3.8-flash", Effort::Off, json!([null, "low"])),
        ("gemini", "gemini-3.8-flash", Effort::Max, json!([null, "high"])),
        ("openai", "gpt-4.1", Effort::High, json!([null, null])),
    ] {
        let sent = body_for(preset, &Request { effort: Some(effort), ..request(model) });
        assert_eq!(json!([sent["thinking"], sent["reasoning_effort"]]), expected, "{model} {effort:?}");
        assert!(sent["reasoning"].is_null());
    }
}
