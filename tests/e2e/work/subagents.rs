//! Subagents.

use tine_tests::protocol::Restore;

use super::*;

/// Writes a personal agent file, which needs no trust.
fn define(project: &Project, name: &str, header: &str) {
    let text = format!("---\r\nname: {name}\r\ndescription: Made for a test\r\n{header}\r\n---\r\nYou are {name}.\r\n");
    project.write(project.home.join(format!(".claude/agents/{name}.md")), text);
}

#[test]
fn only_the_report_enters_the_parent_and_the_transcript_has_the_rest() {
    let project = Project::with_files([("a.txt", "PRIVATE DETAIL")]);
    let mut editor = project.open([
        agent("SUBTASK", json!({ "subagent_type": "Explore" })),
        read("a.txt").and(bash("touch b")).and(write("c", "c")).within("SUBTASK"),
        say("It is in a.txt.").within("SUBTASK").gate("report"),
    ]);
    editor.send("find it");
    editor.wait_until(|state| {
        state.items.iter().any(|item| item.kind == ItemKind::Tool && item.text.contains("Read a.txt"))
    });
    project.model.release("report");
    editor.wait_idle();

    let request = project.model.last_turn();
    assert_eq!(request.last_result(), "It is in a.txt.");
    assert!(!request.contains("PRIVATE DETAIL") && !project.has("b") && !project.has("c"));
    let subagent = &project.model.turns()[1];
    assert!(!subagent.contains("find it") && !subagent.tool_names().contains(&"Write"));

    let id = editor.id();
    editor.quit();
    let mut editor = project.editor();
    editor.resume(id);
    let opened = editor.act(&editor.last(ItemKind::Tool).actions, "open");
    assert!(opened.documents.as_ref().unwrap()[0].text.contains("PRIVATE DETAIL"));
    let listed = editor.command("/agents");
    assert_eq!(editor.pick(&listed, "Do a part"), opened);
    assert_eq!(project.tine(["sessions", "list", "--all", "--json"]).json().as_array().unwrap().len(), 1);
}

#[test]
fn subagents_run_side_by_side_and_their_cost_counts() {
    let project = priced();
    project.model.script([
        agent("FIRST", json!({})).and(agent("SECOND", json!({}))).input_tokens(1_000),
        say("one").within("FIRST").gate("first").input_tokens(2_000),
        say("two").within("SECOND").gate("second").input_tokens(3_000),
        say("Both.").input_tokens(4_000),
    ]);
    let mut run = project.spawn(["-p", "go", "--output-format", "json"]);
    ["first", "second"].iter().for_each(|gate| project.model.wait_at(gate));
    ["first", "second"].iter().for_each(|gate| project.model.release(gate));

    assert_eq!(run.wait().json()["total_cost_usd"], 10.0);
    assert_eq!(project.model.last_turn().results(), ["one", "two"]);
}

#[test]
fn a_subagent_asks_through_its_parent_and_its_changes_rewind() {
    let project = Project::with_files([("a.txt", "before")]);
    define(&project, "bold", "permissionMode: bypassPermissions");
    let mut editor = project
        .open([agent("SUBTASK", json!({ "subagent_type": "bold" })), bash("echo after > a.txt").within("SUBTASK")]);
    editor.send("change it");

    assert!(editor.answer("once").title.starts_with("Subagent"));
    editor.wait_idle();
    assert_eq!(project.read("a.txt"), "after\n");
    editor.rewind_to(1, Restore::Code);
    assert_eq!(project.read("a.txt"), "before");
}

#[test]
fn an_agent_file_sets_the_prompt_tools_model_and_skills() {
    let project = Project::new().allow_all().with_env("ANTHROPIC_DEFAULT_HAIKU_MODEL", "little");
    define(&project, "tester", "tools: Read, Bash\r\ndisallowedTools: Bash(rm *)\r\nmodel: haiku\r\nskills: style");
    project.write(".claude/skills/style/SKILL.md", "---\ndescription: Style\n---\nIndent with TABS.");
    project.write("kept", "");
    project.turn(
        &["go"],
        [
            agent("SUBTASK", json!({ "subagent_type": "tester" })),
            write("a", "a").and(bash("rm kept")).and(bash("touch b")).within("SUBTASK"),
        ],
    );

    let turns = project.model.turns();
    assert!(turns[0].contains("- tester: Made for a test"));
    assert!(turns[1].system.starts_with("You are tester.") && turns[1].contains("Indent with TABS."));
    assert_eq!((turns[1].tool_names(), &turns[1].json()["model"]), (vec!["Read", "Bash", "UseTool"], &json!("little")));
    assert!(!project.has("a") && project.has("kept") && project.has("b"));
}

#[test]
fn a_malformed_agent_file_is_named_and_the_turn_goes_on() {
    let project = Project::with_files([(".claude/agents/broken.md", "---\nname: [\n")]);
    project.model.script([agent("SUBTASK", json!({ "subagent_type": "broken" })), say("Fine.")]);
    let output = project.tine(["-p", "go"]);

    assert!(output.stderr.contains("broken.md"), "{}", output.stderr);
    assert_eq!(output.ok(), "Fine.\n");
    assert!(project.model.last_turn().last_result().contains("Use one of: general-purpose, Explore, Plan"));
}

