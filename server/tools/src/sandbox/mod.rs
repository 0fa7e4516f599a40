//! The bubblewrap sandbox of mode `auto`: no network, and no writes outside the roots or to protected paths.

mod read_only;

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::LazyLock;

pub(crate) use read_only::ReadOnly;
pub(crate) use tine_platform::placeholder::Placeholder;
use tine_platform::private;
use tokio::process::Command;

use crate::{Workspace, paths};

/// What git, an editor or an agent acts on as soon as it appears, so a placeholder holds each name that a root lacks.
/// Git passes over an empty folder.
const HELD_NAMES: [&str; 5] = [".claude", ".git", ".mcp.json", ".tine", ".vscode"];

/// A read-only mount does not stop a connection to a socket in it, so `/run`, where daemons listen, is emptied.
const ISOLATION: [&str; 12] = [
    "--unshare-all",
    "--cap-drop",
    "ALL",
    "--ro-bind",
    "/",
    "/",
    "--dev",
    "/dev",
    "--proc",
    "/proc",
    "--tmpfs",
    "/run",
];

/// Being installed is not enough: many systems and containers forbid the namespaces that it needs.
static BUBBLEWRAP: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let program = paths::program("bwrap")?;
    let mut trial = std::process::Command::new(&program);
    trial.args(ISOLATION).args(["/bin/sh", "-c", ":"]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    trial.status().is_ok_and(|status| status.success()).then_some(program)
});

/// Whether this machine can run the sandbox. The first call tries it.
pub fn available() -> bool {
    BUBBLEWRAP.is_some()
}

/// Removes the placeholders that a killed process left in `root`.
pub fn tidy(root: &Path) {
    for name in HELD_NAMES {
        Placeholder::tidy(root.join(name));
    }
}

/// A command that runs `program` in the sandbox, and what must be kept until it has ended. Later mounts cover earlier
/// ones.
pub(crate) fn command(workspace: &Workspace, cwd: &Path, program: &Path) -> io::Result<(Command, Vec<Placeholder>)> {
    let mut command =
        Command::new(BUBBLEWRAP.as_ref().ok_or_else(|| io::Error::other("bubblewrap does not run here"))?);
    // On disk, so that what one command leaves in /tmp is there for the next.
    let temporary = workspace.spill.join("tmp");
    private::create_dir(&temporary)?;
    command.args(ISOLATION).arg("--bind").args([&temporary, Path::new("/tmp")]).args(["--setenv", "TMPDIR", "/tmp"]);
    let mut mount = |how: &str, from: &Path, to: &Path| {
        command.arg(how).args([from, to]);
    };
    for folder in [Path::new("/run/current-system"), &workspace.spill] {
        mount("--ro-bind-try", folder, folder);
    }
    let policy = &workspace.policy;
    let mut placeholders = Vec::new();
    for root in policy.roots() {
        for name in HELD_NAMES {
            placeholders.extend(Placeholder::hold(root.join(name))?);
        }
        mount("--bind-try", root, root);
    }
    let guarded = policy.guarded_paths();
    for path in guarded.iter().filter(|path| policy.is_inside(path)) {
        mount("--ro-bind-try", path, path);
    }
    let denied = guarded.iter().filter(|path| policy.denies_read(path));
    let secrets = policy.secret_paths();
    let (folders, files): (Vec<_>, Vec<_>) = denied.chain(&secrets).partition(|path| path.is_dir());
    for file in files {
        mount("--ro-bind", Path::new("/dev/null"), file);
    }
    for folder in folders {
        command.arg("--tmpfs").arg(folder);
    }
    command.arg("--chdir").arg(cwd).arg("--").arg(program);
    Ok((command, placeholders))
}
