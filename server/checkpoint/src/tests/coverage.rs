//! What is captured, and what is said about the rest.

use std::sync::Arc;

use super::{Project, paths, states, writer};
use crate::{Checkpoints, Hidden, Named, Reason, State};

#[test]
fn every_kind_of_shell_change_comes_back_and_can_be_redone() {
    let mut project =
        Project::with_files([("a b/é.txt", "\u{feff}x\r\n"), ("run", "1"), ("file", "f"), ("dir/in", "i")]);
    project.shell("mkdir empty; ln -s run link; chmod 600 file; printf '\\0\\377' > binary");
    let before = project.listing();
    let changes = project.run(
        "mv 'a b' moved; chmod +x run; rmdir empty; ln -sf file link; rm binary file; mkdir -p file/deep; \
         echo n > file/deep/new; rm -r dir; echo d > dir",
    );
    let after = project.listing();
    project.restart();

    let undo = project.revert(&changes);
    assert_eq!(project.listing(), before);
    project.revert(&undo);
    assert_eq!(project.listing(), after);
}

#[test]
fn a_rewrite_that_keeps_size_and_time_is_seen() {
    let project = Project::with_files([("a", "one")]);
    project.shell("touch -t 202001010000 a; sleep 0.05");
    assert_eq!(project.run("true"), []);
    assert_eq!(paths(&project.run("printf two > a; touch -t 202001010000 a")), ["a"]);
    assert_eq!(project.run("touch a"), []);
}

#[test]
fn ignored_paths_are_listed_but_env_files_and_nested_repositories_are_covered() {
    let project = Project::with_files([
        (".gitignore", "\u{feff}*.log\r\nbuild/\r\n.env*\r\n"),
        ("old.log", "l"),
        ("build/out", "o"),
        (".env.local", "KEY=1"),
        ("nested/.git/HEAD", "h"),
        ("nested/own.log", "n"),
    ]);
    let changes = project.run("rm -r old.log build .env.local nested/own.log; echo moved > nested/.git/HEAD");
    let ignored = State::Uncovered(Reason::Ignored);
    assert_eq!(
        states(&project.plan(&changes)),
        [
            (".env.local", State::Clean),
            ("build", ignored.clone()),
            ("nested/own.log", State::Clean),
            ("old.log", ignored)
        ]
    );
    project.revert(&changes);
    assert_eq!(project.read(".env.local"), "KEY=1");
    assert_eq!(project.read("nested/.git/HEAD"), "moved\n");
}

#[test]
fn a_file_is_not_taken_for_new_or_lost_when_the_ignore_rules_change() {
    let project = Project::with_files([(".gitignore", "was/\n"), ("was/kept", "k"), ("now/a", "a"), ("now/b", "b")]);
    let before = project.listing();
    project.revert(&project.run("echo now/ > .gitignore; rm now/a"));
    assert_eq!(project.listing(), before);
}

#[test]
fn an_ignored_file_is_covered_once_an_edit_tool_touches_it() {
    let project = Project::with_files([(".gitignore", "build/\n"), ("build/config", "first")]);
    let mut changes = project.edit("one", "build/config", "second");
    let named = Named { paths: vec![project.root.join("build/config")], ..Named::default() };
    let mut span = project.turn("one").begin_command("", &named).unwrap();
    project.shell("rm build/config");
    changes.extend(span.changes().unwrap());
    project.revert(&changes);
    assert_eq!(project.read("build/config"), "first");
}

#[test]
fn excluded_hidden_and_large_files_are_never_stored() {
    let mut project = Project::with_files([("secret", "s"), ("data/x", "x"), ("large", "0123456789")]);
    project.policy.exclude = vec!["data".to_owned()];
    project.policy.hidden = Some(Hidden { key: "1".to_owned(), test: Arc::new(|path| path.ends_with("secret")) });
    project.policy.limits.file_bytes = 9;
    let mut changes = project.edit("one", "data/x", "y");
    changes.extend(project.run("rm secret; echo more >> large"));
    let excluded = State::Uncovered(Reason::Excluded);
    assert_eq!(
        states(&project.plan(&changes)),
        [("data/x", excluded.clone()), ("large", State::Uncovered(Reason::TooLarge)), ("secret", excluded)]
    );
    assert!(project.checkpoints.root_store(&project.root).pack.index().blobs.is_empty());
}

#[test]
fn files_past_the_limit_are_never_deleted_as_if_new() {
    let mut project = Project::with_files([("a", "1"), ("b", "2"), ("c/d", "3"), ("e", "4")]);
    project.policy.limits.files = 2;
    let before = project.listing();
    let changes = project.run("true");
    assert_eq!(states(&project.plan(&changes)), [("", State::Uncovered(Reason::TooMany))]);
    project.revert(&changes);
    assert_eq!(project.listing(), before);
}

#[test]
fn the_root_of_the_disk_is_not_scanned() {
    let project = Project::with_files([]);
    let turn = project.checkpoints.turn(writer("one"), &["/".into()], project.policy.clone());
    let changes = turn.begin_command("", &Named::default()).unwrap().changes().unwrap();
    assert_eq!(changes, [crate::Change::unseen("/".as_ref(), Reason::Home)]);
}

#[test]
fn a_store_inside_the_project_is_not_captured() {
    let mut project = Project::with_files([("data/log", "1")]);
    project.checkpoints = Checkpoints::new(&project.root.join("data"));
    assert_eq!(paths(&project.run("echo 2 > data/log; echo x > new")), ["new"]);
}

#[test]
fn a_pipe_does_not_hang_the_scan() {
    let project = Project::with_files([]);
    let changes = project.run("mkfifo pipe");
    assert_eq!(states(&project.plan(&changes)), [("pipe", State::Uncovered(Reason::Special))]);
}
