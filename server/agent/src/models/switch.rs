//! `/model` and `/effort`.

use std::sync::Arc;

use clap::Parser;
use tine_config::{Config, Profile, resolve_model};
use tine_context::Context;
use tine_model::Effort;
use tine_protocol::{BranchParams, Field, Menu, MenuRow, Outcome};
use tine_store::record::{Fact, Facts, Model};

use super::{Connection, choice, terms};
use crate::commands::Invocation;
use crate::{Error, Result, blocking, branches, sessions, text};

const MAX_LISTED: usize = 500;

#[derive(Parser)]
struct Arguments {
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

pub(super) async fn model(call: Invocation) -> Result<Outcome> {
    let arguments: Arguments = call.parse()?;
    if !arguments.list {
        return blocking(move || switch(&call, arguments)).await;
    }
    let (config, state) = (call.fresh_config()?, call.session()?.state());
    let profile = match &arguments.profile {
        Some(name) => config.profile(Some(name), None)?,
        None => choice::choose(&config, &state.facts)?,
    };
    let names = Connection::new(&call.agent, profile.clone()).client.models().await?;
    let rows = names.iter().take(MAX_LISTED).map(|name| MenuRow::new(text::line(name, 120), command(&profile, name)));
    Ok(Menu { title: format!("Models at {}", profile.endpoint.host()), rows: rows.collect() }.into())
}

fn command(profile: &Profile, model: &str) -> String {
    let model = if model.is_empty() { String::new() } else { format!(" {}", text::quote(model)) };
    format!("/model{model} --profile {}", text::quote(&profile.name))
}

fn switch(call: &Invocation, arguments: Arguments) -> Result<Outcome> {
    let session = call.session()?;
    let (config, state) = (session.configure()?, session.state());
    let typed = call.input.as_deref().or(arguments.model.as_deref()).map(str::trim).filter(|name| !name.is_empty());
    let is_profile = |name: &str| config.profiles().iter().any(|profile| profile.name == name);
    let (profile, model) = match (arguments.profile.as_deref(), typed) {
        (None, None) if arguments.ask => return Ok(Field::line("Model", "").ask("/model")),
        (None, None) if !(arguments.fresh || arguments.branch || arguments.continue_) => {
            return Ok(menu(&config, &state.facts));
        }
        (None, Some(name)) if is_profile(name) => (Some(name), None),
        named => named,
    };
    // Here a profile alone means its own model, not the one that `--model` named at the start.
    let own = config.profiles().into_iter().find(|listed| Some(&*listed.name) == profile).map(|listed| listed.model);
    let mut target = choice::change(&config, &state.facts, profile, model.or(own.as_deref()))?;
    let present = state.facts.model.as_ref();
    if let Some(present) = present.filter(|present| present.profile.as_ref() == Some(&target.name)) {
        target.effort = present.effort;
    }
    let terms = terms::of(&call.agent, &config, Some(&target), &target.model).terms;
    let total = Context::build(&state).total();
    let fit = (total > terms.limits.trigger()).then(|| {
        let (total, window) = (text::tokens(total), text::tokens(terms.limits.window));
        format!("The history ({total} tokens) must be compacted to fit a window of {window}")
    });
    let unchanged = present.is_none_or(|present| present.is_same(&choice::record(&target)));
    let ask = !(arguments.continue_ || unchanged || call.agent.options.scripted || state.standing.prompts == 0);
    let (moved, text) = match () {
        () if arguments.fresh => (sessions::start(&call.agent, &session.folder(), None)?, None),
        () if arguments.branch => (branches::branch(session, &BranchParams::default())?.0, fit),
        () if ask => return Ok(ways(&target, fit.as_deref())),
        () => (session.clone(), fit),
    };
    choice::adopt(&moved, &target)?;
    let fit = text.map(|fit| format!(" {fit}.")).unwrap_or_default();
    let text =
        format!("The model is now {} at {}.{fit}", text::code(name(&target)), text::code(target.endpoint.host()));
    let open = (!Arc::ptr_eq(&moved, session)).then(|| moved.follow(None)).transpose()?;
    Ok(Outcome { open, ..Outcome::say(text) })
}

fn name(profile: &Profile) -> &str {
    if profile.model.is_empty() { "the server's own" } else { &profile.model }
}

fn ways(target: &Profile, fit: Option<&str>) -> Outcome {
    let history = fit.unwrap_or("The whole history is sent to it");
    let row = |label: &str, flag: &str, about: String| {
        MenuRow::new(label, format!("{} {flag}", command(target, &target.model))).described(about)
    };
    let rows = vec![
        row("Continue here", "--continue", history.to_owned()),
        row("Continue in a branch", "--branch", format!("This session keeps its model. {history}")),
        row("Start fresh", "--fresh", "A new session, with no history".to_owned()),
    ];
    Menu { title: format!("Switch to {} at {}", name(target), target.endpoint.host()), rows }.into()
}

fn menu(config: &Config, facts: &Facts) -> Outcome {
    let current = choice::choose(config, facts).ok();
    let mut choices: Vec<_> = current.iter().map(|profile| (profile.clone(), profile.model.clone())).collect();
    // A local server that nobody has set up is most likely not there.
    let set_up = |profile: &Profile| profile.endpoint.key.is_some() || profile.source != tine_config::PRESET_SOURCE;
    for profile in config.profiles().into_iter().filter(set_up) {
        let is_current = current.as_ref().is_some_and(|current| current.name == profile.name);
        let aliases = ["opus", "sonnet", "haiku"].into_iter().filter(|_| is_current);
        for model in ["default"].into_iter().chain(aliases).map(|alias| resolve_model(&profile, alias)) {
            if !choices.iter().any(|(listed, name)| listed.name == profile.name && (*name == model || model.is_empty()))
            {
                choices.push((profile.clone(), model));
            }
        }
    }
    let row = |(index, (profile, model)): (usize, &(Profile, String))| {
        let mark = if index == 0 && current.is_some() { ", current" } else { "" };
        let label = if model.is_empty() { &profile.name } else { model };
        MenuRow::new(label, command(profile, model)).described(format!(
            "{} at {}{mark}",
            profile.name,
            profile.endpoint.host()
        ))
    };
    let mut rows: Vec<_> = choices.iter().enumerate().map(row).collect();
    let mut title = "Model".to_owned();
    if let Some(current) = &current {
        rows.push(MenuRow::new(format!("All at {}…", current.endpoint.host()), "/model --list"));
        rows.push(MenuRow::new("Type a model's name…", "/model --ask"));
    } else if let Some(gone) = &facts.model {
        title = format!("{} is no longer configured. Go on with", gone.url);
        rows.extend(config.profile(None, None).ok().map(|_| MenuRow::new("A fresh session", "/model --fresh")));
    }
    rows.push(MenuRow::new("Add a provider…", "/login"));
    Menu { title, rows }.into()
}

const EFFORTS: [(&str, Option<Effort>); 7] = [
    ("auto", None),
    ("off", Some(Effort::Off)),
    ("low", Some(Effort::Low)),
    ("medium", Some(Effort::Medium)),
    ("high", Some(Effort::High)),
    ("xhigh", Some(Effort::Xhigh)),
    ("max", Some(Effort::Max)),
];

pub(super) fn effort(call: Invocation) -> Result<Outcome> {
    let session = call.session()?;
    let profile = choice::choose(&*session.configure()?, &session.state().facts)?;
    let Some(typed) = call.text() else {
        let row = |(name, effort): (&str, Option<Effort>)| MenuRow {
            description: (effort == profile.effort).then(|| "current".to_owned()),
            ..MenuRow::new(name, format!("/effort {name}"))
        };
        return Ok(Menu { title: "How hard the model thinks".to_owned(), rows: EFFORTS.map(row).into() }.into());
    };
    let level = EFFORTS.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(typed));
    let (name, effort) =
        level.ok_or_else(|| Error::usage(format!("Choose one of: {}.", EFFORTS.map(|(name, _)| name).join(", "))))?;
    session.set(Fact::Model(Model { effort, ..choice::record(&profile) }))?;
    Ok(Outcome::say(format!("From the next prompt on, the effort is {name}.")))
}
