//! The user's own `statusLine` command. It gets the JSON that it would get from Claude Code, as far as Tine has it.

use serde_json::{Value, json};
use tine_config::Hook;
use tine_engine::tools::workspace;
use tine_session::{Result, Session, blocking, text};

use super::Chat;
use super::draw::ansi;
use super::draw::text::{Line, line};
use super::draw::theme::BAD;

const MAX_LINES: usize = 4;

#[derive(Default)]
pub struct StatusLine {
    pub lines: Vec<Line>,
    /// The command that ran last, with its input. It runs again when either changes.
    last: Option<(Hook, Value)>,
    is_running: bool,
}

impl Chat {
    pub(super) fn refresh_status_line(&mut self, command: Option<Hook>) {
        let Some(command) = command else {
            self.status_line.lines.clear();
            self.status_line.last = None;
            return;
        };
        let next = (command, self.status_input());
        if self.status_line.is_running || self.status_line.last.as_ref() == Some(&next) {
            return;
        }
        self.status_line.last = Some(next.clone());
        self.status_line.is_running = true;
        let session = self.session.clone();
        let finished = self.finished.clone();
        // Not one of the host's tasks, since an exit does not wait for it.
        tokio::spawn(async move {
            let lines = run(session, next).await.unwrap_or_else(|error| fault(&error.to_string()));
            _ = finished.send(Box::new(|chat| {
                chat.status_line.lines = lines;
                chat.status_line.is_running = false;
                Ok(())
            }));
        });
    }

    fn status_input(&self) -> Value {
        let state = &self.transcript.state;
        let session = &state.session;
        let view = self.session.view();
        let spent = view.state.facts.total_spent();
        json!({
            "session_id": session.id,
            "session_name": session.name,
            "transcript_path": view.log_path.as_ref().map(|path| path.to_string_lossy()),
            "cwd": session.folder.to_string_lossy(),
            "workspace": { "current_dir": session.folder.to_string_lossy(), "project_dir": session.folder.to_string_lossy() },
            "model": { "id": session.model, "display_name": session.model },
            "version": env!("CARGO_PKG_VERSION"),
            "permission_mode": session.mode,
            "status": state.status,
            "cost": { "total_cost_usd": spent.usd, "total_api_duration_ms": spent.millis },
            "context_window": {
                "context_window_size": state.gauge.window_tokens,
                "used_percentage": state.gauge.percent.round() as u64,
                "remaining_percentage": (100.0 - state.gauge.percent.round()) as u64,
                "total_input_tokens": spent.usage.prompt(),
                "total_output_tokens": spent.usage.output,
            },
        })
    }
}

async fn run(session: Session, (command, input): (Hook, Value)) -> Result<Vec<Line>> {
    let folder = session.folder();
    let environment = blocking(move || Ok(workspace::of_session(&session)?.environment.clone())).await?;
    Ok(match tine_tools::hooks::run_command(&command, input.to_string().as_bytes(), &folder, &environment).await {
        Ok(exit) if exit.status.success() || !exit.stdout.is_empty() || exit.stderr.is_empty() => {
            exit.stdout.lines().take(MAX_LINES).map(ansi::parse).collect()
        }
        Ok(exit) => fault(&exit.stderr),
        Err(error) => fault(&format!("it {error}")),
    })
}

fn fault(cause: &str) -> Vec<Line> {
    vec![line(BAD, &format!("statusLine: {}", text::line(cause, 200)))]
}
