//! Deleting a session really removes it, and nothing else.

use std::io::Write;

use tine_tests::protocol::{ItemKind, Restore};
use tine_tests::*;

use super::*;

const NOWHERE: [PathBuf; 0] = [];

#[test]
fn deleting_asks_first_and_leaves_no_trace() {
    let project = Project::new().allow_all();
    let subagent = call("Agent", json!({ "description": "look", "prompt": "zebra hunt" }));
    let steps = [bash("yes zebra | head -50000"), subagent, say("zebra found"), say("zebra")];
    let id = project.turn(&["zebra", "-n", "zebra"], steps);
    project.turn(&["other"], []);
    assert_eq!(all_labels(&project), ["other", "zebra"]);
    for leftover in [log_of(&project, &id).with_extension("new"), project.tine_home.join("catalog.cacheX1")] {
        project.write(leftover, "zebra, as a crash would leave it");
    }
    assert!(project.tine(["sessions", "delete", "zebra"]).fails(1).contains("Nothing was deleted"));
    project.tine_with_input(["sessions", "delete", "zebra"], "n\n").fails(1);

    project.tine_with_input(["sessions", "delete", "zebra"], "y\r\n").ok();

    assert_eq!(holding(&project, "zebra"), NOWHERE);
    assert_eq!((all_labels(&project), project.logs().len()), (vec!["other".to_owned()], 1));
    assert_eq!(
        project.tine(["-p", "hi", "-r", &id]).fails(1),
        format!("No conversation found with session ID: {id}\n")
    );
}

#[test]
fn a_branch_outlives_its_root_with_all_that_it_shares() {
    let project = Project::new().allow_all();
    let root = project.turn(&["shared prompt"], [write("a.txt", "made")]);
    let mut editor = project.editor();
    editor.resume(&root);
    project.turn(&["only a sibling's", "-r", &root, "--fork-session", "-n", "sibling"], []);
    let branch = editor.branch().0;
    project.turn(&["only the root's", "-r", &root], []);
    editor.prompt("the branch's");
    let log = log_of(&project, &root);
    std::fs::OpenOptions::new().append(true).open(&log).unwrap().write_all(b"a damaged line\n").unwrap();

    project.tine(["sessions", "delete", &root, "sibling", "--yes"]).ok();

    assert_eq!([holding(&project, "only the root's"), holding(&project, "only a sibling's")].concat(), NOWHERE);
    let text = project.read(&log);
    assert!(text.contains("\na damaged line\n"));
    for entry in text.lines().filter_map(|line| line.parse::<Value>().ok()).filter(|entry| entry["parent"].is_string())
    {
        let parent = &text[entry["parentAt"].as_u64().unwrap() as usize..];
        assert!(parent.starts_with(&format!("{{\"id\":{}", entry["parent"])), "{entry}");
    }
    project.tine(["export", &root]).fails(1);
    editor.prompt("after the rewrite");
    assert_eq!(editor.texts(ItemKind::Prompt), ["shared prompt", "the branch's", "after the rewrite"]);
    assert!(said(&project, &branch).contains(&"prompt: after the rewrite".to_owned()));
    editor.rewind_to(1, Restore::Code);
    assert!(!project.has("a.txt"));

    project.tine(["sessions", "delete", &branch, "--yes"]).ok();

    editor.wait_for_update(|update| update.deleted == Some(true));
    assert_eq!((holding(&project, "shared prompt"), project.logs()), (vec![], vec![]));
}

#[test]
fn a_session_whose_turn_is_running_is_not_deleted_and_its_running_branch_loses_nothing() {
    let project = Project::new();
    let root = project.turn(&["start"], []);
    let mut editor = project.editor();
    editor.resume(&root);
    let branch = editor.branch().0;
    project.model.script([say("Late.").gate("held")]);
    editor.send("slow");
    project.model.wait_at("held");

    assert!(project.tine(["sessions", "delete", &branch, "--yes"]).fails(1).contains("A turn is running"));
    project.tine(["sessions", "delete", &root, "--yes"]).ok();
    project.model.release("held");
    editor.wait_idle();

    assert_eq!(said(&project, &branch).last().unwrap(), "answer: Late.");
}

#[test]
fn a_chosen_id_starts_afresh_once_it_is_deleted() {
    let project = Project::new();
    project.turn(&["the old life", "--session-id", "job"], []);
    let branch = project.turn(&["fork", "-r", "job", "--fork-session"], []);
    project.tine(["-p", "/delete job --yes"]).ok();

    project.turn(&["the new life", "--session-id", "job"], []);
    project.tine(["sessions", "delete", &branch, "--yes"]).ok();

    assert_eq!(said(&project, "job"), ["prompt: the new life", "answer: OK."]);
    assert_eq!(holding(&project, "the old life"), NOWHERE);
}

#[test]
#[cfg(target_os = "linux")]
fn a_kill_at_any_step_of_a_deletion_costs_the_branch_nothing() {
    let project = Project::new();
    let root = project.turn(&["shared"], []);
    let branch = project.turn(&["kept", "-r", &root, "--fork-session"], []);
    project.turn(&["doomed", "-r", &root], []);
    let (log, whole) = (log_of(&project, &root), said(&project, &branch));
    let before = project.read(&log);
    for (call, nth) in [("/^unlink", 1), ("write", 1), ("write", 2), ("fsync", 1), ("/^rename", 1), ("fsync", 2)] {
        project.write(&log, &before);
        all_labels(&project);
        let mut killed = project.program("strace");
        killed.args(["-f", "-P"]).arg(log.with_extension("new")).arg("-P").arg(log.parent().unwrap());
        killed.args(["-e", &format!("inject={call}:signal=KILL:when={nth}")]).arg(binary());
        killed.args(["sessions", "delete", &root, "--yes"]);
        let output = Process::spawn(killed).with_input("").wait();
        assert!(output.stderr.contains("killed by SIGKILL"), "{call} {nth}: {output}");

        assert_eq!(said(&project, &branch), whole, "{call} {nth}");
        if all_labels(&project).len() == 2 {
            assert_eq!(project.read(&log), before);
            project.tine(["sessions", "delete", &root, "--yes"]).ok();
        }
        assert_eq!(holding(&project, "doomed"), NOWHERE);
        assert_eq!(holding(&project, "kept").iter().filter(|path| path.starts_with(log.parent().unwrap())).count(), 1);
    }
}
