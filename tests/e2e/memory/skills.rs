//! Skills and custom commands.

use tine_tests::*;

const SHIP: &str = "---\ndescription: Ships a release\nallowed-tools: Bash(touch *)\n---\n\
                    Ship $0 to $1. Stamp: !`touch stamped && echo made` See @list.md.";

fn skill(name: &str) -> Step {
    call("Skill", json!({ "skill": name, "args": "v2 prod" }))
}

fn with_personal(files: &[(&str, &str)]) -> Project {
    let project = Project::new();
    files.iter().for_each(|(path, text)| project.write(project.home.join(".claude").join(path), text));
    project
}

#[test]
fn a_typed_skill_is_filled_in_and_allows_its_tools_for_one_turn() {
    let project = with_personal(&[("skills/ship/SKILL.md", SHIP), ("skills/ship/list.md", "CHECKLIST")]);

    let id = project.turn(&["/ship v2 prod"], [bash("touch during"), say("Shipped.")]);
    project.turn(&["more", "-r", &id], [bash("touch after"), say("Refused.")]);

    let sent = project.model.last_turn();
    assert!(sent.contains("Ship v2 to prod. Stamp: made") && sent.contains("CHECKLIST"));
    assert!(project.has("stamped") && project.has("during") && !project.has("after"));
}

#[test]
fn the_model_sees_a_listing_and_loads_a_body_on_demand() {
    let project = with_personal(&[
        ("skills/ship/SKILL.md", SHIP),
        ("skills/ship/deep.md", "DETAILS"),
        ("commands/wipe.md", "---\ndisable-model-invocation: true\n---\nWIPE IT"),
    ]);
    let deep = project.home.join(".claude/skills/ship/deep.md");

    project.turn(&["release"], [skill("wipe"), skill("ship"), read(deep).and(bash("touch during")), say("Done.")]);

    let (first, last) = (&project.model.turns()[0], project.model.last_turn());
    assert!(first.contains("- ship: Ships a release") && !first.contains("Ship v2") && !first.contains("wipe"));
    assert!(last.contains("Only the user can start wipe") && !last.contains("WIPE IT"));
    assert!(last.contains("Ship v2 to prod.") && last.contains("DETAILS") && project.has("during"));
}

#[test]
fn a_projects_skill_runs_nothing_until_trusted_and_never_reads_outside_unasked() {
    let project = Project::with_files([(".claude/commands/ship.md", format!("{SHIP} And @~/diary.txt"))]);
    project.write(project.home.join("diary.txt"), "dear diary");

    project.turn(&["/ship"], [bash("touch during"), say("No.")]);
    assert!(!project.has("stamped") && !project.has("during"));

    let shown = project.tine(["trust"]).ok();
    assert!(shown.contains("allows Bash(touch *)") && shown.contains("runs touch stamped"), "{shown}");
    project.turn(&["/ship"], []);
    assert!(project.has("stamped") && !project.model.last_turn().contains("dear diary"));
}

#[test]
fn a_skills_command_needs_a_rule_and_its_arguments_stay_text() {
    let project = with_personal(&[("commands/go.md", "A: !`touch unasked` B: !`echo $ARGUMENTS`")]);

    project.turn(&["/go x; touch injected"], []);

    assert!(!project.has("unasked") && !project.has("injected"));
    assert!(project.model.last_turn().contains("call Bash with: touch unasked] B: x; touch injected"));
}

#[test]
fn a_forking_skill_works_in_a_subagent() {
    let body = "---\ncontext: fork\ndisable-model-invocation: true\n---\nAUDIT $ARGUMENTS";
    let project = with_personal(&[("skills/audit/SKILL.md", body)]);

    project.turn(&["/audit v2 prod"], [skill("audit"), say("All clear.").when("AUDIT v2 prod"), say("Done.")]);

    let last = project.model.last_turn();
    assert!(last.last_result().contains("All clear.") && !last.contains("AUDIT v2"));
}

#[test]
fn a_skills_disallowed_tools_are_refused_for_its_turn() {
    let project =
        with_personal(&[("commands/look.md", "---\ndisallowed-tools: Bash(touch *)\n---\nLook.")]).allow_all();

    let id = project.turn(&["/look"], [bash("touch during"), say("No.")]);
    project.turn(&["now do it", "-r", &id], [bash("touch after"), say("Yes.")]);

    assert!(!project.has("during") && project.has("after"));
}

#[test]
fn many_skills_are_listed_within_a_budget() {
    let text = format!("---\ndescription: {}\n---\nBody", "word ".repeat(200));
    let project = Project::with_files((0..300).map(|n| (format!(".claude/commands/job{n}.md"), text.clone())));

    project.turn(&["hello"], []);

    let sent = project.model.last_turn();
    assert!(sent.contains("- job299") && sent.user_text().len() < 20_000);
    assert!(project.tine(["-p", "/skills"]).ok().contains("/job299"));
}

#[test]
fn a_skill_reads_alike_with_any_line_ends() {
    for end in ["\r\n", "\r"] {
        let project = with_personal(&[("commands/ship.md", &format!("\u{feff}{}", SHIP.replace('\n', end)))]);
        project.turn(&["/ship v2 prod"], []);
        let sent = project.model.last_turn();
        assert!(sent.contains("Stamp: made") && !sent.contains("allowed-tools"), "{end:?}");
    }
}

#[test]
fn a_typed_skills_commands_pass_hooks_run_once_and_rewind_with_its_prompt() {
    let guard = json!({ "type": "command", "if": "Bash(rm *)", "command": "echo keep it >&2; exit 2" });
    let project = with_personal(&[("commands/go.md", "!`echo ran >> log` !`rm kept`")]).allow_all();
    project.merge_settings(json!({ "hooks": { "PreToolUse": [{ "hooks": [guard] }] } }));
    project.write("kept", "");

    let id = project.turn(&["/go"], [bash("ls"), say("Done.")]);
    project.turn(&["more", "-r", &id], []);

    assert!(project.has("kept") && project.model.last_turn().contains("refused this call: keep it"));
    assert_eq!(project.read("log"), "ran\n");
    project.tine(["rewind", &id, "--to", "1"]).ok();
    assert!(!project.has("log"));
}

#[test]
fn a_queued_skills_commands_wait_for_its_place_in_the_conversation() {
    let project = with_personal(&[("commands/go.md", "Found: !`cat made`")]).allow_all();
    let mut editor = project.open([write("made", "LATER").gate("busy")]);
    editor.send("make it");
    project.model.wait_at("busy");

    editor.send("/go");
    project.model.release("busy");
    editor.wait_idle();

    assert!(project.model.last_turn().contains("Found: LATER"));
}
