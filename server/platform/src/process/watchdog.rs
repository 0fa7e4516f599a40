//! One small shell that stops every child group when Tine ends, however it ends.
//!
//! Tine holds the only writing end of the watchdog's stdin, so even `kill -9` shows there as end of input.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use rustix::process::Pid;

/// Each line has the mark of the child that is being started, or `-`, and then the whole list of groups. If Tine ends
/// before it has learnt that child's id, the mark finds it. The passes over `/proc` add the groups that descendants
/// made. Each group is asked to end, and is killed if it is still there after two seconds.
const SCRIPT: &str = r#"trap '' HUP INT TERM
starting=-
while read -r mark list; do starting=$mark groups=$list; done
if [ "$starting" != - ]; then
  sleep 0.1
  for file in $(grep -lF "TINE_CHILD=$starting" /proc/[0-9]*/environ); do file=${file%/*}; groups="$groups ${file##*/}"; done
fi
[ -n "$groups" ] || exit
groups=" $groups " members=" "
for pass in 1 2 3; do for file in /proc/[0-9]*/stat; do
  read -r stat <"$file" || continue
  set -- ${stat##*) }; id=${stat%% *}
  case $members in *" $2 "*) ;; *) case $groups in *" $3 "*) ;; *) continue;; esac;; esac
  members="$members$id "
  [ "$3" = "$id" ] && groups="$groups$id "
done; done
for group in $groups; do kill -s TERM -- "-$group"; kill -s CONT -- "-$group"; done
tries=0
while [ "$tries" -lt 20 ]; do
  left=
  for group in $groups; do kill -s 0 -- "-$group" && left="$left $group"; done
  groups=$left tries=$((tries + 1))
  [ -n "$groups" ] || exit
  sleep 0.1
done
for group in $groups; do kill -s KILL -- "-$group"; done"#;

struct Watchdog {
    shell: Option<Child>,
    groups: Vec<Pid>,
}

static WATCHDOG: Mutex<Watchdog> = Mutex::new(Watchdog { shell: None, groups: Vec::new() });

/// Starts `command`, which must ask for a group of its own, and puts that group on the list.
pub(super) fn spawn(command: &mut tokio::process::Command) -> io::Result<(tokio::process::Child, Pid)> {
    let mut watchdog = WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner);
    watchdog.revive()?;
    let mark = format!("{}.{}", std::process::id(), SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos());
    watchdog.tell(Some(&mark));
    let started = command.env("TINE_CHILD", mark).spawn().and_then(|child| {
        let group = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        Ok((child, group.ok_or_else(|| io::Error::other("the new process has no id"))?))
    });
    if let Ok((_, group)) = &started {
        watchdog.groups.push(*group);
    }
    watchdog.tell(None);
    started
}

pub(super) fn forget(group: Pid) {
    let mut watchdog = WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner);
    watchdog.groups.retain(|known| *known != group);
    watchdog.tell(None);
}

impl Watchdog {
    fn revive(&mut self) -> io::Result<()> {
        if !self.shell.as_mut().is_some_and(|shell| matches!(shell.try_wait(), Ok(None))) {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", SCRIPT, "tine-watchdog"]).env_clear().current_dir("/").process_group(0);
            self.shell = Some(shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        }
        Ok(())
    }

    fn tell(&mut self, starting: Option<&str>) {
        let groups: String = self.groups.iter().map(|group| format!(" {}", group.as_raw_nonzero())).collect();
        let line = format!("{}{groups}\n", starting.unwrap_or("-"));
        if let Some(pipe) = self.shell.as_mut().and_then(|shell| shell.stdin.as_mut())
            && let Err(error) = pipe.write_all(line.as_bytes())
        {
            tracing::warn!("the watchdog has ended, and starts again with the next command: {error}");
        }
    }
}
