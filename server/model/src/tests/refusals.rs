//! What servers' errors are taken to mean.

use serde_json::json;

use super::request;
use crate::concessions::{Concession, Parameters};
use crate::failure::{Attempt, Failure, Fault, Remedy};
use crate::retry::{Advice, Patience};
use crate::transport::Transport;
use crate::{Api, Block, Endpoint, ErrorKind, Image, Thinking};

fn explain(blocks: Vec<Block>, fault: Fault) -> Failure {
    let transport = Transport::new(Endpoint::new(Api::Anthropic, "https://gw.example"), None);
    let mut request = request("some-model");
    request.messages[0].blocks.extend(blocks.into_iter().map(std::borrow::Cow::Owned));
    Attempt::new(&transport, &request, Parameters::new(&request, &[])).explain(fault)
}

fn status(status: u16, message: &str) -> Fault {
    Fault::Status { status, advice: Advice::default(), body: json!({ "error": { "message": message } }).to_string() }
}

fn patience(fault: Fault) -> Option<Patience> {
    if let Remedy::Retry { patience, .. } = explain(vec![], fault).remedy { Some(patience) } else { None }
}

#[test]
fn an_overflow_is_known_in_each_vendors_words() {
    for (message, limit, sent) in [
        ("prompt is too long: 210000 tokens > 200000 maximum", Some(200_000), Some(210_000)),
        ("input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000", Some(200_000), Some(190_000)),
        (
            "This model's maximum context length is 8192 tokens. However, your messages resulted in 9,001 tokens.",
            Some(8192),
            Some(9001),
        ),
        (
            "maximum context length is 8192 tokens. However, you requested 33000 tokens \
             (1000 in the messages, 32000 in the completion).",
            Some(8192),
            Some(1000),
        ),
        (
            "'max_tokens' is too large: 32000. This model's maximum context length is 8192 tokens \
             and your request has 900 input tokens",
            Some(8192),
            Some(900),
        ),
        ("Your request exceeded model token limit: 262144 (requested: 270000)", Some(262_144), Some(270_000)),
        (
            "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
            Some(1_048_576),
            Some(1_200_000),
        ),
        ("request (5021 tokens) exceeds the available context size (4096 tokens)", Some(4096), Some(5021)),
        ("Your input exceeds the context window of this model.", None, None),
        ("Prompt too long", None, None),
    ] {
        for code in [400, 500] {
            let failure = explain(vec![], status(code, message));
            assert_eq!(
                (failure.error.kind, failure.remedy),
                (ErrorKind::Overflow { limit, sent }, Remedy::None),
                "{message}"
            );
        }
    }
    let bytes = explain(vec![], status(413, "The body is over the limit of 1048576 bytes"));
    assert_eq!(bytes.error.kind, ErrorKind::TooLarge);
    let bytes = explain(vec![], status(400, "Request payload size exceeds the limit: 20971520 bytes."));
    assert_eq!(bytes.error.kind, ErrorKind::TooLarge);
}

#[test]
fn a_rate_limit_is_never_an_overflow() {
    assert_eq!(patience(status(429, "Too many tokens: reduce the context length")), Some(Patience::Busy));
    let failure = explain(vec![], status(413, "Request too large on tokens per minute: Limit 6000"));
    assert_eq!(failure.error.kind, ErrorKind::Other);
}

#[test]
fn a_request_over_the_whole_rate_limit_is_not_waited_for() {
    let over = |code, figures: &str| status(code, &format!("Too large on tokens per min (TPM): {figures}. Reduce it."));
    for code in [413, 429] {
        let failure = explain(vec![], over(code, "Limit 3000, Requested 90000"));
        assert_eq!((failure.error.kind, failure.remedy), (ErrorKind::Other, Remedy::None));
        assert!(failure.error.message.contains("waiting will not help"), "{}", failure.error);
        let failure = explain(vec![], over(code, "Limit 30000, Requested 40000"));
        assert_eq!(failure.remedy, Remedy::Concede(Concession::Credit(22_000)));
    }
    assert_eq!(patience(over(429, "Limit 30000, Used 29000, Requested 2000")), Some(Patience::Busy));
}

