//! Compaction: what it keeps, and what happens when it fails.

use serde_json::json;
use tine_tests::protocol::{Compacted, ItemKind, Mark, Status};
use tine_tests::*;

use super::{output, text, with_window};

/// A session with the prompts `one`, `two` and `three`, whose long answers start with `ANSWER-1` and so on.
fn three_exchanges(project: &Project) -> Editor {
    let mut editor = project.open((1..=3).map(|n| think("Hm.").say(text(&format!("ANSWER-{n}"), 1_500))));
    for prompt in ["one", "two", "three"] {
        editor.prompt(prompt);
    }
    editor
}

/// The answers that the next request sends.
fn answers_sent(project: &Project, editor: &mut Editor) -> Vec<u32> {
    editor.prompt("next");
    (1..=3).filter(|n| project.model.last_turn().contains(&format!("ANSWER-{n}"))).collect()
}

#[test]
fn compacting_keeps_the_last_exchange_and_gives_a_receipt() {
    for api in Api::ALL {
        let project = with_window(api, 200_000);
        let mut editor = three_exchanges(&project);
        project.model.script([summary("THE GIST")]);

        let done: Compacted = editor.request_as("tine/compact", editor.params(json!({ "focus": "the API notes" })));

        assert!(done.tokens_after < done.tokens_before - 2_000);
        assert_eq!(editor.catch_up().gauge.total_tokens, done.tokens_after);
        assert!(editor.last(ItemKind::Compaction).text.contains("THE GIST"));
        let asked = project.model.summaries().remove(0);
        assert!(asked.last_text().contains("the API notes"));
        asked.assert_extends(&project.model.last_turn());
        assert_eq!(answers_sent(&project, &mut editor), [3]);
        assert!(project.model.last_turn().contains("THE GIST"));
    }
}

#[test]
fn a_part_can_be_summarized_and_the_rest_stays_verbatim() {
    for (command, kept) in [("/compact --from 2", vec![1]), ("/compact --up-to 2", vec![2, 3])] {
        let project = with_window(Api::Anthropic, 200_000);
        let mut editor = three_exchanges(&project);
        editor.command(command);
        let asked = project.model.summaries().remove(0);
        assert!((1..=3).all(|n| asked.contains(&format!("ANSWER-{n}")) != kept.contains(&n)));

        let mut resumed = project.editor();
        resumed.resume(editor.id());
        assert_eq!(answers_sent(&project, &mut resumed), kept);
    }
}

#[test]
fn the_summary_can_be_edited_and_the_compaction_undone() {
    let project = with_window(Api::Anthropic, 200_000);
    let mut editor = three_exchanges(&project);
    editor.command("/compact");
    editor.catch_up();
    let receipt = editor.last(ItemKind::Compaction);

    let ask = editor.act(&receipt.actions, "edit").ask.unwrap();
    editor.command_with(&ask.command, "MY OWN WORDS");
    editor.prompt("go on");
    assert!(
        project.model.last_turn().contains("MY OWN WORDS") && !project.model.last_turn().contains(&ask.field.value)
    );

    editor.act(&receipt.actions, "undo");
    assert_eq!(answers_sent(&project, &mut editor), [1, 2, 3]);
    assert!(project.model.last_turn().contains("go on") && !project.model.last_turn().contains("MY OWN WORDS"));
}

