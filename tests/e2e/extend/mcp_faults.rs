//! MCP servers that are slow, dead, noisy or changeable.

use tine_tests::protocol::ItemKind;
use tine_tests::{KEY, Project, Step, Value, eventually, is_running, json};

use super::{assert_has, listen, mock_server, results, script, set_servers, use_tool};

fn with_mock(mut env: Value) -> Project {
    let project = Project::new().allow_all();
    env["NOTES"] = json!("../notes");
    set_servers(&project, json!({ "mock": mock_server(env) }));
    project
}

fn mock(tool: &str) -> Step {
    use_tool(&format!("mcp__mock__{tool}"), json!({ "message": "hi" }))
}

fn heard(project: &Project, line: &str) -> bool {
    project.has("../notes") && project.read("../notes").contains(line)
}

fn pid(project: &Project) -> u32 {
    project.read("../notes").lines().find_map(|line| line.strip_prefix("pid ")).unwrap().parse().unwrap()
}

#[test]
fn a_slow_server_holds_up_nothing_and_is_announced_when_it_comes() {
    let project = with_mock(json!({ "GATE": "gate" })).with_env("MCP_TIMEOUT", "600000");
    let mut editor = project.open([]);
    editor.prompt("one");
    assert_has(project.model.last_turn().user_text(), "mock is still connecting");

    project.model.script([use_tool("ListMcpTools", json!({ "server": "mock" })), mock("echo")]);
    editor.send("two");
    project.write("gate", "");
    editor.wait_idle();

    assert_has(&results(&project)[0], "- mcp__mock__echo(): The echo tool.");
    assert_eq!(results(&project)[1], "echo: hi");
    assert_has(project.model.last_turn().user_text(), "Be kind.");
    project.model.assert_extends();
}

#[test]
fn each_way_of_failing_to_start_is_named() {
    let project = Project::new().with_env("MCP_TIMEOUT", "300");
    set_servers(&project, json!({ "mute": { "command": "sleep", "args": ["600"] } }));
    assert_has(project.tine(["-p", "/mcp"]).ok(), "mute did not answer within 0.3 s of its start");

    let project = Project::new();
    let sh = |command: &str| json!({ "command": "sh", "args": ["-c", command] });
    let servers = json!({
        "absent": { "command": "./absent" },
        "crash": sh("echo no token given >&2; exit 7"),
        "flood": sh("yes"),
        "address": { "type": "http", "url": "not a url" },
    });
    set_servers(&project, servers);

    let listed = project.tine(["-p", "/mcp"]).ok();

    assert_has(&listed, "absent could not start `./absent`");
    assert_has(&listed, "crash ended (exit status: 7) after saying: no token given");
    assert_has(&listed, "flood sent more than 20000 messages");
    assert_has(&listed, "address has a faulty definition");
    project.turn(&["the turn still runs"], []);
}

#[test]
fn a_server_that_dies_is_named_and_can_be_reconnected() {
    let project = with_mock(json!({}));
    let mut editor = project.open([mock("die")]);

    editor.prompt("go");

    assert_has(&results(&project)[0], "mock ended (exit status: 3) after saying: out of cheese");
    assert_has(editor.texts(ItemKind::Notice).join("\n"), "/mcp reconnect mock");
    let state = editor.command("/mcp");
    editor.act(&state.actions.unwrap(), "reconnect");
    project.model.script([mock("echo")]);
    editor.prompt("again");
    assert_eq!(results(&project)[1], "echo: hi");
    project.model.assert_extends();
}

#[test]
fn a_server_that_floods_is_killed() {
    for flood in ["noise", "endless"] {
        let project = with_mock(json!({}));
        let mut editor = project.open([mock(flood)]);

        editor.prompt("go");

        assert_has(&results(&project)[0], "in a minute, and was stopped");
        eventually("the server is gone", || !is_running(pid(&project)));
    }
}

#[test]
fn a_large_answer_is_cut_or_refused_and_the_server_stays() {
    let project = with_mock(json!({}));

    project.turn(&["go"], [mock("long"), mock("huge"), mock("fail"), mock("echo")]);

    let results = results(&project);
    assert_has(&results[0][99_000..], "[Cut after 100000 of 300000 bytes.");
    assert_has(&results[1], "larger than 16 MiB");
    assert_eq!(results[2..], ["it went wrong", "echo: hi"]);
}

