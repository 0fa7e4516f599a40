//! A plugin's commands, skills, agents, hooks and servers, from a flag or as installed for Claude Code.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tine_tests::{Project, bash, call, json, say};

use super::{assert_has, hook, results, script, use_tool};

fn write_plugin(project: &Project, root: &Path) {
    let write = |path: &str, content: &str| project.write(root.join(path), content);
    write(".claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    write("commands/greet.md", "Greet $ARGUMENTS warmly.");
    write("skills/knots/SKILL.md", "---\ndescription: Ties knots\n---\nLeft over right.");
    write("agents/sailor.md", "---\nname: sailor\ndescription: Sails\n---\nYou sail.");
    write("bin/hail", "#!/bin/sh\necho ship ahoy");
    fs::set_permissions(root.join("bin/hail"), Permissions::from_mode(0o755)).unwrap();
    write("motto", "fair winds");
    let command = r#"cat "${CLAUDE_PLUGIN_ROOT}/motto"; touch "$CLAUDE_PLUGIN_DATA/started""#;
    write("hooks/hooks.json", &hook("SessionStart", command).to_string());
    write("server.mjs", &project.read(script("stdio.mjs")));
    write(
        ".mcp.json",
        r#"{"mcpServers": {"mock": {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/server.mjs"]}}}"#,
    );
}

fn assert_works(project: &Project, flags: &[&str]) {
    project.turn(
        &[&["/kit:greet the crew"], flags].concat(),
        [
            use_tool("mcp__plugin_kit_mock__echo", json!({ "message": "hi" })),
            bash("hail"),
            call("Skill", json!({ "skill": "kit:knots" })),
            call("Agent", json!({ "description": "Sail", "prompt": "Cast off", "subagent_type": "kit:sailor" })),
            say("We have sailed.").within("You sail."),
        ],
    );

    let sent = project.model.last_turn().text();
    for part in ["Greet the crew warmly.", "fair winds", "ship ahoy", "Left over right.", "We have sailed."] {
        assert_has(&sent, part);
    }
    assert_eq!(results(project)[0], "echo: hi");
    assert!(project.stored_files().iter().any(|file| file.ends_with("started")));
}

#[test]
fn a_plugin_from_a_flag_works() {
    let project = Project::new().allow_all();
    write_plugin(&project, &project.scratch.join("my plugin"));
    assert_works(&project, &["--plugin-dir", "../my plugin"]);
}

#[test]
fn an_installed_plugin_works_only_while_it_is_enabled() {
    let project = Project::new().allow_all();
    let (claude, root) = (project.home.join(".claude"), project.home.join(".claude/plugins/cache/shop/kit/1.0.0"));
    write_plugin(&project, &root);
    let installed = json!({ "version": 2, "plugins": { "kit@shop": [{ "scope": "user", "installPath": root }] } });
    project.write(claude.join("plugins/installed_plugins.json"), installed.to_string());
    project.turn(&["go"], []);
    assert!(!project.model.last_turn().contains("fair winds") && !project.model.last_turn().contains("kit"));

    project.write(claude.join("settings.json"), r#"{"enabledPlugins": {"kit@shop": true}}"#);

    assert_works(&project, &[]);
}
