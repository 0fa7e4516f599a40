//! `/hooks`: what runs, and which file says so.

use tine_config::Hook;
use tine_protocol::Outcome;

use crate::commands::{Command, Invocation};
use crate::extend::{held_back, settings};
use crate::{Result, text};

pub const COMMAND: Command = Command::new("hooks", "", "List the hooks that run here", list);

fn list(call: Invocation) -> Result<Outcome> {
    let config = settings(&call)?;
    let mut lines: Vec<_> = config.hooks.iter().map(line).collect();
    if lines.is_empty() {
        lines.push("No hooks run here. Add them under `hooks` in a `settings.json`.".to_owned());
    }
    Ok(Outcome::say(lines.join("\n") + &held_back(&config, "hook")))
}

fn line(hook: &Hook) -> String {
    let words = [hook.command.clone()].into_iter().chain(hook.args.iter().flatten().map(text::quote));
    let (command, source) = (text::code(words.collect::<Vec<_>>().join(" ")), text::code(&hook.source));
    let only = |word: &str, part: &Option<String>| part.as_ref().map(|part| format!(" {word} {}", text::code(part)));
    let when: String = [only("for", &hook.matcher), only("if", &hook.condition)].into_iter().flatten().collect();
    let (seconds, how) = (tine_tools::hooks::timeout(hook).as_secs_f64(), if hook.background { "async, " } else { "" });
    format!("- **{:?}**{when}: {command} ({how}at most {seconds} s), from {source}", hook.event)
}
