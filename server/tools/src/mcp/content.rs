//! What a server returns, as bounded text and images for the model.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::Value;
use tine_model::Image;

use crate::Output;
use crate::process::Environment;

const MAX_IMAGES: usize = 8;
const ROUNDED: &str =
    "[Below, each number of 19 digits or more that has an exponent may be rounded. Do not use it as exact.]";

#[derive(Default)]
pub struct Content {
    text: String,
    /// `structuredContent`, which follows the text.
    structure: String,
    images: Vec<Image>,
    is_error: bool,
}

impl Content {
    pub fn of_call(result: CallToolResult) -> Self {
        let structure = result.structured_content.filter(|structure| !is_repeated(structure, &result.content));
        let mut content = Self::of_blocks(result.content);
        if let Some(structure) = structure {
            content.structure =
                if may_be_rounded(&structure) { format!("{ROUNDED}\n{structure}") } else { structure.to_string() };
        }
        Self { is_error: result.is_error.unwrap_or(false), ..content }
    }

    pub fn of_blocks(blocks: impl IntoIterator<Item = ContentBlock>) -> Self {
        let mut content = Self::default();
        for block in blocks {
            match block {
                ContentBlock::Text(text) => content.say(&text.text),
                ContentBlock::Image(image) => content.attach(image.mime_type, image.data),
                ContentBlock::Audio(audio) => content.attach(audio.mime_type, audio.data),
                ContentBlock::Resource(embedded) => content.include(embedded.resource),
                ContentBlock::ResourceLink(link) => content.say(&format!("[Resource {}: {}]", link.uri, link.name)),
                _ => content.say("[Left out: content of an unknown kind.]"),
            }
        }
        content
    }

    pub fn of_resources(resources: Vec<ResourceContents>) -> Self {
        let mut content = Self::default();
        resources.into_iter().for_each(|resource| content.include(resource));
        content
    }

    /// Hides provider keys, then cuts to `limit` bytes and says so. Text and structure are each sure of half.
    pub fn output(mut self, environment: &Environment, limit: usize) -> Output {
        let text = environment.mask(&self.text).into_owned();
        let structure = environment.mask(&self.structure).into_owned();
        let text_limit = limit - structure.len().min(limit / 2);
        self.text = cut(&text, text_limit);
        if !structure.is_empty() {
            self.say(&cut(&structure, limit - text.len().min(text_limit)));
        }
        Output { images: self.images, is_error: self.is_error, ..Output::ok(self.text) }
    }

    fn say(&mut self, text: &str) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text.push_str(text);
    }

    fn include(&mut self, resource: ResourceContents) {
        match resource {
            ResourceContents::TextResourceContents { text, .. } => self.say(&text),
            ResourceContents::BlobResourceContents { mime_type, blob, .. } => {
                self.attach(mime_type.unwrap_or_else(|| "binary".to_owned()), blob);
            }
            _ => self.say("[Left out: a resource of an unknown kind.]"),
        }
    }

    fn attach(&mut self, media_type: String, data: String) {
        let Some(bytes) = decode(&data) else {
            return self.say(&format!("[Left out: {media_type} data that is not base64.]"));
        };
        if media_type.starts_with("text/") {
            self.say(&String::from_utf8_lossy(&bytes));
        } else if media_type.starts_with("image/") && self.images.len() < MAX_IMAGES {
            match crate::read_image(&bytes) {
                Ok(output) => self.images.extend(output.images),
                Err(error) => self.say(&format!("[Left out: {media_type} data, as {error}.]")),
            }
        } else if let Ok(text) = str::from_utf8(&bytes)
            && !text.contains('\0')
        {
            self.say(text);
        } else {
            self.say(&format!("[Left out: {} bytes of {media_type}.]", bytes.len()));
        }
    }
}

fn cut(text: &str, limit: usize) -> String {
    let total = text.len();
    if total <= limit {
        return text.to_owned();
    }
    let kept = &text[..text.floor_char_boundary(limit)];
    format!("{kept}\n[Cut after {limit} of {total} bytes. Ask for less, or raise MAX_MCP_OUTPUT_TOKENS.]")
}

/// Base64 as servers write it: in lines, as a `data:` URL, without padding, or in the alphabet for URLs.
fn decode(data: &str) -> Option<Vec<u8>> {
    let data = data.split_once(";base64,").map_or(data, |(_, data)| data);
    let joined: String = data.split_ascii_whitespace().collect();
    BASE64_STANDARD_NO_PAD.decode(joined.trim_end_matches('=').replace('-', "+").replace('_', "/")).ok()
}

