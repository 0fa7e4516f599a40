//! What the model gets of a command's output.

use tine_tests::*;

use super::{assert_says, result_of};

fn printing(output: &str) -> Project {
    Project::with_files([("out", output), ("noisy", "cat out")]).allow_all()
}

fn passes(count: usize) -> String {
    (0..count).map(|number| format!("test case_{number} ... \x1b[32mok\x1b[0m\n")).collect()
}

#[test]
fn progress_bars_leave_their_last_state_and_the_warning_between_them() {
    let bar: String = (1..=9000).map(|step| format!("\r\x1b[1m{step}/9000\x1b[0m")).collect();
    let project = printing(&format!("{bar}\nwarning: low disk\r\n{bar}\n"));
    let clean = "9000/9000\nwarning: low disk\n9000/9000";

    assert_eq!(result_of(&project, bash("sh noisy")), clean);

    let job = call("Bash", json!({ "command": "sh noisy", "run_in_background": true }));
    assert_says(&result_of(&project, job.and(call("TaskOutput", json!({ "task_id": "job-1" })))), clean);
}

#[test]
fn a_failure_in_the_middle_stays_and_the_whole_is_in_a_file() {
    for count in [100, 5000] {
        let project = printing(&format!("{0}test odd ... FAILED\n{0}1 failed\n", passes(count)));

        let result = result_of(&project, bash("sh noisy"));

        assert!(result.len() < 700 && result.contains("odd ... FAILED") && result.ends_with("1 failed"), "{result}");
        let (path, _) = result.split_once("All of it is in ").unwrap().1.split_once(" ]").unwrap();
        assert_eq!(std::fs::read_to_string(path).unwrap().lines().count(), 2 * count + 2);
    }
}

#[test]
fn a_failure_outlasts_the_cut_of_output_that_does_not_fold() {
    let rows: String = (0..9000).map(|number| format!("row {number}\n")).collect();
    let project = printing(&format!("{rows}error: the one\n{rows}"));

    assert_says(&result_of(&project, bash("sh noisy")), "row 8999\nerror: the one\nrow 0");
}

#[test]
fn text_that_was_asked_for_is_not_folded() {
    let project = printing(&passes(200));
    for command in ["cat out", "true && grep case out", "sh noisy | tail -200"] {
        assert_eq!(result_of(&project, bash(command)).lines().count(), 200, "{command}");
    }
}

#[test]
fn a_failure_outlasts_the_cut_of_text_that_was_asked_for() {
    let project = printing(&format!("{0}test odd ... FAILED\n{0}", passes(2000)));
    for command in ["ls; sh noisy", "cat out"] {
        let result = result_of(&project, bash(command));
        assert!(result.contains("test odd ... FAILED") && !result.contains("similar lines"), "{command}");
    }
}

#[test]
fn the_model_is_told_when_text_that_it_asked_for_overwrote_itself() {
    let project = printing("one\rtwo\r");
    assert_says(&result_of(&project, bash("cat out")), "`| cat -v` shows it.]\ntwo");
    assert_eq!(result_of(&project, bash("cat out | cat -v")), "one^Mtwo^M");
    project.write("out", "one\r\ntwo\r\n");
    assert_eq!(result_of(&project, bash("cat out")), "one\ntwo");
}
