//! `/permissions`: every rule with its source, and adding and removing them.

use std::path::PathBuf;

use tine_config::{Config, Effect, Scope};
use tine_protocol::{Field, Menu, Outcome};
use tine_session::{Error, Result, text};
use tine_store::record::Fact;

use super::Trust;
use crate::command::first_word;
use crate::instructions::open_file;
use crate::{Command, Invocation};

const HOW_TO_WRITE: &str =
    "Write /permissions allow|ask|deny [--session|--local|--project|--user] RULE, or /permissions remove RULE.";

/// Where a rule is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Session,
    File(Scope),
}

const PLACE_FLAGS: [(&str, Place); 4] = [
    ("--session", Place::Session),
    ("--local", Place::File(Scope::Local)),
    ("--project", Place::File(Scope::Project)),
    ("--user", Place::File(Scope::User)),
];

pub(super) enum Permissions {
    List,
    Add(Wanted),
    Remove(Wanted),
    Show(Wanted),
    /// Opens the file that the rule is in.
    Open(Wanted),
}

/// A rule as the user names it.
pub(super) struct Wanted {
    effect: Option<Effect>,
    place: Option<Place>,
    text: String,
}

/// A rule that is in force.
struct Rule {
    effect: Effect,
    text: String,
    /// Where it is from, for the user.
    source: String,
    file: Option<PathBuf>,
    /// Absent when Tine cannot change it.
    place: Option<Place>,
}

impl Command for Permissions {
    const NAME: &str = "permissions";
    const USAGE: &str = "[allow|ask|deny|remove RULE]";
    const ABOUT: &str = "See and change the rules";

    fn parse(arguments: &str) -> Result<Self> {
        let (verb, rest) = first_word(arguments);
        match verb {
            "" => Ok(Self::List),
            "allow" | "ask" | "deny" => Ok(Self::Add(Wanted::parse(arguments))),
            "remove" => Ok(Self::Remove(Wanted::parse(rest))),
            "show" => Ok(Self::Show(Wanted::parse(rest))),
            "open" => Ok(Self::Open(Wanted::parse(rest))),
            _ => Err(Error::usage(HOW_TO_WRITE)),
        }
    }

    fn arguments(&self) -> String {
        let (verb, wanted) = match self {
            Self::List => return String::new(),
            // The rule's effect stands for the verb.
            Self::Add(wanted) => ("", wanted),
            Self::Remove(wanted) => ("remove", wanted),
            Self::Show(wanted) => ("show", wanted),
            Self::Open(wanted) => ("open", wanted),
        };
        let effect = wanted.effect.map_or("", |effect| effect.name());
        let place = PLACE_FLAGS.iter().find(|(_, place)| Some(*place) == wanted.place).map_or("", |(flag, _)| flag);
        let mut words = vec![verb, effect, place, &wanted.text];
        words.retain(|word| !word.is_empty());
        words.join(" ")
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let config = call.fresh_config()?;
        let rules = in_force(call, &config);
        match self {
            Self::List => Ok(menu(&config, &rules)),
            Self::Add(wanted) => add(call, &config, wanted),
            Self::Remove(wanted) => remove(call, &config, wanted.only_match(&rules)?),
            Self::Show(wanted) => Ok(rule_menu(wanted.first_match(&rules)?)),
            Self::Open(wanted) => match &wanted.first_match(&rules)?.file {
                Some(file) => Ok(open_file(file)),
                None => Err(Error::usage(HOW_TO_WRITE)),
            },
        }
    }
}

impl Wanted {
    /// Reads the words before the rule. The rule is taken as it is written, since it has quotes and spaces of its own.
    fn parse(mut text: &str) -> Self {
        let mut effect = None;
        let mut place = None;
        loop {
            let (word, rest) = first_word(text);
            if let Some(named) = Effect::ALL.into_iter().find(|effect| effect.name() == word) {
                effect = Some(named);
            } else if let Some((_, named)) = PLACE_FLAGS.iter().find(|(flag, _)| *flag == word) {
                place = Some(*named);
            } else {
                return Self { effect, place, text: text.to_owned() };
            }
            text = rest;
        }
    }

    fn exactly(rule: &Rule) -> Self {
        Self { effect: Some(rule.effect), place: rule.place, text: rule.text.clone() }
    }

    fn matches(&self, rule: &Rule) -> bool {
        rule.text == self.text
            && self.effect.is_none_or(|effect| effect == rule.effect)
            && self.place.is_none_or(|place| Some(place) == rule.place)
    }

