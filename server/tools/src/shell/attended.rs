//! A command that the user typed in a terminal. It gets that terminal, so it can ask questions and open an editor.

use std::io;
use std::time::Duration;

use tine_platform::terminal::ChildTerminal;
use tokio_util::sync::CancellationToken;

use super::capture::Capture;
use super::launch::{Launch, UNATTENDED};
use super::running::{End, Running};
use crate::Workspace;

/// Of longer output, the middle is not recorded.
const MAX_RECORDED_BYTES: usize = 8 << 20;
/// A program such as an editor draws between these two, on a screen that is gone afterwards.
const ENTER_FULL_SCREEN: &str = "\x1b[?1049h";
const LEAVE_FULL_SCREEN: &str = "\x1b[?1049l";
/// As a shell reports Ctrl+C.
const INTERRUPTED: i32 = 130;

/// Returns its exit status, and its output as the model is to see it. It has no timeout, since the user is there.
pub async fn run_attended(
    command: &str,
    workspace: &Workspace,
    cancel: &CancellationToken,
) -> io::Result<(i32, String)> {
    let environment = workspace.environment.with_startup_files().await;
    let terminal = ChildTerminal::open()?;
    // The shell leads a session that has no terminal, so the first one that it opens becomes its own.
    let script = format!("exec <>{} >&0 2>&0\n{command}", terminal.path.display());
    let mut launch = Launch::new(workspace, &environment, &script, false)?;
    // Output goes to the scrollback, so there is still no use for a pager.
    for (name, _) in UNATTENDED.iter().filter(|(name, _)| !name.ends_with("PAGER")) {
        match environment.variable(name) {
            Some(own) => launch.command.env(name, own),
            None => launch.command.env_remove(name),
        };
    }
    let mut running = Running::start(launch, environment.clone().into_owned(), workspace.leftovers.clone())?;

    let ended = CancellationToken::new();
    let end_if_dropped = ended.clone().drop_guard();
    let relay = tokio::task::spawn_blocking(move || record(terminal, &ended));
    let mut capture = Capture::new(command, &environment, &workspace.spill);
    let end = running.wait(Duration::MAX, cancel, |text| capture.push(text)).await?;
    let directory = running.finish(end, |text| capture.push(text)).await?;
    end_if_dropped.disarm().cancel();
    capture.push(&environment.mask(&without_full_screen(&relay.await??)));

    let mut output = capture.take().trim_end().to_owned();
    let status = if let End::Exited(status) = end { status } else { INTERRUPTED };
    if status != 0 {
        output += &format!("\nExit code {status}");
    }
    if let Some(directory) = directory.filter(|directory| *directory != workspace.cwd()) {
        workspace.set_cwd(directory);
        output += &format!("\n{}", super::bash::directory_note(workspace));
    }
    Ok((status, output.trim_start_matches('\n').to_owned()))
}

fn record(terminal: ChildTerminal, ended: &CancellationToken) -> io::Result<String> {
    let mut recorded = Vec::new();
    let keep = |bytes: &[u8]| {
        recorded.extend_from_slice(bytes);
        if recorded.len() > MAX_RECORDED_BYTES {
            recorded.splice(MAX_RECORDED_BYTES / 4..MAX_RECORDED_BYTES * 3 / 4, *b"\n[...]\n");
        }
    };
    terminal.relay(|| ended.is_cancelled(), keep)?;
    Ok(String::from_utf8_lossy(&recorded).into_owned())
}

fn without_full_screen(output: &str) -> String {
    let mut parts = output.split(ENTER_FULL_SCREEN);
    let before = parts.next();
    before.into_iter().chain(parts.filter_map(|part| Some(part.split_once(LEAVE_FULL_SCREEN)?.1))).collect()
}
