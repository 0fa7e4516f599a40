//! `/edit-here`: have some lines changed in a branch, and review the result in the file.

use tine_engine::{Ending, Report};
use tine_operations::review::{changed_files, inline_edit};
use tine_operations::rewind::report::label;
use tine_protocol::{Field, Outcome, SessionId, Status};
use tine_session::{Error, Result, Session, text};

use super::place::{Place, join_place, split_place};
use crate::sessions::Resume;
use crate::{Command, Invocation};

pub(super) struct EditHere {
    place: String,
    request: String,
}

impl Command for EditHere {
    const NAME: &str = "edit-here";
    const USAGE: &str = "FILE:FIRST-LAST [TEXT]";
    const ABOUT: &str = "Have these lines changed, in a branch that leaves this conversation alone";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        let (place, request) = split_place(arguments);
        Ok(Self { place, request })
    }

    fn arguments(&self) -> String {
        join_place(&self.place, &self.request)
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        let place = Place::parse(session, &self.place);
        let (path, (first, last)) = place.selection(session, Self::NAME)?;
        let name = label(&session.folder(), &path);
        if !tine_engine::checkpoints::settings::roots(session)?.iter().any(|root| path.starts_with(root)) {
            return Err(Error::usage(format!(
                "{name} is outside {}, where this session works. Switch to a session of that file's folder.",
                session.folder().display()
            )));
        }
        let Some(request) = call.text(&self.request) else {
            let lines = if first == last { first.to_string() } else { format!("{first}-{last}") };
            let field = Field::line(format!("What should change in {name}:{lines}?"), "");
            return Ok(if call.input.is_some() { Outcome::default() } else { self.ask(field) });
        };
        let branch = inline_edit::start(session, &path, first, last, request)?.session;
        call.block_on(async {
            branch.until(|view| view.status() != Status::Running).await;
            Ok(())
        })?;
        conclude(call, session, &branch, path != place.path)
    }
}

/// The branch stays out of sight, unless it asks something or has made no change.
fn conclude(call: &Invocation, session: &Session, branch: &Session, is_in_copy: bool) -> Result<Outcome> {
    if branch.view().status() == Status::Waiting {
        let back = Resume::session(session.id()).action("open", "Back to the parent");
        let told = Outcome::say("This edit needs your answer.");
        let open = Some(call.feed.follow(branch, None)?);
        return Ok(Outcome { open, beside: Some(true), actions: Some(vec![back]), ..told });
    }
    let report = Report::last(branch);
    let has_changes = !changed_files(branch, |_| true)?.is_empty();
    inline_edit::forget_finished(session)?;
    let said = match report.ending {
        Ending::Failed(why) => return Err(Error::failed(why)),
        Ending::Cancelled => return Ok(super::shown_in_files(call, "The edit was stopped.")),
        _ if has_changes && is_in_copy => "The edit is in the worktree's copy. /next-change goes there.".to_owned(),
        _ if has_changes => return Ok(super::shown_in_files(call, &report.answer)),
        _ => format!("The edit left nothing to review. Its branch said:\n\n{}", report.answer),
    };
    Ok(Outcome {
        actions: Some(vec![Resume::session(branch.id()).action("open", "Open the branch")]),
        ..Outcome::say(said)
    })
}

/// Stops one inline edit, or all that run.
pub(super) struct StopEdit(pub Option<SessionId>);

impl Command for StopEdit {
    const NAME: &str = "stop-edit";
    const ABOUT: &str = "Stop what /edit-here started";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self((!arguments.is_empty()).then(|| arguments.into())))
    }

    fn arguments(&self) -> String {
        self.0.as_ref().map(SessionId::to_string).unwrap_or_default()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let mut running = inline_edit::running(call.session()?);
        running.retain(|(edit, _)| self.0.as_ref().is_none_or(|id| *id == edit.branch));
        for (_, branch) in &running {
            call.block_on(branch.cancel())?;
        }
        Ok(super::shown_in_files(call, &format!("Stopped {}.", text::count(running.len(), "edit"))))
    }
}
