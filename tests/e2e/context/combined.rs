//! Compaction together with forks, rewinds, restarts and another model.

use tine_tests::protocol::{ItemKind, Restore};
use tine_tests::*;

use super::{output, text, with_window};

fn compacted(project: &Project) -> String {
    let id = project.turn(&["first"], [say(text("OLD ANSWER", 2_000))]);
    project.turn(&["second", "-r", &id], [summary("THE GIST")]);
    project.tine(["-p", "/compact", "-r", &id]).ok();
    id
}

#[test]
fn a_fork_after_a_compaction_sends_what_its_parent_does() {
    let project = with_window(Api::ALL[0], 200_000);
    let id = compacted(&project);
    project.turn(&["next", "-r", &id, "--fork-session"], []);
    let forked = project.model.last_turn();

    project.turn(&["next", "-r", &id], []);

    assert_eq!(forked.text(), project.model.last_turn().text());
    assert!(forked.contains("THE GIST") && !forked.contains("OLD ANSWER"));
}

#[test]
fn a_change_of_model_and_a_compaction_both_outlast_a_restart() {
    let project = Project::new();
    let id = project.turn(&["first"], [say(text("OLD ANSWER", 2_000))]);
    project.turn(&["second", "-r", &id, "--model", "another-model"], [summary("THE GIST")]);
    project.tine(["-p", "/compact", "-r", &id]).ok();

    project.turn(&["next", "-r", &id], []);

    let request = project.model.last_turn();
    assert!(request.contains("THE GIST") && !request.contains("OLD ANSWER"));
    assert_eq!(request.json()["model"], "another-model");
}

/// Each reply has a batch of three calls and prose that no stub can shrink, so the cut falls among them.
fn long_turn(project: &Project) -> Editor {
    let batch = |n: usize| {
        let calls = (0..3).map(|part| output(project, &format!("RESULT-{n}-{part}"), 400));
        calls.fold(say(text(&format!("WORKING-{n}"), 2_500)), Step::and)
    };
    let mut editor = project.open([say("EARLIER")].into_iter().chain((0..12).map(batch)).chain([say("Done.")]));
    project.model.script([summary("GIST OF THE LONG TURN").repeat()]);
    editor.prompt("opening");
    editor.prompt("LONG TASK");
    assert!(!editor.items(ItemKind::Compaction).is_empty());
    editor
}

#[test]
fn a_cut_inside_a_batch_keeps_each_call_with_its_result() {
    for api in Api::ALL {
        let project = with_window(api, 32_000);
        long_turn(&project);
        for request in project.model.turns().iter().filter(|request| request.contains("GIST OF THE LONG TURN")) {
            assert_eq!(request.results().len(), 3 * request.text().matches("WORKING-").count());
        }
    }
}

#[test]
fn nothing_is_sent_of_a_rewound_turn_that_was_compacted_midway() {
    let project = with_window(Api::ALL[0], 32_000);
    let editor = long_turn(&project);
    editor.rewind_to(2, Restore::Both);

    project.turn(&["anew", "-r", &editor.id().0], []);

    let request = project.model.last_turn();
    assert!(request.contains("EARLIER"));
    assert!(["LONG TASK", "GIST", "WORKING", "RESULT"].iter().all(|text| !request.contains(text)));
}

#[test]
fn an_export_is_the_same_before_and_after_a_restart() {
    let project = with_window(Api::ALL[0], 32_000);
    let mut editor = long_turn(&project);
    editor.command("/export live.md");
    let id = editor.id();
    editor.quit();

    project.tine(["export", &id.0, "-o", "restarted.md"]).ok();

    assert_eq!(project.read("live.md"), project.read("restarted.md"));
    assert!((0..12).all(|n| project.read("live.md").contains(&format!("RESULT-{n}-2"))));
}
