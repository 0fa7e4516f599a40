//! The latest session is the one last talked in, whatever the clock did.

use tine_tests::*;

use super::*;

#[test]
fn after_the_clock_goes_back_the_session_last_used_is_continued() {
    let project = Project::new();
    let before = project.turn(&["before"], []);
    // All that Tine has stored so far was written by a clock that was a day ahead.
    age(&project, &before, -1);
    let clock = project.tine_home.join("clock.cache");
    project.write(&clock, format!("{:020}", project.read(&clock).parse::<i64>().unwrap() + 86_400_000));

    let after = project.turn(&["after"], []);

    assert_eq!(project.turn(&["again", "-c"], []), after);
    assert_eq!(all_labels(&project), ["after", "before"]);
    project.turn(&["back", "-r", &before], []);
    std::fs::remove_file(project.tine_home.join("catalog.cache")).unwrap();
    assert_eq!(project.turn(&["again", "-c"], []), before);
}

#[test]
fn a_log_from_a_machine_whose_clock_is_ahead_does_not_stay_the_latest() {
    let project = Project::new();
    let synced = project.turn(&["synced"], []);
    age(&project, &synced, -1);

    let own = project.turn(&["own"], []);

    assert_eq!(all_labels(&project), ["own", "synced"]);
    assert_eq!(project.turn(&["again", "-c"], []), own);
}
