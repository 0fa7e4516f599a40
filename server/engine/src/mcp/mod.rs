//! MCP servers in a session. The sessions of one folder share them.

mod announce;
mod prompts;
mod tools;

use std::sync::Arc;

use async_trait::async_trait;
pub use prompts::completions;
pub(crate) use prompts::invoke_prompt;
use tine_config::Config;
use tine_session::{Error, Host, Result, Session};
use tine_store::record::Prompt;
use tine_tools::mcp::{Server, Servers, State, prefix};
use tine_tools::{Environment, Policy};
pub(crate) use tools::{Browse, ServerTool};

use crate::Turn;
use crate::tools::workspace;
use crate::turn_hooks::{Briefing, TurnHook};

/// Brings the folder's running servers into line with `config`. It does not wait.
pub fn start(host: &Host, config: &Config) -> Arc<Servers> {
    let servers = host.project(&config.folder).parts.get::<Servers>();
    servers.configure(config, || Environment::of(config));
    servers
}

/// The servers of the session's folder. This starts none.
pub fn servers(session: &Session) -> Arc<Servers> {
    session.project().parts.get()
}

/// Whether a deny rule names the whole server.
fn is_denied(policy: &Policy, server: &str) -> bool {
    policy.hides(&format!("{}*", prefix(server)))
}

/// The running servers that no rule denies.
fn usable(session: &Session) -> Result<Vec<Arc<Server>>> {
    let mut servers = servers(session).all();
    if !servers.is_empty() {
        let policy = workspace::of_session(session)?.policy;
        servers.retain(|server| !is_denied(&policy, server.name()));
    }
    Ok(servers)
}

/// The tools of the connected servers that the model is told of.
pub fn tool_names(session: &Session) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for server in usable(session)? {
        if let State::Connected(server) = server.state() {
            names.extend(announce::offered(session, session, &server.catalog)?.iter().map(|spec| spec.name.clone()));
        }
    }
    Ok(names)
}

fn named(session: &Session, name: &str) -> Result<Arc<Server>> {
    let server = servers(session).named(name).map_err(Error::usage)?;
    if is_denied(&workspace::of_session(session)?.policy, server.name()) {
        return Err(Error::failed(format!("A rule denies the MCP server {name}.")));
    }
    Ok(server)
}

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    fn on_follow(&self, session: &Session) {
        // The first prompt meets any fault in the settings, and reports it.
        if let Ok(config) = session.config() {
            start(session.host(), &config);
        }
    }

    fn brief(&self, session: &Session, briefing: &mut Briefing) -> Result<()> {
        briefing.notes.extend(announce::notes(session, session)?);
        Ok(())
    }

    async fn on_prompt(&self, session: &Session, prompt: &mut Prompt) -> Result<()> {
        start(session.host(), &*session.config()?);
        prompts::attach_resources(session, prompt).await
    }

    /// The user may just have trusted the folder, which lets more servers in.
    async fn on_turn_start(&self, turn: &Arc<Turn>) -> Result<()> {
        if turn.parent.is_none() {
            start(turn.session.host(), &*turn.config()?);
        }
        Ok(())
    }

    async fn before_request(&self, turn: &Arc<Turn>) -> Result<()> {
        announce::tell_model(turn).await?;
        announce::tell_user(turn).await
    }

    async fn keeps_going(&self, turn: &Arc<Turn>) -> Result<bool> {
        announce::tell_user(turn).await?;
        Ok(false)
    }
}
