//! What a child's environment gains and loses, and the keys that must not show in any output.

use std::borrow::Cow;

use secrecy::ExposeSecret;
use tine_config::Config;
use tokio::process::Command;

/// Stands in for a provider key.
pub const MASK: &str = "[key hidden by Tine]";

/// A shorter key is a placeholder such as `ollama`, and masking it would garble ordinary text.
const SHORTEST_SECRET: usize = 8;

#[derive(Clone, Default)]
pub struct Environment {
    add: Vec<(String, String)>,
    remove: Vec<String>,
    secrets: Vec<String>,
}

impl Environment {
    pub fn of(config: &Config) -> Self {
        let (variables, secrets) = (config.tool_env(), config.secrets());
        Self::new(variables.set, variables.remove, secrets.iter().map(|key| key.expose_secret().to_owned()).collect())
    }

    /// `remove` names the variables that hold provider keys, and `secrets` are the keys themselves. Any other variable
    /// that contains one of them is removed too.
    pub fn new(mut add: Vec<(String, String)>, mut remove: Vec<String>, mut secrets: Vec<String>) -> Self {
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        let leaks = |value: &str| secrets.iter().any(|secret| value.contains(secret));
        let leaking = std::env::vars_os().filter(|(_, value)| leaks(&value.to_string_lossy()));
        remove.extend(leaking.filter_map(|(name, _)| name.into_string().ok()));
        add.retain(|(name, value)| !leaks(value) && !remove.contains(name));
        Self { add, remove, secrets }
    }

    pub fn apply(&self, command: &mut Command) {
        command.envs(self.add.iter().map(|(name, value)| (name, value)));
        for name in &self.remove {
            command.env_remove(name);
        }
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.secrets.iter().fold(Cow::Borrowed(text), |text, secret| {
            if text.contains(secret) { Cow::Owned(text.replace(secret, MASK)) } else { text }
        })
    }
}

impl std::fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Environment").field("remove", &self.remove).finish_non_exhaustive()
    }
}

/// Masks text that arrives in pieces, where a key may straddle two of them.
#[derive(Default)]
pub(crate) struct StreamMask {
    held: String,
}

impl StreamMask {
    /// The text that is now safe to show. An ending that could be the start of a key waits for the next piece.
    pub(crate) fn push(&mut self, environment: &Environment, piece: &str, last: bool) -> String {
        self.held.push_str(piece);
        let mut text = environment.mask(&self.held).into_owned();
        let starts = environment.secrets.iter().flat_map(|secret| secret.char_indices().map(|(at, _)| &secret[..at]));
        let hold = starts.filter(|start| !last && text.ends_with(start)).map(str::len).max().unwrap_or(0);
        self.held = text.split_off(text.len() - hold);
        text
    }
}
