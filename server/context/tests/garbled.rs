//! However a log is cut or garbled, it opens, takes another prompt, and gives a request that an API accepts.

use std::collections::HashSet;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tine_context::{Context, Limits, carry, cut, stub};
use tine_model::{Block, Call, CallResult, Role, Stop};
use tine_protocol::SessionId;
use tine_store::record::*;
use tine_store::{EntryId, Error, Family, Session, Store};

struct Sample {
    store: Store,
    ids: [SessionId; 2],
    log: std::path::PathBuf,
    bytes: Vec<u8>,
    _folder: tempfile::TempDir,
}

fn append(session: &mut Session, record: Record) -> Arc<tine_store::Entry> {
    session.write(|writer| writer.append(record)).unwrap()
}

fn prompt(text: &str) -> Record {
    Record::Prompt(Prompt { text: text.into(), ..Prompt::default() })
}

fn exchange(session: &mut Session, text: &str) {
    let reply = |block| {
        Record::Reply(Reply::new("m".into(), tine_model::Reply { blocks: vec![block], usage: None, stop: Stop::End }))
    };
    append(session, prompt(text));
    let call = Call { id: "c".into(), name: "Bash".into(), input: Default::default(), broken: None, opaque: None };
    let item = append(session, reply(Block::Call(call))).id().part(0);
    let output = CallResult { call: "c".into(), text: "输出 ".repeat(40), ..CallResult::default() };
    append(session, Record::Result(ToolResult { item, output, ..ToolResult::default() }));
    append(session, reply(Block::text("Done.")));
}

/// A family with a stub, a compaction, a rewind and a branch.
fn sample() -> Sample {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(folder.path());
    let mut session = store.create(Family::generate().new_session(), Facts::default()).unwrap();
    exchange(&mut session, "one");
    let stubs = stub::oversized(&Context::build(session.state()), &Limits { window: 100, ..Limits::default() });
    append(&mut session, Record::Stub(stubs));
    exchange(&mut session, "two");
    let (state, id, limits) = (session.state().clone(), EntryId::random(), Limits::default());
    let context = Context::build(&state);
    let range = cut::range(&context, &limits, cut::Span::Asked).unwrap();
    let record = carry::compaction(&context, &limits, range, id, "Gist.", Default::default()).unwrap();
    let compacted = session.write(|writer| writer.append_as(id, Record::Compaction(record.into()))).unwrap();
    append(&mut session, prompt("abandoned"));
    session.write(|writer| writer.rewind(compacted.link())).unwrap();
    let mut branch = session.branch(session.tip(), Facts::default()).unwrap();
    append(&mut branch, prompt("three"));
    let log = session.log_path().unwrap().to_owned();
    Sample {
        bytes: std::fs::read(&log).unwrap(),
        store,
        ids: [session.id().clone(), branch.id().clone()],
        log,
        _folder: folder,
    }
}

fn assert_sound(context: &Context<'_>) {
    let (mut open, mut ids) = (Vec::new(), HashSet::new());
    let messages = context.messages();
    for (index, message) in messages.iter().enumerate() {
        assert_eq!(message.role == Role::User, index % 2 == 0);
        let mut asked = std::mem::take(&mut open).into_iter();
        for block in &message.blocks {
            match &**block {
                Block::Result(result) => assert_eq!(Some(&result.call), asked.next()),
                Block::Call(call) if ids.insert(&call.id) => open.push(&call.id),
                Block::Text { text, .. } => assert!(!text.trim().is_empty() && asked.len() == 0),
                other => panic!("{other:?} may not be sent"),
            }
        }
        assert_eq!(asked.len(), 0);
    }
    assert!(open.is_empty());
}

/// Writes `bytes` as the log, prompts each session that exists, and returns how many prompts each then has.
fn survives(sample: &Sample, bytes: &[u8]) -> Vec<u32> {
    std::fs::write(&sample.log, bytes).unwrap();
    let prompts = sample.ids.iter().filter_map(|id| {
        let mut session = match sample.store.open(id) {
            Err(Error::NotFound(_)) => return None,
            opened => opened.unwrap(),
        };
        match session.write(|writer| writer.append(prompt("after"))) {
            Err(Error::Newer { .. }) => return None,
            appended => appended.unwrap(),
        };
        let state = sample.store.open(id).unwrap().state().clone();
        assert_eq!(state.carried.last_prompt, "after");
        assert_sound(&Context::build(&state));
        Some(state.carried.prompts)
    });
    prompts.collect()
}

#[test]
fn a_log_cut_at_any_byte_keeps_every_whole_record() {
    let sample = sample();
    let text = String::from_utf8(sample.bytes.clone()).unwrap();
    let end_of = |prompt: &str| text.find(prompt).map(|at| at + text[at..].find('\n').unwrap()).unwrap();
    let (one, two) = (end_of("\"one\""), end_of("\"two\""));
    for length in 0..=sample.bytes.len() {
        let whole = u32::from(length >= one) + u32::from(length >= two);
        let prompts = survives(&sample, &sample.bytes[..length]);
        assert!(prompts.first().map_or(whole == 0, |&prompts| prompts > whole), "cut at {length}: {prompts:?}");
    }
}

#[test]
fn a_garbled_log_or_catalog_breaks_nothing() {
    let sample = sample();
    let cases = std::env::var("TINE_FAULT_RUNS").map_or(300, |runs| 50 * runs.parse::<u32>().unwrap());
    let config = Config { cases, rng_seed: RngSeed::Fixed(2027), failure_persistence: None, ..Config::default() };
    let byte = prop_oneof![any::<u8>(), prop::sample::select(&b"0123456789af\n\"{}"[..])];
    let edit = (any::<prop::sample::Index>(), 0..3_usize, prop::collection::vec(byte, 0..3));
    proptest!(config, |(edits in prop::collection::vec(edit, 1..6))| {
        let mut bytes = sample.bytes.clone();
        for (at, removed, added) in edits {
            let at = at.index(bytes.len() - removed);
            bytes.splice(at..at + removed, added);
        }
        survives(&sample, &bytes);
        let listed = || sample.store.catalog().unwrap().rows.into_iter().map(|row| row.id).collect::<Vec<_>>();
        let catalog = sample.store.root().join("catalog.cache");
        std::fs::write(&catalog, "").unwrap();
        let rows = listed();
        let mut garbled = std::fs::read(&catalog).unwrap();
        let at = bytes.len() % garbled.len();
        garbled[at] ^= 1;
        std::fs::write(&catalog, garbled).unwrap();
        assert_eq!(listed(), rows);
    });
}
