//! Search, completion and checkpoints ignore what git ignores. Git is the judge.

use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use tine_tests::protocol::{Completions, Restore};
use tine_tests::*;

use super::{assert_says, result_of};

const FOLDERS: &[&str] = &["", "", "src/", "src/deep/", "src/build/", "build/", "build/keep/", "my docs/", "目录/"];
const NAMES: &[&str] =
    &["a.log", "B.LOG", "a.txt", "keep.log", "1.o", "x.o", "{a,b}", "a", ".hidden", "é.md", "#x", "out"];
const PATTERNS: &[&str] = &[
    "*",
    "*.log",
    "!keep.log",
    "!*/",
    "!*.txt",
    "build",
    "build/",
    "/build",
    "!build/",
    "!build/keep/",
    "build/*",
    "build/**",
    "**/deep",
    "src/**/a.*",
    "src/*.o",
    "/a.txt",
    "deep/",
    "{a,b}",
    "*.{log,txt}",
    "[[:digit:]].o",
    "[!a-w].o",
    "?.md",
    "\\#x",
    "#x",
    "my docs/",
    "目录",
    "a.txt  ",
    "out/",
    "[a",
    ".*",
    "a**g",
    "!/src",
];
/// Where patterns are written. Git does not read the last two.
const IGNORE_FILES: &[&str] = &[
    ".gitignore",
    ".gitignore",
    "src/.gitignore",
    "build/.gitignore",
    ".git/info/exclude",
    "../home/my ignores",
    "../.gitignore",
    ".ignore",
];

fn paths(listing: &str, separator: char) -> BTreeSet<String> {
    let is_path = |line: &&str| !line.is_empty() && !line.starts_with('[') && !line.starts_with("No ");
    listing.split(separator).filter(is_path).map(str::to_owned).collect()
}

fn glob(pattern: &str) -> Step {
    call("Glob", json!({ "pattern": pattern }))
}

fn grep(pattern: &str) -> Step {
    call("Grep", json!({ "pattern": pattern, "output_mode": "files_with_matches" }))
}

proptest! {
    #![proptest_config(Config {
        cases: 30,
        rng_seed: RngSeed::Fixed(14),
        failure_persistence: None,
        max_shrink_iters: 40,
        ..Config::default()
    })]

    #[test]
    fn grep_and_glob_agree_with_git_on_generated_trees(
        files in vec((select(FOLDERS), select(NAMES), prop::bool::weighted(0.15)), 10..40),
        ignore_files in vec((select(IGNORE_FILES), vec(select(PATTERNS), 1..5), select(&["\n", "\r\n"][..])), 1..5),
        ignores_case in any::<bool>(),
    ) {
        let project = Project::new().with_git();
        project.git(["config", "core.ignoreCase", &ignores_case.to_string()]);
        project.git(["config", "core.excludesFile", "~/my ignores"]);
        let mut all = BTreeSet::new();
        let mut add = vec!["add".to_owned(), "--force".to_owned(), "--".to_owned()];
        for (folder, name, is_tracked) in files {
            let path = format!("{folder}{name}");
            project.write(&path, "needle");
            add.extend(is_tracked.then(|| path.clone()));
            all.insert(path);
        }
        project.git(add);
        for (file, patterns, line_end) in ignore_files {
            project.write(file, patterns.join(line_end) + line_end);
        }

        project.turn(&["go"], [glob("**"), grep("needle")]);

        let turns = project.model.turns();
        let listed = paths(&project.git(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]), '\0');
        prop_assert_eq!(paths(turns[1].last_result(), '\n'), listed);
        let check = project.program("git").args(["-c", "core.quotePath=false", "check-ignore"]).args(&all).output()?;
        let ignored = paths(&String::from_utf8(check.stdout)?, '\n');
        prop_assert_eq!(paths(turns[2].last_result(), '\n'), &all - &ignored);
    }
}

#[test]
fn a_gitignore_above_the_project_hides_nothing_from_search_completion_or_rewind() {
    for repositories in [&[][..], &["."], &[".."], &[".", ".."]] {
        let project = Project::with_files([("src/a.txt", "needle"), ("src/b.log", "needle"), (".gitignore", "*.log")]);
        project.write("../.gitignore", "*\n");
        for folder in repositories {
            project.git(["init", "--quiet", folder]);
        }
        let project = project.allow_all();
        let found = result_of(&project, call("Grep", json!({ "pattern": "needle", "path": "src" })));
        assert_eq!(found, "src/a.txt:1:needle");
        assert_eq!(result_of(&project, glob("*.txt")), "src/a.txt");

        let mut editor = project.open([bash("find . -name '*.txt' -delete")]);
        let found: Completions = editor.request_as("tine/complete", editor.params(json!({ "text": "@src/" })));
        assert_eq!(found.items.iter().map(|item| &item.text).collect::<Vec<_>>(), ["@src/a.txt"]);
        editor.prompt("delete it");
        editor.rewind_to(1, Restore::Code);
        assert_eq!(project.read("src/a.txt"), "needle");
    }
}

#[test]
fn a_worktree_obeys_its_repositorys_exclude_file() {
    let mut project = Project::with_files([("a.txt", "needle")]).with_git();
    project.write(".git/info/exclude", "mine.txt");
    project.git(["worktree", "add", "--quiet", "../other"]);
    project.folder = project.scratch.join("other");
    project.write("mine.txt", "needle");
    assert_eq!(result_of(&project, grep("needle")), "a.txt");
}

#[test]
fn a_search_says_what_it_left_out() {
    let files = [(".gitignore", "*.log\ndist/"), ("logs/run.log", "x"), ("hidden.log", "x"), ("dist/app.js", "needle")];
    let project = Project::with_files(files).with_git();
    let project = project.with_settings(json!({ "permissions": { "deny": ["Read(hidden.log)"] } }));

    let logs = result_of(&project, glob("*.log"));
    assert!(logs.contains("git ignores them: logs/run.log") && !logs.contains("hidden"), "{logs}");
    assert_says(&result_of(&project, glob("**/app.js")), "git ignores them: dist/.");
    assert_says(&result_of(&project, grep("needle")), "dist/");
    assert_eq!(result_of(&project, glob("dist/app.js")), "dist/app.js");
    let named = result_of(&project, call("Grep", json!({ "pattern": "x", "path": "logs/run.log" })));
    assert_eq!(named, "logs/run.log:1:x");
}
