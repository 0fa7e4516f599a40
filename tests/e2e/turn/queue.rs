//! What happens while a turn runs: parallel reads, queued prompts, the todo list and the user's own commands.

use serde_json::json;
use tine_tests::protocol::{ItemKind, TodoStatus};
use tine_tests::*;

#[test]
fn a_prompt_typed_during_a_turn_can_be_edited_and_arrives_at_the_next_tool_boundary() {
    let project = Project::new();
    let mut editor = project.open([bash("ls").gate("slow"), say("Done.")]);
    editor.send("start");
    project.model.wait_at("slow");
    editor.send("use tabs");
    editor.send("never mind this");
    let queue = editor.wait_until(|state| state.queue.len() == 2).queue;

    let ask = editor.act(&queue[0].actions, "edit").ask.unwrap();
    assert_eq!(ask.field.value, "use tabs");
    editor.command_with(&ask.command, "use spaces");
    editor.act(&queue[1].actions, "remove");
    project.model.release("slow");

    assert!(editor.wait_idle().queue.is_empty());
    assert_eq!(editor.texts(ItemKind::Prompt), ["start", "use spaces"]);
    assert_eq!(project.model.turns().len(), 2);
    assert!(project.model.last_turn().last_text().contains("use spaces"));
}

#[test]
fn a_queued_prompt_starts_the_next_turn_and_survives_a_crash() {
    let project = Project::new();
    let mut editor = project.open([say("First.").gate("slow"), say("Never.").gate("never")]);
    editor.send("one");
    project.model.wait_at("slow");
    editor.send("two");
    project.model.release("slow");
    project.model.wait_at("never");
    editor.send("three");
    let id = editor.id();
    editor.kill();

    let mut editor = project.editor();
    assert_eq!(editor.resume(id).queue[0].text, "three");
    editor.prompt("four");
    assert_eq!(editor.texts(ItemKind::Prompt), ["one", "two", "three", "four"]);
}

#[test]
fn reads_run_side_by_side_and_writes_in_order() {
    let project = Project::with_files([("a", "")]).allow_all();
    let mut editor = project.open([bash("tail -f a").and(bash("tail -f ./a"))]);
    project.write("a", "both are running\n");
    editor.send("watch");
    editor.wait_until(|state| state.items.iter().filter(|item| item.text.contains("both are running")).count() == 2);
    editor.cancel();

    let five = write("b", "1").and(read("b")).and(edit("b", "1", "2")).and(bash("cat b")).and(read("missing"));
    project.model.script([five, say("Done.")]);
    editor.prompt("go");
    let id = editor.id();
    editor.quit();
    project.turn(&["again", "-r", &id.0], []);
    let request = project.model.last_turn();
    assert_eq!((request.results()[3].trim(), request.results()[5].trim()), ("1\t1", "2"));
    project.model.assert_extends();
}

#[test]
fn the_todo_list_is_shown_and_comes_back() {
    let project = Project::new();
    let todos = json!({ "todos": [{ "content": "Parse", "status": "completed", "activeForm": "Parsing" }, { "content": "Print", "status": "pending" }] });
    let id = project.turn(&["plan"], [call("TodoWrite", todos), say("Planned.")]);
    let todos = project.editor().resume(id).todos;
    assert_eq!(todos.iter().map(|todo| todo.status).collect::<Vec<_>>(), [TodoStatus::Completed, TodoStatus::Pending]);
}

#[test]
fn the_users_own_command_is_shown_to_both_and_starts_no_turn() {
    let project = Project::new();
    let mut editor = project.open([]);
    editor.prompt("!echo '```' $((6 * 7))");
    assert_eq!(editor.last(ItemKind::Notice).text, "````console\n$ echo '```' $((6 * 7))\n``` 42\n````");
    assert!(project.model.turns().is_empty());
    editor.prompt("what did it say?");
    assert!(project.model.last_turn().contains("``` 42"));
}

#[test]
fn long_output_is_cut_in_the_pane_and_whole_on_request() {
    let project = Project::new().allow_all();
    let mut editor = project.open([bash("seq 2000"), say("Done.")]);
    editor.prompt("count");
    let item = editor.last(ItemKind::Tool);
    assert!(
        item.text.starts_with("1\n") && !item.text.contains("\n1000\n") && item.text.trim_end().ends_with("2000"),
        "{}",
        item.text
    );
    assert!(editor.act(&item.actions, "output").documents.unwrap()[0].text.contains("999\n1000\n"));
}

#[test]
fn older_items_come_in_pages_that_join_up() {
    let project = Project::new();
    let mut editor = project.open((0..150).map(|n| bash(format!("echo {n}")).and(bash("pwd"))).chain([say("Done.")]));
    editor.prompt("go");
    let (live, id) = (editor.state().items, editor.id());
    let mut other = project.editor();
    let snapshot = other.resume(id);
    let (mut items, mut older) = (snapshot.items, snapshot.older);
    assert!(items.len() < 100);
    while let Some(cursor) = older {
        let page: protocol::ItemPage = other.request_as("tine/items", other.params(json!({ "cursor": cursor })));
        (items, older) = ([page.items, items].concat(), page.older);
    }
    assert_eq!(items, live);
}
