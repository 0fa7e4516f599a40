//! `AskUserQuestion`.

use super::*;

fn questions() -> Step {
    let options = |labels: [&str; 2]| labels.map(|label| json!({ "label": label, "description": "Why not" }));
    let questions = json!([
        { "question": "Which database?", "options": options(["SQLite", "Postgres"]) },
        { "question": "Which systems?", "options": options(["Linux", "macOS"]), "multiSelect": true },
    ]);
    use_tool("AskUserQuestion", json!({ "questions": questions }))
}

/// Answers, and waits until the question has been taken down.
fn answer(editor: &Editor, choice: &str, text: Option<&str>) -> protocol::Approval {
    let asked = editor.answer_with(choice, text);
    editor.wait_until(|state| state.approvals.iter().all(|approval| approval.id != asked.id));
    asked
}

#[test]
fn the_user_picks_one_then_several_and_types_another() {
    let project = Project::new();
    let mut editor = project.open([questions()]);
    editor.send("set it up");

    assert_eq!(answer(&editor, "2", None).title, "Which database? (1 of 2)");
    for choice in ["1", "2", "2"] {
        answer(&editor, choice, None);
    }
    answer(&editor, "other", Some("自由BSD"));
    assert_eq!(answer(&editor, "done", None).choices[0].label, "✓ Linux");
    editor.wait_idle();

    assert_eq!(
        project.model.last_turn().last_result(),
        "Which database?\nThe user's answer: Postgres\n\nWhich systems?\nThe user's answer: Linux; 自由BSD"
    );
}

#[test]
fn a_script_has_nobody_to_ask() {
    let project = Project::new();
    project.turn(&["set it up"], [questions(), use_tool("AskUserQuestion", json!({ "questions": [] }))]);

    let request = project.model.last_turn();
    assert!(request.results()[0].starts_with("Nobody is there"));
    assert!(request.results()[1].starts_with("Ask 1 to 8 questions"));
}
