//! The ways into a session, and what comes back with it.

use tine_tests::protocol::{ItemKind, Mode};
use tine_tests::*;

use super::*;

#[test]
fn a_session_is_found_by_id_name_or_first_prompt_and_continue_takes_the_latest() {
    let project = Project::new();
    let named = project.turn(&["one", "-n", "Auth Work"], []);
    let plain = project.turn(&["fix the parser"], []);
    assert_eq!(project.turn(&["more", "-c"], []), plain);
    assert_eq!(project.turn(&["more", "-r", "Fix the parser"], []), plain);
    for way in ["Auth Work", "auth work", &named.to_uppercase()] {
        assert_eq!(project.turn(&["more", "-r", way], []), named);
    }
    project.tine(["sessions", "rename", &plain, "renamed"]).ok();
    assert_eq!(project.turn(&["more", "-c"], []), named, "renaming is not talking");
}

#[test]
fn an_interactive_continue_passes_over_scripts_until_one_is_talked_to() {
    let project = Project::new();
    let mut editor = project.open([]);
    editor.prompt("typed");
    let (typed, scripted) = (editor.id(), project.turn(&["scripted"], []));
    editor.new_session();
    assert_eq!(editor.open("tine/resume", json!({ "latest": true })).session.id, typed);
    assert_eq!(page(&editor, json!({})).sessions.len(), 1);
    assert_eq!(page(&editor, json!({ "scripted": true })).sessions.len(), 2);

    editor.resume(&scripted);
    editor.prompt("now it is mine");

    assert_eq!(editor.open("tine/resume", json!({ "latest": true })).session.id.0, scripted);
}

#[test]
fn an_ambiguous_name_gives_the_candidates() {
    let project = Project::new();
    let ids = ["one", "two"].map(|prompt| project.turn(&[prompt, "-n", "same"], []));
    let message = project.tine(["-p", "more", "-r", "same"]).fails(1);
    assert!(ids.iter().all(|id| message.contains(id)), "{message}");

    let mut editor = project.editor();
    let error = editor.try_request("tine/resume", json!({ "name": "same" })).unwrap_err();
    assert!(ids.iter().all(|id| error.data.to_string().contains(id)), "{error:?}");
    let menu = editor.command("/resume same");
    assert!(ids.iter().all(|id| json!(menu).to_string().contains(id)), "the picker would hide scripts: {menu:?}");

    for id in &ids {
        editor.resume(id);
        editor.prompt("now typed");
    }
    assert_eq!(editor.command("/resume same").picker.unwrap().query.as_deref(), Some("same"));
}

#[test]
fn a_chosen_id_starts_or_resumes_and_belongs_to_its_project() {
    let project = Project::new();
    for (folder, prompt) in [("a", "apple"), ("b", "banana"), ("a", "avocado")] {
        assert_eq!(turn_in(&project, folder, &[prompt, "--session-id", "ci/审查 1"]), "ci/审查 1");
    }
    let request = project.model.last_turn();
    assert!(request.contains("apple") && !request.contains("banana"));
    let rows = rows_in(&project, "a", &["list", "--scripted"]);
    assert_eq!((rows.len(), &rows[0]["id"], rows[0].get("name")), (1, &json!("ci/审查 1"), Some(&Value::Null)));
    project.tine(["export", rows[0]["uuid"].as_str().unwrap()]).ok();
    let refusal = project.tine(["export", "ci/审查 1"]).fails(1);
    assert!(refusal.starts_with("No conversation found with session ID: ci/审查 1\nThe project "), "{refusal}");

    std::fs::rename(project.path("a"), project.path("c")).unwrap();
    turn_in(&project, "c", &["cherry", "--session-id", "ci/审查 1"]);
    assert!(project.model.last_turn().contains("avocado"));
    turn_in(&project, "a", &["another project", "--session-id", "ci/审查 1"]);
    assert!(!project.model.last_turn().contains("avocado"));
}

#[test]
fn scripts_that_start_together_under_one_chosen_id_share_a_session() {
    let project = Project::new();
    let mut runs = ["one", "two", "three"].map(|prompt| project.spawn(["-p", prompt, "--session-id", "nightly"]));
    runs.iter_mut().for_each(|run| _ = run.wait().ok());
    assert_eq!(project.logs().len(), 1);
    assert_eq!(said(&project, "nightly").iter().filter(|line| line.starts_with("prompt")).count(), 3);
}

#[test]
fn every_pull_request_that_a_session_created_leads_back_to_it() {
    let gh = "#!/bin/sh\necho \"https://github.com/acme/app/pull/$3\"\n";
    let project = Project::with_files([("gh", gh)]).allow_all();
    let calls = [11, 12, 13].map(|number| bash(format!("sh gh pr create {number}")));
    let id = project.turn(&["open three"], calls.into_iter().chain([bash("sh gh pr view 14")]));
    let other = project.turn(&["review"], []);
    let gitlab = "https://git.example.com/group/sub/app/-/merge_requests/7";
    let bitbucket = "https://bitbucket.org/acme/app/pull-requests/8";
    for link in [gitlab, bitbucket] {
        project.tine(["-p", &format!("/pr {link}"), "-r", &other]).ok();
    }

    for pr in ["11", "#12", "https://github.com/Acme/app/pull/13/files"] {
        assert_eq!(project.turn(&["more", "--from-pr", pr], []), id);
    }
    for pr in ["7", gitlab, &format!("{bitbucket}/diff")] {
        assert_eq!(project.turn(&["more", "--from-pr", pr], []), other);
    }
    assert_eq!(turn_in(&project, "../elsewhere", &["more", "--from-pr", gitlab]), other);
    assert_eq!(project.editor().open("tine/resume", json!({ "pr": 12 })).session.id.0, id);
    for pr in ["14", "https://github.com/acme/other/pull/11"] {
        assert!(project.tine(["-p", "more", "--from-pr", pr]).fails(1).contains("No conversation is linked"));
    }
    assert!(project.tine(["-p", "more", "--from-pr", "soon"]).fails(2).contains("not a pull request"));
}

