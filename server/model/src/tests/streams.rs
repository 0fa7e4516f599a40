//! Replies are assembled from streams, however those are split, cut or spoiled.

use bytes::Bytes;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{APIS, chunk, finish, fixture, sse};
use crate::draft::Draft;
use crate::events::{self, MAX_EVENT_BYTES};
use crate::failure::Fault;
use crate::{Api, Block, Event, Reply, Stop, Usage};

pub fn watch<'a>(
    api: Api,
    pieces: impl IntoIterator<Item = &'a [u8]>,
    on: &mut (dyn FnMut(Event<'_>) + Send),
) -> Result<Reply, Fault> {
    let pieces: Vec<_> = pieces.into_iter().map(|piece| Ok(Bytes::copy_from_slice(piece))).collect();
    let mut draft = Draft::new(on);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    runtime.block_on(events::read(api, futures::stream::iter(pieces), &mut draft))?;
    draft.finish(100)
}

fn read_pieces<'a>(api: Api, pieces: impl IntoIterator<Item = &'a [u8]>) -> Result<Reply, Fault> {
    watch(api, pieces, &mut |_| {})
}

pub fn read(api: Api, stream: &str) -> Result<Reply, Fault> {
    read_pieces(api, [stream.as_bytes()])
}

pub fn calls(fragments: Value, reason: &str) -> Reply {
    let chunks = fragments.as_array().unwrap().iter().map(|fragment| chunk(json!({ "tool_calls": [fragment] })));
    read(Api::Chat, &sse(chunks.chain([finish(reason)]).collect())).unwrap()
}

