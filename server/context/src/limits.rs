//! The window, and the budgets that follow from it.

/// The room kept for a reply is a tenth of the window, within these sizes.
const REPLY: (u64, u64) = (8_192, 20_000);
/// The most that is kept beside it, for a summary and for what one more step adds.
const HEADROOM: u64 = 13_000;

/// In the provider's tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// The smallest of the model's window, `autoCompactWindow` and a limit learned from the endpoint.
    pub window: u64,
    pub max_output: u64,
    /// The share of the usable window at which compaction starts, if the user has set one.
    pub threshold: Option<f64>,
    pub auto_compact: bool,
    /// Nobody has said how large the window is.
    pub guessed: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Self { window: 128_000, max_output: 8_192, threshold: None, auto_compact: true, guessed: true }
    }
}

impl Limits {
    fn reserve(&self) -> u64 {
        (self.window / 10).clamp(REPLY.0, REPLY.1).min(self.window / 4).min(self.max_output)
    }

    /// The window, less room for an answer.
    pub fn usable(&self) -> u64 {
        self.window - self.reserve()
    }

    /// The size at which compaction starts.
    pub fn trigger(&self) -> u64 {
        match self.threshold {
            Some(threshold) => self.share(threshold),
            None => self.share(0.85).max(self.usable().saturating_sub(HEADROOM)),
        }
    }

    /// The output limit for a request of `total` tokens. Some servers refuse one that would overrun the window.
    pub fn max_tokens(&self, total: u64) -> u64 {
        let left = self.window.saturating_sub(total);
        // The total may be a tenth too low. In a large window that margin must not take the reply's own room.
        let room = left.saturating_sub(total / 10).max(self.reserve().min(left / 3 * 2));
        let wanted = room.min(self.max_output).max(self.reserve() / 4).max(1);
        // A request that is sent although it fills the window counts on the real one being larger.
        if total < self.window && !self.guessed { wanted.min(left) } else { wanted }
    }

    pub fn share(&self, share: f64) -> u64 {
        (self.usable() as f64 * share) as u64
    }

    /// What stays verbatim after a compaction.
    pub fn tail(&self) -> u64 {
        self.share(0.25).min(20_000)
    }

    pub fn summary(&self) -> u64 {
        self.share(0.10).min(8_000)
    }

    /// What the user typed, carried through a compaction.
    pub fn typed(&self) -> u64 {
        self.share(0.15).min(20_000)
    }

    /// All that is sent after a compaction.
    pub fn compacted(&self) -> u64 {
        self.share(self.threshold.map_or(0.5, |threshold| 0.5_f64.min(threshold * 0.6)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_has_its_whole_room_until_compaction_starts() {
        for window in [32_000, 64_000, 128_000, 200_000, 1_000_000] {
            let limits = Limits { window, max_output: 64_000, guessed: false, ..Limits::default() };
            assert!(window - limits.trigger() <= 33_000, "{window}");
            assert!(limits.max_tokens(limits.trigger()) >= limits.reserve(), "{window}");
        }
    }

    #[test]
    fn the_output_limit_is_never_more_than_the_window_leaves() {
        let limits = Limits { window: 65_536, max_output: 384_000, guessed: false, ..Limits::default() };
        for total in 0..limits.window {
            assert!((1..=limits.window - total).contains(&limits.max_tokens(total)), "{total}");
        }
    }
}
