//! `/skills`: the user's skills and custom commands.

use tine_config::Skill;
use tine_protocol::Outcome;
use tine_session::{Result, text};

use super::skipped;
use crate::{Command, Invocation};

pub(super) struct Skills;

impl Command for Skills {
    const NAME: &str = "skills";
    const ABOUT: &str = "List your skills and custom commands";

    fn parse(_: &str) -> Result<Self> {
        Ok(Self)
    }

    fn arguments(&self) -> String {
        String::new()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let loaded = tine_config::skills::load(&*call.fresh_config()?);
        let list = if loaded.items.is_empty() {
            "There are no skills. Add one as `.claude/skills/NAME/SKILL.md`, here or in your home folder.".to_owned()
        } else {
            text::block("text", &loaded.items.iter().map(describe).collect::<String>())
        };
        let mut paragraphs = vec![list];
        paragraphs.extend(skipped(&loaded.warnings));
        Ok(Outcome::say(paragraphs.join("\n\n")))
    }
}

fn describe(skill: &Skill) -> String {
    let name = format!("/{} {}", skill.name, skill.argument_hint.as_deref().unwrap_or_default());
    let who = match (skill.user_invocable, skill.model_invocable) {
        (true, true) => "",
        (true, false) => " (only when you type it)",
        (false, true) => " (only for the model)",
        (false, false) => " (turned off)",
    };
    format!("{}{who}\n  {}\n  {}\n", name.trim(), text::line(&skill.description, 160), skill.path.display())
}
