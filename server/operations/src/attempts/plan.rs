//! From what the user asked for to the attempts that will run, and what they may cost.

use std::time::Duration;

use tine_config::{Config, Profile};
use tine_model::Usage;
use tine_model::models::Price;
use tine_session::model::{choice, facts};
use tine_session::{Error, Result, Session};

pub const MAX_ATTEMPTS: usize = 8;
const USUAL_ATTEMPTS: usize = 2;
const CHECK_SECONDS: u64 = 600;

/// The estimate takes an attempt to make so many requests, each of which adds so many tokens of input and of output.
const REQUESTS: u64 = 20;
const NEW_INPUT: u64 = 2_000;
const OUTPUT: u64 = 500;

#[derive(Clone, Default)]
pub struct Request {
    pub prompt: String,
    /// How many attempts get the prompt alone.
    pub count: Option<usize>,
    /// Each adds an attempt that gets this instruction too.
    pub approaches: Vec<String>,
    /// Names of models or profiles, which the attempts take in turn.
    pub models: Vec<String>,
    pub check: Option<String>,
    pub check_seconds: Option<u64>,
    pub budget_usd: Option<f64>,
}

pub struct Plan {
    pub prompt: String,
    pub entrants: Vec<Entrant>,
    pub check: Option<String>,
    pub check_timeout: Duration,
    /// `None` if a model's price is unknown.
    pub estimate_usd: Option<f64>,
    pub budget_usd: Option<f64>,
}

/// What sets one attempt apart.
pub struct Entrant {
    pub approach: Option<String>,
    pub profile: Profile,
}

impl Plan {
    /// `context_tokens` is the size of the conversation that the attempts go on from.
    pub fn new(session: &Session, request: Request, context_tokens: u64) -> Result<Self> {
        let config = session.configure().wait()?;
        let plain = request
            .count
            .unwrap_or_else(|| USUAL_ATTEMPTS.max(request.models.len()).saturating_sub(request.approaches.len()));
        let total = plain.saturating_add(request.approaches.len());
        if !(1..=MAX_ATTEMPTS).contains(&total) {
            return Err(Error::usage(format!(
                "/try runs from 1 to {MAX_ATTEMPTS} attempts, and this asks for {total}."
            )));
        }
        if request.models.len() > total {
            return Err(Error::usage("There are more models than attempts. Leave out --count, or raise it."));
        }
        let profiles = profiles(session, &config, &request.models)?;
        let approaches = std::iter::repeat_n(None, plain).chain(request.approaches.into_iter().map(Some));
        let entrants = approaches.zip(profiles.iter().cycle());
        let entrants: Vec<_> =
            entrants.map(|(approach, profile)| Entrant { approach, profile: profile.clone() }).collect();

        let price = |profile: &Profile| facts::of(session.host(), &config, Some(profile), &profile.model).facts.price;
        let estimates = entrants
            .iter()
            .enumerate()
            .map(|(index, entrant)| Some(estimate(&price(&entrant.profile)?, context_tokens, index < profiles.len())));
        let estimate_usd: Option<f64> = estimates.sum();
        let given = request.budget_usd.into_iter().chain(session.client.options.max_budget_usd).reduce(f64::min);
        if given.is_some()
            && let Some(unpriced) = profiles.iter().find(|profile| price(profile).is_none())
        {
            return Err(Error::failed(format!(
                "The price of {} is unknown, so a budget cannot be kept. Set `price` in its profile.",
                unpriced.model
            )));
        }
        Ok(Self {
            prompt: request.prompt,
            entrants,
            check: request.check,
            check_timeout: Duration::from_secs(request.check_seconds.unwrap_or(CHECK_SECONDS)),
            estimate_usd,
            // A model that costs nothing needs no budget.
            budget_usd: given.or(estimate_usd.filter(|usd| *usd > 0.0).map(|usd| 2.0 * usd)),
        })
    }
}

/// With no names, the session's own.
fn profiles(session: &Session, config: &Config, names: &[String]) -> Result<Vec<Profile>> {
    let facts = &session.state().facts;
    if names.is_empty() {
        return Ok(vec![choice::choose(config, facts)?]);
    }
    let known = config.profiles();
    let named = |name: &String| match known.iter().find(|profile| profile.name == *name) {
        Some(profile) => choice::change(config, facts, Some(name), Some(&profile.model)),
        None => choice::change(config, facts, None, Some(name)),
    };
    names.iter().map(named).collect()
}

/// The attempt that `is_first` on its model may have to write the conversation to the cache.
fn estimate(price: &Price, context: u64, is_first: bool) -> f64 {
    let usage = |request: u64| {
        let prompt = context + (request + 1) * (NEW_INPUT + OUTPUT);
        let cache_write = if is_first && request == 0 { prompt } else { NEW_INPUT + OUTPUT };
        Usage { cache_read: prompt - cache_write, cache_write, output: OUTPUT, ..Usage::default() }
    };
    (0..REQUESTS).map(|request| price.cost(usage(request))).sum()
}
