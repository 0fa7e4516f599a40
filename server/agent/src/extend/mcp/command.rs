//! `/mcp`: the state of each server, and reconnecting or logging in to one.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use tine_config::Config;
use tine_protocol::{Action, Outcome};
use tine_tools::Environment;
use tine_tools::mcp::{Server, State};

use super::start;
use crate::commands::{Command, Invocation};
use crate::extend::{held_back, settings};
use crate::{Error, Result, Session, text};

/// A person would rather see "connecting" than wait. A script waits for the outcome.
const PATIENCE: Duration = Duration::from_secs(2);

pub const COMMAND: Command = Command::waiting(
    "mcp",
    "[reconnect|login|logout] [SERVER]",
    "Show MCP servers and what they offer, reconnect, or log in",
    |call| Box::pin(run(call)),
);

/// Each server's name and status, in Claude Code's words. It starts none.
pub fn mcp_status(session: &Session) -> Vec<(String, &'static str)> {
    let status = |server: &Arc<Server>| match server.state() {
        State::Connecting => "pending",
        State::Connected(_) => "connected",
        State::NeedsLogin { .. } | State::LoggingIn(_) => "needs-auth",
        State::Failed(_) => "failed",
    };
    session.workspace().extend.servers.all().iter().map(|server| (server.name().to_owned(), status(server))).collect()
}

async fn run(call: Invocation) -> Result<Outcome> {
    let config = settings(&call)?;
    start(&call.agent, &config);
    let (workspace, scripted) = (call.agent.workspace(&config.folder), call.agent.options.scripted);
    let servers = &workspace.extend.servers;
    if call.arguments.is_empty() {
        let mut outcome = overview(&servers.all(), scripted).await;
        outcome.text.get_or_insert_default().push_str(&held_back(&config, "MCP server"));
        return Ok(outcome);
    }
    let (verb, name) = match call.arguments.split_once(' ').unwrap_or((&call.arguments, "")) {
        (verb @ ("reconnect" | "login" | "logout"), "") => {
            return Err(Error::usage(format!("Name the server: /mcp {verb} SERVER. /mcp lists them.")));
        }
        (verb @ ("reconnect" | "login" | "logout"), name) => (verb, name.trim()),
        _ => ("", &*call.arguments),
    };
    let server = servers.named(name).map_err(Error::usage)?;
    match verb {
        "reconnect" => server.reconnect(),
        "logout" => server.log_out().await.map_err(Error::failed)?,
        "login" => {
            let page = server.log_in().await.map_err(Error::failed)?;
            open_browser(&config, page.as_str());
            if scripted {
                // The command's own output comes only once the log-in is over.
                eprintln!("Open this page to log in: {page}");
                server.logged_in().await.map_err(Error::failed)?;
            }
        }
        _ => return details(&server).await,
    }
    Ok(overview(&[server], scripted).await)
}

async fn overview(servers: &[Arc<Server>], scripted: bool) -> Outcome {
    if servers.is_empty() {
        return Outcome::say("No MCP servers run here. Add them to `.mcp.json`, or pass `--mcp-config`.");
    }
    let settled = join_all(servers.iter().map(|server| server.settled()));
    // Those that have not settled by then are shown as connecting.
    drop(tokio::time::timeout(if scripted { Duration::MAX } else { PATIENCE }, settled).await);
    let (mut lines, mut actions) = (Vec::new(), Vec::new());
    for server in servers {
        let name = server.name();
        let mut offer = |id: &str, label: &str, verb: &str| {
            actions.push(Action::new(id, format!("{label} {name}"), format!("/mcp {verb}{name}")));
        };
        let state = match server.state() {
            State::Connecting => "connecting".to_owned(),
            State::Connected(connected) => {
                offer("open", "Show", "");
                let catalog = &connected.catalog;
                let (tools, prompts) =
                    (text::count(catalog.tools.len(), "tool"), text::count(catalog.prompts.len(), "prompt"));
                format!(
                    "connected, with {tools}, {prompts}{}",
                    if catalog.has_resources { " and resources" } else { "" }
                )
            }
            State::NeedsLogin { .. } => {
                offer("login", "Log in to", "login ");
                "needs a log-in".to_owned()
            }
            State::LoggingIn(page) => format!("waiting for you to log in at <{page}>"),
            State::Failed(cause) => {
                offer("reconnect", "Reconnect", "reconnect ");
                format!("failed: {}", text::code(cause))
            }
        };
        if server.is_logged_in() {
            offer("logout", "Log out of", "logout ");
        }
        lines.push(format!("- {} ({}): {state}", text::code(name), text::code(&server.definition().source)));
    }
    Outcome { actions: Some(actions), ..Outcome::say(lines.join("\n")) }
}

async fn details(server: &Server) -> Result<Outcome> {
    let connected = server.connected().await.map_err(Error::failed)?;
    let (catalog, mut sections) = (&connected.catalog, Vec::new());
    let line = |name: &str, about: &str| format!("{name} - {}\n", text::line(about, 100));
    sections.push(("Tools", catalog.tools.iter().map(|tool| line(&tool.spec.name, &tool.spec.description)).collect()));
    let usage = |prompt: &tine_tools::mcp::Prompt| format!("/{} {}", prompt.name, prompt.hint());
    sections.push(("Prompts", catalog.prompts.iter().map(|one| line(usage(one).trim(), &one.description)).collect()));
    if catalog.has_resources {
        sections.push(("Resources", server.resources().await.text));
    }
    let mut shown = format!("{} is connected.", text::code(server.name()));
    for (heading, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        shown.push_str(&format!("\n\n**{heading}**\n\n{}", text::block("text", lines)));
    }
    let reconnect = Action::new("reconnect", "Reconnect", format!("/mcp reconnect {}", server.name()));
    Ok(Outcome { actions: Some(vec![reconnect]), ..Outcome::say(shown) })
}

/// The address is shown too, for a machine that has no browser. Unlike other children, this one may outlive Tine.
fn open_browser(config: &Config, page: &str) {
    let opener = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    let mut command = tokio::process::Command::new(config.home.env.get("BROWSER").unwrap_or(opener));
    Environment::of(config).apply(&mut command);
    command.arg(page).process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    if let Err(error) = command.spawn() {
        tracing::debug!("cannot open a browser: {error}");
    }
}
