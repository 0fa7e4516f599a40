//! `/edit`: reword an earlier prompt, in a branch.

use tine_engine::checkpoints::timeline::Point;
use tine_engine::prompt;
use tine_operations::branches;
use tine_protocol::{BranchParams, Field, ItemId, Outcome};
use tine_session::{Error, Result};
use tine_store::record::{Note, Prompt, Topic};

use super::opening::{branch_name, branched_notice, open, start_turn};
use crate::{Command, Invocation};

pub struct Edit {
    /// The prompt's number or id. By default it is the last one.
    at: Option<ItemId>,
    /// If this is empty, the user is asked for it.
    text: String,
}

impl Edit {
    pub fn item(prompt: ItemId) -> Self {
        Self { at: Some(prompt), text: String::new() }
    }
}

impl Command for Edit {
    const NAME: &str = "edit";
    const USAGE: &str = "N [TEXT]";
    const ABOUT: &str = "Reword an earlier prompt, in a branch";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        let (at, text) = arguments.split_once(char::is_whitespace).unwrap_or((arguments, ""));
        let at = if at.is_empty() { None } else { Some(at.into()) };
        Ok(Self { at, text: text.trim().to_owned() })
    }

    fn arguments(&self) -> String {
        let Some(at) = &self.at else { return String::new() };
        format!("{at} {}", self.text).trim_end().to_owned()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        let at = self.at.unwrap_or_else(|| ItemId(session.state().carried.prompts.to_string()));
        let old = Point::parse(session, &at.0)?.prompt.ok_or_else(|| Error::usage("Only a prompt can be edited."))?;
        let text = call.input.clone().unwrap_or(self.text);
        if text.trim().is_empty() {
            return Ok(Self::item(at).ask(Field::lines(format!("Edit prompt {}", old.number), old.text)));
        }
        // The prompt is checked first, so that a refused one leaves no empty branch.
        let mut reworded = call.block_on(prompt::prepare(session, text, Vec::new()))?;
        keep_attachments(&mut reworded, old.attached);
        let name = branch_name(&reworded.text);
        let branched = branches::branch(session, &BranchParams { at: Some(at), name, ..BranchParams::default() })?;
        let told = call.block_on(start_turn(&branched.session, reworded, branched_notice(&branched)))?;
        open(&call.feed, &branched, told)
    }
}

/// Adds what the old prompt had attached, but for its skill and what the new one has just read again.
fn keep_attachments(reworded: &mut Prompt, mut old: Vec<Note>) {
    old.retain(|note| note.topic != Topic::Skill && reworded.attached.iter().all(|fresh| fresh.label != note.label));
    reworded.attached.extend(old);
}
