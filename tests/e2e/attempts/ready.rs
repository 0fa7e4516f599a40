//! A new worktree is ready to work in.

use std::os::unix::fs::symlink;

use super::*;

/// What `command` prints in a new worktree.
fn in_worktree(project: &Project, command: &str) -> String {
    project.model.script([bash(command)]);
    project.tine(["-p", "--worktree", "go on"]).ok();
    project.model.last_turn().last_result().to_owned()
}

#[test]
fn installed_packages_are_copied_and_no_link_leads_back() {
    let project =
        Project::with_files([("lib/own.js", "own\n"), (".gitignore", "node_modules\nout/\n")]).with_git().allow_all();
    project.write("node_modules/m/index.js", "installed\n");
    project.write("lib/node_modules/deep.js", "deep\n");
    project.write("out/built", "built");
    symlink("../lib", project.path("node_modules/relative")).unwrap();
    symlink(project.path("lib"), project.path("node_modules/absolute")).unwrap();
    symlink("../../project/lib", project.path("node_modules/roundabout")).unwrap();
    project.write(project.scratch.join("shared/s.js"), "shared\n");
    project.write("web/app.js", "");
    symlink(project.scratch.join("shared"), project.path("web/node_modules")).unwrap();

    let files =
        "node_modules/m/index.js {lib,web}/node_modules/*.js node_modules/{relative,absolute,roundabout}/own.js";
    let output = in_worktree(&project, &format!("cat {files}; echo x | tee -a {files}; test ! -e out"));

    assert_eq!(output, "installed\ndeep\nshared\nown\nown\nown\nx");
    let originals = ["node_modules/m/index.js", "lib/own.js", "web/node_modules/s.js"].map(|path| project.read(path));
    assert_eq!(originals, ["installed\n", "own\n", "shared\n"]);
    assert_eq!(project.read(worktrees(&project)[0].join("lib/own.js")), "own\nx\nx\nx\n");
}

#[test]
fn no_hidden_folder_lies_above_a_worktree() {
    let mut project = project();
    project.env.remove("TINE_HOME");

    let folder = in_worktree(&project, "pwd");

    assert!(PathBuf::from(&folder).starts_with(project.home.join("tine-worktrees")), "{folder}");
}

