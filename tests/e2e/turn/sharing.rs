//! Several processes on one session.

use tine_tests::protocol::{ItemKind, ItemState, Status};
use tine_tests::*;

#[test]
fn an_editor_watches_a_scripts_turn_and_takes_over_when_it_dies() {
    let project = Project::new().allow_all();
    let mut editor = project.open([bash("echo live output; sleep 600")]);
    let mut script = project.spawn(["-p", "from the script", "-r", &editor.id().0]);
    editor.wait_until(|state| {
        state.status == Status::Running && state.items.last().is_some_and(|item| item.text.contains("live"))
    });

    script.kill();

    editor.wait_until(|state| state.status == Status::Idle);
    assert_eq!(editor.last(ItemKind::Tool).state, ItemState::Interrupted);
    editor.prompt("from the editor");
    assert_eq!(editor.texts(ItemKind::Prompt), ["from the script", "from the editor"]);
}

#[test]
fn scripts_that_share_a_session_take_turns() {
    let project = Project::new();
    let id = project.turn(&["first"], []);
    project.model.respond(|request| {
        let prompt = request.last_text();
        Some(match prompt.rsplit_once("script ") {
            Some((_, number)) => bash(format!("echo result {number}")),
            None => say(&prompt),
        })
    });
    let mut scripts: Vec<_> =
        (0..6).map(|number| project.spawn(["-p", &format!("script {number}"), "-r", &id])).collect();
    for (number, script) in scripts.iter_mut().enumerate() {
        assert_eq!(script.wait().ok().trim(), format!("result {number}"));
    }
    project.model.assert_extends();
}

#[test]
fn a_session_that_was_closed_opens_again_with_one_snapshot() {
    let project = Project::new();
    let mut editor = project.open([]);
    editor.send("first");
    editor.wait_until(|state| state.items.len() == 2 && state.status == Status::Idle);
    editor.command("/rename kept");
    let id = editor.id();
    editor.request("tine/close", editor.params(json!({})));

    editor.resume(&id);
    editor.send("second");
    editor.wait_until(|state| state.items.len() == 4 && state.status == Status::Idle);

    assert!(editor.updates().iter().all(|update| update.reset.is_none()));
}
