//! One server through many turns of twenty sessions.

use std::fs;

use serde_json::json;
use tine_tests::*;

use super::runs;

fn status(path: &str, field: &str) -> u64 {
    let status = fs::read_to_string(format!("{path}/status")).unwrap_or_default();
    status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse().ok()).unwrap_or(0)
}

fn threads(server: &str) -> Vec<String> {
    fs::read_dir(format!("{server}/task")).unwrap().map(|task| task.unwrap().path().display().to_string()).collect()
}

#[test]
fn memory_files_and_children_stay_flat_and_an_idle_server_sleeps() {
    let project = Project::new().allow_all().with_profile(Api::Anthropic, json!({ "window": 8_000 }));
    project.model.configure(|options| options.keep_last = Some(4));
    project.model.respond(|request| {
        (request.kind == Kind::Turn && request.last_text().contains("again")).then(|| bash("seq 1200; date > stamp"))
    });
    let mut editor = project.editor();
    let sessions: Vec<_> = (0..20).map(|_| editor.new_session()).collect();
    let server = format!("/proc/{}", editor.process.id());
    let mut work = |rounds: usize| {
        for session in sessions.iter().cycle().take(rounds * sessions.len()) {
            editor.switch_to(session);
            editor.prompt("again");
        }
        let children =
            threads(&server).into_iter().filter_map(|thread| fs::read_to_string(format!("{thread}/children")).ok());
        let children: usize = children.map(|list| list.split_whitespace().count()).sum();
        (status(&server, "VmRSS:"), fs::read_dir(format!("{server}/fd")).unwrap().count(), children)
    };
    let rounds = runs() * 5 / 4;

    let (warm, end) = (work(rounds), work(rounds));

    println!("kB, files and children after {} turns: {warm:?}; after twice as many: {end:?}", rounds * sessions.len());
    assert!(end.0 <= warm.0 * 5 / 4 && end.1 <= warm.1 + 4 && end.2 <= warm.2);
    let wakings = || threads(&server).iter().map(|thread| status(thread, "voluntary_ctxt_switches:")).sum::<u64>();
    eventually("no thread wakes for a second", || {
        let before = wakings();
        std::thread::sleep(std::time::Duration::from_secs(1));
        wakings() == before
    });
}
