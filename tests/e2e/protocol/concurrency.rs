//! Requests that overlap, overtake each other, or are given up.

use tine_tests::protocol::{ItemKind, Status};
use tine_tests::*;

use super::CANCELLED;

/// Opens a new session with enough in it to summarize, and asks for a summary that the model holds back.
fn start_compaction(project: &Project, editor: &mut Editor, gate: &str) -> Pending {
    project.model.script([say("Much to say. ".repeat(2000)), say("Little."), summary("It was said.").gate(gate)]);
    editor.new_session();
    editor.prompt("first");
    editor.prompt("second");
    let pending = editor.start("tine/compact", editor.params(json!({})));
    project.model.wait_at(gate);
    pending
}

#[test]
fn six_long_requests_do_not_hold_up_a_short_one() {
    let project = Project::new();
    let mut editor = project.editor();
    let gates = ["a", "b", "c", "d", "e", "f"];
    let long = gates.map(|gate| start_compaction(&project, &mut editor, gate));

    assert_eq!(editor.request("tine/list", json!({}))["sessions"].as_array().unwrap().len(), 6);

    assert!(!long.iter().any(|&pending| editor.is_answered(pending)));
    for (gate, pending) in gates.into_iter().zip(long) {
        project.model.release(gate);
        editor.finish(pending).unwrap();
    }
}

#[test]
fn a_cancelled_request_stops_its_work_and_changes_nothing() {
    let project = Project::new();
    let mut editor = project.editor();
    let pending = start_compaction(&project, &mut editor, "never");

    editor.notify("$/cancelRequest", json!({ "id": pending.0 }));

    assert_eq!(editor.finish(pending).unwrap_err().code, CANCELLED);
    editor.wait_idle();
    editor.prompt("third");
    assert!(editor.items(ItemKind::Compaction).is_empty());
    project.model.assert_extends();
}

#[test]
fn cancelling_its_progress_stops_a_request_too() {
    let project = Project::new();
    let mut editor = project.editor();
    let pending = start_compaction(&project, &mut editor, "never");
    let begun = editor.wait_for_message(|message| message["params"]["value"]["kind"] == "begin");

    editor.notify("window/workDoneProgress/cancel", json!({ "token": begun["params"]["token"] }));

    editor.finish(pending).unwrap_err();
    editor.wait_for_message(|message| message["params"]["value"]["kind"] == "end");
    assert!(editor.wait_idle().items.iter().all(|item| item.kind != ItemKind::Compaction));
}

#[test]
fn a_prompt_is_answered_before_its_turn_and_the_end_comes_after_the_text() {
    let project = Project::new();
    let mut editor = project.open([say("One two three.").stall_at("three").gate("rest")]);

    editor.send("count");

    let state = editor.wait_until(|state| state.items.iter().any(|item| item.text.trim() == "One two"));
    assert_eq!(state.status, Status::Running);
    project.model.release("rest");
    let state = editor.wait_until(|state| state.status == Status::Idle);
    assert_eq!(state.items.last().unwrap().text, "One two three.");
}

#[test]
fn prompts_sent_without_waiting_keep_their_order() {
    let project = Project::new();
    let editor = project.open([]);
    let texts: Vec<_> = (0..10).map(|number| format!("prompt {number}")).collect();

    let sent: Vec<_> =
        texts.iter().map(|text| editor.start("tine/prompt", editor.params(json!({ "text": text })))).collect();

    sent.into_iter().for_each(|pending| drop(editor.finish(pending).unwrap()));
    editor.catch_up();
    editor.wait_until(|state| state.status == Status::Idle && state.queue.is_empty());
    assert_eq!(editor.texts(ItemKind::Prompt), texts);
}

#[test]
fn updates_alone_give_the_same_session_as_a_snapshot() {
    for api in Api::ALL {
        let project = Project::with_files([("a.txt", "old\n")]).with_api(api).allow_all();
        let mut editor = project.open([]);
        for turn in 0..3 {
            let calls = think("Let me look.").say("Looking.").and(read("a.txt")).and(bash("echo out; false"));
            project.model.script([calls, write("a.txt", format!("{turn}\n")), say("All done, 世界.")]);
            editor.prompt("go");

            let (snapshot, copy) = (editor.catch_up(), editor.state());

            assert_eq!(copy.items, snapshot.items, "{api:?}");
            assert_eq!((copy.todos, copy.queue, copy.approvals), (snapshot.todos, snapshot.queue, snapshot.approvals));
        }
    }
}

#[test]
fn an_answer_that_comes_after_its_turn_was_cancelled_is_harmless() {
    let project = Project::with_files([("a.txt", "old")]).allow_all();
    let mut editor = project.open([read("a.txt"), edit("a.txt", "old", "new")]);
    editor.open_file("a.txt");
    editor.hold("workspace/applyEdit");
    editor.send("change it");
    let request = editor.wait_for_message(|message| message["method"] == "workspace/applyEdit");
    editor.cancel();

    editor.reply(&request, json!({ "applied": false }));
    editor.reply(&json!({ "id": 987_654 }), Value::Null);

    editor.prompt("still there?");
    assert_eq!(editor.last(ItemKind::Answer).text, DEFAULT_ANSWER);
    assert_eq!(project.read("a.txt"), "old");
}

#[test]
fn cancelling_a_turn_withdraws_its_approval() {
    let project = Project::new();
    let mut editor = project.open([bash("touch made")]);
    editor.send("make it");
    let approval = editor.approval();

    assert!(editor.cancel().approvals.is_empty());

    let late = editor.try_request("tine/answer", editor.params(json!({ "approvalId": approval.id, "choice": "once" })));
    editor.prompt("still there?");
    assert!(!project.has("made"), "{late:?}");
}

#[test]
fn a_stop_that_follows_a_command_at_once_stops_it() {
    let project = Project::new();
    let mut editor = project.open([say("Much to say. ".repeat(2000)), say("Little.")]);
    editor.prompt("first");
    editor.prompt("second");
    project.model.script([summary("Never said.").gate("never").repeat(), say("Never said.").gate("never").repeat()]);
    let typed = ["!sleep 600", "/compact", "/plan a wall"].map(|text| ("tine/prompt", json!({ "text": text })));
    let pressed = [("tine/command", json!({ "command": "/compact" })), ("tine/compact", json!({}))];

    for (method, params) in typed.into_iter().chain(pressed) {
        let pending = editor.start(method, editor.params(params));
        editor.request("tine/cancel", editor.params(json!({})));

        _ = editor.finish(pending);
        editor.catch_up();
        editor.wait_until(|state| state.status == Status::Idle);
    }
    assert!(editor.items(ItemKind::Compaction).is_empty());
}

#[test]
fn a_close_that_follows_a_snapshot_at_once_ends_the_updates() {
    let project = Project::new();
    let mut editor = project.open([]);
    editor.prompt("first");
    let id = editor.id().to_string();
    let snapshot = editor.start("tine/snapshot", editor.params(json!({})));
    editor.request("tine/close", editor.params(json!({})));
    editor.finish(snapshot).unwrap();

    project.turn(&["unheard", "-r", &id], []);

    // This reads the log, so any update would come before its answer.
    editor.request("tine/context", editor.params(json!({})));
    assert!(
        editor
            .messages()
            .iter()
            .all(|message| message["method"] != "tine/update" || !message.to_string().contains("unheard"))
    );
}
