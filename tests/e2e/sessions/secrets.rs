//! An export has nothing from a file of secrets.

use tine_tests::*;

use super::export::FORMATS;
use super::*;

/// A line of a `.env` file, and the part of it that must not be seen.
const SECRETS: [(&str, &str); 15] = [
    ("DB_PASS=hunter", "hunter"),
    ("SECRET_KEY_BASE=0f3a9c1d7e5b2f4a6c8e0d1b3f5a7c9e", "0f3a9c1d7e5b2f4a6c8e0d1b3f5a7c9e"),
    ("APP_KEY=base64:Zm9vYmFy/YmF6cXV4+cXV1eDEyMw==", "Zm9vYmFy/YmF6cXV4+cXV1eDEyMw=="),
    ("export SMTP_PWD='tall green door' # the mail server", "tall green door"),
    ("SALT = \"pep\\\"per\"", "pep\\\"per"),
    ("ADMIN_PIN=8841", "8841"),
    ("DATABASE_URL=postgres://app:swordfish@db/app", "swordfish"),
    ("HOOK=https://hooks.example.com/T01/Xq7rT2mKp9LwZ4vB8nYc", "Xq7rT2mKp9LwZ4vB8nYc"),
    ("SENTRY_DSN=https://9d8c7b6a5f4e3d2c1b0a@sentry.example.com/1", "9d8c7b6a5f4e3d2c1b0a"),
    ("VENDOR=7c9e6679-7425-40de-944b-e07fc1f90ae7", "7c9e6679-7425-40de-944b-e07fc1f90ae7"),
    ("MAILER=qWzRtYpKmN", "qWzRtYpKmN"),
    ("LEGACY=p@ss!word", "p@ss!word"),
    ("# OLD_TOKEN=retired-value", "retired-value"),
    ("WIFI_PASSPHRASE=芝麻开门", "芝麻开门"),
    ("SIGNING=\"firstline\nsecondline\"", "firstline\nsecondline"),
];
const SETTINGS: &str = "DEBUG=true\nPORT=3000\nNODE_ENV=production\nMAX_TOKENS=4096\nSESSION_DRIVER=redis\n";
const PLAIN: &str = "true 3000 production 4096 redis hunters";

fn env_file() -> String {
    SECRETS.iter().map(|(line, _)| format!("{line}\n")).chain([SETTINGS.to_owned()]).collect()
}

#[track_caller]
fn exports(project: &Project, id: &str) -> [String; 5] {
    FORMATS.map(|format| project.tine(["export", id, "--format", format]).ok())
}

#[test]
fn a_files_values_are_masked_wherever_they_turn_up() {
    let project =
        Project::with_files([("apps/api/.env.local", env_file()), (".gitignore", ".env*".to_owned())]).with_git();
    let values = SECRETS.map(|(_, value)| value).join(" , ");
    let id = project.turn(&["go"], [say(format!("{values} , {PLAIN}"))]);

    assert_eq!(said(&project, &id)[1], format!("answer: {} , {PLAIN}", ["[masked]"; SECRETS.len()].join(" , ")));
    for text in exports(&project, &id) {
        assert!(!text.contains("swordfish") && text.contains(PLAIN), "{text}");
    }
}

#[test]
fn what_came_from_such_a_file_is_left_out_but_for_backups() {
    let project = Project::with_files([(".env", env_file()), ("app.js", "process.env.PORT".to_owned())]);
    let steps = [
        read(".env"),
        edit(".env", "DEBUG=true", "DEBUG=true\nNEW_PASS=edited-in"),
        write("conf/prod.env", "REGION=somewhere\nKEY=written-in\n"),
        bash("cat .env | sort"),
        bash("grep -rn NODE_ ."),
        bash("echo 'LATE_PASS=echoed-in' >> .env && rm -r .env conf"),
        bash("grep -h process.env app.js"),
        say("They were hunter, edited-in, written-in and echoed-in."),
    ];
    let id = project.turn(&["look at @.env", "--dangerously-skip-permissions"], steps);

    for text in exports(&project, &id) {
        for hidden in
            ["hunter", "firstline", "production", "3000\n", "somewhere", "edited-in", "written-in", "echoed-in"]
        {
            assert!(!text.contains(hidden), "{hidden} is in {text}");
        }
        assert!(text.contains("left out") && text.contains("process.env.PORT"), "{text}");
    }
    let whole = project.tine(["export", &id, "--no-mask"]).ok();
    project.tine(["sessions", "prune", "--older-than", "0s", "--backup", "kept", "--yes"]).ok();
    let backup = std::fs::read_dir(project.path("kept")).unwrap().next().unwrap().unwrap().path();
    for text in [whole, project.read(backup)] {
        assert!(text.contains("DB_PASS=hunter") && !text.contains("left out"), "{text}");
    }
}

#[test]
fn a_file_as_windows_saves_it_gives_the_same_values() {
    let utf16: Vec<u8> = "\u{feff}DB_PASS=hunter\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let project = Project::with_files([(".ENV", utf16)]);
    let id = project.turn(&["hello"], [say("It is hunter.")]);
    assert_eq!(said(&project, &id)[1], "answer: It is [masked].");
}

#[test]
fn a_password_that_is_a_plain_word_does_not_break_a_bundle() {
    let project = Project::with_files([(".env", "A_PASS=text\nB_PASS=prompt\n")]);
    let id = project.turn(&["hello"], [say("It is text.")]);
    let away = Project::new();
    away.write("in.bundle", project.tine(["export", &id, "--format", "bundle"]).ok());

    away.tine(["sessions", "import", "in.bundle"]).ok();

    assert_eq!(said(&away, &id), ["prompt: hello", "answer: It is [masked]."]);
}

#[test]
fn values_stay_masked_once_their_file_is_changed_or_gone() {
    let project = Project::with_files([(".env", "DB_PASS=firstword\n"), (".gitignore", ".env")]).allow_all();
    let id = project.turn(&["go"], [bash("touch a"), say("It is firstword.")]);
    project.write(".env", "DB_PASS=secondword\n");
    project.turn(&["again", "-r", &id], [bash("rm .env"), say("It was secondword.")]);

    assert!(!project.has(".env"));
    for export in exports(&project, &id) {
        assert!(export.contains("It is [masked].") && export.contains("It was [masked]."), "{export}");
    }
}

#[test]
fn shell_commands_are_exported_imported_or_not_but_not_what_they_read_from_such_a_file() {
    let project = Project::new();
    let source = super::fixtures::Claude::new(&project, "shell")
        .user("u1", "one")
        .say("a1", "1")
        .user("b1", "<bash-input>cat .env</bash-input>")
        .user("b2", "<bash-stdout>PLAIN=unseen</bash-stdout><bash-stderr></bash-stderr>")
        .user("b3", "<bash-input>ls docs</bash-input>")
        .user("b4", "<bash-stdout>listed.txt</bash-stdout><bash-stderr>a warning</bash-stderr>");
    project.write("source/shell.jsonl", source.text());
    project.tine(["sessions", "import", "source"]).ok();
    let mut editor = project.editor();
    editor.resume("shell");
    editor.prompt("!echo own-$((6 * 7))");

    for export in exports(&project, "shell") {
        for part in ["cat .env", "ls docs", "listed.txt", "a warning", "own-42"] {
            assert!(export.contains(part), "{part} in {export}");
        }
        assert!(!export.contains("unseen"), "{export}");
    }
}
