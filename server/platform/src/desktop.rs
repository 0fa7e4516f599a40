//! The desktop's own notifications.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

const PATIENCE: Duration = Duration::from_secs(2);

/// Shows `text`, which stays plain text. It fails where there is no desktop.
pub async fn notify(text: &str) -> io::Result<()> {
    let mut command;
    if cfg!(target_os = "macos") {
        command = Command::new("osascript");
        let script = ["on run argv", "display notification (item 1 of argv) with title \"Tine\"", "end run"];
        command.args(script.into_iter().flat_map(|line| ["-e", line])).args(["--", text]);
    } else {
        command = Command::new("notify-send");
        let escaped = text.replace('\\', "\\\\").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        command.args(["--app-name=Tine", "--", "Tine", &escaped]);
    }
    let mut process = crate::process::spawn(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()))?;
    tokio::time::timeout(PATIENCE, process.wait()).await??;
    Ok(())
}
