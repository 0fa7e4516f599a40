//! Plans, conflicts, and restores that go wrong.

use super::{Project, states, writer};
use crate::{Change, Choice, Edit, Error, Reason, State};

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n";

#[test]
fn edits_between_and_after_the_sessions_own_survive() {
    let project = Project::with_files([("a", LINES)]);
    let mut changes = project.edit("one", "a", LINES.replace("3", "three"));
    project.write("a", project.read("a").replace("5", "mine"));
    changes.extend(project.edit("one", "a", project.read("a").replace("7", "seven")));
    project.write("a", project.read("a").replace("9", "also"));
    assert_eq!(states(&project.plan(&changes)), [("a", State::Merged)]);
    project.revert(&changes);
    assert_eq!(project.read("a"), LINES.replace("5", "mine").replace("9", "also"));
}

#[test]
fn edits_merge_only_with_an_unchanged_line_between_them() {
    for (first, agent, user, expected) in [
        ("a\r\nb\r\nc", "A\r\nb\r\nc", "A\r\nb\r\nC", Some("a\r\nb\r\nC")),
        ("a\nb\n", "A\nb\n", "A\nB\n", None),
        ("a\n", "a\nagent\n", "a\nagent\nuser\n", None),
        ("a\n", "x\ny\n", "x\nuser\ny\n", None),
        ("a\nb\n", "a\n", "a\nuser\n", None),
        ("a", "A\n", "A\nuser\n", None),
    ] {
        let project = Project::with_files([("a", first)]);
        let changes = project.edit("one", "a", agent);
        project.write("a", user);
        let file = &project.plan(&changes).files[0];
        assert_eq!(file.writes().then(|| file.texts().unwrap().unwrap().1).as_deref(), expected, "{user:?}");
    }
}

#[test]
fn a_conflict_stops_the_restore_until_it_is_decided() {
    let marked = "<<<<<<< mine\nuser\n=======\nfirst\n>>>>>>> checkpoint\n";
    for (choice, expected) in [(Choice::Mine, "user\n"), (Choice::Theirs, "first\n"), (Choice::Markers, marked)] {
        let project = Project::with_files([("a", "first\n")]);
        let changes = project.edit("one", "a", "agent\n");
        project.write("a", "user\n");
        let mut plan = project.plan(&changes);
        assert!(matches!(project.checkpoints.apply(&plan, &writer("one")), Err(Error::Conflict(_))));
        plan.files[0].choose(choice).unwrap();
        let undo = project.apply(&plan);
        assert_eq!(project.read("a"), expected);
        project.revert(&undo);
        assert_eq!(project.read("a"), "user\n");
    }
}

#[test]
fn unsaved_typing_is_merged_and_comes_back_with_undo() {
    let project = Project::with_files([("a", LINES)]);
    let changes = project.edit("one", "a", LINES.replace("3", "three"));
    let typed = project.read("a").replace("9", "typed");
    let mut scope = project.scope();
    scope.unsaved.insert(project.root.join("a"), typed.clone().into());
    let undo = project.apply(&project.checkpoints.plan_revert(&changes, &scope).unwrap());
    assert_eq!(project.read("a"), LINES.replace("9", "typed"));
    project.revert(&undo);
    assert_eq!(project.read("a"), typed);
}

#[test]
fn one_hunk_can_be_taken_back() {
    let project = Project::with_files([("a", LINES)]);
    let changes = project.edit("one", "a", format!("top\n{LINES}end"));
    assert_eq!((changes[0].added, changes[0].removed), (2, 0));
    let mut plan = project.plan(&changes);
    let hunks = plan.files[0].work().unwrap().1;
    plan.files[0].only_hunk(&hunks[1].id).unwrap();
    project.apply(&plan);
    assert_eq!(project.read("a"), format!("top\n{LINES}"));
    assert!(matches!(project.plan(&changes).files[0].only_hunk(&hunks[1].id), Err(Error::NoHunk(_))));
}

#[test]
fn an_edit_after_the_preview_stops_the_restore() {
    let project = Project::with_files([("a", "1"), ("b", "1")]);
    let plan = project.plan(&project.run("echo 2 > a; echo 2 > b"));
    project.write("b", "user");
    assert!(matches!(project.checkpoints.apply(&plan, &writer("one")), Err(Error::Moved(_))));
    assert_eq!([project.read("a"), project.read("b")], ["2\n", "user"]);
}

