//! The reference's table of settings, read off their JSON Schema.

use schemars::generate::SchemaSettings;
use serde_json::Value;
use tine_config::Settings;

pub const FILES: &str = "\
The first of these that gives a single value wins, and lists are joined. A project's files wait for
[trust](permissions.md#trust).

1. An administrator's `managed-settings.d/*.json` and `managed-settings.json`, in Claude Code's managed folder.
2. Flags, then `--settings`.
3. `.tine/settings.local.json`, `.tine/settings.json`, and [your own](storage.md) `settings.json`.
4. `.claude/settings.local.json`, `.claude/settings.json` and `~/.claude/settings.json`, for the keys that Claude Code has too.";

/// Key, value and meaning.
pub fn rows() -> Vec<[String; 3]> {
    let inlined = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    below("", inlined.into_generator().into_root_schema_for::<Settings>().as_value())
}

/// An optional value is written as a choice between its schema and null.
fn present(schema: &Value) -> &Value {
    schema["anyOf"].get(0).unwrap_or(schema)
}

fn below(path: &str, schema: &Value) -> Vec<[String; 3]> {
    let schema = present(schema);
    if let Some(item) = schema.get("items") {
        return below(&format!("{path}[]"), item);
    } else if let Some(member) = schema.get("additionalProperties") {
        return below(&format!("{path}.NAME"), member);
    }
    let mut rows = Vec::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let key = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
        let default = property.get("default").filter(|default| default.is_boolean() || default.is_number());
        let default = default.map(|default| format!(", default `{default}`")).unwrap_or_default();
        let meaning = property["description"].as_str().unwrap_or_default().replace('\n', " ");
        rows.push([format!("`{key}`"), kind(property) + &default, meaning]);
        rows.extend(below(&key, property));
    }
    rows
}

fn kind(schema: &Value) -> String {
    let schema = present(schema);
    let choices = choices(schema);
    if !choices.is_empty() {
        return choices.join(", ");
    }
    match schema["type"].get(0).unwrap_or(&schema["type"]).as_str().unwrap_or_default() {
        "array" => format!("list of {}s", kind(&schema["items"])),
        "object" if schema.get("additionalProperties").is_some() => "map".to_owned(),
        name => name.to_owned(),
    }
}

/// An enum's variants that have a description are listed apart from those that have none.
fn choices(schema: &Value) -> Vec<String> {
    let plain = schema["enum"].as_array().into_iter().flatten().chain(schema.get("const"));
    let described = schema["oneOf"].as_array().into_iter().flatten().flat_map(choices);
    plain.filter_map(Value::as_str).map(|name| format!("`{name}`")).chain(described).collect()
}
