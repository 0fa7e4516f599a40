//! A tool that `UseTool` has described is loaded natively where the API can, and is text elsewhere.

use serde_json::{Value, json};

use super::{message, request};
use crate::concessions::{Concession, Parameters};
use crate::deferred::USE_TOOL;
use crate::failure::{Attempt, Fault, Remedy};
use crate::retry::Advice;
use crate::transport::Transport;
use crate::{Api, Block, Endpoint, Request, Role, ToolSpec, client, presets};

pub fn spec(name: &str) -> ToolSpec {
    ToolSpec { name: name.into(), description: "Does it.".into(), schema: json!({ "type": "object" }) }
}

/// Adds a call of `UseTool` and its result.
pub fn exchange(request: &mut Request<'_>, input: Value, result: &str) {
    let id = format!("call_{}", request.messages.len());
    let block = |json| serde_json::from_value::<Block>(json).unwrap();
    let call = block(json!({ "type": "call", "id": id, "name": USE_TOOL, "input": input }));
    let result = block(json!({ "type": "result", "call": id, "text": result }));
    request.messages.extend([message(Role::Assistant, [call]), message(Role::User, [result])]);
}

pub fn describe(request: &mut Request<'_>, name: &str) {
    exchange(request, json!({ "name": name }), &json!(spec(name)).to_string());
}

fn body(endpoint: &Endpoint, request: &Request<'_>, concessions: &[Concession]) -> Value {
    serde_json::from_slice(&client::body(endpoint, request, Parameters::new(request, concessions)).unwrap()).unwrap()
}

fn extends(later: &Value, earlier: &Value) -> bool {
    later.as_array().unwrap().starts_with(earlier.as_array().unwrap())
}

#[test]
fn anthropic_gets_a_reference_and_a_deferred_definition() {
    let tools = [spec(USE_TOOL)];
    let mut request = Request { tools: &tools, cache_key: None, ..request("any") };
    let before = body(&presets::ANTHROPIC.endpoint(), &request, &[]);
    describe(&mut request, "Rare");

    let after = body(&presets::ANTHROPIC.endpoint(), &request, &[]);

    assert!(extends(&after["tools"], &before["tools"]) && extends(&after["messages"], &before["messages"]));
    assert_eq!(before["tools"][1]["defer_loading"], true);
    let rare = json!({ "name": "Rare", "description": "Does it.", "input_schema": { "type": "object" }, "defer_loading": true });
    assert_eq!(after["tools"][2], rare);
    assert_eq!(
        after["messages"][2]["content"][0]["content"],
        json!([{ "type": "tool_reference", "tool_name": "Rare" }])
    );
}

#[test]
fn openai_gets_the_tool_after_the_result() {
    let tools = [spec(USE_TOOL)];
    let mut request = Request { tools: &tools, ..request("any") };
    let before = body(&presets::OPENAI.endpoint(), &request, &[]);
    describe(&mut request, "Rare");

    let after = body(&presets::OPENAI.endpoint(), &request, &[]);

    assert!(after["tools"] == before["tools"] && extends(&after["input"], &before["input"]));
    assert_eq!([&after["input"][4]["type"], &after["input"][4]["tools"][0]["name"]], ["additional_tools", "Rare"]);
}

#[test]
fn only_a_whole_first_description_loads_a_tool() {
    let tools = [spec(USE_TOOL), spec("Read")];
    let mut request = Request { tools: &tools, ..request("any") };
    for name in ["Rare", "Rare", "Read"] {
        describe(&mut request, name);
    }
    exchange(&mut request, json!({ "name": "Stubbed" }), "[Old output removed.]");
    // What a tool returns never becomes a tool.
    exchange(&mut request, json!({ "name": "Echo", "input": "{}" }), &json!(spec("Echo")).to_string());

    let sent = body(&presets::ANTHROPIC.endpoint(), &request, &[]);

    let names: Vec<_> = sent["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, [USE_TOOL, "Read", "NeverLoaded", "Rare"]);
    assert_eq!(sent.to_string().matches("tool_reference").count(), 1);
}

#[test]
fn other_servers_and_one_that_refuses_get_the_definition_as_text() {
    let tools = [spec(USE_TOOL)];
    let mut request = Request { tools: &tools, ..request("any") };
    describe(&mut request, "Rare");
    for (preset, api, refusal) in [
        (presets::ANTHROPIC, Api::Anthropic, "tools.2.input_schema: does not support oneOf at the top level"),
        (presets::OPENAI, Api::Responses, "Invalid value: 'additional_tools'."),
    ] {
        let transport = Transport::new(preset.endpoint(), None);
        let fault = Fault::Status { status: 400, advice: Advice::default(), body: refusal.into() };
        let failure = Attempt::new(&transport, &request, Parameters::new(&request, &[])).explain(fault);
        assert_eq!(failure.remedy, Remedy::Concede(Concession::DeferredTools));

        let plain = body(&preset.endpoint(), &request, &[Concession::DeferredTools]);
        assert_eq!(plain, body(&Endpoint::new(api, "https://gw.example"), &request, &[]));
        assert_eq!(plain["tools"].as_array().unwrap().len(), 1);
        assert!(plain.to_string().contains(r#"{\"name\":\"Rare\",\"description\""#));
    }
}
