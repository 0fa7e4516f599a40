//! Sessions of Claude Code and Codex come in whole, once, and can be continued.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use tine_tests::protocol::ItemKind;
use tine_tests::*;

use super::fixtures::{self, Claude};
use super::*;

fn import(project: &Project) -> String {
    project.tine(["sessions", "import"]).ok()
}

#[test]
fn a_claude_code_session_imports_with_its_live_content_and_continues_on_every_api() {
    for api in Api::ALL {
        let project = Project::new().with_api(api);
        fixtures::eventful(&project).save(&project);
        let subagents = project.home.join(".claude/projects/-key/eventful/subagents");
        project.write(
            subagents.join("agent-1.jsonl"),
            Claude::new(&project, "eventful").user("h1", "Look").say("h2", "Seen.").text(),
        );
        project.write(subagents.join("agent-1.meta.json"), r#"{"toolUseId":"call-a3"}"#);
        let mut editor = project.editor();

        let report = editor.act(&page(&editor, json!({})).actions, "import").text.unwrap();

        assert!(report.starts_with("Imported 1 session.") && report.contains("1 prompt that was rewound"), "{report}");
        let row = page(&editor, json!({})).sessions.remove(0);
        assert_eq!(
            (row.name.as_deref(), row.updated, row.model.as_deref()),
            (Some("Eventful"), fixtures::MILLIS, Some("their-model"))
        );
        let expected = [
            "prompt: 读 both",
            "thinking: Two files.",
            "tool: text of a",
            "tool: the helper's report",
            "tool: created",
            "answer: Both read.",
            "compaction: Files were read.",
            "prompt: /review all",
            "answer: Reviewed.",
        ];
        assert_eq!(said(&project, "eventful"), expected);
        assert_eq!(editor.resume(&row.id).todos[0].content, "Ship it");
        let transcript =
            editor.items(ItemKind::Tool)[1].actions.iter().find(|action| action.id == "open").unwrap().command.clone();
        assert_eq!(said(&project, transcript.trim_start_matches("/transcript ")), ["prompt: Look", "answer: Seen."]);
        editor.prompt("next");
        let request = project.model.last_turn();
        assert!(
            request.contains("Files were read.") && request.contains("Both read.") && !request.contains("text of a")
        );
        project.turn(&["from before the compaction", "-r", &row.id.0], []);
    }
}

#[test]
fn forks_fold_under_their_root_and_a_codex_compaction_holds() {
    let project = Project::new();
    let root = Claude::new(&project, "z-root").user("u1", "Red?").say("a1", "Warm.");
    root.save(&project);
    root.fork("a-fork").user("u2", "Blue?").say("a2", "Cool.").save(&project);
    let [thread, fork] = fixtures::codex(&project);
    project.write(project.home.join(".codex/sessions/2025/03/04/rollout-1-thread-root.jsonl"), thread);
    project.write(project.home.join(".codex/sessions/2025/03/04/rollout-2-thread-fork.jsonl"), fork);
    project.write(project.home.join(".codex/session_index.jsonl"), r#"{"id":"thread-fork","thread_name":"Counting"}"#);

    assert_eq!(import(&project), "Imported 4 sessions.\n");

    let rows = rows_in(&project, ".", &["list"]);
    for (root, fork) in [("z-root", "a-fork"), ("thread-root", "thread-fork")] {
        let at = rows.iter().position(|row| row["id"] == root).unwrap();
        assert_eq!((&rows[at + 1]["id"], &rows[at + 1]["depth"]), (&json!(fork), &json!(1)));
    }
    assert_eq!(said(&project, "a-fork"), ["prompt: Red?", "answer: Warm.", "prompt: Blue?", "answer: Cool."]);
    let shared = ["prompt: List the files", "tool: a.txt", "answer: One file."];
    assert_eq!(said(&project, "Counting"), [&shared[..], &["prompt: Count them", "answer: One."]].concat());
    let rest = ["compaction: So far: Files were listed.", "prompt: Thanks", "answer: Welcome."];
    assert_eq!(said(&project, "thread-root"), [shared, rest].concat());
    project.turn(&["next", "-r", "thread-root"], []);
    let request = project.model.last_turn();
    assert!(request.contains("List the files") && request.contains("So far") && !request.contains("One file."));
    project.turn(&["next", "-r", "Counting"], []);
    assert_eq!(project.model.last_turn().results(), ["a.txt"]);
}

#[test]
fn a_rerun_makes_no_duplicate_and_loses_neither_sides_new_turns() {
    let project = Project::new();
    let source = Claude::new(&project, "grows").user("u1", "one").say("a1", "1");
    source.save(&project);
    import(&project);
    let stored = project.read(&project.logs()[0]);
    assert_eq!(import(&project), "Imported 0 sessions; 1 already here.\n");
    assert_eq!(project.read(&project.logs()[0]), stored);
    assert_eq!(project.read(project.home.join(".claude/projects/-key/grows.jsonl")), source.text());

    project.tine(["sessions", "rename", "grows", "mine"]).ok();
    let source = source.user("u2", "two").say("a2", "2");
    source.save(&project);
    assert!(import(&project).contains("1 brought up to date"));
    assert_eq!(said(&project, "mine").len(), 4);

    project.turn(&["in Tine", "-r", "mine"], []);
    let source = source.user("u3", "three").say("a3", "3");
    source.save(&project);
    assert!(import(&project).contains("now a branch"));
    source.user("u4", "four").say("a4", "4").save(&project);
    assert!(import(&project).contains("1 brought up to date"));
    assert!(import(&project).contains("1 already here"));

    let rows = rows_in(&project, ".", &["list"]);
    assert_eq!(rows.len(), 2);
    assert_eq!(said(&project, "mine")[4..], ["prompt: in Tine", "answer: OK."]);
    assert_eq!(
        said(&project, rows[1]["id"].as_str().unwrap())[4..],
        ["prompt: three", "answer: 3", "prompt: four", "answer: 4"]
    );
}

#[test]
fn a_transcript_as_windows_saves_it_is_the_same_and_damage_is_reported() {
    let project = Project::new();
    let text = Claude::new(&project, "odd")
        .user("u1", "half HALF")
        .say("a1", "Lost.")
        .user("u2", "again")
        .say("a2", "Kept.")
        .text();
    let text = text.replace("HALF", r"\ud83e").replace("Lost.", "\"");
    project.write("my files/odd.JSONL", format!("\u{feff}{}{}\n", text.replace('\n', "\r\n\r\n"), "[".repeat(100_000)));
    project.write("my files/other.jsonl", "{\"some\":\"log\"}\n");

    let output = project.tine(["sessions", "import", "my files"]);

    assert!(output.stderr.contains("2 lines that are damaged or too large, from line 3"), "{output}");
    assert!(output.stderr.contains("other.jsonl: it holds no conversation"), "{output}");
    assert_eq!(output.ok(), "Imported 1 session.\n");
    assert_eq!(said(&project, "odd"), ["prompt: half \u{fffd}", "prompt: again", "answer: Kept."]);
    for wrong in ["my files/other.jsonl", "missing.jsonl"] {
        assert!(project.tine(["sessions", "import", wrong]).fails(1).contains(wrong));
    }
}

#[test]
fn whatever_a_mutated_source_imports_as_the_model_accepts_it() {
    let project = Project::new();
    let [thread, _] = fixtures::codex(&project);
    let claude = fixtures::eventful(&project).text();
    project.write("seed.jsonl", &claude);
    project.tine(["sessions", "import", "seed.jsonl"]).ok();
    let bundle = project.tine(["export", "eventful", "--format", "bundle"]).ok();
    let family = rows_in(&project, ".", &["list"])[0]["uuid"].as_str().unwrap()[..8].to_owned();
    let edits = prop::collection::vec((0..5_u8, any::<prop::sample::Index>(), any::<prop::sample::Index>()), 1..5);
    let mut runner = TestRunner::deterministic();
    for case in 0..45 {
        let source = match case % 3 {
            0 => {
                claude.replace("\"u1\"", &format!("\"u1-{case}\"")).replace("\"eventful\"", &format!("\"case-{case}\""))
            }
            1 => thread.replace("thread-root", &format!("case-{case}")),
            _ => bundle.replace(&family, &format!("{case:08}")),
        };
        let mut lines: Vec<_> = source.lines().map(|line| line.as_bytes().to_vec()).collect();
        for (kind, a, b) in edits.new_tree(&mut runner).unwrap().current() {
            let (line, other) = (a.index(lines.len()), b.index(lines.len()));
            let byte = b.index(lines[line].len());
            match kind {
                0 => _ = lines.remove(line),
                1 => lines.swap(line, other),
                2 => lines.insert(other, lines[line].clone()),
                3 => lines[line].truncate(byte + 1),
                _ => lines[line][byte] ^= 1,
            }
        }
        project.write(format!("mutated/{case}.jsonl"), lines.join(&b'\n'));
    }

    let output = project.tine(["sessions", "import", "mutated"]);

    assert!(output.stdout.starts_with("Imported") && !output.stderr.contains("panicked"), "{output}");
    let rows = rows_in(&project, ".", &["list", "--all"]);
    assert!(rows.len() > 30, "{output}");
    for row in &rows {
        let id = row["uuid"].as_str().unwrap();
        project.tine(["export", id, "--format", "html"]).ok();
        project.turn(&["next", "-r", id], []);
    }
    assert!(project.tine(["sessions", "import", "mutated"]).stdout.starts_with("Imported 0 sessions"));
    assert_eq!(rows_in(&project, ".", &["list", "--all"]).len(), rows.len());
}

#[test]
fn an_import_shows_how_far_it_has_come_until_it_ends() {
    let project = Project::new();
    Claude::new(&project, "short").user("u1", "Look").say("a1", "Seen.").save(&project);
    let mut editor = project.open([]);

    editor.command("/import");

    editor.wait_for_update(|update| update.activity.as_deref() == Some("Importing… 1 of 1"));
    editor.wait_until(|state| state.activity.is_empty());
}
