//! Adding a branch's findings to its parent's conversation.

use tine_session::{Error, Result, Session, text};
use tine_store::record::{Note, Topic};

/// The session that `branch` reports to.
pub fn parent(branch: &Session) -> Result<Session> {
    let Some(id) = branch.state().facts.parent.clone() else {
        return Err(Error::failed("This session is not a branch, so it has no parent to report to."));
    };
    branch.client.open(&id).map_err(|error| Error::failed(format!("Cannot reach the parent. {error}")))
}

pub fn send(branch: &Session, parent: &Session, findings: &str) -> Result<()> {
    if findings.is_empty() {
        return Err(Error::usage("The note is empty, so nothing was sent. Write what the branch found."));
    }
    let name = branch.state().label();
    let for_model = format!("The user reports from the branch \"{name}\":\n{findings}");
    let shown = format!("**Report from the branch {}**\n\n{findings}", text::code(&name));
    parent.tell(Note::new(Topic::Event, format!("Report from {name}"), for_model).shown(shown)).wait()?;
    parent.sync().wait()
}
