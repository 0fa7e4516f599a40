//! Claude's signed thinking as LiteLLM streams it: pieces of text, and then a piece with the signature.

use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
pub struct Piece {
    thinking: Option<String>,
    signature: Option<String>,
    /// Redacted thinking, which comes whole.
    data: Option<String>,
}

#[derive(Default)]
pub struct Joiner {
    /// The text of the block that has no signature yet.
    text: String,
}

impl Piece {
    pub fn bytes(&self) -> usize {
        [&self.thinking, &self.signature, &self.data].into_iter().flatten().map(String::len).sum()
    }
}

impl Joiner {
    /// Returns the block that `piece` completes. Text that never gets a signature would be refused, and is left out.
    pub fn add(&mut self, piece: Piece) -> Option<Value> {
        if let Some(data) = piece.data {
            return Some(json!({ "type": "redacted_thinking", "data": data }));
        }
        let text = piece.thinking.unwrap_or_default();
        let signature = piece.signature.unwrap_or_default();
        // Some versions repeat the whole text beside the signature.
        if signature.is_empty() || text != self.text {
            self.text.push_str(&text);
        }
        if signature.is_empty() {
            return None;
        }
        Some(json!({ "type": "thinking", "thinking": std::mem::take(&mut self.text), "signature": signature }))
    }
}
