//! `/compare`: the code of two branches, or of a round of attempts, as diffs.

use std::path::Path;

use tine_operations::attempts::latest_round;
use tine_operations::branches::compare::{Said, Side, side};
use tine_operations::branches::{family, report_back};
use tine_protocol::{Document, Menu, Outcome, SessionId};
use tine_session::{Error, Result, Session, text};

use super::relatives::named;
use crate::attempts::overview;
use crate::command::{Flags, parse_flags};
use crate::rewind::describe_files;
use crate::{Command, Invocation};

#[derive(Default, clap::Parser)]
pub struct Compare {
    #[arg(num_args = 0..=2)]
    branches: Vec<String>,
    /// Show what was said in each, and not the code
    #[arg(long)]
    talk: bool,
    /// Show the pairs of attempts to compare.
    #[arg(long, hide = true)]
    choose: bool,
}

impl Compare {
    pub fn of(left: &SessionId, right: &SessionId) -> Self {
        Self { branches: vec![left.to_string(), right.to_string()], ..Self::default() }
    }

    pub fn choosing() -> Self {
        Self { choose: true, ..Self::default() }
    }

    /// With no branch named: the attempts, if there are any, or else a relative, which the user picks among several.
    fn unnamed(&self, session: &Session) -> Result<Outcome> {
        let round = latest_round(session)?;
        if !round.is_empty() {
            return if self.choose || self.talk { self.pairs(&round) } else { overview(&round) };
        }
        let mut others = family::members(session)?;
        others.retain(|row| row.id != *session.id());
        match &others[..] {
            [] => Err(Error::failed("This session has no branch to compare with. /branch or /try makes one.")),
            [only] => self.with(session, &session.client.open(&only.id)?),
            _ => {
                let with = |id: &SessionId| Self { branches: vec![id.to_string()], talk: self.talk, choose: false };
                let rows = others.iter().map(|row| with(&row.id).row(family::name(row)));
                Ok(Menu { title: "Compare this session with".to_owned(), rows: rows.collect() }.into())
            }
        }
    }

    fn pairs(&self, round: &[Session]) -> Result<Outcome> {
        let row = |left: &Session, left_name: &str, right: &Session| {
            let label = format!("{left_name} → {}", right.state().label());
            Self { talk: self.talk, ..Self::of(left.id(), right.id()) }.row(label)
        };
        let mut rows = Vec::new();
        for (index, left) in round.iter().enumerate() {
            rows.extend(round[index + 1..].iter().map(|right| row(left, &left.state().label(), right)));
        }
        for attempt in round {
            rows.push(row(&report_back::parent(attempt)?, "The base", attempt));
        }
        Ok(Menu { title: "Compare".to_owned(), rows }.into())
    }

    /// A parent is on the left, so that its branch's work shows as added.
    fn with(&self, session: &Session, other: &Session) -> Result<Outcome> {
        if session.state().facts.parent.as_ref() == Some(other.id()) {
            self.compare(other, session)
        } else {
            self.compare(session, other)
        }
    }

    fn compare(&self, left: &Session, right: &Session) -> Result<Outcome> {
        if left.id() == right.id() {
            return Err(Error::usage("That is the same session twice. Name another; /tree lists the family."));
        }
        let before = side(left, right)?;
        let after = side(right, left)?;
        let diffs = if self.talk { Vec::new() } else { after.diffs_from(Some(&before), Path::new(""))? };
        let title = format!("{} and {}", left.state().label(), right.state().label());
        let talk = format!("{}\n{}", talk(left, &before), talk(right, &after));
        let documents = Some(vec![Document { title, language: "markdown".to_owned(), text: talk }]);
        if diffs.is_empty() {
            let text = (!self.talk).then(|| "Their code is the same, so this is what they said.".to_owned());
            return Ok(Outcome { text, documents, ..Outcome::default() });
        }
        let what_they_said = Self { talk: true, ..Self::of(left.id(), right.id()) }.action("talk", "What they said");
        Ok(Outcome {
            diffs: Some(diffs),
            actions: Some(vec![what_they_said]),
            // A script has no button to press.
            documents: if left.client.abilities.screen { None } else { documents },
            ..Outcome::say(format!("- Before: {}\n- After: {}", summary(left, &before), summary(right, &after)))
        })
    }
}

impl Command for Compare {
    const NAME: &str = "compare";
    const USAGE: &str = "[--talk] [BRANCH] [BRANCH]";
    const ABOUT: &str = "Show the code of attempts or branches as diffs";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        parse_flags(arguments)
    }

    fn arguments(&self) -> String {
        let flags = Flags::default().word(self.branches.first()).word(self.branches.get(1));
        flags.switch("talk", self.talk).switch("choose", self.choose).finish()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        match &self.branches[..] {
            [] => self.unnamed(session),
            [left, right] => self.compare(&named(session, left)?, &named(session, right)?),
            [other, ..] => self.with(session, &named(session, other)?),
        }
    }
}

fn summary(session: &Session, side: &Side) -> String {
    format!("{} ({})", text::code(session.state().label()), text::code(describe_files(&side.files)))
}

/// What a session has said and changed since it parted from the other, in Markdown.
fn talk(session: &Session, side: &Side) -> String {
    let state = session.state();
    let model = state.facts.model.as_ref().map_or("none yet".to_owned(), |model| text::code(&model.name));
    let cost = text::money(state.facts.total_spent().price());
    let mut talk = format!("# {}\n\n- Model: {model}\n- Cost of the session: {cost}\n", text::code(state.label()));
    for file in &side.files {
        talk += &format!("- {} +{} -{}\n", text::code(file.path.display()), file.added, file.removed);
    }
    for said in &side.talk {
        talk += &match said {
            Said::Prompt { number, text } => format!("\n## Prompt {number}\n\n{}\n", text::block("text", text)),
            Said::Answer(answer) => format!("\n{answer}\n"),
        };
    }
    talk
}
