//! Replies that real providers and gateways are known to give, though no specification allows for them.

use std::time::Duration;

use serde_json::{Value, json};

use super::streams::{calls, read, watch};
use super::{APIS, chunk, finish, fixture, sse};
use crate::failure::Fault;
use crate::retry::wait_in;
use crate::{Api, Block, Event, Stop};

/// A Chat Completions stream with one character in each event.
fn spelled(text: &str, reason: &str) -> String {
    let letters = text.chars().map(|letter| chunk(json!({ "content": letter })));
    sse(letters.chain([finish(reason)]).collect())
}

#[test]
fn thinking_between_tags_is_never_shown_as_the_answer() {
    for (text, reason, thinking, answer) in [
        ("<think>Is 1 < 2?</think>\n\nYes.", "stop", "Is 1 < 2?", "Yes."),
        ("\n<thought>想</thought>好", "stop", "想", "好"),
        ("<thinking>Hm</thinking>Write <think> so.", "stop", "Hm", "Write <think> so."),
        ("<think>\n\n</think>\n\nYes.", "stop", "", "Yes."),
        ("<think>On and on </th", "length", "On and on </th", ""),
        ("Write <think>this</think>.", "stop", "", "Write <think>this</think>."),
        ("<thin", "stop", "", "<thin"),
        (" <b>Bold</b>", "stop", "", " <b>Bold</b>"),
    ] {
        let mut shown = String::new();
        let mut on = |event: Event<'_>| {
            if let Event::Text(piece) = event {
                shown.push_str(piece);
            }
        };
        let reply = watch(Api::Chat, [spelled(text, reason).as_bytes()], &mut on).unwrap();
        assert_eq!([reply.thinking(), reply.text(), shown], [thinking, answer, answer], "{text}");
    }
}

#[test]
fn an_answer_that_speaks_of_tags_is_kept_whole() {
    for text in [
        "Step 1: back up.\nThe output was:\n</think>\n\nStep 2: drop it.",
        "<think> opens it.",
        "<thinking>is the tag</thinking> you asked for",
        "It ends with </think>\nand no more.",
        "```\n</think>\n```",
    ] {
        let reply = read(Api::Chat, &spelled(text, "stop")).unwrap();
        assert_eq!([reply.thinking(), reply.text()], ["", text]);
    }
}

#[test]
fn unclosed_thinking_or_a_missing_call_voids_the_reply() {
    for (text, reason) in [
        ("<think>only thought", "stop"),
        ("\n<thought>\nHm.\n", "stop"),
        ("I will read it.", "tool_calls"),
        ("I will read it.", "stop: tool_use"),
    ] {
        assert!(matches!(read(Api::Chat, &spelled(text, reason)), Err(Fault::Unusable(_))), "{text}");
    }
    let before_call = read(Api::Chat, &fixture(Api::Chat).replace("看一下", "<think>看一下")).unwrap();
    assert_eq!((before_call.text().as_str(), before_call.calls().count()), ("", 1));
}

#[test]
fn a_reply_may_come_as_one_json_object() {
    let text = "long ".repeat(20_000);
    let usage = json!({ "input_tokens": 10, "output_tokens": 7 });
    let arguments = r#"{"n":1}"#;
    let anthropic = json!({ "stop_reason": "tool_use", "usage": usage, "content": [
        { "type": "text", "text": text }, { "type": "tool_use", "id": "a", "name": "A", "input": { "n": 1 } },
    ] });
    let responses = json!({ "status": "completed", "error": null, "usage": usage, "output": [
        { "type": "message", "content": [{ "type": "output_text", "text": text }] },
        { "type": "function_call", "call_id": "a", "name": "A", "arguments": arguments },
    ] });
    let chat = json!({ "usage": usage, "choices": [{ "finish_reason": "tool_calls", "message": {
        "content": text, "tool_calls": [{ "id": "a", "function": { "name": "A", "arguments": arguments } }],
    } }] });
    let blocks =
        json!([{ "type": "text", "text": text }, { "type": "call", "id": "a", "name": "A", "input": { "n": 1 } }]);
    for (api, body) in APIS.into_iter().zip([anthropic, responses, chat]) {
        let body = format!("\n{body:#}\n");
        let reply = watch(api, body.as_bytes().chunks(999), &mut |_| {}).unwrap();
        assert!(json!(reply.blocks) == blocks && reply.usage.unwrap().output == 7, "{api:?}");
        for other in [&body[..body.len() / 2], r#"{"error":{"message":"No"}}"#] {
            assert!(matches!(read(api, other), Err(Fault::NotEvents(_))), "{api:?}");
        }
    }
}

#[test]
fn tags_are_read_on_every_api() {
    for api in APIS {
        let reply = read(api, &fixture(api).replace("看一下", "<think>More.</think>看一下")).unwrap();
        assert_eq!([reply.thinking(), reply.text()], ["Hmm.\n\nMore.", "看一下 🙂"], "{api:?}");
    }
}

#[test]
fn a_whole_reply_needs_no_closing_event() {
    for (api, last, endings) in [
        (Api::Anthropic, "event: message_stop", &["", "data: [DONE]\n\n", "data: {\"type\":\"ping\"}\n\n"][..]),
        (Api::Responses, "event: response.completed", &["data: [DONE]\n\n"]),
        (Api::Chat, "data: [DONE]", &[""]),
    ] {
        let stream = fixture(api);
        let (start, _) = stream.split_once(last).unwrap();
        for ending in endings {
            assert_eq!(read(api, &format!("{start}{ending}")).unwrap().blocks, read(api, &stream).unwrap().blocks);
        }
    }
}

