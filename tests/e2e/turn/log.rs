//! The store's promises about a log that is cut, damaged, copied, or from another version.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use tine_tests::*;

fn three_turns() -> (Project, String, PathBuf) {
    let project = Project::new();
    let id = project.turn(&["prompt one"], [say("answer one")]);
    project.turn(&["prompt two", "-r", &id], [bash("echo output two"), say("answer two")]);
    project.turn(&["prompt three", "-r", &id], [say("answer three")]);
    let log = project.logs().remove(0);
    (project, id, log)
}

fn lacks(project: &Project) -> Vec<&'static str> {
    let all = ["prompt one", "answer one", "prompt two", "answer two", "prompt three", "answer three"];
    all.into_iter().filter(|text| !project.model.last_turn().contains(text)).collect()
}

#[test]
fn a_torn_last_record_is_all_that_is_lost() {
    let (project, id, log) = three_turns();
    let text = project.read(&log);
    let torn = &text[..text.rfind("answer three").unwrap()];
    project.write(&log, torn);

    project.turn(&["after the cut", "-r", &id], []);
    let again = project.tine(["-p", "once more", "-r", &id]);

    assert_eq!((again.stderr.as_str(), lacks(&project)), ("", vec!["answer three"]));
    assert!(project.model.last_turn().contains("after the cut") && project.read(&log).starts_with(torn));
}

#[test]
fn damage_in_the_middle_costs_that_record_and_names_its_line() {
    let damages: [fn(&str) -> String; 3] =
        [|line| line[..line.len() - 9].into(), |_| "\0\0\0".into(), |line| "#".repeat(line.len())];
    for damage in damages {
        let (project, id, log) = three_turns();
        let mut lines: Vec<_> = project.read(&log).lines().map(String::from).collect();
        let index = lines.iter().position(|line| line.contains("answer two")).unwrap();
        lines[index] = damage(&lines[index]);
        project.write(&log, lines.join("\n") + "\n");

        let output = project.tine(["-p", "go on", "-r", &id]);

        assert!(output.stderr.contains(&format!("is damaged at line {}.", index + 1)), "{}", output.stderr);
        assert_eq!(lacks(&project), ["answer two"]);
    }
}

#[test]
fn a_context_of_a_thousand_entries_comes_back_in_order_and_its_damage_is_named() {
    let project = Project::new();
    let calls = |step| (1..100).fold(read(format!("{step}-0")), |all, call| all.and(read(format!("{step}-{call}"))));
    let id = project.turn(&["go"], (0..10).map(calls));
    project.turn(&["again", "-r", &id], []);
    project.model.assert_extends();
    let log = project.logs().remove(0);
    let mut lines: Vec<_> = project.read(&log).lines().map(String::from).collect();
    for index in [50, 350, 650, 950] {
        lines[index].pop();
    }
    project.write(&log, lines.join("\n") + "\n");

    let output = project.tine(["-p", "once more", "-r", &id]);

    assert!(output.stderr.contains("is damaged at line 51, 351, 651, 951."), "{output}");
}

#[test]
fn the_loss_of_any_one_line_leaves_a_session_that_the_model_accepts() {
    let (project, id, log) = three_turns();
    let text = project.read(&log);
    for lost in 0..text.lines().count() {
        let lines = text.lines().enumerate().map(|(index, line)| if index == lost { "garbage" } else { line });
        project.write(&log, lines.map(|line| format!("{line}\n")).collect::<String>());
        project.tine(["-p", "go on", "-r", &id]).ok();
        assert!(lacks(&project).len() <= 1, "line {lost}: {:?}", lacks(&project));
    }
}

