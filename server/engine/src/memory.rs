//! What the model is told of memory files: at the start of a turn, and when it touches a file.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use tine_config::{Config, Loaded, MemoryFile, memory};
use tine_session::{Result, Session};
use tine_store::State;
use tine_store::record::{Note, NoteKind, Origin, Topic};
use tine_tools::{Policy, Workspace};

use crate::Turn;

use crate::tools::{Done, ToolCall, workspace};
use crate::turn::setup::warn_once;
use crate::turn_hooks::{Briefing, TurnHook};

const ROOT: &str = "The user's instructions in";
const NESTED: &str = "The user's instructions for this part of the project, in";
const NOTES: &str = "Notes from earlier sessions, in";
const WITHDRAWN: &str = "This file no longer applies, so disregard what it said:";

/// The root memory files, read afresh.
fn root_notes(session: &Session, warnings: &mut Vec<String>) -> Result<Vec<Note>> {
    let (config, tools, state) = (session.config()?, workspace::of_session(session)?, session.state());
    let (mut notes, skipped) = notes(&config, &tools, memory::root(&config), NoteKind::RootMemory);
    warnings.extend(skipped);
    warnings.extend(config.rules.iter().filter_map(|rule| {
        let fault = tine_tools::rule_warning(rule, &config)?;
        Some(format!("Check the {} rules in {}. {fault}", rule.effect.name(), rule.source))
    }));
    notes.extend(withdrawn(&state, &notes));
    if memory::auto_enabled(&config) && state.facts.origin != Origin::Subagent {
        let index = memory::auto_dir(&config).join("MEMORY.md");
        let text = format!(
            "Add a line to {} when asked to remember, or corrected in a way that lasts. Longer notes go beside it.",
            index.display()
        );
        notes.push(Note::new(Topic::Memory, "How to keep notes", text));
    }

    Ok(notes)
}

fn notes(config: &Config, tools: &Workspace, loaded: Loaded<MemoryFile>, kind: NoteKind) -> (Vec<Note>, Vec<String>) {
    let Loaded { items, mut warnings } = loaded;
    let own = memory::auto_dirs(config);
    let mut notes = Vec::new();
    for file in items {
        let path = file.path.display().to_string();
        if tools.policy.denies_read(&file.path) {
            warnings.push(format!("Skipped {path}: a deny rule hides it."));
            continue;
        }
        if file.untrusted_secret.is_some_and(|secret| tools.policy.keeps_secret(&secret)) {
            warnings.push(format!("Skipped {path}: it may hold secrets. Run `tine trust` to let it be imported."));
            continue;
        }
        let opening = if own.iter().any(|dir| file.path.starts_with(dir)) {
            NOTES
        } else if kind == NoteKind::NestedMemory {
            NESTED
        } else {
            ROOT
        };
        notes.push(
            Note::new(Topic::Memory, &path, format!("{opening} {path}:\n{}", tools.environment.mask(&file.text)))
                .of_kind(kind.clone()),
        );
    }
    (notes, warnings)
}

/// A note for each file that the model was given and that has since been removed, emptied or excluded.
fn withdrawn(state: &State, present: &[Note]) -> Vec<Note> {
    let told: BTreeMap<_, _> =
        state.notes().filter(|note| note.topic == Topic::Memory).map(|note| (&note.label, &note.kind)).collect();
    let is_gone = |path: &str, kind: &Option<NoteKind>| match kind {
        Some(NoteKind::NestedMemory) => !Path::new(path).exists(),
        Some(NoteKind::RootMemory) => present.iter().all(|note| note.label != path),
        _ => false,
    };
    let gone = told.into_iter().filter(|(path, kind)| is_gone(path, kind));
    gone.map(|(path, _)| Note::new(Topic::Memory, path, format!("{WITHDRAWN} {path}"))).collect()
}

/// The memory files and rules that apply to `path` besides the root ones, and warnings about skipped files.
pub(crate) fn nested(config: &Config, tools: &Workspace, path: &Path) -> (Vec<Note>, Vec<String>) {
    notes(config, tools, memory::nested(config, path), NoteKind::NestedMemory)
}

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    /// Lets tools into the folders of auto memory.
    fn adapt_policy(&self, session: &Session, policy: Policy) -> Result<Policy> {
        let config = session.config()?;
        if !memory::auto_enabled(&config) {
            return Ok(policy);
        }
        Ok(policy.with_readable(memory::auto_dirs(&config)).with_writable([memory::auto_dir(&config)]))
    }

    fn brief(&self, session: &Session, briefing: &mut Briefing) -> Result<()> {
        briefing.notes.extend(root_notes(session, &mut briefing.warnings)?);
        Ok(())
    }

    /// Adds the memory files and rules that apply to a file which was read or written.
    async fn after_call(&self, turn: &Arc<Turn>, _: &ToolCall, done: &mut Done) -> Result<()> {
        let Some(path) = &done.output.touched else { return Ok(()) };
        let (notes, warnings) = nested(&*turn.config()?, &turn.workspace()?, path);
        done.instructions.extend(notes);
        warn_once(turn.root(), warnings).await
    }
}
