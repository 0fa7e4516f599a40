//! The `worktree.setup` command, which finishes what copying cannot.

use std::sync::Arc;
use std::time::Duration;

use tine_config::Config;
use tine_protocol::Mode;
use tine_session::{Error, Result, text};
use tine_store::record::files::Worktree;
use tine_tools::{Policy, Script, Workspace};

use super::copy::cannot;
use super::{Watcher, environment};

const TIMEOUT: Duration = Duration::from_secs(30 * 60);
/// How much of a failed command's output is shown.
const LAST_LINES: usize = 12;

/// `config` is the parent's, which has the command only if it is trusted.
pub fn run(config: &Config, worktree: &Worktree, watcher: &Watcher<'_>) -> Result<()> {
    let Some(command) = config.settings.worktree.setup.as_deref() else { return Ok(()) };
    let top = &worktree.top;
    let spill = tempfile::tempdir().map_err(cannot(top))?;
    let policy = Policy::new(config, vec![top.clone()], Mode::Default, &[]);
    let mut workspace = Workspace::new(top.clone(), spill.path().to_owned(), policy);
    workspace.environment = Arc::new(environment(config, Some(worktree)));

    let show = |output: &str| {
        if let Some(line) = output.lines().rfind(|line| !line.trim().is_empty()) {
            (watcher.progress)(format!("setting up: {}", text::line(line, 60)));
        }
    };
    show(command);
    let script = Script { command, timeout: TIMEOUT, sandboxed: false };
    let ran = tokio::runtime::Handle::current().block_on(script.run(&workspace, watcher.cancel, &show));
    let ran = ran.map_err(cannot(top))?.ok_or(Error::Cancelled)?;
    let how = match ran.exit_code {
        Some(0) => return Ok(()),
        Some(code) => format!("failed with exit code {code}"),
        None => format!("was stopped after {} minutes", TIMEOUT.as_secs() / 60),
    };
    let lines: Vec<_> = ran.output.lines().collect();
    let last = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n");
    let message =
        format!("The worktree's set-up {how}. Fix or remove `worktree.setup` in the settings.\n$ {command}\n{last}");
    Err(Error::failed(message.trim_end()))
}
