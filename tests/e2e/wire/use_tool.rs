//! Arguments reach a tool through `UseTool`, in whichever form the model can write them.

use tine_tests::protocol::ItemKind;
use tine_tests::*;

use super::assert_has;

fn read_through(input: Value) -> Step {
    call("UseTool", json!({ "name": "Read", "input": input }))
}

#[test]
fn arguments_arrive_as_a_string_or_as_an_object() {
    for api in Api::ALL {
        let project = Project::with_files([("a.txt", "alpha"), ("b.txt", "beta")]).with_api(api);
        let steps = [read_through(json!(r#"{"file_path":"a.txt"}"#)), read_through(json!({ "file_path": "b.txt" }))];
        let mut editor = project.open(steps);

        editor.prompt("read both");

        let request = project.model.last_turn();
        assert_has(request.results()[0], "alpha");
        assert_has(request.results()[1], "beta");
        assert_has(editor.items(ItemKind::Tool)[0].title.as_deref().unwrap(), "a.txt");
        assert!(request.contains(r#""input":"{\"file_path\":\"a.txt\"}""#), "the call goes back as it came");
        project.model.assert_extends();
        // A decoder that obeys the schema can write nothing in an object that has no properties.
        assert!(!request.tools.iter().any(|tool| tool.definition.contains(r#"{"type":"object"}"#)));
    }
}

#[test]
fn a_blank_input_asks_for_the_definition_and_a_broken_one_is_an_error() {
    let project = Project::new();
    let inputs = [json!(""), json!(null), json!("{\"file_path\":"), json!(["a.txt"])];

    project.turn(&["go"], inputs.map(read_through));

    let request = project.model.last_turn();
    let expected = [r#"{"name":"Read""#, r#"{"name":"Read""#, "not valid JSON", "not a JSON object"];
    assert_eq!(request.results().len(), expected.len());
    for (result, part) in request.results().iter().zip(expected) {
        assert_has(result, part);
        assert_has(result, "file_path");
    }
}

#[test]
fn rules_see_the_arguments_within_the_string() {
    let settings = json!({ "permissions": { "deny": ["Read(secret.txt)"] } });
    let project = Project::with_files([("secret.txt", "hunter2")]).with_settings(settings);

    project.turn(&["go"], [read_through(json!(r#"{"file_path":"secret.txt"}"#))]);

    assert_has(project.model.last_turn().last_result(), "Read(secret.txt)");
    assert!(!project.model.last_turn().contains("hunter2"));
}
