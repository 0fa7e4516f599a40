//! Bad input: nothing of the user's is lost, and nothing outside the session's folders is written.

use std::fs;

use serde_json::json;
use tine_tests::*;

use super::{checkpoint_files, session};

#[test]
fn a_folder_or_a_link_in_a_files_place_is_not_written_through() {
    let project = Project::with_files([("src/a", "1"), ("b", "1"), ("c", "1")]).allow_all();
    let id = session(&project, "rm src/a; echo 2 > b; echo 2 > c");
    let outside = project.home.join("outside");
    fs::create_dir(&outside).unwrap();
    fs::write(outside.join("c"), "outside").unwrap();
    let script = "rmdir src; ln -s ~/outside src; ln -sf ~/outside/c c; rm b; mkdir b; echo mine > b/inner";
    assert!(project.program("sh").args(["-ec", script]).status().unwrap().success());

    project.tine(["rewind", &id, "--to", "1"]).fails(1);
    let output = project.tine(["rewind", &id, "--to", "1", "--theirs", "b", "--theirs", "c"]);

    assert!(output.stdout.contains("src/a: NOT restored (src is no longer a folder)"), "{}", output.stdout);
    assert!(output.fails(1).contains("2 paths could not be restored"));
    assert_eq!(
        [project.read("b/inner"), project.read("c"), project.read(outside.join("c"))],
        ["mine\n", "1", "outside"]
    );
    assert!(!outside.join("a").exists());
}

#[test]
fn an_edit_outside_the_sessions_folders_is_listed_and_left() {
    let project = Project::new().allow_all();
    let outside = project.home.join("note.txt");
    let id = project.turn(&["go", "--dangerously-skip-permissions"], [write(outside.to_str().unwrap(), "new")]);
    let output = project.tine(["rewind", &id, "--to", "1"]);
    assert!(output.code == Some(1) && output.stdout.contains("note.txt: NOT restored (it is outside"), "{output}");
    assert!(outside.exists());
}

#[test]
fn a_damaged_snapshot_changes_nothing() {
    let project = Project::with_files([("a", "the first text")]).allow_all();
    let id = session(&project, "echo 2 > a; echo new > b");
    let pack = checkpoint_files(&project).into_iter().find(|path| path.ends_with("pack")).unwrap();
    let mut bytes = fs::read(&pack).unwrap();
    let place = bytes.windows(5).position(|word| word == b"first").unwrap();
    bytes[place] = b'F';
    fs::write(&pack, bytes).unwrap();

    assert!(project.tine(["rewind", &id, "--to", "1"]).fails(1).contains("missing or damaged"));
    assert_eq!([project.read("a"), project.read("b")], ["2\n", "new\n"]);
    project.tine(["rewind", &id, "--to", "1", "--mine", "a"]).ok();
    assert!(!project.has("b"));
}

#[test]
fn a_file_that_cannot_be_written_whole_keeps_what_it_had() {
    let project = Project::with_files([("large", "x".repeat(4 << 20)), ("small", "1".to_owned())]).allow_all();
    let id = session(&project, "echo 2 > large; echo 2 > small");
    // A limit on file size fails a write just as a full disk does.
    let tine = project.command(["--version"]).get_program().to_owned();
    let script = format!("trap '' XFSZ; ulimit -f 1000; exec \"$0\" rewind {id} --to 1 --restore code");
    let output = project.program("sh").arg("-c").arg(script).arg(tine).output().unwrap();

    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("large: NOT restored"));
    assert_eq!([project.read("large"), project.read("small")], ["2\n", "1"]);
    assert_eq!(fs::read_dir(&project.folder).unwrap().count(), 2);
    project.tine(["rewind", &id, "--to", "1"]).ok();
    assert_eq!(project.read("large").len(), 4 << 20);
}

#[test]
fn a_store_that_cannot_be_written_is_said_and_is_no_false_success() {
    let project = Project::with_files([("a", "1")]).allow_all();
    fs::write(project.tine_home.join("checkpoints"), "").unwrap();
    let mut editor = project.open([bash("echo 2 > a")]);
    editor.prompt("go");
    assert!(editor.texts(protocol::ItemKind::Notice).iter().any(|notice| notice.contains("No checkpoint was taken")));
    fs::remove_file(project.tine_home.join("checkpoints")).unwrap();
    project.tine(["rewind", &editor.id().0, "--to", "1"]).fails(1);
    assert_eq!(project.read("a"), "2\n");
}

#[test]
fn a_crash_in_the_middle_of_a_restore_is_rolled_back_and_told_by_the_next_command() {
    for command in ["checkpoints ID", "sessions delete ID --yes", "sessions prune --older-than 0s --yes"] {
        let project = Project::with_files([("a", "1\n"), ("b", "1\n"), ("c", "1\n")]).allow_all();
        let mut editor = project.open([bash("for f in a b c; do echo 2 > $f; done")]);
        editor.prompt("go");
        editor.open_file("b");
        editor.hold("workspace/applyEdit");
        editor.start("tine/rewind", editor.params(json!({ "to": 1, "restore": "both" })));
        editor.wait_for_message(|message| message["method"] == "workspace/applyEdit");
        editor.kill();
        assert_eq!([project.read("a"), project.read("c")], ["1\n", "2\n"]);

        let next = project.tine(command.replace("ID", &editor.id().0).split(' '));

        assert!(next.code == Some(0) && next.stderr.contains("cut short"), "{next}");
        assert_eq!([project.read("a"), project.read("b"), project.read("c")], ["2\n", "2\n", "2\n"]);
        if command.starts_with("checkpoints") {
            assert_eq!(project.tine(["checkpoints", &editor.id().0, "--json"]).json()[0]["prompt"], "go");
        }
    }
}

#[test]
fn denied_and_excluded_files_are_never_copied() {
    let settings =
        json!({ "permissions": { "deny": ["Read(./secret.txt)"] }, "checkpoints": { "exclude": ["data/"] } });
    let files = [("secret.txt", "hidden-one"), ("data/x", "hidden-two"), ("a", "visible")];
    let project = Project::with_files(files).allow_all().with_settings(settings);
    project.turn(&["go"], [bash("touch b")]);
    let stored: Vec<u8> = checkpoint_files(&project).iter().flat_map(|path| fs::read(path).unwrap()).collect();
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains("visible") && !stored.contains("hidden-"));
}

#[test]
fn with_checkpoints_off_a_code_rewind_says_so() {
    let project = Project::new().allow_all().with_settings(json!({ "checkpoints": { "enabled": false } }));
    let id = session(&project, "touch a");
    assert!(checkpoint_files(&project).is_empty());
    let output = project.tine(["rewind", &id, "--to", "1", "--restore", "code"]);
    assert!(output.stdout.contains("checkpoints were turned off"));
    output.fails(1);
}

#[test]
fn a_rewind_past_an_evicted_checkpoint_changes_nothing() {
    let project = Project::new().allow_all().with_settings(json!({ "checkpoints": { "maxBytes": 100_000 } }));
    let mut editor = project.open([]);
    for _ in 0..14 {
        super::run(&project, &mut editor, "go", "head -c 10000 /dev/urandom > a");
    }
    let (id, last) = (editor.id().0, project.read_bytes("a"));
    assert!(project.tine(["rewind", &id, "--to", "2"]).fails(1).contains("evicted"));
    assert_eq!(project.read_bytes("a"), last);
    project.tine(["rewind", &id, "--to", "13"]).ok();
}
