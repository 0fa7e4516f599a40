//! What a server returns, as bounded text and images for the model.

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::Value;
use tine_model::Image;

use crate::Output;
use crate::process::Environment;

const MAX_IMAGES: usize = 8;

#[derive(Default)]
pub struct Content {
    text: String,
    images: Vec<Image>,
    is_error: bool,
}

impl Content {
    pub fn of_call(result: CallToolResult) -> Self {
        let structure = result.structured_content.filter(|structure| !is_repeated(structure, &result.content));
        let mut content = Self::of_blocks(result.content);
        if let Some(structure) = structure {
            content.say(&structure.to_string());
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

    /// Hides provider keys, then cuts the text to `limit` bytes and says so.
    pub fn output(mut self, environment: &Environment, limit: usize) -> Output {
        self.text = environment.mask(&self.text).into_owned();
        let total = self.text.len();
        if total > limit {
            self.text.truncate(self.text.floor_char_boundary(limit));
            self.say(&format!("[Cut after {limit} of {total} bytes. Ask for less, or raise MAX_MCP_OUTPUT_TOKENS.]"));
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
        let Ok(bytes) = BASE64_STANDARD.decode(&data) else {
            return self.say(&format!("[Left out: {media_type} data that is not base64.]"));
        };
        if media_type.starts_with("text/") {
            self.say(&String::from_utf8_lossy(&bytes));
        } else if media_type.starts_with("image/") && self.images.len() < MAX_IMAGES {
            match crate::read_image(&bytes) {
                Ok(output) => self.images.extend(output.images),
                Err(error) => self.say(&format!("[Left out: {media_type} data, as {error}.]")),
            }
        } else {
            self.say(&format!("[Left out: {} bytes of {media_type}.]", bytes.len()));
        }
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
            Content::of_call(serde_json::from_value(result).unwrap()).text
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
        let content = Content::of_call(serde_json::from_value(result).unwrap());
        assert_eq!(content.images.len(), 1);
        let text = "[Left out: image/png data that is not base64.]\n[Left out: 3 bytes of audio/wav.]\nhi\n{\"n\":1}";
        assert_eq!(content.text, text);
    }

    #[test]
    fn long_text_is_cut_between_characters() {
        let content = Content { text: "世界".to_owned(), ..Content::default() }.output(&Environment::default(), 4);
        assert!(content.text.starts_with("世\n[Cut after 4 of 6 bytes."), "{}", content.text);
    }
}
