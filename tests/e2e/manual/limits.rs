//! Input past a limit in `docs/limits.md` is refused or cut, in bounded memory and time.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::{FileExt, symlink};

use tine_tests::*;

/// More than Tine may map, so that an input of this size cannot have been read whole.
const HUGE: u64 = 2 << 30;

/// Runs a line of shell, in which `tine` has 1.5 GiB of address space and 50 seconds.
#[track_caller]
fn bounded(project: &Project, line: &str) -> Output {
    let mut shell = project.program("bash");
    // Otherwise glibc reserves 64 MiB for each thread, and the bound would depend on the number of cores.
    shell.env("MALLOC_ARENA_MAX", "2").env("TINE", binary());
    shell.args(["-c", &format!("ulimit -v 1572864; tine() {{ timeout 50 \"$TINE\" \"$@\"; }}; {line}")]);
    Process::spawn(shell).with_input("").wait()
}

/// `start`, then zeros that take no room on disk.
fn sparse(project: &Project, path: &str, start: &[u8], size: u64) {
    project.write(path, start);
    File::options().write(true).open(project.path(path)).unwrap().set_len(size).unwrap();
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in: {text:.2000}");
}

/// What the model is told of one call.
#[track_caller]
fn result_of(project: &Project, step: Step) -> String {
    project.model.script([step]);
    bounded(project, "tine -p go").ok();
    project.model.last_turn().last_result().to_owned()
}

#[test]
fn endless_or_overlong_input_on_the_command_line_is_refused() {
    let project = Project::new();
    let long = |length| "x".repeat(length);
    let cases = [
        ("yes | tine -p".to_owned(), "10 MiB"),
        ("yes | tine -p explain".to_owned(), "10 MiB"),
        (format!("tr '\\0' k </dev/zero | tine login openai-compatible --url {}", project.model.url()), "not a key"),
        (format!("tine -p hi -n {}", long(201)), "200 characters"),
        (format!("tine -p hi --session-id {}", long(257)), "256 characters"),
        (format!("tine sessions search {}", long(1_001)), "1000 characters"),
        (format!("tine -p '/archive {}'", long(2_001)), "2000 characters"),
        (format!("tine -p '/goal {}'", long(4_001)), "4000 characters"),
        (format!("tine -p hi --json-schema '{}'", "[".repeat(100_000)), "recursion limit"),
    ];
    for (line, limit) in cases {
        assert_says(&bounded(&project, &line).fails(2), limit);
    }
    assert!(project.model.requests().is_empty());
}

