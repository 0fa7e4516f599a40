//! What is known of models by name: window, output limit, list price and way of thinking.

use crate::{Api, Endpoint, Usage, presets};

pub const FABLE: &str = "claude-fable-5-2";
pub const OPUS: &str = "claude-opus-5-6";
pub const SONNET: &str = "claude-sonnet-5-6";
pub const HAIKU: &str = "claude-haiku-5-5";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ModelInfo {
    pub window: u64,
    pub max_output: u64,
    pub price: Option<Price>,
}

/// List prices in US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
    pub long_context: Option<Tier>,
}

/// A whole request costs more once its prompt is above a size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tier {
    pub above: u64,
    pub input_factor: f64,
    pub output_factor: f64,
}

impl Price {
    /// What one request costs, in US dollars. The tier goes by prompt size, so sum costs rather than usage.
    pub fn cost(&self, usage: Usage) -> f64 {
        let input = usage.input as f64 * self.input
            + usage.cache_read as f64 * self.cache_read
            + usage.cache_write as f64 * self.cache_write;
        let output = usage.output as f64 * self.output;
        let tier = self.long_context.filter(|tier| usage.prompt() > tier.above);
        tier.map_or(input + output, |tier| input * tier.input_factor + output * tier.output_factor) / 1e6
    }
}

/// What the table says of `model`. A vendor prefix, a date and `[1m]` may surround its name.
pub fn lookup(model: &str) -> Option<ModelInfo> {
    let info = row(model)?.info;
    Some(if wire_name(model) == model { info } else { ModelInfo { window: info.window.max(MILLION), ..info } })
}

/// The model that `opus`, `sonnet`, `haiku` or `fable` means at an endpoint. `None` for any other name, and where
/// the endpoint's models are unknown, so that the caller falls back to the profile's own.
pub fn alias(endpoint: &Endpoint, name: &str) -> Option<&'static str> {
    let claude = match wire_name(name).to_ascii_lowercase().as_str() {
        "fable" => FABLE,
        "opus" => OPUS,
        "sonnet" => SONNET,
        "haiku" => HAIKU,
        _ => return None,
    };
    match presets::of(endpoint).filter(|preset| preset.api != Api::Anthropic) {
        None => (endpoint.api == Api::Anthropic).then_some(claude),
        Some(preset) if claude == HAIKU => preset.small_model,
        Some(preset) if claude == SONNET => preset.model,
        Some(preset) if *preset == presets::OPENAI => Some("gpt-6.3-astra"),
        Some(preset) if preset.name == "openrouter" && claude == OPUS => Some("anthropic/claude-opus-5.5"),
        Some(preset) if preset.name == "openrouter" => Some("anthropic/claude-fable-5.2"),
        Some(preset) => preset.model,
    }
}

/// The model to use when the user names none.
pub fn default_model(endpoint: &Endpoint) -> Option<&'static str> {
    alias(endpoint, "sonnet")
}

/// The name without `[1m]`, which is a note to the client that no server knows.
pub(crate) fn wire_name(model: &str) -> &str {
    model.strip_suffix("[1m]").or_else(|| model.strip_suffix("[1M]")).unwrap_or(model)
}

/// How a model is asked to think.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Thinks {
    /// Claude, with a budget of tokens.
    Budget,
    /// Claude, as much as it sees fit.
    Adaptive,
    /// The same, and it cannot be turned off.
    Always,
    /// Another vendor's model that takes a reasoning effort.
    Effort,
}

pub(crate) fn thinks(model: &str) -> Option<Thinks> {
    row(model).map(|row| row.thinks)
}

fn row(model: &str) -> Option<&'static Row> {
    let name = wire_name(model).to_ascii_lowercase().replace('.', "-");
    let name = name.rsplit('/').next().unwrap_or(&name);
    // Bedrock writes `us.anthropic.claude-…`.
    let name = name.find("anthropic-claude-").map_or(name, |at| &name[at + "anthropic-".len()..]);
    TABLE.iter().find(|row| name.strip_prefix(row.name).is_some_and(is_snapshot_suffix))
}

/// Tells `-20260101` and `-v1:0`, which name the same model, from `-7` and `-mini`, which name another.
fn is_snapshot_suffix(rest: &str) -> bool {
    let Some(rest) = rest.strip_prefix(['-', '@']) else { return rest.is_empty() };
    rest.bytes().take_while(u8::is_ascii_digit).count() >= 4 || rest == "latest" || rest.starts_with("v1")
}

struct Row {
    /// With dashes for dots.
    name: &'static str,
    info: ModelInfo,
    thinks: Thinks,
}

const MILLION: u64 = 1_000_000;

/// Prices are input, output and cache read.
const fn model(name: &'static str, window: u64, max_output: u64, [input, output, cache_read]: [f64; 3]) -> Row {
    let price = Price { input, output, cache_read, cache_write: input, long_context: None };
    Row { name, info: ModelInfo { window, max_output, price: Some(price) }, thinks: Thinks::Effort }
}

const fn claude(name: &'static str, thinks: Thinks, prices: [f64; 3]) -> Row {
    let mut row = match thinks {
        Thinks::Budget => model(name, 200_000, 64_000, prices),
        _ => model(name, MILLION, 128_000, prices),
    };
    row.thinks = thinks;
    if let Some(price) = &mut row.info.price {
        price.cache_write = price.input * 1.25;
    }
    row
}