#[test]
fn rules_prompts_pins_tasks_and_changed_files_outlast_three_compactions() {
    let project = with_window(Api::Anthropic, 200_000);
    project.write("CLAUDE.md", "OLD-RULE. When compacting, keep the test commands.");
    let todos = json!({ "todos": [{ "content": "DONE-TASK", "status": "completed" }, { "content": "OPEN-TASK", "status": "pending" }] });
    let steps = [call("TodoWrite", todos), write("made.txt", "x"), output(&project, "PINNED", 300), say("Started.")];
    let mut editor = project.open(steps);
    editor.prompt("TYPED-RULE: 永远不要 use tabs");
    editor.act(&editor.last(ItemKind::Tool).actions, "pin");
    for round in 0..3 {
        project.model.script([output(&project, "FILLER", 5_000), say("More.")]);
        editor.prompt("more");
        editor.prompt("short");
        if round == 1 {
            project.write("CLAUDE.md", "NEW-RULE. When compacting, keep the test commands.");
        }
        editor.command("/compact");
    }
    assert!(project.model.summaries().iter().all(|request| request.contains("keep the test commands")));

    project.turn(&["next", "-r", &editor.id().0], []);
    let request = project.model.last_turn();
    for kept in [
        "NEW-RULE",
        "TYPED-RULE: 永远不要 use tabs",
        "PINNED",
        "[completed] DONE-TASK",
        "[pending] OPEN-TASK",
        "- made.txt",
    ] {
        assert_eq!(request.text().matches(kept).count(), 1, "{kept}");
    }
    assert!(!request.contains("FILLER") && !request.contains("OLD-RULE"));
}

#[test]
fn pinning_a_compacted_item_brings_it_back() {
    let project = with_window(Api::Anthropic, 200_000);
    let mut editor = three_exchanges(&project);
    editor.command("/compact");
    editor.act(&editor.items(ItemKind::Answer)[0].actions, "pin");
    assert_eq!(answers_sent(&project, &mut editor), [1, 3]);

    editor.act(&editor.items(ItemKind::Answer)[0].actions, "pin");
    editor.command("/compact");
    assert_eq!(answers_sent(&project, &mut editor), Vec::<u32>::new());
}

#[test]
fn five_files_come_back_and_a_large_one_as_its_path() {
    let project = with_window(Api::Anthropic, 200_000);
    for n in 1..=6 {
        project.write(format!("f{n}"), text(&format!("FILE-{n}"), if n == 5 { 7_000 } else { 800 }));
        let file = std::fs::File::options().write(true).open(project.path(format!("f{n}"))).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(n)).unwrap();
    }
    let mut editor = project.open((1..=6).rev().map(|n| read(format!("f{n}"))).chain([say("Read.")]));
    editor.prompt("read them");
    editor.prompt("thanks");
    project.write("f6", "FILE-6 AS IT IS NOW");

    let receipt = project.tine(["-p", "/compact", "-r", &editor.id().0]).ok();

    let lines: Vec<_> = receipt.lines().filter(|line| line.starts_with("- ")).collect();
    let expected = [
        "f6` came back whole",
        "f5` came back by name only",
        "f4` came back whole",
        "f3` came back whole",
        "f2` came back whole",
    ];
    assert_eq!(lines, expected.map(|line| format!("- `{line}.")));
    editor.prompt("next");
    let request = project.model.last_turn();
    assert!(
        request.contains("AS IT IS NOW")
            && request.contains("FILE-2")
            && !request.contains("FILE-5")
            && !request.contains("FILE-1")
    );
}

#[test]
fn a_summary_that_fails_is_empty_or_is_cancelled_changes_nothing() {
    let project = with_window(Api::Anthropic, 200_000);
    let mut editor = three_exchanges(&project);
    let bad = [
        (vec![summary(" "); 3], "empty"),
        (vec![summary("It was about").stopping(Stop::MaxTokens)], "cut off"),
        (vec![summary(text("no shorter", 5_000))], "no shorter"),
        (vec![http_error(403, "forbidden").answering(Kind::Summary)], "403"),
    ];
    for (steps, cause) in bad {
        project.model.script(steps);
        let error = editor.try_command("/compact", None).unwrap_err().message;
        assert!(error.contains(cause), "{error}");
    }
    project.model.script([summary("Never.").gate("held")]);
    let pending = editor.start("tine/compact", editor.params(json!({})));
    project.model.wait_at("held");
    editor.cancel();
    assert!(editor.finish(pending).is_err());

    assert_eq!(answers_sent(&project, &mut editor), [1, 2, 3]);
    project.model.assert_extends();
}

