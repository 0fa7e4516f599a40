//! How long a command may run.

use std::time::Duration;

use crate::Environment;

const DEFAULT: Duration = Duration::from_secs(120);
const LONGEST: Duration = Duration::from_secs(600);

/// For a command whose call asks for no time.
pub fn default(environment: &Environment) -> Duration {
    milliseconds(environment, "BASH_DEFAULT_TIMEOUT_MS").unwrap_or(DEFAULT)
}

/// The most that a call can ask for. As in Claude Code, it is never less than the default.
pub fn longest(environment: &Environment) -> Duration {
    milliseconds(environment, "BASH_MAX_TIMEOUT_MS").unwrap_or(LONGEST).max(default(environment))
}

fn milliseconds(environment: &Environment, name: &str) -> Option<Duration> {
    let number: u32 = environment.variable(name)?.trim().parse().ok()?;
    (number > 0).then(|| Duration::from_millis(number.into()))
}
