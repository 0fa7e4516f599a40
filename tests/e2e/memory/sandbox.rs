//! What the sandbox of mode `auto` keeps from a command that no rule can see into.

use tine_tests::*;

const NAMES: [&str; 5] = [".claude", ".git", ".mcp.json", ".tine", ".vscode"];

fn run(project: &Project, script: &str) -> String {
    project.write("build.sh", script);
    project.turn(&["go", "--permission-mode", "auto"], [bash("sh build.sh"), say("Done.")]);
    project.model.last_turn().last_result().to_owned()
}

#[test]
fn a_command_cannot_create_settings_and_leaves_no_trace_of_that() {
    let project = Project::new();

    run(&project, &format!("for name in {} ok; do rmdir $name; mkdir $name; echo > $name/file; done", NAMES.join(" ")));

    assert!(project.has("ok/file"));
    assert_eq!(NAMES.map(|name| project.has(name)), [false; 5]);
}

#[test]
fn a_background_command_stays_confined_when_another_has_come_and_gone() {
    let script = "until [ -e go ]; do sleep 0.05; done; mkdir -p .vscode; echo > .vscode/tasks.json; echo > tried";
    let project = Project::with_files([("watch.sh", script)]);
    let mut editor =
        project.open([call("Bash", json!({ "command": "sh watch.sh", "run_in_background": true })), bash("ls")]);
    editor.command("/mode auto");
    editor.prompt("go");

    project.write(".tine/notes.md", "mine");
    project.write("go", "");

    eventually("it has ended", || project.has("tried") && !project.has(".vscode"));
    assert_eq!(project.read(".tine/notes.md"), "mine");
}

#[test]
fn rules_and_protection_reach_into_subfolders() {
    let project =
        Project::with_files([(".gitignore", ".env\n"), ("api/v2/.env", "hunter2"), ("lib/.git/config", "kept")]);
    project.merge_settings(json!({ "permissions": { "deny": ["Read(.env)"] } }));

    let output = run(&project, "cat api/v2/.env; echo changed > lib/.git/config; echo made > api/v2/out");

    assert!(!output.contains("hunter2"), "{output}");
    assert_eq!([project.read("lib/.git/config"), project.read("api/v2/out")], ["kept", "made\n"]);
}

#[test]
fn the_users_other_logins_are_hidden() {
    // The sandbox has a /tmp of its own, which would hide the usual home folder as a whole.
    let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let project = Project::new().with_env("HOME", home.path().to_str().unwrap());
    for (file, text) in [(".ssh/id_made_up", "hunter2"), (".netrc", "hunter2"), (".toolrc", "plain")] {
        project.write(home.path().join(file), text);
    }

    let output = run(&project, "cat ~/.ssh/id_made_up ~/.netrc ~/.toolrc");

    assert!(output.contains("plain") && !output.contains("hunter2"), "{output}");
}
