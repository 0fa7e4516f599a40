//! Sessions whose folder is renamed, linked, removed, or one of several.

use std::fs;

use tine_tests::*;

use super::*;

const MINE: &[&str] = &["list", "--scripted"];

#[test]
fn a_renamed_project_finds_its_sessions_and_says_so() {
    let project = Project::new().allow_all();
    turn_in(&project, "a", &["first"]);
    fs::rename(project.path("a"), project.path("b")).unwrap();
    assert_eq!(labels_in(&project, "b", MINE), ["first"]);

    project.model.script([bash("pwd")]);
    let output = project.tine_in("b", ["-p", "where", "-c"]);

    assert!(output.stderr.contains("renamed"), "{output}");
    assert!(project.model.last_turn().last_result().trim().ends_with("/b"));
}

#[test]
fn the_picker_offers_to_adopt_the_sessions_of_a_project_that_was_copied() {
    let project = Project::new();
    turn_in(&project, "../old place", &["first"]);
    fs::remove_dir(project.path("../old place")).unwrap();
    let mut editor = project.editor();

    let menu = editor.act(&page(&editor, json!({})).actions, "adopt");
    editor.pick(&menu, "old place");

    assert_eq!(labels_in(&project, ".", MINE), ["first"]);
}

#[test]
fn folders_with_like_names_have_separate_lists() {
    let project = Project::new();
    let folders = ["前端", "后端", "a-b/c", "a/b-c"];
    folders.iter().for_each(|folder| _ = turn_in(&project, folder, &[folder]));
    for purged in ["前端", "a-b/c"] {
        assert_eq!(labels_in(&project, purged, MINE), [purged]);
        project.tine_in(purged, ["sessions", "prune", "--older-than", "0d", "--yes"]).ok();
    }
    assert_eq!(all_labels(&project), ["a/b-c", "后端"]);
}

#[test]
fn a_project_has_one_list_by_link_and_by_real_path() {
    let project = Project::new();
    let link = project.scratch.join("link");
    std::os::unix::fs::symlink(&project.folder, &link).unwrap();
    turn_in(&project, "../link", &["by link"]);
    turn_in(&project, ".", &["by path"]);
    let listed = page(&project.editor(), json!({ "workspace": link, "scripted": true })).sessions;
    assert_eq!(labels(&listed), ["by path", "by link"]);
    assert_eq!(labels_in(&project, "../link", MINE), ["by path", "by link"]);
}

#[test]
fn tools_never_switch_checkout_unannounced() {
    let project = Project::new().allow_all().with_git();
    project.git(["worktree", "add", "--quiet", "../side"]);
    turn_in(&project, "../side", &["aside", "-n", "side work"]);
    let pwd = || {
        project.model.script([bash("pwd")]);
        let stderr = project.tine(["-p", "where", "-r", "side work"]).stderr;
        (project.model.last_turn().last_result().trim().to_owned(), stderr)
    };
    assert_eq!(labels_in(&project, ".", &["list", "--scripted", "--worktrees"]), ["side work"]);
    let (folder, warned) = pwd();
    assert!(folder.ends_with("/side") && warned.contains("Tools keep to"), "{folder} {warned}");

    project.git(["worktree", "remove", "../side"]);

    assert_eq!(labels_in(&project, ".", &["list", "--scripted", "--worktrees"]), ["side work"]);
    let (folder, warned) = pwd();
    assert!(folder.ends_with("/project") && warned.contains("is gone"), "{folder} {warned}");
}

#[test]
fn another_projects_session_opens_there_or_here_and_can_be_moved() {
    let project = Project::new().allow_all();
    let id = turn_in(&project, "../other one", &["theirs"]);
    let mut editor = project.open([bash("pwd")]);

    let outcome = editor.command(&format!("/resume {id}"));
    let command = format!("cd '{}' && tine -r {id}", project.scratch.join("other one").display());
    assert_eq!((outcome.open, outcome.elsewhere.unwrap().command), (None, command));
    let opened = editor.act(&outcome.actions.unwrap(), "open").open.unwrap();
    assert!(opened.notice.unwrap().contains("Tools keep to"));
    editor.act(&opened.actions, "move");
    editor.prompt("where");

    assert!(project.model.last_turn().last_result().trim().ends_with("/project"));
    assert_eq!(labels_in(&project, "../other one", MINE), [""; 0]);
}

#[test]
fn a_session_is_listed_in_the_folders_that_it_added() {
    let project = Project::with_files([("../lib/a.txt", "")]);
    project.turn(&["both", "--add-dir", "../lib"], []);
    assert_eq!(labels_in(&project, "../lib", MINE), ["both"]);
}

#[test]
#[cfg(target_os = "linux")]
fn listing_never_touches_a_recorded_folder() {
    let project = Project::new();
    turn_in(&project, "../far-away", &["theirs"]);
    let mut traced = project.program("strace");
    traced.args(["-f", "-e", "trace=%file"]).arg(binary()).args(["sessions", "list", "--all"]);
    let output = Process::spawn(traced).with_input("").wait();
    assert!(output.stdout.contains("far-away") && output.stderr.contains(".jsonl"), "{output}");
    assert!(!output.stderr.contains("far-away"), "{output}");
}
