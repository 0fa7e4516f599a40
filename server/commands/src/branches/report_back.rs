//! `/report-back`: add a branch's findings to its parent.

use tine_operations::branches::compare::side;
use tine_operations::branches::report_back;
use tine_protocol::{Field, Outcome};
use tine_session::{Result, Session, text};

use crate::rewind::describe_files;
use crate::sessions::Resume;
use crate::{Command, Invocation};

/// The most of an answer that the draft of a report takes.
const REPORT_LENGTH: usize = 1_500;

pub enum ReportBack {
    /// Shows a draft for the user to change.
    Ask,
    /// Sends the draft as it is.
    SendDraft,
    Send(String),
}

impl Command for ReportBack {
    const NAME: &str = "report-back";
    const USAGE: &str = "[TEXT]";
    const ABOUT: &str = "Add this branch's findings to its parent";

    fn parse(arguments: &str) -> Result<Self> {
        Ok(match arguments {
            "" => Self::Ask,
            "--yes" => Self::SendDraft,
            findings => Self::Send(findings.to_owned()),
        })
    }

    fn arguments(&self) -> String {
        match self {
            Self::Ask => String::new(),
            Self::SendDraft => "--yes".to_owned(),
            Self::Send(findings) => findings.clone(),
        }
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        let parent = report_back::parent(session)?;
        let findings = match (&call.input, self) {
            (Some(answer), _) => answer.trim().to_owned(),
            (None, Self::Send(findings)) => findings,
            (None, Self::SendDraft) => draft(session, &parent)?,
            (None, Self::Ask) => {
                return Ok(Self::Ask.ask(Field::document("Note for the parent", draft(session, &parent)?)));
            }
        };
        report_back::send(session, &parent, &findings)?;
        let open = Resume::session(parent.id()).action("open", "Open the parent");
        let said = format!("Added the note to {}.", text::code(parent.state().label()));
        Ok(Outcome { actions: Some(vec![open]), ..Outcome::say(said) })
    }
}

/// The start of the branch's last answer, and the files that it changed.
fn draft(branch: &Session, parent: &Session) -> Result<String> {
    let side = side(branch, parent)?;
    let answer = side.last_answer().unwrap_or_default().trim();
    let mut draft = answer[..answer.floor_char_boundary(REPORT_LENGTH)].to_owned();
    if draft.len() < answer.len() {
        draft.push('…');
    }
    if !side.files.is_empty() {
        let place = if branch.folder() == parent.folder() { "" } else { " in its own worktree" };
        draft += &format!("\n\nChanged{place}: {}", describe_files(&side.files));
    }
    Ok(draft.trim().to_owned())
}
