//! Puts a reply into an API's wire form.

mod anthropic;
mod chat;
mod responses;

use serde_json::{Value, json};

use super::{Api, HttpError, Request, Step};

/// A long instant reply is sent in about this many deltas, not word by word.
const MAX_DELTAS: usize = 500;

/// A step whose calls all have ids.
pub struct Reply<'a> {
    pub request: &'a Request,
    pub step: &'a Step,
    pub signature: String,
    pub serial: u64,
}

pub struct Event {
    pub text: String,
    /// It carries a piece of the reply, so a slow stream waits before it.
    pub is_token: bool,
}

impl Reply<'_> {
    pub fn events(&self) -> Vec<Event> {
        if let Some(raw) = &self.step.raw {
            return vec![Event { text: raw.clone(), is_token: false }];
        }
        match self.request.api {
            Api::Anthropic => anthropic::events(self),
            Api::Responses => responses::events(self),
            Api::Chat => chat::events(self),
        }
    }

    fn pieces<'t>(&self, text: &'t str) -> Vec<&'t str> {
        let shortest = if self.step.tokens_per_second.is_some() { 0 } else { text.len() / MAX_DELTAS };
        let (mut pieces, mut rest) = (Vec::new(), text);
        while !rest.is_empty() {
            let from = rest.ceil_char_boundary(shortest);
            let (piece, after) = rest.split_at(rest[from..].find([' ', '\n']).map_or(rest.len(), |gap| from + gap + 1));
            pieces.push(piece);
            rest = after;
        }
        pieces
    }
}

/// Arguments arrive in fragments that are not JSON on their own.
fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.ceil_char_boundary(text.len() / 2)).into()
}

fn named(data: &Value) -> Event {
    let name = data["type"].as_str().unwrap_or_default();
    Event { text: format!("event: {name}\ndata: {data}\n\n"), is_token: name.ends_with("delta") }
}

pub fn error_body(api: Api, error: &HttpError) -> String {
    let kind = match error.status {
        401 => "authentication_error",
        402 => "billing_error",
        403 => "permission_error",
        404 => "not_found_error",
        413 => "request_too_large",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    let mut body = json!({ "error": { "type": kind, "message": error.message } });
    if api == Api::Anthropic {
        body["type"] = "error".into();
        if let Some(code) = &error.code {
            body["error"]["details"] = json!({ "error_code": code });
        }
    } else {
        body["error"]["code"] = json!(error.code);
    }
    error.body.clone().unwrap_or_else(|| body.to_string())
}