#[test]
fn old_output_is_stubbed_first_and_recall_reads_it() {
    let project = with_window(Api::Anthropic, 32_000);
    let batches = (0..4).map(|n| {
        think("Hm.").and(output(&project, &format!("OUT-{n}a"), 2_500)).and(output(
            &project,
            &format!("OUT-{n}b"),
            2_500,
        ))
    });
    let mut editor = project.open(batches.collect::<Vec<_>>().into_iter().chain([say("Done.")]));
    editor.prompt("go");

    let request = project.model.last_turn();
    assert!(project.model.summaries().is_empty() && request.contains("OUT-3a") && !request.contains("OUT-0a"));
    let first = editor.items(ItemKind::Tool).remove(0);
    assert!(first.marks == [Mark::Stubbed] && first.text.contains("OUT-0a"));

    project.model.script([call("Recall", json!({ "id": first.id })), say("Found.")]);
    project.turn(&["what was the first?", "-r", &editor.id().0], []);
    assert!(project.model.last_turn().last_result().contains("OUT-0a"));
}

#[test]
fn crossing_the_threshold_on_a_final_answer_returns_control() {
    let project = with_window(Api::Anthropic, 32_000);
    let mut editor = project.open([say(text("HUGE", 21_000))]);
    editor.prompt("write a lot");
    assert!(editor.state().status == Status::Idle && project.model.summaries().is_empty());
    editor.prompt("next");
    assert!(editor.last(ItemKind::Compaction).title.unwrap().starts_with("Compacted automatically"));
    assert!(editor.state().gauge.total_tokens < 12_000);
}

#[test]
fn settings_move_the_threshold_or_turn_it_off() {
    let compacts = |settings, profile| {
        let project = Project::new().with_profile(Api::Chat, profile).with_settings(settings);
        let id = project.turn(&["one"], [say(text("LONG", 20_000))]);
        project.turn(&["two", "-r", &id], []);
        !project.model.last_turn().contains("LONG")
    };
    assert!(!compacts(json!({}), json!({ "window": 200_000 })));
    assert!(compacts(json!({ "autoCompactWindow": 24_000 }), json!({ "window": 200_000 })));
    assert!(compacts(json!({}), json!({ "window": 200_000, "compactThreshold": 0.1 })));
    assert!(!compacts(json!({ "autoCompactEnabled": false }), json!({ "window": 24_000 })));
}

#[test]
fn long_prompts_are_shortened_first_and_the_receipt_says_so() {
    let project = with_window(Api::Anthropic, 32_000);
    let mut editor = project.open([]);
    editor.prompt("SHORT RULE");
    for _ in 0..4 {
        editor.prompt(&text("LONG", 1_300));
    }
    editor.prompt("last");
    editor.command("/compact");
    editor.prompt("next");
    assert!(editor.last(ItemKind::Compaction).text.contains("4 were shortened"));
    let request = project.model.last_turn();
    assert!(request.contains("SHORT RULE") && request.contains("LONG") && editor.state().gauge.total_tokens < 8_000);
}

#[test]
fn two_thousand_calls_fit_a_small_window_and_lose_nothing() {
    let project = with_window(Api::Anthropic, 32_000);
    project.write("filler", text("filler", 150));
    project.write("early", "the port is 48213");
    project.model.configure(|options| options.keep_last = Some(3));
    let mut steps = 0;
    project.model.respond(move |request| {
        if request.kind != Kind::Turn {
            return None;
        }
        steps += 1;
        Some(match steps {
            _ if !request.contains("RULE: never touch main") => say("The rule is gone."),
            1 => bash("cat early"),
            2..=251 => (1..8).fold(read("filler"), |step, _| step.and(read("filler"))),
            252 if !request.contains("48213") => call("Recall", json!({ "query": "Port IS" })),
            _ => say(request.last_result()),
        })
    });
    let answer = project.tine(["-p", "RULE: never touch main"]).ok();
    assert!(answer.contains("the port is 48213"), "{answer}");
}
