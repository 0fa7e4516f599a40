//! Turns the protocol's Rust types into a JSON Schema, a reference, and TypeScript and Lua types.

mod lua;
mod reference;
mod schema;
mod shape;
mod typescript;

const NOTICE: &str = "Generated from server/protocol by scripts/generate. Do not edit.";
const WIDTH: usize = 120;

/// Each generated file's path in the checkout, and its text.
pub fn files() -> [(&'static str, String); 4] {
    let schema = schema::build();
    let protocol = shape::Protocol::read(&schema);
    [
        ("protocol-docs/schema.json", format!("{schema:#}\n")),
        ("protocol-docs/reference.md", reference::render(&protocol)),
        ("vscode-extension/src/protocol.ts", typescript::render(&protocol)),
        ("neovim-plugin/lua/tine/protocol.lua", lua::render(&protocol)),
    ]
}

/// `text` as lines that each begin with `prefix`.
fn wrap(prefix: &str, text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= WIDTH => *line += &format!(" {word}"),
            _ => lines.push(format!("{prefix}{word}")),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn generated_files_match_the_rust_types() {
        for (name, text) in super::files() {
            let committed = std::fs::read_to_string(crate::repository().join(name)).unwrap_or_default();
            assert!(committed == text, "{name} is out of date. Run scripts/generate.");
        }
    }

    #[test]
    fn an_optional_field_is_absent_and_never_null() {
        let schema = super::schema::build();
        assert!(!schema.to_string().contains("null\""));
        assert_eq!(schema["$defs"]["Item"]["properties"]["title"]["type"], "string");
        assert_eq!(schema["$defs"]["Item"]["properties"]["location"]["$ref"], "#/$defs/Location");
        assert!(!schema["$defs"]["Item"]["required"].as_array().unwrap().contains(&"title".into()));
    }
}
