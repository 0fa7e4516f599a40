//! Seeded nonsense from the client: the server refuses it or serves it, and never faults.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use tine_tests::protocol::ItemKind;
use tine_tests::*;

use super::INTERNAL_ERROR;

fn samples<T>(strategy: impl Strategy<Value = T>, count: usize) -> Vec<T> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

#[track_caller]
fn assert_unharmed(project: &Project, editor: &mut Editor) {
    project.model.script([say("Still here.").when("the last prompt")]);
    editor.new_session();
    editor.prompt("the last prompt");
    assert_eq!(editor.last(ItemKind::Answer).text, "Still here.");
    assert!(!editor.process.stderr().contains("panicked"));
}

#[test]
fn garbled_messages() {
    let project = Project::with_files([("a.txt", "汉 😀\r\nb")]);
    let mut editor = project.editor();
    editor.open_file("a.txt");
    let range = json!({ "start": { "line": 0, "character": 3 }, "end": { "line": 1, "character": 1 } });
    let params = json!({
        "textDocument": { "uri": editor.uri("a.txt"), "version": 2 },
        "contentChanges": [{ "range": range, "text": "😀\n" }],
    });
    let sound = json!({ "jsonrpc": "2.0", "method": "textDocument/didChange", "params": params }).to_string();
    let byte = prop_oneof![any::<u8>(), b'0'..=b'9', select(b"{}[]\":,\\".as_slice())];

    for changes in samples(prop::collection::vec((any::<Index>(), byte), 1..3), 2000) {
        let mut body = sound.clone().into_bytes();
        changes.into_iter().for_each(|(at, byte)| *at.get_mut(&mut body) = byte);
        editor.send_frame(body);
    }

    assert_unharmed(&project, &mut editor);
}

/// Values that fit `schema` and are odd in every other way. `known` are strings that mean something to the server.
fn odd_values(schema: &Value, all: &Value, known: &[String]) -> BoxedStrategy<Value> {
    if let Some(pointer) = schema["$ref"].as_str() {
        return match pointer {
            "#/$defs/SessionId" => prop_oneof![9 => Just(json!(known[0])), 1 => Just(json!("../汉"))].boxed(),
            _ => odd_values(all.pointer(&pointer[1..]).unwrap(), all, known),
        };
    }
    if let Some(choices) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
        return prop::strategy::Union::new(choices.iter().map(|choice| odd_values(choice, all, known))).boxed();
    }
    let odd =
        ["", " ", "0", "-1", "99999999999", "汉😀", "\0", "/zz", "@", "@汉", "ffffffffffffffff.9", "/pin 0.", "\n"];
    match schema["type"].as_str().unwrap() {
        _ if schema.get("const").is_some() => Just(schema["const"].clone()).boxed(),
        _ if schema.get("enum").is_some() => select(schema["enum"].as_array().unwrap().clone()).boxed(),
        "string" => select([&odd.map(String::from)[..], known].concat()).prop_map(Value::from).boxed(),
        "integer" => select(vec![0, 1, 2, u32::MAX.into(), u64::MAX]).prop_map(Value::from).boxed(),
        "boolean" => any::<bool>().prop_map(Value::from).boxed(),
        "array" => prop::collection::vec(odd_values(&schema["items"], all, known), 0..3).prop_map(Value::from).boxed(),
        _ => {
            // An odd workspace would only be refused, or lead out of the scratch folder.
            let properties =
                schema["properties"].as_object().into_iter().flatten().filter(|(name, _)| *name != "workspace");
            let field = |(name, field): (&String, &Value)| {
                let required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
                let value = (Just(name.clone()), odd_values(field, all, known));
                if required { value.prop_map(Some).boxed() } else { prop::option::of(value).boxed() }
            };
            let fields: Vec<_> = properties.map(field).collect();
            fields.prop_map(|fields| Value::Object(fields.into_iter().flatten().collect())).boxed()
        }
    }
}

#[test]
fn odd_params_for_every_request() {
    let project = Project::with_files([("a.txt", "one\ntwo\n")]);
    let mut editor = project.editor();
    let schema: Value = project.read(repository().join("protocol-docs/schema.json")).parse().unwrap();
    let methods = schema["methods"].as_object().unwrap();
    for (name, method) in
        methods.iter().filter(|(_, method)| method["sender"] == "client" && method["result"].is_object())
    {
        project.model.script([read("a.txt")]);
        editor.new_session();
        editor.prompt("read it");
        let items = editor.state().items.into_iter().map(|item| item.id.0);
        let known: Vec<_> = [editor.id().0, "a.txt".to_owned()].into_iter().chain(items).collect();

        for params in samples(odd_values(&method["params"], &schema, &known), 25) {
            let answer = editor.try_request(name, params.clone());
            assert!(!answer.as_ref().is_err_and(|error| error.code == INTERNAL_ERROR), "{name} {params}: {answer:?}");
        }
        editor.request("tine/cancel", editor.params(json!({})));
    }

    assert_unharmed(&project, &mut editor);
}
