//! Hooks on prompts, turns, compactions and sessions.

use tine_tests::protocol::{ItemKind, Status};
use tine_tests::{Project, bash, eventually, is_running, json, say};

use super::{assert_has, hook, inputs, printing};

#[test]
fn each_event_gets_its_documented_input() {
    let project = Project::new().allow_all();
    let events = "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure Stop SessionEnd";
    events.split(' ').for_each(|event| project.merge_settings(hook(event, "cat >> \"$CLAUDE_PROJECT_DIR/seen\"")));

    let id = project.turn(&["go"], [bash("echo hi").with_id("first"), bash("exit 3"), say("Done.")]);

    let seen = inputs(&project, "seen");
    let names: Vec<_> = seen.iter().map(|input| input["hook_event_name"].as_str().unwrap()).collect();
    let order = "SessionStart UserPromptSubmit PreToolUse PostToolUse PreToolUse PostToolUseFailure Stop SessionEnd";
    assert_eq!(names.join(" "), order);
    for input in &seen {
        assert_eq!((&input["session_id"], &input["cwd"]), (&json!(id), &json!(project.folder)));
        assert_eq!(input["transcript_path"], json!(project.logs()[0]));
        assert_eq!(input["permission_mode"], "bypassPermissions");
    }
    assert_eq!((&seen[0]["source"], &seen[1]["prompt"]), (&json!("startup"), &json!("go")));
    assert_eq!((&seen[2]["tool_name"], &seen[2]["tool_use_id"]), (&json!("Bash"), &json!("first")));
    assert_eq!(seen[2]["tool_input"], json!({ "command": "echo hi" }));
    assert_eq!(seen[3]["tool_response"]["stdout"].as_str().unwrap().trim(), "hi");
    assert_has(seen[5]["error"].as_str().unwrap(), "3");
    assert_eq!((&seen[6]["last_assistant_message"], &seen[6]["stop_hook_active"]), (&json!("Done."), &json!(false)));
}

#[test]
fn what_hooks_add_is_stored_measured_and_resumed() {
    let project = Project::new().with_settings(hook("UserPromptSubmit", "echo ticket-42"));
    let start = json!({ "matcher": "startup", "hooks": [{ "type": "command", "command": "echo sprint-7" }] });
    project.merge_settings(json!({ "hooks": { "SessionStart": [start] } }));

    let id = project.turn(&["one"], []);
    project.turn(&["two", "-r", &id], []);

    let text = project.model.last_turn().text();
    assert_eq!((text.matches("sprint-7").count(), text.matches("ticket-42").count()), (1, 2));
    project.model.assert_extends();
    assert_has(project.tine(["context", &id, "--json"]).ok(), "SessionStart hook");
}

#[test]
fn session_start_says_how_the_session_began() {
    let project = Project::new().with_settings(hook("SessionStart", "cat >> seen"));
    let id = project.turn(&["one"], []);
    project.turn(&["two", "-r", &id], []);
    project.turn(&["three", "-r", &id, "--fork-session"], []);
    let mut editor = project.editor();
    editor.resume(&id);
    editor.prompt("four");
    editor.command("/clear");
    editor.prompt("five");

    let sources: Vec<_> = inputs(&project, "seen").iter().map(|input| input["source"].clone()).collect();
    assert_eq!(sources, ["startup", "resume", "fork", "resume", "clear"]);
}

#[test]
fn a_refused_prompt_is_neither_stored_nor_sent() {
    let project = Project::new()
        .with_settings(hook("UserPromptSubmit", "! grep -q hunter2 || { echo no passwords >&2; exit 2; }"));
    let id = project.turn(&["hello"], []);

    let output = project.tine(["-p", "it is hunter2", "-r", &id]);

    assert_eq!(output.code, Some(1));
    assert_has(output.stderr, "no passwords");
    assert_eq!(project.model.turns().len(), 1);
    assert!(!project.read(&project.logs()[0]).contains("it is hunter2"));
}

