//! Whatever the user does, each request is accepted and extends the last, and resuming changes nothing.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use tine_tests::protocol::ItemKind;
use tine_tests::*;

use super::{output, text, with_window};

#[derive(Clone, Debug)]
enum Act {
    Prompt { calls: usize, tokens: usize },
    Cancel,
    Compact(&'static str),
    Uncompact,
    Mark(&'static str, prop::sample::Index),
    Branch,
    Model(usize),
    Restart,
}

fn act() -> impl Strategy<Value = Act> {
    prop_oneof![
        6 => (0..3_usize, 10..3_000_usize).prop_map(|(calls, tokens)| Act::Prompt { calls, tokens }),
        1 => Just(Act::Cancel),
        2 => prop::sample::select(&["", "--from 2", "--up-to 3"][..]).prop_map(Act::Compact),
        1 => Just(Act::Uncompact),
        2 => (prop::sample::select(&["pin", "drop"][..]), any::<prop::sample::Index>()).prop_map(|(mark, index)| Act::Mark(mark, index)),
        1 => Just(Act::Branch),
        1 => (0..3_usize).prop_map(Act::Model),
        1 => Just(Act::Restart),
    ]
}

/// How many events that may rewrite the start of a request the log holds.
fn rewrites(project: &Project) -> usize {
    let log = project.read(project.logs().remove(0));
    let kinds = ["compaction\"", "uncompact\"", "stub\"", "drop\"", "set\",\"data\":{\"model\""];
    kinds.iter().map(|kind| log.matches(&format!("\"kind\":\"{kind}")).count()).sum()
}

fn run(acts: &[Act]) {
    let project = with_window(Api::Anthropic, 16_000);
    for (index, api) in Api::ALL.into_iter().enumerate() {
        let mut profile = project.profile(api);
        (profile["window"], profile["model"]) = (16_000.into(), format!("model-{index}").into());
        project.merge_settings(json!({ "profiles": { format!("p{index}"): profile } }));
    }
    let mut editor = project.open([]);
    editor.prompt("start");
    let mut last = (project.model.last_turn(), rewrites(&project));
    for (number, act) in acts.iter().enumerate() {
        let seen = project.model.turns().len();
        match *act {
            Act::Prompt { calls, tokens } => {
                let batch = (0..calls).fold(think("Hm."), |step, _| step.and(output(&project, "out", tokens)));
                project
                    .model
                    .script((calls > 0).then_some(batch).into_iter().chain([think("So.").say(text("said", tokens))]));
                editor.prompt(&format!("prompt {number}"));
            }
            Act::Cancel => {
                project.model.script([think("Hm.").and(bash("echo running; sleep 600"))]);
                editor.send("wait");
                editor.wait_until(|state| state.items.last().is_some_and(|item| item.text == "running\n"));
                editor.cancel();
            }
            // These are refused when there is nothing to do, which must be harmless too.
            Act::Compact(span) => drop(editor.try_command(&format!("/compact {span}"), None)),
            Act::Uncompact => drop(editor.try_command("/uncompact", None)),
            Act::Mark(mark, index) => {
                let items =
                    [editor.items(ItemKind::Prompt), editor.items(ItemKind::Answer), editor.items(ItemKind::Tool)]
                        .concat();
                editor.act(&index.get(&items).actions, mark);
            }
            Act::Branch => drop(editor.branch()),
            Act::Model(index) => {
                drop(project.tine(["-p", "/status", "-r", &editor.id().0, "--profile", &format!("p{index}")]).ok())
            }
            Act::Restart => {
                let id = editor.id();
                editor.kill();
                editor = project.editor();
                editor.resume(id);
            }
        }
        editor.catch_up();
        assert_eq!(editor.texts(ItemKind::Error), Vec::<String>::new());
        for request in &project.model.turns()[seen..] {
            if rewrites(&project) == last.1 {
                request.assert_extends(&last.0);
            }
            last.0 = request.clone();
        }
        if project.model.turns().len() > seen {
            last.1 = rewrites(&project);
        }
    }
    // A side question shows what a process would send, without changing it.
    editor.send("/btw live");
    let live = project.model.wait_for(|request| request.last_text().ends_with("\nlive"));
    project.tine(["-p", "/btw live", "-r", &editor.id().0]);
    assert_eq!(project.model.requests().iter().rfind(|request| request.kind == Kind::Turn).unwrap().raw, live.raw);
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(2027), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn any_history_gives_sound_requests(acts in prop::collection::vec(act(), 10..25)) {
        run(&acts);
    }
}
