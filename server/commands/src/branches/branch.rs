//! `/branch`: continue a conversation along a second path.

use tine_operations::branches;
use tine_operations::branches::worktree::{Packages, Source};
use tine_protocol::{BranchParams, ItemId, Outcome, SessionId};
use tine_session::Result;

use super::opening::{branched_notice, open};
use super::packages;
use crate::command::{Flags, parse_flags};
use crate::{Command, Invocation};

#[derive(Clone, Default, clap::Parser)]
pub struct Branch {
    /// Give it a git worktree of its own
    #[arg(long, short)]
    worktree: bool,
    /// Copy installed packages to it, however large
    #[arg(long, requires = "worktree")]
    packages: bool,
    /// Copy none
    #[arg(long, requires = "worktree", conflicts_with = "packages")]
    no_packages: bool,
    /// Start just before this prompt, or just after this item
    #[arg(long)]
    at: Option<ItemId>,
    /// Branch another session of the family.
    #[arg(long, hide = true)]
    of: Option<SessionId>,
    name: Vec<String>,
}

impl Branch {
    pub fn at(item: ItemId) -> Self {
        Self { at: Some(item), ..Self::default() }
    }

    /// The same, from a session other than the present one.
    pub(super) fn of(self, session: SessionId) -> Self {
        Self { of: Some(session), ..self }
    }

    fn packages(&self) -> Packages {
        match (self.packages, self.no_packages) {
            (true, _) => Packages::Copy,
            (_, true) => Packages::Leave,
            _ => Packages::IfSmall,
        }
    }

    fn with_packages(&self, packages: Packages) -> Self {
        Self { packages: packages == Packages::Copy, no_packages: packages == Packages::Leave, ..self.clone() }
    }
}

impl Command for Branch {
    const NAME: &str = "branch";
    const USAGE: &str = "[--worktree] [--at N] [NAME]";
    const ABOUT: &str = "Continue along a second path";

    fn parse(arguments: &str) -> Result<Self> {
        parse_flags(arguments)
    }

    fn arguments(&self) -> String {
        let flags = Flags::default().switch("worktree", self.worktree).option("of", &self.of).option("at", &self.at);
        self.name.iter().fold(packages::flags(flags, self.packages()), |flags, word| flags.word(Some(word))).finish()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let parent = match &self.of {
            Some(id) => call.client.open(id)?,
            None => call.session()?.clone(),
        };
        let source = if self.worktree { Some(Source::of(&parent)?) } else { None };
        if self.packages() == Packages::IfSmall
            && let Some(bytes) = source.as_ref().and_then(|source| source.excess(1))
        {
            return packages::ask(call, bytes, |packages| self.with_packages(packages));
        }
        let source = source.map(|source| source.with_packages(self.packages()));
        let params = BranchParams {
            session_id: parent.id().clone(),
            at: self.at,
            name: Some(self.name.join(" ")),
            worktree: Some(self.worktree),
        };
        let branched = branches::branch_from(&parent, &params, source)?;
        let outcome = open(&call.feed, &branched, branched_notice(&branched))?;
        Ok(Outcome { input: branched.before_prompt.map(|prompt| prompt.text), ..outcome })
    }
}
