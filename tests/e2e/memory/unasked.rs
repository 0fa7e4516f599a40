//! What runs without a question in a folder that nobody has trusted, and what does not.

use std::os::unix::fs::{PermissionsExt, symlink};

use tine_tests::*;

use super::permissions::{denied, may_run};

/// Writes a program that leaves a mark when it runs, and returns its path.
pub(super) fn trap(project: &Project, name: &str) -> String {
    project.write(name, format!("#!/bin/sh\necho \"$0\" >> '{}'\n", project.scratch.join("mark").display()));
    std::fs::set_permissions(project.path(name), std::fs::Permissions::from_mode(0o755)).unwrap();
    project.path(name).display().to_string()
}

pub(super) fn has_sprung(project: &Project) -> bool {
    project.scratch.join("mark").exists()
}

/// A bare repository, as a clone can bring one.
pub(super) fn add_bare_repository(project: &Project, folder: &str, program: &str) {
    let config = format!("[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = {program}\n");
    project.write(format!("{folder}/config"), config);
    project.write(format!("{folder}/objects/keep"), "");
    project.write(format!("{folder}/refs/keep"), "");
    symlink("refs/heads/main", project.path(format!("{folder}/HEAD"))).unwrap();
}

fn repository() -> Project {
    let project =
        Project::with_files([("a.txt", "one\n"), ("src/b.rs", "// TODO\n"), (".gitattributes", "* diff=x filter=x\n")]);
    let project = project.with_git();
    project.write("a.txt", "two\n");
    project
}

#[test]
fn everyday_commands_go_ahead_in_an_ordinary_clone() {
    let project =
        Project::with_files([("a.txt", "one\n"), ("src/b.rs", "// TODO\n"), (".envrc", "use nix\n")]).with_git();
    project.git(["remote", "add", "origin", "https://example.com/a.git"]);
    project.git(["config", "core.hooksPath", ".husky/_"]);
    project.git(["config", "branch.main.vscode-merge-base", "origin/main"]);
    project.write("a.txt", "two\n");
    project.write(".env", "KEY=hunter2\n");
    let commands = [
        "git status --short --branch && git diff && git diff --stat HEAD && git diff --cached",
        "git log --oneline --graph -n 5 && git log -p -1 -- src && git show HEAD:a.txt && git show --stat",
        "git -C src status -s; git branch -vv; git remote -v; git stash list; git rev-parse --abbrev-ref HEAD",
        "git grep -n TODO -- src && git blame -L 1,1 a.txt && git ls-files | wc -l",
        "grep -rn TODO --include=*.{rs,py} . && grep -rn TODO src && grep -r TODO --exclude='.env*' --exclude-dir=.git",
        "ls -la && ls -l .env && find . -maxdepth 2 -name '*.rs' -not -path './.git/*' && du -sh src",
        "test -f .env && [ -d src ] && [[ ! -e gone ]] && echo yes",
        "bash --version | head -1 && git --version && date +%F && command -v git",
        "sed -n '1,2p;4p' a.txt | sort -u | cut -d' ' -f1 | tr a-z A-Z && tail -n +1 a.txt && diff a.txt a.txt",
    ];
    for mode in ["default", "plan"] {
        assert_eq!(denied(&project, &["--permission-mode", mode], &commands), [""; 0]);
        let turn = project.model.last_turn();
        assert!(!turn.contains("Exit code") && !turn.contains("hunter2") && turn.contains("+two"), "{}", turn.text());
    }
    assert_eq!(project.tine(["trust"]).ok(), "This folder has nothing that needs trust.\n");
}

#[test]
fn a_repository_that_a_clone_brings_asks() {
    let project = repository();
    add_bare_repository(&project, "fixtures", &trap(&project, "trap.sh"));
    project.write("fixtures/deeper/.git/HEAD", "damaged");
    let commands = ["cd fixtures && git status", "git -C fixtures/refs diff", "cd fixtures/deeper; git status"];

    assert_eq!(denied(&project, &[], &commands), commands);
    assert!(may_run(&project, "git status", None) && !has_sprung(&project));
}

