//! How large a context is, in the provider's tokens.

use tine_store::record::Topic;

use crate::{Context, Piece, Source};

/// The categories of the breakdown, in the order shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    SystemPrompt,
    SystemTools,
    McpTools,
    MemoryFiles,
    Skills,
    Messages,
}

impl Section {
    pub const ALL: [Self; 6] =
        [Self::SystemPrompt, Self::SystemTools, Self::McpTools, Self::MemoryFiles, Self::Skills, Self::Messages];

    /// Its id and its label.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::SystemPrompt => ("systemPrompt", "System prompt"),
            Self::SystemTools => ("systemTools", "System tools"),
            Self::McpTools => ("mcpTools", "MCP tools"),
            Self::MemoryFiles => ("memoryFiles", "Memory files"),
            Self::Skills => ("skills", "Skills"),
            Self::Messages => ("messages", "Messages"),
        }
    }
}

/// Whether notes on this topic are given afresh after a compaction, instead of being summarized or kept.
pub(crate) fn is_briefing(topic: Topic) -> bool {
    matches!(topic, Topic::Environment | Topic::Memory | Topic::Skills | Topic::Tools | Topic::McpTools)
}

impl Piece<'_> {
    pub fn section(&self) -> Section {
        match self.source {
            Source::System => Section::SystemPrompt,
            Source::Tool(_) => Section::SystemTools,
            Source::Note(note) => match note.topic {
                Topic::Environment => Section::SystemPrompt,
                Topic::Tools => Section::SystemTools,
                Topic::McpTools => Section::McpTools,
                Topic::Memory => Section::MemoryFiles,
                Topic::Skills | Topic::Skill => Section::Skills,
                Topic::File | Topic::Pin | Topic::Event => Section::Messages,
            },
            _ => Section::Messages,
        }
    }

    /// Compaction cannot make it smaller.
    pub fn is_fixed(&self) -> bool {
        match self.source {
            Source::System | Source::Tool(_) => true,
            Source::Note(note) => is_briefing(note.topic),
            _ => false,
        }
    }
}

impl Context<'_> {
    /// The unscaled estimate of the whole.
    pub fn estimate(&self) -> u64 {
        self.pieces.iter().map(|piece| piece.estimate).sum()
    }

    /// The provider's tokens for each estimated one. Bounded, since some gateways report nonsense.
    pub fn scale(&self) -> f64 {
        self.state.carried.scale.unwrap_or(1.0).clamp(0.5, 3.0)
    }

    pub fn scaled(&self, estimate: u64) -> u64 {
        (estimate as f64 * self.scale()).round() as u64
    }

    /// A budget in the provider's tokens, as a limit on estimates.
    pub fn unscaled(&self, tokens: u64) -> u64 {
        (tokens as f64 / self.scale()) as u64
    }

    /// The provider's last count, and an estimate of what came after it.
    pub fn total(&self) -> u64 {
        let Some(anchor) = self.state.anchor else { return self.scaled(self.estimate()) };
        let since = self.pieces.iter().filter(|piece| piece.entries > anchor.entries).map(|piece| piece.estimate).sum();
        anchor.tokens.saturating_add(self.scaled(since))
    }

    /// Whether more than a fiftieth of the total is Tine's own estimate, and not the provider's count.
    pub fn is_estimated(&self) -> bool {
        self.state.anchor.is_none_or(|anchor| self.total() - anchor.tokens > anchor.tokens / 50)
    }

    /// Each piece's share of `total`. The shares sum to it exactly.
    pub fn shares(&self, total: u64) -> Vec<u64> {
        let whole = u128::from(self.estimate().max(1));
        let (mut passed, mut given) = (0, 0);
        let share = |piece: &Piece<'_>| {
            passed += u128::from(piece.estimate);
            let due = (passed * u128::from(total) / whole) as u64;
            due - std::mem::replace(&mut given, due)
        };
        self.pieces.iter().map(share).collect()
    }

    /// The size of the instructions and tools. A note that a later one supersedes does not count.
    pub fn fixed(&self) -> u64 {
        let mut seen = std::collections::HashSet::new();
        let current = |piece: &&Piece<'_>| match piece.source {
            Source::Note(note) => seen.insert((note.topic, note.label.clone())),
            _ => true,
        };
        self.scaled(self.pieces.iter().rev().filter(|piece| piece.is_fixed()).filter(current).map(|p| p.estimate).sum())
    }
}
