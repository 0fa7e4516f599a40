//! Choosing a level of effort that a model has.

use crate::Effort::{self, High, Low, Max, Medium, Off, Xhigh};
use crate::catalog::name::Lineage;
use crate::chat::Vendor;
use crate::{Api, Endpoint, models};

impl Effort {
    /// From the least to the most.
    pub const ALL: [Self; 6] = [Off, Low, Medium, High, Xhigh, Max];

    /// The level to ask of `model` when the user has chosen none. `None` leaves the choice to the provider.
    pub fn default_for(endpoint: &Endpoint, model: &str) -> Option<Self> {
        // On Chat Completions, OpenAI's models from GPT-5.2 on refuse a level together with tools.
        let is_openai_chat = endpoint.api == Api::Chat && Vendor::of(endpoint, model) == Vendor::OpenAi;
        if is_openai_chat && Lineage::of(model).version >= vec![5, 2] {
            return None;
        }
        let levels = models::efforts(model)?;
        [Medium, High].into_iter().find(|level| levels.contains(level))
    }

    /// This level, then those that can stand in for it, the nearest first.
    fn nearest(self) -> &'static [Self] {
        match self {
            Off => &[Off, Low, Medium, High],
            Low => &[Low, Medium, High],
            Medium => &[Medium, High, Low],
            High => &[High, Medium, Low],
            Xhigh => &[Xhigh, High, Medium],
            Max => &[Max, Xhigh, High, Medium],
        }
    }

    /// The levels to try, in turn, when this one is wanted of `model`. After the last, the choice is left to it.
    pub(crate) fn candidates(self, model: &str) -> Vec<Self> {
        let allowed = models::efforts(model).unwrap_or_else(|| Self::ALL.into());
        let mut candidates = Vec::new();
        for level in self.nearest().iter().filter(|level| allowed.contains(level)) {
            candidates.push(*level);
            // Nearly every model has these three, so one that refuses any of them takes no level at all.
            if matches!(level, Low | Medium | High) {
                break;
            }
        }
        candidates
    }
}
