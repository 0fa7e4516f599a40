//! Signs thinking, so that a block which was changed, moved or made elsewhere is refused.
//!
//! A signature is four hashes: its issuer, its text, the conversation before it, and the signature before it.
//! Thinking is left out of the third and chained through the fourth, because it may be removed, oldest first.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Api, Block, Request};

pub fn sign(endpoint: &str, request: &Request, text: &str) -> String {
    let mut chain = Chain::new(endpoint, request);
    request.blocks().for_each(|(_, block)| chain.add(block));
    chain.signature(text).join("+")
}

pub fn verify(endpoint: &str, request: &Request) -> Result<(), String> {
    let mut chain = Chain::new(endpoint, request);
    for (_, block) in request.blocks() {
        if let Block::Thinking { text, signature: Some(signature) } = block {
            let (given, right): (Vec<_>, _) = (signature.split('+').collect(), chain.signature(text));
            let same = |part: usize| given.get(part) == Some(&right[part].as_str());
            let anthropic = request.api == Api::Anthropic;
            if !same(0) {
                return Err("Invalid `signature` in `thinking` block: it is not this model's".to_owned());
            }
            if anthropic && !same(1) {
                return Err("Invalid `signature` in `thinking` block: its text was changed".to_owned());
            }
            if anthropic && !(same(2) && (same(3) || chain.previous.is_none())) {
                return Err(
                    "Invalid `signature` in `thinking` block: it is bound to a different conversation".to_owned()
                );
            }
        }
        chain.add(block);
    }
    Ok(())
}

struct Chain<'a> {
    issuer: String,
    prefix: DefaultHasher,
    previous: Option<&'a str>,
}

impl<'a> Chain<'a> {
    fn new(endpoint: &str, request: &Request) -> Self {
        let mut prefix = DefaultHasher::new();
        (&request.tools, &request.system).hash(&mut prefix);
        Self { issuer: digest((endpoint, request.api, &request.model)), prefix, previous: None }
    }

    fn add(&mut self, block: &'a Block) {
        match block {
            Block::Thinking { signature, .. } => self.previous = signature.as_deref(),
            _ => block.hash(&mut self.prefix),
        }
    }

    fn signature(&self, text: &str) -> [String; 4] {
        [self.issuer.clone(), digest(text), digest(self.prefix.finish()), digest(self.previous)]
    }
}

fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
