//! Ids that are taken from a log's name, or that belong to another folder.

use tine_tests::*;

use super::*;

#[test]
fn a_logs_name_or_path_leads_to_its_sessions() {
    let project = Project::new();
    let id = project.turn(&["first"], []);
    let log = log_of(&project, &id);
    let name = log.file_name().unwrap().to_str().unwrap();
    let stem = name.trim_end_matches(".jsonl");

    for given in [stem, &stem.to_uppercase(), name, log.to_str().unwrap()] {
        assert_eq!(project.turn(&["next", "-r", given], []), id);
        assert_eq!(project.turn(&["next", "--session-id", given], []), id);
    }

    let branch = project.turn(&["aside", "-r", &id, "--fork-session"], []);
    for flag in ["-r", "--session-id"] {
        let told = project.tine(["-p", "next", flag, stem]).fails(1);
        assert!(told.contains(&id) && told.contains(&branch), "{told}");
        let told = project.tine(["-p", "next", flag, "00000000-0000-0000-0000.jsonl"]).fails(1);
        assert!(told.contains("tine sessions import"), "{told}");
    }
    assert_eq!(project.logs().len(), 1);
}

#[test]
fn a_chosen_id_that_only_another_folder_has_gets_a_notice_once() {
    let project = Project::new();
    turn_in(&project, "other", &["there", "--session-id", "review"]);
    let there = rows_in(&project, "other", &["list", "--scripted"])[0]["uuid"].as_str().unwrap().to_owned();

    assert!(project.tine(["-p", "here", "-r", "review"]).fails(1).contains(&format!("tine -r {there}")));
    let first = project.tine(["-p", "here", "--session-id", "review"]);
    let second = project.tine(["-p", "again", "--session-id", "review"]);

    assert!(first.stderr.contains("a new one") && first.stderr.contains(&format!("tine -r {there}")), "{first}");
    assert_eq!(second.stderr, "");
}

#[test]
fn doctor_tries_the_folder_that_logs_are_written_in() {
    let project = Project::new();
    project.write(project.tine_home.join("sessions"), "in the way");

    let output = project.tine(["doctor"]);

    let line = output.stdout.lines().find(|line| line.contains("Store")).unwrap();
    assert!(line.starts_with("FAIL") && line.contains("sessions"), "{output}");
    output.fails(1);
}
