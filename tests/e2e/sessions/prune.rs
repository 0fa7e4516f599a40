//! Old sessions go only when the user says so.

use tine_tests::*;

use super::*;

/// Sessions of 400, 400 and 5 days, and one of 400 days in another project.
fn aged() -> Project {
    let project = Project::new();
    for (folder, name, days) in
        [("../other", "theirs", 401), (".", "old", 400), (".", "starred", 400), (".", "recent", 5)]
    {
        let id = turn_in(&project, folder, &[&format!("about {name}"), "-n", name]);
        age(&project, &id, days);
    }
    project.tine(["sessions", "star", "starred"]).ok();
    project
}

#[test]
fn nothing_expires_unless_tines_own_setting_says_so() {
    let project = aged();
    project.write(project.home.join(".claude/settings.json"), r#"{ "cleanupPeriodDays": 1 }"#);
    project.turn(&["new"], []);
    assert_eq!(all_labels(&project).len(), 5);

    project.merge_settings(json!({ "cleanupPeriodDays": 30 }));
    let mut editor = project.open([title("newer")]);
    editor.prompt("newer");

    eventually("the old sessions are gone", || all_labels(&project) == ["newer", "new", "recent", "starred"]);
}

#[test]
fn prune_previews_spares_the_starred_and_writes_backups_that_import() {
    let project = aged();
    let before = said(&project, "old");
    for extra in [&[][..], &["--dry-run", "--yes"]] {
        let preview = project.tine([&["sessions", "prune", "--older-than", "30d"], extra].concat()).ok();
        assert!(
            preview.contains("  old  ") && !preview.contains("starred") && !preview.contains("theirs"),
            "{preview}"
        );
    }
    project.write("blocked", "a file");
    project.tine(["sessions", "prune", "--older-than", "30d", "--yes", "--backup", "blocked"]).fails(1);
    assert_eq!(all_labels(&project).len(), 4);

    project.tine(["sessions", "prune", "--older-than", "30d", "--all", "--yes", "--backup", "my backup"]).ok();
    assert_eq!(all_labels(&project), ["recent", "starred"]);

    assert!(project.tine(["sessions", "import", "my backup"]).ok().starts_with("Imported 2 sessions"));
    assert_eq!(said(&project, "old"), before);
    assert_eq!(labels_in(&project, "../other", &["list"]), ["theirs"]);
}

#[test]
fn an_editor_prunes_through_a_preview_and_a_menu() {
    let project = aged();
    let mut editor = project.editor();
    let ask = editor.command("/prune").ask.unwrap();
    let preview = editor.command_with(&ask.command, "1y");
    assert!(preview.text.as_ref().unwrap().starts_with("1 session would be deleted"));
    assert_eq!(all_labels(&project).len(), 4);
    editor.pick(&preview, "Delete them");
    assert_eq!(all_labels(&project), ["recent", "starred", "theirs"]);
}

#[test]
fn a_family_is_pruned_around_its_starred_and_its_running_branch() {
    let project = Project::new();
    let root = project.turn(&["shared start", "-n", "root"], []);
    for name in ["a", "starred", "b", "running", "c"] {
        project.turn(&[&format!("only in {name}."), "-r", &root, "--fork-session", "-n", name], []);
    }
    project.tine(["sessions", "star", "starred"]).ok();
    // The last entry of `a` comes from a machine whose clock is far ahead.
    project.tine(["sessions", "rename", "a", "renamed"]).ok();
    let log = project.read(log_of(&project, &root));
    let (before, after) = log.rsplit_once("\"time\":1").unwrap();
    project.write(log_of(&project, &root), format!("{before}\"time\":2{after}"));
    project.model.script([say("Done.").gate("answer")]);
    let mut running = project.spawn(["-p", "go on", "-r", "running"]);
    project.model.wait_at("answer");

    let output = project.tine(["sessions", "prune", "--older-than", "0s", "--yes"]);

    assert!(!output.ok().contains("running"));
    project.model.release("answer");
    assert_eq!(running.wait().ok(), "Done.\n");
    assert_eq!(all_labels(&project).len(), 2);
    assert_eq!(said(&project, "starred")[..3], ["prompt: shared start", "answer: OK.", "prompt: only in starred."]);
    assert!(["a", "b", "c"].iter().all(|name| holding(&project, &format!("only in {name}.")).is_empty()));
}
