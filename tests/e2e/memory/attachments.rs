//! Attachments, `@` mentions and completion.

use tine_tests::protocol::{Completions, ItemKind};
use tine_tests::*;

use crate::models::PNG;

fn completions(editor: &Editor, text: &str) -> Vec<String> {
    let found: Completions = editor.request_as("tine/complete", editor.params(json!({ "text": text })));
    assert!(text.ends_with(&found.replace));
    found.items.into_iter().map(|item| item.text).collect()
}

#[test]
fn mentions_attach_files_ranges_and_folders() {
    let files = [("a.txt", "one\ntwo\nthree\nfour\n"), ("my notes.md", "spaced"), ("src/lib.rs", "unread")];
    let project = Project::with_files(files);
    let mut editor = project.open([]);

    editor.prompt("Compare @a.txt#L2-3, @\"my notes.md\" and @src/ for @nobody, or mail me@a.txt.");

    assert_eq!(editor.last(ItemKind::Prompt).attachments, ["a.txt:2-3", "my notes.md", "src/"]);
    let sent = project.model.last_turn();
    assert!(sent.contains("2\ttwo\n3\tthree") && sent.contains("spaced") && sent.contains("lib.rs"));
    assert!(!sent.contains("4\tfour") && !sent.contains("unread"));
}

#[test]
fn a_mentioned_file_counts_as_read() {
    let project = Project::with_files([("a.txt", "old\n")]).allow_all();
    project.turn(&["Rewrite @a.txt"], [write("a.txt", "new\n"), say("Done.")]);
    assert_eq!(project.read("a.txt"), "new\n");
}

#[test]
fn a_mentioned_file_counts_as_read_after_a_resume_unless_it_has_changed() {
    let project = Project::with_files([("a.txt", "old\n"), ("b.txt", "old\n")]).allow_all();
    let id = project.turn(&["See @a.txt and @b.txt"], []);
    project.write("b.txt", "mine\n");

    project.turn(&["Rewrite them", "-r", &id], [write("a.txt", "new\n").and(write("b.txt", "new\n")), say("Done.")]);

    assert_eq!([project.read("a.txt"), project.read("b.txt")], ["new\n", "mine\n"]);
}

#[test]
fn attachments_carry_unsaved_text_and_images() {
    let project = Project::with_files([("a.txt", "saved\n")]);
    project.write("shot.png", crate::machine::picture(1, 1));
    let editor = project.open([]);
    editor.open_file("a.txt");
    editor.change_file("a.txt", "first\ntyped just now\n");

    let attachments = json!([
        { "type": "file", "path": project.path("a.txt"), "startLine": 2, "endLine": 2 },
        { "type": "file", "path": project.path("shot.png") },
        { "type": "text", "label": "Terminal", "text": "segfault" },
        { "type": "image", "mediaType": "image/jpeg", "data": PNG },
    ]);
    editor.request("tine/prompt", editor.params(json!({ "text": "Look", "attachments": attachments })));

    let sent = project.model.wait_for(|request| request.kind == Kind::Turn);
    assert!(sent.contains("2\ttyped just now") && sent.contains("segfault"));
    let is_png = |block: &Block| matches!(block, Block::Image { media_type, .. } if media_type == "image/png");
    assert_eq!(sent.blocks().filter(|(_, block)| is_png(block)).count(), 2);
}

#[test]
fn a_bad_attachment_is_refused_and_nothing_is_sent() {
    let project = Project::new();
    let editor = project.open([]);
    let text = json!({ "type": "text", "label": "x", "text": "x" });
    for (attachments, cause) in [
        (json!([{ "type": "file", "path": "gone.txt" }]), "There is no file"),
        (json!([{ "type": "image", "mediaType": "image/png", "data": "%%%" }]), "not base64"),
        (json!([{ "type": "image", "mediaType": "image/png", "data": "aGk=" }]), "not a PNG"),
        (json!(vec![text; 51]), "50 files at most"),
    ] {
        let params = editor.params(json!({ "text": "Look", "attachments": attachments }));
        let error = editor.try_request("tine/prompt", params).unwrap_err();
        assert!(error.message.contains(cause), "{}", error.message);
    }
    assert!(project.model.requests().is_empty());
}

#[test]
fn a_mention_obeys_deny_rules_and_follows_no_link_out_of_the_project() {
    let project = Project::with_files([(".env", "TOKEN=hunter2")]);
    project.merge_settings(json!({ "permissions": { "deny": ["Read(.env)"] } }));
    project.write(project.home.join("diary"), "dear diary");
    project.write(project.home.join("build.log"), "build failed");
    std::os::unix::fs::symlink(project.home.join("diary"), project.path("README.md")).unwrap();
    let mut editor = project.open([]);

    editor.prompt("See @.env @README.md @~/build.log @./");

    let sent = project.model.last_turn();
    assert!(!sent.contains("hunter2") && !sent.contains("dear diary") && sent.contains("build failed"));
    assert_eq!(editor.last(ItemKind::Prompt).attachments[..2], [".env (not attached)", "README.md (not attached)"]);
}

#[test]
fn completion_offers_commands_skills_and_files() {
    let project = Project::with_files([
        (".gitignore", "target/\n"),
        ("target/main.o", ""),
        ("src/main.rs", ""),
        ("docs/Main notes.md", ""),
        ("main.key", ""),
        (".claude/commands/memo.md", "Write a memo."),
    ]);
    project.merge_settings(json!({ "permissions": { "deny": ["Read(*.key)"] } }));
    let editor = project.open([]);

    assert_eq!(completions(&editor, "/mem"), ["/memo", "/memory"]);
    assert_eq!(completions(&editor, "fix @main")[..2], ["@\"docs/Main notes.md\"", "@src/main.rs"]);
    assert_eq!(completions(&editor, "fix @main.")[..1], ["@src/main.rs"]);
    assert_eq!(completions(&editor, "fix @\"docs/main n"), ["@\"docs/Main notes.md\""]);
    assert_eq!(completions(&editor, "@src/"), ["@src/main.rs"]);
    assert_eq!(completions(&editor, "@../proj")[..1], ["@../project/"]);
    for nothing in ["@main.o", "@main.key", "me@src", "/memory x", "plain", "/quit"] {
        assert_eq!(completions(&editor, nothing), [""; 0], "{nothing}");
    }
}

#[test]
fn a_mention_finds_a_name_in_another_unicode_form() {
    let files = [("Shot 1.02\u{202f}PM.txt", "SHOT"), ("cafe\u{301}/menu.txt", "MENU"), ("Other-Case", "UNMEANT")];
    let project = Project::with_files(files);

    project.turn(&["See @\"Shot 1.02 PM.txt\" and @caf\u{e9}/menu.txt:1, says @other-case"], []);

    let sent = project.model.last_turn();
    assert!(sent.contains("1\tSHOT") && sent.contains("1\tMENU") && !sent.contains("UNMEANT"));
}

#[test]
fn completion_puts_the_closest_fuzzy_match_first() {
    let project = Project::with_files([("parse_all_errors.txt", ""), ("src/my_parser.rs", ""), ("src/解析器.rs", "")]);
    let editor = project.open([]);

    assert_eq!(completions(&editor, "@parser"), ["@src/my_parser.rs", "@parse_all_errors.txt"]);
    assert_eq!(completions(&editor, "@解器"), ["@src/解析器.rs"]);
}
