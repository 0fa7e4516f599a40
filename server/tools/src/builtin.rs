//! A call to a built-in tool, with its arguments checked.

use std::path::PathBuf;

use serde_json::{Map, Value};
use tine_protocol::FileDiff;
use tokio_util::sync::CancellationToken;

use crate::arguments::Arguments;
use crate::files::{Change, Read};
use crate::search::{Glob, Grep};
use crate::shell::{Bash, JobCall};
use crate::{Output, Workspace};

pub(crate) const CANCELLED: &str = "Interrupted by the user.";

#[derive(Clone, Debug)]
pub struct Builtin(Tool);

#[derive(Clone, Debug)]
enum Tool {
    Read(Read),
    Change(Change),
    Bash(Bash),
    Grep(Grep),
    Glob(Glob),
    Job(JobCall),
}

/// What a call may do to the workspace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing: it can run beside other reads, and needs no checkpoint.
    Read,
    /// It writes this real path.
    Edit(PathBuf),
    /// Anything.
    Command,
}

impl Builtin {
    /// `None` for another tool's name. An error is worded for the model.
    pub fn parse(name: &str, input: &Map<String, Value>) -> Option<Result<Self, String>> {
        let arguments = Arguments(input);
        let tool = match name {
            "Read" => Read::parse(arguments).map(Tool::Read),
            "Write" => Change::parse_write(arguments).map(Tool::Change),
            "Edit" => Change::parse_edit(arguments).map(Tool::Change),
            "Bash" => Bash::parse(arguments).map(Tool::Bash),
            "Grep" => Grep::parse(arguments).map(Tool::Grep),
            "Glob" => Glob::parse(arguments).map(Tool::Glob),
            "TaskOutput" => JobCall::parse_output(arguments, true).map(Tool::Job),
            "BashOutput" => JobCall::parse_output(arguments, false).map(Tool::Job),
            "TaskStop" | "KillShell" => JobCall::parse_stop(arguments).map(Tool::Job),
            _ => return None,
        };
        Some(tool.map(Self))
    }

    pub fn effect(&self, workspace: &Workspace) -> Effect {
        match &self.0 {
            Tool::Change(change) => Effect::Edit(workspace.resolve(&change.file)),
            // An approved command gets the user's aliases, which can do anything.
            Tool::Bash(bash) if workspace.is_approved || !bash.is_read_only(workspace) => Effect::Command,
            // What a job writes while it is waited for belongs in the checkpoints.
            Tool::Job(_) => Effect::Command,
            _ => Effect::Read,
        }
    }

    /// The change that the user is asked to approve. An edit that cannot apply fails here.
    pub fn preview(&self, workspace: &Workspace) -> Result<Option<FileDiff>, String> {
        let Tool::Change(change) = &self.0 else { return Ok(None) };
        change.preview(workspace).map(Some).map_err(|error| workspace.environment.mask(&error).into_owned())
    }

    /// `live` gets each new piece of a command's output as it comes.
    pub async fn run(
        &self,
        workspace: &Workspace,
        cancel: &CancellationToken,
        live: &(dyn Fn(&str) + Send + Sync),
    ) -> Output {
        let result = match self.0.clone() {
            _ if cancel.is_cancelled() => Err(CANCELLED.to_owned()),
            Tool::Read(read) => blocking(workspace, cancel, move |workspace, _| read.run(workspace)).await,
            Tool::Grep(grep) => blocking(workspace, cancel, move |workspace, cancel| grep.run(workspace, cancel)).await,
            Tool::Glob(glob) => blocking(workspace, cancel, move |workspace, cancel| glob.run(workspace, cancel)).await,
            Tool::Change(change) => change.run(workspace).await,
            Tool::Bash(bash) => bash.run(workspace, cancel, live).await,
            Tool::Job(call) => call.run(workspace, cancel).await,
        };
        let mut output = result.unwrap_or_else(Output::error);
        output.text = workspace.environment.mask(&output.text).into_owned();
        output
    }
}

async fn blocking(
    workspace: &Workspace,
    cancel: &CancellationToken,
    work: impl FnOnce(&Workspace, &CancellationToken) -> Result<Output, String> + Send + 'static,
) -> Result<Output, String> {
    let (workspace, token) = (workspace.clone(), cancel.clone());
    let task = tokio::task::spawn_blocking(move || work(&workspace, &token));
    let joined = cancel.run_until_cancelled(task).await.ok_or(CANCELLED)?;
    joined.map_err(|error| format!("The tool failed: {error}"))?
}
