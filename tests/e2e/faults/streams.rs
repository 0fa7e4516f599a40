//! Streams that stall, break off or make no sense, and frames that are garbled.

use proptest::prelude::*;
use serde_json::json;
use tine_tests::protocol::ItemKind;
use tine_tests::*;

use super::{runs, seeded};

fn reply() -> Step {
    think("Let me 想一想.").say("Running it 🙂 now.").and(bash("echo once >> ran"))
}

#[test]
fn a_stream_cut_at_any_byte_is_tried_again_and_runs_its_call_once() {
    std::thread::scope(|scope| {
        for api in Api::ALL {
            scope.spawn(move || {
                for at in seeded(0..1_200_usize).take(runs()) {
                    let project = Project::new().with_api(api).allow_all();
                    project.model.script([reply().cut_at(at)]);
                    project.model.respond(|request| request.results().is_empty().then(reply));
                    assert_eq!(project.tine(["-p", "go"]).ok(), "OK.\n");
                    assert_eq!(project.read("ran"), "once\n");
                    assert_eq!(project.model.last_turn().text().matches("Running it").count(), 1);
                }
            });
        }
    });
}

#[test]
fn a_stream_that_stalls_at_any_byte_can_be_stopped() {
    for api in Api::ALL {
        let project = Project::new().with_api(api).allow_all();
        let mut editor = project.open([]);
        for (run, at) in seeded(0..1_200_usize).take(runs()).enumerate() {
            let gate = format!("stall {run}");
            project.model.script([reply().stall_at(at).gate(&gate)]);
            editor.send("go");
            project.model.wait_at(&gate);
            editor.cancel();
        }
        editor.prompt("and now?");
        assert!(editor.last(ItemKind::Answer).text == "OK." && !project.has("ran"));
    }
}

#[test]
fn nonsense_ends_the_turn_with_an_error_and_the_session_goes_on() {
    let nonsense = ["", "<html>Bad gateway</html>", "data: {\"type\":7,\"choices\":\"x\"}\n\n", "data: [[[\n\n"];
    std::thread::scope(|scope| {
        for (api, text) in Api::ALL.into_iter().flat_map(|api| nonsense.map(|text| (api, text))) {
            scope.spawn(move || {
                let project = Project::new().with_api(api);
                let mut editor = project.open([raw_stream(text).when("FIRST").repeat()]);
                editor.prompt("FIRST");
                assert!(editor.last(ItemKind::Error).text.contains("127.0.0.1"));
                editor.prompt("second");
                assert_eq!(editor.last(ItemKind::Answer).text, "OK.");
            });
        }
    });
}

#[test]
fn the_server_outlives_any_garbled_message() {
    let project = Project::new();
    let editor = project.open([]);
    let range = json!({ "start": { "line": 0, "character": 1 }, "end": { "line": 2, "character": 9 } });
    let uri = editor.uri("a.txt");
    editor.open_uri(&uri, "🙂\r\n二\n");
    let messages = [
        json!({ "method": "textDocument/didChange", "params": { "textDocument": { "uri": uri, "version": 2 }, "contentChanges": [{ "range": range, "text": "é" }] } }),
        json!({ "method": "tine/diagnostics", "params": { "uri": uri, "diagnostics": [{ "line": 1, "message": "x" }] } }),
        json!({ "method": "$/cancelRequest", "params": { "id": 12_345 } }),
    ];
    let edit = (0..messages.len(), any::<prop::sample::Index>(), prop_oneof![any::<u8>(), b'0'..=b'9']);
    for (message, at, byte) in seeded(edit).take(runs() * 50) {
        let mut body = messages[message].to_string().into_bytes();
        let at = at.index(body.len());
        body[at] = byte;
        editor.send_frame(body);
    }
    assert!(editor.context().total_tokens > 0 && !editor.process.stderr().contains("panicked"));
}
