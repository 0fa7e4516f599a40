//! `/memory`, `/skills`, `/init` and `/add-dir`.

use std::path::Path;
use std::sync::Arc;

use tine_config::Config;
use tine_protocol::{Field, Location, Menu, MenuRow, Outcome};
use tine_store::record::{Fact, Note, Record, Topic};

use crate::commands::Invocation;
use crate::{Error, Result, text};

const INIT: &str =
    "Study this project, then write CLAUDE.md at its top: the page that an agent reads before any task here.
Look at the README, the build and CI files, and any AGENTS.md, .cursor/rules or .github/copilot-instructions.md. Record:
- the exact commands that build, lint and test it, and how to run one test;
- how its main parts fit together, where that takes several files to see;
- conventions and traps that the code does not make obvious.
Write only what you found, in under 100 lines, with no general advice and no list of files. If AGENTS.md exists, start \
with the line `@AGENTS.md` and do not repeat it. If CLAUDE.md exists, keep what is true in it and make small edits.";

impl Invocation {
    /// The settings as they are on disk now: the session's, else those of the folder that the user is in.
    pub(crate) fn fresh_config(&self) -> Result<Arc<Config>> {
        match &self.session {
            Some(session) => session.configure(),
            None => self.agent.config(&self.folder).map(Arc::new),
        }
    }
}

pub(super) fn open(path: &Path) -> Outcome {
    Outcome { file: Some(Location { path: path.to_owned(), ..Location::default() }), ..Outcome::default() }
}

pub(super) fn memory(call: Invocation) -> Result<Outcome> {
    let config = call.fresh_config()?;
    let files = tine_config::memory::candidates(&config);
    let Some(name) = call.text() else {
        let row = |file: &tine_config::memory::Candidate| {
            let path = file.path.strip_prefix(&config.folder).unwrap_or(&file.path).display();
            MenuRow::new(file.label, format!("/memory {path}"))
                .described(format!("{path}{}", if file.exists { "" } else { " (new)" }))
        };
        let warnings = tine_config::memory::root(&config).warnings;
        let menu = Menu { title: "Edit a memory file".to_owned(), rows: files.iter().map(row).collect() };
        return Ok(Outcome { text: skipped(&warnings), ..menu.into() });
    };
    let path = config.home.resolve(&config.folder, name);
    let file = files.iter().find(|file| file.path == path);
    let file = file.ok_or_else(|| Error::usage(format!("{name} is not a memory file here. /memory lists them.")))?;
    if !file.exists && !call.agent.options.scripted {
        let created = path.parent().map_or(Ok(()), tine_platform::private::create_dir);
        created.and_then(|()| std::fs::File::create_new(&path)).map_err(|error| {
            Error::failed(format!("Cannot create {}: {error}. Check that you own its folder.", path.display()))
        })?;
    }
    Ok(open(&path))
}

fn skipped(warnings: &[String]) -> Option<String> {
    (!warnings.is_empty()).then(|| text::block("text", &warnings.join("\n")))
}

pub(super) fn skills(call: Invocation) -> Result<Outcome> {
    let loaded = tine_config::skills::load(&*call.fresh_config()?);
    let line = |skill: &tine_config::Skill| {
        let name = format!("/{} {}", skill.name, skill.argument_hint.as_deref().unwrap_or_default());
        let who = match (skill.user_invocable, skill.model_invocable) {
            (true, true) => "",
            (true, false) => " (only when you type it)",
            (false, true) => " (only for the model)",
            (false, false) => " (turned off)",
        };
        format!("{}{who}\n  {}\n  {}\n", name.trim(), text::line(&skill.description, 160), skill.path.display())
    };
    let list = match loaded.items.is_empty() {
        true => {
            "There are no skills. Add one as `.claude/skills/NAME/SKILL.md`, here or in your home folder.".to_owned()
        }
        false => text::block("text", &loaded.items.iter().map(line).collect::<String>()),
    };
    Ok(Outcome::say([Some(list), skipped(&loaded.warnings)].into_iter().flatten().collect::<Vec<_>>().join("\n\n")))
}

pub(super) async fn init(call: Invocation) -> Result<Outcome> {
    let session = call.session()?;
    let typed = format!("Write a CLAUDE.md for this project. {}", call.arguments);
    let mut prompt = session.prepare(typed.trim().to_owned(), Vec::new()).await?;
    prompt.attached.insert(0, Note::new(Topic::Skill, "init", INIT));
    session.submit(prompt, !call.agent.options.scripted)?;
    Ok(Outcome::default())
}

pub(super) fn add_dir(call: Invocation) -> Result<Outcome> {
    let session = call.session()?;
    let Some(name) = call.text() else { return Ok(Field::line("Folder to add", "").ask("/add-dir")) };
    let config = session.config()?;
    let written = config.home.resolve(&config.folder, name);
    // A terminal quotes a folder that is dropped on it.
    let unquoted = shlex::split(name).filter(|words| words.len() == 1 && !written.exists());
    let folder =
        crate::Agent::folder(&unquoted.map_or(written, |words| config.home.resolve(&config.folder, &words[0])))?;
    let added = session.write(|writer| {
        let dirs = &writer.state().facts.dirs;
        if [&config.folder].into_iter().chain(&config.additional_dirs).chain(dirs).any(|open| folder.starts_with(open))
        {
            return Ok(false);
        }
        let dirs = [&dirs[..], std::slice::from_ref(&folder)].concat();
        writer.append(Record::Set(Fact::Dirs(dirs)))?;
        Ok(true)
    })?;
    let folder = text::code(folder.display());
    Ok(Outcome::say(format!("This session {} works in {folder}.", if added { "now also" } else { "already" })))
}