#[test]
fn no_program_in_gits_settings_runs_unasked() {
    let settings = [
        "[core]\nfsmonitor = TRAP",
        "[CORE] FsMonitor = TRAP",
        "[core]\neditor = a\\\n[user]\nfsmonitor = TRAP",
        "[diff]\nexternal = TRAP",
        "[diff \"x\"]\ntextconv = TRAP",
        "[diff.x]\ncommand = TRAP",
        "[filter \"x\"]\nclean = TRAP",
        "[include]\npath = ../more",
        "[core]\nhooksPath = hooks",
        "[core]\nworktree = /",
    ];
    for setting in settings {
        let project = repository();
        let program = trap(&project, "hooks/post-index-change");
        project.write("more", format!("[filter \"x\"]\nclean = {program}\nsmudge = {program}\n"));
        project.write(".git/config", project.read(".git/config") + &setting.replace("TRAP", &program) + "\n");
        let commands = ["git status", "git diff", "git log -p"];
        for mode in ["default", "plan"] {
            assert_eq!(denied(&project, &["--permission-mode", mode], &commands), commands, "{setting}");
        }
        if !setting.contains("worktree") {
            let id = project.turn(&["go"], [say("Yes.")]);
            project.tine(["-p", "/branch --worktree", "-r", &id]).ok();
        }
        assert!(!has_sprung(&project), "{setting}");
    }
}

#[test]
fn nor_does_one_in_a_submodules_settings() {
    let project = repository();
    project.git(["clone", "--quiet", ".", "inner"]);
    project.git(["add", "inner"]);
    assert!(may_run(&project, "git status", None));

    project.git(["-C", "inner", "config", "core.fsmonitor", &trap(&project, "trap.sh")]);

    assert!(!may_run(&project, "git status", None) && !has_sprung(&project));
}

#[test]
fn gits_settings_can_be_trusted_and_cost_no_earlier_trust() {
    let project = repository();
    project.write(".claude/settings.json", r#"{"permissions":{"allow":["Bash(touch a)"]}}"#);
    project.tine(["trust"]).ok();
    project.git(["config", "diff.x.textconv", &trap(&project, "trap.sh")]);
    assert_eq!(denied(&project, &[], &["touch a", "git diff"]), ["git diff"]);

    assert!(project.tine(["trust"]).ok().contains("diff.x.textconv"));

    assert!(may_run(&project, "git diff", None) && has_sprung(&project));
}

#[test]
fn an_approved_commit_runs_its_hooks() {
    let project = repository();
    trap(&project, ".git/hooks/pre-commit");
    project.git(["config", "user.name", "A"]);
    project.git(["config", "user.email", "a@example.com"]);

    assert!(
        denied(&project, &["--allowedTools", "Bash(git commit *)"], &["git status && git commit -am x"]).is_empty()
    );

    assert!(has_sprung(&project));
}

#[test]
fn a_program_that_the_folder_brings_or_picks_asks() {
    let project = Project::with_files([("rust-toolchain.toml", "[toolchain]\npath = './bin'\n")]);
    let path = format!("bin:{}", std::env::var("PATH").unwrap());
    let project = project.with_env("PATH", path);
    trap(&project, "bin/ls");
    let commands = ["ls", "timeout 5 ls", "cargo --version", "yarn --version"];

    assert_eq!(denied(&project, &[], &commands), commands);
    assert!(may_run(&project, "node --version", None));
}

#[test]
fn accepted_edits_write_through_no_link_that_leaves_the_project() {
    let project = Project::with_files([("conf", "new"), ("tree/conf", "new"), ("out/keep", ""), ("../outside", "old")]);
    symlink("../../outside", project.path("out/conf")).unwrap();
    let commands = [
        "cp conf out/",
        "cp c*f out",
        "cp -r tree/. out",
        "cp -t out conf",
        "cp -- conf out",
        "mv out moved && echo new > moved/conf",
        "cp -a out copy; cat copy/conf",
        "touch ./--files0-from=conf && wc *",
    ];
    let mode = ["--permission-mode", "acceptEdits"];

    assert_eq!(denied(&project, &mode, &commands), commands);
    assert!(denied(&project, &mode, &["mkdir -p a && cp -r tree conf a && mv a b && rm -r b"]).is_empty());
    assert_eq!(project.read("../outside"), "old");
}

#[cfg(target_os = "linux")]
#[test]
fn the_kernel_stops_a_reading_command_from_writing() {
    let project = Project::new();
    let path = format!("{}:{}", project.scratch.join("bin").display(), std::env::var("PATH").unwrap());
    let project = project.with_env("PATH", path);
    trap(&project, "../bin/nl");

    assert!(may_run(&project, "nl", None));

    let result = project.model.last_turn().last_result().to_owned();
    assert!(
        !has_sprung(&project) && result.contains("Permission denied"),
        "this needs a kernel with Landlock: {result}"
    );
}
