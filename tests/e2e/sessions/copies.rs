//! A log that two machines have both written.

use std::path::Path;

use tine_tests::protocol::Mode;
use tine_tests::*;

use super::*;

/// Leaves one turn in the session's log, and another in a copy of it. Gives the session's id.
fn diverge(project: &Project, copy: impl Fn(&Path) -> PathBuf) -> String {
    let id = project.turn(&["shared"], []);
    let log = log_of(project, &id);
    let shared = project.read(&log);
    project.turn(&["on the laptop", "-r", &id, "--permission-mode", "acceptEdits"], []);
    project.write(copy(&log), project.read(&log));
    std::fs::remove_file(&log).unwrap();
    project.write(&log, shared);
    project.turn(&["on the desktop", "-r", &id], []);
    id
}

/// Gives the id of the branch.
#[track_caller]
fn assert_both_turns(project: &Project, id: &str) -> String {
    let rows = rows_in(project, ".", &["list", "--scripted"]);
    assert_eq!(rows.len(), 2);
    assert_eq!((&rows[0]["id"], &rows[1]["depth"]), (&json!(id), &json!(1)));
    let branch = rows[1]["id"].as_str().unwrap();
    for (id, last) in [(id, "prompt: on the desktop"), (branch, "prompt: on the laptop")] {
        assert_eq!(said(project, id), ["prompt: shared", "answer: OK.", last, "answer: OK."]);
    }
    branch.to_owned()
}

#[test]
fn the_turns_in_a_conflict_copy_become_a_branch_once() {
    let endings =
        [".sync-conflict-20270101-120000-ABCDEFG.jsonl", " (conflicted copy).jsonl", " 2.jsonl", ".jsonl.conflict1"];
    for ending in endings {
        let project = Project::new();
        let copy = |log: &Path| PathBuf::from(format!("{}{ending}", log.with_extension("").display()));
        let id = diverge(&project, copy);

        let branch = assert_both_turns(&project, &id);

        project.turn(&["more", "-r", &branch], []);
        assert!(project.model.last_turn().contains("on the laptop"));
        std::fs::remove_dir_all(project.tine_home.join("merged.cache")).unwrap();
        assert_eq!(all_labels(&project).len(), 2);
        assert!(copy(&log_of(&project, &id)).exists());

        project.tine(["sessions", "delete", &branch, "--yes"]).ok();
        assert_eq!(all_labels(&project), ["shared"]);
        assert_eq!(holding(&project, "on the laptop"), [] as [PathBuf; 0]);
    }
}

#[test]
fn a_log_from_elsewhere_is_imported_without_its_rights() {
    let project = Project::new();
    let id = diverge(&project, |_| project.path("other.jsonl"));

    assert!(project.tine(["sessions", "import", "other.jsonl"]).ok().contains("now a branch"));
    assert!(project.tine(["sessions", "import", "other.jsonl"]).ok().contains("1 already here"));
    assert_both_turns(&project, &id);

    let away = Project::new();
    away.write("in.jsonl", project.read("other.jsonl"));
    away.tine(["sessions", "import", "in.jsonl"]).ok();
    assert_eq!(said(&away, &id)[2], "prompt: on the laptop");
    assert_eq!(away.editor().resume(&id).session.mode, Mode::Default);
}

#[test]
fn a_copy_that_cannot_be_read_is_named_and_kept() {
    let project = Project::new();
    let id = project.turn(&["hello"], []);
    let copy = log_of(&project, &id).with_extension("conflict.jsonl");
    project.write(&copy, "{\"tine\":99}\n");

    assert!(project.tine(["sessions", "list"]).stderr.contains("conflict.jsonl looks like a copy of a log"));

    project.tine(["sessions", "delete", &id, "--yes"]).ok();
    assert!(copy.exists());
}
