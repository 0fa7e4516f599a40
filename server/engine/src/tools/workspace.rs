//! The workspace that a session's tools run in, with the policy as it stands now.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use tine_config::Config;
use tine_protocol::Mode;
use tine_session::{Result, Session, lock};
use tine_store::State;
use tine_store::record::{NoteKind, Record};
use tine_tools::{Policy, Seen, Workspace};

use super::registry;
use crate::turn_hooks::HOOKS;
use crate::{Turn, subagents, worktree};

/// A session's workspace, with what its policy was made from. Making a policy compiles every rule, so it is reused.
#[derive(Default)]
struct Known(Mutex<Option<(PolicyInputs, Workspace)>>);

#[derive(Clone)]
struct PolicyInputs {
    config: Arc<Config>,
    mode: Mode,
    roots: Vec<PathBuf>,
    grants: Vec<String>,
}

impl PolicyInputs {
    fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.config, &other.config)
            && self.mode == other.mode
            && self.roots == other.roots
            && self.grants == other.grants
    }
}

/// What the skills that the model has loaded allow for the rest of a turn.
#[derive(Default)]
struct TurnRules(Mutex<Vec<String>>);

/// A subagent has a shell directory and a memory of files of its own.
#[derive(Default)]
struct SubagentWorkspace(OnceLock<Workspace>);

pub fn of_session(session: &Session) -> Result<Workspace> {
    allowing(session, &[])
}

/// The session's workspace under some more allow rules.
pub(crate) fn allowing(session: &Session, rules: &[String]) -> Result<Workspace> {
    let config = session.config()?;
    let state = session.state();
    let inputs = PolicyInputs {
        mode: subagents::mode(session),
        roots: [std::slice::from_ref(&config.folder), &config.additional_dirs, &state.facts.dirs].concat(),
        grants: [&state.facts.grants, rules].concat(),
        config,
    };
    let known = session.part::<Known>();
    let mut known = lock(&known.0);
    let mut workspace = match known.as_ref() {
        Some((old, workspace)) if old.is_same(&inputs) => workspace.clone(),
        Some((_, workspace)) if workspace.folder == inputs.config.folder => {
            let mut workspace = workspace.clone();
            workspace.policy = Arc::new(policy(session, &inputs)?);
            workspace.environment = Arc::new(worktree::environment(&inputs.config, worktree::of(&state.facts)));
            workspace
        }
        _ => {
            let output = session.host().output_folder(session.id());
            let mut workspace = Workspace::new(inputs.config.folder.clone(), output, policy(session, &inputs)?);
            workspace.environment = Arc::new(worktree::environment(&inputs.config, worktree::of(&state.facts)));
            workspace.remember_only(seen(&state));
            workspace
        }
    };
    workspace.editor = session.client.editor.clone();
    workspace.keeps_slow_commands = !session.host().launch.bare;
    *known = Some((inputs, workspace.clone()));
    Ok(workspace)
}

fn policy(session: &Session, inputs: &PolicyInputs) -> Result<Policy> {
    let mut policy = Policy::new(&inputs.config, inputs.roots.clone(), inputs.mode, &inputs.grants)
        .with_harmless(registry::harmless());
    for hook in HOOKS {
        policy = hook.adapt_policy(session, policy)?;
    }
    Ok(policy)
}

/// After a rewind: what the model read in the turns that were left no longer counts as read.
pub fn forget_abandoned_reads(session: &Session) {
    if let Some((_, workspace)) = lock(&session.part::<Known>().0).as_ref() {
        workspace.remember_only(seen(&session.state()));
    }
}

/// The versions of files that the model has whole in its context.
fn seen(state: &State) -> impl Iterator<Item = Seen> {
    let results = state.live.iter().filter_map(|entry| match &entry.record {
        Record::Result(result) if result.page.is_none_or(|page| page.is_whole_file()) => Some(result),
        _ => None,
    });
    let files = results.flat_map(|result| result.files());
    files.filter_map(|(path, stamp)| Some(Seen { path: path.clone(), stamp: stamp?.clone() }))
}

impl Turn {
    pub fn workspace(&self) -> Result<Workspace> {
        let owner = self.folder_owner();
        let mut rules = self.rules();
        if owner.id() != self.root().id() {
            // The user gives grants to the session that they see.
            rules.extend_from_slice(&self.root().state().facts.grants);
        }
        let shared = allowing(owner, &rules)?;
        if self.parent.is_none() {
            return Ok(shared);
        }
        let mut own = self.part::<SubagentWorkspace>().0.get_or_init(|| shared.child()).clone();
        own.policy = shared.policy;
        subagents::restrict(self, own)
    }

    /// Adds allow rules for the rest of this turn.
    pub(crate) fn allow(&self, rules: &[String]) {
        lock(&self.part::<TurnRules>().0).extend_from_slice(rules);
    }

    /// The allow rules that hold for this turn only.
    pub(crate) fn rules(&self) -> Vec<String> {
        let state = self.session.state();
        let of_prompt = state.live.iter().rev().find_map(|entry| match &entry.record {
            Record::Prompt(prompt) => Some(prompt.allows.clone()),
            // A turn that the model scheduled for itself does not get the rules of the prompt before it.
            Record::Note(note) if note.kind == Some(NoteKind::ScheduledPrompt) => Some(Vec::new()),
            _ => None,
        });
        let mut rules = of_prompt.unwrap_or_default();
        rules.extend_from_slice(&lock(&self.part::<TurnRules>().0));
        rules
    }
}
