//! The layouts that other versions of Claude Code and Codex wrote.

use tine_tests::*;

use super::fixtures::{Claude, MILLIS, lines, message, rollout};
use super::*;

/// What the import said it left out.
#[track_caller]
fn import_one(project: &Project) -> String {
    let output = project.tine(["sessions", "import", "source"]);
    let skipped: Vec<_> = output.stderr.lines().filter(|line| line.contains("Skipped")).collect();
    let skipped = skipped.join("\n");
    assert_eq!(output.ok(), "Imported 1 session.\n");
    skipped
}

/// The conversation of each subagent, in the order of the calls that started them.
fn subagents(project: &Project) -> Vec<Vec<String>> {
    let log = project.read(&project.logs()[0]);
    let entries = log.lines().map(|line| line.parse::<Value>().unwrap());
    entries.filter_map(|entry| Some(said(project, entry["data"]["session"].as_str()?))).collect()
}

#[test]
fn a_record_that_hangs_from_an_early_one_takes_back_no_turn() {
    let project = Project::new();
    let source = Claude::new(&project, "shell")
        .user("caveat", "Caveat: local commands follow.")
        .with(json!({ "isMeta": true }))
        .user("u1", "one")
        .say("a1", "1")
        .after("caveat")
        .user("b1", "<bash-input>pwd</bash-input>")
        .user("u2", "two")
        .say("a2", "2")
        .after("caveat")
        .user("b2", "<bash-input>ls</bash-input>")
        .user("b3", "<bash-stdout>a.txt</bash-stdout>")
        .after("u1")
        .node("p1", json!({ "type": "progress" }));
    project.write("source/shell.jsonl", source.text());

    assert_eq!(import_one(&project), "");

    let (notices, turns): (Vec<_>, Vec<_>) =
        said(&project, "shell").into_iter().partition(|item| item.starts_with("notice"));
    assert_eq!(turns, ["prompt: one", "answer: 1", "prompt: two", "answer: 2"]);
    assert!(notices[0].contains("$ pwd") && notices[1].contains("$ ls"), "{notices:?}");
    project.turn(&["next", "-r", "shell"], []);
    assert!(project.model.last_turn().contains("a.txt"));
}

#[test]
fn subagents_come_along_wherever_they_were_written() {
    let project = Project::new();
    let helper = |name: &str| {
        let records = Claude::new(&project, "main").user(&format!("{name}-u"), format!("Do {name}"));
        records.say(&format!("{name}-a"), &format!("Did {name}")).sidechain().text()
    };
    let main = Claude::new(&project, "main")
        .user("u1", "Delegate")
        .call("a1", "m1", "Task", json!({ "prompt": "Do inline" }))
        .call("a2", "m1", "Task", json!({ "prompt": "reworded" }))
        .call("a3", "m1", "Task", json!({ "prompt": "reworded" }))
        .result("a1", "first")
        .result("a2", "second")
        .with(json!({ "toolUseResult": { "agentId": "beside" } }))
        .result("a3", "third")
        .with(json!({ "toolUseResult": { "agentId": "below" } }));
    project.write("source/main.jsonl", main.text() + &helper("inline"));
    project.write("source/agent-beside.jsonl", helper("beside"));
    project.write("source/main/subagents/agent-below.jsonl", helper("below"));
    project.write("source/gone/subagents/agent-orphan.jsonl", helper("orphan"));

    let skipped = import_one(&project);

    let expected =
        ["inline", "beside", "below"].map(|name| [format!("prompt: Do {name}"), format!("answer: Did {name}")]);
    assert_eq!(subagents(&project), expected);
    assert!(skipped.lines().count() == 1 && skipped.contains("agent-orphan.jsonl: it is a subagent's"), "{skipped}");
}

