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