#[test]
fn a_stop_hook_keeps_the_turn_going_but_not_for_ever() {
    let project = Project::new().with_settings(hook("Stop", "cat >> seen; echo run the tests >&2; exit 2"));
    let mut editor = project.open([]);

    editor.prompt("go");

    assert_eq!(project.model.turns().len(), 9);
    assert_has(project.model.last_turn().last_text(), "run the tests");
    assert_eq!(inputs(&project, "seen")[1]["stop_hook_active"], true);
    assert_has(editor.last(ItemKind::Notice).text, "8 times");
    project.model.assert_extends();
}

#[test]
fn hooks_can_refuse_a_compaction_and_restore_context_after_one() {
    let project =
        Project::new().with_settings(hook("PreCompact", "cat >> seen; [ -e ready ] || { echo not yet >&2; exit 2; }"));
    project.merge_settings(hook("PostCompact", "cat >> seen"));
    let again = json!({ "matcher": "compact", "hooks": [{ "type": "command", "command": "echo use pnpm" }] });
    project.merge_settings(json!({ "hooks": { "SessionStart": [again] } }));
    let id = project.turn(&["one"], [say("A long answer. ".repeat(300))]);
    project.turn(&["two", "-r", &id], []);

    assert_has(project.tine(["-p", "/compact", "-r", &id]).stderr, "not yet");
    assert!(project.model.summaries().is_empty());
    project.write("ready", "");
    project.turn(&["/compact keep the API", "-r", &id], []);
    project.turn(&["three", "-r", &id], []);

    let seen = inputs(&project, "seen");
    assert_eq!((&seen[1]["trigger"], &seen[1]["custom_instructions"]), (&json!("manual"), &json!("keep the API")));
    assert_eq!(seen[2]["compact_summary"], tine_tests::DEFAULT_SUMMARY);
    assert_has(project.model.last_turn().text(), "use pnpm");
}

#[test]
fn a_hook_that_hangs_is_stopped_and_named_and_the_turn_goes_on() {
    let hanging = json!({ "type": "command", "command": "sleep 600", "timeout": 0.2 });
    let project =
        Project::new().allow_all().with_settings(json!({ "hooks": { "PreToolUse": [{ "hooks": [hanging] }] } }));
    let mut editor = project.open([bash("touch ran"), say("Done.")]);

    editor.prompt("go");

    assert!(project.has("ran"));
    assert_has(editor.last(ItemKind::Error).text, "PreToolUse hook `sleep 600` was stopped after 0.2 s");
}

#[test]
fn stopping_the_turn_kills_a_hook_that_hangs() {
    for event in ["SessionStart", "PreToolUse", "PostToolUse", "Stop"] {
        let command = "[ -e pid ] && exit; sleep 600 & echo $! > new; mv new pid; wait";
        let project = Project::new().allow_all().with_settings(hook(event, command));
        let mut editor = project.open([bash("true")]);
        editor.send("go");
        eventually("the hook runs", || project.has("pid"));
        editor.wait_until(|state| state.activity == format!("Running {event} hooks…"));

        assert_eq!(editor.cancel().status, Status::Idle);

        eventually("the hook is gone", || !is_running(project.read("pid").trim().parse().unwrap()));
        editor.prompt("again");
        assert_eq!(editor.last(ItemKind::Answer).text, "OK.", "after {event}");
    }
}

#[test]
fn an_async_hook_holds_nothing_up_and_is_heard_later() {
    let reply = printing(json!({ "hookSpecificOutput": { "additionalContext": "the build is green" } }));
    let slow = json!({ "type": "command", "async": true, "command": format!("until [ -e go ]; do sleep 0.02; done; {reply}") });
    let project = Project::new().with_settings(json!({ "hooks": { "Stop": [{ "hooks": [slow] }] } }));
    let mut editor = project.open([]);
    editor.prompt("one");

    project.write("go", "");

    eventually("the model hears of it", || {
        editor.prompt("again");
        project.model.last_turn().contains("the build is green")
    });
}

#[test]
fn the_hooks_command_lists_each_with_its_file() {
    let project = Project::new().with_settings(hook("Stop", "say done"));
    let listed = project.tine(["-p", "/hooks"]).ok();
    assert_has(&listed, "**Stop**: `say done` (at most 600 s)");
    assert_has(&listed, &project.tine_home.join("settings.json").display().to_string());
}
