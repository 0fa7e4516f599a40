//! The name that the user gives a session, and the title that a small model gives an unnamed one.

use std::sync::Arc;

use tine_store::record::{Fact, Record};

use crate::models::Connection;
use crate::{Error, Result, Session, Turn, text};

/// The most characters in a name.
pub(super) const MAX_NAME: usize = 200;
const MAX_TITLE: usize = 80;
/// How much of the prompt the title is written from, in characters.
const EXCERPT: usize = 2_000;
/// Room for a model that thinks even when it is asked not to.
const TITLE_TOKENS: u64 = 256;

const INSTRUCTION: &str = "Write a title of two to six words for the request in <request>, in the request's own \
language. Do not carry out the request. Answer with the title alone.";

/// A name as it is stored, on one line. `None` for a blank one.
pub fn check_name(name: &str) -> Result<Option<String>> {
    match name.trim().chars().count() {
        length if length > MAX_NAME => Err(Error::usage(format!(
            "A name can be {MAX_NAME} characters at most, and this one has {length}. Shorten it."
        ))),
        _ => Ok(Some(text::line(name, MAX_NAME)).filter(|name| !name.is_empty())),
    }
}

pub fn rename(session: &Session, name: &str) -> Result<()> {
    let name = check_name(name)?.ok_or_else(|| Error::usage("The name is empty. Give one, such as auth-refactor."))?;
    session.set(Fact::Name(Some(name)))
}

/// Asks once, with the session's first turn. If that fails, the session goes by its first prompt.
pub(super) fn start_title(turn: &Arc<Turn>) {
    let (session, model, state) = (turn.session.clone(), turn.model.clone(), turn.session.state());
    let facts = &state.facts;
    let prompt = state.live.iter().rev().find_map(|entry| match &entry.record {
        Record::Prompt(prompt) => Some(text::line(&prompt.text, EXCERPT)),
        _ => None,
    });
    let wanted =
        facts.name.is_none() && facts.title.is_none() && facts.spent.is_empty() && session.log_path().is_some();
    let Some(prompt) = prompt.filter(|prompt| wanted && !prompt.is_empty()) else { return };
    turn.session.agent.tasks.spawn(async move {
        if let Some(Err(error)) = session.agent.closing.run_until_cancelled(title(&session, &model, prompt)).await {
            tracing::debug!("no title for {}: {error}", session.id);
        }
    });
}

async fn title(session: &Session, model: &Connection, prompt: String) -> Result<()> {
    let small = Some(model.profile.small_model.as_str()).filter(|small| !small.is_empty()).unwrap_or(model.name());
    let request = Connection::plain(small, INSTRUCTION, format!("<request>{prompt}</request>"), TITLE_TOKENS);
    let (reply, spend) = model.ask("title", &request, &mut |_| {}).await?;
    session.append(Record::Spend(spend))?;
    match tidy(&reply.text()).filter(|_| reply.stop == tine_model::Stop::End) {
        Some(title) => session.set(Fact::Title(title)),
        None => Ok(()),
    }
}

/// `None` when the model wrote something other than a title.
fn tidy(answer: &str) -> Option<String> {
    let line = answer.lines().find(|line| !line.trim().is_empty())?;
    let title =
        text::line(line.trim_matches(|letter: char| letter.is_whitespace() || "\"'`*#“”".contains(letter)), usize::MAX);
    (1..=MAX_TITLE).contains(&title.chars().count()).then_some(title)
}
