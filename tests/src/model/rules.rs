//! What the APIs refuse in a conversation, whatever its wire form.

use std::collections::HashSet;

use super::{Api, Block, Message, Options, Request, Role};

const IMAGE_TYPES: [&str; 4] = ["image/jpeg", "image/png", "image/gif", "image/webp"];

pub fn has_key(request: &Request, options: &Options) -> bool {
    let header = |name: &str| request.headers.get(name).map(String::as_str);
    header("authorization").and_then(|value| value.strip_prefix("Bearer ")) == Some(&options.key)
        || (request.api == Api::Anthropic && header("x-api-key") == Some(&options.key))
}

pub fn check(request: &Request, options: &Options) -> Result<(), String> {
    let role = |message: Option<&Message>| message.map(|message| message.role);
    if role(request.messages.first()) != Some(Role::User) {
        return Err("messages: the first message must use the \"user\" role".to_owned());
    }
    if role(request.messages.last()) != Some(Role::User) {
        return Err("messages: the conversation must end with a user message".to_owned());
    }
    let mut names = HashSet::new();
    if let Some(tool) = request.tools.iter().find(|tool| !is_name(&tool.name, 64) || !names.insert(&tool.name)) {
        return Err(format!("tools: '{}' must be unique and match ^[a-zA-Z0-9_-]{{1,64}}$", tool.name));
    }
    blocks(request, options)?;
    pairs(request)
}

fn blocks(request: &Request, options: &Options) -> Result<(), String> {
    let mut ids = HashSet::new();
    for (role, block) in request.blocks() {
        match (role, block) {
            (Role::Assistant, Block::Call { id, name, .. }) => {
                if options.nine_character_ids && (id.len() != 9 || !id.bytes().all(|byte| byte.is_ascii_alphanumeric()))
                {
                    return Err(format!("Tool call id was {id} but must be a-z, A-Z, 0-9, with a length of 9."));
                }
                let valid = match request.api {
                    Api::Anthropic => is_name(id, 64),
                    Api::Responses => (1..=64).contains(&id.len()),
                    Api::Chat => (1..=40).contains(&id.len()),
                };
                if !valid {
                    return Err(format!("call id '{id}' is too long or has characters that are not allowed"));
                }
                if !ids.insert(id) {
                    return Err(format!("call ids must be unique: '{id}'"));
                }
                if name.is_empty() {
                    return Err(format!("call '{id}' has no name"));
                }
            }
            (Role::User, Block::Image { media_type, data }) => {
                if data.is_empty() || !IMAGE_TYPES.contains(&media_type.as_str()) {
                    return Err(format!("image: empty, or of the unsupported type '{media_type}'"));
                }
            }
            (_, Block::Text { .. })
            | (Role::User, Block::Result { .. })
            | (Role::Assistant, Block::Thinking { .. }) => {}
            _ => return Err(format!("a message of the role {role:?} cannot hold {block:?}")),
        }
    }
    Ok(())
}

/// Every call has one result, at the start of the very next message.
fn pairs(request: &Request) -> Result<(), String> {
    let mut open: Vec<&str> = Vec::new();
    for message in &request.messages {
        for block in &message.blocks {
            match block {
                Block::Call { id, .. } => open.push(id),
                Block::Result { id, .. } => {
                    let call = open.iter().position(|call| call == id);
                    open.remove(call.ok_or(format!("the tool result '{id}' answers no call in the message before"))?);
                }
                _ if message.role == Role::User && request.api != Api::Responses && !open.is_empty() => break,
                _ => {}
            }
        }
        if message.role == Role::User && !open.is_empty() {
            return Err(format!("calls were found without tool results immediately after: {}", open.join(", ")));
        }
    }
    Ok(())
}

fn is_name(text: &str, longest: usize) -> bool {
    (1..=longest).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}
