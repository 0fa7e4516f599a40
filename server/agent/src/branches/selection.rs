//! What the code actions do with lines that the user selected.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tine_protocol::{Attachment, BranchParams, Menu, MenuRow, Mode, Outcome};
use tine_store::record::Prompt;

use crate::commands::Invocation;
use crate::rewind::report::label;
use crate::rewind::review::flag;
use crate::{Result, Session, blocking, text};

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

    fn branch_params(&self, verb: &str, worktree: bool) -> BranchParams {
        let file = self.path.file_name().unwrap_or_default().to_string_lossy();
        let name = Some(super::distinct_name(&format!("{verb} {file}")));
        BranchParams { name, worktree: Some(worktree), ..BranchParams::default() }
    }
}

/// Asks in a read-only branch, which leaves a running turn of `session` alone.
pub async fn ask(session: &Arc<Session>, selection: &Selection) -> Result<Outcome> {
    let prompt = session.prepare(selection.question(EXPLAIN), selection.attachments()).await?;
    let (parent, params) = (session.clone(), selection.branch_params("ask", false));
    let (branch, told) = blocking(move || super::branch(&parent, &params)).await?;
    branch.set_mode(Mode::Plan)?;
    let told = format!("{told} It is read-only until you change its mode.");
    Ok(Outcome { beside: Some(true), ..super::start(session, &branch, prompt, told).await? })
}

/// Offers a worktree where there can be one.
pub async fn offer_fix(session: &Arc<Session>, selection: &Selection) -> Result<Outcome> {
    if session.config()?.repo.is_none() {
        return fix(session, selection.clone(), false).await;
    }
    let Selection { path, start, end, diagnostics, question } = selection;
    let mut command =
        format!("/fix-in-branch --of={} --start={start} --end={end}{}", session.id, flag("path", path.display()));
    command.extend(diagnostics.iter().map(|diagnostic| flag("diagnostic", diagnostic)));
    command.extend(question.iter().map(|question| flag("question", question)));
    let rows = vec![
        MenuRow::new("In a worktree", format!("{command} --worktree"))
            .described("your files change only when you /apply"),
        MenuRow::new("In this folder", command).described("edits go straight to your files"),
    ];
    Ok(Menu { title: format!("Fix {} in a branch", label(&session.folder(), path)), rows }.into())
}

#[derive(clap::Parser)]
struct Arguments {
    #[arg(long)]
    of: String,
    #[arg(long)]
    worktree: bool,
    #[command(flatten)]
    selection: Selection,
}

pub(super) async fn fix_command(call: Invocation) -> Result<Outcome> {
    let Arguments { of, worktree, selection } = call.parse()?;
    fix(&call.agent.open(&of.as_str().into())?, selection, worktree).await
}

async fn fix(session: &Arc<Session>, mut selection: Selection, worktree: bool) -> Result<Outcome> {
    let (parent, params) = (session.clone(), selection.branch_params("fix", worktree));
    let (branch, told) = blocking(move || super::branch(&parent, &params)).await?;
    let copy = |inside: &Path| Some(branch.folder().join(inside)).filter(|copy| copy.exists());
    if let Some(copy) = selection.path.strip_prefix(session.folder()).ok().and_then(copy) {
        selection.path = copy;
    }
    let prompt = branch.prepare(selection.question(FIX), selection.attachments()).await?;
    Ok(Outcome { beside: Some(true), ..super::start(session, &branch, prompt, told).await? })
}

/// For a client with no input box: the lines go straight into the conversation, and are sent with its next prompt.
pub async fn add(session: &Arc<Session>, selection: &Selection) -> Result<Outcome> {
    let mut prompt = Prompt::default();
    crate::memory::attach(session, selection.attachments(), &mut prompt).await?;
    for note in prompt.attached {
        let shown = format!("Added {} from the editor.", text::code(&note.label));
        session.tell(note.shown(shown))?;
    }
    let resume = crate::sessions::resume_command(&session.id);
    Ok(Outcome::say(format!("Added to \"{}\". Continue it with `{resume}`.", session.state().label())))
}
