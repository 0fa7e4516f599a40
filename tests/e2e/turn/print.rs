//! `tine -p`.

use serde_json::json;
use tine_tests::*;

#[test]
fn a_script_edits_a_project_resumes_and_forks_on_every_api() {
    for api in Api::ALL {
        let project = Project::with_files([("greet.sh", "echo hello\n")]).with_api(api);
        let steps =
            [think("Look.").and(read("greet.sh")), edit("greet.sh", "hello", "hi"), bash("sh greet.sh"), say("Done.")];
        let id = project.turn(&["shorten it", "--allowedTools", "Edit", "Bash(sh *)"], steps);
        assert_eq!(project.model.last_turn().last_result().trim(), "hi");

        let fork = project.turn(&["in the fork", "-r", &id, "--fork-session"], [say("Forked.")]);
        project.model.assert_extends();
        assert_ne!(fork, id);

        assert_eq!(project.turn(&["in the original", "-r", &id], [say("Back.")]), id);
        let request = project.model.last_turn();
        assert!(request.contains("shorten it") && !request.contains("in the fork"));
        assert_eq!(project.logs().len(), 1);
    }
}

#[test]
fn the_three_formats_report_the_same_turn() {
    let project = Project::new().with_env("ANTHROPIC_MODEL", "claude-sonnet-5-5");
    let run = |format| {
        project.model.script([bash("echo one"), say("It says one.")]);
        project.tine(["-p", "run it", "--output-format", format])
    };
    assert_eq!(run("text").ok(), "It says one.\n");

    let result = run("json").json();
    assert_eq!(
        (&result["result"], &result["is_error"], &result["num_turns"]),
        (&json!("It says one."), &json!(false), &json!(2))
    );
    assert!(result["total_cost_usd"].as_f64().unwrap() > 0.0 && result["usage"]["output_tokens"].as_u64().unwrap() > 0);

    let events = run("stream-json").json_lines();
    let kinds: Vec<_> = events.iter().map(|event| event["type"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["system", "assistant", "user", "assistant", "result"]);
    assert_eq!(events[1]["message"]["content"][0]["id"], events[2]["message"]["content"][0]["tool_use_id"]);
    assert!(events.iter().all(|event| event["session_id"] == events[0]["session_id"]));
}

#[test]
fn piped_text_is_the_prompt_or_goes_with_it() {
    let project = Project::with_files([("secret.txt", "never attached")]);
    project.tine_with_input(["-p"], "\u{feff}只有管道\r\n").ok();
    assert!(project.model.last_turn().last_text().ends_with("只有管道"));

    project.tine_with_input(["-p", "explain"], "/help @secret.txt").ok();
    let request = project.model.last_turn();
    assert!(
        request.contains("explain") && request.contains("/help @secret.txt") && !request.contains("never attached")
    );

    assert!(project.tine_with_input(["-p", "/plan look"], "a log").fails(2).contains("no piped input"));
    project.tine_with_input(["-p", "-c"], "/delete --yes @secret.txt").ok();
    let request = project.model.last_turn();
    assert!(request.contains("/delete --yes @secret.txt") && !request.contains("never attached"));
}

#[test]
fn a_fork_can_take_a_chosen_id() {
    let project = Project::new();
    let id = project.turn(&["shared", "--append-system-prompt", "- be terse"], []);
    let fork = ["in the fork", "-r", &id, "--session-id", "second try", "--fork-session"];

    assert_eq!(project.turn(&fork, []), "second try");

    project.turn(&["again", "--session-id", "second try"], []);
    assert!(project.model.last_turn().contains("shared") && project.model.last_turn().contains("in the fork"));
    assert!(project.tine(["sessions", "list", "--all"]).ok().contains("id second try"));
    assert!(project.tine(["-p"].iter().chain(&fork)).fails(2).contains("in use"));
    assert!(project.tine(["-p"].iter().chain(&fork[..5])).fails(2).contains("--fork-session"));
}

#[test]
fn a_prompt_after_a_list_flag_is_still_the_prompt() {
    let project = Project::new();
    project.tine(["-p", "--allowedTools", "Bash", "fix the build"]).ok();
    assert!(project.model.last_turn().contains("fix the build"));
}

#[test]
fn wrong_usage_exits_with_2_and_an_unknown_id_with_1() {
    let project = Project::new();
    assert_eq!(project.tine(["-p", "hi", "-r", "nope"]).fails(1), "No conversation found with session ID: nope\n");
    assert!(project.tine(["-p"]).fails(2).contains("needs a prompt"));
    assert!(project.tine(["-p", "hi", "--fork-session"]).fails(2).contains("-c or -r"));
    assert!(project.tine(["-p", "hi", "--add-dir", "missing"]).fails(2).contains("missing"));
    assert!(project.tine(["-p", "/nonsense"]).fails(2).contains("/help"));
    assert!(project.tine_with_input(["-p"], vec![b'x'; (10 << 20) + 1]).fails(2).contains("10 MiB"));
    assert!(project.model.requests().is_empty());
}

#[test]
fn broken_arguments_and_unknown_tools_go_back_to_the_model() {
    for api in Api::ALL {
        let project = Project::new().with_api(api).allow_all();
        let steps = [
            broken_call("Bash", "{\"command\": \"touch ra"),
            call("Tele port", json!({})),
            call("Edit", json!({})),
            say("Sorry."),
        ];
        project.turn(&["go"], steps);
        let request = project.model.last_turn();
        let results = request.results();
        assert!(
            results[0].contains("JSON") && results[1].contains("no tool named") && results[2].contains("file_path"),
            "{results:?}"
        );
    }
}

#[test]
fn an_added_folder_can_be_read_and_others_cannot() {
    let project = Project::new();
    let (other, file) = (project.scratch.join("other dir"), project.scratch.join("other dir/a.txt"));
    project.write(&file, "outside text");
    project.turn(&["read"], [read(file.to_str().unwrap()), say("No.")]);
    assert!(!project.model.last_turn().contains("outside text"));

    project.turn(&["read", "--add-dir", other.to_str().unwrap()], [read(file.to_str().unwrap()), say("Yes.")]);
    assert!(project.model.last_turn().contains("outside text"));
}

#[test]
fn the_fixed_part_of_a_request_stays_small() {
    for api in Api::ALL {
        let project = Project::new().with_api(api);
        project.turn(&["hi"], []);
        assert!(project.model.last_turn().raw.len() <= 12_000);
        project.turn(&["hi", "--bare"], []);
        assert!(project.model.last_turn().raw.len() <= 3_000);
        assert_eq!(project.model.last_turn().tool_names(), ["Read", "Write", "Edit", "Bash"]);
    }
}

#[test]
fn a_rarely_used_tool_is_described_on_demand_and_called_through_the_fixed_one() {
    let project =
        Project::with_files([("a.txt", "alpha")]).with_settings(json!({ "permissions": { "deny": ["Bash"] } }));
    let through = |name: &str, input| call("UseTool", json!({ "name": name, "input": input }));
    let steps = [
        call("UseTool", json!({ "name": "TaskStop" })),
        through("Read", json!({ "file_path": "a.txt" })),
        through("Bash", json!({ "command": "touch ran" })),
        say("Done."),
    ];
    project.turn(&["go"], steps);
    let request = project.model.last_turn();
    assert!(request.results()[0].contains("task_id") && request.results()[1].contains("alpha"));
    assert!(!project.has("ran") && !request.tool_names().contains(&"Bash"));
}

#[test]
fn git_does_not_show_a_tracked_file_that_a_rule_hides() {
    let project = Project::with_files([("secrets/key", "old"), ("code", "old")]).with_git();
    project.merge_settings(json!({ "permissions": { "deny": ["Read(secrets/**)", "Read(.env)"] } }));
    project.write("secrets/key", "HIDDEN");
    project.write("code", "SHOWN");
    let commands = ["git diff", "git log -p", "git show", "git diff code", "git diff --stat", "git log --oneline"];
    project.model.script(commands.map(bash).into_iter().chain([say("Done.")]));

    let result = project.tine(["-p", "look", "--output-format", "json"]).json();

    let denied = result["permission_denials"].as_array().unwrap().iter().map(|denial| &denial["tool_input"]["command"]);
    assert_eq!(denied.collect::<Vec<_>>(), commands[..3]);
    assert!(project.model.last_turn().contains("SHOWN") && !project.model.last_turn().contains("HIDDEN"));

    // The history can be shown even when the tracked files cannot be listed.
    project.write(".git/index", "damaged");
    project.turn(&["again"], [bash("git log -p")]);
    assert!(project.model.last_turn().contains("may read files that a rule guards"));
}
