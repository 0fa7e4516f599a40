//! `CLAUDE.md`, rules and auto memory.

use tine_tests::protocol::ItemKind;
use tine_tests::*;

#[test]
fn the_whole_hierarchy_is_sent_once_and_in_order() {
    let project = Project::with_files([
        ("CLAUDE.md", "\u{feff}PROJECT\r\n@docs/more.md\r\n"),
        ("docs/more.md", "IMPORTED"),
        ("AGENTS.md", "UNUSED"),
        (".claude/rules/style.md", "RULE"),
        ("CLAUDE.local.md", "LOCAL"),
    ]);
    project.write(project.home.join(".claude/CLAUDE.md"), "PERSONAL");

    let id = project.turn(&["hello"], []);
    project.turn(&["again", "-r", &id], []);

    let sent = project.model.last_turn().text();
    let words = ["PERSONAL", "PROJECT", "IMPORTED", "RULE", "LOCAL"];
    assert!(words.iter().all(|word| sent.matches(word).count() == 1), "{sent}");
    assert!(words.map(|word| sent.find(word)).is_sorted() && !sent.contains("UNUSED"));
}

#[test]
fn a_changed_or_removed_file_is_told_without_rewriting_the_prefix() {
    let project = Project::with_files([("CLAUDE.md", "Use tabs.")]);
    let mut editor = project.open([]);
    editor.prompt("one");

    project.write("CLAUDE.md", "Use spaces.");
    editor.prompt("two");
    assert!(project.model.last_turn().last_text().contains("Use spaces."));

    std::fs::remove_file(project.path("CLAUDE.md")).unwrap();
    editor.prompt("three");
    editor.prompt("four");
    assert_eq!(project.model.last_turn().text().matches("no longer applies").count(), 1);
    project.model.assert_extends();
}

#[test]
fn nested_files_and_path_rules_load_when_a_file_is_touched_or_mentioned() {
    let project = Project::with_files([
        ("api/AGENTS.md", "API RULES"),
        ("api/a.rs", "a"),
        ("web/b.ts", "b"),
        (".claude/rules/ts.md", "---\npaths: \"**/*.{ts,tsx}\"\n---\nTS RULES"),
    ]);
    let id = project.turn(&["look"], [read("api/a.rs"), read("api/a.rs"), say("Seen.")]);
    assert!(!project.model.turns()[0].contains("API RULES") && !project.model.last_turn().contains("TS RULES"));

    project.turn(&["now @web/b.ts and @api/a.rs", "-r", &id], []);

    let sent = project.model.last_turn().text();
    assert_eq!(["API RULES", "TS RULES", "no longer applies"].map(|text| sent.matches(text).count()), [1, 1, 0]);
}

#[test]
fn a_broken_or_denied_file_is_named_and_skipped() {
    let project = Project::with_files([("CLAUDE.md", "GOOD @.env"), (".env", "TOKEN=hunter2")]);
    project.write(".claude/rules/bad.md", b"caf\xe9");
    project.merge_settings(json!({ "permissions": { "deny": ["Read(.env)", "Bash(rm"] } }));
    let mut editor = project.open([]);

    editor.prompt("hello");

    let notices = editor.texts(ItemKind::Notice).join("\n");
    for named in ["bad.md: it is not saved as UTF-8", ".env: a deny rule hides it", "`Bash(rm` lacks its"] {
        assert!(notices.contains(named), "{notices}");
    }
    assert!(project.model.last_turn().contains("GOOD") && !project.model.last_turn().contains("hunter2"));
}

#[test]
fn the_agent_keeps_notes_unasked_and_the_next_session_has_them() {
    let project = Project::new();
    project.turn(&["hello"], []);
    let sent = project.model.last_turn().text();
    let index = sent.split_whitespace().find(|word| word.contains("MEMORY.md")).unwrap().trim_end_matches('.');

    project.turn(&["remember"], [write(index, "- The user likes tea.\n"), say("Noted.")]);
    project.turn(&["a new session"], []);

    assert!(project.model.last_turn().contains("The user likes tea."));
}

#[test]
fn memory_opens_a_file_and_init_starts_a_turn() {
    let project = Project::new().allow_all();
    let mut editor = project.open([write("CLAUDE.md", "Run make.\n"), say("Written.")]);

    editor.prompt("/init");
    assert_eq!(project.read("CLAUDE.md"), "Run make.\n");
    assert!(project.model.last_turn().contains("Study this project"));

    let menu = editor.command("/memory");
    assert_eq!(editor.pick(&menu, "Project memory").file.unwrap().path, project.path("CLAUDE.md"));
    assert!(editor.pick(&menu, "User memory").file.unwrap().path.is_file());
    assert!(editor.try_command("/memory ../elsewhere.md", None).is_err());
}