#[test]
fn coming_back_says_where_things_stood_and_which_flags_are_lacking() {
    let project = Project::with_files([("a.txt", "a"), ("b.txt", "b"), ("../lib/c.txt", "c")]).with_git();
    let todos = json!({ "todos": [{ "content": "Ship it", "status": "pending" }, { "content": "Plan", "status": "completed" }] });
    let flags = ["--permission-mode", "acceptEdits", "--add-dir", "../lib", "--allowedTools", "Bash"];
    let steps = [read("a.txt").and(read("b.txt")), call("TodoWrite", todos)];
    let id = project.turn(&[&["study the files"], &flags[..]].concat(), steps);
    project.git(["switch", "--quiet", "--create", "feature"]);
    project.write("a.txt", "edited");
    let requests = project.model.requests().len();

    let snapshot = project.editor().resume(&id);

    let notice = snapshot.notice.unwrap();
    for part in ["study the files", "Ship it", "`a.txt`", "`main` and is now `feature`", "--allowedTools", "--add-dir"]
    {
        assert!(notice.contains(part), "{part} is not in {notice}");
    }
    assert!(!notice.contains("b.txt") && !notice.contains("Plan"), "{notice}");
    assert_eq!((snapshot.session.mode, snapshot.todos.len()), (Mode::AcceptEdits, 2));
    assert_eq!(project.model.requests().len(), requests);
    assert_eq!(project.tine([&["-p", "again", "-r", &id], &flags[..]].concat()).stderr, "");
    let warned = project.tine(["-p", "again", "-r", &id]).stderr;
    assert!(warned.contains("--allowedTools") && !warned.contains("Last prompt"), "{warned}");
}

#[test]
fn the_printed_command_works_whenever_it_is_printed() {
    let project = Project::new();
    let mut editor = project.open([]);
    let check = |editor: &mut Editor, expected: bool| {
        let command = editor.catch_up().session.resume_command;
        assert_eq!(command.is_some(), expected);
        if let Some(command) = command {
            let args: Vec<_> = command.split(' ').skip(1).chain(["more"]).collect();
            assert_eq!(turn_in(&project, ".", &args), editor.id().0);
        }
    };
    check(&mut editor, false);
    editor.prompt("hello");
    check(&mut editor, true);
    editor.branch();
    check(&mut editor, true);
    editor.command("/clear");
    check(&mut editor, false);
    editor.prompt("fresh");
    assert_eq!(editor.texts(ItemKind::Prompt), ["fresh"]);
    check(&mut editor, true);
}

#[test]
fn sessions_of_another_provider_are_listed_and_continue() {
    let project = Project::new();
    let first = project.turn(&["on the first"], [think("Hm.").say("First.")]);
    let project = project.with_api(Api::Chat);
    project.turn(&["on the second"], []);
    assert_eq!(all_labels(&project), ["on the second", "on the first"]);
    project.turn(&["go on", "-r", &first, "--profile", "scripted"], []);
    assert!(project.model.last_turn().contains("First."));
}

#[test]
fn a_session_without_persistence_leaves_nothing_and_changes_nothing() {
    let project = Project::new().allow_all();
    let before = project.stored_files();
    project.turn(&["secret", "--no-session-persistence"], [bash("seq 100000; echo hi > made.txt")]);
    assert!(project.has("made.txt"));
    assert_eq!(project.stored_files(), before);
    assert_eq!(std::fs::read_dir(project.scratch.join("tmp")).unwrap().count(), 0);

    let id = project.turn(&["kept"], []);
    let log = project.read(log_of(&project, &id));
    project.turn(&["secret", "-c", "--no-session-persistence"], []);
    assert!(project.model.last_turn().contains("kept"));
    project.tine(["-p", "/delete --yes", "-c", "--no-session-persistence"]).fails(2);
    assert_eq!(project.read(log_of(&project, &id)), log);
}

#[test]
fn continue_takes_the_first_of_the_list_however_old_the_catalog_is() {
    let project = Project::new();
    let ids: Vec<_> = (0..4).map(|n| turn_in(&project, ".", &[&format!("prompt {n}")])).collect();
    turn_in(&project, "../other", &["newer, elsewhere"]);
    let continued = || turn_in(&project, ".", &["/status", "-c"]);
    assert_eq!(continued(), ids[3]);
    rows_in(&project, ".", &["list"]);
    assert_eq!(continued(), ids[3]);

    project.turn(&[&"long ".repeat(20_000), "-r", &ids[0]], []);
    assert_eq!([continued(), continued()], [&*ids[0]; 2]);
    project.tine(["sessions", "archive", &ids[0]]).ok();
    std::fs::remove_file(log_of(&project, &ids[3])).unwrap();
    assert_eq!(continued(), ids[2]);
}
