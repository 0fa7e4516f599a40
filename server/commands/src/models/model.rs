//! `/model`: go on with another model, here, in a branch or in a new session.

use clap::Parser;
use tine_config::{Config, Profile, resolve_model};
use tine_context::Context;
use tine_engine::model::{Connection, adopt};
use tine_operations::{branches, sessions};
use tine_protocol::{BranchParams, Field, Menu, MenuRow, Outcome};
use tine_session::model::{choice, facts};
use tine_session::{Host, Result, text};
use tine_store::State;
use tine_store::record::Facts;

use super::Login;
use crate::command::{Flags, parse_flags};
use crate::{Command, Invocation};

const MAX_LISTED: usize = 500;

#[derive(Default, Parser)]
pub(super) struct Model {
    /// A model's id, `opus`, `sonnet` or `haiku`, or a profile's name
    model: Option<String>,
    #[arg(long)]
    profile: Option<String>,
    /// Go on in this session
    #[arg(long = "continue", group = "way")]
    continue_: bool,
    /// Go on in a branch
    #[arg(long, group = "way")]
    branch: bool,
    /// Start a session with no history
    #[arg(long, group = "way")]
    fresh: bool,
    /// List the models that the endpoint serves
    #[arg(long, group = "way")]
    list: bool,
    #[arg(long, hide = true, group = "way")]
    ask: bool,
}

impl Command for Model {
    const NAME: &str = "model";
    const USAGE: &str = "[MODEL] [--profile NAME]";
    const ABOUT: &str = "Change the model";

    fn parse(arguments: &str) -> Result<Self> {
        parse_flags(arguments)
    }

    fn arguments(&self) -> String {
        Flags::default()
            .word(self.model.as_ref())
            .option("profile", &self.profile)
            .switch("continue", self.continue_)
            .switch("branch", self.branch)
            .switch("fresh", self.fresh)
            .switch("list", self.list)
            .switch("ask", self.ask)
            .finish()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        let config = call.fresh_config()?;
        let state = session.state();
        if self.list {
            return self.list_served(call, &config, &state.facts);
        }
        let typed = call.text(self.model.as_deref().unwrap_or_default());
        if typed.is_none() && self.profile.is_none() {
            if self.ask {
                return Ok(Self::default().ask(Field::line("Model", "")));
            }
            if !self.says_where() {
                return Ok(menu(&config, &state.facts));
            }
        }
        let target = self.target(&config, &state.facts, typed)?;
        let too_long = history_warning(call.host(), &config, &state, &target);
        let is_another = state.facts.model.as_ref().is_some_and(|present| !present.is_same(&choice::record(&target)));
        let has_history = state.carried.prompts > 0;
        if is_another && has_history && !self.says_where() && call.client.abilities.screen {
            return Ok(where_menu(&target, too_long.as_deref()));
        }
        self.switch(call, &target, too_long)
    }
}

impl Model {
    /// Changes to a profile, with its own model.
    pub fn of_profile(name: &str) -> Self {
        Self { profile: Some(name.to_owned()), ..Self::default() }
    }

    /// Changes to `model` at the profile's endpoint. An empty name leaves the choice to the server.
    fn at(profile: &Profile, model: &str) -> Self {
        Self { model: (!model.is_empty()).then(|| model.to_owned()), ..Self::of_profile(&profile.name) }
    }

    /// Whether the user has chosen the session to go on in.
    fn says_where(&self) -> bool {
        self.continue_ || self.branch || self.fresh
    }

    fn list_served(&self, call: &Invocation, config: &Config, facts: &Facts) -> Result<Outcome> {
        let profile = match &self.profile {
            Some(name) => config.profile(Some(name), None)?,
            None => choice::choose(config, facts)?,
        };
        let names =
            call.block_on(async { Ok(Connection::new(call.host(), profile.clone()).client.models().await?) })?;
        let rows = names.iter().take(MAX_LISTED).map(|name| Self::at(&profile, name).row(text::line(name, 120)));
        Ok(Menu { title: format!("Models at {}", profile.endpoint.host()), rows: rows.collect() }.into())
    }

    /// The profile to change to. `typed` is the name of a model or of a profile.
    fn target(&self, config: &Config, facts: &Facts, typed: Option<&str>) -> Result<Profile> {
        let profiles = config.profiles();
        let find = |name: &str| profiles.iter().find(|profile| profile.name == name);
        let (profile, model) = match (self.profile.as_deref(), typed) {
            (None, Some(name)) if find(name).is_some() => (Some(name), None),
            named => named,
        };
        // Here a profile alone means its own model, not the one that `--model` named at the start.
        let own_model = profile.and_then(find).map(|listed| listed.model.as_str());
        let mut target = choice::change(config, facts, profile, model.or(own_model))?;
        if let Some(present) = &facts.model
            && present.profile.as_ref() == Some(&target.name)
        {
            target.effort = present.effort;
        }
        Ok(target)
    }

