//! Names, titles and `/clear`.

use tine_tests::protocol::{ItemKind, Mode};
use tine_tests::*;

use super::*;

#[test]
fn an_unnamed_session_gets_one_title_from_the_small_model_without_waiting_for_it() {
    let project = Project::new().with_profile(Api::Anthropic, json!({ "smallModel": "tiny" }));
    let mut editor = project.open([title("\"Parser repair\"\n").gate("title")]);
    editor.prompt("fix the parser please");
    assert_eq!(editor.state().session.label, "fix the parser please");

    project.model.release("title");
    editor.wait_until(|state| state.session.label == "Parser repair");
    editor.prompt("and more");

    let asked = project.model.accepted(Kind::Title);
    assert_eq!(asked.iter().map(|request| &*request.model).collect::<Vec<_>>(), ["tiny"]);
    assert!(project.read(log_of(&project, &editor.id().0)).contains(r#""purpose":"title""#));
    assert_eq!(project.turn(&["more", "-r", "parser repair"], []), editor.id().0);
}

#[test]
fn scripts_and_named_sessions_ask_for_no_title_and_a_failed_one_leaves_the_first_prompt() {
    let project = Project::new();
    project.turn(&["scripted"], []);
    let mut editor = project.editor();
    editor.open("tine/new", json!({ "name": "mine" }));
    editor.prompt("named");
    assert!(project.model.accepted(Kind::Title).is_empty());

    project.model.script([http_error(400, "no").answering(Kind::Title).repeat()]);
    editor.new_session();
    editor.prompt("plain\nwords");
    project.model.wait_for(|request| request.kind == Kind::Title);
    assert_eq!(editor.items(ItemKind::Error), []);
    editor.quit();
    assert_eq!(all_labels(&project), ["plain words", "mine", "scripted"]);
}

#[test]
fn a_name_holds_behind_ten_megabytes() {
    let project = Project::new();
    let id = project.turn(&["start", "-n", "early"], []);
    let log = project.read(log_of(&project, &id));
    let mut last: Value = log.lines().last().unwrap().parse().unwrap();
    let mut grown = log;
    for number in 1..=100 {
        let parent = last["id"].clone();
        last = json!({ "id": format!("{number:016x}"), "parent": parent, "session": id, "n": 100 + number, "time": last["time"],
            "kind": "notice", "data": { "text": "x".repeat(100_000) } });
        grown += &format!("{last}\n");
    }
    project.write(log_of(&project, &id), grown);
    assert_eq!(project.turn(&["more", "-r", "early"], []), id);
}

#[test]
fn clear_starts_afresh_with_the_same_mode_and_names_the_one_left_behind() {
    let project = Project::new();
    let mut editor = project.open([]);
    editor.prompt("the old topic");
    editor.command("/mode acceptEdits");
    let old = editor.id();

    let fresh = editor.command("/clear old work").open.unwrap();

    assert_eq!((fresh.items.len(), fresh.session.name, fresh.session.mode), (0, None, Mode::AcceptEdits));
    editor.quit();
    let mut editor = project.editor();
    assert_eq!(editor.open("tine/resume", json!({ "latest": true })).session.id, fresh.session.id);
    editor.prompt("a new topic");
    assert!(!project.model.last_turn().contains("the old topic"));
    let menu = editor.command("/rewind").menu.unwrap();
    let back = menu.rows.iter().find(|row| row.command.starts_with("/resume")).unwrap();
    let previous = editor.command(&back.command).open.unwrap().session;
    assert_eq!((previous.id, previous.name.as_deref()), (old, Some("old work")));
}
