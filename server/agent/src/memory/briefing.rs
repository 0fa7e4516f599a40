//! What the model is told of memory files and skills: at the start of a turn, and when it touches a file.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use tine_config::{Config, Loaded, MemoryFile, memory};
use tine_store::State;
use tine_store::record::{Note, Origin, Topic};
use tine_tools::{Policy, Workspace};

use super::skills;
use crate::{Result, Session, Turn};

const ROOT: &str = "The user's instructions in";
const NESTED: &str = "The user's instructions for this part of the project, in";
const NOTES: &str = "Notes from earlier sessions, in";
const WITHDRAWN: &str = "This file no longer applies, so disregard what it said:";

/// Root memory files and the list of skills, read afresh.
pub(crate) fn briefing(session: &Arc<Session>, warnings: &mut Vec<String>) -> Result<Vec<Note>> {
    let (config, tools, state) = (session.config()?, session.tools()?, session.state());
    let (mut notes, skipped) = notes(&config, &tools, memory::root(&config), ROOT);
    warnings.extend(skipped);
    warnings.extend(config.rules.iter().filter_map(|rule| {
        let fault = tine_tools::rule_warning(rule, &config)?;
        Some(format!("Check the {} rules in {}. {fault}", rule.effect.name(), rule.source))
    }));
    notes.extend(withdrawn(&state, &notes));
    if memory::auto_enabled(&config) && state.facts.origin != Origin::Subagent {
        let index = memory::auto_dir(&config).join("MEMORY.md");
        let text = format!(
            "When asked to remember something, or corrected in a way that later sessions need, add a line to {}. \
             Put longer notes in files beside it.",
            index.display()
        );
        notes.push(Note::new(Topic::Memory, "How to keep notes", text));
    }
    notes.extend(skills::listing(session, &config, &tools, warnings));
    Ok(notes)
}

fn notes(config: &Config, tools: &Workspace, loaded: Loaded<MemoryFile>, opening: &str) -> (Vec<Note>, Vec<String>) {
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
        let opening = if own.iter().any(|dir| file.path.starts_with(dir)) { NOTES } else { opening };
        notes.push(Note::new(
            Topic::Memory,
            &path,
            format!("{opening} {path}:\n{}", tools.environment.mask(&file.text)),
        ));
    }
    (notes, warnings)
}

/// A note for each file that the model was given and that has since been removed, emptied or excluded.
fn withdrawn(state: &State, present: &[Note]) -> Vec<Note> {
    let told: BTreeMap<_, _> =
        state.notes().filter(|note| note.topic == Topic::Memory).map(|note| (&note.label, &note.text)).collect();
    let gone = told.into_iter().filter(|(path, text)| match text.starts_with(NESTED) {
        true => !Path::new(path).exists(),
        false => (text.starts_with(ROOT) || text.starts_with(NOTES)) && present.iter().all(|note| note.label != **path),
    });
    gone.map(|(path, _)| Note::new(Topic::Memory, path, format!("{WITHDRAWN} {path}"))).collect()
}

/// The memory files and rules that apply to `path` besides the root ones, and warnings about skipped files.
pub(super) fn nested(config: &Config, tools: &Workspace, path: &Path) -> (Vec<Note>, Vec<String>) {
    notes(config, tools, memory::nested(config, path), NESTED)
}

/// Loads the memory files and rules that apply to a file which was read or written.
pub(crate) fn on_touch(turn: &Arc<Turn>, path: &Path) -> Result<()> {
    let (notes, warnings) = nested(&*turn.config()?, &turn.tools()?, path);
    if !warnings.is_empty() {
        turn.root().warn_once(warnings)?;
    }
    if notes.is_empty() { Ok(()) } else { turn.session.brief(notes) }
}

/// Lets tools into the folders of skills and auto memory.
pub(crate) fn open_folders(policy: Policy, config: &Config) -> Policy {
    let skills = tine_config::skills::load(config).items;
    let policy = policy.with_readable(skills.iter().filter_map(|skill| skill.folder()).map(Into::into));
    if memory::auto_enabled(config) {
        policy.with_readable(memory::auto_dirs(config)).with_writable([memory::auto_dir(config)])
    } else {
        policy
    }
}
