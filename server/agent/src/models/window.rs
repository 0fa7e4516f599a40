//! Finding out how much a model really takes: by asking its server, from a refusal, and from what it reports.

use std::sync::Arc;
use std::time::Duration;

use tine_model::{Api, Message, Usage, models};
use tine_protocol::Outcome;
use tine_store::record::Setup;

use super::findings::Findings;
use super::{Connection, choose, terms};
use crate::commands::Invocation;
use crate::{Agent, Error, Result, Session, Turn, text};

/// How long a request waits for the server's answer. A slower one takes effect when it comes.
const MOMENT: Duration = Duration::from_millis(400);
/// How long an answer holds, in milliseconds. A local server is often restarted with another window.
const LOCAL_LIFE: i64 = 5_000;
/// One that told nothing may be a relay to a slow, distant one.
const SILENT_LOCAL_LIFE: i64 = 5 * 60_000;
const REMOTE_LIFE: i64 = 24 * 3_600_000;
/// No server truncates a prompt of fewer tokens.
const SMALLEST_TRUNCATED: u64 = 4_000;

/// Asks the server about a model that the table lacks, unless its last answer is fresh and not wanted `again`.
pub(super) async fn discover(session: &Arc<Session>, connection: &Connection, again: bool) -> Result<()> {
    if models::lookup(connection.name()).is_some() {
        return Ok(());
    }
    let known = Findings::read(&session.agent, &connection.profile);
    let life = match (connection.profile.endpoint.is_loopback(), known.window) {
        (true, Some(_)) => LOCAL_LIFE,
        (true, None) => SILENT_LOCAL_LIFE,
        (false, _) => REMOTE_LIFE,
    };
    if !again && (0..life).contains(&text::now().saturating_sub(known.asked)) {
        return Ok(());
    }
    let (session, connection) = (session.clone(), connection.clone());
    let asking = tokio::spawn(async move {
        ask_server(&session.agent, &connection).await;
        refresh_terms(&session)
    });
    tokio::time::timeout(MOMENT, asking).await.unwrap_or(Ok(Ok(())))?
}

pub(super) async fn ask_server(agent: &Agent, connection: &Connection) {
    let found = connection.client.discover(connection.name()).await;
    let saved = Findings::change(agent, &connection.profile, |findings| {
        findings.asked = text::now();
        // Ollama says nothing of a model that it has unloaded, and will load it as before.
        if let Some(found) = found {
            (findings.window, findings.max_output) = (found.window.or(findings.window), found.max_output);
            findings.counts_tokens = found.counts_tokens;
        }
    });
    // It holds in this process, and the session's own first write reports a store that cannot be written.
    saved.unwrap_or_else(|error| tracing::debug!("{error}"));
}

fn refresh_terms(session: &Session) -> Result<()> {
    let (config, state) = (session.config()?, session.state());
    let new = terms(&session.agent, &config, &state.facts);
    if !new.model.is_empty() && new != session.terms() {
        session.set_terms(new);
    }
    Ok(())
}

/// Checks a reply's `usage` against the `estimate` of what was sent.
pub async fn after_reply(turn: &Arc<Turn>, usage: Option<Usage>, estimate: u64) -> Result<()> {
    let (session, profile) = (&turn.session, &turn.model.profile);
    if profile.endpoint.api != Api::Chat {
        return Ok(());
    }
    // Ollama tells a model's window only once it has loaded it.
    let first = session.agent.models.replied.insert((profile.endpoint.display_url(), profile.model.clone()));
    let may_be_ollama = profile.endpoint.is_loopback() || profile.endpoint.host().ends_with(":11434");
    if first && may_be_ollama && profile.window.is_none() && !Findings::read(&session.agent, profile).counts_tokens {
        discover(session, &turn.model, true).await?;
    }
    if estimate > SMALLEST_TRUNCATED && (1..estimate / 2).contains(&usage.map_or(0, Usage::prompt)) {
        return turn.root().warn_once([format!(
            "{} counted under half of the tokens that Tine sent, so it may be dropping the start of the conversation. \
             Give it a larger window (for Ollama, OLLAMA_CONTEXT_LENGTH), or set `window` in the profile.",
            text::code(profile.endpoint.host())
        )]);
    }
    Ok(())
}

/// Remembers that the endpoint takes no more than `window` tokens for this model.
pub fn learn_window(agent: &Agent, connection: &Connection, window: u64) -> Result<()> {
    Findings::change(agent, &connection.profile, |findings| findings.learned = Some(window))
}

/// The exact size of a request, from a server that can count without running its model.
pub async fn count_tokens(session: &Arc<Session>, setup: &Setup, messages: Vec<Message<'_>>) -> Option<u64> {
    let config = session.config().ok()?;
    let mut connection = Connection::new(&session.agent, choose(&config, &session.state().facts).ok()?);
    if connection.profile.endpoint.is_loopback() {
        tokio::time::timeout(MOMENT, connection.find_model()).await.ok()?.ok()?;
    }
    if connection.name().is_empty() {
        return None;
    }
    discover(session, &connection, false).await.ok()?;
    session.set_terms(terms::of(&session.agent, &config, Some(&connection.profile), connection.name()).terms);
    if !Findings::read(&session.agent, &connection.profile).counts_tokens {
        return None;
    }
    connection.client.count_tokens(&connection.request(setup, messages, 1, "count")).await
}

pub(super) fn command(call: Invocation) -> Result<Outcome> {
    let config = call.fresh_config()?;
    let profile = choose(&config, &call.session()?.state().facts)?;
    match call.text() {
        None => {}
        Some("forget") => {
            Findings::change(&call.agent, &profile, |findings| (findings.learned, findings.asked) = (None, 0))?;
            call.fresh_config()?;
        }
        Some(_) => return Err(Error::usage("/window takes only `forget`. To set a size, put `window` in a profile.")),
    }
    let sourced = terms::of(&call.agent, &config, Some(&profile), &profile.model);
    let limits = sourced.terms.limits;
    let compaction = match limits.auto_compact {
        true => format!("Compaction starts at {}.", limits.trigger()),
        false => "Automatic compaction is off.".to_owned(),
    };
    Ok(Outcome::say(format!("{} {compaction}", sourced.explain())))
}
