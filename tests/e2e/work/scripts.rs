//! `--json-schema`, `--max-turns` and `--max-budget-usd`.

use super::*;

const SCHEMA: &str = r##"{
    "$schema": "http://json-schema.org/draft-07/schema#",
    "type": "object",
    "properties": { "count": { "$ref": "#/definitions/whole" } },
    "required": ["count"],
    "definitions": { "whole": { "type": "integer" } }
}"##;

#[test]
fn a_structured_answer_is_asked_for_again_until_it_fits() {
    let project = Project::new();
    let hand_in = |count: Value| call("StructuredOutput", json!({ "count": count }));
    project.model.script([say("Three."), hand_in("three".into()), hand_in(3.into())]);

    let result = project.tine(["-p", "count", "--json-schema", SCHEMA, "--output-format", "json"]).json();

    assert_eq!(result["structured_output"], json!({ "count": 3 }));
    let request = project.model.last_turn();
    assert!(request.results()[0].contains("want integer") && request.tool_names().contains(&"StructuredOutput"));
}

#[test]
fn a_schema_may_ask_for_a_list() {
    let project = Project::new();
    let arguments = ["-p", "list", "--bare", "--max-turns", "1", "--json-schema", r#"{"type":"array"}"#];
    project.model.script([call("StructuredOutput", json!({ "value": [1, 2] })), say("[3]")]);

    assert_eq!(project.tine(arguments).ok(), "[1,2]\n");
    assert_eq!(project.tine(arguments).ok(), "[3]\n");
}

#[test]
fn a_broken_schema_or_a_model_that_cannot_fit_it_is_an_error() {
    let project = Project::new();
    assert!(
        project.tine(["-p", "count", "--json-schema", r#"{"type":7}"#]).fails(1).contains("not a valid JSON Schema")
    );
    assert!(project.model.requests().is_empty());

    project.model.script([say("No."), call("StructuredOutput", json!({})).repeat()]);
    assert!(project.tine(["-p", "count", "--json-schema", SCHEMA]).fails(1).contains("in 5 tries"));
    assert_eq!(project.model.turns().len(), 5);
}

#[test]
fn a_turn_stops_at_its_limit_of_requests_or_dollars() {
    for (flag, value, subtype) in
        [("--max-turns", "3", "error_max_turns"), ("--max-budget-usd", "2.5", "error_max_budget_usd")]
    {
        let project = priced();
        project.model.script([bash("true").input_tokens(1_000).repeat()]);

        let output = project.tine(["-p", "go", flag, value, "--output-format", "json"]);

        let result: Value = output.stdout.parse().unwrap();
        assert_eq!((&result["subtype"], &result["num_turns"]), (&json!(subtype), &json!(3)));
        output.fails(1);
    }
}

#[test]
fn a_subagent_keeps_to_the_budget() {
    let project = priced();
    project.model.script(
        [agent("SUBTASK", json!({})), bash("true").within("SUBTASK").repeat()].map(|step| step.input_tokens(1_000)),
    );

    assert!(project.tine(["-p", "go", "--max-budget-usd", "2.5"]).fails(1).contains("--max-budget-usd"));
    assert_eq!(project.model.turns().len(), 3);
}

#[test]
fn a_budget_needs_a_price() {
    let project = Project::new();
    assert!(project.tine(["-p", "go", "--max-budget-usd", "1"]).fails(1).contains("Set `price`"));
    assert!(project.model.turns().is_empty());
}
