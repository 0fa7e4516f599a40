//! `/try`, `/compare`, `/keep` and `/discard`, and the worktrees that they work in.

mod bad_input;
mod clearing_up;
mod deciding;
mod ready;
mod running;

use std::path::PathBuf;

use tine_tests::protocol::{ItemKind, Outcome};
use tine_tests::*;

/// Two attempts, of which the second passes.
const TRY: &str = "/try --approach LEFT --approach RIGHT --check 'grep -q right a' change it, it's wrong";

fn project() -> Project {
    Project::with_files([("a", "base\n"), (".gitignore", "node_modules\nout/\n")]).with_git().allow_all()
}

fn both_ways() -> [Step; 4] {
    [
        bash("echo left > a; echo extra > only-left").within("LEFT"),
        say("Went left.").within("LEFT"),
        bash("echo right > a").within("RIGHT"),
        say("Went right.").within("RIGHT"),
    ]
}

/// An editor on a session whose two attempts have ended.
fn tried(project: &Project) -> Editor {
    let mut editor = project.open([say("Ready.")]);
    editor.prompt("first");
    project.model.script(both_ways());
    editor.prompt(TRY);
    editor
}

/// The result of a `/try` in a new session.
fn try_in_script(project: &Project, line: &str) -> Value {
    project.tine(["-p", line, "--output-format", "json"]).json()
}

fn each<'a>(result: &'a Value, field: &str) -> Vec<&'a Value> {
    result["attempts"].as_array().expect("attempts").iter().map(|attempt| &attempt[field]).collect()
}

fn view(editor: &Editor) -> String {
    editor.last(ItemKind::Notice).text
}

fn said(outcome: &Outcome) -> &str {
    outcome.text.as_deref().expect("some text")
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in: {text}");
    }
}

/// Sorted by name.
fn worktrees(project: &Project) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(project.tine_home.join("worktrees")).into_iter().flatten();
    let mut folders: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    folders
}

#[track_caller]
fn assert_no_worktree(project: &Project) {
    assert_eq!(worktrees(project), [] as [PathBuf; 0]);
    assert_eq!(project.git(["worktree", "list"]).lines().count(), 1);
    assert_eq!(project.git(["branch", "--list", "tine/*"]), "");
}