#[test]
fn too_many_attachments_or_images_are_refused() {
    let project = Project::with_files((0..51).map(|number| (format!("{number}.txt"), "text")));
    (0..40).for_each(|number| sparse(&project, &format!("{number}.png"), &crate::machine::picture(1, 1), 490_000));

    assert_says(&bounded(&project, r#"tine -p "$(printf '@%s ' *.txt)""#).fails(2), "50 files");
    assert_says(&bounded(&project, r#"tine -p "$(printf '@%s ' *.png)""#).fails(2), "15 MiB");
    assert!(project.model.requests().is_empty());
}

#[test]
fn a_full_queue_refuses_the_next_prompt() {
    let project = Project::new();
    let mut editor = project.open([say("Done.").gate("held")]);
    editor.send("start");
    project.model.wait_at("held");
    (0..100).for_each(|number| drop(editor.send(&format!("prompt {number}"))));

    let refused = editor.try_request("tine/prompt", editor.params(json!({ "text": "one more" })));

    assert_says(&refused.unwrap_err().message, "100 prompts");
    editor.kill();
}

#[test]
fn a_huge_file_is_read_in_part_and_is_not_edited_or_blamed() {
    let project = Project::new().allow_all();
    sparse(&project, "huge.txt", "a line\n".repeat(3_000).as_bytes(), HUGE);
    sparse(&project, "large.gif", b"GIF89a", HUGE);

    assert_says(&result_of(&project, read("huge.txt")), "Lines 1-2000");
    assert_says(&result_of(&project, edit("huge.txt", "a line", "another")), "32 MiB");
    assert_says(&result_of(&project, read("large.gif")), "smaller copy");
    assert_says(&result_of(&project, read("/dev/zero")), "not a regular file");
    assert_says(&bounded(&project, "tine blame huge.txt").fails(1), "32 MiB");
    bounded(&project, "tine -p 'explain @huge.txt'").ok();
    assert_says(&project.model.last_turn().text(), "Lines 1-2000");
}

#[test]
fn a_commands_flood_and_a_searchs_are_cut() {
    let project = Project::with_files((0..201).map(|number| (format!("{number}.txt"), "found\n".repeat(100))));
    let project = project.allow_all();

    let flood = result_of(&project, bash("yes 'a line of output that goes on and on' | head -c 70000000"));
    let rows = result_of(&project, call("Grep", json!({ "pattern": "found", "output_mode": "content" })));
    let files = result_of(&project, call("Glob", json!({ "pattern": "*.txt" })));

    assert_says(&flood[9_000..], "The first 64 MiB");
    assert!(flood.len() < 31_000, "{}", flood.len());
    assert_eq!(rows.matches(":found").count(), 250);
    assert_eq!(files.lines().filter(|line| line.ends_with(".txt")).count(), 200);
}

#[test]
fn a_reply_that_is_too_large_or_too_deep_runs_nothing() {
    let project = Project::new().allow_all();
    let deep = format!(r#"{{"command": "touch ran", "a": {}{}}}"#, "[".repeat(65), "]".repeat(65));

    assert_says(&result_of(&project, broken_call("Bash", &deep)), "64 levels");
    project.model.script([say("x".repeat(17 << 20)).and(bash("touch ran"))]);
    assert_says(&bounded(&project, "tine -p go").fails(1), "16 MiB");
    assert!(!project.has("ran"));
}

#[test]
fn huge_or_endless_settings_are_refused() {
    let project = Project::new();
    sparse(&project, "huge.json", b"{", HUGE);
    project.write("deep.json", format!(r#"{{"env": {}"#, "[".repeat(1 << 20)));

    for (file, cause) in [("huge.json", "4 MiB"), ("deep.json", "deep.json"), ("/dev/zero", "/dev/zero")] {
        assert_says(&bounded(&project, &format!("tine -p hi --settings {file}")).fails(1), cause);
    }
    assert!(project.model.requests().is_empty());
}

#[test]
fn instructions_past_a_limit_are_named_and_skipped() {
    let project = Project::with_files((1..=5).map(|hop| (format!("{hop}.md"), format!("Hop {hop}. @{}.md", hop + 1))));
    project.write("CLAUDE.md", "@1.md");
    sparse(&project, ".claude/rules/huge.md", b"Too large.", HUGE);
    symlink(".", project.path(".claude/rules/loop")).unwrap();

    let output = bounded(&project, "tine -p hi");

    assert_says(&output.stderr, "only 4 deep");
    assert_says(&output.stderr, "4 MiB");
    let request = project.model.last_turn();
    assert!(request.contains("Hop 4.") && !request.contains("Hop 5.") && !request.contains("Too large."));
}

#[test]
fn an_overlong_line_in_a_log_or_an_import_costs_only_itself() {
    let project = Project::new();
    let id = project.turn(&["the first prompt"], []);
    let log = File::options().write(true).open(&project.logs()[0]).unwrap();
    log.write_all_at(b"\n", log.metadata().unwrap().len() + (65 << 20)).unwrap();
    sparse(&project, "huge.jsonl", b"{", HUGE);

    bounded(&project, &format!("tine -p 'the second prompt' -r {id}")).ok();

    assert!(project.model.last_turn().contains("the first prompt"));
    assert_says(&bounded(&project, "tine sessions search second --all --json").ok(), &id);
    let import = bounded(&project, "tine sessions import huge.jsonl");
    assert_eq!(import.code, Some(1), "{import}");
    assert_says(&(import.stdout + &import.stderr), "huge.jsonl");
}

#[test]
fn a_frame_that_claims_any_size_is_not_held_in_memory() {
    let project = Project::new();
    let mut frame = File::create(project.path("frame")).unwrap();
    write!(frame, "Content-Length: {HUGE}\r\n\r\n").unwrap();
    frame.set_len(frame.metadata().unwrap().len() + HUGE).unwrap();

    assert_says(&bounded(&project, "tine serve <frame").stdout, "over the limit");
}
