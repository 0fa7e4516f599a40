//! The reference MCP server, over both transports.

use std::path::PathBuf;

use tine_tests::protocol::ItemKind;
use tine_tests::{Block, Project, Value, call, json, say, tool};

use super::{assert_has, hook, inputs, listen, results, script, set_servers, use_tool};

fn reference() -> PathBuf {
    tool("mcp/node_modules/.bin/mcp-server-everything")
}

fn on_stdio() -> Project {
    let project = Project::new();
    set_servers(&project, json!({ "everything": { "command": reference(), "args": ["stdio"] } }));
    project
}

fn tools_prompts_and_resources_work(project: &Project, server: Value) {
    let config = json!({ "mcpServers": { "everything": server } }).to_string();
    let flags = ["--mcp-config", &config, "--allowedTools", "mcp__everything,ReadMcpResourceTool"];
    let prompt = "/mcp__everything__args-prompt 'New York' NY";
    project.turn(
        &[&[prompt], &flags[..]].concat(),
        [
            use_tool("mcp__everything__echo", json!({ "message": "你好" })),
            call("mcp__everything__get-sum", json!({ "a": 2, "b": 40 })),
            call("UseTool", json!({ "name": "mcp__everything__get-sum" })),
            use_tool("ListMcpResourcesTool", json!({ "server": "everything" })),
            use_tool("ReadMcpResourceTool", json!({ "server": "everything", "uri": "demo://resource/dynamic/text/7" })),
            use_tool("mcp__everything__get-sum", json!({ "a": "two" })),
            use_tool("mcp__everything__get-tiny-image", json!({})),
        ],
    );

    let (request, results) = (project.model.last_turn(), results(project));
    assert_has(request.user_text(), "weather in New York, NY");
    assert_has(request.user_text(), "- mcp__everything__get-sum(a: number, b: number): ");
    assert_eq!(results[0], "Echo: 你好");
    assert_has(&results[1], "42");
    assert_has(&results[2], r#""required":["a","b"]"#);
    assert_has(&results[3], "demo://resource/static/document/architecture.md");
    assert_has(&results[4], "Resource 7");
    let outcomes: Vec<_> =
        request.blocks().map(|(_, block)| block).filter(|block| matches!(block, Block::Result { .. })).collect();
    assert!(matches!(outcomes[5], Block::Result { is_error: true, .. }), "{:?}", outcomes[5]);
    assert_eq!(outcomes[6].images(), 1);
    project.model.assert_extends();
    assert_has(
        project.tine([&["-p", "/mcp"], &flags[..]].concat()).ok(),
        "connected, with 13 tools, 4 prompts and resources",
    );
}

#[test]
fn the_reference_server_works_over_stdio() {
    tools_prompts_and_resources_work(&Project::new(), json!({ "command": reference(), "args": ["stdio"] }));
}

#[test]
fn the_reference_server_works_over_http() {
    let project = Project::new();
    let (_server, url) =
        listen(&project, &["--import".into(), script("loopback.mjs"), reference(), "streamableHttp".into()]);
    tools_prompts_and_resources_work(&project, json!({ "type": "http", "url": format!("{url}/mcp") }));
}

#[test]
fn the_user_rules_and_hooks_see_a_tools_own_name() {
    let project = on_stdio().with_settings(hook("PostToolUse", "cat >> seen"));
    project.merge_settings(json!({ "permissions": { "deny": ["mcp__everything__get-env"] } }));
    let echo = || use_tool("mcp__everything__echo", json!({ "message": "hi" }));
    let mut editor = project.open([
        echo(),
        echo(),
        use_tool("mcp__everything__get-env", json!({})),
        use_tool("mcp__everything__nope", json!({})),
    ]);

    editor.send("go");
    assert_has(editor.answer("session").title, "everything: echo");
    editor.wait_idle();

    let results = results(&project);
    assert_eq!(results[..2], ["Echo: hi", "Echo: hi"]);
    assert_has(&results[2], "denies");
    assert_has(&results[3], "No MCP server offers mcp__everything__nope");
    assert!(!project.model.last_turn().user_text().contains("get-env"));
    let seen = &inputs(&project, "seen")[0];
    assert_eq!(
        (&seen["tool_name"], &seen["tool_input"]),
        (&json!("mcp__everything__echo"), &json!({ "message": "hi" }))
    );
}

#[test]
fn a_mention_attaches_a_resource() {
    let project = on_stdio();
    let mut editor = project.open([]);

    editor.prompt("Read @everything:demo://resource/dynamic/text/3, please.");

    assert_eq!(editor.last(ItemKind::Prompt).attachments, ["everything:demo://resource/dynamic/text/3"]);
    assert_has(project.model.last_turn().user_text(), "Resource 3");
    let details = editor.command("/mcp everything").text.unwrap();
    assert_has(details, "/mcp__everything__args-prompt <city> [state]");
    let missing = editor.try_request("tine/prompt", editor.params(json!({ "text": "/mcp__everything__args-prompt" })));
    assert_has(missing.unwrap_err().message, "`city` is missing");
}

#[test]
fn tools_are_announced_once_and_survive_resume_branch_and_compaction() {
    let project = on_stdio().allow_all();
    let echo = || [use_tool("mcp__everything__echo", json!({ "message": "hi" })), say("A long answer. ".repeat(300))];
    let announcements = || project.model.last_turn().text().matches("Tools of the MCP server everything").count();
    let id = project.turn(&["one"], echo());

    project.turn(&["two", "-r", &id], echo());
    let branch = project.turn(&["three", "-r", &id, "--fork-session"], echo());
    project.model.assert_extends();
    assert_eq!(announcements(), 1);

    project.turn(&["/compact", "-r", &branch], []);
    project.turn(&["four", "-r", &branch], echo());
    assert_eq!((announcements(), project.model.last_turn().last_result()), (1, "Echo: hi"));
    let report = project.tine(["context", &branch, "--json"]).json();
    let category =
        report["categories"].as_array().unwrap().iter().find(|category| category["id"] == "mcpTools").unwrap();
    assert!(category["tokens"].as_u64() > Some(100), "{category}");

    set_servers(&project, json!({}));
    project.turn(&["five", "-r", &branch], []);
    assert_has(project.model.last_turn().last_text(), "everything is no longer available");
}