const fn gpt(name: &'static str, prices: [f64; 3]) -> Row {
    tiered(model(name, 922_000, 128_000, prices), Tier { above: 272_000, input_factor: 2.0, output_factor: 1.5 })
}

const fn tiered(mut row: Row, tier: Tier) -> Row {
    if let Some(price) = &mut row.info.price {
        price.long_context = Some(tier);
    }
    row
}

const TABLE: &[Row] = &[
    claude("claude-opus-5-6", Thinks::Always, [4.0, 20.0, 0.2]),
    // Its cache price is assumed to be its predecessor's, as its other prices are.
    claude("claude-sonnet-5-6", Thinks::Always, [2.0, 10.0, 0.1]),
    claude("claude-fable-5-2", Thinks::Always, [8.0, 40.0, 0.2]),
    tiered(
        claude("claude-haiku-5-5", Thinks::Adaptive, [0.1, 0.5, 0.01]),
        Tier { above: 100_000, input_factor: 5.0, output_factor: 5.0 },
    ),
    claude("claude-opus-5-5", Thinks::Always, [4.0, 20.0, 0.2]),
    claude("claude-sonnet-5-5", Thinks::Always, [2.0, 10.0, 0.1]),
    claude("claude-fable-5-1", Thinks::Always, [10.0, 50.0, 0.25]),
    claude("claude-fable-5", Thinks::Always, [10.0, 50.0, 1.0]),
    claude("claude-opus-5", Thinks::Adaptive, [5.0, 25.0, 0.5]),
    claude("claude-opus-4-8", Thinks::Adaptive, [5.0, 25.0, 0.5]),
    claude("claude-opus-4-7", Thinks::Adaptive, [5.0, 25.0, 0.5]),
    claude("claude-opus-4-6", Thinks::Adaptive, [5.0, 25.0, 0.5]),
    claude("claude-opus-4-5", Thinks::Budget, [5.0, 25.0, 0.5]),
    claude("claude-sonnet-5", Thinks::Adaptive, [2.0, 10.0, 0.2]),
    claude("claude-sonnet-4-6", Thinks::Adaptive, [3.0, 15.0, 0.3]),
    claude("claude-sonnet-4-5", Thinks::Budget, [3.0, 15.0, 0.3]),
    claude("claude-haiku-4-5", Thinks::Budget, [1.0, 5.0, 0.1]),
    gpt("gpt-6-3-astra", [8.0, 40.0, 0.4]),
    gpt("gpt-6-2-sol", [2.0, 10.0, 0.1]),
    gpt("gpt-6-1-terra", [1.0, 5.0, 0.05]),
    gpt("gpt-6-luna", [0.1, 0.5, 0.01]),
    gpt("gpt-5-6-sol", [5.0, 30.0, 0.5]),
    model("deepseek-v4-pro", MILLION, 384_000, [1.32, 3.96, 0.044]),
    model("deepseek-flash", MILLION, 384_000, [0.3, 1.2, 0.006]),
    model("glm-5-4", MILLION, 128_000, [1.4, 4.4, 0.26]),
    // Kimi has no output limit apart from its window; this is a size that it takes.
    model("kimi-k3-1-pro", MILLION, 32_000, [2.0, 10.0, 0.2]),
    model("kimi-k2-7-code", 256_000, 32_000, [0.95, 4.0, 0.19]),
    model("gemini-3-8-flash", MILLION, 64_000, [0.75, 3.75, 0.075]),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_found_under_each_of_its_names() {
        let plain = lookup("claude-haiku-4-5").unwrap();
        for name in [
            "claude-haiku-4-5-20251001",
            "anthropic/claude-haiku-4.5",
            "us.anthropic.claude-haiku-4-5-20251001-v1:0",
            "claude-haiku-4-5@20251001",
        ] {
            assert_eq!(lookup(name), Some(plain), "{name}");
        }
        assert_eq!(lookup("claude-haiku-4-5[1m]").unwrap().window, MILLION);
    }

    #[test]
    fn a_model_does_not_borrow_a_relatives_price() {
        for name in ["claude-opus-5-9", "gpt-6-luna-mini", "glm-5.45", "glm-5.4:free", "smol", ""] {
            assert_eq!(lookup(name), None, "{name}");
        }
    }

    #[test]
    fn cached_tokens_count_towards_the_long_context_tier() {
        let price = lookup("gpt-6.2-sol").unwrap().price.unwrap();
        let cents = |input, cache_read| (price.cost(Usage { input, cache_read, ..Usage::default() }) * 100.0).round();
        assert_eq!(cents(100_000, 100_000), 21.0);
        assert_eq!(cents(100_000, 200_000), 44.0);
    }

    #[test]
    fn aliases_stay_within_the_endpoint() {
        assert_eq!(alias(&Endpoint::new(Api::Anthropic, "https://gw.example"), "opus"), Some(OPUS));
        assert_eq!(alias(&Endpoint::new(Api::Chat, "https://gw.example"), "opus"), None);
        let deepseek = Endpoint::new(Api::Anthropic, "https://api.deepseek.com/anthropic");
        assert_eq!(alias(&deepseek, "haiku"), Some("deepseek-flash"));
        for preset in presets::PRESETS {
            assert_eq!(default_model(&preset.endpoint()), preset.model);
            assert!(preset.model.iter().chain(&preset.small_model).all(|model| lookup(model).is_some()));
        }
    }
}
