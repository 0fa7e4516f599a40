//! The protocol as a Markdown reference.

use tine_protocol::PROTOCOL_VERSION;

use super::shape::{Field, Protocol, Shape};
use super::{NOTICE, wrap};

pub fn render(protocol: &Protocol) -> String {
    let mut text = format!(
        "<!-- {NOTICE} -->\n\n# Protocol reference\n\n\
         Version {PROTOCOL_VERSION}. Start with the [guide](README.md). [schema.json](schema.json) has the same as JSON Schema.\n\
         A field marked `?` may be absent. No field is ever null. A method with no result is a notification.\n"
    );
    for (heading, from_client) in [("From the client", true), ("From the server", false)] {
        text += &format!("\n## {heading}\n\n| Method | Params | Result | Meaning |\n|---|---|---|---|\n");
        for method in protocol.methods.iter().filter(|method| method.from_client == from_client) {
            let result = method.result.as_ref().map(inline).unwrap_or_default();
            text += &row(&[&format!("`{}`", method.name), &inline(&method.params), &result, &method.about]);
        }
    }
    text += "\n## Types\n";
    for definition in &protocol.types {
        text += &format!("\n### {}\n\n", definition.name);
        if !definition.about.is_empty() {
            text += &(wrap("", &definition.about) + "\n");
        }
        text += &describe(&definition.shape);
    }
    text
}

fn describe(shape: &Shape) -> String {
    match shape {
        Shape::Object(fields) if !fields.is_empty() => {
            let rows = fields.iter().map(|field| row(&[&key(field), &inline(&field.shape), &field.about]));
            format!("| Field | Type | Meaning |\n|---|---|---|\n{}", rows.collect::<String>())
        }
        Shape::Union(variants) if variants.iter().any(|variant| !variant.about.is_empty()) => {
            let rows = variants.iter().map(|variant| row(&[&inline(&variant.shape), &variant.about]));
            format!("| One of | Meaning |\n|---|---|\n{}", rows.collect::<String>())
        }
        _ => format!("Type: {}.\n", inline(shape)),
    }
}

fn inline(shape: &Shape) -> String {
    match shape {
        Shape::Any => "any JSON".to_owned(),
        Shape::String => "string".to_owned(),
        Shape::Integer => "integer".to_owned(),
        Shape::Number => "number".to_owned(),
        Shape::Boolean => "boolean".to_owned(),
        Shape::Literal(json) => format!("`{json}`"),
        Shape::Named(name) => format!("[{name}](#{})", name.to_lowercase()),
        Shape::List(item) => format!("list of {}", inline(item)),
        Shape::Map(value) => format!("map from string to {}", inline(value)),
        Shape::Object(fields) => {
            let members: Vec<_> =
                fields.iter().map(|field| format!("{}: {}", key(field), inline(&field.shape))).collect();
            format!("{{{}}}", members.join(", "))
        }
        Shape::Union(variants) => {
            variants.iter().map(|variant| inline(&variant.shape)).collect::<Vec<_>>().join(" or ")
        }
    }
}

fn key(field: &Field) -> String {
    format!("`{}{}`", field.name, if field.optional { "?" } else { "" })
}

fn row(cells: &[&str]) -> String {
    let cells: Vec<_> = cells.iter().map(|cell| cell.replace('|', "\\|")).collect();
    format!("| {} |\n", cells.join(" | "))
}
