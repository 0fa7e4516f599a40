//! Each write, sync and rename of each operation fails in turn.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use tine_tests::*;

use super::runs;
use super::scenario::{Scenario, for_each_scenario};

/// A full disk, an I/O error, no permission, and a crash: the error number, and how strace is told of it.
const FAULTS: [(u8, &str); 4] = [(28, "error=ENOSPC"), (5, "error=EIO"), (13, "error=EACCES"), (0, "signal=KILL")];

static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("fail_write.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/e2e/faults/fail_write.c");
    assert!(
        Command::new("cc")
            .args(["-shared", "-fPIC", "-Wall", "-Werror", source, "-o"])
            .arg(&library)
            .status()
            .unwrap()
            .success()
    );
    library
});

fn failing_write(scenario: &Scenario, at: usize, (error, _): (u8, &str)) -> Command {
    let mut tine = scenario.project.command(&scenario.args);
    tine.env("LD_PRELOAD", &*LIBRARY).env("FAIL_AT", at.to_string()).env("FAIL_WITH", error.to_string());
    tine
}

/// Renames bypass the C library, so a preloaded one cannot see them.
fn failing_rename(scenario: &Scenario, at: usize, (_, fault): (u8, &str)) -> Command {
    const CALLS: &str = "/^(rename|link)";
    let mut strace = scenario.project.program("strace");
    strace.args([
        "-fqq",
        &format!("-etrace={CALLS}"),
        &format!("-einject={CALLS}:{fault}:when={at}"),
        env!("CARGO_BIN_EXE_tine"),
    ]);
    strace.args(&scenario.args);
    strace
}

fn fail_each_in_turn(scenario: fn() -> Scenario) {
    let mut injected = 0;
    for failing in [failing_write, failing_rename] {
        'points: for at in 1.. {
            // The short form tries one kind of fault at each point, and the long form all of them.
            for fault in FAULTS.into_iter().cycle().skip(at).take(if runs() > 4 { FAULTS.len() } else { 1 }) {
                let scenario = scenario();
                let output = Process::spawn(failing(&scenario, at, fault)).with_input("").wait();
                println!("point {at}, {fault:?}: {:?}\n{}", output.code, output.stderr);
                scenario.check(&output);
                if !output.stderr.contains("(INJECTED)") && output.code.is_some() {
                    assert_eq!(output.code, Some(0));
                    break 'points;
                }
                injected += 1;
            }
        }
    }
    assert!(injected > 1);
}

for_each_scenario!(fail_each_in_turn);
