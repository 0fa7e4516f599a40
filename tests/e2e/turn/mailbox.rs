//! What one session does cannot hold up another, and what a client is told is complete and in order.

use std::fs::File;

use tine_tests::protocol::{ItemKind, ItemState, Status};
use tine_tests::*;

#[test]
fn a_locked_log_holds_up_only_its_own_session() {
    let project = Project::new();
    let stuck = project.turn(&["first"], []);
    let log = File::open(&project.logs()[0]).unwrap();
    let mut editor = project.open([say("Never said.").gate("held")]);
    editor.send("wait");
    project.model.wait_at("held");
    let running = editor.id();
    editor.resume(&stuck);

    log.lock().unwrap();
    // More of them than the runtime has workers.
    let pending: Vec<_> = (0..4)
        .map(|number| editor.start("tine/prompt", editor.params(json!({ "text": format!("prompt {number}") }))))
        .collect();
    editor.switch_to(&running);
    assert_eq!(editor.cancel().status, Status::Idle);
    editor.prompt("this one still works");
    assert!(pending.iter().all(|prompt| !editor.is_answered(*prompt)));

    log.unlock().unwrap();
    for prompt in pending {
        editor.finish(prompt).unwrap();
    }
    editor.switch_to(&stuck.as_str().into());
    editor.wait_until(|state| state.status == Status::Idle && state.queue.is_empty());
    assert_eq!(editor.texts(ItemKind::Prompt), ["first", "prompt 0", "prompt 1", "prompt 2", "prompt 3"]);
}

#[test]
fn a_cancel_passes_the_jobs_that_wait_for_its_own_locked_log() {
    let project = Project::new().allow_all();
    let mut editor = project.open([bash("echo $$ > pid; sleep 600")]);
    editor.send("go");
    eventually("the command runs", || project.has("pid") && project.read("pid").ends_with('\n'));
    let command: u32 = project.read("pid").trim().parse().unwrap();
    let log = File::open(&project.logs()[0]).unwrap();

    log.lock().unwrap();
    let queued = editor.start("tine/prompt", editor.params(json!({ "text": "later" })));
    editor.request("tine/cancel", editor.params(json!({})));
    eventually("the command is gone", || !is_running(command));

    log.unlock().unwrap();
    editor.finish(queued).unwrap();
    let state = editor.wait_until(|state| state.status == Status::Idle && !state.queue.is_empty());
    assert!(state.queue[0].held.is_some());
    assert_eq!(editor.last(ItemKind::Tool).state, ItemState::Interrupted);
}

#[test]
fn snapshots_in_mid_stream_come_before_the_updates_that_follow_them() {
    let project = Project::new();
    let answer = "word ".repeat(400);
    let mut editor = project.open([say(&answer).tokens_per_second(1000)]);
    editor.send("talk");
    // The test's editor fails on an update that overtakes its snapshot.
    while editor.open("tine/snapshot", editor.params(json!({}))).status != Status::Idle {}
    assert_eq!(editor.last(ItemKind::Answer).text, answer);
    assert!(editor.updates().iter().all(|update| update.reset.is_none()));
}

#[test]
fn an_item_has_its_tools_name_and_input() {
    let project = Project::new().allow_all();
    let through_use_tool = call("UseTool", json!({ "name": "CronList", "input": "{}" }));
    let mut editor = project.open([write("big.txt", "é".repeat(5_000)), through_use_tool]);
    editor.prompt("go");
    let calls: Vec<_> = editor.items(ItemKind::Tool).into_iter().map(|item| item.tool.unwrap()).collect();
    assert_eq!(calls[0].name, "Write");
    assert_eq!(calls[0].input, json!({ "file_path": "big.txt", "content": "é".repeat(1_000) + "…" }));
    assert_eq!(calls[1].name, "CronList");
}

#[test]
fn a_script_that_is_terminated_reports_what_it_has_cost_even_if_its_log_is_locked() {
    let project =
        Project::new().allow_all().with_profile(Api::Anthropic, json!({ "price": { "input": 3, "output": 15 } }));
    project.model.script([bash("true"), say("Never said.").gate("held")]);
    let mut tine = project.spawn(["-p", "go", "--output-format", "json"]);
    project.model.wait_at("held");
    let log = File::open(&project.logs()[0]).unwrap();
    log.lock().unwrap();
    tine.terminate();
    let result = tine.wait().json();
    assert_eq!(result["num_turns"], 1);
    assert!(result["total_cost_usd"].as_f64().unwrap() > 0.0, "{result}");
    assert!(result["usage"]["output_tokens"].as_u64().unwrap() > 0, "{result}");
}

#[test]
fn stream_json_gives_each_replys_own_reason_to_stop() {
    let project = Project::new().allow_all();
    project.model.script([bash("true"), say("Cut of").stopping(Stop::MaxTokens)]);
    let events = project.tine(["-p", "go", "--output-format", "stream-json"]).json_lines();
    let replies = events.iter().filter(|event| event["type"] == "assistant");
    let reasons: Vec<_> = replies.map(|event| event["message"]["stop_reason"].as_str().unwrap()).collect();
    assert_eq!(reasons, ["tool_use", "max_tokens"]);
}

#[test]
fn warnings_go_to_a_small_private_log() {
    let hook = json!([{ "hooks": [{ "type": "command", "command": "echo farewell >&2; exit 1" }] }]);
    let project = Project::new().with_settings(json!({ "hooks": { "SessionEnd": hook } }));
    let log = project.tine_home.join("tine.log");
    project.tine(["-p", "hi", "--no-session-persistence"]).ok();
    assert!(!log.exists());

    std::fs::write(&log, "x".repeat(300_000)).unwrap();
    project.tine(["-p", "hi"]).ok();
    let text = std::fs::read_to_string(&log).unwrap();
    assert!(text.contains("farewell") && text.len() < 1_000, "{text}");
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&log.metadata().unwrap()) & 0o777, 0o600);
}