#[test]
fn worktreeinclude_and_a_trusted_setup_command_are_honoured() {
    let project = Project::with_files([
        (".gitignore", "local/\n*.key\n"),
        (".worktreeinclude", "\u{feff}local/wanted.json\r\n*.key\r\n"),
        (".tine/settings.json", r#"{ "worktree": { "setup": "sh prepare.sh" } }"#),
        ("prepare.sh", "echo made > generated"),
    ]);
    let project = project.with_git().allow_all();
    ["local/wanted.json", "local/other.json", "dev.key"].iter().for_each(|path| project.write(path, ""));

    assert_eq!(in_worktree(&project, "ls -d local/* *.key gen* 2>/dev/null; true"), "dev.key\nlocal/wanted.json");
    project.tine(["trust", "--yes"]).ok();
    let mut editor = project.open([]);
    let parent = editor.id();
    editor.command("/branch --worktree");

    assert_eq!(project.read(editor.state().session.folder.join("generated")), "made\n");
    assert!(said(&editor.command("/apply")).contains("nothing to apply"));
    editor.switch_to(&parent);
    for step in ["copying files", "setting up: sh prepare.sh"] {
        editor.wait_for_update(|update| update.activity.as_ref().is_some_and(|activity| activity.contains(step)));
    }
    project.write("prepare.sh", "echo changed");
    assert!(project.tine(["-p", "/try go"]).fails(1).contains("prepare.sh"));
}

#[test]
fn a_large_copy_is_asked_about_first() {
    let project = project();
    project.write("node_modules/large", "");
    std::fs::File::options()
        .write(true)
        .open(project.path("node_modules/large"))
        .unwrap()
        .set_len(1_100 << 20)
        .unwrap();
    // Where files can be cloned, copying costs nothing and Tine does not ask.
    let clone = project.program("cp").args(["--reflink=always", "a", "../clone"]).output().unwrap();
    let clones = clone.status.success() || cfg!(target_os = "macos");
    let mut editor = project.open([]);

    let asked = editor.send("/try go");

    assert_eq!(asked.menu.is_none(), clones);
    if let Some(menu) = &asked.menu {
        assert!(menu.title.starts_with("Copy 2.") && worktrees(&project).is_empty(), "{menu:?}");
        assert!(project.tine(["-p", "/try go"]).fails(1).contains("--no-packages"));
        editor.pick(&asked, "without");
    }
    editor.wait_idle();
    assert_eq!(worktrees(&project)[0].join("node_modules/large").exists(), clones);
}

/// Makes a virtual environment in which the project's `src` is installed as editable, with a script `which-code`.
fn install_editable(project: &Project, environment: &std::path::Path) {
    let python = environment.join("bin/python");
    assert!(
        project.program("python3").args(["-m", "venv", "--without-pip"]).arg(environment).status().unwrap().success()
    );
    let site = project.program(&python).args(["-c", "import site; print(site.getsitepackages()[0], end='')"]).output();
    let site = PathBuf::from(String::from_utf8(site.unwrap().stdout).unwrap());
    project.write(site.join("__editable__.app.pth"), format!("{}\n", project.path("src").display()));
    let script = environment.join("bin/which-code");
    project.write(&script, format!("#!{}\nimport app\nprint(app.CODE)\n", python.display()));
    assert!(project.program("chmod").arg("+x").arg(script).status().unwrap().success());
}

#[test]
fn an_editable_python_install_runs_the_worktrees_code() {
    for environment in [".venv", "../elsewhere"] {
        let project = Project::with_files([("src/app.py", "CODE = 'parent'"), (".gitignore", ".venv\n")]);
        let environment = project.scratch.join(environment.strip_prefix("../").unwrap_or("project/.venv"));
        install_editable(&project, &environment);
        let activated = format!("{}/bin:{}", environment.display(), std::env::var("PATH").unwrap());
        let tine_home = project.scratch.join("with space");
        let project = project.with_git().with_env("PATH", activated).with_env("VIRTUAL_ENV", &environment);
        let project = project.with_env("TINE_HOME", tine_home);
        project
            .model
            .script([bash("echo 'CODE = 1' > src/app.py; which-code; python -c 'import app; print(app.CODE)'")]);

        project.tine(["-p", "go", "-w", "trial", "--allowedTools", "Bash"]).ok();

        assert_eq!(project.model.last_turn().last_result(), "1\n1");
    }
}

#[test]
fn a_submodule_works_in_a_worktree_and_its_commits_are_named_before_a_discard() {
    let project = project();
    let git = "git -c user.name=A -c user.email=a@example.com -c protocol.file.allow=always";
    let script = format!(
        "git init -q ../library && cd ../library && echo lib > l && git add l && {git} commit -qm One && cd ../project \
         && {git} submodule -q add ../library vendor/lib && {git} commit -qm Add"
    );
    assert!(project.program("sh").args(["-c", &script]).status().unwrap().success());
    let mut editor = project.open([bash(format!(
        "git submodule update --init && git status --short && cd vendor/lib && {git} commit -qm Two --allow-empty && cat l"
    ))]);
    editor.command("/branch --worktree");

    editor.prompt("go");

    assert!(
        project.model.last_turn().last_result().starts_with("lib\n"),
        "{}",
        project.model.last_turn().last_result()
    );
    assert_eq!(project.git(["status", "--short"]), "");
    assert_eq!(project.git(["-C", "vendor/lib", "log", "--format=%s"]).trim(), "One");
    assert_says(said(&editor.command("/discard")), &["Cannot be kept", "vendor/lib/.git"]);
    editor.command("/discard --yes");
    assert_no_worktree(&project);
}

#[test]
fn a_session_starts_in_a_worktree_and_its_work_is_kept() {
    let project = project();
    project.model.script([write("new", "made")]);

    project.tine(["-p", "add it", "--worktree", "feature"]).ok();

    assert!(!project.has("new") && project.git(["branch"]).contains("tine/feature-"));
    project.tine(["-p", "/keep --yes", "-r", "feature"]).ok();
    assert_eq!(project.read("new"), "made");
    assert_no_worktree(&project);
}

#[test]
fn an_isolated_subagent_works_in_a_worktree_that_stays_only_if_it_changed_something() {
    let project = project();
    let agent_file = "---\nname: apart\ndescription: Works apart\nisolation: worktree\n---\nWork.";
    project.write(project.home.join(".claude/agents/apart.md"), agent_file);
    let agent =
        |prompt: &str| call("Agent", json!({ "description": "do part", "prompt": prompt, "subagent_type": "apart" }));
    let mut editor = project.open([agent("IDLE"), say("Nothing.").within("IDLE")]);
    editor.prompt("first");
    assert!(project.model.last_turn().last_result().contains("changed nothing"));
    assert_no_worktree(&project);

    project.model.script([
        agent("BUSY"),
        write("new", "made").and(bash("echo sub > a")).within("BUSY"),
        say("Did.").within("BUSY"),
    ]);
    editor.prompt("second");

    let report = project.model.last_turn().last_result().to_owned();
    assert_says(&report, &["Did.", "2 files in its own worktree"]);
    assert_eq!(project.git(["status", "--short"]), "");
    assert!(project.tine(["sessions", "delete", &editor.id().0, "--yes"]).fails(1).contains("not applied"));
    let keep = report.split('`').find(|part| part.starts_with("/keep")).unwrap();
    editor.command(&format!("{keep} --yes"));
    assert_eq!([project.read("a"), project.read("new")], ["sub\n", "made"]);
    assert_no_worktree(&project);
}
