//! Long input and output, which are saved as files.

use tine_tests::*;

/// The saved file that a text names.
#[track_caller]
fn saved_file(text: &str) -> String {
    let is_saved = |word: &&str| word.contains("/output/") && word.ends_with(".txt");
    text.split_whitespace().find(is_saved).expect("the name of a saved file").to_owned()
}

fn long_diff(lines: usize) -> String {
    (1..=lines).map(|number| format!("+ changed line number {number} of the diff\n")).collect()
}

#[test]
fn piped_text_too_long_for_the_window_is_read_in_parts() {
    for args in [&["-p", "Review this"][..], &["-p"]] {
        let project = Project::new();
        let diff = long_diff(40_000) + &"x".repeat(5_000) + "END";

        let output = project.tine_with_input(args, diff);

        assert!(output.stderr.contains("too long to send at once"), "{output}");
        output.ok();
        let request = project.model.last_turn();
        assert!(request.contains("number 1 of") && project.model.summaries().is_empty());
        let file = saved_file(&request.text());
        let part = |offset: u32| call("Read", json!({ "file_path": file, "offset": offset, "limit": 9 }));
        project.turn(&["go on", "-c"], [part(20_000), part(40_000)]);
        let results = project.model.last_turn().results().join("\n");
        assert!(results.contains("number 20000 of") && results.contains("xEND"), "{results}");
    }
}

#[test]
fn piped_text_that_fits_is_sent_whole() {
    let project = Project::new();
    let diff = long_diff(4_000);
    project.tine_with_input(["-p", "Review this"], diff.clone()).ok();
    assert!(project.model.last_turn().contains(diff.trim_end()));
}

#[test]
fn input_stays_in_reach_when_the_endpoint_takes_less_than_was_thought() {
    let project = Project::new();
    project.model.configure(|options| options.context_limit = Some(20_000));
    let diff = long_diff(4_000);

    project.tine_with_input(["-p", "Review this"], diff.clone()).ok();

    assert!(project.read(saved_file(&project.model.last_turn().text())).contains(&diff));
}

#[test]
fn input_that_can_be_neither_sent_nor_read_fails() {
    let project = Project::new();
    let output = project.tine_with_input(["-p", "Review this", "--disallowedTools", "Read"], long_diff(40_000));
    assert!(output.fails(1).contains("too long for the model's window"));
    assert!(project.model.turns().is_empty());
}

#[test]
fn a_branch_reads_the_output_in_its_history_until_it_is_deleted_itself() {
    let project = Project::new();
    let count = |args: &[&str]| {
        let id = project.turn(&[&["count", "--allowedTools", "Bash"], args].concat(), [bash("seq 50000")]);
        (id, saved_file(project.model.last_turn().results().last().unwrap()))
    };
    let (parent, shared) = count(&[]);
    let child = project.turn(&["branch", "-r", &parent, "--fork-session"], []);
    let grandchild = project.turn(&["branch", "-r", &child, "--fork-session"], []);
    let (_, later) = count(&["-r", &parent]);

    for doomed in [&parent, &child] {
        project.tine(["sessions", "delete", doomed, "--yes"]).ok();
        let part = call("Read", json!({ "file_path": shared, "offset": 25_000, "limit": 1 }));
        project.turn(&["read it", "-r", &grandchild], [part]);
        assert!(project.model.last_turn().results().last().unwrap().starts_with("25000\t25000"));
        assert!(!project.has(&later));
    }
    project.tine(["sessions", "delete", &grandchild, "--yes"]).ok();
    assert!(!project.has(&shared));
}
