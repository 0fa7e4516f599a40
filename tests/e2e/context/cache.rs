//! Paying less for the context: clearing old output early, the cache's lifetime, and who shares the cache.

use tine_tests::protocol::{ItemKind, Mark};
use tine_tests::*;

use super::{output, text};

/// A token costs a tenth of a cent, so that a miss shows in whole cents.
fn claude() -> Project {
    let price = json!({ "input": 1000, "output": 0, "cacheRead": 100, "cacheWrite": 1250 });
    Project::new().allow_all().with_profile(Api::Anthropic, json!({ "model": "claude-opus-5-6", "price": price }))
}

/// Moves all that has happened into the past. The times keep their length, so no offset changes.
fn pause(project: &Project, minutes: i64) {
    let earlier = |line: &str| match line.parse::<Value>().unwrap()["time"].as_i64() {
        Some(time) => line.replacen(&format!("\"time\":{time}"), &format!("\"time\":{}", time - minutes * 60_000), 1),
        None => line.to_owned(),
    };
    let log = project.logs().remove(0);
    project.write(&log, project.read(&log).split_inclusive('\n').map(earlier).collect::<String>());
}

/// A turn whose command fails with long output, and one whose command succeeds.
fn two_turns(project: &Project) -> String {
    project.write("old", format!("{}LAST LINE\n", text("OLD-START", 4_000)));
    let id = project.turn(&["one"], [think("Hm.").and(bash("cat old; exit 3")), say("It fails.")]);
    project.turn(&["two", "-r", &id], [think("So.").and(output(project, "NEW-START", 1_500)), say("It works.")]);
    id
}

