//! Attempts while they run.

use tine_tests::protocol::{ChoiceId, ItemState};

use super::*;

/// A dollar for a thousand tokens of input.
fn priced() -> Project {
    project().with_profile(Api::Anthropic, json!({ "price": { "input": 1000, "output": 0 } }))
}

#[test]
fn attempts_run_at_once_and_one_view_follows_them() {
    let project = project();
    let mut editor = project.open([say("Ready.")]);
    editor.prompt("first");
    let [left, left_ends, right, right_ends] = both_ways();
    project.model.script([left, left_ends.gate("left"), right, right_ends.gate("right")]);

    editor.send(TRY);

    ["left", "right"].iter().for_each(|gate| project.model.wait_at(gate));
    let shows = |part: &str| editor.wait_until(|state| state.items.last().is_some_and(|item| item.text.contains(part)));
    shows("1. `left-1` · **working** · 2 files +2 -1");
    project.model.release("right");
    let live = shows("2. `right-2` · **check passed** · 1 file +1 -1").items.pop().unwrap();
    assert_eq!(live.state, ItemState::Running);
    project.model.release("left");
    editor.wait_idle();

    let ended = editor.last(ItemKind::Notice);
    assert_eq!((&ended.id, ended.state), (&live.id, ItemState::Done));
    assert_says(&ended.text, &["`left-1` · **check failed**", "/keep"]);
    assert_eq!(project.git(["status", "--short"]), "");
    project.model.wait_for(|request| request.contains("change it, it's wrong\n\nTake this approach: LEFT"));
}

#[test]
fn a_script_gets_each_attempt_and_the_first_request_warms_the_cache() {
    let project = project().with_profile(Api::Anthropic, json!({ "price": { "input": 3, "output": 15 } }));
    let mut other = project.profile(Api::Anthropic);
    other["model"] = json!("other");
    other["price"] = json!({ "input": 1, "output": 5 });
    project.merge_settings(json!({ "profiles": { "cheap": other } }));
    let id = project.turn(&[&"word ".repeat(12_000)], [say("Read.")]);
    project.model.script([bash("echo x > a").when("GO"), say("Done.").when("GO").repeat()]);

    let line = "/try --count 4 --models scripted,cheap --check 'grep x a' GO";
    let output = project.tine(["-p", line, "-r", &id, "--output-format", "json"]);

    let result = output.json();
    assert_says(&output.stderr, &["Starting 4 attempts", "may cost about $"]);
    assert_eq!(each(&result, "model"), ["scripted", "other", "scripted", "other"]);
    assert_eq!(each(&result, "name"), ["go-1", "go-2", "go-3", "go-4"]);
    let winner = each(&result, "check").iter().position(|check| *check == "passed").unwrap();
    assert_eq!(each(&result, "check").iter().filter(|check| **check == "failed").count(), 3);
    assert_eq!(each(&result, "files")[winner], &json!(["a"]));
    let cost: f64 = each(&result, "total_cost_usd").iter().map(|usd| usd.as_f64().unwrap()).sum();
    assert!(cost > 0.0 && (cost - result["total_cost_usd"].as_f64().unwrap()).abs() < 1e-9);
    assert_eq!(result["session_id"], id);
    let cold = project.model.turns()[1..].iter().filter(|request| request.usage.cache_read < 10_000).count();
    assert_eq!(cold, 1, "only the first request to the other model");

    let winner = each(&result, "session_id")[winner].as_str().unwrap();
    project.tine(["-p", &format!("/keep --yes {winner}"), "-c"]).ok();
    assert_eq!(project.read("a"), "x\n");
    assert_no_worktree(&project);
}

#[test]
fn the_others_wait_until_the_first_answer_begins() {
    let project = project();
    let mut editor = project.open([say("Begun and ended.").stall_at("Begun").gate("first")]);

    editor.send("/try --count 3 go");

    let waiting = |text: &str| text.matches("waiting for the cache").count() == 2;
    editor.wait_until(|state| state.items.last().is_some_and(|item| waiting(&item.text)));
    project.model.wait_at("first");
    assert_eq!(project.model.turns().len(), 1);
    project.model.release("first");
    editor.wait_idle();
    assert_eq!(view(&editor).matches("**finished**").count(), 3);
}

#[test]
fn approvals_are_asked_in_the_parent_and_a_lasting_one_holds_for_all() {
    let project = Project::with_files([("a", "base\n")]).with_git();
    let mut editor = project.open([
        write("new", "left").within("LEFT"),
        write("new", "right").within("RIGHT"),
        bash("./missing-program").within("RIGHT"),
    ]);
    editor.send("/try --approach LEFT --approach RIGHT add it");

    let both = editor.wait_until(|state| state.approvals.len() == 2);
    assert!(both.approvals[0].choices.iter().all(|choice| choice.id != ChoiceId::Always));
    let running = project.tine(["sessions", "running"]).ok();
    assert!(running.contains("Try add it") && !running.contains("left-1"), "{running}");
    editor.answer("edits");
    editor.wait_until(|state| matches!(&state.approvals[..], [only] if only.title.starts_with("Attempt 2: Run")));
    editor.answer("deny");
    editor.wait_idle();

    assert_says(&view(&editor), &["`left-1` · **finished** · 1 file", "`right-2` · **stopped** · 1 file"]);
    assert!(!project.has("new"));
}