#[test]
fn arguments_that_come_twice_make_one_call() {
    let piece =
        |index: u8, text: &str| json!({ "index": index, "id": "a", "function": { "name": "A", "arguments": text } });
    for fragments in [
        json!([piece(0, "{\"n\""), piece(0, ":1}"), piece(0, "{\"n\": 1}")]),
        json!([piece(0, "{}"), piece(0, "{\"n\":1}")]),
        json!([piece(0, "{\"n\":1}"), piece(0, "{}")]),
        json!([piece(0, "{\"n\""), piece(0, ":1}"), piece(1, "{\"n\":1}")]),
        json!([piece(0, r#""{\"n\":1}""#)]),
    ] {
        let reply = calls(fragments.clone(), "tool_calls");
        assert_eq!(
            json!(reply.blocks),
            json!([{ "type": "call", "id": "a", "name": "A", "input": { "n": 1 } }]),
            "{fragments}"
        );
    }
    let reply = calls(json!([piece(0, "{\"n\":1}"), piece(0, "{\"n\":2}")]), "tool_calls");
    assert!(matches!(&reply.blocks[..], [Block::Call(call)] if call.broken.is_some()), "{reply:?}");
}

#[test]
fn a_malformed_call_voids_the_reply_wherever_that_is_said() {
    let malformed = "MALFORMED_FUNCTION_CALL";
    for choice in [
        json!({ "finish_reason": "function_call_filter: MALFORMED_FUNCTION_CALL" }),
        json!({ "finish_reason": "malformed_tool_use" }),
        json!({ "finish_reason": "UNEXPECTED_TOOL_CALL" }),
        json!({ "finish_reason": "error", "native_finish_reason": "STOP" }),
        json!({ "finish_reason": "stop", "native_finish_reason": malformed }),
        json!({ "finish_reason": "stop", "provider_specific_fields": { "native_finish_reason": malformed } }),
    ] {
        let stream = sse(json!([chunk(json!({ "content": "I will." })), { "choices": [choice] }, finish("stop")]));
        assert!(matches!(read(Api::Chat, &stream), Err(Fault::Abandoned(_))), "{choice}");
    }
}

#[test]
fn another_reason_is_a_fault_only_if_nothing_came() {
    for reason in ["tool_calls", "something_new"] {
        assert!(matches!(read(Api::Chat, &spelled("", reason)), Err(Fault::Abandoned(_))), "{reason}");
    }
    assert_eq!(read(Api::Chat, &spelled("Hi", "something_new")).unwrap().stop, Stop::End);
    assert_eq!(read(Api::Chat, &spelled("Hi", "content_filter: RECITATION")).unwrap().stop, Stop::Refusal);
    assert_eq!(read(Api::Chat, &spelled("Hi", "MAX_TOKENS")).unwrap().stop, Stop::Length);
}

#[test]
fn thinking_that_only_the_total_counts_is_output() {
    for (total, output) in [(507, 407), (107, 7), (0, 7), (197, 7)] {
        let usage = json!({ "prompt_tokens": 100, "cached_tokens": 90, "completion_tokens": 7, "total_tokens": total });
        let stream = sse(json!([chunk(json!({ "content": "Hi" })), finish("stop"), { "usage": usage }]));
        assert_eq!(read(Api::Chat, &stream).unwrap().usage.unwrap().output, output, "{total}");
    }
}

#[test]
fn signed_thinking_from_litellm_is_joined_block_by_block() {
    let piece = |text: &str, signature: &str| json!({ "type": "thinking", "thinking": text, "signature": signature });
    let redacted = json!({ "type": "redacted_thinking", "data": "x" });
    let pieces = [
        [piece("a", ""), piece("b", ""), piece("", "one")],
        [redacted.clone(), piece("c", ""), piece("c", "two")],
        [piece("", "three"), piece("never", ""), piece(" signed", "")],
    ];
    let events = pieces.iter().flatten().map(|piece| chunk(json!({ "thinking_blocks": [piece] })));
    let reply = read(Api::Chat, &sse(events.chain([finish("stop")]).collect::<Value>())).unwrap();
    let blocks = json!([piece("ab", "one"), redacted, piece("c", "two"), piece("", "three")]);
    assert_eq!(json!(reply.blocks[0])["opaque"]["thinking_blocks"], blocks);
}

#[test]
fn a_wait_is_read_from_the_body() {
    for (body, millis) in [
        (r#"[{"error":{"details":[{"@type":"google.rpc.RetryInfo","retryDelay": "34s"}]}}]"#, Some(34_000)),
        (r#"{"error":{"message":"Gemini: {\"retryDelay\": \"2.5s\"}"}}"#, Some(2500)),
        (r#"{"message":"Please retry in 34.25s.","retryDelay":"34s"}"#, Some(34_250)),
        ("Please try again in 6m0s. Visit the docs", Some(360_000)),
        ("Please try again in 20ms.", Some(20)),
        ("Please retry after 20 seconds.", Some(20_000)),
        ("Try again in 1 day", Some(86_400_000)),
        (r#"{"error":{"metadata":{"retry_after_seconds":7}}}"#, Some(7000)),
        (r#"{"retry_after": 1.5}"#, Some(1500)),
        ("Try again in a moment.", None),
        ("Try again after 2027-01-02 10:00", None),
        ("Retry in -5s", None),
    ] {
        assert_eq!(wait_in(body), millis.map(Duration::from_millis), "{body}");
    }
}
