//! Child processes that have a group of their own, have no terminal, and never outlive Tine.

mod environment;
mod watchdog;

use std::io;
use std::process::ExitStatus;
use std::sync::LazyLock;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use tokio::process::{Child, Command};

pub(crate) use environment::StreamMask;
pub use environment::{Environment, MASK};

/// A child and all that it starts. Dropping it kills them, unless it was [released](Self::release).
#[derive(Debug)]
pub struct Process {
    /// Take its pipes from here.
    pub child: Child,
    group: Option<Pid>,
}

/// Starts `command`. The caller sets all three standard streams: the inherited ones may be the LSP channel.
pub fn spawn(command: &mut Command) -> io::Result<Process> {
    detach(command);
    let (child, group) = watchdog::guard(|| {
        let child = command.spawn()?;
        let group = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        Ok((child, group.ok_or_else(|| io::Error::other("the new process has no id"))?))
    })?;
    Ok(Process { child, group: Some(group) })
}

/// Only a new session sheds a terminal, but asking for one makes std `fork` instead of `posix_spawn`, which is slower.
fn detach(command: &mut Command) {
    static HAS_TERMINAL: LazyLock<bool> = LazyLock::new(|| std::fs::File::open("/dev/tty").is_ok());
    if *HAS_TERMINAL {
        // SAFETY: the closure makes one async-signal-safe system call and does not allocate.
        #[allow(unsafe_code)]
        unsafe {
            command.pre_exec(|| rustix::process::setsid().map(drop).map_err(io::Error::from));
        }
    } else {
        command.process_group(0);
    }
}

impl Process {
    /// Waits for the child itself, not for what it left running.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Kills the child and all that it started, at once.
    pub fn kill(&mut self) {
        let Some(group) = self.group.take() else { return };
        if is_alive(group) {
            for group in family(group) {
                if let Err(error) = kill_process_group(group, Signal::KILL) {
                    tracing::debug!("cannot kill process group {group:?}: {error}");
                }
            }
        }
        watchdog::forget(group);
    }

    /// Lets whatever the child left running (`server &`) live until Tine ends.
    pub fn release(mut self) {
        let Some(group) = self.group.take() else { return };
        if !is_alive(group) {
            return watchdog::forget(group);
        }
        // The number of an empty group can be given to a stranger, so it must not stay on the watchdog's list.
        tokio::spawn(async move {
            while is_alive(group) {
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
            watchdog::forget(group);
        });
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

fn is_alive(group: Pid) -> bool {
    test_kill_process_group(group).is_ok()
}

/// `group` and, where there is a `/proc`, the groups that its descendants made for themselves, as `timeout` does.
fn family(group: Pid) -> Vec<Pid> {
    let read = |entry: std::fs::DirEntry| {
        let id: i32 = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        let mut fields = stat.rsplit_once(") ")?.1.split(' ').skip(1).map(str::parse::<i32>);
        Some((id, fields.next()?.ok()?, fields.next()?.ok()?))
    };
    let mut others: Vec<_> = std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect();
    let (mut members, mut groups) = (Vec::new(), vec![group.as_raw_nonzero().get()]);
    while let Some(at) = others.iter().position(|(_, parent, group)| members.contains(parent) || groups.contains(group))
    {
        let (id, _, group) = others.swap_remove(at);
        members.push(id);
        if group == id && !groups.contains(&group) {
            groups.push(group);
        }
    }
    groups.into_iter().filter_map(Pid::from_raw).collect()
}
