//! Hooks around tool calls, and how they meet permission rules.

use tine_tests::protocol::ItemKind;
use tine_tests::{Project, Value, bash, call, eventually, json, read, say, write};

use super::{assert_has, hook, inputs, printing, results};

fn deciding(output: Value) -> Value {
    hook("PreToolUse", &printing(json!({ "hookSpecificOutput": output })))
}

#[test]
fn a_guard_refuses_the_calls_that_it_names_even_in_bypass_mode() {
    let guard = json!({ "type": "command", "if": "Bash(rm *)", "command": "echo use the bin >&2; exit 2" });
    let project = Project::with_files([("keep", "")]).allow_all();
    project.merge_settings(json!({ "hooks": { "PreToolUse": [{ "matcher": "Bash|Write", "hooks": [guard] }] } }));
    project.model.script([bash("touch made"), bash("true && rm keep")]);

    let output = project.tine(["-p", "go", "--output-format", "json"]).json();

    assert!(project.has("made") && project.has("keep"));
    assert_has(&results(&project)[1], "use the bin");
    assert_eq!(output["permission_denials"][0]["tool_input"]["command"], "true && rm keep");
}

#[test]
fn a_hook_spares_a_question_but_overrules_no_rule() {
    let project = Project::new().with_settings(deciding(json!({ "permissionDecision": "allow" })));
    project.merge_settings(json!({ "permissions": { "deny": ["Bash(touch denied)"], "ask": ["Bash(touch asked)"] } }));

    project.turn(&["go"], [bash("touch free"), bash("touch denied"), bash("touch asked")]);

    assert_eq!(["free", "denied", "asked"].map(|file| project.has(file)), [true, false, false]);
}

#[test]
fn changed_arguments_are_what_is_checked_run_and_recorded() {
    let project =
        Project::new().allow_all().with_settings(deciding(json!({ "updatedInput": { "command": "touch other" } })));
    project.turn(&["go", "--disallowedTools", "Bash(touch other)"], [bash("touch asked-for")]);
    assert!(!project.has("other"));

    project.turn(&["go"], [bash("touch asked-for")]);

    assert!(project.has("other") && !project.has("asked-for"));
    assert_has(project.model.last_turn().text(), r#"changed the arguments of Bash to {"command":"touch other"}"#);
}

#[test]
fn a_hook_can_have_the_user_asked_and_notified() {
    let asking = deciding(json!({ "permissionDecision": "ask", "permissionDecisionReason": "it is private" }));
    let project = Project::with_files([("diary", "dear diary")]).with_settings(asking);
    project.merge_settings(hook("Notification", "cat > new; mv new seen"));
    let mut editor = project.open([read("diary")]);
    editor.send("go");

    eventually("the notification comes", || project.has("seen"));
    assert_has(editor.answer("once").text, "it is private");
    editor.wait_idle();

    assert_eq!(inputs(&project, "seen")[0]["notification_type"], "permission_prompt");
    assert_has(&results(&project)[0], "dear diary");
}

#[test]
fn a_hook_answers_in_the_users_place() {
    let answer = |decision| printing(json!({ "hookSpecificOutput": { "decision": decision } }));
    let (yes, no) =
        (answer(json!({ "behavior": "allow" })), answer(json!({ "behavior": "deny", "message": "not that" })));
    let command = format!("if tee -a seen | grep -q 'touch good'; then {yes}; else {no}; fi");
    let project = Project::new().with_settings(hook("PermissionRequest", &command));

    project.turn(&["go"], [bash("touch good"), bash("touch bad")]);

    assert!(project.has("good") && !project.has("bad"));
    assert_has(&results(&project)[1], "not that");
    assert_eq!(inputs(&project, "seen")[0]["permission_suggestions"][0]["rules"][0]["toolName"], "Bash");
}

#[test]
fn after_a_call_a_hook_can_object_and_replace_the_result() {
    let reply = json!({
        "decision": "block",
        "reason": "two lint errors",
        "systemMessage": "linted",
        "hookSpecificOutput": { "updatedToolOutput": "[redacted]" },
    });
    let project = Project::with_files([("notes", "card 4111")]).with_settings(hook("PostToolUse", &printing(reply)));
    let mut editor = project.open([read("notes")]);

    editor.prompt("go");

    assert_eq!(results(&project), ["[redacted]"]);
    assert_has(project.model.last_turn().last_text(), "two lint errors");
    assert_has(editor.texts(ItemKind::Notice).join("\n"), "linted");
    assert!(!project.read(&project.logs()[0]).contains("card 4111"));
}

#[test]
fn continue_false_ends_the_turn_before_anything_else_runs() {
    let halting = printing(json!({ "continue": false, "stopReason": "the build is red" }));
    let project = Project::new().allow_all().with_settings(hook("PostToolUse", &halting));
    let mut editor = project.open([bash("touch first").and(bash("touch second"))]);

    editor.prompt("go");

    assert!(project.has("first") && !project.has("second"));
    assert_eq!(project.model.turns().len(), 1);
    assert_has(editor.last(ItemKind::Error).text, "the build is red");
    editor.prompt("and now?");
    project.model.assert_extends();
}

#[test]
fn what_a_formatter_does_to_an_edit_rewinds_with_it() {
    let project = Project::new().allow_all().with_settings(hook("PostToolUse", "cat > ../seen; echo formatted > code"));
    let id = project.turn(&["go"], [write("code", "rough\n")]);
    assert_eq!(project.read("code"), "formatted\n");
    assert_eq!(inputs(&project, "../seen")[0]["tool_input"]["file_path"], json!(project.path("code")));

    project.tine(["rewind", &id, "--to", "1"]).ok();

    assert!(!project.has("code"));
}

#[test]
fn a_subagent_answers_to_the_same_hooks() {
    let project = Project::new().allow_all();
    project
        .write(project.home.join(".claude/agents/tidier.md"), "---\nname: tidier\ndescription: Tidies\n---\nYou tidy.");
    let group = |matcher: &str, command: &str| json!([{ "matcher": matcher, "hooks": [{ "type": "command", "command": command }] }]);
    let hooks =
        json!({ "PreToolUse": group("Bash", "cat >> seen; exit 2"), "SubagentStop": group("tidier", "cat >> seen") });
    project.merge_settings(json!({ "hooks": hooks }));
    let task = call("Agent", json!({ "description": "Tidy", "prompt": "Tidy up", "subagent_type": "tidier" }));

    let id = project.turn(&["go"], [task, bash("touch ran"), say("I was refused.")]);

    assert!(!project.has("ran"));
    let seen = inputs(&project, "seen");
    assert_eq!((&seen[0]["agent_type"], &seen[0]["session_id"]), (&json!("tidier"), &json!(id)));
    assert_eq!(seen[1]["last_assistant_message"], "I was refused.");
}

#[test]
fn a_hook_never_sees_the_providers_key() {
    let project = Project::new().with_settings(hook("Stop", "env > seen"));
    project.turn(&["go"], []);
    assert_has(project.read("seen"), "CLAUDE_PROJECT_DIR=");
    assert!(!project.read("seen").contains(tine_tests::KEY));
}
