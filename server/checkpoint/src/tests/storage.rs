//! Limits, deletion and damage.

use std::fs;

use super::{Project, noise, states, writer};
use crate::{Choice, Error, Reason, State};

#[test]
fn a_missing_store_is_an_error_and_later_checkpoints_work() {
    let project = Project::with_files([("a", "1"), ("b", "1")]);
    project.shell("sleep 0.05");
    let changes = project.run("echo 2 > a; echo n > new");
    fs::remove_dir_all(project.base.join("data")).unwrap();
    let after = project.listing();
    assert!(matches!(project.checkpoints.apply(&project.plan(&changes), &writer("one")), Err(Error::Missing(_))));
    assert_eq!(project.listing(), after);
    project.revert(&project.run("rm b"));
    assert_eq!(project.listing(), after);
}

#[test]
fn a_pack_cut_or_garbled_anywhere_never_restores_wrong_bytes() {
    let mut project = Project::with_files([("a", "first")]);
    let changes = project.edit("one", "a", "second");
    let pack = fs::read(project.pack()).unwrap();
    for position in 0..pack.len() {
        let mut garbled = pack.clone();
        garbled[position] ^= 0x55;
        for damaged in [&pack[..position], &garbled] {
            fs::write(project.pack(), damaged).unwrap();
            project.restart();
            let plan = project.plan(&changes);
            assert!(plan.files[0].state == State::Missing || plan.files[0].texts().unwrap().unwrap().1 == "first");
            let blob = project.checkpoints.root_store(&project.root).pack.put(b"later").unwrap();
            project.restart();
            let store = project.checkpoints.root_store(&project.root);
            store.pack.refresh().unwrap();
            assert_eq!(store.pack.get(blob).unwrap().as_deref(), Some(&b"later"[..]), "at {position}");
        }
    }
}

#[test]
fn a_garbled_stat_cache_is_rebuilt() {
    let mut project = Project::with_files([]);
    (0..100).for_each(|number| project.write(&number.to_string(), number.to_string()));
    project.turn("one").prepare().unwrap();
    let cache = project.pack().with_file_name("stat-cache");
    let mut bytes = fs::read(&cache).unwrap();
    bytes[100] ^= 1;
    fs::write(&cache, bytes).unwrap();
    project.restart();
    let before = project.listing();
    project.revert(&project.run("rm *"));
    assert_eq!(project.listing(), before);
}

#[test]
fn the_oldest_checkpoints_go_first_but_text_that_a_rewind_replaced_stays() {
    let mut project = Project::with_files([("user", "first")]);
    project.policy.limits.store_bytes = 200_000;
    let changes = project.edit("one", "user", "agent");
    project.write("user", "typed");
    let mut plan = project.plan(&changes);
    plan.files[0].choose(Choice::Theirs).unwrap();
    let undo = project.apply(&plan);

    let edits: Vec<_> = (0..50).flat_map(|seed| project.edit("one", "a", noise(seed, 10_000))).collect();

    assert!(fs::metadata(project.pack()).unwrap().len() <= 200_000);
    assert_eq!(states(&project.plan(&edits[1..])), [("a", State::Missing)]);
    project.revert(&edits[45..]);
    assert_eq!(fs::read(project.root.join("a")).unwrap(), noise(44, 10_000));
    project.revert(&undo);
    assert_eq!(project.read("user"), "typed");
}

#[test]
fn a_running_turn_is_never_evicted() {
    let mut project = Project::with_files([("a", "first")]);
    project.policy.limits.store_bytes = 100_000;
    let turn = project.turn("one");
    turn.prepare().unwrap();
    let edits: Vec<_> = (0..20).flat_map(|seed| project.edit("one", "a", noise(seed, 10_000))).collect();
    assert_eq!(states(&project.plan(&edits[19..])), [("a", State::Uncovered(Reason::StoreFull))]);
    let mut plan = project.plan(&edits);
    plan.files[0].choose(Choice::Theirs).unwrap();
    project.apply(&plan);
    assert_eq!(project.read("a"), "first");
}

#[test]
fn deleting_erases_only_what_nobody_else_needs() {
    let project = Project::with_files([("a", "secret"), ("b", "kept"), ("c", "shared")]);
    let gone = project.edit("one", "a", "clean");
    let kept = project.edit("one", "b", "");
    let other = project.edit("two", "c", "");
    project.checkpoints.retain("one", &kept, &project.root).unwrap();
    assert!(!fs::read(project.pack()).unwrap().windows(6).any(|bytes| bytes == b"secret"));
    assert_eq!(states(&project.plan(&gone)), [("a", State::Missing)]);
    project.revert(&[kept, other].concat());
    assert_eq!([project.read("b"), project.read("c")], ["kept", "shared"]);
}

#[test]
fn several_processes_share_one_pack() {
    let project = Project::with_files([]);
    let changes: Vec<_> = std::thread::scope(|scope| {
        let work = |number: usize| {
            let checkpoints = crate::Checkpoints::new(&project.base.join("data"));
            let name = number.to_string();
            let turn = checkpoints.turn(writer(&name), std::slice::from_ref(&project.root), project.policy.clone());
            let mut changes = Vec::new();
            for round in 0..10 {
                checkpoints.retain(&name, &changes, &project.root).unwrap();
                let mut span = turn.begin_edit(&project.root.join(&name), None).unwrap();
                project.write(&name, format!("{number} {round}"));
                changes = span.changes().unwrap();
            }
            changes
        };
        let threads: Vec<_> = (0..4).map(|number| scope.spawn(move || work(number))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    project.revert(&changes);
    (0..4).for_each(|number| assert_eq!(project.read(&number.to_string()), format!("{number} 8")));
}
