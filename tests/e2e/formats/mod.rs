//! Stores that released versions wrote open whole. The folders beside this file are never changed.
#![cfg(target_os = "linux")]

mod released;

use std::fs;

use tine_tests::*;

/// `1/` has the session `main`, with an edit, a shell command, a compaction and a rewind, and its branch `branch`.
#[test]
fn format_1() {
    // A store knows a project by its real path, so the project goes back where it was.
    const PLACE: &str = "/tmp/tine-format-1";
    let lock = fs::File::create(format!("{PLACE}.lock")).unwrap();
    lock.lock().unwrap();
    let project = Project::new().with_env("TINE_HOME", format!("{PLACE}/store"));
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/e2e/formats/1");
    assert!(
        project
            .program("sh")
            .args(["-c", "rm -rf \"$1\" && cp -r \"$0\" \"$1\"", fixture, PLACE])
            .status()
            .unwrap()
            .success()
    );
    let tine = |args: &[&str]| project.tine_in(format!("{PLACE}/project"), args).ok();
    let file = |name: &str| fs::read_to_string(format!("{PLACE}/project/{name}")).ok();

    let rows: serde_json::Value = serde_json::from_str(&tine(&["sessions", "list", "--all", "--json"])).unwrap();
    assert_eq!(
        (&rows[0]["name"], &rows[0]["starred"], &rows[1]["name"]),
        (&"main".into(), &true.into(), &"branch".into())
    );
    let export = tine(&["export", "branch"]);
    assert!(
        ["Shorten the greeting", "The greeting is shorter", "已删除。", "Only in the branch."]
            .iter()
            .all(|text| export.contains(text))
    );
    assert!(tine(&["-p", "/tree", "-r", "main"]).contains("An abandoned turn"));
    assert!(tine(&["blame", "greet.sh:1"]).contains("Shorten the greeting"));

    tine(&["-p", "go on", "-r", "main", "--model", "scripted"]);
    let request = project.model.last_turn();
    assert!(
        ["The greeting was shortened.", "删掉笔记", "[pending] Add a farewell"]
            .iter()
            .all(|text| request.contains(text))
    );
    assert!(!request.contains("abandoned") && !request.contains("The greeting is shorter"));

    tine(&["rewind", "main", "--to", "1"]);
    assert_eq!((file("notes.txt").as_deref(), file("greet.sh").as_deref()), (Some("keep me\n"), Some("echo hello\n")));
    fs::remove_dir_all(PLACE).unwrap();
}
