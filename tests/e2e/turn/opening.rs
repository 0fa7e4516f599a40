//! What the model is told of the project before it asks.

use serde_json::json;
use tine_tests::*;

#[test]
fn the_first_request_has_dirty_files_commits_and_checks_and_later_ones_do_not_repeat_them() {
    let package = r#"{"scripts": {"test": "vitest", "deploy": "x"}}"#;
    let project = Project::with_files([("a.txt", "one\n"), ("package.json", package), ("yarn.lock", "")]).with_git();
    project.write("a.txt", "two\n");
    let id = project.turn(&["hello"], [say("Hi.")]);
    project.write("later.txt", "");
    project.turn(&["again", "-r", &id], [say("Hi.")]);

    let text = project.model.last_turn().text();
    assert!(text.contains("Uncommitted:\n M a.txt\nLast commits:\n"), "{text}");
    assert!(text.contains(" Start\nLikely checks: yarn run test\n"), "{text}");
    assert!(!text.contains("later.txt"), "{text}");
    project.model.assert_extends();

    project.turn(&["hello", "--bare"], [say("Hi.")]);
    assert!(!project.model.last_turn().contains("Last commits"));
}

#[test]
fn in_a_large_repository_the_dirty_files_come_with_the_second_request() {
    // Its size is judged by the index, which long names fill sooner.
    let files = (0..600).map(|number| (format!("{0}/{0}/{0}{number}", "n".repeat(240)), ""));
    let project = Project::with_files(files).with_git();
    project.write("mine.txt", "");

    project.turn(&["hello"], [bash("true")]);

    let requests = project.model.turns();
    assert!(requests[0].contains("Last commits") && !requests[0].contains("mine.txt"));
    assert!(requests[1].contains("?? mine.txt"));
}

#[test]
fn the_list_of_dirty_files_is_short_and_obeys_the_rules() {
    let rules = json!({ "permissions": { "deny": ["Read(a-hidden.txt)", "Read(Makefile)"] } });
    let project = Project::with_files([("Makefile", "test:\n")]).with_git().with_settings(rules);
    project.write("a-hidden.txt", "");
    project.write(".env.staging", "");
    for number in 10..40 {
        project.write(format!("file{number}"), "");
    }
    project.turn(&["hello"], [say("Hi.")]);

    let text = project.model.last_turn().text();
    assert!(text.contains("?? file21\n[20 not listed]"), "{text}");
    assert!(!text.contains("a-hidden") && !text.contains(".env.staging") && !text.contains("make test"), "{text}");
}

#[test]
fn the_opening_note_runs_no_program_that_the_repository_names() {
    let project = Project::with_files([("a.txt", "one\n"), (".gitattributes", "*.txt filter=mark\n")]).with_git();
    project.git(["config", "filter.mark.clean", "touch ran; cat"]);
    project.git(["config", "core.fsmonitor", "touch ran; false"]);
    project.write("a.txt", "two\n");
    project.turn(&["hello"], [say("Hi.")]);

    assert!(project.model.last_turn().contains(" M a.txt"));
    assert!(!project.has("ran"));
}
