//! Finding out how much a model really takes: by asking its server, from a refusal, and from what it reports.

use std::sync::Arc;
use std::time::Duration;

use tine_model::{Api, Message, Usage, models, presets};

use dashmap::DashSet;
use tine_session::model::{Findings, choose, facts};
use tine_session::{Host, Pending, Result, Session, text};
use tine_store::record::{Fact, Model, Record, Setup};

use super::Connection;
use crate::Turn;
use crate::turn::setup::warn_once;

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

/// The models, by endpoint, that have replied to this process.
#[derive(Default)]
struct Replied(DashSet<(String, String)>);

/// Asks the server about the model, unless its last answer is fresh and not wanted `again`.
pub async fn discover(session: &Session, connection: &Connection, again: bool) -> Result<()> {
    let known = Findings::read(session.host(), &connection.profile);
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
        ask_server(session.host(), &connection).await;
        refresh_facts(&session).await
    });
    tokio::time::timeout(patience, asking).await.unwrap_or(Ok(Ok(())))?
}

pub async fn ask_server(host: &Host, connection: &Connection) {
    let found = connection.client.discover(connection.name()).await;
    let saved = Findings::change(host, &connection.profile, |findings| {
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
pub async fn load(host: &Host, connection: &Connection) -> Result<bool> {
    if !Findings::read(host, &connection.profile).unloaded {
        return Ok(false);
    }
    connection.client.load(connection.name()).await;
    ask_server(host, connection).await;
    // Some models never show as loaded, and one try is enough.
    Findings::change(host, &connection.profile, |findings| findings.unloaded = false).map(|()| true)
}

/// Learns a local model's real window before a request, since Ollama cuts a longer prompt without a word.
pub(super) async fn before_request(turn: &Arc<Turn>) -> Result<()> {
    let session = &turn.session;
    let profile = &turn.model.profile;
    if profile.window.is_some() || presets::is_hosted(&profile.endpoint) {
        return Ok(());
    }
    if turn.unless_cancelled(load(session.host(), &turn.model)).await? {
        refresh_facts(session).await?;
    }
    let explained = facts::of(session.host(), &*session.config()?, Some(profile), &profile.model);
    warn_once(turn.root(), explained.warning().into_iter().collect()).await
}

async fn refresh_facts(session: &Session) -> Result<()> {
    let new = facts(session.host(), &*session.config()?, &session.state().facts);
    if new.model.is_empty() { Ok(()) } else { session.set_model(new).await }
}

/// Checks a reply's `usage` against the `estimate` of what was sent.
pub(super) async fn after_reply(turn: &Arc<Turn>, usage: Option<Usage>, estimate: u64) -> Result<()> {
    let (session, profile) = (&turn.session, &turn.model.profile);
    if profile.endpoint.api != Api::Chat {
        return Ok(());
    }
    // A server that loads models on demand may tell the window only now.
    let first = session.host().parts.get::<Replied>().0.insert((profile.endpoint.display_url(), profile.model.clone()));
    let may_be_ollama = profile.endpoint.is_loopback() || profile.endpoint.host().ends_with(":11434");
    if first && may_be_ollama && profile.window.is_none() && !Findings::read(session.host(), profile).counts_tokens {
        discover(session, &turn.model, true).await?;
    }
    if estimate > SMALLEST_TRUNCATED && (1..estimate / 2).contains(&usage.map_or(0, Usage::prompt)) {
        return warn_once(turn.root(), vec![format!(
            "{} counted under half of the tokens that Tine sent, so it may be dropping the start of the conversation. \
             Give it a larger window (for Ollama, OLLAMA_CONTEXT_LENGTH), or set `window` in the profile.",
            text::code(profile.endpoint.host()))]).await;
    }
    Ok(())
}

/// Remembers that the endpoint takes no more than `window` tokens for this model.
pub fn learn_window(host: &Host, connection: &Connection, window: u64) -> Result<()> {
    Findings::change(host, &connection.profile, |findings| findings.token_limit = Some(window))
}

/// Sets or clears a limit that holds for this session alone.
pub fn infer_window(session: &Session, inferred_window: Option<u64>) -> Pending<()> {
    session.write(move |writer| {
        if let Some(model) = writer.state().facts.model.clone()
            && model.inferred_window != inferred_window
        {
            writer.append(Record::Set(Fact::Model(Model { inferred_window, ..model })))?;
        }
        Ok(())
    })
}

/// The exact size of a request, from a server that can count without running its model.
pub async fn count_tokens(session: &Session, setup: &Setup, messages: Vec<Message<'_>>) -> Option<u64> {
    let config = session.config().ok()?;
    let mut connection = Connection::new(session.host(), choose(&config, &session.state().facts).ok()?);
    if connection.profile.endpoint.is_loopback() {
        tokio::time::timeout(MOMENT, connection.find_model()).await.ok()?.ok()?;
    }
    if connection.name().is_empty() {
        return None;
    }
    discover(session, &connection, false).await.ok()?;
    session
        .set_model(facts::of(session.host(), &config, Some(&connection.profile), connection.name()).facts)
        .await
        .ok()?;
    if !Findings::read(session.host(), &connection.profile).counts_tokens {
        return None;
    }
    connection.client.count_tokens(&connection.request(setup, messages, 1, "count")).await
}
