//! Comments on lines.

use super::*;

#[test]
fn comments_follow_their_lines_and_go_with_one_prompt() {
    let (project, mut editor) = two_hunks();
    let asked = editor.act(&hunks(&editor, "a.txt")[0].actions, "comment").ask.unwrap();
    editor.command_with(&asked.command, "用数字, it's \"shorter\"");
    editor.command("/comment a.txt:7-8 don't spell this");
    editor.command("/comment a.txt:9 never mind");
    editor.act(&review(&editor, "a.txt").comments[2].actions, "remove");
    let id = editor.id();
    editor.quit();
    project.write("a.txt", format!("top\n{}", project.read("a.txt")));
    let mut editor = project.editor();
    editor.resume(id);
    let waiting = review(&editor, "a.txt");
    assert_eq!(waiting.title, "1 file changed, 2 comments");
    assert_eq!(waiting.marks[0].notes.iter().map(|note| note.line).collect::<Vec<_>>(), [3, 8]);

    project.model.script([say("Will do."), say("Nothing more.")]);
    editor.act(&waiting.actions, "send");
    editor.wait_idle();
    editor.prompt("and now?");

    let sent = &project.model.last_turn().raw;
    for comment in [r#"a.txt:3\n> two\n用数字, it's \"shorter\""#, r"a.txt:8-9\n> 7\n> eight\ndon't spell this"] {
        assert_eq!(sent.matches(comment).count(), 1, "{comment} in {sent}");
    }
    assert!(!sent.contains("never mind") && review(&editor, "a.txt").comments.is_empty());
}

#[test]
fn a_comment_quotes_no_secret_and_bad_ones_are_refused() {
    let project = Project::with_files([(".env", "TOKEN=hush-hush\n")]);
    let mut editor = project.open([say("Seen.")]);
    let long = format!("/comment .env:1 {}", "x".repeat(4001));
    for (command, cause) in
        [("/comment .env", "Name a file and its lines"), ("/comment no.txt:1 hm", "There is no file"), (&long, "4,000")]
    {
        assert!(editor.try_command(command, None).unwrap_err().message.contains(cause), "{cause}");
    }

    editor.command("/comment .env:1 rename this");
    editor.prompt("go");

    let sent = &project.model.last_turn().raw;
    assert!(sent.contains(r".env:1\nrename this") && !sent.contains("hush-hush"));
}