    fn switch(&self, call: &Invocation, target: &Profile, too_long: Option<String>) -> Result<Outcome> {
        let session = call.session()?;
        let destination = if self.fresh {
            sessions::start(&call.client, &session.folder(), None)?
        } else if self.branch {
            branches::branch(session, &BranchParams::default())?.session
        } else {
            session.clone()
        };
        adopt(&destination, target)?;
        let mut text =
            format!("The model is now {} at {}.", text::code(name(target)), text::code(target.endpoint.host()));
        if let Some(warning) = too_long
            && !self.fresh
        {
            text += &format!(" {warning}.");
        }
        let mut outcome = Outcome::say(text);
        if destination.id() != session.id() {
            outcome.open = Some(call.feed.follow(&destination, None)?);
        }
        Ok(outcome)
    }
}

/// What to tell the user if the history is too long for the target's window.
fn history_warning(host: &Host, config: &Config, state: &State, target: &Profile) -> Option<String> {
    let limits = facts::of(host, config, Some(target), &target.model).facts.limits;
    let total = Context::build(state).total();
    if total <= limits.trigger() {
        return None;
    }
    Some(format!(
        "The history ({} tokens) must be compacted to fit a window of {}",
        text::tokens(total),
        text::tokens(limits.window)
    ))
}

fn name(profile: &Profile) -> &str {
    if profile.model.is_empty() { "the server's own" } else { &profile.model }
}

/// Asks which session to go on in.
fn where_menu(target: &Profile, too_long: Option<&str>) -> Outcome {
    let history = too_long.unwrap_or("The whole history is sent to it");
    let change = || Model::at(target, &target.model);
    let rows = vec![
        Model { continue_: true, ..change() }.row("Continue here").described(history),
        Model { branch: true, ..change() }
            .row("Continue in a branch")
            .described(format!("This session keeps its model. {history}")),
        Model { fresh: true, ..change() }.row("Start fresh").described("A new session, with no history"),
    ];
    Menu { title: format!("Switch to {} at {}", name(target), target.endpoint.host()), rows }.into()
}

/// A row for each model to choose from. The current one comes first, if it is still configured.
pub fn model_rows(config: &Config, facts: &Facts) -> Vec<MenuRow> {
    let current = choice::choose(config, facts).ok();
    let mut rows = Vec::new();
    for (index, (profile, model)) in choices(config, current.as_ref()).iter().enumerate() {
        let mark = if index == 0 && current.is_some() { ", current" } else { "" };
        let label = if model.is_empty() { &profile.name } else { model };
        let description = format!("{} at {}{mark}", profile.name, profile.endpoint.host());
        rows.push(Model::at(profile, model).row(label).described(description));
    }
    rows
}

fn menu(config: &Config, facts: &Facts) -> Outcome {
    let current = choice::choose(config, facts).ok();
    let mut rows = model_rows(config, facts);
    let mut title = "Model".to_owned();
    if let Some(current) = &current {
        rows.push(Model { list: true, ..Model::default() }.row(format!("All at {}…", current.endpoint.host())));
        rows.push(Model { ask: true, ..Model::default() }.row("Type a model's name…"));
    } else if let Some(gone) = &facts.model {
        title = format!("{} is no longer configured. Go on with", gone.url);
        if config.profile(None, None).is_ok() {
            rows.push(Model { fresh: true, ..Model::default() }.row("A fresh session"));
        }
    }
    rows.push(Login::start().row("Add a provider…"));
    Menu { title, rows }.into()
}

/// The models that the menu offers, each with its profile. The current one comes first.
fn choices(config: &Config, current: Option<&Profile>) -> Vec<(Profile, String)> {
    let mut choices: Vec<_> = current.into_iter().map(|profile| (profile.clone(), profile.model.clone())).collect();
    // A local server that nobody has set up is most likely not there.
    let is_set_up = |profile: &Profile| profile.endpoint.key.is_some() || profile.source != tine_config::PRESET_SOURCE;
    for profile in config.profiles().into_iter().filter(is_set_up) {
        let is_current = current.is_some_and(|current| current.name == profile.name);
        let aliases: &[&str] = if is_current { &["default", "opus", "sonnet", "haiku"] } else { &["default"] };
        for alias in aliases {
            let model = resolve_model(&profile, alias);
            let is_listed = choices
                .iter()
                .any(|(listed, name)| listed.name == profile.name && (*name == model || model.is_empty()));
            if !is_listed {
                choices.push((profile.clone(), model));
            }
        }
    }
    choices
}
