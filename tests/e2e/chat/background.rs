//! Work that goes on beside the conversation on the screen.

use serde_json::json;
use tine_tests::*;

use super::chat;

#[test]
fn a_command_is_sent_to_the_background_and_leaving_asks_first() {
    let project = Project::new().allow_all();
    let terminal = chat(&project, [bash("sleep 600"), say("MOVED ON")]);
    terminal.enter("go");
    terminal.shows("Ctrl+B sends it to the background");
    terminal.press(&["C-b"]);
    terminal.settles_on("MOVED ON");
    terminal.shows("In the background: sleep 600");

    terminal.press(&["C-d"]);
    terminal.settles_on("❯ Exit, and let it run on");
    terminal.press(&["Down", "Enter"]);
    terminal.shows("Resume this session with");
}

#[test]
fn another_session_that_waits_shows_in_the_footer_and_rings() {
    let project = Project::new();
    let terminal = chat(&project, [bash("touch made")]);
    let mut editor = project.editor();
    editor.open("tine/new", json!({ "name": "other" }));
    editor.send("go");
    terminal.shows("“other” waits for you · /running");
    assert_eq!(terminal.tmux(&["display", "-p", "#{window_bell_flag}"]), "1\n");
    editor.answer("deny");
    terminal.hides("waits for you");
}
