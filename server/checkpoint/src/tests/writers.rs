//! Whose change is whose, when several write at once.

use super::{Project, paths, states, writer};
use crate::{Choice, Named, State};

#[test]
fn a_save_during_a_command_is_the_users() {
    let project = Project::with_files([("saved", "1"), ("both", "1")]);
    let changes = project.during(|| {
        project.save("saved", "user");
        project.save("both", "user");
        project.write("both", "command");
    });
    let mut plan = project.plan(&changes);
    assert_eq!(states(&plan), [("both", State::Conflict)]);
    plan.files[0].choose(Choice::Theirs).unwrap();
    project.apply(&plan);
    assert_eq!([project.read("saved"), project.read("both")], ["user", "user"]);
}

#[test]
fn another_processs_edit_during_a_command_is_cut_out() {
    let mut project = Project::with_files([("a", "1\n2\n3\n4\n5\n")]);
    let mut span = project.turn("one").begin_command("", &Named::default()).unwrap();
    project.restart();
    project.write("a", "one\n2\n3\n4\n5\n");
    project.edit("two", "a", "one\n2\ntwo\n4\n5\n");
    project.edit("two", "new/b", "two");
    project.write("a", "one\n2\ntwo\n4\none\n");
    let changes = span.changes().unwrap();
    assert_eq!(paths(&changes), ["a", "a"]);
    project.revert(&changes);
    assert_eq!([project.read("a"), project.read("new/b")], ["1\n2\ntwo\n4\n5\n", "two"]);
}

#[test]
fn of_two_commands_each_gets_what_it_names_and_the_rest_is_contested() {
    let project = Project::with_files([]);
    let mut first = project.turn("one").begin_command("make; echo >./a", &Named::default()).unwrap();
    let mut second = project.turn("two").begin_command("make 'b'", &Named::default()).unwrap();
    project.shell("touch a b unclear");
    let theirs = second.changes().unwrap();
    drop(second);
    assert_eq!(states(&project.plan(&theirs)), [("b", State::Clean), ("unclear", State::Conflict)]);
    assert_eq!(states(&project.plan(&first.changes().unwrap())), [("a", State::Clean), ("unclear", State::Conflict)]);
}

#[test]
fn a_background_command_yields_to_the_foreground_and_claims_nothing_without_evidence() {
    let project = Project::with_files([]);
    let mut background = project.turn("two").begin_background().unwrap();
    assert_eq!(states(&project.plan(&project.run("touch a"))), [("a", State::Clean)]);
    project.write("b", "");
    let changes = background.changes().unwrap();
    assert_eq!((paths(&changes), changes[0].unclaimed), (vec!["b"], true));
    assert_eq!(background.changes().unwrap(), []);
}

#[test]
fn a_session_in_a_subfolder_is_heard() {
    let project = Project::with_files([("sub/a", "1")]);
    let changes = project.during(|| {
        let turn = project.checkpoints.turn(writer("two"), &[project.root.join("sub")], project.policy.clone());
        let mut span = turn.begin_edit(&project.root.join("sub/a"), None).unwrap();
        project.write("sub/a", "two");
        span.changes().unwrap();
        drop(span);
        project.write("sub/a", "one");
    });
    project.revert(&changes);
    assert_eq!(project.read("sub/a"), "two");
}

#[test]
fn a_recent_scan_is_not_reused_after_anyone_wrote() {
    let project = Project::with_files([]);
    (0..2_000).for_each(|number| project.write(&number.to_string(), ""));
    let turn = project.turn("one");
    let idle = || turn.begin_command("", &Named::default()).unwrap().changes().unwrap();
    idle();
    project.save("0", "user");
    assert_eq!(idle(), []);
    let mut own = turn.begin_edit(&project.root.join("1"), None).unwrap();
    project.write("1", "own");
    own.changes().unwrap();
    drop(own);
    assert_eq!(idle(), []);
}

#[test]
fn what_a_dead_processs_command_changed_is_found_and_later_edits_are_contested() {
    for (age, state) in [("", State::Clean), ("-t 202001010000", State::Conflict)] {
        let project = Project::with_files([("a", "1"), ("b", "1")]);
        let span = project.turn("one").begin_command("", &Named::default()).unwrap();
        project.shell(&format!("rm a; echo 2 > b; touch {age} ../data/checkpoints/unfinished/*"));
        let found = std::cell::RefCell::new(Vec::new());
        let record = |session: &str, changes| {
            found.borrow_mut().extend::<Vec<_>>(changes);
            session == "one"
        };
        let look = || project.checkpoints.unfinished(|_| Some(project.policy.clone()), record).unwrap();
        look();
        assert_eq!(*found.borrow(), []);
        drop(span);
        // A child that another test is starting holds the lock too, until it runs its program.
        let started = std::time::Instant::now();
        while found.borrow().is_empty() && started.elapsed().as_secs() < 60 {
            look();
        }
        look();
        assert_eq!(found.borrow().len(), 2);
        assert_eq!(states(&project.plan(&found.borrow())), [("a", State::Clean), ("b", state)]);
    }
}