#[test]
fn a_call_that_hangs_times_out() {
    let project = with_mock(json!({})).with_env("MCP_TOOL_TIMEOUT", "200");
    project.turn(&["go"], [mock("hang")]);
    assert_has(&results(&project)[0], "mock did not answer within 0.2 s (MCP_TOOL_TIMEOUT)");
}

#[test]
fn stopping_the_turn_cancels_the_call_and_killing_tine_ends_the_server() {
    let project = with_mock(json!({}));
    let mut editor = project.open([mock("hang")]);
    editor.send("go");
    eventually("the server has the call", || heard(&project, "tools/call hang"));

    editor.cancel();

    eventually("the server is told", || heard(&project, "notifications/cancelled"));
    project.model.script([mock("echo")]);
    editor.prompt("again");
    assert_eq!(results(&project)[1], "echo: hi");
    editor.kill();
    eventually("the server is gone", || !is_running(pid(&project)));
}

#[test]
fn a_tool_that_is_added_later_is_announced_in_either_revision() {
    for env in [json!({}), json!({ "MODERN": "1" })] {
        let project = with_mock(env);
        let mut editor = project.open([mock("grow")]);
        editor.prompt("one");
        eventually("the list is read again", || editor.command("/mcp mock").text.unwrap().contains("grown"));

        project.model.script([mock("grown")]);
        editor.prompt("two");

        assert_has(project.model.last_turn().user_text(), "- mcp__mock__grown()");
        assert_eq!(results(&project)[1], "I am new");
    }
}

#[test]
fn a_resource_is_read_afresh_each_time() {
    let project = with_mock(json!({ "MODERN": "1" }));
    let read = || use_tool("ReadMcpResourceTool", json!({ "server": "mock", "uri": "note://a" }));
    project.turn(&["go"], [read(), read()]);
    assert_eq!(results(&project), ["read 1", "read 2"]);
}

#[test]
fn a_server_that_knows_only_the_newest_revision_works() {
    let project = with_mock(json!({ "MODERN": "1" }));
    project.turn(&["go"], [mock("echo"), mock("rounds")]);
    assert_eq!(results(&project), ["echo: hi", "after round 1"]);
}

#[test]
fn a_server_gets_its_own_variables_and_not_the_providers_key() {
    let project = with_mock(json!({ "TOKEN": "${MINE}-${UNSET:-default}" })).with_env("MINE", "mine");
    project.turn(&["go"], [mock("environment")]);
    let environment: Value = results(&project)[0].parse().unwrap();
    assert_eq!(environment["TOKEN"], "mine-default");
    assert!(environment.get("ANTHROPIC_API_KEY").is_none() && !environment.to_string().contains(KEY));
}

#[test]
fn bare_sessions_can_call_the_servers_of_a_flag() {
    let (project, config) = (Project::new(), json!({ "mcpServers": { "mock": mock_server(json!({})) } }).to_string());
    project.turn(&["go", "--bare", "--allowedTools", "mcp__mock", "--mcp-config", &config], [mock("echo")]);
    assert!(project.model.last_turn().tool_names().contains(&"UseTool"));
    assert_eq!(results(&project), ["echo: hi"]);
}

#[test]
fn an_http_server_that_floods_or_goes_away_is_named_without_its_url() {
    let project = Project::new().allow_all();
    let (mut server, url) = listen(&project, &[script("http.mjs")]);
    set_servers(&project, json!({ "mock": { "type": "http", "url": format!("{url}/open?key=private") } }));
    let mut editor = project.open([mock("whoami")]);
    editor.prompt("one");
    assert_has(&results(&project)[0], "mock sent more than 20000 messages");
    editor.command("/mcp reconnect mock");
    eventually("it connects", || editor.command("/mcp").text.unwrap().contains("connected,"));

    server.kill();
    project.model.script([mock("whoami")]);
    editor.prompt("two");

    assert_has(&results(&project)[1], "mock cannot be reached");
    assert!(!project.read(&project.logs()[0]).contains("key=private"));
}