/// A whole number that does not fit in 64 bits has become a float by the time it arrives here.
fn may_be_rounded(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.is_f64() && number.as_f64().is_some_and(|float| float.abs() >= i64::MAX as f64),
        Value::Array(items) => items.iter().any(may_be_rounded),
        Value::Object(members) => members.values().any(may_be_rounded),
        _ => false,
    }
}

/// Whether a text block says all that the structure does. Many servers send it both ways, and it is paid for once.
fn is_repeated(structure: &Value, blocks: &[ContentBlock]) -> bool {
    // The Python SDK wraps a result that is no object.
    let wrapped = structure.as_object().filter(|members| members.len() == 1).and_then(|members| members.get("result"));
    blocks.iter().any(|block| {
        let ContentBlock::Text(block) = block else { return false };
        let is_text = |value: &Value| {
            value.as_str() == Some(&block.text)
                || serde_json::from_str(&block.text).is_ok_and(|text: Value| text == *value)
        };
        is_text(structure) || wrapped.is_some_and(is_text)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const PNG: &str =
        "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

    #[test]
    fn the_model_gets_text_and_structure_but_neither_twice() {
        let said = |text: &str, structure: Value| {
            let result = json!({"structuredContent": structure, "content": [{"type": "text", "text": text}]});
            output_of(result, 1000).text
        };
        assert_eq!(said("Found 1 row.", json!({"id": 7})), "Found 1 row.\n{\"id\":7}");
        assert_eq!(said("{ \"id\": 7 }", json!({"id": 7})), "{ \"id\": 7 }");
        assert_eq!(said("seven", json!({"result": "seven"})), "seven");
    }

    #[test]
    fn what_a_provider_would_refuse_is_named_and_left_out() {
        let result = json!({"structuredContent": {"n": 1}, "content": [
            {"type": "image", "mimeType": "image/png", "data": PNG},
            {"type": "image", "mimeType": "image/png", "data": "not base64"},
            {"type": "audio", "mimeType": "audio/wav", "data": "AAAA"},
            {"type": "resource", "resource": {"uri": "a:b", "mimeType": "text/plain", "blob": "aGk="}},
        ]});
        let content = output_of(result, 1000);
        assert_eq!(content.images.len(), 1);
        let text = "[Left out: image/png data that is not base64.]\n[Left out: 3 bytes of audio/wav.]\nhi\n{\"n\":1}";
        assert_eq!(content.text, text);
    }

    fn output_of(result: Value, limit: usize) -> Output {
        Content::of_call(serde_json::from_value(result).unwrap()).output(&Environment::default(), limit)
    }

    #[test]
    fn neither_text_nor_structure_crowds_out_the_other() {
        let said = |text: &str, next: &str| {
            output_of(json!({"structuredContent": {"next": next}, "content": [{"type": "text", "text": text}]}), 100)
                .text
        };
        let long = "x".repeat(500);
        assert!(said(&long, "CURSOR").ends_with("TOKENS.]\n{\"next\":\"CURSOR\"}"));
        assert!(said("short", &long).starts_with("short\n{\"next\":\"xxx"));
        assert_eq!(said(&long, &long).matches("[Cut after 50 of").count(), 2);
    }

    #[test]
    fn a_rounded_number_is_pointed_out() {
        let said = |number: &str| {
            let structure: Value = serde_json::from_str(&format!("{{\"wei\": [{number}]}}")).unwrap();
            output_of(json!({"structuredContent": structure, "content": []}), 1000).text
        };
        assert!(said("12345678901234567890123").starts_with(ROUNDED));
        assert_eq!(said("18446744073709551615"), "{\"wei\":[18446744073709551615]}");
    }

    #[test]
    fn base64_is_read_in_all_its_usual_forms() {
        let in_lines = format!("{}\r\n{}\n", &PNG[..76], &PNG[76..]);
        for data in [in_lines, format!("data:image/png;base64,{PNG}"), PNG.replace('+', "-").replace('=', "")] {
            let output = output_of(json!({"content": [{"type": "image", "mimeType": "image/png", "data": data}]}), 100);
            assert_eq!(output.images.len(), 1, "{data}");
        }
        let resource = json!({"uri": "a:b", "mimeType": "application/json", "blob": "WzFd"});
        assert_eq!(output_of(json!({"content": [{"type": "resource", "resource": resource}]}), 100).text, "[1]");
    }

    #[test]
    fn long_text_is_cut_between_characters() {
        let content = Content { text: "世界".to_owned(), ..Content::default() }.output(&Environment::default(), 4);
        assert!(content.text.starts_with("世\n[Cut after 4 of 6 bytes."), "{}", content.text);
    }
}
