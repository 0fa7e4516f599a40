//! A session is never stuck on its size.

use serde_json::json;
use tine_tests::*;

use super::{output, text, with_window};

/// About 60,000 tokens of answers, which no stub can shrink.
fn long_session(project: &Project) -> String {
    let id = project.turn(&["FIRST PROMPT"], [say(text("ANSWER-0", 10_000))]);
    for n in 1..6 {
        project.turn(&["more", "-r", &id], [say(text(&format!("ANSWER-{n}"), 10_000))]);
    }
    id
}

#[test]
fn a_gateways_smaller_limit_is_survived_in_any_wording_and_remembered() {
    let own_words = Overflow::Wording("Input exceeds the limit of this deployment.".into());
    let wordings = [Overflow::Native, Overflow::LlamaCpp, Overflow::Native, Overflow::EmptyReply, own_words];
    for (wording, api) in wordings.into_iter().zip(Api::ALL.into_iter().cycle()) {
        let project = with_window(api, 200_000);
        let id = long_session(&project);
        project.model.configure(|options| (options.context_limit, options.overflow) = (Some(20_000), wording.clone()));

        project.model.script([say("Recovered.").when("LAST PROMPT")]);
        assert_eq!(project.tine(["-p", "LAST PROMPT", "-r", &id]).ok(), "Recovered.\n", "{wording:?}");

        assert!(project.model.last_turn().contains("FIRST PROMPT"));
        let window = || project.tine(["context", &id, "--json"]).json()["windowTokens"].as_u64().unwrap();
        assert!(window() < 60_000, "{wording:?}");
        project.tine(["-p", "/window forget", "-r", &id]).ok();
        assert_eq!(window(), 200_000);
    }
}

#[test]
fn a_400_that_is_not_about_size_teaches_nothing() {
    let project = with_window(Api::Anthropic, 200_000);
    let id = long_session(&project);
    project.model.script([http_error(400, "Your plan lacks this model.").repeat()]);
    assert!(project.tine(["-p", "next", "-r", &id]).fails(1).contains("Your plan lacks this model."));
    assert!(project.model.summaries().is_empty());
    assert_eq!(project.tine(["context", &id, "--json"]).json()["windowTokens"], 200_000);
}

fn window(project: &Project, id: &str) -> Value {
    project.tine(["context", id, "--json"]).json()["windowTokens"].clone()
}

#[test]
fn a_filtered_request_is_shown_and_teaches_nothing() {
    let blocked = "Output blocked by content filtering policy";
    let project = with_window(Api::Anthropic, 200_000);
    let id = long_session(&project);
    let in_stream = json!({ "type": "error", "error": { "type": "invalid_request_error", "message": "Not this." } });
    let in_stream = raw_stream(format!("event: error\ndata: {in_stream}\n\n"));
    for (step, shown) in [(http_error(400, blocked), blocked), (in_stream, "Not this.")] {
        project.model.script([step]);

        assert!(project.tine(["-p", "next", "-r", &id]).fails(1).contains(shown));

        assert!(project.model.summaries().is_empty());
        assert_eq!(window(&project, &id), 200_000);
    }
}

#[test]
fn an_unexplained_400_that_does_not_come_again_teaches_nothing() {
    let project = with_window(Api::Chat, 200_000);
    let id = long_session(&project);
    let mut editor = project.editor();
    editor.resume(&id);
    project.model.script([http_error(400, "Not just now.")]);

    editor.prompt("next");

    assert!(editor.texts(protocol::ItemKind::Notice).iter().any(|notice| notice.contains("Not just now.")));
    assert!(project.model.summaries().is_empty());
    assert_eq!(window(&project, &id), 200_000);
}

#[test]
fn an_inferred_limit_holds_for_its_session_alone() {
    let project = with_window(Api::Anthropic, 200_000);
    let id = long_session(&project);
    project.model.configure(|options| {
        options.context_limit = Some(40_000);
        options.overflow = Overflow::Wording("Too much.".into());
    });

    project.turn(&["next", "-r", &id], []);

    assert!(window(&project, &id).as_u64() < Some(60_000));
    assert_eq!(window(&project, &project.turn(&["hello"], [])), 200_000);
    assert_eq!(window(&project, &project.turn(&["hello", "-r", &id, "--fork-session"], [])), 200_000);
}

#[test]
fn a_limit_on_bytes_is_survived_and_never_learned_as_one_on_tokens() {
    let project = with_window(Api::Anthropic, 200_000);
    let id = long_session(&project);
    project.model.configure(|options| options.byte_limit = Some(80_000));

    project.turn(&["next", "-r", &id], []);

    assert_eq!(window(&project, &id), 200_000);
}

