//! Reading a model's name, which each provider and gateway spells in its own way.

/// The name in lower case, with dashes for dots: `claude-haiku-4.5` and `claude-haiku-4-5` are one model.
pub fn id(model: &str) -> String {
    model.to_ascii_lowercase().replace('.', "-")
}

/// The id without what a gateway puts before it.
pub fn bare(id: &str) -> &str {
    let name = id.rsplit('/').next().unwrap_or(id);
    // Bedrock writes `us.anthropic.claude-…`.
    name.find("anthropic-claude-").map_or(name, |at| &name[at + "anthropic-".len()..])
}

/// The id without an ending such as `-20260101` or `-v1:0`, which names the same model. `-7` and `-mini` do not.
pub fn undated(id: &str) -> &str {
    let names_snapshot = |rest: &str| {
        rest.bytes().take_while(u8::is_ascii_digit).count() >= 4 || rest == "latest" || rest.starts_with("v1")
    };
    let mut breaks = id.match_indices(['-', '@']).map(|(at, _)| at);
    breaks.find(|at| names_snapshot(&id[at + 1..])).map_or(id, |at| &id[..at])
}

/// A name taken apart: `gpt-6.1-sol` is version 6.1 of the line `gpt sol`.
#[derive(Debug, PartialEq, Eq)]
pub struct Lineage {
    pub line: Vec<String>,
    pub version: Vec<u32>,
}

impl Lineage {
    pub fn of(model: &str) -> Self {
        let id = id(model);
        let name = undated(bare(&id));
        let words = name.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty());
        let numbers = name.split(|letter: char| !letter.is_ascii_digit()).filter_map(|number| number.parse().ok());
        Self { line: words.map(str::to_owned).collect(), version: numbers.collect() }
    }
}
