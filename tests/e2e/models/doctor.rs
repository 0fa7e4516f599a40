//! `tine doctor` says which step failed.

use tine_tests::*;

use super::{assert_says, closed_port};

fn fault(project: &Project) -> String {
    let output = project.tine(["doctor"]);
    assert_eq!(output.code, Some(1), "{}", output.stdout);
    output.stdout.lines().find(|line| line.starts_with("FAIL")).unwrap().to_owned()
}

#[test]
fn a_sound_set_up_passes_and_is_surveyed() {
    for api in Api::ALL {
        let project = Project::with_files([("CLAUDE.md", "Be kind.")]).with_api(api);
        project.write(project.home.join(".claude/settings.json"), r#"{"outputStyle": "terse"}"#);
        project.model.script([read("README.md"), read("README.md")]);

        let report = project.tine(["doctor"]).ok();

        let steps = ["Settings", "Store", "Profile", "Proxy", "URL", "Key", "Streaming", "Tool call", "Window"];
        steps.iter().for_each(|step| assert_says(&report, &[&format!("ok    {step}:")]));
        assert_says(&report, &["CLAUDE.md", "Not supported", "outputStyle"]);
        assert_says(&project.tine(["-p", "/doctor"]).ok(), &["No faults."]);
    }
}

#[test]
fn each_fault_is_pinned_on_its_step() {
    assert_says(&fault(&Project::with_files([(".tine/settings.json", "{")])), &["Settings", "settings.json"]);
    assert_says(&fault(&Project::new().without_key()), &["Profile", "tine login"]);
    let (_port, closed) = closed_port();
    assert_says(&fault(&Project::new().with_env("ANTHROPIC_BASE_URL", closed)), &["URL", "Cannot connect"]);
    assert_says(&fault(&Project::new()), &["Tool call", "--jinja"]);

    let project = Project::new().with_env("ANTHROPIC_API_KEY", "sk-mistyped");
    assert_says(&fault(&project), &["Key", "x-api-key", "ANTHROPIC_AUTH_TOKEN"]);
    project.model.take_refusals();

    let project = Project::new();
    project.model.script([raw_stream("{\"content\": []}").answering(Kind::Title)]);
    assert_says(&fault(&project), &["Request", "support streaming"]);

    let project = Project::with_files([("file", "")]);
    let blocked = project.path("file/tine");
    assert_says(&fault(&project.with_env("TINE_HOME", blocked)), &["Store", "Cannot write"]);
}
