//! `/permissions`: every rule with its source, and adding and removing them.

use tine_config::{Config, Effect, Scope};
use tine_protocol::{Field, Menu, MenuRow, Outcome};
use tine_store::record::Fact;

use super::commands::open;
use crate::commands::Invocation;
use crate::{Error, Result, text};

const USAGE: &str =
    "Write /permissions allow|ask|deny [--session|--local|--project|--user] RULE, or /permissions remove RULE.";

/// Where a rule is kept: in a settings file of this scope or, with none, in the session.
type Home = Option<Scope>;

const HOMES: [(&str, Home); 4] = [
    ("--session", None),
    ("--local", Some(Scope::Local)),
    ("--project", Some(Scope::Project)),
    ("--user", Some(Scope::User)),
];

struct Listed {
    effect: Effect,
    text: String,
    source: String,
    file: Option<std::path::PathBuf>,
    /// Absent when Tine cannot change it.
    home: Option<Home>,
}

/// The words before a rule, which is taken as it is written since it has quotes and spaces of its own.
struct Request<'a> {
    effect: Option<Effect>,
    home: Option<Home>,
    rule: &'a str,
}

impl<'a> Request<'a> {
    fn parse(text: &'a str) -> Self {
        let mut request = Self { effect: None, home: None, rule: text.trim() };
        loop {
            let (word, rest) = request.rule.split_once(char::is_whitespace).unwrap_or((request.rule, ""));
            if let Some(effect) = Effect::ALL.into_iter().find(|effect| effect.name() == word) {
                request.effect = Some(effect);
            } else if let Some((_, home)) = HOMES.iter().find(|(flag, _)| *flag == word) {
                request.home = Some(*home);
            } else {
                return request;
            }
            request.rule = rest.trim_start();
        }
    }

    fn means(&self, rule: &Listed) -> bool {
        rule.text == self.rule
            && self.effect.is_none_or(|effect| effect == rule.effect)
            && self.home.is_none_or(|home| Some(home) == rule.home)
    }
}

impl Listed {
    fn command(&self, verb: &str) -> String {
        let flag = HOMES.iter().find(|(_, home)| Some(*home) == self.home).map(|(flag, _)| format!("{flag} "));
        format!("/permissions {verb} {} {}{}", self.effect.name(), flag.unwrap_or_default(), self.text)
    }
}

pub(super) fn command(call: Invocation) -> Result<Outcome> {
    let config = call.fresh_config()?;
    let rules = listed(&call, &config);
    let (verb, rest) = call.arguments.split_once(char::is_whitespace).unwrap_or((&call.arguments, ""));
    let request = Request::parse(rest);
    let meant: Vec<_> = rules.iter().filter(|rule| request.means(rule)).collect();
    match (verb, &meant[..]) {
        ("", _) => Ok(menu(&config, &rules)),
        ("allow" | "ask" | "deny", _) => add(&call, &config, Request::parse(&call.arguments)),
        ("remove" | "show" | "open", []) => Err(Error::usage("There is no such rule. /permissions lists them.")),
        ("remove", [rule]) => remove(&call, &config, rule),
        ("remove", _) => {
            let commands: Vec<_> = meant.iter().map(|rule| rule.command("remove")).collect();
            Err(Error::usage(format!("That rule is in several places. Use one of: {}", commands.join("; "))))
        }
        ("show", [rule, ..]) => {
            let remove = rule.home.map(|_| MenuRow::new("Remove it", rule.command("remove")));
            let open = rule.file.as_ref().map(|_| MenuRow::new("Open its file", rule.command("open")));
            let rows = remove.into_iter().chain(open).chain([MenuRow::new("Back", "/permissions")]).collect();
            Ok(Menu { title: format!("{} {}, from {}", rule.effect.name(), rule.text, rule.source), rows }.into())
        }
        ("open", [Listed { file: Some(file), .. }, ..]) => Ok(open(file)),
        _ => Err(Error::usage(USAGE)),
    }
}

