//! `kill -9` at random points of each operation.

use std::time::Instant;

use super::scenario::{Scenario, for_each_scenario};
use super::{runs, seeded};

fn kill_at_random(scenario: fn() -> Scenario) {
    let whole = scenario();
    let started = Instant::now();
    let output = whole.project.tine(&whole.args);
    let duration = started.elapsed();
    assert_eq!(output.code, Some(0), "{}", output.stderr);
    whole.check(&output);
    for share in seeded(0.1..1.0).take(runs()) {
        let scenario = scenario();
        let mut tine = scenario.project.spawn(&scenario.args);
        std::thread::sleep(duration.mul_f64(share));
        tine.kill();
        scenario.check(&tine.wait());
    }
}

for_each_scenario!(kill_at_random);

#[test]
#[cfg(target_os = "linux")]
fn a_command_that_is_just_being_started_dies_with_tine() {
    use tine_tests::*;

    let project = Project::new().allow_all();
    project.model.script([bash("while :; do sleep 1; done")]);
    // Tine is held up on its way back from each start of a process.
    let mut strace = project.program("strace");
    strace
        .args(["-fqq", "-etrace=/clone|fork", "-einject=/clone|fork:delay_exit=300ms"])
        .arg(binary())
        .args(["-p", "go"]);
    let strace = Process::spawn(strace).with_input("");
    eventually("the shell is there", || super::scenario::shells_in(&project) > 0);
    let tine = project.read(format!("/proc/{0}/task/{0}/children", strace.id()));

    assert!(project.program("kill").args(["-9", tine.trim()]).status().unwrap().success());

    eventually("the shell is gone", || super::scenario::shells_in(&project) == 0);
}
