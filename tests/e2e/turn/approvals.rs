//! An approval is for exactly what was seen.

use serde_json::json;
use tine_tests::protocol::{ItemKind, ItemState};
use tine_tests::*;

fn replace_foo() -> Step {
    call("Edit", json!({ "file_path": "a.txt", "old_string": "foo", "new_string": "bar", "replace_all": true }))
}

#[test]
fn an_answer_sent_twice_does_not_answer_the_next_approval() {
    let project = Project::with_files([("precious.txt", "keep")]);
    let mut editor = project.open([bash("touch x").and(bash("rm precious.txt"))]);
    editor.send("go");
    let first = editor.answer("once");
    assert!(editor.approval().text.contains("rm precious.txt"));

    let again = editor.try_request("tine/answer", editor.params(json!({ "approvalId": first.id, "choice": "once" })));

    assert!(again.is_err());
    editor.answer("deny");
    editor.wait_idle();
    assert!(project.has("x") && project.has("precious.txt"));
}

#[test]
fn an_edit_that_would_now_change_other_lines_is_shown_again() {
    for (in_buffer, choice) in [(true, "once"), (false, "once"), (true, "edits"), (false, "session")] {
        let project = Project::with_files([("a.txt", "foo\n")]);
        let mut editor = project.open([replace_foo(), say("Done.")]);
        editor.send("rename it");
        editor.approval();
        if in_buffer {
            editor.open_file("a.txt");
            editor.change_file("a.txt", "foo\nfootball\n");
        } else {
            project.write("a.txt", "foo\nfootball\n");
        }
        editor.answer(choice);

        assert!(editor.approval().edit.unwrap().diff.contains("+bartball"));
        assert!(!project.read("a.txt").contains("bar"));
        editor.answer("once");
        editor.wait_idle();
        assert_eq!(project.read("a.txt"), "bar\nbartball\n");
    }
}

#[test]
fn the_fresh_diff_can_be_refused() {
    let project = Project::with_files([("a.txt", "foo\n")]);
    let mut editor = project.open([replace_foo()]);
    editor.send("rename it");
    editor.approval();
    project.write("a.txt", "foo football\n");
    editor.answer("once");
    editor.answer("deny");
    editor.wait_idle();
    assert_eq!(project.read("a.txt"), "foo football\n");
    assert_eq!(editor.last(ItemKind::Tool).state, ItemState::Denied);
}

#[test]
fn typing_that_leaves_the_change_the_same_needs_no_second_approval() {
    let project = Project::with_files([("a.txt", "foo\n")]);
    let mut editor = project.open([replace_foo(), say("Done.")]);
    editor.send("rename it");
    editor.approval();
    project.write("a.txt", "tennis\nfoo\n");
    editor.answer("once");
    editor.wait_idle();
    assert_eq!(project.read("a.txt"), "tennis\nbar\n");
}

#[test]
fn a_plan_that_is_accepted_or_refused_while_it_is_edited_counts_as_edited() {
    for choice in ["accept", "edits", "deny"] {
        let project = Project::new();
        let mut editor = project.open([call("ExitPlanMode", json!({ "plan": "Drop the table" }))]);
        editor.send("/plan tidy up");
        assert_eq!(editor.approval().edit_choice, Some(protocol::ChoiceId::Edit));
        editor.answer_with(choice, Some("Back the table up"));
        editor.wait_idle();
        editor.prompt("go on");

        let request = project.model.last_turn();
        let result = request.results()[0];
        assert!(result.contains("edited it") && result.contains("Back the table up"), "{result}");
        assert_eq!(result.contains("did not accept"), choice == "deny");
    }
}

#[test]
fn a_rule_of_several_lines_is_offered_in_a_field_of_several_lines() {
    let project = Project::new();
    let mut editor = project.open([bash("for name in a b\ndo touch \"$(echo $name)\"\ndone > \"$PWD/log\"")]);
    editor.send("go");
    let choices = editor.approval().choices;
    let field = choices.into_iter().find(|choice| choice.id == protocol::ChoiceId::Always).unwrap().field.unwrap();
    assert!(field.value.contains("a b\ndo") && field.multiline, "{field:?}");
}

#[test]
fn invisible_characters_in_a_command_are_spelled_out_and_it_runs_as_written() {
    let hidden =
        ['\u{202e}', '\u{2066}', '\u{200b}', '\u{ad}', '\u{a0}', '\u{3164}', '\u{e0041}', '\u{2028}', '\r', '\u{1b}'];
    let word = format!("a{}b", String::from_iter(hidden));
    let project = Project::new();
    let mut editor = project.open([bash(format!("printf %s '{word} 你好 ⚠️' > out"))]);
    editor.send("go");

    let approval = editor.approval();
    for letter in hidden {
        assert!(approval.text.contains(&format!("⟨U+{:04X}⟩", u32::from(letter))), "{}", approval.text);
    }
    assert!(approval.text.contains("b 你好 ⚠️'"));
    assert!(!json!(approval).to_string().contains(hidden));
    assert!(!editor.last(ItemKind::Tool).title.unwrap().contains(hidden));
    editor.answer("once");
    editor.wait_idle();
    assert_eq!(project.read("out"), format!("{word} 你好 ⚠️"));
}

#[test]
fn a_rule_that_is_saved_as_shown_matches_its_invisible_characters() {
    let project = Project::new();
    let command = "./tool\u{200b}";
    let mut editor = project.open([bash(command), bash(command), say("Done.")]);
    editor.send("go");
    let choices = editor.approval().choices;
    let rule = choices.into_iter().find(|choice| choice.id == protocol::ChoiceId::Always).unwrap().field.unwrap().value;
    assert_eq!(rule, r"Bash($'./tool\u200b')");
    editor.answer_with("always", Some(&rule));
    editor.wait_idle();
    assert_eq!(editor.last(ItemKind::Answer).text, "Done.");
}

#[test]
fn invisible_characters_in_an_edit_and_its_file_name_are_spelled_out() {
    let project = Project::new();
    let mut editor = project.open([write("a\u{202e}txt.sh", "safe \u{2067}line\r\n")]);
    editor.send("go");
    let approval = editor.approval();
    assert!(approval.title.contains("a⟨U+202E⟩txt.sh"));
    let diff = approval.edit.unwrap().diff;
    assert!(diff.contains("+safe ⟨U+2067⟩line") && !diff.contains("U+000D"), "{diff}");
}
