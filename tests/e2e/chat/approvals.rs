//! In the terminal too, an approval is for exactly what was seen.

use tine_tests::*;

use super::chat;

#[test]
fn enter_held_down_answers_only_one_approval() {
    let project = Project::with_files([("precious.txt", "keep")]);
    let terminal = chat(&project, [bash("touch x").and(bash("rm precious.txt # \u{202e}"))]);
    terminal.enter("go");
    terminal.shows("Allow once");
    terminal.type_text("y");
    terminal.until("the second approval, with Enter still held", |text| {
        terminal.press(&["-N", "200", "Enter"]);
        text.contains("came too soon") && text.contains("invisible characters")
    });
    terminal.read_the_question();
    terminal.enter("n");
    assert!(terminal.settles_on("refused").contains("rm precious.txt # ⟨U+202E⟩"));
    assert!(project.has("x") && project.has("precious.txt"));
}

#[test]
fn a_queued_prompt_waits_during_an_edit_and_after_a_stop() {
    let project = Project::new();
    let terminal = chat(&project, [say("FIRST").gate("first"), say("Never.").gate("second"), say("PUSHED")]);
    terminal.enter("go");
    project.model.wait_at("first");
    terminal.enter("test it");
    terminal.shows("Queued (↑ edits): test it");
    terminal.press(&["Up"]);
    terminal.shows("Edit the queued prompt");
    project.model.release("first");
    terminal.settles_on("FIRST");
    terminal.press(&["Escape"]);
    project.model.wait_at("second");

    terminal.enter("push it");
    terminal.shows("Queued (↑ edits): push it");
    terminal.press(&["Escape"]);
    terminal.settles_on("Not sent (↑ edits, /queue send sends): push it");
    assert_eq!(project.model.turns().len(), 2);
    terminal.enter("/queue send");
    terminal.settles_on("PUSHED");
}

#[test]
fn a_half_typed_prompt_is_kept_while_an_approval_is_answered() {
    let project = Project::new();
    let steps = [bash("touch one").gate("held"), bash("touch two"), say("BOTH MADE")];
    let terminal = chat(&project, steps);
    terminal.enter("go");
    project.model.wait_at("held");
    terminal.type_text("然后 half a");
    terminal.drafts("然后 half a");
    project.model.release("held");
    terminal.shows("Your draft is kept (Tab): 然后 half a");
    terminal.read_the_question();
    terminal.enter("y");

    terminal.until("the second question", |text| text.contains("\n  touch two") && text.contains("Allow once"));
    terminal.type_text(" thought");
    terminal.shows("> 然后 half a thought");
    terminal.press(&["Tab"]);
    terminal.shows("Your draft is kept");
    terminal.read_the_question();
    terminal.press(&["Enter"]);

    terminal.settles_on("BOTH MADE");
    terminal.drafts("然后 half a thought");
    assert!(project.has("one") && project.has("two") && !project.model.last_turn().contains("half a"));
}

#[test]
fn a_change_that_is_too_long_for_the_window_says_so_and_scrolls() {
    let project = Project::new();
    let lines: String = (1..=60).map(|number| format!("line {number}\n")).collect();
    let terminal = chat(&project, [write("long.txt", lines)]);
    terminal.enter("go");
    assert!(terminal.shows("lines below").contains(" 1 + line 1\n"));
    terminal.press(&["-N", "9", "PageDown"]);
    assert!(terminal.shows("lines above").contains("60 + line 60"));
    terminal.press(&["C-o"]);
    terminal.shows("/ search");
    terminal.press(&["g"]);
    terminal.shows(" 1 + line 1\n");
}

#[test]
fn the_attempts_stay_in_view_while_one_of_them_asks() {
    let project = Project::with_files([("a", "base\n")]).with_git();
    let terminal = chat(&project, [bash("touch x").within("LEFT")]);

    terminal.enter("/try --approach LEFT --approach RIGHT go");

    terminal.until("the question below both attempts", |text| {
        ["Allow once", "left-1 · waiting for you", "right-2 · finished"].iter().all(|part| text.contains(part))
    });
}
