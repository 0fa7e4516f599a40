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

/// The id without an ending that tells how the model is served: a tag such as `:free`, or a format of its weights
/// such as `-fp8`. A tag that gives a size, such as `:8b`, names another model.
pub fn without_variant(id: &str) -> &str {
    const FORMATS: [&str; 19] = [
        "fp4", "fp8", "fp16", "bf16", "nvfp4", "mxfp4", "int4", "int8", "4bit", "8bit", "w4a16", "w8a8", "awq", "gptq",
        "gguf", "mlx", "q4", "q6", "q8",
    ];
    let name = match id.split_once(':') {
        Some((name, tag)) if tag.starts_with(char::is_alphabetic) => name,
        _ => id,
    };
    let names_format = |rest: &str| rest.split(['-', '_']).next().is_some_and(|word| FORMATS.contains(&word));
    let mut breaks = name.match_indices('-').map(|(at, _)| at);
    breaks.find(|at| names_format(&name[at + 1..])).map_or(name, |at| &name[..at])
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