#[test]
fn an_output_cap_is_read_from_the_error() {
    for (message, cap) in [
        ("max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens for claude-x-20241022", 8192),
        ("max_tokens is too large: 32000. This model supports at most 16,384 completion tokens.", 16_384),
        ("Error code: 400 - Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192),
        ("Range of max_tokens should be [1,4096]", 4096),
        ("maxOutputTokens is 32000 but the supported range is from 1 (inclusive) to 8193 (exclusive)", 8192),
    ] {
        assert_eq!(explain(vec![], status(400, message)).remedy, Remedy::Concede(Concession::Output(cap)), "{message}");
    }
}

#[test]
fn images_and_thinking_are_blamed_only_if_they_were_sent() {
    let image = Block::Image(Image { media_type: "image/png".into(), data: "AAAA".into() });
    let thinking = Block::Thinking(Thinking { text: String::new(), opaque: crate::wire::opaque("signature", "s") });
    for (block, message, kind) in [
        (&image, "messages.0.content.1.image.source: image exceeds 5 MB maximum", ErrorKind::ImageRefused),
        (&image, "unknown variant `image_url`, expected `text`", ErrorKind::ImageRefused),
        (&thinking, "The block is bound to a different conversation", ErrorKind::ThinkingRefused),
        (&thinking, "The encrypted content could not be verified", ErrorKind::ThinkingRefused),
    ] {
        assert_eq!(explain(vec![block.clone()], status(400, message)).error.kind, kind);
        assert_eq!(explain(vec![], status(400, message)).error.kind, ErrorKind::Rejected);
    }
}

#[test]
fn only_passing_faults_are_tried_again() {
    let reported = |kind: &str| {
        Fault::Reported(json!({ "type": "error", "error": { "type": kind, "message": "No" } }).to_string())
    };
    let advised = |status, should, seconds: Option<u64>| Fault::Status {
        status,
        advice: Advice { should, after: seconds.map(std::time::Duration::from_secs) },
        body: String::new(),
    };
    assert_eq!(patience(reported("overloaded_error")), Some(Patience::Busy));
    assert_eq!(patience(reported("api_error")), Some(Patience::Usual));
    assert_eq!(patience(reported("invalid_request_error")), None);
    for lasting in ["insufficient_quota", "bio_policy", "data_residency_mismatch"] {
        assert_eq!(patience(reported(lasting)), None, "{lasting}");
    }
    assert_eq!(patience(status(429, "workspace_spend_limit_reached")), None);
    assert_eq!(patience(advised(408, None, None)), Some(Patience::Usual));
    assert_eq!(patience(advised(400, Some(true), None)), Some(Patience::Usual));
    assert_eq!(patience(advised(529, Some(false), None)), None);
    assert_eq!(patience(advised(429, None, Some(3600))), None);
}

#[test]
fn a_wait_is_read_in_each_of_its_forms() {
    let after = |name: &'static str, value: &str| {
        let headers = [(name.parse().unwrap(), value.parse().unwrap())].into_iter().collect();
        Advice::of(&headers).after.map(|wait| wait.as_millis())
    };
    assert_eq!(after("retry-after-ms", "1500"), Some(1500));
    assert_eq!(after("retry-after", "2"), Some(2000));
    assert!(after("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT").is_some());
    for nonsense in ["-1", "NaN", "1e400", "soon"] {
        assert_eq!(after("retry-after", nonsense), None);
    }
}

#[test]
fn each_message_names_the_cause_and_the_next_step() {
    let gemini = json!([{ "error": { "code": 400, "message": "API key not valid" } }]).to_string();
    for (fault, expected) in [
        (status(401, "missing key"), "gw.example answered 401: missing key. No key was sent. Run `tine login`"),
        (Fault::Status { status: 400, advice: Advice::default(), body: gemini }, "not valid. No key was sent."),
        (status(404, "model: some-model"), "It has no model \"some-model\" for this key. Choose another"),
        (status(404, "Not found"), "https://gw.example/v1/messages answered 404: Not found. Check the base URL"),
        (status(402, "Pay\n\u{1b}[31mup"), "402: Pay [31mup. Waiting will not help: add credit"),
        (Fault::NotEvents("<!doctype html><p>Hi".into()), "answered with a web page, not an API. Check the base URL"),
        (Fault::NotEvents(r#"{"content":[]}"#.into()), "The server must support streaming."),
        (Fault::NotEvents(r#"{"code":404,"msg":"NOT_FOUND"}"#.into()), "NOT_FOUND. Check the base URL"),
    ] {
        let message = explain(vec![], fault).error.message;
        assert!(message.contains(expected), "{message}");
    }
}