#[test]
fn a_subagent_that_never_ends_is_stopped() {
    let project = Project::with_files([("a", "a")]);
    define(&project, "brief", "maxTurns: 3");
    project
        .turn(&["go"], [agent("SUBTASK", json!({ "subagent_type": "brief" })), read("a").within("SUBTASK").repeat()]);
    assert!(project.model.last_turn().last_result().contains("limit of 3 requests"));

    project.turn(&["go"], [agent("SUBTASK", json!({}))]);
    assert!(project.model.last_turn().last_result().contains("limit of 200 requests"));
}

#[test]
fn subagents_nest_only_two_deep() {
    let project = Project::new();
    project.turn(
        &["go"],
        [
            agent("FIRST", json!({})),
            agent("SECOND", json!({})).within("FIRST"),
            agent("THIRD", json!({})).within("SECOND"),
        ],
    );

    let turns = project.model.turns();
    assert!(turns.iter().all(|request| !request.user_text().contains("THIRD")));
    assert!(turns[3].last_result().contains("cannot use Agent"));
}

#[test]
fn stopping_the_parent_stops_its_subagent() {
    let project = Project::new().allow_all();
    let mut editor =
        project.open([agent("SUBTASK", json!({})), bash("echo $$ > pid; exec sleep 600").within("SUBTASK")]);
    editor.send("go");
    let pid = super::background::pid(&project);

    editor.cancel();

    eventually("the command is gone", || !is_running(pid));
    editor.prompt("and now?");
    assert!(project.model.last_turn().last_result().contains("stopped by the user"));
}

#[test]
fn a_background_subagent_reports_after_the_turn_and_has_nobody_to_ask() {
    let project = Project::new();
    let mut editor = project.open([
        agent("SUBTASK", json!({ "run_in_background": true })),
        bash("touch a").within("SUBTASK").gate("work"),
        say("THE REPORT").within("SUBTASK"),
        say("Got it.").when("THE REPORT"),
    ]);
    editor.prompt("go");
    project.model.release("work");

    wait_for_answer(&editor, "Got it.");
    assert!(!project.has("a"));
    assert!(project.model.turns().iter().any(|request| request.contains("Nobody is there to approve")));
}

#[test]
fn a_background_subagents_changes_rewind() {
    let project = Project::with_files([("a.txt", "before")]).allow_all();
    let mut editor = project.open([
        agent("SUBTASK", json!({ "run_in_background": true })),
        bash("echo after > a.txt").within("SUBTASK").gate("work"),
        say("Got it.").when("has ended"),
    ]);
    editor.prompt("go");
    project.model.release("work");
    wait_for_answer(&editor, "Got it.");
    assert_eq!(project.read("a.txt"), "after\n");

    editor.rewind_to(1, Restore::Code);
    assert_eq!(project.read("a.txt"), "before");
}

#[test]
fn a_script_waits_for_its_background_subagent() {
    let project = priced();
    project.model.script([
        agent("SUBTASK", json!({ "run_in_background": true })).input_tokens(1_000),
        say("THE REPORT").within("SUBTASK").gate("work").input_tokens(1_000),
        say("Waiting.").gate("waiting").input_tokens(1_000),
        say("Got it.").when("THE REPORT").input_tokens(1_000),
    ]);
    let mut run = project.spawn(["-p", "go", "--output-format", "json"]);
    project.model.wait_at("waiting");
    ["waiting", "work"].iter().for_each(|gate| project.model.release(gate));

    let result = run.wait().json();
    assert_eq!(
        (&result["result"], &result["num_turns"], &result["total_cost_usd"]),
        (&json!("Got it."), &json!(3), &json!(4.0))
    );
}

#[test]
fn the_model_stops_a_background_subagent() {
    let project = Project::new();
    project.model.respond(|request| {
        let id = request.results().last()?.strip_prefix("Started ")?.split(' ').next()?;
        Some(use_tool("TaskStop", json!({ "task_id": id })))
    });
    project.turn(
        &["go"],
        [agent("SUBTASK", json!({ "run_in_background": true })), say("x").within("SUBTASK").gate("never")],
    );

    assert!(project.model.last_turn().last_result().contains("(Do a part): stopped"));
}

#[test]
fn rewinding_its_call_stops_a_background_subagent() {
    let project = Project::new().allow_all();
    let mut editor = project.open([
        agent("SUBTASK", json!({ "run_in_background": true })),
        bash("echo $$ > pid; exec sleep 600").within("SUBTASK"),
    ]);
    editor.prompt("go");
    let pid = super::background::pid(&project);

    editor.rewind_to(1, Restore::Conversation);

    eventually("the command is gone", || !is_running(pid));
    editor.prompt("something else");
    assert!(!project.model.last_turn().contains("has ended"));
}

#[test]
fn a_denied_kind_does_not_run_however_it_is_spelled() {
    let project = Project::new().with_settings(json!({ "permissions": { "deny": ["Agent(general-purpose)"] } }));
    let spelled = |kind| agent("SUBTASK", json!({ "subagent_type": kind }));
    project.turn(&["go"], [spelled("").and(spelled("General-Purpose")).and(agent("SUBTASK", json!({})))]);

    assert_eq!(project.model.last_turn().results().iter().filter(|result| result.contains("denies")).count(), 3);
}

#[test]
fn one_reply_cannot_start_too_many_subagents() {
    let project = Project::new();
    let one = || agent("SUBTASK", json!({ "run_in_background": true }));
    let mut editor = project
        .open([(0..20).fold(one(), |step, _| step.and(one())), say("x").within("SUBTASK").gate("never").repeat()]);
    editor.prompt("go");

    let request = project.model.wait_for(|request| request.results().len() == 21);
    assert_eq!(request.results().iter().filter(|result| result.contains("20 subagents are running")).count(), 1);
}
