//! What a request gives up because its endpoint has refused it. No listing tells these things in advance.

use crate::{Effort, Request};

/// One part of a request that the endpoint does not take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Concession {
    /// A `max_tokens` above this.
    Output(u64),
    Effort(Effort),
    /// A summary of the reasoning, which OpenAI gives only to verified organizations.
    Summary,
    /// A `max_tokens` above this, which is all that the account's credit covers now.
    Credit(u64),
    /// Cache marks, on the Chat Completions API.
    CacheMarks,
    /// The API's own way to load a tool on demand.
    DeferredTools,
}

impl Concession {
    /// Whether later requests should give it up too. Credit can be added at any time.
    pub fn lasts(&self) -> bool {
        !matches!(self, Self::Credit(_))
    }
}

/// The parts of a request that an endpoint may refuse without refusing the conversation.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terms {
    pub max_tokens: u64,
    pub effort: Option<Effort>,
    pub summary: bool,
    pub cache_marks: bool,
    pub deferred_tools: bool,
}

impl Terms {
    pub fn new(request: &Request<'_>, concessions: &[Concession]) -> Self {
        let cap = |concession: &Concession| match concession {
            Concession::Output(cap) | Concession::Credit(cap) => Some(*cap),
            _ => None,
        };
        let mut efforts = std::iter::successors(request.effort, |effort| nearest(*effort));
        Self {
            max_tokens: concessions.iter().filter_map(cap).fold(request.max_tokens, u64::min),
            effort: efforts.find(|effort| !concessions.contains(&Concession::Effort(*effort))),
            summary: !concessions.contains(&Concession::Summary),
            cache_marks: !concessions.contains(&Concession::CacheMarks),
            deferred_tools: !concessions.contains(&Concession::DeferredTools),
        }
    }
}

/// The next level that more models have. After those that nearly all have, the choice is left to the model.
fn nearest(effort: Effort) -> Option<Effort> {
    match effort {
        Effort::Off => Some(Effort::Low),
        Effort::Max => Some(Effort::Xhigh),
        Effort::Xhigh => Some(Effort::High),
        Effort::Low | Effort::Medium | Effort::High => None,
    }
}
