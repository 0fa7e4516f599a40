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
