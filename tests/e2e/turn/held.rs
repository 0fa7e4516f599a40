//! Queued prompts that wait for the user: after a stop, and during an edit.

use serde_json::json;
use tine_tests::protocol::{ItemKind, QueuedPrompt};
use tine_tests::*;

/// Starts a turn that the model holds at the gate `slow`, and queues `prompts` behind it.
fn queue(project: &Project, editor: &mut Editor, prompts: &[&str]) -> Vec<QueuedPrompt> {
    editor.send("start");
    project.model.wait_at("slow");
    for prompt in prompts {
        editor.send(prompt);
    }
    editor.catch_up().queue
}

#[test]
fn after_a_stop_a_queued_prompt_waits_until_the_user_sends_it() {
    for from_another_process in [false, true] {
        let project = Project::new();
        let mut editor = project.open([say("Never.").gate("slow")]);
        queue(&project, &mut editor, &["commit and push"]);
        let id = editor.id();
        let mut other = project.editor();
        other.resume(&id);

        let stopped = if from_another_process { other.cancel() } else { editor.cancel() };
        assert!(stopped.queue[0].held.is_some());
        editor.wait_idle();
        editor.prompt("!true");
        editor.quit();
        other.wait_idle();
        other.prompt("fix the test first");
        assert!(project.model.turns().iter().all(|request| !request.contains("commit and push")));

        other.act(&stopped.queue[0].actions, "send");
        assert!(other.wait_idle().queue.is_empty());
        assert!(project.model.last_turn().last_text().contains("commit and push"));
    }
}

#[test]
fn a_refusal_or_a_failure_holds_the_queue_too() {
    for refused in [true, false] {
        let project = Project::new();
        let step = if refused { bash("touch x") } else { http_error(401, "no such key") };
        let mut editor = project.open([step.gate("slow")]);
        queue(&project, &mut editor, &["commit and push", "and tag it"]);
        project.model.release("slow");
        if refused {
            editor.answer("deny");
        }
        assert_eq!(editor.wait_idle().queue.len(), 2);

        editor.prompt("/queue send");
        assert_eq!(editor.texts(ItemKind::Prompt), ["start", "commit and push", "and tag it"]);
    }
}

#[test]
fn a_prompt_is_held_while_it_is_edited_and_keeps_its_place() {
    for edited in [Some("use spaces"), None] {
        let project = Project::new();
        let mut editor = project.open([say("First.").gate("slow")]);
        let queued = queue(&project, &mut editor, &["use tabs", "then format"]);
        let ask = editor.act(&queued[0].actions, "edit").ask.unwrap();
        project.model.release("slow");
        assert_eq!(editor.wait_idle().queue.len(), 2);

        match edited {
            Some(text) => editor.command_with(&ask.command, text),
            None => editor.command(&ask.cancel.unwrap()),
        };

        editor.wait_idle();
        assert_eq!(editor.texts(ItemKind::Prompt), ["start", edited.unwrap_or("use tabs"), "then format"]);
        assert_eq!(project.model.turns().len(), 2);
    }
}

#[test]
fn the_end_of_an_edit_does_not_undo_a_stop() {
    let project = Project::new();
    let mut editor = project.open([say("Never.").gate("slow")]);
    let queued = queue(&project, &mut editor, &["push"]);
    let ask = editor.act(&queued[0].actions, "edit").ask.unwrap();
    editor.cancel();
    editor.command_with(&ask.command, "push to a branch");
    assert_eq!(editor.wait_idle().queue[0].text, "push to a branch");
    assert_eq!(editor.texts(ItemKind::Prompt), ["start"]);
}

#[test]
fn an_edit_that_a_client_never_ends_blocks_no_later_prompt() {
    let project = Project::new();
    let mut editor = project.open([say("First.").gate("slow")]);
    let queued = queue(&project, &mut editor, &["one"]);
    editor.act(&queued[0].actions, "edit");
    editor.send("two");
    project.model.release("slow");
    let left = editor.wait_idle().queue;
    editor.act(&left[0].actions, "send");
    editor.wait_idle();
    assert_eq!(editor.texts(ItemKind::Prompt), ["start", "two", "one"]);
}

#[test]
fn an_edited_prompt_takes_the_files_that_it_now_mentions_and_keeps_its_attachments() {
    let project = Project::with_files([("old.txt", "OLD BODY"), ("new.txt", "NEW BODY")]);
    let mut editor = project.open([say("First.").gate("slow")]);
    queue(&project, &mut editor, &[]);
    let attachments = json!([{ "type": "text", "label": "log", "text": "BY HAND" }]);
    editor.request("tine/prompt", editor.params(json!({ "text": "see @old.txt", "attachments": attachments })));
    let queued = editor.catch_up().queue;
    let ask = editor.act(&queued[0].actions, "edit").ask.unwrap();
    editor.command_with(&ask.command, "see @new.txt");
    project.model.release("slow");
    editor.wait_idle();

    let request = project.model.last_turn();
    assert!(request.contains("NEW BODY") && request.contains("BY HAND") && !request.contains("OLD BODY"));
}
