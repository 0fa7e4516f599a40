//! `/pr`: link a session to a pull request.

use tine_engine::pull_requests::PullRequest;
use tine_protocol::{Field, Outcome};
use tine_session::{Result, text};
use tine_store::record::Fact;

use crate::{Command, Invocation};

pub(super) struct LinkPullRequest {
    /// Its number or URL.
    typed: String,
}

impl Command for LinkPullRequest {
    const NAME: &str = "pr";
    const USAGE: &str = "[NUMBER|URL]";
    const ABOUT: &str = "Link this session to a pull request";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self { typed: arguments.to_owned() })
    }

    fn arguments(&self) -> String {
        self.typed.clone()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        if let Some(typed) = call.text(&self.typed) {
            let link = PullRequest::parse(typed)?.to_string();
            let resume = text::code(format!("tine --from-pr {link}"));
            session.set(Fact::PullRequest(link)).wait()?;
            return Ok(Outcome::say(format!("Linked. {resume} resumes this session.")));
        }
        let linked: Vec<_> = session.state().facts.pull_requests.iter().map(text::code).collect();
        if linked.is_empty() {
            return Ok(self.ask(Field::line("The pull request's number or URL", "")));
        }
        Ok(Outcome::say(format!("Linked to {}. `/pr NUMBER` links another.", linked.join(", "))))
    }
}
