//! `/hooks`: what runs, and which file says so.

use tine_config::Hook;
use tine_protocol::Outcome;
use tine_session::{Result, text};

use super::held_back;
use crate::{Command, Invocation};

pub(super) struct Hooks;

impl Command for Hooks {
    const NAME: &str = "hooks";
    const ABOUT: &str = "List the hooks that run here";

    fn parse(_: &str) -> Result<Self> {
        Ok(Self)
    }

    fn arguments(&self) -> String {
        String::new()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let config = call.fresh_config()?;
        let mut lines: Vec<_> = config.hooks.iter().map(describe).collect();
        if lines.is_empty() {
            lines.push("No hooks run here. Add them under `hooks` in a `settings.json`.".to_owned());
        }
        Ok(Outcome::say(lines.join("\n") + &held_back(&config, "hook")))
    }
}

fn describe(hook: &Hook) -> String {
    let mut words = vec![hook.command.clone()];
    words.extend(hook.args.iter().flatten().map(text::quote));
    let command = text::code(words.join(" "));
    let mut when = String::new();
    if let Some(matcher) = &hook.matcher {
        when += &format!(" for {}", text::code(matcher));
    }
    if let Some(condition) = &hook.condition {
        when += &format!(" if {}", text::code(condition));
    }
    let how = if hook.background { "async, " } else { "" };
    let seconds = tine_tools::hooks::timeout(hook).as_secs_f64();
    format!("- **{:?}**{when}: {command} ({how}at most {seconds} s), from {}", hook.event, text::code(&hook.source))
}