    fn first_match<'a>(&self, rules: &'a [Rule]) -> Result<&'a Rule> {
        let found = rules.iter().find(|rule| self.matches(rule));
        found.ok_or_else(|| Error::usage("There is no such rule. /permissions lists them."))
    }

    fn only_match<'a>(&self, rules: &'a [Rule]) -> Result<&'a Rule> {
        let matching = rules.iter().filter(|rule| self.matches(rule));
        let removals: Vec<_> = matching.map(|rule| Permissions::Remove(Self::exactly(rule)).line()).collect();
        if removals.len() > 1 {
            return Err(Error::usage(format!("That rule is in several places. Use one of: {}", removals.join("; "))));
        }
        self.first_match(rules)
    }
}

fn in_force(call: &Invocation, config: &Config) -> Vec<Rule> {
    let mut rules = Vec::new();
    for text in call.session.iter().flat_map(|session| session.state().facts.grants.clone()) {
        let source = "this session".to_owned();
        rules.push(Rule { effect: Effect::Allow, text, source, file: None, place: Some(Place::Session) });
    }
    for rule in config.rules.iter() {
        let file = rule.source.path.clone();
        let is_in_own_file = config.settings_file(rule.source.scope).is_ok_and(|own| Some(own) == file);
        let place = is_in_own_file.then_some(Place::File(rule.source.scope));
        let inside = file.as_ref().and_then(|file| file.strip_prefix(&config.folder).ok());
        let source = inside.map_or_else(|| rule.source.to_string(), |file| file.display().to_string());
        rules.push(Rule { effect: rule.effect, text: rule.text.clone(), source, file, place });
    }
    rules.sort_by_key(|rule| Effect::ALL.iter().position(|effect| *effect == rule.effect));
    rules
}

fn menu(config: &Config, rules: &[Rule]) -> Outcome {
    let mut rows = Vec::new();
    for rule in rules {
        let label = format!("{} {}", rule.effect.name(), rule.text);
        rows.push(Permissions::Show(Wanted::exactly(rule)).row(label).described(&rule.source));
    }
    for (label, effect) in [("Allow…", Effect::Allow), ("Always ask about…", Effect::Ask), ("Deny…", Effect::Deny)]
    {
        let add = Permissions::Add(Wanted { effect: Some(effect), place: None, text: String::new() });
        rows.push(add.row(label).described("Add a rule for you in this project"));
    }
    if !config.trust.held_back().is_empty() {
        rows.push(Trust::show().row("Trust this folder…").described("Its allow rules wait for that"));
    }
    Menu { title: "Permission rules: deny beats ask, and ask beats allow".to_owned(), rows }.into()
}

fn rule_menu(rule: &Rule) -> Outcome {
    let mut rows = Vec::new();
    if rule.place.is_some() {
        rows.push(Permissions::Remove(Wanted::exactly(rule)).row("Remove it").destructive());
    }
    if rule.file.is_some() {
        rows.push(Permissions::Open(Wanted::exactly(rule)).row("Open its file"));
    }
    rows.push(Permissions::List.row("Back"));
    Menu { title: format!("{} {}, from {}", rule.effect.name(), rule.text, rule.source), rows }.into()
}

fn add(call: &Invocation, config: &Config, wanted: Wanted) -> Result<Outcome> {
    let effect = wanted.effect.ok_or_else(|| Error::usage(HOW_TO_WRITE))?;
    let Some(rule) = call.text(&wanted.text) else {
        let title = format!("Rule to {}, such as Bash(npm test *) or Read(.env)", effect.name());
        return Ok(Permissions::Add(wanted).ask(Field::line(title, "")));
    };
    tine_tools::validate_rule(rule).map_err(Error::usage)?;
    let place = match wanted.place.unwrap_or(Place::File(Scope::Local)) {
        Place::File(scope) => {
            config.add_rule(scope, effect, rule)?;
            text::code(config.settings_file(scope)?.display())
        }
        Place::Session if effect == Effect::Allow => {
            call.session()?.set(Fact::Grant(rule.to_owned())).wait()?;
            "this session".to_owned()
        }
        Place::Session => return Err(Error::usage("A session holds only allow rules. Leave out --session.")),
    };
    reload(call)?;
    Ok(Outcome::say(format!("Added the {} rule {} to {place}.", effect.name(), text::code(rule))))
}

fn remove(call: &Invocation, config: &Config, rule: &Rule) -> Result<Outcome> {
    match rule.place {
        Some(Place::File(scope)) => config.remove_rule(scope, rule.effect, &rule.text)?,
        Some(Place::Session) => call.session()?.set(Fact::Revoke(rule.text.clone())).wait()?,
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
    let running = call.client.sessions().into_iter().filter(|session| session.view().runs_here);
    for session in running.chain(call.session.clone()) {
        session.configure().wait()?;
    }
    Ok(())
}
