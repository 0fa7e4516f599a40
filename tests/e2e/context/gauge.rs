//! The gauge, the breakdown, `/status` and `/cost`.

use serde_json::json;
use tine_tests::protocol::{ContextReport, ItemKind, Level, Mark};
use tine_tests::*;

use super::{output, text, with_window};

#[test]
fn gauge_breakdown_and_command_line_share_the_providers_number() {
    for api in Api::ALL {
        let project = with_window(api, 32_000);
        project.write("CLAUDE.md", text("rules", 700));
        project.write("big.txt", text("big", 4_000));
        let mut editor = project.open([say("Hi."), read("big.txt"), output(&project, "small", 500), say("Read.")]);
        editor.prompt("hello");
        editor.prompt("read it");
        let (report, last, requests) = (editor.context(), project.model.last_turn(), project.model.turns().len());

        assert!(last.usage.cache_read > 0);
        assert_eq!(report.total_tokens, last.usage.input + last.usage.output);
        assert_eq!(editor.state().gauge.total_tokens, report.total_tokens);
        assert_eq!(report.categories.iter().map(|category| category.tokens).sum::<u64>(), report.total_tokens);
        assert_eq!(report.total_tokens + report.buffer.tokens + report.free.tokens, 32_000);
        let largest = |id: &str| &report.categories.iter().find(|category| category.id == id).unwrap().items[0].label;
        assert_eq!((&**largest("messages"), &**largest("memoryFiles")), ("Read big.txt", "CLAUDE.md"));
        let printed: ContextReport =
            serde_json::from_value(project.tine(["context", &editor.id().0, "--json"]).json()).unwrap();
        assert_eq!(printed, report);
        assert_eq!(project.model.turns().len(), requests);
    }
}

#[test]
fn a_large_result_counts_before_the_provider_has_seen_it() {
    let project = with_window(Api::Anthropic, 200_000);
    let steps = [output(&project, "one", 6_000), output(&project, "two", 6_000), say("Done.").gate("held")];
    let mut editor = project.open(steps);
    editor.send("go");
    project.model.wait_at("held");
    let estimated = editor.context().total_tokens as f64;
    project.model.release("held");
    editor.wait_idle();
    assert!((estimated / project.model.last_turn().usage.input as f64 - 1.0).abs() < 0.05, "{estimated}");
}

#[test]
fn an_empty_session_already_counts_what_its_first_request_will_carry() {
    let project = Project::with_files([("CLAUDE.md", text("rules", 2_000))]);
    let editor = project.open([]);
    let report = editor.context();
    assert!(report.total_tokens > 2_500 && report.total_tokens == editor.state().gauge.total_tokens);
}

#[test]
fn a_configured_window_is_used_and_a_guessed_one_is_labelled() {
    let large = with_window(Api::Chat, 1_000_000).open([]).context();
    assert!(large.window_tokens == 1_000_000 && !large.headline.contains("guess"));
    assert!(Project::new().open([]).context().headline.contains("guess"));
}

#[test]
fn the_gauge_warns_from_60_percent_and_prices_the_next_request() {
    let project = Project::new().with_env("ANTHROPIC_MODEL", "claude-opus-5-5");
    let mut editor = project.open([say("A.").input_tokens(590_000), say("B.").input_tokens(610_000)]);
    editor.prompt("one");
    assert_eq!(editor.state().gauge.level, Level::Ok);
    editor.prompt("two");
    let gauge = editor.state().gauge;
    assert_eq!((gauge.level, &*gauge.label), (Level::Warning, "61% · 610k · next $0.12"));
}

