//! `/goal`.

use super::*;

/// The judge's request has no tools, so the scripted model takes it for a title's.
fn verdict(ok: bool, reason: &str) -> Step {
    title(format!("```json\n{}\n```", json!({ "ok": ok, "reason": reason }))).within("You judge")
}

fn judgments(project: &Project) -> Vec<std::sync::Arc<Request>> {
    project.model.requests().into_iter().filter(|request| request.system.starts_with("You judge")).collect()
}

#[test]
fn the_work_goes_on_until_the_goal_holds() {
    let project = priced();
    let steps = [
        say("Done, I think."),
        verdict(false, "No test ran."),
        bash("echo 12 passed"),
        say("Green."),
        verdict(true, "They pass."),
    ];
    project.model.script(steps.map(|step| step.input_tokens(1_000)));

    let result = project.tine(["-p", "/goal the user's tests pass", "--output-format", "json"]).json();

    assert_eq!((&result["result"], &result["total_cost_usd"]), (&json!("Green."), &json!(5.0)));
    assert!(project.model.turns()[0].contains("The goal:\nthe user's tests pass"));
    assert!(project.model.turns()[1].last_text().contains("No test ran."));
    assert!(judgments(&project)[1].contains("[Output]\n12 passed"));
    project.model.assert_extends();
    assert_eq!(project.tine(["-p", "/goal", "-c"]).ok(), "No goal is set.\n");
}

#[test]
fn a_goal_that_never_holds_ends_and_says_why() {
    for (goal, cause, rounds) in [
        ("/goal --rounds 2 pigs fly", "has had its 2 rounds", 2),
        ("/goal pigs fly", "used no tool for 3 rounds", 3),
        ("/goal --budget 0.01 pigs fly", "budget of $0.0100 is spent", 1),
    ] {
        let project = priced();
        project.model.script([verdict(false, "They walk.").repeat()]);

        let error = project.tine(["-p", goal]).fails(1);

        assert!(error.contains(cause), "{error}");
        assert_eq!(judgments(&project).len(), rounds);
        assert!(project.tine(["-p", "/goal", "-c"]).ok().contains("paused"));
    }
}

#[test]
fn a_judge_that_gives_no_verdict_pauses_the_goal() {
    let project = Project::new();
    assert!(project.tine(["-p", "/goal pigs fly"]).fails(1).contains("gave no verdict"));
    assert!(project.tine(["-p", "/goal --rounds many pigs fly"]).fails(2).contains("--rounds N"));
}

#[test]
fn a_stop_pauses_the_goal_until_it_is_resumed() {
    let project = Project::new();
    let mut editor = project.open([say("x").gate("never"), verdict(true, "Yes.")]);
    editor.send("/goal it builds");
    project.model.wait_at("never");
    editor.cancel();

    editor.prompt("something else");
    assert!(judgments(&project).is_empty() && project.model.last_turn().contains("No goal is in force"));

    let shown = editor.command("/goal");
    editor.act(&shown.actions.unwrap(), "resume");
    editor.wait_until(|state| state.items.iter().any(|item| item.text.starts_with("The goal holds")));
}

#[test]
fn a_live_goal_returns_on_resume_but_not_in_a_branch() {
    let project = Project::new();
    let mut editor = project.open([say("x").gate("never"), verdict(true, "Yes.")]);
    editor.send("/goal it builds");
    project.model.wait_at("never");
    let id = editor.id();
    editor.quit();

    project.turn(&["elsewhere", "-r", &id.0, "--fork-session"], []);
    assert!(judgments(&project).is_empty());

    let (mut first, mut second) = (project.editor(), project.editor());
    first.resume(&id);
    second.resume(&id);
    first.prompt("go on");
    second.wait_until(|state| state.items.iter().any(|item| item.text.starts_with("The goal holds")));
    assert_eq!(judgments(&project).len(), 1);
}
