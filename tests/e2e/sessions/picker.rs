//! The picker's rows, scopes, pages and previews.

use tine_tests::protocol::{Preview, Status};
use tine_tests::*;

use super::*;

#[test]
fn branches_fold_under_their_root_and_pages_do_not_shift() {
    let project = Project::new();
    for name in ["root", "b", "c", "d"] {
        project.turn(&["hi", "-n", name], []);
    }
    project.turn(&["hi", "-r", "root", "--fork-session", "-n", "branch"], []);
    project.turn(&["hi", "-r", "branch", "--fork-session", "-n", "twig"], []);
    let editor = project.editor();
    let next = |cursor: Option<String>| page(&editor, json!({ "scripted": true, "limit": 2, "cursor": cursor }));

    let first = next(None);
    project.turn(&["hi", "-n", "newer"], []);
    let second = next(first.cursor);
    let third = next(second.cursor);

    let rows = [first.sessions, second.sessions, third.sessions].concat();
    assert_eq!(labels(&rows), ["root", "branch", "twig", "d", "c", "b"]);
    assert_eq!(rows.iter().map(|row| row.depth).collect::<Vec<_>>(), [0, 1, 2, 0, 0, 0]);
    assert_eq!(third.cursor, None);
}

#[test]
fn each_scope_keeps_its_own_sessions() {
    let project = Project::new().with_git();
    project.turn(&["on main"], []);
    project.git(["switch", "--quiet", "--create", "feature"]);
    project.turn(&["on feature"], []);
    project.git(["worktree", "add", "--quiet", "../side"]);
    turn_in(&project, "../side", &["in a worktree"]);
    turn_in(&project, "../other", &["another project"]);
    let put_away = project.turn(&["put away"], []);
    project.tine(["sessions", "archive", &put_away]).ok();
    let editor = project.editor();

    for (scope, expected) in [
        ("worktree", &["on feature", "on main"][..]),
        ("branch", &["on feature"]),
        ("repository", &["in a worktree", "on feature", "on main"]),
        ("all", &["another project", "in a worktree", "on feature", "on main"]),
        ("archived", &["put away"]),
    ] {
        let list = page(&editor, json!({ "scope": scope, "scripted": true }));
        assert_eq!((labels(&list.sessions), list.scopes.len()), (expected.to_vec(), 5), "{scope}");
    }
}

#[test]
fn a_row_tells_whether_its_session_is_running_or_waiting() {
    let project = Project::new().with_git();
    let mut editor = project.open([bash("touch a").gate("call")]);
    let other = project.editor();
    let row = || page(&other, json!({})).sessions.remove(0);
    editor.send("go");
    project.model.wait_at("call");
    assert_eq!(row().status, Status::Running);
    project.model.release("call");
    editor.approval();
    eventually("the row waits", || row().status == Status::Waiting);
    editor.answer("once");
    editor.wait_idle();

    let row = row();
    assert_eq!((row.status, row.git_branch.as_deref()), (Status::Idle, Some("main")));
    let parts: Vec<_> = row.description.split(" · ").collect();
    assert!(
        matches!(parts[..], [_, "main", size, model] if size.ends_with("kB") && Some(model) == row.model.as_deref())
    );
}

#[test]
fn a_preview_has_the_last_turns_and_resumes_nothing() {
    let project = Project::new();
    let id = turn_in(&project, "../gone", &["question 1"]);
    for number in 2..=4 {
        project.turn(&[&format!("question {number}"), "-r", &id], [say(format!("answer {number}"))]);
    }
    std::fs::remove_dir(project.path("../gone")).unwrap();
    let log = project.read(log_of(&project, &id));

    let Preview { text } = project.editor().request_as("tine/preview", json!({ "sessionId": id }));

    let places = ["question 2", "answer 2", "question 4", "answer 4"].map(|part| text.find(part).unwrap());
    assert!(
        places.is_sorted() && !text.contains("question 1") && text.contains("**Tine** · `scripted` · 20"),
        "{text}"
    );
    assert_eq!(project.read(log_of(&project, &id)), log);
}

#[test]
fn a_rows_actions_work_on_its_session_whichever_is_open() {
    let project = Project::new();
    project.turn(&["target"], []);
    let mut editor = project.open([]);
    let row = |editor: &Editor, scope| page(editor, json!({ "scope": scope, "scripted": true })).sessions.pop();

    let ask = editor.act(&row(&editor, "worktree").unwrap().actions, "rename").ask.unwrap();
    editor.command_with(&ask.command, "it's \"new\"");
    editor.act(&row(&editor, "worktree").unwrap().actions, "star");
    let ask = editor.act(&row(&editor, "worktree").unwrap().actions, "archive").ask.unwrap();
    editor.command_with(&ask.command, "We chose SQLite");

    assert_eq!(row(&editor, "worktree"), None);
    assert_eq!(labels_in(&project, ".", &["search", "sqlite", "--scripted"]), ["it's \"new\""]);
    let archived = row(&editor, "archived").unwrap();
    assert!(archived.starred && archived.description.contains("We chose SQLite"));
    editor.act(&archived.actions, "archive");
    let menu = editor.act(&row(&editor, "worktree").unwrap().actions, "delete");
    editor.pick(&menu, "Keep it");
    assert!(row(&editor, "worktree").is_some());
    editor.pick(&menu, "Delete it");
    assert_eq!(row(&editor, "worktree"), None);
    assert_eq!(editor.catch_up().session.name, None);
}

#[test]
fn five_thousand_sessions_with_one_of_300_mb_are_paged_without_reading_them_and_a_listing_can_be_cancelled() {
    let project = Project::new();
    let id = project.turn(&["small"], []);
    let small = project.read(log_of(&project, &id));
    for number in 1..4_999 {
        let copy = format!("{number:08x}{}", &id[8..]);
        project.write(log_of(&project, &copy), small.replace(&id, &copy));
    }
    let huge = project.turn(&["huge"], [say("x".repeat(1_000_000))]);
    let path = log_of(&project, &huge);
    let text = project.read(&path);
    let answer = text.split_inclusive('\n').max_by_key(|line| line.len()).unwrap();
    project.write(&path, text.clone() + &answer.repeat(300));
    let editor = project.editor();
    let first_page = || page(&editor, json!({ "scripted": true }));

    let first = first_page();
    assert_eq!((first.sessions.len(), first.cursor.is_some(), first.warnings.len()), (50, true, 0));
    assert!(first.sessions[0].label == "huge" && first.sessions[0].bytes > 300_000_000);
    // A catalog that was written anew would mean that the logs were read again.
    let catalog = project.tine_home.join("catalog.cache");
    let written = || catalog.metadata().unwrap().modified().unwrap();
    let before = written();
    assert_eq!(labels(&first_page().sessions), labels(&first.sessions));
    assert_eq!(written(), before);

    // A pipe that nobody writes stands for a disk that does not answer.
    std::fs::remove_file(&catalog).unwrap();
    assert!(project.program("mkfifo").arg(&catalog).status().unwrap().success());
    let pending = editor.start("tine/list", json!({}));
    editor.request("tine/preview", json!({ "sessionId": id }));
    editor.notify("$/cancelRequest", json!({ "id": pending.0 }));
    assert_eq!(editor.finish(pending).unwrap_err().code, crate::protocol::CANCELLED);
}
