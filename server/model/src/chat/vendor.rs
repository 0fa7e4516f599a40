//! Which vendor's variant of Chat Completions an endpoint speaks.

use crate::Endpoint;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    OpenAi,
    OpenRouter,
    DeepSeek,
    Glm,
    Kimi,
    Gemini,
    Other,
}

const HOSTS: [(&str, Vendor); 10] = [
    ("openai.com", Vendor::OpenAi),
    ("openai.azure.com", Vendor::OpenAi),
    ("openrouter.ai", Vendor::OpenRouter),
    ("deepseek.com", Vendor::DeepSeek),
    ("z.ai", Vendor::Glm),
    ("bigmodel.cn", Vendor::Glm),
    ("moonshot.ai", Vendor::Kimi),
    ("moonshot.cn", Vendor::Kimi),
    ("kimi.com", Vendor::Kimi),
    ("googleapis.com", Vendor::Gemini),
];

const MODELS: [(&str, Vendor); 9] = [
    ("gpt-5", Vendor::OpenAi),
    ("gpt-6", Vendor::OpenAi),
    ("o1", Vendor::OpenAi),
    ("o3", Vendor::OpenAi),
    ("o4", Vendor::OpenAi),
    ("deepseek-", Vendor::DeepSeek),
    ("glm-", Vendor::Glm),
    ("kimi-", Vendor::Kimi),
    ("gemini-", Vendor::Gemini),
];

impl Vendor {
    /// A gateway passes requests on to the model's vendor, so behind an unknown host the model's name decides.
    pub fn of(endpoint: &Endpoint, model: &str) -> Self {
        let by_host = HOSTS.iter().find(|(host, _)| endpoint.is_under(host));
        let by_model = || MODELS.iter().find(|(prefix, _)| model.starts_with(prefix));
        by_host.or_else(by_model).map_or(Self::Other, |(_, vendor)| *vendor)
    }
}

/// Whether a gateway's name for a model, such as `team-sonnet` or `us.anthropic.claude-opus-5`, is one of Claude's.
pub fn is_claude(model: &str) -> bool {
    const WORDS: [&str; 6] = ["anthropic", "claude", "fable", "opus", "sonnet", "haiku"];
    model.to_ascii_lowercase().split(|c: char| !c.is_ascii_alphabetic()).any(|word| WORDS.contains(&word))
}
