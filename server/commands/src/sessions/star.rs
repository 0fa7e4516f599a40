//! `/star` and `/unstar`: keep a session from being pruned.

use tine_protocol::Outcome;
use tine_session::Result;
use tine_store::record::Fact;

use super::target::{Target, called};
use crate::{Command, Invocation};

pub(super) struct Star(pub Target);

impl Command for Star {
    const NAME: &str = "star";
    const ABOUT: &str = "Keep this session from being pruned";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self(Target::split(arguments).0))
    }

    fn arguments(&self) -> String {
        self.0.followed_by("")
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = self.0.open(call)?;
        session.set(Fact::Starred(true)).wait()?;
        Ok(Outcome::say(format!("Starred {}.", called(&session))))
    }
}

pub(super) struct Unstar(pub Target);

impl Command for Unstar {
    const NAME: &str = "unstar";
    const ABOUT: &str = "Take the star away";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self(Target::split(arguments).0))
    }

    fn arguments(&self) -> String {
        self.0.followed_by("")
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = self.0.open(call)?;
        session.set(Fact::Starred(false)).wait()?;
        Ok(Outcome::say(format!("Unstarred {}.", called(&session))))
    }
}