#[test]
fn older_images_are_shed_when_a_request_has_too_many_bytes() {
    let images = |request: &Request| request.blocks().map(|(_, block)| block.images()).sum::<usize>();
    for api in Api::ALL {
        let project = with_window(api, 200_000);
        let names: Vec<_> = (0..8).map(|number| format!("{number}.png")).collect();
        let pixel = json!({ "type": "image", "mediaType": "image/png", "data": crate::models::PNG });
        let too_many = move |request: &Request| (images(request) > 3).then(|| http_error(413, "Request too large"));
        project.model.respond(too_many);
        let editor = project.open([]);

        for name in &names {
            editor.request("tine/prompt", editor.params(json!({ "text": name, "attachments": [pixel] })));
            project.model.wait_for(|request| request.last_text().contains(name.as_str()) && images(request) <= 3);
            editor.catch_up();
            editor.wait_idle();
            let newest =
                project.model.last_turn().messages.last().unwrap().blocks.iter().map(Block::images).sum::<usize>();
            assert_eq!(newest, 1, "{api:?} {name}");
        }

        let id = editor.id().0.clone();
        project.turn(&["again", "-r", &id], []);
        assert!((1..=3).contains(&images(&project.model.last_turn())));
        assert!(project.model.summaries().is_empty());
        assert_eq!(window(&project, &id), 200_000);
    }
}

#[test]
fn history_larger_than_the_window_is_summarized_in_pieces() {
    let project = with_window(Api::Anthropic, 200_000);
    let id = long_session(&project);
    project.turn(&["NEWEST PROMPT", "-r", &id], [say("NEWEST ANSWER")]);
    let project = project.with_profile(Api::Anthropic, json!({ "window": 40_000, "maxOutput": 32_000 }));
    project.model.configure(|options| options.context_limit = Some(40_000));

    project.turn(&["next", "-r", &id], []);

    let pieces = project.model.summaries();
    assert!(pieces.len() > 1 && (0..6).all(|n| pieces.iter().any(|piece| piece.contains(&format!("ANSWER-{n}")))));
    assert!(project.model.last_turn().contains("NEWEST ANSWER"));
    assert!(project.model.requests().iter().all(|request| request.refusal.is_none()));
}

#[test]
fn one_result_larger_than_the_window_is_shortened() {
    let project = with_window(Api::Chat, 8_000);
    project.turn(&["go"], [output(&project, "START", 7_000), say("Done.")]);
    assert!(project.model.last_turn().last_result().starts_with("START"));
    assert!(project.model.last_turn().last_result().contains("Recall"));
}

#[test]
fn instructions_that_alone_overflow_the_window_are_named() {
    let project = with_window(Api::Anthropic, 16_000);
    project.write("CLAUDE.md", text("rules", 20_000));
    let error = project.tine(["-p", "hi"]).fails(1);
    assert!(error.contains("The largest is CLAUDE.md") && project.model.requests().is_empty(), "{error}");
}

#[test]
fn compacting_that_does_not_get_past_a_filter_is_undone() {
    // Long answers are summarized, and long outputs are stubbed.
    for has_outputs in [false, true] {
        let project = with_window(Api::Chat, 200_000);
        let id = project.turn(&["FIRST PROMPT"], []);
        let markers: Vec<_> = (0..6).map(|n| format!("PART-{n}")).collect();
        if has_outputs {
            // In one turn, so that none is cleared to save money.
            let steps: Vec<_> = markers.iter().map(|marker| output(&project, marker, 5_000)).collect();
            project.turn(&["more", "-r", &id], steps);
        } else {
            for marker in &markers {
                project.turn(&["more", "-r", &id], [say(text(marker, 5_000))]);
            }
        }
        let before = project.model.last_turn().text();
        project.model.respond(|request: &Request| request.contains("FILTERED").then(|| http_error(400, "Bad request")));

        let error = project.tine(["-p", "FILTERED", "-r", &id]).fails(1);

        assert!(error.contains("Bad request") && error.contains("/rewind"), "{error}");
        project.model.script([say("Through.").when("next")]);
        project.turn(&["next", "-r", &id], []);
        let after = project.model.last_turn();
        assert!(markers.iter().all(|marker| after.contains(marker)), "{has_outputs}");
        assert!(after.text().matches("some words").count() >= before.matches("some words").count());
        assert_eq!(window(&project, &id), 200_000);
    }
}
