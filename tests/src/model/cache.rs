//! A prompt cache, so that the usage reported is what a provider would report.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::request::tokens;
use super::{Api, Request, Usage};

/// How many parts an Anthropic cache mark looks back for an earlier entry.
const LOOK_BACK: usize = 20;

#[derive(Default)]
pub struct Cache(HashSet<u64>);

/// The hash and the size in tokens of each prefix of a prompt, by its number of parts.
pub struct Prefixes(Vec<(u64, u64)>);

impl Prefixes {
    pub fn of(request: &Request) -> Self {
        let mut hasher = DefaultHasher::new();
        let mut prefixes = vec![(0, 0)];
        let mut total = request.tools.iter().map(|tool| tokens(&tool.definition)).sum();
        (&request.model, &request.tools).hash(&mut hasher);
        prefixes.push((hasher.finish(), total));
        request.system.hash(&mut hasher);
        total += tokens(&request.system);
        prefixes.push((hasher.finish(), total));
        for (role, block) in request.blocks() {
            (role, block).hash(&mut hasher);
            total += block.tokens();
            prefixes.push((hasher.finish(), total));
        }
        Self(prefixes)
    }

    pub fn tokens(&self) -> u64 {
        self.0.last().map_or(0, |&(_, tokens)| tokens)
    }
}

impl Cache {
    /// Reads and writes the cache. Anthropic caches at marks only; the others cache every prefix.
    pub fn bill(&mut self, request: &Request, prefixes: &Prefixes) -> Usage {
        let (marks, by_marks) = (&request.cache_marks, request.api == Api::Anthropic);
        let near_mark = |parts: usize| marks.iter().any(|&mark| (parts..=parts + LOOK_BACK).contains(&mark));
        let found =
            |&(parts, (hash, _)): &(usize, &(u64, u64))| (!by_marks || near_mark(parts)) && self.0.contains(hash);
        let cache_read = prefixes.0.iter().enumerate().rfind(found).map_or(0, |(_, &(_, tokens))| tokens);
        let mut cache_write = 0;
        for (parts, &(hash, tokens)) in prefixes.0.iter().enumerate() {
            if by_marks && marks.contains(&parts) {
                cache_write = tokens.saturating_sub(cache_read);
            } else if by_marks {
                continue;
            }
            self.0.insert(hash);
        }
        Usage { input: prefixes.tokens(), cache_read, cache_write, output: 0 }
    }
}
