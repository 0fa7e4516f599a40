//! One session, two clients.

use tine_tests::protocol::{ItemKind, Status};
use tine_tests::*;

#[test]
fn either_editor_can_prompt_approve_or_stop() {
    let project = Project::new();
    let mut first = project.open([bash("touch made"), say("Made."), say("Never.").gate("held")]);
    let mut second = project.editor();
    second.resume(first.id());

    first.send("make it");
    second.answer("once");
    second.wait_until(|state| state.status == Status::Idle && state.items.iter().any(|item| item.text == "Made."));
    assert!(project.has("made"));

    second.send("again");
    project.model.wait_at("held");
    first.wait_until(|state| state.status == Status::Running);
    first.cancel();
    second.wait_idle();

    for editor in [&first, &second] {
        editor.catch_up();
        assert_eq!(editor.texts(ItemKind::Prompt), ["make it", "again"]);
        assert_eq!(editor.texts(ItemKind::Answer), ["Made."]);
    }
}

#[test]
fn a_second_script_waits_says_so_and_gives_up_after_the_stated_time() {
    let project = Project::new();
    let mut editor = project.open([say("First.").gate("held"), say("Second.")]);
    editor.send("one");
    project.model.wait_at("held");

    let mut hasty = project.command(["-p", "hasty", "-c"]);
    hasty.env("TINE_WAIT_SECONDS", "1");
    let refusal = Process::spawn(hasty).with_input("").wait().fails(1);
    assert!(refusal.contains("Waiting up to 1 s") && refusal.contains("Gave up after 1 s"), "{refusal}");

    let mut patient = project.spawn(["-p", "patient", "-c"]);
    eventually("it says that it waits", || patient.stderr().contains("Waiting up to"));
    project.model.release("held");
    assert_eq!(patient.wait().ok(), "Second.\n");
    editor.wait_until(|state| state.items.iter().any(|item| item.text == "Second."));
    assert_eq!(editor.texts(ItemKind::Prompt), ["one", "patient"]);
}
