//! The catalog of models, and `tine doctor --update-models`.

use tine_tests::*;

use super::assert_says;

/// A project whose mirrors of the two sources know one model, which the snapshot lacks.
fn with_mirrors(model: &str) -> Project {
    let project = Project::new().with_profile(Api::Responses, json!({ "model": model, "effort": "off" }));
    let nova = json!({
        "id": "gpt-9-nova", "tool_call": true, "reasoning": true, "limit": { "context": 777_000, "output": 55_000 },
        "reasoning_options": [{ "type": "effort", "values": ["medium", "high"] }],
    });
    let price = json!({ "id": "gpt-9-nova", "prices": { "input_mtok": 0, "output_mtok": 1_000_000 } });
    project.model.configure(|options| {
        options.pages.insert("/api.json".into(), json!({ "openai": { "models": { "gpt-9-nova": nova, "odd": 7 } } }));
        options.pages.insert("/prices".into(), json!([{ "id": "openai", "models": [price] }]));
    });
    let url = project.model.url().to_owned();
    project.with_env("TINE_MODELS_URL", format!("{url}/api.json")).with_env("TINE_PRICES_URL", format!("{url}/prices"))
}

fn window(project: &Project) -> String {
    project.tine(["-p", "/window"]).ok()
}

#[test]
fn an_update_brings_a_new_models_limits_levels_and_price() {
    let project = with_mirrors("gpt-9-nova");
    assert_says(&window(&project), &["a guess"]);

    assert_says(&project.tine(["doctor", "--update-models"]).ok(), &["1 model "]);

    assert_says(&window(&project), &["777000", "catalog"]);
    let result = project.tine(["-p", "hello", "--output-format", "json"]).json();
    let sent = project.model.last_turn();
    assert_eq!((sent.max_tokens, &sent.json()["reasoning"]["effort"]), (Some(55_000), &json!("medium")));
    assert_eq!(result["total_cost_usd"].as_f64(), Some(sent.usage.output as f64));
}

#[test]
fn a_failed_update_leaves_the_catalog_as_it_was() {
    for (page, content) in [("/api.json", None), ("/api.json", Some(json!([]))), ("/prices", Some(json!({})))] {
        let project = with_mirrors("gpt-9-nova");
        project.tine(["doctor", "--update-models"]).ok();
        project.model.configure(|options| {
            options.pages.remove(page);
            options.pages.extend(content.map(|content| (page.to_owned(), content)));
        });

        assert_says(&project.tine(["doctor", "--update-models"]).fails(1), &["was not changed"]);

        assert_says(&window(&project), &["777000"]);
    }
}

#[test]
fn the_snapshot_stands_behind_a_download_that_is_short_older_or_damaged() {
    let project = with_mirrors("gpt-6.1-sol");
    project.tine(["doctor", "--update-models"]).ok();
    assert_says(&window(&project), &["922000"]);

    let older = "{\"made\":\"2020-01-01\"}\n{\"id\":\"gpt-6-1-sol\",\"window\":5000,\"maxOutput\":100}\n";
    for content in [older, "\0\0garbage"] {
        project.write(project.tine_home.join("models.jsonl"), content);
        assert_says(&window(&project), &["922000"]);
    }
}
