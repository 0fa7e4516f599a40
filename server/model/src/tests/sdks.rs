//! The body for each preset, at each effort, fits the request types of the official SDKs.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::deferred::{describe, spec};
use super::streams::read;
use super::{fixture, message, request};
use crate::concessions::Parameters;
use crate::deferred::USE_TOOL;
use crate::{Api, Effort, Endpoint, Request, Role, client, presets};

/// What a vendor's own documentation adds to Chat Completions.
fn extensions(api: Api, model: &str) -> Vec<&'static str> {
    if api != Api::Chat {
        return Vec::new();
    }
    // Reasoning goes back only to a server that sent it.
    let mut fields = vec!["messages.reasoning_content"];
    fields.extend(match model.split(['-', '/']).next() {
        Some("deepseek" | "kimi") => &["thinking"][..],
        Some("glm") => &["thinking", "tool_stream"],
        Some("gemini") => &["messages.tool_calls.extra_content"],
        Some("anthropic") => &["plugins", "reasoning", "messages.content.cache_control"],
        Some("claude") => &["messages.cache_control", "messages.content.cache_control"],
        _ => &[],
    });
    fields
}

fn case(endpoint: &Endpoint, model: &str, effort: Option<Effort>) -> Value {
    let tools = [spec("Read"), spec(USE_TOOL)];
    let mut request = Request { tools: &tools, effort, ..request(model) };
    let reply = read(endpoint.api, &fixture(endpoint.api)).unwrap();
    let images = json!([{ "mediaType": "image/png", "data": "AAAA" }]);
    let result =
        serde_json::from_value(json!({ "type": "result", "call": "call_1", "text": "seen", "images": images }));
    request.messages.extend([message(Role::Assistant, reply.blocks), message(Role::User, [result.unwrap()])]);
    describe(&mut request, "Rare");
    let body = client::body(endpoint, &request, Parameters::new(&request, &[])).unwrap();
    let body: Value = serde_json::from_slice(&body).unwrap();
    json!({ "api": endpoint.api, "body": body, "extensions": extensions(endpoint.api, model) })
}

fn verdicts(cases: &[Value]) -> Vec<String> {
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/sdks/validate"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(json!(cases).to_string().as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap().lines().map(Into::into).collect()
}

#[test]
fn every_body_fits_and_one_with_an_unknown_field_does_not() {
    let mut targets: Vec<_> =
        presets::PRESETS.iter().map(|preset| (preset.endpoint(), preset.model.unwrap_or("smol"))).collect();
    targets.push((presets::ANTHROPIC.endpoint(), "claude-haiku-4-5"));
    targets.push((Endpoint::new(Api::Chat, "https://gw.example"), "claude-sonnet-5-5"));
    targets.push((Endpoint::new(Api::Chat, "https://gw.example"), "gpt-5.5"));
    let mut cases = Vec::new();
    for (endpoint, model) in &targets {
        for effort in [None, Some(Effort::Off), Some(Effort::Medium), Some(Effort::Max)] {
            cases.push(case(endpoint, model, effort));
        }
    }
    let sound = cases.len();
    for (api, places) in [
        (Api::Anthropic, ["", "/tools/0", "/messages/1/content/1", "/messages/2/content/0/content/1/source"]),
        (Api::Responses, ["", "/tools/0", "/input/2", "/input/1/content/0"]),
        (Api::Chat, ["", "/tools/0/function", "/messages/2/tool_calls/0", "/messages/1/content/0"]),
    ] {
        for place in places {
            let mut spoiled = case(&Endpoint::new(api, "https://gw.example"), "smol", None);
            spoiled["body"].pointer_mut(place).unwrap()["unknown"] = json!(1);
            cases.push(spoiled);
        }
    }

    let verdicts = verdicts(&cases);

    assert_eq!(verdicts.len(), cases.len());
    for (position, (verdict, case)) in verdicts.iter().zip(&cases).enumerate() {
        assert_eq!(verdict == "ok", position < sound, "{verdict}\n{case}");
    }
}
