//! Adding a provider: `/login` asks for each part in turn, and `tine login` shares the test and the saving.
//!
//! What has been answered travels in the next question's command. The key never does: it is asked for last.

use std::time::Duration;

use clap::{Parser, ValueEnum};
use secrecy::SecretString;
use tine_config::{Config, ProfileSettings};
use tine_model::presets::{self, Preset};
use tine_model::{Api, Endpoint, ErrorKind};
use tine_protocol::{Action, Field, Menu, MenuRow, Outcome};

use super::trial::Trial;
use crate::commands::Invocation;
use crate::{Agent, Error, Result, text};

/// Long enough for a local server to load its model.
pub(super) const PATIENCE: Duration = Duration::from_secs(120);
const MAX_KEY_BYTES: usize = 16 << 10;

/// The endpoints that have no preset, by the API that they speak.
const GATEWAYS: [(&str, &str, Api); 3] = [
    ("anthropic-compatible", "A gateway with the Anthropic API", Api::Anthropic),
    ("openai-compatible", "A gateway with the Chat Completions API", Api::Chat),
    ("responses-compatible", "A gateway with the Responses API", Api::Responses),
];

/// Each provider's name and label.
pub fn providers() -> impl Iterator<Item = (&'static str, &'static str)> {
    let presets = presets::PRESETS.iter().map(|preset| (preset.name, preset.label));
    presets.chain(GATEWAYS.into_iter().map(|(name, label, _)| (name, label)))
}

// Not a doc comment, which would replace the help of `tine login`.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
pub struct Login {
    /// A preset such as anthropic or ollama, or anthropic-compatible, openai-compatible or responses-compatible
    pub provider: Option<String>,
    /// The base URL, for a gateway or a server at another address
    #[arg(long)]
    pub url: Option<String>,
    /// The model; without it, the provider's usual one
    #[arg(long)]
    pub model: Option<String>,
    /// The profile's name; without it, the preset's or the gateway's host
    #[arg(long)]
    pub name: Option<String>,
    /// Send the key as a bearer token to an Anthropic-style gateway
    #[arg(long)]
    pub bearer: bool,
    /// The id of the Anthropic workspace, for a key that belongs to several
    #[arg(long)]
    pub workspace: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Part {
    Url,
    Model,
    Workspace,
    Key,
}

impl Login {
    /// The name is not repeated in the error, since it may be a key in the wrong place.
    fn provider(&self) -> Result<(Option<&'static Preset>, Api)> {
        let name = self.provider.as_deref().unwrap_or_default();
        let gateway =
            || GATEWAYS.iter().find(|gateway| gateway.0.eq_ignore_ascii_case(name)).map(|gateway| (None, gateway.2));
        presets::find(name).map(|preset| (Some(preset), preset.api)).or_else(gateway).ok_or_else(|| {
            Error::usage(format!(
                "Name one of these providers: {}.",
                providers().map(|(name, _)| name).collect::<Vec<_>>().join(", ")
            ))
        })
    }

    /// What to ask a person for next, if anything. A local server is first tried without a key.
    pub fn next_part(&self) -> Result<Option<Part>> {
        let preset = self.provider()?.0;
        let hosted = preset.is_some_and(|preset| preset.key_variable.is_some());
        Ok(match () {
            () if self.url.is_none() && !hosted => Some(Part::Url),
            () if self.model.is_none() && preset.is_none() => Some(Part::Model),
            () => (hosted || preset.is_none()).then_some(Part::Key),
        })
    }

    pub fn field(&self, part: Part) -> Result<Field> {
        let (preset, api) = self.provider()?;
        let example =
            if api == Api::Anthropic { "https://gateway.example.com" } else { "https://gateway.example.com/v1" };
        Ok(match (part, preset) {
            (Part::Url, Some(preset)) => Field::line(format!("Base URL of {}", preset.label), preset.url),
            (Part::Url, None) => Field::line(format!("Base URL, such as {example}"), ""),
            (Part::Model, _) => Field::line("Model", "default"),
            (Part::Workspace, _) => Field::line("Id of the workspace, such as wrkspc_01AbC", ""),
            (Part::Key, Some(preset)) => {
                Field { secret: true, ..Field::line(format!("API key for {}", preset.label), "") }
            }
            (Part::Key, None) => Field { secret: true, ..Field::line("API key (or `none`)", "") },
        })
    }

    fn settings(&self) -> Result<(String, ProfileSettings)> {
        let (preset, api) = self.provider()?;
        let url = self
            .url
            .as_deref()
            .map(check_url)
            .transpose()?
            .filter(|url| preset.is_none_or(|preset| preset.url != *url));
        let host = || Some(Endpoint::new(api, url?).host());
        let name = self.name.clone().or(preset.map(|preset| preset.name.to_owned())).or_else(host);
        let name =
            name.filter(|_| preset.is_some() || url.is_some()).ok_or_else(|| Error::usage("A gateway needs --url."))?;
        let settings = ProfileSettings {
            preset: preset.map(|preset| preset.name.to_owned()),
            api: preset.is_none().then_some(api),
            url: url.map(Into::into),
            model: self
                .model
                .as_deref()
                .map(str::trim)
                .filter(|model| !matches!(*model, "" | "default"))
                .map(Into::into),
            bearer: self.bearer.then_some(true),
            workspace: self.workspace.as_deref().map(str::trim).filter(|id| !id.is_empty()).map(Into::into),
            ..ProfileSettings::default()
        };
        Ok((name, settings))
    }

