//! `/loop` and the `Cron` tools.

use super::*;

/// Makes a time of every schedule long past, with no client open. The log keeps its length, so its offsets hold.
fn backdate(project: &Project, field: &str) {
    let (log, key) = (&project.logs()[0], format!("\"{field}\":"));
    let text = project.read(log);
    let mut parts = text.split(&key);
    let head = parts.next().unwrap().to_owned();
    project.write(log, parts.fold(head, |text, part| format!("{text}{key}1000000000000{}", &part[13..])));
}

#[test]
fn a_loop_repeats_until_it_is_cancelled() {
    let project = Project::new();
    let mut editor = project.open([say("One."), say("Two."), say("Three.")]);
    editor.send("/loop 1s check the build");
    editor.wait_until(|state| state.items.iter().any(|item| item.text == "Three."));
    assert_eq!(editor.texts(ItemKind::Prompt)[..3], ["check the build"; 3]);

    let listed = editor.command("/loop");
    assert_eq!(editor.pick(&listed, "check the build").text.unwrap(), "Cancelled 1 scheduled prompt.");
    assert!(editor.command("/loop").menu.is_none());
}

#[test]
fn a_schedule_returns_on_resume_and_fires_once_among_three_clients() {
    let project = Project::new();
    let id = project.turn(&["/loop 1h check the build"], []);
    backdate(&project, "due");
    project.model.script([say("Fired.")]);

    let editors = [(); 3].map(|()| project.editor());
    let asked = editors.each_ref().map(|editor| editor.start("tine/resume", json!({ "sessionId": id })));
    for (mut editor, pending) in editors.into_iter().zip(asked).collect::<Vec<_>>() {
        editor.finish(pending).unwrap();
        editor.resume(&id);
        wait_for_answer(&editor, "Fired.");
        editor.quit();
    }

    assert_eq!(project.model.turns().len(), 2);
    assert!(project.tine(["-p", "/loop", "-r", &id]).ok().contains("every 1h"));
    assert_eq!(project.tine(["-p", "/loop", "-r", &id, "--fork-session"]).ok(), "Nothing is scheduled.\n");
}

#[test]
fn a_schedule_expires_without_firing() {
    let project = Project::new();
    let id = project.turn(&["/loop 1h check the build"], []);
    backdate(&project, "due");
    backdate(&project, "expires");

    let mut editor = project.editor();
    editor.resume(&id);

    editor.wait_until(|state| state.items.iter().any(|item| item.text.contains("has expired")));
    assert_eq!(project.model.turns().len(), 1);
}

#[test]
fn a_prompt_that_the_model_scheduled_is_never_run_as_a_command() {
    let project = Project::new();
    let once = json!({ "cron": "* * * * *", "prompt": "!touch escaped", "recurring": false });
    let id = project.turn(&["remind me"], [use_tool("CronCreate", once)]);
    backdate(&project, "due");
    project.model.script([say("Fired.").when("is due:\n!touch escaped")]);

    let mut editor = project.editor();
    editor.resume(&id);

    wait_for_answer(&editor, "Fired.");
    assert!(!project.has("escaped") && editor.command("/loop").menu.is_none());
}

#[test]
fn the_model_lists_and_deletes_schedules_and_hears_what_is_wrong() {
    let project = Project::new();
    let create = |cron| use_tool("CronCreate", json!({ "cron": cron, "prompt": "look" }));
    project.model.respond(|request| {
        let (id, _) = request.results().last()?.split_once(": at 0 9 * * *")?;
        (id.len() == 8).then(|| use_tool("CronDelete", json!({ "id": id })))
    });
    let steps = [create("soon").and(create("0 0 30 2 *")).and(create("0 9 * * *")), use_tool("CronList", json!({}))];
    project.turn(&["each morning"], steps);

    let request = project.model.last_turn();
    assert!(request.results()[..2].iter().all(|result| result.contains("names no time")), "{:?}", request.results());
    assert!(request.results()[3].contains("at 09:00"));
    assert_eq!(request.last_result(), "Cancelled 1 scheduled prompt.");
}

#[test]
fn a_loop_that_makes_no_sense_is_refused() {
    let project = Project::new();
    for (typed, cause) in [
        ("0s look", "a second or more"),
        ("5m", "INTERVAL PROMPT"),
        ("8d look", "seven days"),
        ("5m /help", "own commands"),
    ] {
        assert!(project.tine(["-p", &format!("/loop {typed}")]).fails(2).contains(cause), "{typed}");
    }
    assert!(project.model.requests().is_empty());
}
