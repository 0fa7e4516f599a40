//! Finding out how much a model really takes: by asking its server, from a refusal, and from what it reports.

use std::sync::Arc;
use std::time::Duration;

use tine_model::{Api, Message, Usage, models, presets};
use tine_protocol::Outcome;
use tine_store::record::{Fact, Model, Setup};

use super::findings::Findings;
use super::{Connection, choose, terms};
use crate::commands::Invocation;
use crate::{Agent, Error, Result, Session, Turn, text};

/// How long a request waits for the server's answer. A slower one takes effect when it comes.
const MOMENT: Duration = Duration::from_millis(400);
/// How long it waits when the answer decides which model is asked.
const LISTING: Duration = Duration::from_secs(4);
/// How long an answer holds, in milliseconds. A local server is often restarted with another window.
const LOCAL_LIFE: i64 = 5_000;
/// One that told nothing may be a relay to a slow, distant one.
const SILENT_LOCAL_LIFE: i64 = 5 * 60_000;
const REMOTE_LIFE: i64 = 24 * 3_600_000;
/// No server truncates a prompt of fewer tokens.
const SMALLEST_TRUNCATED: u64 = 4_000;

/// Asks the server about the model, unless its last answer is fresh and not wanted `again`.
pub(super) async fn discover(session: &Arc<Session>, connection: &Connection, again: bool) -> Result<()> {
    let known = Findings::read(&session.agent, &connection.profile);
    let life = match (connection.profile.endpoint.is_loopback(), known.window) {
        (true, Some(_)) => LOCAL_LIFE,
        (true, None) => SILENT_LOCAL_LIFE,
        (false, _) => REMOTE_LIFE,
    };
    if !again && (0..life).contains(&text::now().saturating_sub(known.asked)) {
        return Ok(());
    }
    let profile = &connection.profile;
    let patience = if !presets::is_hosted(&profile.endpoint) {
        if profile.model_is_assumed { LISTING } else { MOMENT }
    } else if models::lookup_at(&profile.endpoint, &profile.model).is_none() {
        MOMENT
    } else {
        // The catalog's figures are this provider's own, so no request waits to hear them again.
        Duration::ZERO
    };
    let (session, connection) = (session.clone(), connection.clone());
    let asking = tokio::spawn(async move {
        ask_server(&session.agent, &connection).await;
        refresh_terms(&session)
    });
    tokio::time::timeout(patience, asking).await.unwrap_or(Ok(Ok(())))?
}

pub(super) async fn ask_server(agent: &Agent, connection: &Connection) {
    let found = connection.client.discover(connection.name()).await;
    let saved = Findings::change(agent, &connection.profile, |findings| {
        findings.asked = text::now();
        // What was known stays when the server does not answer, and while Ollama has the model unloaded.
        if let Some(found) = found {
            (findings.window, findings.max_output) = (found.window.or(findings.window), found.max_output);
            findings.counts_tokens = found.counts_tokens;
            findings.unloaded = found.unloaded;
            findings.stand_in = found.stand_in;
        }
    });
    // It holds in this process, and the session's own first write reports a store that cannot be written.
    saved.unwrap_or_else(|error| tracing::debug!("{error}"));
}

/// Has the server load the model, if it tells the window only then.
pub(super) async fn load(agent: &Agent, connection: &Connection) -> Result<bool> {
    if !Findings::read(agent, &connection.profile).unloaded {
        return Ok(false);
    }
    connection.client.load(connection.name()).await;
    ask_server(agent, connection).await;
    // Some models never show as loaded, and one try is enough.
    Findings::change(agent, &connection.profile, |findings| findings.unloaded = false).map(|()| true)
}

/// Learns a local model's real window before a request, since Ollama cuts a longer prompt without a word.
pub async fn before_request(turn: &Arc<Turn>) -> Result<()> {
    let session = &turn.session;
    let profile = &turn.model.profile;
    if profile.window.is_some() || presets::is_hosted(&profile.endpoint) {
        return Ok(());
    }
    if turn.unless_cancelled(load(&session.agent, &turn.model)).await? {
        refresh_terms(session)?;
    }
    let sourced = terms::of(&session.agent, &*session.config()?, Some(profile), &profile.model);
    turn.root().warn_once(sourced.warning())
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
    // A server that loads models on demand may tell the window only now.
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
    Findings::change(agent, &connection.profile, |findings| findings.token_limit = Some(window))
}

/// Sets or clears a limit that holds for this session alone.
pub fn infer_window(session: &Arc<Session>, inferred_window: Option<u64>) -> Result<()> {
    match session.state().facts.model.clone() {
        Some(model) => session.set(Fact::Model(Model { inferred_window, ..model })),
        None => Ok(()),
    }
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
    let mut profile = choose(&config, &call.session()?.state().facts)?;
    match call.text() {
        None => {}
        Some("forget") => {
            Findings::change(&call.agent, &profile, |findings| (findings.token_limit, findings.asked) = (None, 0))?;
            profile.inferred_window = None;
            infer_window(call.session()?, None)?;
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
