//! MCP servers in a session. The sessions of one folder share them.

pub mod announce;
pub mod command;
pub mod prompts;
pub mod tools;

use std::sync::Arc;

use tine_config::Config;
use tine_tools::mcp::{Server, prefix};
use tine_tools::{Environment, Policy};

use crate::{Agent, Error, Result, Session};

/// Brings the folder's running servers into line with `config`. It does not wait.
pub fn start(agent: &Agent, config: &Config) {
    agent.workspace(&config.folder).extend.servers.configure(config, || Environment::of(config));
}

/// Whether a deny rule names the whole server.
fn is_denied(policy: &Policy, server: &str) -> bool {
    policy.hides(&format!("{}*", prefix(server)))
}

/// The running servers that no rule denies.
fn usable(session: &Session) -> Result<Vec<Arc<Server>>> {
    let mut servers = session.workspace().extend.servers.all();
    if !servers.is_empty() {
        let policy = session.tools()?.policy;
        servers.retain(|server| !is_denied(&policy, server.name()));
    }
    Ok(servers)
}

fn named(session: &Session, name: &str) -> Result<Arc<Server>> {
    let server = session.workspace().extend.servers.named(name).map_err(Error::usage)?;
    if is_denied(&session.tools()?.policy, server.name()) {
        return Err(Error::failed(format!("A rule denies the MCP server {name}.")));
    }
    Ok(server)
}
