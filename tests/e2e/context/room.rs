//! What `/compact` and `/drop` free, what is held in reserve, and the rows of `/context`.

use serde_json::json;
use tine_tests::protocol::{ContextItem, ItemKind};
use tine_tests::*;

use super::{output, text, with_window};

fn prompt_with_paste() -> String {
    format!("RULE BEFORE\n{}QUESTION AFTER", [text("top", 6_000), text("MIDDLE", 6_000)].concat())
}

fn rows(editor: &Editor, category: &str) -> Vec<ContextItem> {
    editor.context().categories.into_iter().find(|found| found.id == category).unwrap().items
}

fn assert_sends_only_the_typed_words(project: &Project) {
    let request = project.model.last_turn();
    assert!(request.contains("RULE BEFORE") && request.contains("QUESTION AFTER") && !request.contains("MIDDLE"));
}

#[test]
fn compacting_frees_a_paste_and_recall_reads_it() {
    let project = with_window(Api::Anthropic, 200_000);
    let id = project.turn(&[&prompt_with_paste()], []);
    assert!(project.model.last_turn().contains(&prompt_with_paste()));
    let mut editor = project.editor();
    editor.resume(&id);
    let paste = rows(&editor, "messages").remove(0);

    let receipt = project.tine(["-p", "/compact", "-r", &id]).ok();

    assert!(receipt.contains("long pastes"), "{receipt}");
    project.turn(&["next", "-r", &id], []);
    assert_sends_only_the_typed_words(&project);
    assert!(project.model.last_turn().usage.input < 5_000);
    project.turn(&["look", "-r", &id], [call("Recall", json!({ "id": paste.id })), say("Found.")]);
    assert!(project.model.last_turn().last_result().contains("MIDDLE"));
}

#[test]
fn a_paste_is_dropped_and_restored_apart_from_its_prompt() {
    let project = with_window(Api::Anthropic, 200_000);
    let mut editor = project.open([]);
    editor.prompt(&prompt_with_paste());
    let paste = rows(&editor, "messages").remove(0);
    assert!(paste.label.starts_with("Pasted") && paste.tokens > 10_000);

    editor.act(&paste.actions, "drop");
    editor.prompt("next");
    assert_sends_only_the_typed_words(&project);

    editor.command(&format!("/undrop {}", paste.id.unwrap()));
    editor.prompt("again");
    assert!(project.model.last_turn().contains(&prompt_with_paste()));
}

#[test]
fn a_pin_on_a_paste_or_on_its_prompt_keeps_the_paste() {
    for label in ["Pasted", "You:"] {
        let project = with_window(Api::Anthropic, 200_000);
        let mut editor = project.open([]);
        editor.prompt(&prompt_with_paste());
        let row = rows(&editor, "messages").into_iter().find(|row| row.label.starts_with(label)).unwrap();

        editor.act(&row.actions, "pin");
        editor.command("/compact");
        editor.prompt("next");

        assert_eq!(project.model.last_turn().text().matches("MIDDLE").count(), 1, "{label}");
    }
}

#[test]
fn compacting_frees_the_last_output_and_names_what_is_large_and_kept() {
    let project = with_window(Api::Anthropic, 200_000);
    project.write("CLAUDE.md", text("rules", 3_000));
    project.write("big.txt", text("BULKY", 9_000));
    let mut editor = project.open([read("big.txt"), say("THE ANSWER")]);
    editor.prompt("read it");
    let before = editor.state().gauge.total_tokens;

    editor.command("/compact");

    assert!(editor.catch_up().gauge.total_tokens < before / 2);
    assert!(editor.last(ItemKind::Compaction).text.contains("`CLAUDE.md` is large and was kept"));
    editor.prompt("next");
    assert!(project.model.last_turn().contains("THE ANSWER") && !project.model.last_turn().contains("BULKY"));
}

#[test]
fn a_large_window_holds_back_33k_at_most() {
    for window in [200_000, 1_000_000] {
        let project = Project::new().with_profile(Api::Anthropic, json!({ "window": window, "maxOutput": 64_000 }));
        assert_eq!(project.open([]).context().buffer.tokens, 33_000);
    }
}

#[test]
fn a_summary_has_room_for_its_words_beside_its_thinking() {
    for used in [10_000, 19_000, 27_000, 31_000] {
        let profile = json!({ "model": "claude-haiku-4-5", "window": 32_000 });
        let project = Project::new().allow_all().with_profile(Api::Anthropic, profile);
        let id = project.turn(&["go"], [output(&project, "out", 4_000), say("Done.").input_tokens(used)]);

        project.tine(["-p", "/compact", "-r", &id]).ok();

        let asked = project.model.summaries().remove(0);
        let question = asked.last_text();
        let words: u64 = question.split("Use at most ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
        let thinking = asked.json()["thinking"]["budget_tokens"].as_u64().unwrap_or(0);
        assert!(words >= 300 && 2 * words + thinking <= asked.max_tokens.unwrap(), "{used}: {words}, {thinking}");
    }
}

#[test]
fn each_memory_file_and_each_skill_has_a_row() {
    let project = Project::with_files([("CLAUDE.md", "Be kind.")]);
    for n in 0..12 {
        project.write(format!(".claude/rules/rule-{n}.md"), text("rule", 100));
        project.write(format!(".claude/skills/skill-{n}/SKILL.md"), "---\ndescription: Does a thing.\n---\nDo it.");
    }
    let id = project.turn(&["hello"], []);

    let printed = project.tine(["-p", "/context", "-r", &id]).ok();

    assert!(printed.contains("CLAUDE.md"), "{printed}");
    let mut editor = project.editor();
    editor.resume(&id);
    let skills = rows(&editor, "skills");
    for n in 0..12 {
        assert!(printed.contains(&format!("rule-{n}.md")) && printed.contains(&format!("skill-{n}\n")), "{printed}");
        assert!(skills.iter().any(|row| row.label == format!("skill-{n}") && row.tokens > 0));
    }
}