#[test]
fn a_copy_of_the_log_alone_resumes_even_as_windows_would_save_it() {
    let (project, id, log) = three_turns();
    let text = project.read(&log);
    fs::remove_dir_all(log.parent().unwrap()).unwrap();
    project.write(&log, format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n\r\n")));

    assert_eq!(project.tine(["-p", "go on", "-r", &id]).stderr, "");
    project.model.assert_extends();
}

#[test]
fn unknown_records_are_kept_and_a_newer_format_is_read_only() {
    let (project, id, log) = three_turns();
    let future = project.read(&log).replacen("\"kind\":\"result\"", "\"kind\":\"teleport\"", 1);
    project.write(&log, &future);
    assert_eq!(project.tine(["-p", "go on", "-r", &id]).stderr, "");
    assert!(lacks(&project).is_empty() && project.read(&log).starts_with(&future));

    let newer = future.replacen("\"tine\":1", "\"tine\":2", 1);
    project.write(&log, &newer);
    assert!(project.tine(["-p", "go on", "-r", &id]).fails(1).contains("Upgrade Tine"));
    let snapshot = project.editor().resume(&id);
    assert!(snapshot.notice.unwrap().contains("read-only") && snapshot.items.last().unwrap().text == "answer three");
    assert_eq!(project.read(&log), newer);
}

#[test]
fn a_branch_is_one_small_record_and_is_found_behind_a_long_parent() {
    let project = Project::new().allow_all();
    let mut editor = project.open([]);
    editor.prompt("shared");
    let (parent, log) = (editor.id(), project.logs().remove(0));
    let before = project.read(&log);
    let branch = editor.branch();
    let added = project.read(&log)[before.len()..].to_owned();
    assert!(added.lines().any(|line| line.contains("\"branch\"") && line.len() < 1_000), "{added}");

    editor.switch_to(&parent);
    project.model.script((0..3).map(|_| say("x".repeat(400_000))));
    project.merge_settings(serde_json::json!({ "autoCompactEnabled": false }));
    (0..3).for_each(|_| drop(editor.prompt("only in the parent")));
    editor.quit();
    for _cache_is_cold_then_warm in 0..2 {
        let items = project.editor().resume(&branch).items;
        assert_eq!(items.iter().map(|item| &*item.text).collect::<Vec<_>>(), ["shared", "OK."]);
    }
}

#[test]
fn the_store_is_private_and_holds_no_key() {
    let project = Project::new().allow_all();
    project.turn(&["go"], [bash("env; seq 100000; touch a"), say("Done.")]);
    project.tine(["-p", "-c", "again"]).ok();
    for file in project.stored_files().iter().filter(|file| !file.ends_with("settings.json")) {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0, "{file:?}");
        assert_eq!(
            file.parent().filter(|&up| up != project.tine_home).map_or(0, |up| up
                .metadata()
                .unwrap()
                .permissions()
                .mode())
                & 0o077,
            0
        );
        assert!(!String::from_utf8_lossy(&fs::read(file).unwrap()).contains("test-key"), "{file:?}");
    }
}

#[test]
fn a_full_disk_names_its_cause_and_the_session_goes_on_afterwards() {
    let (project, id, log) = three_turns();
    let blocks = (log.metadata().unwrap().len() / 512 + 1).to_string();
    let mut limited = project.program("sh");
    let script = "trap '' XFSZ; ulimit -f $0; exec \"$@\"";
    limited.args(["-c", script, &blocks, env!("CARGO_BIN_EXE_tine"), "-p", &"long ".repeat(500), "-r", &id]);

    assert!(Process::spawn(limited).with_input("").wait().fails(1).contains("Free some disk space"));

    project.turn(&["go on", "-r", &id], []);
    assert!(lacks(&project).is_empty() && !project.model.last_turn().contains("long long"));
}

#[test]
fn a_store_that_belongs_to_someone_else_names_the_fix() {
    let (project, id, log) = three_turns();
    fs::set_permissions(&log, fs::Permissions::from_mode(0o400)).unwrap();
    // Root may write anything, so it first gives up that power.
    let is_root = fs::OpenOptions::new().append(true).open(&log).is_ok();
    let mut tine = project.program(if is_root { "setpriv" } else { "env" });
    tine.args(is_root.then_some("--bounding-set=-dac_override")).args([
        env!("CARGO_BIN_EXE_tine"),
        "-p",
        "go on",
        "-r",
        &id,
    ]);

    assert!(Process::spawn(tine).with_input("").wait().fails(1).contains("sudo chown"));
}