#[test]
fn cost_adds_up_across_resumes_and_an_unknown_price_is_not_zero() {
    let priced = Project::new().with_profile(
        Api::Chat,
        json!({ "price": { "input": 1000, "output": 1000, "cacheRead": 1000, "cacheWrite": 1000 } }),
    );
    let id = priced.turn(&["one"], [say(text("long", 2_000))]);
    for prompt in ["two", "/btw why?", "/compact"] {
        priced.tine(["-p", prompt, "-r", &id]).ok();
    }
    let tokens: u64 = priced.model.requests().iter().map(|request| request.usage.input + request.usage.output).sum();
    let cost = priced.tine(["-p", "/cost", "-r", &id]).ok();
    assert!(
        cost.contains(&format!("${:.2}.", tokens as f64 / 1e3)) && cost.contains("estimate at list prices"),
        "{cost}"
    );

    let unpriced = Project::new();
    let id = unpriced.turn(&["one"], [bash("ls"), say("Listed.")]);
    assert!(unpriced.tine(["-p", "/cost", "-r", &id]).ok().contains("unknown"));
    assert!(unpriced.tine(["-p", "two", "-r", &id, "--output-format", "json"]).json()["total_cost_usd"].is_null());
    let status = unpriced.tine(["-p", "/status", "-r", &id]).ok();
    assert!(
        [&id, unpriced.model.url(), "Mode: default", "Tool calls: 1"].iter().all(|fact| status.contains(fact)),
        "{status}"
    );
}

#[test]
fn a_dropped_item_is_not_sent_until_it_is_restored() {
    let project = with_window(Api::Anthropic, 200_000);
    let mut editor = project.open([think("Hm.").and(output(&project, "BULKY", 5_000)), think("So.").say("Seen.")]);
    editor.prompt("look");
    let before = editor.state().gauge.total_tokens;

    editor.act(&editor.last(ItemKind::Tool).actions, "drop");
    assert!(editor.catch_up().gauge.total_tokens < before - 4_000);
    assert_eq!(editor.last(ItemKind::Tool).marks, [Mark::Dropped]);
    editor.prompt("next");
    assert!(!project.model.last_turn().contains("BULKY"));

    editor.act(&editor.last(ItemKind::Tool).actions, "drop");
    editor.prompt("and next");
    assert!(project.model.last_turn().contains("BULKY"));
}

#[test]
fn a_large_cold_session_offers_to_start_from_a_summary() {
    let project = Project::new().with_env("ANTHROPIC_MODEL", "claude-opus-5-5");
    let id = project.turn(&["one"], [say("A.").input_tokens(400_000)]);
    assert!(project.editor().resume(&id).actions.iter().all(|action| action.id != "compact"));

    let log = project.logs().remove(0);
    let aged = project
        .read(&log)
        .lines()
        .map(|line| {
            let mut entry: serde_json::Value = serde_json::from_str(line).unwrap();
            entry.get_mut("time").into_iter().for_each(|time| *time = (time.as_i64().unwrap() - 3_700_000).into());
            format!("{entry}\n")
        })
        .collect::<String>();
    project.write(&log, aged);
    let snapshot = project.editor().resume(&id);
    assert!(
        snapshot.notice.unwrap().contains("400k tokens with every request; $2.00 for the first, then $0.0800 each")
    );
    assert!(snapshot.actions.iter().any(|action| action.command == "/compact"));
}

#[test]
fn changes_made_while_a_request_is_under_way_do_not_spoil_its_thinking() {
    for command in ["pin", "drop"] {
        let project = Project::new();
        let mut editor =
            project.open([say(text("OLD", 2_000)), say("Fine."), think("Hm.").and(bash("ls")).gate("held")]);
        editor.prompt("one");
        editor.prompt("two");
        editor.command("/compact");
        editor.send("three");
        project.model.wait_at("held");
        editor.act(&editor.items(ItemKind::Answer)[0].actions, command);
        editor.act(&editor.items(ItemKind::Answer)[1].actions, command);
        project.model.release("held");
        editor.wait_idle();

        let request = project.model.last_turn();
        assert_eq!((request.contains("OLD"), request.contains("Fine.")), (command == "pin", command == "pin"));
        assert_eq!(project.model.take_refusals(), Vec::<String>::new());
    }
}