#[test]
fn a_subagent_of_codex_comes_with_the_thread_that_started_it() {
    let project = Project::new();
    let main = [
        ("session_meta", json!({ "id": "main", "cwd": project.folder })),
        message("user", "Delegate"),
        (
            "response_item",
            json!({ "type": "function_call", "call_id": "c1", "name": "spawn_agent", "arguments": "{}" }),
        ),
        (
            "response_item",
            json!({ "type": "function_call_output", "call_id": "c1", "output": r#"{"agent_id":"helper"}"# }),
        ),
    ];
    let source = json!({ "subagent": { "thread_spawn": { "parent_thread_id": "main" } } });
    let helper = [
        ("session_meta", json!({ "id": "helper", "source": source })),
        message("user", "Look"),
        message("assistant", "Seen."),
    ];
    project.write("source/01/rollout-main.jsonl", rollout(0, &main));
    project.write("source/02/rollout-helper.jsonl", rollout(0, &helper));

    assert_eq!(import_one(&project), "");

    assert_eq!(subagents(&project), [["prompt: Look", "answer: Seen."]]);
    assert_eq!(all_labels(&project), ["Delegate"]);
}

#[test]
fn a_title_comes_from_whichever_file_has_the_sessions_summary() {
    let project = Project::new();
    let summary = |text: &str, leaf: &str| lines(&[json!({ "type": "summary", "summary": text, "leafUuid": leaf })]);
    let source = Claude::new(&project, "titled").user("u1", "one").say("a1", "1").user("u2", "two").say("a2", "2");
    project.write("source/titled.jsonl", summary("Of another session", "x") + &source.text());
    project.write("source/later.jsonl", summary("Counting to two", "a2") + &summary("Counting to one", "a1"));

    project.tine(["sessions", "import", "source/titled.jsonl"]).ok();

    assert_eq!(all_labels(&project), ["Counting to two"]);
}

#[test]
fn every_layout_of_codex_gives_the_same_session() {
    for layout in ["bare", "document", "compressed"] {
        let project = Project::new();
        project.write("app/a.txt", "");
        let folder = project.path("app");
        let items = [
            message(
                "user",
                &format!("<environment_context>\n  <cwd>{}</cwd>\n</environment_context>", folder.display()),
            )
            .1,
            message("user", "# Context from my IDE setup:\n\n## Open tabs:\n- a.txt\n\n## My request for Codex:\nList")
                .1,
            json!({ "type": "local_shell_call", "call_id": "c1", "action": { "type": "exec", "command": ["ls"] } }),
            json!({ "type": "function_call_output", "call_id": "c1", "output": { "content": "a.txt", "success": true } }),
            message("assistant", "One file.").1,
        ];
        let meta = json!({ "id": "old", "timestamp": "2025-03-04T05:06:07.000Z" });
        let bare = lines(&[meta.clone(), json!({ "record_type": "state" })]) + &lines(&items);
        match layout {
            "bare" => project.write("source/rollout-old.jsonl", bare),
            "document" => {
                project.write("source/rollout-old.json", format!("{:#}", json!({ "session": meta, "items": items })))
            }
            _ => project.write("source/rollout-old.jsonl.zst", zstd_frame(bare.as_bytes())),
        }

        let output = project.tine_in("app", ["sessions", "import", "../source"]);

        assert!(!output.stderr.contains("Skipped"), "{output}");
        assert_eq!(output.ok(), "Imported 1 session.\n");
        assert_eq!(
            said(&project, rows_in(&project, "app", &["list"])[0]["uuid"].as_str().unwrap()),
            ["prompt: List", "tool: a.txt", "answer: One file."]
        );
        project.tine(["sessions", "import", "source"]).ok();
        let rows = rows_in(&project, "app", &["list"]);
        assert_eq!((rows.len(), &rows[0]["updated"]), (1, &json!(MILLIS)));
    }
}

/// A Zstandard frame of one stored block.
fn zstd_frame(bytes: &[u8]) -> Vec<u8> {
    let magic_and_window = [0x28, 0xb5, 0x2f, 0xfd, 0, 0x38];
    let last_block = (bytes.len() as u32) << 3 | 1;
    [&magic_and_window, &last_block.to_le_bytes()[..3], bytes].concat()
}

#[test]
fn what_cannot_be_brought_is_named() {
    let project = Project::new();
    let source = Claude::new(&project, "odd")
        .user("u1", json!([{ "type": "text", "text": "Read it" }, { "type": "document", "source": {} }]))
        .call("a1", "m1", "Task", json!({}))
        .result("a1", "<persisted-output>Only the start")
        .with(json!({ "toolUseResult": { "agentId": "lost" } }))
        .result("unknown", "stray")
        .block("a2", "m2", json!({ "type": "redacted_thinking", "data": "x" }));
    project.write("source/odd.jsonl", source.text());
    let skipped = import_one(&project);
    for part in ["`document`: 1", "`redacted_thinking`: 1", "only the start", "file was not found", "call is missing"] {
        assert!(skipped.contains(part), "{skipped}");
    }

    let project = Project::new();
    let records = [
        ("session_meta", json!({ "id": "thread", "cwd": project.folder })),
        message("user", "Search"),
        ("response_item", json!({ "type": "web_search_call" })),
        message("user", "Wrong turn"),
        ("event_msg", json!({ "type": "thread_rolled_back", "num_turns": 1 })),
    ];
    project.write("source/rollout-thread.jsonl", rollout(0, &records));
    let skipped = import_one(&project);
    assert!(skipped.contains("1 prompt that was rewound") && skipped.contains("`web_search_call`: 1"), "{skipped}");
}
