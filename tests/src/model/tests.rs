//! Shows that the model refuses what it claims to, since every end-to-end test leans on that.

use std::io::{Read, Write};

use serde_json::{Value, json};

use super::*;

fn post(model: &Model, path: &str, body: &Value) -> String {
    let mut socket = TcpStream::connect(model.url().trim_start_matches("http://")).unwrap();
    let (headers, body) = (format!("authorization: Bearer {KEY}\r\nanthropic-version: 2023-06-01"), body.to_string());
    write!(socket, "POST {path} HTTP/1.1\r\n{headers}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
    socket.shutdown(std::net::Shutdown::Write).unwrap();
    let mut response = String::new();
    socket.read_to_string(&mut response).unwrap();
    response
}

fn anthropic(messages: Value) -> Value {
    let tools = json!([{ "name": "Bash", "input_schema": { "type": "object" } }]);
    json!({ "model": "m", "max_tokens": 99, "stream": true, "system": "Be brief.", "tools": tools, "messages": messages })
}

fn user(content: Value) -> Value {
    json!({ "role": "user", "content": content })
}

fn assistant(content: Value) -> Value {
    json!({ "role": "assistant", "content": content })
}

fn uses(id: &str) -> Value {
    assistant(json!([{ "type": "tool_use", "id": id, "name": "Bash", "input": {} }]))
}

fn answers(id: &str) -> Value {
    user(json!([{ "type": "tool_result", "tool_use_id": id, "content": "done" }]))
}

#[track_caller]
fn assert_refused(model: &Model, path: &str, body: &Value, why: &str) {
    let response = post(model, path, body);
    assert!(response.starts_with("HTTP/1.1 40") && response.contains(why), "{body}\n{response}");
    assert_eq!(model.take_refusals().len(), 1);
}

#[test]
fn refuses_unsound_history() {
    let (model, hi) = (Model::start(), user(json!("hi")));
    let marked = json!({ "type": "text", "text": "x", "cache_control": { "type": "ephemeral" } });
    let unsigned = assistant(json!([{ "type": "thinking", "thinking": "hm", "signature": "" }]));
    for (messages, why) in [
        (json!([hi, uses("a"), hi]), "without tool results"),
        (json!([hi, uses("a"), hi, answers("a")]), "without tool results"),
        (json!([hi, uses("a"), answers("a"), answers("a")]), "answers no call"),
        (json!([answers("a")]), "answers no call"),
        (json!([hi, uses("a.b"), answers("a.b")]), "not allowed"),
        (json!([hi, uses("a"), answers("a"), uses("a"), answers("a")]), "unique"),
        (json!([user(json!(" \n"))]), "non-whitespace"),
        (json!([user(json!([]))]), "non-empty"),
        (json!([hi, assistant(json!("so"))]), "end with a user message"),
        (json!([user(json!([marked, marked, marked, marked, marked]))]), "Found 5"),
        (json!([hi, unsigned, hi]), "signature"),
    ] {
        assert_refused(&model, "/v1/messages", &anthropic(messages), why);
    }
    let sound = anthropic(json!([hi, uses("a"), answers("a"), hi]));
    assert!(post(&model, "/v1/messages", &sound).contains("message_stop"));
    model.configure(|options| options.nine_character_ids = true);
    assert_refused(&model, "/v1/messages", &sound, "length of 9");
    model.configure(|options| options.key = "another".to_owned());
    assert_refused(&model, "/v1/messages", &sound, "authentication_error");
}

#[test]
fn refuses_unanswered_calls_on_the_openai_apis() {
    let (model, hi) = (Model::start(), user(json!("hi")));
    let call = json!({ "type": "function_call", "call_id": "a", "name": "Bash", "arguments": "{}" });
    let body = json!({ "model": "m", "stream": true, "input": [hi, call, hi] });
    assert_refused(&model, "/v1/responses", &body, "without tool results");
    let call = json!({ "role": "assistant", "tool_calls": [{ "id": "a", "function": { "name": "Bash", "arguments": "{}" } }] });
    let body = json!({ "model": "m", "stream": true, "messages": [hi, call, hi] });
    assert_refused(&model, "/v1/chat/completions", &body, "without tool results");
    model.configure(|options| options.require_reasoning_content = true);
    assert_refused(&model, "/v1/chat/completions", &body, "reasoning_content");
}

#[test]
fn thinking_is_bound_to_its_model_and_to_what_came_before() {
    let (model, mut messages) = (Model::start(), vec![user(json!("hi"))]);
    for text in ["one", "two", "three"] {
        model.script([think(text).say("so")]);
        let response = post(&model, "/v1/messages", &anthropic(json!(messages)));
        let signature = response.rsplit_once("\"signature\":\"").unwrap().1.split('"').next();
        let thinking = json!({ "type": "thinking", "thinking": text, "signature": signature });
        messages.extend([assistant(json!([thinking, { "type": "text", "text": "so" }])), user(json!("go on"))]);
    }
    let changed = |pointer: &str, value: Value| {
        let mut body = anthropic(json!(messages));
        *body.pointer_mut(pointer).unwrap() = value;
        body
    };
    assert!(post(&model, "/v1/messages", &changed("/messages/1/content", json!("so"))).contains("message_stop"));
    for (pointer, value, why) in [
        ("/messages/3/content", "so", "different conversation"),
        ("/messages/0/content", "hello", "different conversation"),
        ("/system", "Be long.", "different conversation"),
        ("/messages/1/content/0/thinking", "other", "text was changed"),
        ("/model", "other", "not this model's"),
    ] {
        assert_refused(&model, "/v1/messages", &changed(pointer, value.into()), why);
    }
    model.assert_finished();
}

#[test]
fn titles_summaries_and_conditions_leave_other_steps_alone() {
    let model = Model::start();
    model.script([say("first"), say("special").when("magic")]);
    let ask = |text: &str| post(&model, "/v1/messages", &anthropic(json!([user(text.into())])));
    let untooled = json!({ "model": "m", "stream": true, "messages": [user(json!("hi"))] });
    assert!(post(&model, "/v1/chat/completions", &untooled).contains("\"title\""));
    assert!(ask("<summary-request>").contains("summary"));
    assert!(ask("magic").contains("special"));
    assert!(ask("magic").contains("first"));
    assert!(ask("magic").contains(DEFAULT_ANSWER));
}

#[test]
fn a_cut_stream_ends_where_it_was_told_to() {
    let model = Model::start();
    model.script([think("hm").say("so").cut_at("signature_delta")]);
    let response = post(&model, "/v1/messages", &anthropic(json!([user(json!("hi"))])));
    assert!(response.contains("thinking_delta") && !response.contains("signature_delta"));
    assert!(!response.ends_with("0\r\n\r\n"));
}

#[test]
fn a_marked_prefix_is_read_from_the_cache() {
    let model = Model::start();
    let marked = |text| user(json!([{ "type": "text", "text": text, "cache_control": { "type": "ephemeral" } }]));
    post(&model, "/v1/messages", &anthropic(json!([marked("hi")])));
    post(&model, "/v1/messages", &anthropic(json!([user(json!("hi")), assistant(json!("so")), marked("more")])));
    let [first, second] = [0, 1].map(|index| model.turns()[index].usage);
    assert_eq!((first.cache_read, first.cache_write), (0, first.input));
    assert_eq!((second.cache_read, second.cache_write), (first.input, second.input - first.input));
    model.assert_extends();
}

#[test]
#[should_panic(expected = "the model refused requests")]
fn a_refusal_that_nobody_expected_fails_the_test() {
    post(&Model::start(), "/v1/messages", &anthropic(json!([])));
}
