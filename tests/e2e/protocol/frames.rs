//! One bad frame costs that frame and no more.

use tine_tests::protocol::ItemKind;
use tine_tests::*;

use super::{INVALID_REQUEST, PARSE_ERROR};

#[track_caller]
fn assert_survives(send: impl Fn(&Editor), code: i64) {
    let project = Project::new();
    let mut editor = project.open([say("Still here.")]);

    send(&editor);

    let response = editor.wait_for_message(|message| message.get("error").is_some());
    assert_eq!(response["error"]["code"], code, "{response}");
    editor.prompt("hello");
    assert_eq!(editor.last(ItemKind::Answer).text, "Still here.");
}

#[test]
fn bad_json() {
    assert_survives(|editor| editor.send_frame(r#"{"jsonrpc":"2.0","id":"#), PARSE_ERROR);
}

#[test]
fn bad_utf8() {
    assert_survives(|editor| editor.send_frame(b"{\"jsonrpc\":\"2.0\",\"method\":\"\xff\"}"), PARSE_ERROR);
}

#[test]
fn deep_nesting() {
    assert_survives(|editor| editor.send_frame("[".repeat(100_000)), PARSE_ERROR);
}

#[test]
fn json_that_is_no_message() {
    assert_survives(|editor| editor.send_frame("[1, 2]"), INVALID_REQUEST);
}

#[test]
fn a_header_with_no_length() {
    assert_survives(|editor| editor.send_bytes("Content-Type: text/plain\r\n\r\n"), PARSE_ERROR);
}

#[test]
fn a_length_that_is_no_number() {
    assert_survives(|editor| editor.send_bytes("Content-Length: many\r\n\r\n{}"), PARSE_ERROR);
}

#[test]
fn a_frame_past_the_limit() {
    assert_survives(|editor| editor.send_frame(vec![b' '; (64 << 20) + 1]), PARSE_ERROR);
}

/// JavaScript writes such an escape when a string was cut inside an emoji.
#[test]
fn a_prompt_with_half_an_emoji_is_answered_under_its_id() {
    let project = Project::new();
    let mut editor = project.open([]);
    let params = editor.params(json!({ "text": "cut HALF" }));
    let request = json!({ "jsonrpc": "2.0", "id": "half", "method": "tine/prompt", "params": params });

    editor.send_frame(request.to_string().replace("HALF", r"\ud83d"));

    editor.wait_for_message(|message| message["id"] == "half");
    editor.wait_idle();
    editor.prompt("whole 😀");
    assert!(project.model.last_turn().contains("whole 😀"));
}

#[test]
fn a_frame_may_come_byte_by_byte_and_with_more_headers() {
    let project = Project::new();
    let editor = project.editor();
    let body = r#"{"jsonrpc":"2.0","id":"慢","method":"tine/list","params":{}}"#;
    let kind = "Content-Type: application/vscode-jsonrpc; charset=utf-8";

    for byte in format!("content-length: {}\r\n{kind}\r\n\r\n{body}", body.len()).bytes() {
        editor.send_bytes([byte]);
    }

    assert_eq!(editor.wait_for_message(|message| message["id"] == "慢")["result"]["sessions"], json!([]));
}

#[test]
fn a_command_can_neither_read_nor_write_the_channel() {
    let project = Project::new().allow_all();
    let mut editor = project.open([bash(r"cat; printf 'Content-Length: 2\r\n\r\n'; echo finished")]);

    editor.prompt("run it");

    assert!(project.model.last_turn().last_result().contains("finished"));
}
