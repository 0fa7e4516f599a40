//! `/btw`.

use tine_tests::protocol::{Aside, ItemKind, Status};
use tine_tests::*;

fn ask(editor: &mut Editor, question: &str) -> Aside {
    let id = editor.send(&format!("/btw {question}")).aside.unwrap().id;
    editor
        .wait_for_update(|update| update.aside.as_ref().is_some_and(|aside| aside.id == id && aside.done))
        .aside
        .unwrap()
}

#[test]
fn a_side_question_runs_beside_a_turn_and_leaves_no_trace() {
    for api in Api::ALL {
        let project = Project::new().with_api(api);
        let mut editor =
            project.open([think("Hm.").and(bash("touch made")), say("Because.").when("WHY"), say("Done.")]);
        editor.send("work");
        editor.approval();
        let before = project.model.last_turn();

        assert_eq!(ask(&mut editor, "WHY").answer, "Because.");

        project.model.last_turn().assert_extends(&before);
        assert_eq!(editor.state().status, Status::Waiting);
        editor.answer("once");
        editor.wait_idle();
        assert!(!project.model.last_turn().contains("WHY") && !project.read(project.logs().remove(0)).contains("WHY"));
    }
}

#[test]
fn its_calls_are_refused_and_one_step_makes_it_a_branch_where_tools_work() {
    let project = Project::new().allow_all();
    let mut editor = project.open([say("Hi."), bash("touch aside"), bash("touch branch"), say("Made.")]);
    editor.prompt("hello");
    let parent = editor.id();

    let aside = ask(&mut editor, "what is on disk?");
    assert!(aside.answer.contains("cannot use tools") && !project.has("aside"));

    editor.act(&aside.actions, "branch");
    editor.prompt("then look");
    assert!(editor.id() != parent && project.has("branch"));
    assert_eq!(editor.texts(ItemKind::Prompt), ["hello", "what is on disk?", "then look"]);
}

#[test]
fn a_stopped_side_question_ends_and_cannot_become_a_branch() {
    let project = Project::new();
    let mut editor = project.open([say("Hi."), say("Never said.").gate("never")]);
    editor.prompt("hello");
    editor.send("/btw why?");
    project.model.wait_at("never");

    editor.cancel();

    let ended = editor.wait_for_update(|update| update.aside.as_ref().is_some_and(|aside| aside.done));
    assert!(ended.aside.unwrap().actions.is_empty());
    assert!(editor.try_command("/btw-branch", None).unwrap_err().message.contains("no side question"));
}
