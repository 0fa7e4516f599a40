//! Reads an error body, in whichever shape a server writes it, and the numbers in its words.

use std::time::Duration;

use serde_json::Value;
use tine_text::bom;

use crate::retry;

#[derive(Debug, Default)]
pub struct Report {
    pub message: String,
    /// The message and every code and type, in lower case, to search.
    words: String,
    /// An HTTP status that the body names.
    pub status: Option<u16>,
    /// Whether the body declares itself an error.
    pub is_error: bool,
    pub is_page: bool,
    /// How long the body asks the client to wait.
    pub wait: Option<Duration>,
    limit: Option<u64>,
    sent: Option<u64>,
}

impl Report {
    pub fn parse(body: &str) -> Self {
        let body = bom::strip(body).trim();
        let Ok(json) = serde_json::from_str::<Value>(body) else {
            if body.starts_with('<') {
                return Self { is_page: true, ..Self::default() };
            }
            return Self {
                message: body.into(),
                words: body.to_lowercase(),
                wait: retry::wait_in(body),
                ..Self::default()
            };
        };
        let root = json.get(0).unwrap_or(&json);
        let error = root.get("error").filter(|error| error.is_object()).unwrap_or(root);
        let said = ["message", "msg", "detail", "error"].iter().map(|field| &error[field]).find(|said| !said.is_null());
        let mut message = said.map_or_else(|| body.to_owned(), plain);
        // OpenRouter keeps the provider's own words here.
        if let Some(raw) = error["metadata"].get("raw") {
            message = format!("{message}: {}", plain(raw));
        }
        let codes = [&error["type"], &error["code"], &error["status"], &error["details"]["error_code"]];
        let labels = codes.iter().filter(|code| !code.is_null()).map(|code| format!(" [{}]", plain(code)));
        Self {
            words: format!("{message}{}", labels.collect::<String>()).to_lowercase(),
            message,
            status: codes.iter().filter_map(|code| plain(code).parse().ok()).find(|code| (400..600).contains(code)),
            is_error: !root["error"].is_null() || (said.is_some() && !root["code"].is_null()),
            is_page: false,
            wait: retry::wait_in(body),
            limit: error["n_ctx"].as_u64(),
            sent: error["n_prompt_tokens"].as_u64(),
        }
    }

    pub fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.words.contains(phrase))
    }

    /// The window that an overflow names.
    pub fn limit(&self) -> Option<u64> {
        self.limit.or_else(|| self.tokens_after(BEFORE_LIMIT))
    }

    /// The size of the prompt that an overflow names.
    pub fn sent(&self) -> Option<u64> {
        // "You requested 9000 tokens (1000 in the messages, 8000 in the completion)" counts the reply too.
        let is_itemized = self.says(&[" in the messages", " in your prompt"]);
        let alone = if is_itemized { self.number_after("tokens (") } else { None };
        let counts_reply = self.says(&["in the output", "output tokens"]);
        let total = if counts_reply { None } else { self.tokens_after(BEFORE_TOTAL) };
        self.sent.or(alone).or(self.tokens_after(BEFORE_SENT)).or(total)
    }

    /// The highest `max_tokens` that the server takes, if it says that `asked` is above it.
    pub fn output_cap(&self, asked: u64) -> Option<u64> {
        if !self.says(OUTPUT_LIMIT) || self.says(&["budget_tokens"]) {
            return None;
        }
        // Digits within a model's name or a request id stay inside their word.
        let words = self.words.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_' | ',' | '.'));
        let words = words
            .map(|word| word.trim_matches([',', '.']))
            .map(|word| word.strip_prefix("1,").filter(|rest| rest.len() > 3).unwrap_or(word));
        let numbers = words.filter_map(|word| word.replace(',', "").parse::<u64>().ok());
        let cap = numbers.filter(|number| (MIN_TOKENS..asked).contains(number)).max()?;
        Some(cap - u64::from(self.says(&["(exclusive)"])))
    }

    /// The `max_tokens` that the account's credit still covers, if that is below `asked` and enough for a reply.
    pub fn affordable(&self, asked: u64) -> Option<u64> {
        self.number_after("can only afford").filter(|tokens| (SHORTEST_REPLY..asked).contains(tokens))
    }

    /// By how many tokens the request alone is over a rate limit, as in "Limit 3000, Requested 9000".
    pub fn excess_over_rate_limit(&self) -> Option<u64> {
        let limit = self.tokens_after(&["limit"])?;
        self.tokens_after(&["requested"])?.checked_sub(limit).filter(|excess| *excess > 0)
    }

    fn tokens_after(&self, phrases: &[&str]) -> Option<u64> {
        phrases.iter().find_map(|phrase| self.number_after(phrase).filter(|number| *number >= MIN_TOKENS))
    }

    fn number_after(&self, phrase: &str) -> Option<u64> {
        self.words.match_indices(phrase).find_map(|(at, _)| {
            let rest = self.words[at + phrase.len()..].trim_start_matches([' ', ':', '(', '=']);
            let (digits, unit) =
                rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != ',').unwrap_or(rest.len()));
            let other_unit = ["byte", "char", "kb", "mb"].iter().any(|name| unit.trim_start().starts_with(name));
            if other_unit { None } else { digits.replace(',', "").parse().ok() }
        })
    }
}

/// No lower output limit is worth asking for.
pub const SHORTEST_REPLY: u64 = 256;
/// A smaller number is a status or a position, not a limit.
const MIN_TOKENS: u64 = 512;

const OUTPUT_LIMIT: &[&str] =
    &["max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens", "max_new_tokens", "output tokens"];

const BEFORE_LIMIT: &[&str] = &[
    "maximum context length is",
    "maximum prompt length is",
    "context length is only",
    "context length of",
    "context window of",
    "context window is",
    "context length",
    "context size",
    "token limit",
    "tokens allowed",
    "max_model_len",
    "max_total_tokens",
    "limit of",
    "limit is",
    "must be <",
    " >",
];

const BEFORE_SENT: &[&str] = &[
    "too long",
    "request (",
    "resulted in",
    "request has",
    "request contains",
    "token count",
    "context limit",
    "input (",
];

const BEFORE_TOTAL: &[&str] = &["requested about", "requested"];

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}