fn asks_for_an_hour(project: &Project) -> bool {
    project.model.last_turn().raw.contains(r#""ttl":"1h""#)
}

#[test]
fn old_output_is_cleared_once_the_cache_has_expired() {
    let project = claude();
    let id = two_turns(&project);
    pause(&project, 6);

    let mut editor = project.editor();
    editor.resume(&id);
    editor.prompt("three");

    let request = project.model.last_turn();
    assert!(!request.contains("OLD-START") && request.contains("NEW-START"));
    assert!(request.results()[0].ends_with("LAST LINE\nExit code 3"), "{}", request.results()[0]);
    assert!(editor.texts(ItemKind::Notice).iter().any(|notice| notice.contains("cache had expired")));
    let old = editor.items(ItemKind::Tool).remove(0);
    assert_eq!(old.marks, [Mark::Stubbed]);

    editor.act(&old.actions, "pin");
    editor.prompt("four");
    assert!(project.model.last_turn().contains("OLD-START"));
}

#[test]
fn nothing_is_cleared_after_a_short_pause_or_with_automatic_compaction_off() {
    for (minutes, is_enabled) in [(4, true), (90, false)] {
        let project = claude();
        project.merge_settings(json!({ "autoCompactEnabled": is_enabled }));
        let id = two_turns(&project);
        pause(&project, minutes);

        project.turn(&["three", "-r", &id], []);

        project.model.assert_extends();
    }
}

#[test]
fn a_warm_cache_is_broken_once_old_output_has_cost_as_much_but_never_within_a_turn() {
    let project = claude();
    let id = two_turns(&project);
    project.turn(&["three", "-r", &id], (0..15).map(|n| bash(format!("echo {n}"))));
    project.model.assert_extends();

    project.turn(&["four", "-r", &id], []);

    assert!(!project.model.last_turn().contains("OLD-START"));
    assert!(project.tine(["-p", "/cost", "-r", &id]).ok().contains("Prompt 4: old output was cleared"));
}

#[test]
fn the_lifetime_follows_the_pauses() {
    for (minutes, expected) in [(2, false), (10, true), (600, false)] {
        let project = claude();
        let id = project.turn(&["one"], []);
        assert!(!asks_for_an_hour(&project));
        pause(&project, minutes);

        for prompt in ["two", "three", "/btw why?"] {
            project.tine(["-p", prompt, "-r", &id]).ok();
            assert_eq!(asks_for_an_hour(&project), expected, "{prompt} after {minutes} minutes");
        }
    }
}

#[test]
fn what_is_cached_for_an_hour_outlasts_a_pause_and_costs_twice_the_input() {
    let project = claude();
    let id = project.turn(&["zero"], []);
    pause(&project, 10);
    let result = project.tine(["-p", &text("long", 1_000), "-r", &id, "--output-format", "json"]).json();
    let usage = project.model.last_turn().usage;
    let expected = (0.1 * usage.cache_read as f64 + 2.0 * usage.cache_write as f64) / 1e3;
    assert!((result["total_cost_usd"].as_f64().unwrap() - expected).abs() < 1e-6, "{result}");

    project.turn(&["one", "-r", &id], [output(&project, "OLD", 3_000)]);
    project.turn(&["two", "-r", &id], [output(&project, "NEW", 3_000)]);
    pause(&project, 30);
    project.turn(&["three", "-r", &id], []);
    project.model.assert_extends();
}

#[test]
fn a_gateway_that_refuses_the_hour_still_gets_marks() {
    let project = claude();
    let id = project.turn(&["one"], []);
    pause(&project, 10);
    let refusal = http_error(400, "system.0.cache_control.ttl: Extra inputs are not permitted");
    project.model.respond(move |request| request.raw.contains(r#""ttl""#).then(|| refusal.clone()));

    project.turn(&["two", "-r", &id], []);

    assert!(!asks_for_an_hour(&project) && project.model.last_turn().usage.cache_read > 0);
}

#[test]
fn a_branch_a_side_question_a_subagent_and_a_summary_read_the_cache() {
    let project = claude();
    let id = project.turn(&["one"], [say(text("ANSWER", 3_000))]);
    project.turn(&["two", "-r", &id], []);
    let parent = project.model.last_turn();

    project.turn(&["elsewhere", "-r", &id, "--fork-session"], []);
    assert_eq!(project.model.last_turn().usage.cache_read, parent.usage.input);

    project.tine(["-p", "/btw why?", "-r", &id]).ok();
    assert_eq!(project.model.last_turn().usage.cache_read, parent.usage.input);

    project.turn(&["three", "-r", &id], [call("Agent", json!({ "description": "A part", "prompt": "SUBTASK" }))]);
    let subagent = project.model.turns().into_iter().find(|request| request.last_text().ends_with("SUBTASK")).unwrap();
    assert!(subagent.system == parent.system && subagent.usage.cache_read > 0);
    assert!(subagent.contains("You work for another agent"));

    project.tine(["-p", "/compact", "-r", &id]).ok();
    let usage = project.model.summaries().remove(0).usage;
    assert_eq!((usage.cache_read, usage.cache_write), (project.model.last_turn().usage.input, 0));
}

#[test]
fn a_summary_after_a_long_pause_caches_no_message() {
    let project = claude();
    let id = two_turns(&project);
    pause(&project, 6);

    project.tine(["-p", "/compact", "-r", &id]).ok();

    assert!(!project.model.summaries().remove(0).json()["messages"].to_string().contains("cache_control"));
}

#[test]
fn cost_names_each_miss_with_its_cause_and_price() {
    let project = claude();
    let id = two_turns(&project);
    assert!(!project.tine(["-p", "/cost", "-r", &id]).ok().contains("Cache misses"));
    let cached = project.model.last_turn().usage.input;

    project.turn(&["three", "-r", &id, "--append-system-prompt", "Be kind."], []);
    let missed = project.model.last_turn().usage;
    let extra = (cached.min(missed.input) - missed.cache_read) as f64 * 1.15 / 1e3;
    pause(&project, 20);
    project.turn(&["four", "-r", &id, "--append-system-prompt", "Be kind."], []);

    let cost = project.tine(["-p", "/cost", "-r", &id]).ok();
    let line = cost.lines().find(|line| line.contains("Prompt 3: the system prompt or the tools changed")).unwrap();
    let shown: f64 = line.rsplit('$').next().unwrap().trim_end_matches('.').parse().unwrap();
    assert!((shown - extra).abs() < 0.01, "{cost}");
    assert!(cost.contains("Prompt 4: the cache expired in a pause of 20 minutes"), "{cost}");
}

#[test]
fn cost_names_the_misses_of_side_questions_summaries_and_subagents() {
    let project = claude();
    let id = two_turns(&project);
    let subagent = call("Agent", json!({ "description": "A part", "prompt": "SUBTASK" }));
    // Most of what these two requests are said to hold is never read from the cache.
    project.turn(&["three", "-r", &id], [subagent, bash("true").input_tokens(9_000), say("Done.").input_tokens(9_000)]);
    project.tine(["-p", "/btw why?", "-r", &id, "--model", "claude-opus-5-5"]).ok();
    project.tine(["-p", "/compact --up-to 3", "-r", &id]).ok();

    let cost = project.tine(["-p", "/cost", "-r", &id]).ok();

    for miss in ["Side question after prompt 3: the model changed", "Summary after prompt 3", "Subagent `A part`"] {
        assert!(cost.contains(miss), "{cost}");
    }
}