#[test]
fn boxes_that_are_ticked_in_the_parent_reach_the_attempt() {
    let options = ["Linux", "macOS"].map(|label| json!({ "label": label, "description": "" }));
    let questions = json!([{ "question": "Which systems?", "options": options, "multiSelect": true }]);
    let project = project();
    let mut editor = project.open([call("AskUserQuestion", json!({ "questions": questions }))]);
    editor.send("/try --count 1 set it up");

    editor.answer("2");
    editor.answer("done");

    editor.wait_idle();
    assert_says(project.model.last_turn().last_result(), &["macOS"]);
}

#[test]
fn attempts_share_one_budget() {
    let project = priced();
    project.model.script([bash("echo more >> a").input_tokens(1_000).repeat()]);

    let output = project.tine(["-p", "/try --count 3 --budget 5 go on", "--output-format", "json"]);

    let result: Value = output.stdout.parse().unwrap();
    assert_eq!(result["subtype"], "error_max_budget_usd");
    assert!((5..=7).contains(&project.model.turns().len()), "at most one request each is under way");
    assert_eq!(each(&result, "error"), ["The budget was spent."; 3]);
}

#[test]
fn the_default_budget_is_twice_the_estimate() {
    let project = priced();
    project.model.script([bash("true").input_tokens(150_000).repeat()]);

    let output = project.tine(["-p", "/try go on", "--output-format", "json"]);

    let amounts: Vec<f64> =
        output.stderr.split('$').skip(1).map(|rest| rest.split([',', ' ']).next().unwrap().parse().unwrap()).collect();
    assert!((amounts[1] - 2.0 * amounts[0]).abs() < 0.02, "{amounts:?}");
    let spent = output.stdout.parse::<Value>().unwrap()["total_cost_usd"].as_f64().unwrap();
    assert!(spent >= amounts[1] && spent < amounts[1] + 400.0, "{spent} of {amounts:?}");
}

#[test]
fn an_attempt_cannot_use_the_parents_paths() {
    let project = project();
    let command = format!("cd {} && echo bad > a", project.folder.display());
    project.model.script([write(project.path("new"), "bad").and(bash(command))]);

    try_in_script(&project, "/try --count 1 go");

    for result in project.model.last_turn().results() {
        assert_says(result, &["is the original", "your own copy"]);
    }
    assert_eq!(project.git(["status", "--short"]), "");
}

#[test]
fn a_folder_with_no_git_gets_attempts_with_its_trusted_settings() {
    let project = Project::with_files([
        ("a", "base\n"),
        ("node_modules/m/index.js", "1"),
        (".tine/settings.json", r#"{ "permissions": { "allow": ["Bash"] } }"#),
    ]);
    project.tine(["trust", "--yes"]).ok();
    project.model.script(both_ways());
    let check =
        "mkdir __pycache__; touch __pycache__/c node_modules/cache; test -e node_modules/m/index.js && grep right a";

    let result = try_in_script(&project, &format!("/try --approach LEFT --approach RIGHT --check '{check}' go"));

    assert_eq!(each(&result, "check"), ["failed", "passed"]);
    assert_eq!(each(&result, "files")[1], &json!(["a"]));
    project.tine(["-p", "/keep 2 --yes", "-c"]).ok();
    assert_eq!(project.read("a"), "right\n");
    assert!(worktrees(&project).is_empty() && !project.has("__pycache__"));
    project.tine(["-p", "/discard --undo 1", "-c"]).ok();
    assert_eq!(project.read(worktrees(&project)[0].join("a")), "left\n");
}

#[test]
fn an_attempt_cannot_use_the_parents_path_in_another_spelling() {
    let project = Project::new().allow_all();
    let folder = project.home.join("my app");
    project.write(folder.join("a"), "base\n");
    let escaped = format!(r"{}/my\ app", project.home.display());
    let spellings = [&*escaped, "~/'my app'", r#""$HOME/my app""#, r#""${HOME}"/my" "app"#];
    project.model.script(spellings.map(|path| bash(format!("echo bad > {path}/a"))));

    project.tine_in(&folder, ["-p", "/try --count 1 go"]).ok();

    assert_eq!(project.read(folder.join("a")), "base\n");
    assert_eq!(project.model.last_turn().text().matches("is the original").count(), spellings.len());
}

#[test]
fn a_repository_with_no_commits_gets_attempts() {
    let project = Project::with_files([("a", "base\n")]).allow_all();
    project.git(["init", "--quiet"]);
    project.model.script([bash("git status --short --branch > status")]);
    try_in_script(&project, "/try --count 1 go");

    project.tine(["-p", "/keep 1 --yes", "-c"]).ok();

    assert_says(&project.read("status"), &["No commits yet on tine/", "?? a"]);
    assert_no_worktree(&project);
}
