//! `tine doctor --full` does a small job in a scratch folder, and leaves nothing behind.

use tine_tests::*;

use super::assert_has;

/// The replies of a model that does as it is told.
pub fn obedient() -> [Step; 5] {
    [read("README.md"), read("note.txt"), say("Read."), edit("note.txt", "Tuesday", "Friday"), say("Edited.")]
}

fn assert_left_nothing(project: &Project) {
    assert_eq!(project.logs(), [""; 0].map(std::path::PathBuf::from));
    assert_eq!(std::fs::read_dir(project.scratch.join("tmp")).unwrap().count(), 0);
    assert_eq!(project.read("note.txt"), "Mine, from Tuesday.");
}

fn project(api: Api) -> Project {
    let hooks = json!({ "UserPromptSubmit": [{ "hooks": [{ "type": "command", "command": "touch ~/hooked" }] }] });
    Project::with_files([("note.txt", "Mine, from Tuesday."), ("CLAUDE.md", "Private rule.")])
        .with_profile(api, json!({ "price": { "input": 10, "output": 50 } }))
        .with_settings(json!({ "hooks": hooks }))
}

#[test]
fn the_whole_story_passes_and_says_what_it_cost() {
    for api in Api::ALL {
        let project = project(api);
        project.model.script(obedient());

        let report = project.tine(["doctor", "--full"]).ok();

        for step in ["Read", "Resume and edit", "Rewind", "Go on"] {
            assert_has(&report, &format!("ok    {step}:"));
        }
        assert_has(&report, "cost: $0.0");
        assert!(report.ends_with("The job was done.\n") && !report.contains(KEY), "{report}");
        let last = project.model.last_turn();
        assert!(last.contains("Read.") && !last.contains("Edited.") && !last.contains("Private rule."));
        assert_eq!(last.tool_names(), ["Read", "Edit"]);
        assert!(!project.home.join("hooked").exists());
        assert_left_nothing(&project);
    }
}

#[test]
fn the_step_that_fails_is_named_without_the_key() {
    let echo = http_error(401, &format!("The key {KEY} has expired."));
    for (good_replies, bad_reply, fault) in [
        (1, say("I would rather not."), "FAIL  Read:"),
        (3, say("Done, I promise."), "FAIL  Resume and edit:"),
        (3, echo, "has expired"),
    ] {
        let project = project(Api::Anthropic);
        project.model.script(obedient().into_iter().take(good_replies).chain([bad_reply]));

        let output = project.tine(["doctor", "--full"]);

        assert_eq!(output.code, Some(1), "{output}");
        assert_has(&output.stdout, fault);
        assert_has(&output.stdout, "cost: $0.0");
        assert!(!output.to_string().contains(KEY) && !output.stdout.contains("Rewind:"), "{output}");
        assert_left_nothing(&project);
    }
}

#[test]
fn it_works_with_a_key_from_the_environment_and_another_model() {
    let project = Project::new();
    project.model.script(obedient());
    assert_has(&project.tine(["doctor", "--full", "--model", "other"]).ok(), "cost: unknown");
    assert!(project.model.requests().iter().all(|request| request.model == "other"));
}

#[test]
fn an_interrupt_leaves_nothing_behind() {
    let project = project(Api::Chat);
    project.model.script([read("README.md"), read("note.txt").gate("slow")]);
    let mut doctor = project.spawn(["doctor", "--full"]);
    project.model.wait_at("slow");

    doctor.interrupt();

    assert_eq!(doctor.wait().code, Some(1));
    assert_left_nothing(&project);
}
