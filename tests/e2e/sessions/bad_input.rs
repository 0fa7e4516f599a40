//! Bad input gets a clear message, and every other session still lists and opens.

use tine_tests::*;

use super::*;

#[test]
fn a_bad_id_name_or_argument_is_refused_and_stores_nothing() {
    let project = Project::new();
    let id = project.turn(&["good", "-n", "good"], []);
    let long = "n".repeat(10_000);
    for args in [&["-p", "hi", "-r", "../x"][..], &["export", "../x"], &["sessions", "delete", "../x", "--yes"]] {
        assert_eq!(project.tine(args).fails(1), "No conversation found with session ID: ../x\n");
    }
    for (args, cause) in [
        (&["-p", "hi", "--session-id", "../x"][..], "looks like a path"),
        (&["-p", "hi", "--session-id", &long], "longer than 256"),
        (&["-p", "hi", "--session-id", " "], "is empty"),
        (&["-p", "hi", "-n", &long], "200 characters at most"),
        (&["-p", &format!("/clear {long}"), "-c"], "200 characters at most"),
        (&["sessions", "rename", &id, &long], "200 characters at most"),
        (&["sessions", "rename", &id, " "], "is empty"),
        (&["sessions", "archive", &id, &long], "2000 characters at most"),
        (&["sessions", "search", &long], "1000 characters at most"),
        (&["sessions", "search", " "], "nothing to search for"),
        (&["sessions", "prune", "--older-than", "3m"], "such as 90d"),
    ] {
        let message = project.tine(args).fails(2);
        assert!(message.contains(cause) && message.len() < 300, "{message}");
    }
    assert!(project.tine(["-p", "hi", "-r", &long]).fails(1).len() < 400);
    assert_eq!((all_labels(&project), project.logs().len()), (vec!["good".to_owned()], 1));
    let error = project.editor().try_request("tine/list", json!({ "cursor": "x" })).unwrap_err();
    assert!(error.message.contains("not a cursor"));
}

#[test]
fn a_name_or_prompt_brings_no_escape_code_into_a_list() {
    let project = Project::new();
    project.turn(&["a\x1b[2Jb"], []);
    project.turn(&["hi", "-n", "c\x1b[31m\nd"], []);
    assert_eq!(all_labels(&project), ["c [31m d", "a [2Jb"]);
}

#[test]
fn a_ruined_unreadable_or_newer_log_is_named_and_costs_no_other_session() {
    let project = Project::new();
    let [ruined, unreadable, newer, good] =
        ["ruined", "unreadable", "newer", "good"].map(|name| project.turn(&[name], []));
    all_labels(&project);
    project.write(log_of(&project, &ruined), b"\xff\x00 nothing of it is left\n");
    std::fs::remove_file(log_of(&project, &unreadable)).unwrap();
    std::fs::create_dir(log_of(&project, &unreadable)).unwrap();
    let future = project.read(log_of(&project, &newer)).replacen("\"tine\":1", "\"tine\":9", 1);
    project.write(log_of(&project, &newer), &future);
    project.write(project.tine_home.join("catalog.cache"), "garbled");

    assert_eq!(all_labels(&project), ["good", "newer"]);
    let warned = project.tine(["sessions", "search", "good", "--all"]).stderr;
    for broken in [&ruined, &unreadable] {
        let file = log_of(&project, broken).display().to_string();
        assert!(warned.contains(&file), "{warned}");
        assert!(project.tine(["-p", "hi", "-r", broken]).fails(1).contains(&file));
    }
    assert_eq!(said(&project, &newer), ["prompt: newer", "answer: OK."]);
    assert!(project.tine(["sessions", "delete", &newer, "--yes"]).fails(1).contains("Upgrade Tine"));
    assert_eq!(project.read(log_of(&project, &newer)), future);
    assert_eq!(project.turn(&["more", "-c"], []), good);
}

#[test]
fn a_garbled_session_id_makes_no_ghost_and_keeps_nothing_from_being_deleted() {
    let project = Project::new();
    let id = project.turn(&["private"], []);
    let garbled = format!("{}{}", &id[..35], if id.ends_with('0') { '1' } else { '0' });
    let log = project.read(log_of(&project, &id));
    let (before, after) = log.rsplit_once(&id).unwrap();
    project.write(log_of(&project, &id), format!("{before}{garbled}{after}"));

    assert_eq!(all_labels(&project), ["private"]);
    project.tine(["sessions", "delete", &id, "--yes"]).ok();
    assert!(project.logs().is_empty());
}
