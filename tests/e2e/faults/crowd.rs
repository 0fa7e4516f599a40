//! Eight processes at once in one family.

use tine_tests::*;

use super::runs;

#[test]
fn no_turn_is_lost_or_interleaved() {
    let project = Project::new();
    let root = project.turn(&["root"], []);
    project.model.respond(|request| {
        let last = request.last_text();
        Some(
            last.rsplit_once("ask ")
                .map_or_else(|| say(format!("said {}", last.trim())), |(_, tag)| bash(format!("echo {tag}"))),
        )
    });
    let rounds = runs().div_ceil(4);
    let ask = |session: &str, tag: &str| {
        assert_eq!(project.tine(["-p", &format!("ask {tag}"), "-r", session]).ok(), format!("said {tag}\n"))
    };
    let work = |worker: usize| {
        let own = project.turn(&[&format!("ask own{worker}"), "-r", &root, "--fork-session"], []);
        for round in 0..rounds {
            ask(&root, &format!("shared{worker}x{round}"));
            let doomed = project.turn(&["ask doomed", "-r", &own, "--fork-session"], []);
            project.tine(["sessions", "rename", &own, &format!("worker {worker}")]).ok();
            ask(&own, "rewound");
            let last = project.tine(["checkpoints", &own, "--json"]).stdout.matches("\"number\"").count().to_string();
            project.tine(["rewind", &own, "--to", &last, "--restore", "conversation"]).ok();
            project.tine(["sessions", "delete", &doomed, "--yes"]).ok();
            ask(&own, &format!("own{worker}x{round}"));
        }
    };
    std::thread::scope(|scope| (0..8).for_each(|worker| drop(scope.spawn(move || work(worker)))));

    let whole = |session: &str, tags: Vec<String>| {
        ask(session, "last");
        let request = project.model.last_turn();
        let said: Vec<_> =
            request.blocks().map(|(_, block)| block.text().trim()).filter(|text| !text.starts_with('<')).collect();
        for tag in tags {
            let at = said.iter().position(|text| *text == format!("ask {tag}")).unwrap();
            assert_eq!((said[at + 2], said[at + 3]), (&*tag, &*format!("said {tag}")));
        }
        assert!(!said.contains(&"ask rewound"));
    };
    whole(&root, (0..8).flat_map(|worker| (0..rounds).map(move |round| format!("shared{worker}x{round}"))).collect());
    for worker in 0..8 {
        whole(&format!("worker {worker}"), (0..rounds).map(|round| format!("own{worker}x{round}")).collect());
    }
    assert!(!project.read(project.logs().remove(0)).contains("doomed"));
}
