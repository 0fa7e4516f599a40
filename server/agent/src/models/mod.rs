//! Which model a session talks to, and on what terms.

use std::sync::Arc;
use std::time::Instant;

use dashmap::DashMap;
use tine_config::{Config, Profile};
use tine_context::Limits;
use tine_model::models::{self, Price};
use tine_model::{Block, Client, Effort, Message, Request, Role, Usage};
use tine_store::record::{Fact, Facts, Model, Setup, Spend, Spent};

use crate::commands::Command;
use crate::{Agent, Error, Result, Session};

pub const COMMANDS: &[Command] = &[];

#[derive(Default)]
pub(crate) struct AgentState {
    /// By endpoint, so that connections stay open between turns.
    clients: DashMap<String, Client>,
}

/// The limits and price of a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Terms {
    pub model: String,
    pub limits: Limits,
    pub price: Option<Price>,
}

impl Terms {
    /// `None` when the price is unknown.
    pub fn cost(&self, usage: Usage) -> Option<f64> {
        self.price.map(|price| price.cost(usage))
    }
}

/// A way to talk to a session's model.
#[derive(Clone)]
pub struct Connection {
    pub profile: Profile,
    pub client: Client,
}

/// The profile for a session: the one with its recorded endpoint and model, or the default for a new one.
pub fn choose(config: &Config, facts: &Facts) -> Result<Profile> {
    let Some(model) = &facts.model else { return Ok(config.profile(None, None)?) };
    let same = |profile: &Profile| profile.endpoint.api == model.api && profile.endpoint.display_url() == model.url;
    let found = config.profiles().into_iter().find(same).ok_or_else(|| {
        Error::failed(format!(
            "This session's endpoint, {}, is no longer configured. Use --profile or --model.",
            model.url
        ))
    })?;
    Ok(config.profile(Some(&found.name), Some(&model.name))?)
}

/// Makes no request. With no usable profile, the terms are a guess.
pub fn terms(_agent: &Agent, config: &Config, facts: &Facts) -> Terms {
    let profile = choose(config, facts).ok();
    let model = facts.model.as_ref().map(|model| model.name.clone());
    let model = model.or_else(|| Some(profile.as_ref()?.model.clone())).unwrap_or_default();
    let (known, guess) = (models::lookup(&model), Limits::default());
    let window = profile.as_ref().and_then(|profile| profile.window).or(known.map(|known| known.window));
    let max_output = profile.as_ref().and_then(|profile| profile.max_output).or(known.map(|known| known.max_output));
    let limits = Limits {
        window: window.unwrap_or(guess.window).min(config.settings.auto_compact_window.unwrap_or(u64::MAX)),
        max_output: max_output.unwrap_or(guess.max_output),
        threshold: profile.as_ref().and_then(|profile| profile.compact_threshold).unwrap_or(guess.threshold),
        auto_compact: config.settings.auto_compact_enabled,
        guessed: window.is_none(),
    };
    Terms { model, limits, price: profile.and_then(|profile| profile.price).or(known.and_then(|known| known.price)) }
}

/// Records the session's model if it has none yet, and brings its terms up to date.
pub async fn connect(session: &Arc<Session>) -> Result<Connection> {
    let profile = choose(&*session.config()?, &session.state().facts)?;
    let endpoint = &profile.endpoint;
    let (name, api, url) = (profile.model.clone(), endpoint.api, endpoint.display_url());
    let client =
        session.agent.models.clients.entry(url.clone()).or_insert_with(|| Client::new(endpoint.clone())).clone();
    session.set(Fact::Model(Model { name, api, url, profile: Some(profile.name.clone()), effort: profile.effort }))?;
    Ok(Connection { profile, client })
}

/// Applies `--model` and `--profile` to a resumed session.
pub fn apply_launch(_session: &Arc<Session>) -> Result<()> {
    Ok(())
}

/// Remembers that the endpoint takes no more than `window` tokens for this model.
pub fn learn_window(_agent: &Agent, _connection: &Connection, _window: u64) -> Result<()> {
    Ok(())
}

/// The exact size of a request, from a server that can count without running its model.
pub async fn count_tokens(_session: &Arc<Session>, _setup: &Setup, _messages: Vec<Message<'_>>) -> Option<u64> {
    None
}

impl Connection {
    pub fn name(&self) -> &str {
        &self.profile.model
    }

    /// A request that shares the conversation's cached prefix.
    pub fn request<'a>(
        &'a self,
        setup: &'a Setup,
        messages: Vec<Message<'a>>,
        max_tokens: u64,
        cache_key: &'a str,
    ) -> Request<'a> {
        let (model, effort) = (self.name(), self.profile.effort);
        Request {
            model,
            system: &setup.system,
            tools: &setup.tools,
            messages,
            max_tokens,
            effort,
            cache_key: Some(cache_key),
        }
    }

    /// A request that stands alone, with no tools and as little thinking as the model allows.
    pub fn plain<'a>(model: &'a str, system: &'a str, text: String, max_tokens: u64) -> Request<'a> {
        let messages = vec![Message { role: Role::User, blocks: vec![std::borrow::Cow::Owned(Block::text(text))] }];
        Request { model, system, tools: &[], messages, max_tokens, effort: Some(Effort::Off), cache_key: None }
    }

    /// Sends a request that is no part of the conversation. The caller records what it cost.
    pub async fn ask(
        &self,
        purpose: &str,
        request: &Request<'_>,
        on: &mut (dyn FnMut(tine_model::Event<'_>) + Send),
    ) -> Result<(tine_model::Reply, Spend), tine_model::Error> {
        let started = Instant::now();
        let reply = self.client.stream(request, on).await?;
        let own = self.profile.price.filter(|_| request.model == self.name());
        let price = own.or_else(|| models::lookup(request.model)?.price);
        let usd = price.zip(reply.usage).map(|(price, usage)| price.cost(usage));
        let (usage, millis) = (reply.usage.unwrap_or_default(), started.elapsed().as_millis() as u64);
        let spent = Spent { usage, millis, usd: usd.unwrap_or(0.0), unpriced: usd.is_none().into() };
        Ok((reply, Spend { purpose: purpose.to_owned(), model: request.model.to_owned(), spent }))
    }
}

/// What an empty pane shows: how to add a model, or how to begin.
pub fn welcome(agent: &Arc<Agent>, folder: &std::path::Path) -> Result<tine_protocol::Welcome> {
    let profile = agent.config(folder).and_then(|config| Ok(config.profile(None, None)?));
    let text = profile.as_ref().map_or_else(ToString::to_string, |_| "Ask Tine about this project.".to_owned());
    let model = profile.as_ref().ok().map(|profile| profile.model.clone());
    Ok(tine_protocol::Welcome { ready: profile.is_ok(), text, model, ..Default::default() })
}
