//! `/review`: have the model look for faults in a change.

use tine_protocol::Outcome;
use tine_session::Result;

use crate::{Command, Invocation};

const REVIEW: &str = "Review the change that the user names. With none named, take the uncommitted changes, new files \
included, or if there are none, this branch against the one that it left. A number or a URL is a pull request: read it \
with `gh pr diff`.
Read the code around each change and its callers. Look for wrong results, lost data, security holes, races, broken \
callers and missing tests. Check each suspicion against the code, and drop what you cannot support.
List the findings, worst first, each with `path:line`, the input that sets it off, and a fix. Leave out matters of \
taste. If you find nothing, say so. Change no files.";

pub(super) struct Review {
    target: String,
}

impl Command for Review {
    const NAME: &str = "review";
    const USAGE: &str = "[WHAT]";
    const ABOUT: &str = "Look for faults in the uncommitted changes, a branch or a pull request";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self { target: arguments.to_owned() })
    }

    fn arguments(&self) -> String {
        self.target.clone()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let target = call.text(&self.target).unwrap_or("the current changes.");
        super::run_built_in_skill(call, REVIEW, &format!("Review {target}"))
    }
}