#[test]
fn nothing_is_written_through_a_link_or_over_a_folder() {
    let project = Project::with_files([("src/a", "1"), ("b", "1"), ("c", "1")]);
    let changes = project.run("rm src/a; echo 2 > b; echo 2 > c");
    project.shell("mkdir ../out; echo o > ../out/c; rmdir src; ln -s ../out src; ln -sf ../out/c c");
    project.shell("rm b; mkdir b; echo u > b/user");
    let mut plan = project.plan(&changes);
    plan.files.iter_mut().for_each(|file| file.choose(Choice::Theirs).unwrap());
    let restored = project.checkpoints.apply(&plan, &writer("one")).unwrap();
    assert!(restored.failures.keys().eq([&project.root.join("b"), &project.root.join("src/a")]));
    assert_eq!([project.read("b/user"), project.read("c"), project.read("../out/c")], ["u\n", "1", "o\n"]);
    assert!(!project.has("../out/a") && !project.has(&crate::disk::staging_name(0)));
}

#[test]
fn a_change_that_names_a_path_outside_is_not_followed() {
    let project = Project::with_files([("a", "1")]);
    let real = project.run("rm a").remove(0);
    for path in ["../escaped", ".git/config", project.base.join("escaped").to_str().unwrap()] {
        let plan = project.plan(&[Change { path: path.into(), ..real.clone() }]);
        assert_eq!(plan.files[0].state, State::Uncovered(Reason::Excluded));
    }
    let plan = project.plan(&[Change { root: project.base.clone(), ..real }]);
    assert_eq!(plan.files[0].state, State::Uncovered(Reason::Outside));
}

#[test]
fn a_crash_at_any_step_is_rolled_back_unless_the_restore_was_recorded() {
    for steps_done in 0..=6 {
        let mut project = Project::with_files([("a", "1"), ("dir/b", "1"), ("c", "1")]);
        let before = project.listing();
        let changes = project.run("echo 2 > a; rm -r dir c; mkdir c; echo n > c/new; echo n > new");
        let after = project.listing();
        let restored = project.checkpoints.apply(&project.plan(&changes), &writer("one")).unwrap();
        for step in restored.changes[steps_done..].iter().rev() {
            project.checkpoints.take(&Change { before: step.after, after: step.before, ..step.clone() }, 0).unwrap();
        }
        let token = restored.token().to_owned();
        drop(restored);
        project.restart();
        if steps_done == 6 {
            assert!(project.checkpoints.recover(|_, asked| asked == token).unwrap().is_empty());
            assert_eq!(project.listing(), before);
        } else {
            project.write(&crate::disk::staging_name(steps_done), "half");
            assert_eq!(project.checkpoints.recover(|_, _| false).unwrap(), ["one"]);
            assert_eq!(project.listing(), after);
        }
        assert!(project.checkpoints.recover(|_, _| false).unwrap().is_empty());
    }
}

#[test]
fn a_copys_work_is_merged_into_the_original() {
    let project = Project::with_files([("a", LINES), ("gone", "g")]);
    project.shell("cp -R . ../copy");
    let copy = project.base.join("copy");
    project.checkpoints.set_baseline(&copy, &project.policy).unwrap();
    project.write("../copy/a", LINES.replace("3", "theirs"));
    project.shell("cd ../copy; rm gone; mkdir new; echo n > new/file");
    project.write("a", LINES.replace("9", "mine"));
    let changes = project.checkpoints.since_baseline(&copy, "one", &[], &project.policy).unwrap();
    let plan = || project.checkpoints.plan_transfer(&changes, &project.root, &project.scope()).unwrap();
    project.apply(&plan());
    assert_eq!(project.read("a"), LINES.replace("3", "theirs").replace("9", "mine"));
    assert!(project.has("new/file") && !project.has("gone"));
    assert!(plan().files.is_empty());
}

#[test]
fn blame_follows_lines_through_edits_a_move_and_a_rewind() {
    let project = Project::with_files([("z", "old\n")]);
    let mut steps = vec![(Some(1), project.edit("one", "z", "old\nfirst\n"))];
    project.write("z", "user\nold\nfirst\n");
    steps.push((Some(2), project.run("mv z a")));
    steps.push((Some(3), project.edit("one", "a", "user\nold\nfirst\nthird\n")));
    steps.push((Some(4), project.edit("one", "a", "all gone\n")));
    steps.push((None, project.revert(&steps[3].1)));
    let edits =
        steps.iter().flat_map(|(author, changes)| changes.iter().map(|change| Edit { change, author: *author }));
    let present = b"typed\r\nuser\r\nold\r\nfirst\r\nthird\r\n";
    let authors = project.checkpoints.blame(&project.root.join("a"), present, &edits.collect::<Vec<_>>()).unwrap();
    assert_eq!(authors, [None, None, None, Some(1), Some(3)]);
}

#[test]
fn thousands_of_renames_that_change_only_letter_case_are_planned() {
    let project = Project::with_files([]);
    (0..4_000).for_each(|number| project.write(&format!("a{number}"), ""));
    let rename =
        |number| std::fs::rename(project.root.join(format!("a{number}")), project.root.join(format!("A{number}")));
    let plan = project.plan(&project.during(|| (0..4_000).try_for_each(rename).unwrap()));
    assert_eq!(plan.files.iter().filter(|file| file.state == State::Clean).count(), 8_000);
}
