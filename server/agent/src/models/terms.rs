//! The limits and price of a model, and where its window comes from.

use tine_config::{Config, Profile};
use tine_context::Limits;
use tine_model::Usage;
use tine_model::models::{self, Price};
use tine_store::record::Facts;

use super::choose;
use super::findings::Findings;
use crate::{Agent, Error, Result};

/// Below this not even the tools of `--bare` and a short exchange fit.
const SMALLEST_WINDOW: u64 = 2_000;
/// The Responses API refuses less.
const SMALLEST_OUTPUT: u64 = 16;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Profile,
    Table,
    Server,
    Learned,
    Setting,
    Guess,
}

pub(super) struct Sourced {
    pub terms: Terms,
    pub source: Source,
}

/// Makes no request. With no usable profile, the terms are a guess.
pub fn terms(agent: &Agent, config: &Config, facts: &Facts) -> Terms {
    let profile = choose(config, facts).ok();
    let model = profile.as_ref().map(|profile| &profile.model).or(facts.model.as_ref().map(|model| &model.name));
    of(agent, config, profile.as_ref(), model.map_or("", String::as_str)).terms
}

pub(super) fn of(agent: &Agent, config: &Config, profile: Option<&Profile>, model: &str) -> Sourced {
    let (known, guess) = (models::lookup(model), Limits::default());
    let found = profile.map(|profile| Findings::read(agent, profile)).unwrap_or_default();
    let from = |window: Option<u64>, source| window.map(|window| (window, source));
    let stated = from(profile.and_then(|profile| profile.window), Source::Profile)
        .or(from(known.map(|known| known.window), Source::Table))
        .or(from(found.window, Source::Server));
    let caps = [from(found.learned, Source::Learned), from(config.settings.auto_compact_window, Source::Setting)];
    let smaller = |least: (u64, Source), cap: (u64, Source)| if cap.0 < least.0 { cap } else { least };
    let (window, source) = caps.into_iter().flatten().fold(stated.unwrap_or((guess.window, Source::Guess)), smaller);
    let max_output = profile.and_then(|profile| profile.max_output).or(known.map(|known| known.max_output));
    let limits = Limits {
        window,
        max_output: max_output.or(found.max_output).unwrap_or(guess.max_output),
        threshold: profile.and_then(|profile| profile.compact_threshold).unwrap_or(guess.threshold),
        auto_compact: config.settings.auto_compact_enabled,
        guessed: source == Source::Guess,
    };
    let price = profile.and_then(|profile| profile.price).or(known.and_then(|known| known.price));
    Sourced { terms: Terms { model: model.to_owned(), limits, price }, source }
}

impl Sourced {
    /// The window, where the figure is from, and how to change it.
    pub fn explain(&self) -> String {
        let source = match self.source {
            Source::Profile => "from `window` in your profile. Change it there.",
            Source::Table => "from Tine's table of models. `window` in a profile overrides it.",
            Source::Server => {
                "as the server reports it. To raise it, restart llama.cpp with `-c` or Ollama with OLLAMA_CONTEXT_LENGTH."
            }
            Source::Learned => "learned when the endpoint refused a longer request. `/window forget` unlearns it.",
            Source::Setting => "from `autoCompactWindow` in your settings. Change it there.",
            Source::Guess => "a guess, since the server does not say. Set `window` in a profile.",
        };
        format!("The window is {} tokens, {source}", self.terms.limits.window)
    }

    /// Refuses limits within which no turn can work.
    pub fn check(&self) -> Result<()> {
        let Limits { window, max_output, .. } = self.terms.limits;
        if window < SMALLEST_WINDOW {
            Err(Error::failed(format!("Tine needs a window of {SMALLEST_WINDOW} tokens or more. {}", self.explain())))
        } else if max_output < SMALLEST_OUTPUT {
            Err(Error::failed(format!("No answer fits in {max_output} tokens. Raise `maxOutput` in the profile.")))
        } else {
            Ok(())
        }
    }
}
