//! Ending a process group and all that it started: first a signal that can be caught, then one that cannot.

use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

/// Time to clean up, as git does when it removes `index.lock`. The watchdog allows as much.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(5);

/// Blocks until they have ended, or have been killed at the end of the grace.
pub fn stop(group: Pid) {
    if !exists(group) {
        return;
    }
    let mut groups = family(vec![group]);
    send(&groups, Signal::TERM);
    // A suspended process handles no signal.
    send(&groups, Signal::CONT);
    let deadline = Instant::now() + GRACE;
    while any_runs(&groups) && Instant::now() < deadline {
        std::thread::sleep(POLL);
    }
    groups.retain(|group| exists(*group));
    send(&family(groups), Signal::KILL);
}

pub fn exists(group: Pid) -> bool {
    test_kill_process_group(group).is_ok()
}

fn send(groups: &[Pid], signal: Signal) {
    for group in groups {
        if let Err(error) = kill_process_group(*group, signal) {
            tracing::debug!("cannot signal process group {group:?}: {error}");
        }
    }
}

/// A process that has ended keeps its group in being until its parent collects it, which may be never.
pub fn any_runs(groups: &[Pid]) -> bool {
    let all = processes();
    if all.is_empty() {
        return groups.iter().any(|group| exists(*group));
    }
    all.iter().any(|process| !process.has_ended && groups.contains(&process.group))
}

/// `groups`, and the groups that their descendants made for themselves, as `timeout` does.
fn family(mut groups: Vec<Pid>) -> Vec<Pid> {
    let mut others = processes();
    let mut members = Vec::new();
    while let Some(at) =
        others.iter().position(|other| members.contains(&other.parent) || groups.contains(&other.group))
    {
        let member = others.swap_remove(at);
        members.push(member.id);
        if member.group == member.id && !groups.contains(&member.group) {
            groups.push(member.group);
        }
    }
    groups
}

struct Status {
    id: Pid,
    parent: Pid,
    group: Pid,
    has_ended: bool,
}

/// Empty where there is no `/proc`.
fn processes() -> Vec<Status> {
    let pid = |text: &str| Pid::from_raw(text.parse::<i32>().ok().filter(|number| *number > 0)?);
    let read = |entry: std::fs::DirEntry| {
        let id = pid(entry.file_name().to_str()?)?;
        let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        let has_ended = fields.next()? == "Z";
        Some(Status { id, has_ended, parent: pid(fields.next()?)?, group: pid(fields.next()?)? })
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}
