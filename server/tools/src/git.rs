//! Running git.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Cannot run git: {0}. Install it, or put it on the PATH.")]
    Missing(#[from] std::io::Error),
    #[error("git failed in {}: {said}", folder.display())]
    Failed { folder: PathBuf, said: String },
}

/// All else in the environment is withheld: it may hold keys, or point git at another repository.
const PASSED: [&str; 4] = ["PATH", "HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"];

/// Runs none of the repository's hooks.
pub fn run(folder: &Path, arguments: &[&dyn AsRef<OsStr>]) -> Result<Vec<u8>, Error> {
    let mut git = Command::new("git");
    git.env_clear().envs(PASSED.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    git.args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"])
        .args(arguments.iter().map(AsRef::as_ref));
    let output = git.current_dir(folder).stdin(Stdio::null()).output()?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(Error::Failed { folder: folder.to_owned(), said: String::from_utf8_lossy(&output.stderr).into_owned() })
}

pub fn list_files(folder: &Path, flags: &[&str]) -> Result<Vec<PathBuf>, Error> {
    let mut arguments: Vec<&dyn AsRef<OsStr>> = vec![&"ls-files", &"-z", &"--exclude-standard"];
    arguments.extend(flags.iter().map(|flag| flag as &dyn AsRef<OsStr>));
    let list = run(folder, &arguments)?;
    let mut paths: Vec<PathBuf> = list
        .split(|byte| *byte == 0)
        .filter(|name| !name.is_empty())
        .map(|name| OsStr::from_bytes(name).into())
        .collect();
    paths.dedup();
    Ok(paths)
}
