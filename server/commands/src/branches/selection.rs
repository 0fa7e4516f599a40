//! What the code actions do with lines that the user selected. All of it blocks.

use std::path::PathBuf;

use tine_engine::prompt::{self, attach};
use tine_operations::branches::{self, Branched};
use tine_operations::rewind::report::label;
use tine_operations::sessions::resume_command;
use tine_protocol::{Attachment, BranchParams, Menu, Mode, Outcome, SessionId};
use tine_session::{Result, Session, text};
use tine_store::record::Prompt;
use tokio::runtime::Handle;

use super::opening::{branch_name, branched_notice, open, start_turn};
use crate::command::parse_flags;
use crate::rewind::choices::flag;
use crate::{Caller, Command, Feed, Invocation};

const EXPLAIN: &str = "Explain the attached code, and any diagnostics on it.";
const FIX: &str = "Fix the problem in the attached code.";

#[derive(Clone, clap::Args)]
pub struct Selection {
    #[arg(long)]
    pub path: PathBuf,
    /// From 1.
    #[arg(long)]
    pub start: u32,
    #[arg(long)]
    pub end: u32,
    /// One line each.
    #[arg(long = "diagnostic")]
    pub diagnostics: Vec<String>,
    #[arg(long)]
    pub question: Option<String>,
}

impl Selection {
    pub fn attachments(&self) -> Vec<Attachment> {
        let mut all =
            vec![Attachment::File { path: self.path.clone(), start_line: Some(self.start), end_line: Some(self.end) }];
        if !self.diagnostics.is_empty() {
            all.push(Attachment::Text { label: "Diagnostics".to_owned(), text: self.diagnostics.join("\n") });
        }
        all
    }

    fn question(&self, otherwise: &str) -> String {
        self.question.clone().filter(|question| !question.trim().is_empty()).unwrap_or_else(|| otherwise.to_owned())
    }

    /// The branch is called after the question or, with none, after what is to be done where: `Fix view.js:12`.
    fn branch_params(&self, verb: &str, worktree: bool) -> BranchParams {
        let file = self.path.file_name().unwrap_or_default().to_string_lossy();
        let name = branch_name(&self.question(&format!("{verb} {file}:{}", self.start)));
        BranchParams { name, worktree: Some(worktree), ..BranchParams::default() }
    }
}

/// Asks in a read-only branch, which leaves a running turn of `session` alone.
pub fn ask(caller: &Caller, session: &Session, selection: &Selection) -> Result<Outcome> {
    let parent = branches::selection_parent(session);
    let question = prepare(&parent, selection, EXPLAIN)?;
    let branched = branches::branch_for_selection(&parent, &selection.branch_params("Explain", false))?;
    branched.session.set_mode(Mode::Plan).wait()?;
    let told = format!("{} It is read-only until you change its mode.", branched_notice(&branched));
    start_beside(&caller.feed, &branched, question, told)
}

/// Offers a worktree where there can be one.
pub fn offer_fix(caller: &Caller, session: &Session, selection: &Selection) -> Result<Outcome> {
    let session = &branches::selection_parent(session);
    if session.config()?.repo.is_none() {
        return fix(&caller.feed, session, selection.clone(), false);
    }
    let command = |worktree| FixInBranch { of: session.id().clone(), worktree, selection: selection.clone() };
    let rows = vec![
        command(true).row("In a worktree").described("your files change only when you /apply"),
        command(false).row("In this folder").described("edits go straight to your files"),
    ];
    Ok(Menu { title: format!("Fix {} in a branch", label(&session.folder(), &selection.path)), rows }.into())
}

/// For a client with no input box: the lines go straight into the conversation, and are sent with its next prompt.
pub fn add(_caller: &Caller, session: &Session, selection: &Selection) -> Result<Outcome> {
    let mut prompt = Prompt::default();
    Handle::current().block_on(attach::attach(session, selection.attachments(), &mut prompt))?;
    for note in prompt.attached {
        let shown = format!("Added {} from the editor.", text::code(&note.label));
        session.tell(note.shown(shown)).wait()?;
    }
    let resume = resume_command(session.id());
    Ok(Outcome::say(format!("Added to \"{}\". Continue it with `{resume}`.", session.state().label())))
}

// The command behind each row of the menu that `offer_fix` shows.
#[derive(clap::Parser)]
pub(super) struct FixInBranch {
    #[arg(long)]
    of: SessionId,
    #[arg(long)]
    worktree: bool,
    #[command(flatten)]
    selection: Selection,
}

impl Command for FixInBranch {
    const NAME: &str = "fix-in-branch";

    fn parse(arguments: &str) -> Result<Self> {
        parse_flags(arguments)
    }

    fn arguments(&self) -> String {
        let Selection { path, start, end, diagnostics, question } = &self.selection;
        let mut arguments = format!("--of={} --start={start} --end={end}{}", self.of, flag("path", path.display()));
        arguments.extend(diagnostics.iter().map(|diagnostic| flag("diagnostic", diagnostic)));
        arguments.extend(question.iter().map(|question| flag("question", question)));
        if self.worktree {
            arguments += " --worktree";
        }
        arguments
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        fix(&call.feed, &call.client.open(&self.of)?, self.selection, self.worktree)
    }
}

fn fix(feed: &Feed, session: &Session, selection: Selection, worktree: bool) -> Result<Outcome> {
    let branched = branches::branch_for_selection(session, &selection.branch_params("Fix", worktree))?;
    let request = prepare(&branched.session, &selection, FIX)?;
    start_beside(feed, &branched, request, branched_notice(&branched))
}

fn prepare(session: &Session, selection: &Selection, usual_question: &str) -> Result<Prompt> {
    Handle::current().block_on(prompt::prepare(session, selection.question(usual_question), selection.attachments()))
}

/// Runs the branch's first prompt, and opens it next to the conversation that is showing.
fn start_beside(feed: &Feed, branched: &Branched, first: Prompt, told: String) -> Result<Outcome> {
    let told = Handle::current().block_on(start_turn(&branched.session, first, told))?;
    Ok(Outcome { beside: Some(true), ..open(feed, branched, told)? })
}
