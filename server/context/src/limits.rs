//! The window, and the budgets that follow from it.

/// In the provider's tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// The smallest of the model's window, `autoCompactWindow` and a limit learned from the endpoint.
    pub window: u64,
    pub max_output: u64,
    /// The share of the usable window at which compaction starts.
    pub threshold: f64,
    pub auto_compact: bool,
    /// Nobody has said how large the window is.
    pub guessed: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Self { window: 128_000, max_output: 8_192, threshold: 0.85, auto_compact: true, guessed: true }
    }
}

impl Limits {
    fn reserve(&self) -> u64 {
        self.max_output.min(self.window / 4)
    }

    /// The window, less room for an answer.
    pub fn usable(&self) -> u64 {
        self.window - self.reserve()
    }

    /// The size at which compaction starts.
    pub fn trigger(&self) -> u64 {
        self.share(self.threshold)
    }

    /// The output limit for a request of `total` tokens. Some servers refuse one that would overrun the window.
    pub fn max_tokens(&self, total: u64) -> u64 {
        let room = self.window.saturating_sub(total.saturating_add(total / 10));
        let wanted = room.min(self.max_output).max(self.reserve() / 4).max(1);
        // A request that is sent although it fills the window counts on the real one being larger.
        if total < self.window && !self.guessed { wanted.min(self.window - total) } else { wanted }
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
        self.share(0.5_f64.min(self.threshold * 0.6))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_output_limit_is_never_more_than_the_window_leaves() {
        let limits = Limits { window: 65_536, max_output: 384_000, guessed: false, ..Limits::default() };
        for total in 0..limits.window {
            assert!((1..=limits.window - total).contains(&limits.max_tokens(total)), "{total}");
        }
    }
}
