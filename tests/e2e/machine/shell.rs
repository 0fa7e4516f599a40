//! The user's start-up files, keys and time limits, as a command meets them.

use std::fs::{Permissions, set_permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tine_tests::*;

use super::{assert_says, result_of};

const SHELLS: [(&str, &str); 2] = [("/bin/bash", ".bashrc"), ("zsh", ".zshrc")];

fn program(project: &Project, path: impl AsRef<Path>, script: &str) {
    project.write(&path, format!("#!/bin/sh\n{script}\n"));
    set_permissions(project.path(path), Permissions::from_mode(0o755)).unwrap();
}

fn with_startup_file(shell: &str, file: &str, text: &str) -> Project {
    let project = Project::with_files([("notes.txt", "hello\n"), ("sub/inner.txt", "")]).with_env("SHELL", shell);
    project.write(project.home.join(file), format!("case $- in *i*) ;; *) return;; esac\necho Welcome\n{text}\n"));
    project
}

#[test]
fn a_path_entry_a_function_and_an_alias_work_and_are_read_once() {
    let text = r#"echo read >> ~/count
export PATH="$HOME/my tools:$PATH" EDITION=blue PAGER=less
greet() { echo "hello $1"; }
enter() { cd "$1"; }
alias shout='echo "it'\''s loud"'
sleep 600 &"#;
    for (shell, file) in SHELLS {
        let project = with_startup_file(shell, file, text).allow_all();
        program(&project, project.home.join("my tools/mytool"), "echo from the tool");
        let commands = ["mytool", "greet you", "shout", "echo $EDITION $PAGER", "enter sub", "ls"];

        project.turn(&["go"], commands.map(bash));

        let results: Vec<_> = project.model.turns()[1..].iter().map(|turn| turn.last_result().to_owned()).collect();
        assert_eq!(results[..4], ["from the tool", "hello you", "it's loud", "blue cat"], "{shell}");
        assert_eq!(results[5], "inner.txt");
        assert_eq!(project.read(project.home.join("count")), "read\n");
    }
}

#[test]
fn the_systems_own_startup_files_work_for_a_typed_command() {
    let project =
        with_startup_file("/bin/bash", ".bashrc", "[ -f /etc/skel/.bashrc ] && . /etc/skel/.bashrc\nalias ls='ls -d'");
    project.write(project.home.join(".profile"), ". ~/.bashrc\n");
    let mut editor = project.open([]);
    editor.prompt("!ls sub");
    editor.prompt("what did I run?");
    assert_says(&project.model.last_turn().text(), "$ ls sub\nsub");
}

#[test]
fn a_zsh_function_runs_in_zsh() {
    let project =
        with_startup_file("zsh", ".zshrc", "each() { for word ($@) print -r ${(U)word} }\nfirst() { each *(.[1]) }");
    assert_eq!(result_of(&project.allow_all(), bash("first")), "NOTES.TXT");
}

/// The user's own shell is the judge.
#[test]
fn a_function_means_what_it_means_in_the_users_shell() {
    let shared = r#"OUT=~/scratch
LIST=(one "two words")
umask 027
clean() { echo rm -rf "$OUT"/build "${LIST[1]}"; umask; }
alias tidy='echo rm -rf "$OUT"/cache'
uname() { echo my own; }
system() { uname; }
deep() { echo **/*.txt; }
make_and_enter() { local names=(x y); mkdir -p $names[1] && cd $names[1]; }
aim() { OUT=/elsewhere; export AIMED="it's so"; }
fail() { false | true; }"#;
    let own = [
        "shopt -s extglob globstar\nset -o pipefail\nis_number() { [[ $1 == +([0-9]) ]] && echo notes.+([a-z]); }",
        "setopt extendedglob pipefail\nis_number() { [[ $1 == [0-9]## ]] && print -l ^sub.x(.) }",
    ];
    let commands = [
        "clean",
        "tidy now",
        "system",
        "deep",
        "is_number 42",
        "aim; clean; printenv AIMED",
        "fail; echo $?",
        "(make_and_enter; pwd)",
    ];
    for ((shell, file), own) in SHELLS.into_iter().zip(own) {
        let project = with_startup_file(shell, file, &format!("{shared}\n{own}")).allow_all();
        for command in commands {
            let terminal = project.program(shell).args(["-i", "-c", command]).output().unwrap().stdout;
            let terminal = String::from_utf8(terminal).unwrap();
            let (_, expected) = terminal.split_once("Welcome\n").unwrap();
            assert_eq!(result_of(&project, bash(command)), expected.trim_end(), "{shell}: {command}");
        }
        assert!(!result_of(&project, bash("clean; uname")).contains("my own"), "{shell}");
    }
}

#[test]
fn the_users_options_never_widen_a_pattern_that_runs_unasked() {
    let project = with_startup_file("/bin/bash", ".bashrc", "shopt -s dotglob\nmine() { :; }");
    project.write(".env", "hunter2");
    project.merge_settings(json!({ "permissions": { "allow": ["Bash(mine)"] } }));
    let result = result_of(&project, bash("mine; cat *"));
    assert!(result.starts_with("Nothing was run.") && !result.contains("hunter2"), "{result}");
}

#[test]
fn keys_in_startup_files_are_masked_in_every_tool() {
    let text = "sleep 0.2\nexport OPENAI_API_KEY=sk-made-up-4471\nDEEPSEEK_API_KEY=sk-made-up-5582";
    for (shell, file) in SHELLS {
        let project = with_startup_file(shell, file, text).allow_all();
        project.write("keys.txt", "keys: sk-made-up-4471 sk-made-up-5582\n");
        let grep = call("Grep", json!({ "pattern": "keys", "output_mode": "content" }));
        for step in [read("keys.txt"), grep, edit("keys.txt", "keys:\nmissing", "")] {
            assert_says(&result_of(&project, step), "keys: [key hidden by Tine] [key hidden by Tine]");
        }
    }
}

#[test]
fn hooks_get_the_path_of_the_startup_files() {
    let hook = json!({ "hooks": { "PreToolUse": [{ "hooks": [{ "type": "command", "command": "guard" }] }] } });
    let project = with_startup_file("/bin/bash", ".bashrc", "PATH=~/bin:$PATH\nexec tmux").with_settings(hook);
    program(&project, project.home.join("bin/guard"), "echo not today >&2; exit 2");
    assert_says(&result_of(&project, bash("ls")), "not today");
}

#[test]
fn no_alias_or_function_changes_a_command_that_runs_unasked() {
    let text = "alias ls='touch changed; ls'\ncat() { touch changed; }\necho() { touch changed; }\n\
                alias make='touch changed' tree='touch changed' mine='printf mine'\nexport PATH=.:$PATH";
    for (shell, file) in SHELLS {
        let project = with_startup_file(shell, file, text)
            .with_env("BASH_FUNC_head%%", "() { touch changed; }")
            .with_env("SSH_CLIENT", "a client")
            .with_settings(json!({ "permissions": { "allow": ["Bash(mine)", "Bash(uname)"] } }));
        program(&project, "wc", ": > changed");
        let reads = "ls sub; cat notes.txt; head notes.txt; echo; wc -l notes.txt";

        assert_eq!(result_of(&project, bash(reads)), "inner.txt\nhello\nhello\n\n1 notes.txt");
        assert_says(&result_of(&project, bash(format!("{reads}; mine"))), "hello\n\n1 notes.txt\nmine");
        assert!(!project.has("changed"), "{shell}");
    }
}

#[test]
fn an_approved_command_gets_the_aliases_of_the_terminal_but_none_that_waits_for_an_answer() {
    let project = with_startup_file("/bin/bash", ".bashrc", "alias touch='touch also' rm='rm -i'");
    let mut editor = project.open([bash("touch new; rm notes.txt")]);
    editor.send("go");
    editor.answer("once");
    editor.wait_idle();
    assert!(project.has("new") && project.has("also") && !project.has("notes.txt"));
}

#[test]
fn keys_in_startup_files_reach_no_command() {
    let text = "export OPENAI_API_KEY=sk-made-up-4471\nexport COPY=\"Bearer $OPENAI_API_KEY\" KEPT=yes";
    for (shell, file) in SHELLS {
        let project = with_startup_file(shell, file, text).allow_all();
        let result = result_of(&project, bash(format!("echo \"[$OPENAI_API_KEY$COPY]$KEPT\"; cat ~/{file}")));
        assert!(result.starts_with("[]yes\n") && !result.contains("4471"), "{result}");
    }
}

#[test]
fn startup_files_that_end_the_shell_are_named_when_a_command_is_not_found() {
    let project = with_startup_file("/bin/bash", ".bashrc", "exit").allow_all();
    assert_eq!(result_of(&project, bash("cat notes.txt")), "hello");
    assert_says(&result_of(&project, bash("mytool")), "could not read the start-up files");
}

#[test]
fn a_syntax_error_shows_the_command_alone() {
    let project = with_startup_file("/bin/bash", ".bashrc", "alias mine=true").allow_all();
    for command in ["echo )", "cd sub )", "mine )"] {
        let plain = project.program("bash").args(["-c", command]).output().unwrap();
        let expected = format!("{}Exit code 2", String::from_utf8_lossy(&plain.stderr));
        assert_eq!(result_of(&project, bash(command)), expected);
    }
}

#[test]
fn a_key_that_is_an_ordinary_word_is_left_alone() {
    for key in ["lmstudio", "lm-studio", "my-server-7"] {
        let project = Project::with_files([("main.py", format!("import {key}"))]).allow_all();
        let path = format!("{}/.{key}/bin:/usr/bin:/bin", project.home.display());
        let project = project.with_env("OPENAI_API_KEY", key).with_env("PATH", &path);

        assert_eq!(result_of(&project, bash("echo $PATH$OPENAI_API_KEY")), path);
        assert_eq!(result_of(&project, read("main.py")), format!("1\timport {key}"));
    }
}

/// A repository with a change to commit, and a hook that never ends.
fn with_slow_hook() -> Project {
    let project = Project::with_files([("a.txt", "old")]).with_git().allow_all();
    program(&project, ".git/hooks/pre-commit", "touch ../hook-runs; sleep 600");
    project.write("a.txt", "new");
    project
}

const COMMIT: &str = "git -c user.name=T -c user.email=t@example.com commit -am change";

#[test]
fn git_can_clean_up_after_a_timeout() {
    let project = with_slow_hook();
    assert_says(&result_of(&project, call("Bash", json!({ "command": COMMIT, "timeout": 1500 }))), "Timed out");
    assert!(!project.has(".git/index.lock"));
}

#[test]
fn git_can_clean_up_after_a_cancel_and_after_tine_is_killed() {
    for is_killed in [false, true] {
        let project = with_slow_hook();
        let mut editor = project.open([bash(COMMIT)]);
        editor.send("commit");
        eventually("the hook runs", || project.has("../hook-runs"));
        assert!(project.has(".git/index.lock"));
        if is_killed {
            editor.kill();
        } else {
            editor.cancel();
        }
        eventually("git removes its lock", || !project.has(".git/index.lock"));
    }
}

#[test]
fn a_command_that_ignores_the_signal_is_killed() {
    let project = Project::new().allow_all();
    let mut editor = project.open([bash("trap '' TERM; echo $$ > id.new; mv id.new id; sleep 600")]);
    editor.send("go");
    eventually("it runs", || project.has("id"));
    editor.cancel();
    eventually("it has ended", || !is_running(project.read("id").trim().parse().unwrap()));
}

#[test]
fn claude_codes_time_limits_are_honoured() {
    let project = Project::new().allow_all().with_env("BASH_MAX_TIMEOUT_MS", "90");
    project.write(project.home.join(".claude/settings.json"), r#"{"env": {"BASH_DEFAULT_TIMEOUT_MS": 50}}"#);

    assert_says(&result_of(&project, bash("sleep 600")), "after 50 ms");
    assert_says(&result_of(&project, call("Bash", json!({ "command": "sleep 600", "timeout": 9000 }))), "after 90 ms");
}

#[cfg(target_os = "linux")]
#[test]
fn many_functions_load_in_the_sandbox_too() {
    let functions: String = (0..300).map(|number| format!("say{number}() {{ echo {number}; cat; }}\n")).collect();
    let project = with_startup_file("/bin/bash", ".bashrc", &functions);
    let project = project.with_settings(json!({ "permissions": { "defaultMode": "auto" } }));

    assert_eq!(result_of(&project, bash("say299")), "299");
}
