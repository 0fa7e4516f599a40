//! Command hooks: the user's programs, run at an [`Event`], whose exit codes and output add up to a [`Verdict`].

mod callback;
mod command;
mod event;
mod verdict;

use std::collections::HashSet;
use std::sync::Arc;

use futures::future::join_all;
use tine_config::Hook;
use tokio::task::JoinHandle;

pub use command::{run as run_command, timeout};
pub use event::{Ending, Event, Origin, ToolUse};
pub use verdict::{Permission, Verdict};

use crate::process::Environment;

/// The hooks that one event sets off.
pub struct Batch<'a> {
    hooks: Vec<&'a Hook>,
    event: Event<'a>,
    origin: &'a Origin,
    faults: Vec<String>,
}

impl<'a> Batch<'a> {
    /// `rule_matches` says whether a permission rule, a hook's `if`, covers the event's call.
    pub fn select(all: &'a [Hook], event: Event<'a>, origin: &'a Origin, rule_matches: impl Fn(&str) -> bool) -> Self {
        let mut batch = Self { hooks: Vec::new(), event, origin, faults: Vec::new() };
        let mut seen = HashSet::new();
        for hook in all.iter().filter(|hook| hook.event == event.kind()) {
            let matched = match (&hook.matcher, event.subject(origin)) {
                (Some(matcher), Some(subject)) => matches(matcher, subject).unwrap_or_else(|error| {
                    let Hook { event, source, .. } = hook;
                    batch
                        .faults
                        .push(format!("Skipped a {event:?} hook in {source}: its matcher is faulty ({error})."));
                    false
                }),
                _ => true,
            };
            let holds = || hook.condition.as_deref().is_none_or(|rule| event.tool().is_some() && rule_matches(rule));
            if matched && holds() && seen.insert((&hook.command, &hook.args, hook.shell, &hook.env)) {
                batch.hooks.push(hook);
            }
        }
        batch
    }

    /// What to show while it runs. `None` if there is nothing to wait for.
    pub fn status(&self) -> Option<String> {
        let awaited = || self.hooks.iter().filter(|hook| !hook.background);
        let own = awaited().find_map(|hook| hook.status_message.clone());
        own.or_else(|| awaited().next().map(|hook| format!("Running {:?} hooks…", hook.event)))
    }

    /// Runs the hooks side by side; dropping the future kills them. `async` ones run on, and are returned.
    pub async fn run(self, environment: &Environment) -> (Verdict, Vec<JoinHandle<Verdict>>) {
        let mut verdict = Verdict { faults: self.faults, ..Verdict::default() };
        let input: Arc<[u8]> = match self.event.input(self.origin) {
            Ok(input) => input.into(),
            Err(error) => {
                verdict.faults.push(format!("Skipped the {:?} hooks: {error}.", self.event.kind()));
                return (verdict, Vec::new());
            }
        };
        let start = |hook: &Hook| {
            let (hook, input, folder, environment) =
                (hook.clone(), input.clone(), self.origin.cwd.clone(), environment.clone());
            async move {
                match &hook.callback {
                    Some(callback) => callback::run(&hook, callback, &input).await,
                    None => Verdict::of(&hook, command::run(&hook, &input, &folder, &environment).await),
                }
            }
        };
        let (background, awaited): (Vec<_>, Vec<_>) = self.hooks.into_iter().partition(|hook| hook.background);
        let background = background.into_iter().map(start).map(tokio::spawn).collect();
        for one in join_all(awaited.into_iter().map(start).collect::<Vec<_>>()).await {
            verdict.add(one);
        }
        (verdict, background)
    }
}

/// A list of exact names, or else an unanchored JavaScript regular expression.
fn matches(matcher: &str, subject: &str) -> Result<bool, regress::Error> {
    if matcher.chars().all(|character| character.is_ascii_alphanumeric() || "_- ,|".contains(character)) {
        let is_subject = |name: &str| name == subject || (name, subject) == ("Task", "Agent");
        return Ok(matcher.split([',', '|']).map(str::trim).any(is_subject));
    }
    Ok(regress::Regex::new(matcher)?.find(subject).is_some())
}

#[cfg(test)]
mod tests;
