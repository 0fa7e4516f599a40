//! The effort that is sent by default, and `--effort`.

use tine_tests::*;

fn sent(project: &Project) -> Value {
    let body = project.model.last_turn().json();
    let places = [&body["output_config"]["effort"], &body["reasoning"]["effort"], &body["reasoning_effort"]];
    places.into_iter().find(|effort| !effort.is_null()).cloned().unwrap_or_default()
}

#[test]
fn a_model_with_levels_gets_medium_or_the_next_above() {
    for (api, model, expected) in [
        (Api::Anthropic, "claude-opus-5-6", json!("medium")),
        (Api::Responses, "gpt-5.1", json!("medium")),
        (Api::Chat, "glm-5.3", json!("high")),
        (Api::Chat, "gpt-5.1", json!("medium")),
        (Api::Chat, "gpt-5.4", Value::Null),
        (Api::Chat, "not-in-the-catalog", Value::Null),
    ] {
        let project = Project::new().with_profile(api, json!({ "model": model }));
        project.turn(&["hello"], []);
        assert_eq!(sent(&project), expected, "{model}");
    }
}

#[test]
fn the_flag_goes_before_the_settings_and_stays_with_the_session() {
    let project = Project::new().with_profile(Api::Anthropic, json!({ "model": "claude-opus-5-6", "effort": "high" }));
    let id = project.turn(&["one", "--effort", "low"], []);
    assert_eq!(sent(&project), "low");

    project.turn(&["two", "-r", &id, "--effort", "max"], []);
    assert_eq!(sent(&project), "max");

    project.turn(&["three", "-r", &id], []);
    assert_eq!(sent(&project), "max");
    assert!(project.tine(["-p", "four", "--effort", "lots"]).fails(2).contains("xhigh"));
}