fn listed(call: &Invocation, config: &Config) -> Vec<Listed> {
    let from_settings = config.rules.iter().map(|rule| {
        let (file, scope) = (rule.source.path.clone(), rule.source.scope);
        let own = config.settings_file(scope).is_ok_and(|own| Some(own) == file);
        let inside = file.as_ref().and_then(|file| file.strip_prefix(&config.folder).ok());
        let source = inside.map_or_else(|| rule.source.to_string(), |file| file.display().to_string());
        Listed { effect: rule.effect, text: rule.text.clone(), source, file, home: own.then_some(Some(scope)) }
    });
    let grants = call.session.iter().flat_map(|session| session.state().facts.grants.clone());
    let granted =
        |text| Listed { effect: Effect::Allow, text, source: "this session".to_owned(), file: None, home: Some(None) };
    let mut rules: Vec<_> = grants.map(granted).chain(from_settings).collect();
    rules.sort_by_key(|rule| Effect::ALL.iter().position(|effect| *effect == rule.effect));
    rules
}

fn menu(config: &Config, rules: &[Listed]) -> Outcome {
    let row = |rule: &Listed| {
        MenuRow::new(format!("{} {}", rule.effect.name(), rule.text), rule.command("show")).described(&rule.source)
    };
    let mut rows: Vec<_> = rules.iter().map(row).collect();
    for (label, effect) in [("Allow…", "allow"), ("Always ask about…", "ask"), ("Deny…", "deny")] {
        rows.push(
            MenuRow::new(label, format!("/permissions {effect}")).described("Add a rule for you in this project"),
        );
    }
    if !config.trust.held_back().is_empty() {
        rows.push(MenuRow::new("Trust this folder…", "/trust").described("Its allow rules wait for that"));
    }
    Menu { title: "Permission rules: deny beats ask, and ask beats allow".to_owned(), rows }.into()
}

fn add(call: &Invocation, config: &Config, request: Request<'_>) -> Result<Outcome> {
    let effect = request.effect.ok_or_else(|| Error::usage(USAGE))?;
    let rule = call.input.as_deref().unwrap_or(request.rule).trim();
    if rule.is_empty() {
        let title = format!("Rule to {}, such as Bash(npm test *) or Read(.env)", effect.name());
        return Ok(Field::line(title, "").ask(format!("/permissions {}", call.arguments)));
    }
    tine_tools::validate_rule(rule).map_err(Error::usage)?;
    let place = match request.home.unwrap_or(Some(Scope::Local)) {
        Some(scope) => {
            config.add_rule(scope, effect, rule)?;
            text::code(config.settings_file(scope)?.display())
        }
        None if effect == Effect::Allow => {
            call.session()?.set(Fact::Grant(rule.to_owned()))?;
            "this session".to_owned()
        }
        None => return Err(Error::usage("A session holds only allow rules. Leave out --session.")),
    };
    reload(call)?;
    Ok(Outcome::say(format!("Added the {} rule {} to {place}.", effect.name(), text::code(rule))))
}

fn remove(call: &Invocation, config: &Config, rule: &Listed) -> Result<Outcome> {
    match rule.home {
        Some(Some(scope)) => config.remove_rule(scope, rule.effect, &rule.text)?,
        Some(None) => call.session()?.set(Fact::Revoke(rule.text.clone()))?,
        None => {
            let source = &rule.source;
            return Err(Error::failed(format!(
                "That rule is from {source}, which Tine does not write. Remove it there."
            )));
        }
    }
    reload(call)?;
    Ok(Outcome::say(format!("Removed the {} rule {}.", rule.effect.name(), text::code(&rule.text))))
}

/// A turn that is running in any open session obeys the change from its next call.
fn reload(call: &Invocation) -> Result<()> {
    let running = call.agent.sessions().into_iter().filter(|session| session.is_held_here());
    running.chain(call.session.clone()).try_for_each(|session| session.configure().map(drop))
}
