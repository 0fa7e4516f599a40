//! Files that usually hold secrets ask before they are read.

use tine_tests::*;

use super::permissions::denied;

fn project() -> Project {
    let project = Project::with_files([
        (".env", "TOKEN=hunter2\n"),
        (".env.example", "TOKEN=fill-me-in\n"),
        ("deploy/tls.pem", "-----BEGIN PRIVATE KEY-----\nTOKEN hunter2\n"),
        ("certs/ca.pem", "-----BEGIN CERTIFICATE-----\nTOKEN public\n"),
        ("node_modules/a.js", "TOKEN\n"),
        ("src/a.js", "use(TOKEN)\n"),
    ]);
    std::os::unix::fs::symlink(".env", project.path("notes.txt")).unwrap();
    project
}

fn reads(project: &Project, flags: &[&str], step: Step) -> bool {
    project.turn(&[&["go"], flags].concat(), [step, say("Done.")]);
    project.model.last_turn().contains("hunter2")
}

#[test]
fn only_bypassing_or_a_rule_that_names_the_file_lifts_the_question() {
    let project = project();
    for file in [".env", "notes.txt", "deploy/tls.pem"] {
        assert!(!reads(&project, &["--permission-mode", "acceptEdits"], read(file)), "{file}");
    }
    for rule in ["Read", "Read(**)", "Read(./**)", "Bash", "Bash(cat *)"] {
        assert!(!reads(&project, &["--allowedTools", rule], read(".env").and(bash("cat .env"))), "{rule}");
    }
    for flags in [["--allowedTools", "Read(.env*)"], ["--permission-mode", "bypassPermissions"]] {
        assert!(reads(&project, &flags, read(".env")) && reads(&project, &flags, bash("cat .env")));
    }
    assert!(reads(&project, &["--allowedTools", "Bash(cat .env)"], bash("cat .env")));
    assert!(denied(&project, &[], &["cat .env.example certs/ca.pem"]).is_empty());
}

#[test]
fn credentials_ask_when_tine_starts_in_the_home_folder() {
    let project = Project::new();
    project.write(project.home.join(".aws/credentials"), "hunter2");
    let path = project.home.join(".aws/credentials");
    project.model.script([read(&path).and(bash("cat .aws/*")).and(bash("grep -r hunter .")), say("Done.")]);

    let result = project.tine_in(&project.home, ["-p", "go", "--output-format", "json"]).json();

    assert_eq!(result["permission_denials"].as_array().unwrap().len(), 3);
}

#[test]
fn the_offered_rule_lifts_the_question_for_good() {
    for step in [|| read(".env"), || bash("grep -r TOKEN ."), || bash("cat notes.txt")] {
        let project = project();
        let mut editor = project.open([step(), say("Done.")]);
        editor.send("go");
        assert!(editor.approval().text.contains("may hold secrets"));
        editor.answer("always");
        editor.wait_idle();
        assert!(reads(&project, &[], step()));
    }
}

#[test]
fn grep_passes_over_them_and_says_so() {
    let project = project();
    assert!(!reads(&project, &[], call("Grep", json!({ "pattern": "TOKEN", "output_mode": "content" }))));
    let turn = project.model.last_turn();
    assert!(turn.contains("may hold secrets: .env, deploy/tls.pem.") && turn.contains("fill-me-in"));
    assert!(!reads(&project, &[], call("Grep", json!({ "pattern": "T", "path": ".env", "output_mode": "content" }))));
}

#[test]
fn a_shell_search_asks_only_if_it_would_open_one() {
    let opening = [
        "grep -rn TOKEN --exclude-dir=node_modules",
        "grep -rn TOKEN --exclude-dir node_modules",
        "grep -r -m 1 -e TOKEN",
        "grep -r TOKEN --exclude='.env' --include='.e*' .",
        "grep -d recurse TOKEN",
        "grep -f .env src/a.js",
        "rg --hidden -g '!*.pem' TOKEN",
        "rg -g '.env' TOKEN",
        "diff -N . src",
        "cat < .env",
    ];
    let passing = [
        "grep -rn TOKEN src",
        "grep -rn TOKEN --include='*.js'",
        "grep -rn TOKEN --exclude=.env --exclude-dir=deploy .",
        "rg -g '!deploy' TOKEN",
        "rg -t js TOKEN",
        "cat src/a.js | rg TOKEN",
    ];
    for flags in [&[][..], &["--disallowedTools", "Read(.env)"]] {
        let project = project();
        assert_eq!(denied(&project, flags, &[&opening[..], &passing[..]].concat()), opening);
        assert!(!project.model.last_turn().contains("hunter2"));
    }
}