    /// Saves the profile as the default, after a test request unless `check` is off. Returns its name and a receipt.
    pub async fn save(&self, config: &Config, key: Option<&str>, check: bool) -> Result<(String, String)> {
        let key = key.map(|key| key.trim().trim_matches(['"', '\''])).filter(|key| !matches!(*key, "" | "none"));
        if key.is_some_and(|key| key.len() > MAX_KEY_BYTES || !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(Error::usage("That is not a key: a key is one word, in ASCII. Copy it again."));
        }
        let (key, (name, mut settings)) = (key.map(SecretString::from), self.settings()?);
        let profile = config.trial_profile(&name, &settings, key.as_ref())?;
        if let Some(variable) = profile.missing_key() {
            return Err(Error::usage(format!("{} needs a key. Give one, or set {variable}.", profile.endpoint.host())));
        }
        let mut receipt = String::new();
        if check {
            let trial = Trial { config, name: &name, key: key.as_ref() };
            (settings, receipt) = trial.first_that_works(settings).await?;
        }
        tine_config::save_login(&config.home, &name, &settings, key.as_ref())?;
        let kept = key.map(|_| format!(" Its key is in {}.", text::code(config.home.keys_file().display())));
        receipt += &format!(
            "The profile {} is saved, and is now your default.{}",
            text::code(&name),
            kept.unwrap_or_default()
        );
        Ok((name, receipt))
    }

    fn command(&self, flag: &str, part: Part) -> String {
        let mut command = format!("/login {}", text::quote(self.provider.as_deref().unwrap_or_default()));
        for (name, value) in
            [("url", &self.url), ("model", &self.model), ("name", &self.name), ("workspace", &self.workspace)]
        {
            command.extend(value.as_ref().map(|value| format!(" --{name}={}", text::quote(value))));
        }
        let bearer = if self.bearer { " --bearer" } else { "" };
        format!("{command}{bearer} --{flag} {}", format!("{part:?}").to_lowercase())
    }
}

pub fn is_auth<T>(result: &Result<T>) -> bool {
    matches!(result, Err(Error::Model(error)) if error.kind == ErrorKind::Auth)
}

pub fn needs_workspace<T>(result: &Result<T>) -> bool {
    matches!(result, Err(Error::Model(error)) if error.kind == ErrorKind::NoWorkspace)
}

/// The URL is not repeated in an error, and may hold no secret, since it goes into commands and settings.
pub fn check_url(typed: &str) -> Result<&str> {
    match url::Url::parse(typed.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https")) {
        None => Err(Error::usage("That is not a base URL. Write it with its scheme, like https://api.example.com/v1.")),
        Some(url) if url.query().is_some() || url.password().is_some() || !url.username().is_empty() => {
            Err(Error::usage(
                "Leave the login and the query out of the URL. If it needs them, write the profile in settings.json.",
            ))
        }
        Some(_) => Ok(typed.trim()),
    }
}

/// Offered to someone who has used another agent on this machine.
pub fn import_offer(agent: &Agent) -> Option<Action> {
    let used = [agent.home.claude_dir.join("projects"), agent.home.user_home.join(".codex/sessions")];
    used.iter().any(|dir| dir.is_dir()).then(|| Action::new("import", "Import past sessions", "/import"))
}

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    login: Login,
    /// The part that the input answers.
    #[arg(long)]
    answer: Option<Part>,
    /// The part to ask for again.
    #[arg(long)]
    ask: Option<Part>,
}

pub(super) async fn command(call: Invocation) -> Result<Outcome> {
    let Arguments { mut login, answer, ask } = call.parse().map_err(|_| {
        Error::usage(
            "Write /login, or /login PROVIDER [--url URL] [--model MODEL]. Never type a key there: it is asked for.",
        )
    })?;
    if login.provider.is_none() {
        let rows = providers().map(|(name, label)| MenuRow::new(label, format!("/login {name}"))).collect();
        return Ok(Menu { title: "Where does your model run?".to_owned(), rows }.into());
    }
    let mut key = None;
    match answer {
        Some(Part::Url) => login.url = call.input.clone(),
        Some(Part::Model) => login.model = call.input.clone(),
        Some(Part::Workspace) => login.workspace = call.input.clone(),
        Some(Part::Key) => key = call.input.as_deref(),
        None => {}
    }
    login.url.as_deref().map(check_url).transpose()?;
    match ask.or(login.next_part()?).filter(|_| key.is_none()) {
        Some(_) if call.agent.options.scripted => {
            return Err(Error::usage(
                "/login asks questions. A script runs `tine login PROVIDER` and pipes the key in.",
            ));
        }
        Some(part) => return Ok(login.field(part)?.ask(login.command("answer", part))),
        None => {}
    }
    let saved = login.save(&*call.fresh_config()?, key, true).await;
    let again = if needs_workspace(&saved) {
        Part::Workspace
    } else if is_auth(&saved) || (key.is_some() && login.url.is_none()) {
        Part::Key
    } else {
        Part::Url
    };
    let (name, receipt) = match saved {
        Ok(saved) => saved,
        Err(error) if call.agent.options.scripted => return Err(error),
        Err(error) => {
            let text = format!("Nothing was saved.\n\n{}", text::block("text", &error.to_string()));
            let mut actions = vec![Action::new("retry", "Try again", login.command("ask", again))];
            actions.push(Action::new("model", "Name another model", login.command("ask", Part::Model)));
            actions.push(Action::new("login", "Choose another provider", "/login"));
            return Ok(Outcome { actions: Some(actions), ..Outcome::say(text) });
        }
    };
    call.fresh_config()?;
    let present = call.session.as_ref().and_then(|session| session.state().facts.model.clone());
    let switch = present
        .filter(|model| model.profile.as_ref() != Some(&name))
        .map(|_| Action::new("model", "Use it in this session", format!("/model --profile {}", text::quote(&name))));
    Ok(Outcome {
        actions: Some(switch.into_iter().chain(import_offer(&call.agent)).collect()),
        ..Outcome::say(receipt)
    })
}
