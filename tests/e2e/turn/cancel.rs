//! Stopping a turn, and killing Tine, at each stage.

use tine_tests::protocol::{ItemKind, ItemState, Status};
use tine_tests::*;

const FOREVER: &str = "sleep 600 & echo $! > child; echo started >> runs; wait";

fn child(project: &Project) -> u32 {
    eventually("the command has started", || project.has("runs"));
    project.read("child").trim().parse().unwrap()
}

#[test]
fn a_turn_can_be_stopped_or_killed_during_arguments_approval_and_execution() {
    for (api, kill) in Api::ALL.into_iter().flat_map(|api| [(api, false), (api, true)]) {
        let project = Project::new().with_api(api);
        let mut editor = project.open([]);
        let id = editor.id();
        for stage in ["arguments", "approval", "execution"] {
            let step = think("Hm.").say("Running it.").and(bash(FOREVER));
            project.model.script([if stage == "arguments" { step.stall_at("Bash") } else { step }]);
            editor.send(stage);
            let mut process = None;
            if stage == "arguments" {
                editor.wait_until(|state| state.items.last().is_some_and(|item| item.text.contains("it.")));
            } else if stage == "approval" {
                editor.approval();
            } else {
                editor.answer("once");
                process = Some(child(&project));
            }
            if kill {
                editor.kill();
                editor = project.editor();
                editor.resume(&id);
            } else {
                editor.cancel();
            }
            let state = editor.wait_idle();
            assert!(state.session.resume_turn.is_some() && state.approvals.is_empty());
            assert!(state.items.iter().all(|item| item.state != ItemState::Running), "{}", editor.describe());
            eventually("the command's child is gone", || !process.is_some_and(is_running));
        }
        editor.prompt("are you there?");
        assert_eq!(editor.last(ItemKind::Answer).text, "OK.");
        assert_eq!(project.read("runs"), "started\n");
        project.model.assert_extends();
    }
}

#[test]
fn a_stopped_answer_keeps_its_text_and_can_be_continued() {
    let project = Project::new();
    let mut editor = project.open([say("One two three").stall_at("three"), say("three.")]);
    editor.send("count");
    editor.wait_until(|state| state.items.last().is_some_and(|item| item.text.contains("two")));
    let stopped = editor.cancel();
    assert_eq!(editor.last(ItemKind::Answer).state, ItemState::Interrupted);

    editor.command(&stopped.session.resume_turn.unwrap().command);
    editor.wait_until(|state| state.status == Status::Idle && state.session.resume_turn.is_none());
    assert!(project.model.last_turn().contains("One two"));
}

#[test]
fn a_signal_ends_a_script_and_its_command() {
    let project = Project::new().allow_all();
    project.model.script([bash(FOREVER)]);
    let mut tine = project.spawn(["-p", "go", "--output-format", "json"]);
    let process = child(&project);
    tine.terminate();
    let output = tine.wait();
    assert_eq!((output.code, output.json()["is_error"].as_bool()), (Some(143), Some(true)));
    eventually("the command's child is gone", || !is_running(process));
    project.tine(["-p", "-c", "again"]).ok();
}

#[test]
fn a_refused_image_is_left_out_and_the_chat_goes_on() {
    let project = Project::new();
    project.model.configure(|options| options.refuse_images = true);
    let mut editor = project.open([]);
    let data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
    let image = serde_json::json!([{ "type": "image", "mediaType": "image/png", "data": data }]);
    editor.request("tine/prompt", editor.params(serde_json::json!({ "text": "look", "attachments": image })));
    editor.wait_until(|state| {
        state.status == Status::Idle && state.items.iter().any(|item| item.kind == ItemKind::Answer)
    });
    assert!(editor.last(ItemKind::Notice).text.contains("image"));

    editor.prompt("plain text");
    assert_eq!((project.model.last_turn().raw.matches(data).count(), editor.texts(ItemKind::Answer).len()), (0, 2));
}

#[test]
fn thinking_that_lost_its_signature_is_not_sent_and_whole_thinking_is() {
    let project = Project::new();
    let id = project.turn(&["one"], [think("Whole thought.").say("First.")]);
    let mut editor = project.editor();
    editor.resume(&id);
    project.model.script([think("Half thought.").say("Never.").stall_at("signature_delta")]);
    editor.send("two");
    editor.wait_until(|state| state.items.last().is_some_and(|item| item.text.contains("Half")));
    editor.kill();

    project.turn(&["three", "-r", &id], []);
    let sent = &project.model.last_turn().raw;
    assert!(sent.contains("Whole thought.") && !sent.contains("Half"));
}