#[test]
fn git_asks_only_if_it_would_print_one() {
    let project = Project::with_files([(".env", "TOKEN=hunter2\n"), ("a", "1\n")]).with_git();
    let content = project.git(["rev-parse", "HEAD:.env"]);
    project.write("a", "2\n");
    assert!(denied(&project, &[], &["git diff", "git log -p -- a", "git log --stat", "git grep TOKEN a"]).is_empty());
    let by_id = format!("git show {}", content.trim());
    let printing = ["git grep TOKEN", "git blame .env", "git show", &by_id];
    assert_eq!(denied(&project, &[], &printing), printing);

    project.git(["rm", "--quiet", ".env"]);
    project.git(["commit", "--quiet", "--message=Remove"]);

    let printing = ["git log -p", "git show HEAD~:.env", "git diff HEAD~", "git show -U0 HEAD"];
    assert_eq!(denied(&project, &[], &printing), printing);
    let searching = ["git grep TOKEN HEAD~", "git grep TOKEN HEAD HEAD~ -- '.e*'", "git grep --heading -O TOKEN HEAD~"];
    let passing = ["git grep TOKEN HEAD", "git grep TOKEN HEAD~ -- a", "git grep TOKEN"];
    assert_eq!(denied(&project, &["--allowedTools", "Bash(git *)"], &[searching, passing].concat()), searching);
}

#[test]
fn an_untrusted_memory_file_imports_none() {
    let project = project();
    project.write("CLAUDE.md", "See @.env and @notes.txt and @.env.example");
    assert!(project.tine(["-p", "go"]).stderr.contains("may hold secrets"));
    assert!(!project.model.last_turn().contains("hunter2") && project.model.last_turn().contains("fill-me-in"));
    assert!(reads(&project, &["--allowedTools", "Read(.env)"], bash("true")));

    assert!(project.tine(["trust"]).ok().contains("reads .env"));

    assert!(reads(&project, &[], bash("true")));
}

#[test]
fn an_edit_tells_nothing_of_one_that_was_not_read() {
    let project = project();
    for mode in ["default", "acceptEdits"] {
        for guess in ["TOKEN=h", "TOKEN=x", "TOKEN=\nOTHER="] {
            assert!(!reads(&project, &["--permission-mode", mode], edit(".env", guess, "")));
            assert!(project.model.last_turn().last_result().contains("Read the file first"), "{mode}: {guess}");
        }
    }
}

#[test]
fn a_command_that_does_not_spell_out_its_files_asks() {
    let opening = [
        r#"cat "$PWD/.env""#,
        "cat .{env,gitignore}",
        "for f in .e*; do cat $f; done",
        r#"grep -rn TOKEN "$(pwd)""#,
        "find . -type f | xargs grep TOKEN",
        "ls -A | xargs -n1 cat",
        "find . -type f -exec grep TOKEN {} +",
        "find . ! -name '*.js' -exec cat {} +",
    ];
    let passing = [
        r#"for f in src/*.js; do cat "$f"; done"#,
        r#"grep "$USER" src/a.js"#,
        "find src -type f | xargs grep TOKEN",
        "find . -name '*.js' -exec grep TOKEN {} +",
        "find . -type f | xargs wc -l",
    ];
    let mut settings = vec![
        vec!["--allowedTools", "Bash"],
        vec!["--disallowedTools", "Read(.env)", "--permission-mode", "bypassPermissions"],
    ];
    if cfg!(target_os = "linux") {
        settings.push(vec!["--permission-mode", "auto"]);
    }
    for flags in settings {
        let project = project();
        assert_eq!(denied(&project, &flags, &[&opening[..], &passing[..]].concat()), opening, "{flags:?}");
        assert!(!project.model.last_turn().contains("hunter2"));
    }
    let without_secrets = Project::with_files([("src/a.js", "")]);
    assert!(denied(&without_secrets, &["--allowedTools", "Bash"], &opening[1..]).is_empty());
}

#[test]
fn git_tells_only_harmless_settings_unasked() {
    let project = Project::with_files([("a", "")]).with_git();
    let harmless = ["git config user.email", "git config --get user.name", "git config --global branch.a.b.merge"];
    let others = ["git config user.name Me", "git config --get http.extraHeader", "git config -l", "git config edit"];
    assert_eq!(denied(&project, &[], &[&harmless[..], &others[..]].concat()), others);
}
