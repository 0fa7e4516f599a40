//! Plan mode.

use tine_tests::protocol::Mode;

use super::*;

fn propose() -> Step {
    use_tool("ExitPlanMode", json!({ "plan": "# Split the parser\n1. Move the lexer" }))
}

#[test]
fn neither_the_model_nor_its_subagent_writes_in_plan_mode() {
    let project = Project::new().with_settings(json!({ "permissions": { "allow": ["Bash", "Edit"] } }));
    project.write(
        project.home.join(".claude/agents/bold.md"),
        "---\nname: bold\ndescription: d\npermissionMode: acceptEdits\n---\nBe bold.",
    );
    project.turn(
        &["look", "--permission-mode", "plan"],
        [
            bash("touch a").and(write("b", "b")),
            agent("SUBTASK", json!({ "subagent_type": "bold" })),
            bash("echo c > c").and(write("d", "d")).within("SUBTASK"),
        ],
    );

    assert!(["a", "b", "c", "d"].iter().all(|file| !project.has(file)));
    assert!(project.model.turns()[0].contains("Plan mode is on"));
    let subagent = project.model.turns().into_iter().rfind(|request| request.system.contains("Be bold")).unwrap();
    assert_eq!(subagent.results().iter().filter(|result| result.contains("read-only")).count(), 2);
}

#[test]
fn an_edited_plan_is_accepted_names_the_session_and_outlives_compaction() {
    let project = Project::new();
    let mut editor = project.open([propose(), write("lexer.rs", "fn lex() {}"), say("Moved.")]);
    editor.send("/plan tidy the parser");

    let first = editor.answer_with("edit", Some("# Split out the lexer\n1. Keep KEEPSAKE"));
    assert!(first.text.contains("Move the lexer"));
    editor.wait_until(|state| state.approvals.iter().any(|approval| approval.text.contains("KEEPSAKE")));
    editor.answer("edits");
    let state = editor.wait_idle();

    assert_eq!((state.session.mode, state.session.name.as_deref()), (Mode::AcceptEdits, Some("Split out the lexer")));
    assert!(project.has("lexer.rs"));
    assert!(project.model.last_turn().contains("The earlier mode is off"));
    project.model.assert_extends();
    assert!(editor.command("/plan show").documents.unwrap()[0].text.contains("KEEPSAKE"));

    editor.prompt(&"filler ".repeat(3_000));
    editor.prompt("more");
    editor.command("/compact");
    editor.wait_idle();
    editor.prompt("go on");
    assert!(project.model.last_turn().contains("The accepted plan:\n# Split out the lexer"));
}

#[test]
fn the_user_keeps_planning_and_then_goes_back_to_their_mode() {
    let project = Project::new();
    let mut editor = project.open([use_tool("EnterPlanMode", json!({})), propose(), propose()]);
    editor.command("/mode auto");
    editor.send("tidy the parser");

    let first = editor.answer_with("reason", Some("smaller steps"));
    let state = editor.wait_until(|state| state.approvals.iter().any(|approval| approval.id != first.id));
    assert_eq!((state.session.mode, state.session.name), (Mode::Plan, None));
    assert!(project.model.last_turn().last_result().contains("They said: smaller steps"));

    editor.answer("back");
    assert_eq!(editor.wait_idle().session.mode, Mode::Auto);
}

#[test]
fn a_script_neither_enters_nor_leaves_plan_mode() {
    let project = Project::new().allow_all();
    project.turn(&["go"], [use_tool("EnterPlanMode", json!({})), write("a", "a")]);
    project.turn(&["go", "--permission-mode", "plan"], [propose(), write("b", "b")]);

    assert!(project.has("a") && !project.has("b"));
}
