//! The kernel's guarantee that a command which was taken for read-only writes nothing: Landlock, on Linux.

use std::io;
use std::path::PathBuf;

use tine_config::git::Repo;
use tine_platform::private;
use tokio::process::Command;

use crate::Workspace;

/// The few places where such a command may still write.
pub(crate) struct ReadOnly {
    writable: Vec<PathBuf>,
}

impl ReadOnly {
    /// Gives `command` a folder of its own for temporary files, which `sort` and a long here-document need.
    pub fn prepare(command: &mut Command, workspace: &Workspace) -> Self {
        let mut writable = vec![PathBuf::from("/dev/null")];
        let temporary = workspace.spill.join("tmp");
        match private::create_dir(&temporary) {
            Ok(()) => {
                command.env("TMPDIR", &temporary);
                writable.push(temporary);
            }
            Err(error) => tracing::debug!("cannot make {}: {error}", temporary.display()),
        }
        // Git LFS stores a changed file in order to compare it.
        let large_files = Repo::find(&workspace.cwd()).map(|repo| repo.common_dir.join("lfs"));
        writable.extend(large_files.filter(|folder| !folder.is_symlink()));
        Self { writable }
    }

    /// Calls `spawn` so that the processes that it starts are confined. Landlock binds a thread for good, and its
    /// children with it, so this takes a thread of its own. Without Landlock they run as usual.
    pub fn confine<T: Send>(&self, spawn: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
        let runtime = tokio::runtime::Handle::current();
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, || {
                let _entered = runtime.enter();
                if let Err(error) = self.restrict_thread() {
                    tracing::debug!("Landlock does not work here: {error}");
                }
                spawn()
            })?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    #[cfg(target_os = "linux")]
    fn restrict_thread(&self) -> Result<(), landlock::RulesetError> {
        use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};
        let writing = AccessFs::from_write(ABI::V3);
        let ruleset = Ruleset::default().handle_access(writing)?.create()?;
        ruleset.add_rules(path_beneath_rules(&self.writable, writing))?.restrict_self().map(drop)
    }

    #[cfg(not(target_os = "linux"))]
    fn restrict_thread(&self) -> Result<(), String> {
        Err(format!("only Linux can limit writing to {:?}", self.writable))
    }
}
