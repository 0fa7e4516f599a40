//! `/compare`: what two sessions did after they parted, side by side.

use tine_operations::branches::compare::{Said, side};
use tine_operations::branches::family;
use tine_protocol::{ChangedFile, Document, Menu, Outcome};
use tine_session::{Error, Result, Session, text};

use super::relatives::named;
use crate::command::{Flags, parse_flags};
use crate::{Command, Invocation};

#[derive(clap::Parser)]
pub struct Compare {
    #[arg(num_args = 0..=2)]
    branches: Vec<String>,
}

impl Command for Compare {
    const NAME: &str = "compare";
    const USAGE: &str = "[BRANCH] [BRANCH]";
    const ABOUT: &str = "Set two branches side by side";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        parse_flags(arguments)
    }

    fn arguments(&self) -> String {
        Flags::default().word(self.branches.first()).word(self.branches.get(1)).finish()
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        match &self.branches[..] {
            [] => compare_with_a_relative(session),
            [left, right] => compare(&named(session, left)?, &named(session, right)?),
            [other, ..] => compare(session, &named(session, other)?),
        }
    }
}

/// If there are several, the user picks one.
fn compare_with_a_relative(session: &Session) -> Result<Outcome> {
    let mut others = family::members(session)?;
    others.retain(|row| row.id != *session.id());
    match &others[..] {
        [] => Err(Error::failed("This session has no branch to compare with. /branch makes one.")),
        [only] => compare(session, &session.client.open(&only.id)?),
        _ => {
            let rows = others.iter().map(|row| Compare { branches: vec![row.id.to_string()] }.row(family::name(row)));
            Ok(Menu { title: "Compare this session with".to_owned(), rows: rows.collect() }.into())
        }
    }
}

fn compare(left: &Session, right: &Session) -> Result<Outcome> {
    if left.id() == right.id() {
        return Err(Error::usage("That is the same session twice. Name another; /tree lists the family."));
    }
    Ok(Outcome { documents: Some(vec![document(left, right)?, document(right, left)?]), ..Outcome::default() })
}

fn document(session: &Session, other: &Session) -> Result<Document> {
    let state = session.state();
    let side = side(session, other)?;
    let title = state.label();
    let model = state.facts.model.as_ref().map_or("none yet".to_owned(), |model| text::code(&model.name));
    let cost = text::money(state.facts.total_spent().price());
    let files = if side.files.is_empty() { "None.\n".to_owned() } else { side.files.iter().map(file_line).collect() };
    let talk: Vec<_> = side.talk.into_iter().map(markdown).collect();
    let talk = if talk.is_empty() { "Nothing.".to_owned() } else { talk.join("\n\n") };
    let text = format!(
        "# {}\n\n- Model: {model}\n- Cost of the session: {cost}\n\n## Files changed since they parted\n\n{files}\n\
         ## Said since they parted\n\n{talk}\n",
        text::code(&title),
    );
    Ok(Document { title, language: "markdown".to_owned(), text })
}

fn file_line(file: &ChangedFile) -> String {
    format!("- {} +{} -{}\n", text::code(file.path.display()), file.added, file.removed)
}

fn markdown(said: Said) -> String {
    match said {
        Said::Prompt { number, text } => format!("### Prompt {number}\n\n{}", text::block("text", &text)),
        Said::Answer(answer) => answer,
    }
}
