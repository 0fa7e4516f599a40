//! The JSON Schema of the whole protocol.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Map, Value, json};
use tine_protocol::{InitializationOptions, METHODS, PROTOCOL_VERSION, SelectionArguments, Sender};

pub fn build() -> Value {
    let settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(forbid_null));
    let mut generator = settings.into_generator();
    let mut methods = Map::new();
    for method in METHODS {
        let mut entry = json!({
            "description": method.about,
            "sender": if method.sender == Sender::Client { "client" } else { "server" },
            "params": (method.params)(&mut generator),
        });
        if let Some(result) = method.result {
            entry["result"] = result(&mut generator).into();
        }
        methods.insert(method.name.to_owned(), entry);
    }
    // These two travel inside LSP's own methods.
    generator.subschema_for::<InitializationOptions>();
    generator.subschema_for::<SelectionArguments>();
    let mut definitions = generator.take_definitions(true);
    definitions.sort_keys();
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$comment": super::NOTICE,
        "title": "The Tine protocol",
        "protocolVersion": PROTOCOL_VERSION,
        "methods": methods,
        "$defs": definitions,
    })
}

/// schemars lets an `Option` be null, but Tine leaves such a field out.
fn forbid_null(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = &types[..] {
            schema["type"] = only.clone();
        }
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
        if let [Value::Object(only)] = &choices[..] {
            let only = only.clone();
            schema.shift_remove("anyOf");
            schema.extend(only);
        }
    }
}
