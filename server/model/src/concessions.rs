//! What a request gives up because its endpoint has refused it. No listing tells these things in advance.

use crate::optional::{LeftOut, Optional};
use crate::{Effort, ErrorKind, Request, models};

/// The least output limit of a short request whose model thinks although it was asked not to.
const ROOM_TO_THINK: u64 = 2_048;

/// One part of a request that the endpoint does not take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Concession {
    /// A `max_tokens` above this.
    Output(u64),
    Effort(Effort),
    /// A level of effort that may be the cause of a failure that named none.
    DoubtedEffort(Effort),
    /// A summary of the reasoning, which OpenAI gives only to verified organizations.
    Summary,
    /// A `max_tokens` above this, which is all that the account's credit or rate limit leaves for this request.
    Credit(u64),
    Optional(Optional),
    /// The API's own way to load a tool on demand.
    DeferredTools,
}

impl Concession {
    /// Whether later requests should give it up too. Credit can be added at any time, and a doubt may be wrong.
    pub fn lasts(&self) -> bool {
        !matches!(self, Self::Credit(_) | Self::DoubtedEffort(_))
    }

    /// What to try without after an error of this `kind` whose words blamed nothing. Each provider has its own words
    /// for a level that a model lacks, and some say only that an argument is invalid.
    pub fn on_suspicion(request: &Request<'_>, parameters: Parameters, kind: ErrorKind) -> Option<Self> {
        let sent = parameters.effort?;
        match (request.effort?, kind) {
            (Effort::Off, ErrorKind::Rejected) => Some(Self::Effort(sent)),
            (Effort::Off, ErrorKind::Other) => Some(Self::DoubtedEffort(sent)),
            (_, ErrorKind::Rejected) if models::efforts(request.model).is_none() => Some(Self::DoubtedEffort(sent)),
            _ => None,
        }
    }
}

/// The parts of a request that an endpoint may refuse without refusing the conversation.
#[derive(Clone, Copy, Debug, Default)]
pub struct Parameters {
    pub max_tokens: u64,
    pub effort: Option<Effort>,
    pub summary: bool,
    pub left_out: LeftOut,
    pub deferred_tools: bool,
}

impl Parameters {
    pub fn new(request: &Request<'_>, concessions: &[Concession]) -> Self {
        let cap = |concession: &Concession| match concession {
            Concession::Output(cap) | Concession::Credit(cap) => Some(*cap),
            _ => None,
        };
        let is_given_up = |effort: Effort| {
            concessions.contains(&Concession::Effort(effort))
                || concessions.contains(&Concession::DoubtedEffort(effort))
        };
        let candidates = request.effort.map(|wanted| wanted.candidates(request.model)).unwrap_or_default();
        let effort = candidates.into_iter().find(|effort| !is_given_up(*effort));
        let left_out = LeftOut::new(|part| concessions.contains(&Concession::Optional(part)));
        let may_think = effort != Some(Effort::Off) || left_out.parts().any(Optional::is_about_thinking);
        let thinks_unasked = request.effort == Some(Effort::Off) && may_think;
        // A conversation's limit is already all that its window leaves.
        let stands_alone = request.cache_key.is_none();
        let least = if thinks_unasked && stands_alone { ROOM_TO_THINK } else { 0 };
        Self {
            max_tokens: concessions.iter().filter_map(cap).fold(request.max_tokens.max(least), u64::min),
            effort,
            summary: !concessions.contains(&Concession::Summary),
            left_out,
            deferred_tools: !concessions.contains(&Concession::DeferredTools),
        }
    }
}
