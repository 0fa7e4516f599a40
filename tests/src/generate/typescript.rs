//! The protocol as TypeScript types.

use tine_protocol::PROTOCOL_VERSION;

use super::shape::{Definition, Field, Protocol, Shape};
use super::{NOTICE, WIDTH, wrap};

pub fn render(protocol: &Protocol) -> String {
    let mut text = format!("// {NOTICE}\n\nexport const PROTOCOL_VERSION = {PROTOCOL_VERSION};\n");
    for (group, methods) in protocol.groups() {
        text += &format!("\nexport interface {group} {{\n");
        for method in methods {
            let result = method.result.as_ref().map(|result| format!("; result: {}", inline(result)));
            text += &comment("  ", &method.about);
            text += &format!(
                "  \"{}\": {{ params: {}{} }};\n",
                method.name,
                inline(&method.params),
                result.unwrap_or_default()
            );
        }
        text += "}\n";
    }
    for definition in &protocol.types {
        text += &format!("\n{}{}", comment("", &definition.about), declare(definition));
    }
    text
}

fn declare(Definition { name, shape, .. }: &Definition) -> String {
    let lines: String = match shape {
        Shape::Object(fields) if !fields.is_empty() => {
            let lines = fields.iter().map(|field| format!("{}  {};\n", comment("  ", &field.about), member(field)));
            return format!("export interface {name} {{\n{}}}\n", lines.collect::<String>());
        }
        Shape::Union(variants) if variants.iter().any(|variant| !variant.about.is_empty()) => variants
            .iter()
            .map(|variant| format!("\n{}  | {}", comment("  ", &variant.about), inline(&variant.shape)))
            .collect(),
        _ => format!(" {}", inline(shape)),
    };
    format!("export type {name} ={lines};\n")
}

fn inline(shape: &Shape) -> String {
    match shape {
        Shape::Any => "unknown".to_owned(),
        Shape::String => "string".to_owned(),
        Shape::Integer | Shape::Number => "number".to_owned(),
        Shape::Boolean => "boolean".to_owned(),
        Shape::Literal(text) | Shape::Named(text) => text.clone(),
        Shape::List(item) => format!("{}[]", inline(item)),
        Shape::Map(value) => format!("Record<string, {}>", inline(value)),
        Shape::Object(fields) if fields.is_empty() => "Record<string, never>".to_owned(),
        Shape::Object(fields) => format!("{{ {} }}", fields.iter().map(member).collect::<Vec<_>>().join("; ")),
        Shape::Union(variants) => variants.iter().map(|variant| inline(&variant.shape)).collect::<Vec<_>>().join(" | "),
    }
}

fn member(field: &Field) -> String {
    format!("{}{}: {}", field.name, if field.optional { "?" } else { "" }, inline(&field.shape))
}

fn comment(indent: &str, text: &str) -> String {
    let line = format!("{indent}/** {text} */\n");
    if text.is_empty() {
        String::new()
    } else if line.len() <= WIDTH {
        line
    } else {
        format!("{indent}/**\n{}{indent} */\n", wrap(&format!("{indent} * "), text))
    }
}
