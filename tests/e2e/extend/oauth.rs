//! Logging in to an HTTP server.

use std::os::unix::fs::PermissionsExt;

use tine_tests::{Process, Project, Step, Value, eventually, json};

use super::{assert_has, listen, results, script, set_servers, use_tool};

/// Its browser opens nothing: tests visit the page themselves.
fn with_server() -> (Project, Process, String) {
    let project = Project::new().allow_all().with_env("BROWSER", "true");
    let (server, url) = listen(&project, &[script("http.mjs")]);
    point_at(&project, &format!("{url}/mcp"), json!({}));
    (project, server, url)
}

fn point_at(project: &Project, url: &str, headers: Value) {
    set_servers(project, json!({ "club": { "type": "http", "url": url, "headers": headers } }));
}

fn visit(project: &Project, page: &str) -> String {
    let mut browser = project.program("node");
    browser.args(["-e", "fetch(process.argv[1]).then((page) => page.text()).then(console.log)", page]);
    Process::spawn(browser).with_input("").wait().ok()
}

fn log_in(project: &Project) {
    let mut login = project.spawn(["-p", "/mcp login club"]);
    let page = || Some(login.stderr().split_once("log in: ")?.1.split_once('\n')?.0.to_owned());
    eventually("the page is printed", || page().is_some());
    assert_has(visit(project, &page().unwrap()), "You are logged in");
    assert_has(login.wait().ok(), "connected, with 3 tools");
}

fn club(tool: &str) -> Step {
    use_tool(&format!("mcp__club__{tool}"), json!({}))
}

#[test]
fn logging_in_from_an_editor_ignores_a_visit_that_is_not_its_own() {
    let (project, _server, _) = with_server();
    let mut editor = project.open([club("whoami")]);
    editor.prompt("one");
    assert_has(&results(&project)[0], "needs a log-in. `/mcp login club`");

    let state = editor.command("/mcp");
    let shown = editor.act(&state.actions.unwrap(), "login").text.unwrap();
    let page = shown.split(['<', '>']).nth(1).unwrap();
    let port = page.split_once("localhost%3A").unwrap().1.split_once('%').unwrap().0;
    assert_has(visit(&project, &format!("http://127.0.0.1:{port}/callback?code=mine&state=wrong")), "not the log-in");
    assert_has(visit(&project, page), "You are logged in");
    eventually("it connects", || editor.command("/mcp").text.unwrap().contains("connected,"));

    project.model.script([club("whoami")]);
    editor.prompt("two");
    assert_eq!(results(&project)[1], "a member");
}

#[test]
fn tokens_are_private_last_and_are_refreshed_until_they_are_revoked() {
    let (project, _server, _) = with_server();
    log_in(&project);

    project.turn(&["go"], [club("expire"), club("whoami")]);
    assert_eq!(results(&project)[1], "a member");
    project.turn(&["go"], [club("expire"), club("revoke"), club("whoami")]);
    assert_eq!(results(&project)[1], "a member");
    assert_has(&results(&project)[2], "needs a log-in");

    log_in(&project);
    let has_token = |file: &std::path::PathBuf| String::from_utf8_lossy(&project.read_bytes(file)).contains("refresh-");
    let holders = || project.stored_files().into_iter().filter(has_token).collect::<Vec<_>>();
    let modes: Vec<_> = holders().iter().map(|file| file.metadata().unwrap().permissions().mode() & 0o777).collect();
    assert_eq!(modes, [0o600]);
    assert_has(project.tine(["-p", "/mcp logout club"]).ok(), "needs a log-in");
    assert!(holders().is_empty());
}

#[test]
fn a_token_stays_with_its_url_whatever_takes_the_servers_name() {
    let (project, server, url) = with_server();
    log_in(&project);

    point_at(&project, &format!("{url}/other"), json!({}));

    assert_has(project.tine(["-p", "/mcp"]).ok(), "needs a log-in");
    server.wait_for_stdout("/other anonymous");
    assert!(!server.stdout().contains("/other Bearer"));
}

#[test]
fn a_header_is_sent_to_its_server_and_follows_no_redirect_to_another() {
    let (project, server, url) = with_server();
    point_at(&project, &format!("{url}/moved"), json!({ "Authorization": "Bearer fixed" }));
    assert_has(project.tine(["-p", "/mcp"]).ok(), "failed");
    server.wait_for_stdout("/moved Bearer fixed");
    assert!(!server.stdout().contains("/mcp"));

    point_at(&project, &format!("{url}/mcp"), json!({ "Authorization": "Bearer fixed" }));
    assert_has(project.tine(["-p", "/mcp"]).ok(), "it refused the Authorization header");
}