#[test]
fn each_api_gives_the_same_reply() {
    for api in APIS {
        let mut events = Vec::new();
        let reply = watch(api, [fixture(api).as_bytes()], &mut |event| events.push(format!("{event:?}"))).unwrap();
        assert_eq!(events, [r#"Thinking("Hmm.")"#, r#"Text("看一下")"#, r#"Text(" 🙂")"#]);
        assert_eq!(
            reply.blocks.iter().any(|block| matches!(block, Block::Thinking(t) if t.unsigned().is_some())),
            api == Api::Chat
        );
        assert_eq!((reply.thinking().as_str(), reply.text().as_str()), ("Hmm.", "看一下 🙂"));
        let [_, _, Block::Call(call)] = &reply.blocks[..] else { panic!("{reply:?}") };
        assert_eq!(json!(call), json!({ "id": "call_1", "name": "Read", "input": { "path": "é.txt" } }));
        assert_eq!(reply.usage, Some(Usage { input: 10, cache_read: 90, output: 7, ..Usage::default() }));
        assert_eq!(reply.stop, Stop::End);
    }
}

#[test]
fn line_ends_comments_and_a_byte_order_mark_change_nothing() {
    for api in APIS {
        let stream = fixture(api);
        let dressed = format!("\u{feff}{}", stream.replace("\n\n", "\n\n: keep-alive\n\n").replace('\n', "\r\n"));
        let folded = stream.replace("data: {", "data:{\ndata: ");
        for variant in [dressed, folded] {
            assert_eq!(read_pieces(api, variant.as_bytes().chunks(1)).unwrap(), read(api, &stream).unwrap());
        }
    }
}

#[test]
fn a_stream_cut_at_any_byte_never_passes_for_a_shorter_reply() {
    for api in APIS {
        let stream = fixture(api);
        let whole = read(api, &stream).unwrap();
        for end in 0..stream.len() {
            match read_pieces(api, [&stream.as_bytes()[..end]]) {
                Ok(reply) => assert_eq!(reply.blocks, whole.blocks, "{api:?} cut at {end}"),
                Err(fault) => assert!(matches!(fault, Fault::Cut), "{api:?} cut at {end}: {fault:?}"),
            }
        }
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn splitting_changes_nothing(api in 0..3usize, sizes in prop::collection::vec(1..90usize, 1..20)) {
        let stream = fixture(APIS[api]);
        let mut rest = stream.as_bytes();
        let pieces = sizes.iter().cycle().map_while(|size| {
            rest.split_off(..rest.len().min(*size)).filter(|piece| !piece.is_empty())
        });
        prop_assert_eq!(read_pieces(APIS[api], pieces).unwrap(), read(APIS[api], &stream).unwrap());
    }

    #[test]
    fn events_in_any_order_give_a_fault_or_a_storable_reply(
        api in 0..3usize,
        picks in prop::collection::vec(any::<prop::sample::Index>(), 0..30),
    ) {
        let stream = fixture(APIS[api]);
        let events: Vec<_> = stream.split_inclusive("\n\n").collect();
        let shuffled = picks.iter().map(|pick| *pick.get(&events)).chain(events.last().copied());
        if let Ok(reply) = read(APIS[api], &shuffled.collect::<String>()) {
            let ids: std::collections::HashSet<_> = reply.calls().map(|call| &call.id).collect();
            prop_assert_eq!(ids.len(), reply.calls().count());
            prop_assert!(reply.calls().all(|call| !call.id.is_empty() && !call.name.is_empty()));
        }
    }

    #[test]
    fn noise_is_a_fault(api in 0..3usize, noise in prop::collection::vec(any::<u8>(), 0..200)) {
        prop_assert!(read_pieces(APIS[api], [b"data: ", &noise[..], b"\n\n"]).is_err());
    }
}

#[test]
fn a_stream_of_another_api_is_named_as_unreadable() {
    for (api, other) in [(Api::Anthropic, Api::Chat), (Api::Responses, Api::Chat), (Api::Chat, Api::Anthropic)] {
        assert!(matches!(read(api, &fixture(other)), Err(Fault::Malformed(_))), "{api:?}");
    }
}

#[test]
fn thinking_without_its_signature_is_shown_but_has_nothing_to_send_back() {
    let stream = fixture(Api::Anthropic).replace("signature_delta", "lost");
    let reply = read(Api::Anthropic, &stream).unwrap();
    assert_eq!(json!(reply.blocks[0]), json!({ "type": "thinking", "text": "Hmm." }));
}

#[test]
fn unusable_arguments_make_a_broken_call() {
    let deep = format!("{{\"a\":{}{}}}", "[".repeat(100), "]".repeat(100));
    for (arguments, reason, why) in [
        ("{\"path\": \"a", "tool_calls", "not valid JSON"),
        ("[1]", "tool_calls", "not a JSON object"),
        (&deep, "tool_calls", "levels deep"),
        ("{\"path\": \"a\"}", "length", "cut off"),
        ("", "length", "cut off"),
    ] {
        let call = |index, arguments| json!({ "index": index, "function": { "name": "Read", "arguments": arguments } });
        let reply = calls(json!([call(0, ""), call(1, arguments)]), reason);
        let [Block::Call(whole), Block::Call(broken)] = &reply.blocks[..] else { panic!("{reply:?}") };
        assert!(whole.broken.is_none() && broken.input.is_empty());
        assert!(broken.broken.as_ref().unwrap().contains(why), "{broken:?}");
        assert!(whole.id.len() == 9 && whole.id != broken.id);
    }
}

#[test]
fn calls_are_told_apart_in_every_servers_style() {
    let function = |name: &str, arguments: &str| json!({ "name": name, "arguments": arguments });
    let (a, b) = (function("A", "{\"n\":1}"), function("B", "{\"n\":2}"));
    for fragments in [
        json!([{ "id": "a", "function": a }, { "id": "b", "function": b }]),
        json!([{ "id": "", "function": a }, { "id": "", "function": b }]),
        json!([{ "index": 0, "id": "a", "function": a }, { "index": 0, "id": "b", "function": b }]),
        json!([{ "index": 0, "id": "same", "function": a }, { "index": 1, "id": "same", "function": b }]),
        json!([{ "function": { "name": "A", "arguments": { "n": 1 } } }, { "function": b }]),
        json!([
            { "index": 0, "id": "a", "function": function("A", "{\"n\"") },
            { "index": 1, "id": "b", "function": function("B", "{\"n\"") },
            { "index": 0, "id": "a", "function": function("A", ":1}") },
            { "index": 1, "id": "", "function": function("", ":2}") },
        ]),
    ] {
        let reply = calls(fragments.clone(), "stop");
        let seen: Vec<_> = reply.calls().map(|call| json!([call.name, call.input])).collect();
        assert_eq!(json!(seen), json!([["A", { "n": 1 }], ["B", { "n": 2 }]]), "{fragments}");
    }
}

#[test]
fn a_responses_server_may_leave_out_indexes_or_all_items() {
    let stream = fixture(Api::Responses);
    let whole = read(Api::Responses, &stream).unwrap();
    assert_eq!(read(Api::Responses, &stream.replace("output_index", "unused")).unwrap(), whole);
    let output = json!([{ "type": "message", "content": [{ "type": "output_text", "text": "Hi" }] }]);
    let only_end = sse(json!([{ "type": "response.completed", "response": { "output": output } }]));
    assert_eq!(read(Api::Responses, &only_end).unwrap().text(), "Hi");
}

#[test]
fn cache_hits_are_read_wherever_a_vendor_puts_them() {
    let usage = |extra: &str| json!({ "prompt_tokens": 100, "completion_tokens": 7, extra: 90 });
    for last in [
        json!({ "choices": [], "usage": usage("prompt_cache_hit_tokens") }),
        json!({ "choices": [{ "delta": {}, "usage": usage("cached_tokens") }] }),
    ] {
        let reply = read(Api::Chat, &sse(json!([chunk(json!({ "content": "Hi" })), finish("stop"), last]))).unwrap();
        assert_eq!(reply.usage, Some(Usage { input: 10, cache_read: 90, output: 7, ..Usage::default() }));
    }
}

#[test]
fn an_empty_reply_at_the_limit_is_an_overflow_unless_reasoning_used_it_up() {
    let ending = |reason, output: u64| {
        let usage = json!({ "usage": { "prompt_tokens": 5000, "completion_tokens": output } });
        read(Api::Chat, &sse(json!([finish(reason), usage, "[DONE]"])))
    };
    assert!(matches!(ending("length", 0), Err(Fault::WindowFull(Some(5000)))));
    assert!(matches!(ending("model_context_window_exceeded", 9), Err(Fault::WindowFull(_))));
    assert_eq!(ending("length", 100).unwrap().stop, Stop::Length);
}

#[test]
fn an_event_or_a_reply_without_end_is_refused() {
    let mebibyte = "x".repeat(1 << 20);
    let endless = std::iter::repeat_n(mebibyte.as_bytes(), (MAX_EVENT_BYTES >> 20) + 1);
    let fault = read_pieces(Api::Chat, [&b"data: "[..]].into_iter().chain(endless)).unwrap_err();
    assert!(matches!(&fault, Fault::TooLarge(what) if what.contains("event")), "{fault:?}");

    let event = sse(json!([chunk(json!({ "content": mebibyte }))]));
    let fault = read_pieces(Api::Chat, std::iter::repeat_n(event.as_bytes(), 17)).unwrap_err();
    assert!(matches!(&fault, Fault::TooLarge(what) if what.contains("reply")), "{fault:?}");
}

#[test]
fn a_signature_that_is_sent_twice_is_kept_once() {
    let stream = fixture(Api::Anthropic).replace(r#""signature":"""#, r#""signature":"sealed""#);
    assert_eq!(json!(read(Api::Anthropic, &stream).unwrap().blocks[0])["opaque"], json!({ "signature": "sealed" }));
}

#[test]
fn content_may_come_as_parts_with_thinking_among_them() {
    let text = |text: &str| json!({ "type": "text", "text": text });
    let thinking = |thought: &str| json!({ "type": "thinking", "thinking": [text(thought)] });
    let contents = [json!([thinking("Hm")]), json!([thinking("m."), text("Hel")]), json!("lo")];
    let events = contents.into_iter().map(|content| chunk(json!({ "content": content }))).chain([finish("stop")]);
    let reply = read(Api::Chat, &sse(events.collect())).unwrap();
    assert_eq!([reply.thinking(), reply.text()], ["Hmm.", "Hello"]);
}
