//! The protocol as LuaCATS annotations.

use tine_protocol::PROTOCOL_VERSION;

use super::shape::{Definition, Field, Protocol, Shape};
use super::{NOTICE, wrap};

pub fn render(protocol: &Protocol) -> String {
    let mut text = format!("-- {NOTICE}\n");
    for (group, methods) in protocol.groups() {
        text += &format!("\n---@alias tine.{}\n", group.trim_end_matches('s'));
        text.extend(methods.iter().map(|method| format!("---| \"{}\"\n", method.name)));
    }
    for definition in &protocol.types {
        text += &format!("\n{}{}", wrap("--- ", &definition.about), declare(definition));
    }
    text + &format!("\nreturn {PROTOCOL_VERSION}\n")
}

fn declare(Definition { name, shape, .. }: &Definition) -> String {
    match shape {
        Shape::Object(fields) => {
            let line = |field: &Field| {
                format!("{}---@field {} {}\n", wrap("--- ", &field.about), key(field), inline(&field.shape))
            };
            format!("---@class tine.{name}\n{}", fields.iter().map(line).collect::<String>())
        }
        Shape::Union(variants) => {
            let lines = variants
                .iter()
                .map(|variant| format!("{}---| {}\n", wrap("--- ", &variant.about), inline(&variant.shape)));
            format!("---@alias tine.{name}\n{}", lines.collect::<String>())
        }
        _ => format!("---@alias tine.{name} {}\n", inline(shape)),
    }
}

fn inline(shape: &Shape) -> String {
    match shape {
        Shape::Any => "any".to_owned(),
        Shape::String => "string".to_owned(),
        Shape::Integer => "integer".to_owned(),
        Shape::Number => "number".to_owned(),
        Shape::Boolean => "boolean".to_owned(),
        Shape::Literal(json) => json.clone(),
        Shape::Named(name) => format!("tine.{name}"),
        Shape::List(item) => format!("{}[]", inline(item)),
        Shape::Map(value) => format!("table<string, {}>", inline(value)),
        Shape::Object(fields) => {
            let members: Vec<_> =
                fields.iter().map(|field| format!("{}: {}", key(field), inline(&field.shape))).collect();
            format!("{{ {} }}", members.join(", "))
        }
        Shape::Union(variants) => variants.iter().map(|variant| inline(&variant.shape)).collect::<Vec<_>>().join("|"),
    }
}

fn key(field: &Field) -> String {
    format!("{}{}", field.name, if field.optional { "?" } else { "" })
}
