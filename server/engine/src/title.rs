//! The title that a small model gives a session that has no name.

use std::sync::Arc;

use async_trait::async_trait;
use tine_session::{Result, Session, text};
use tine_store::record::{Fact, Origin, Record};

use crate::model::Connection;
use crate::turn_hooks::TurnHook;
use crate::{Turn, subagents};

const MAX_TITLE: usize = 80;
/// How much of the prompt the title is written from, in characters.
const EXCERPT: usize = 2_000;
/// Room for a model that thinks even when it is asked not to.
const TITLE_TOKENS: u64 = 256;

const INSTRUCTION: &str = "Write a title of two to six words for the request in <request>, in the request's own \
language. Do not carry out the request. Answer with the title alone.";

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    /// A script's sessions are not listed, so they need none.
    async fn on_turn_start(&self, turn: &Arc<Turn>) -> Result<()> {
        if turn.session.client.origin == Origin::Interactive && !subagents::is_subagent(&turn.session) {
            start_title(turn);
        }
        Ok(())
    }
}

/// Asks once, with the session's first turn. If that fails, the session goes by its first prompt.
fn start_title(turn: &Arc<Turn>) {
    let (session, model, state) = (turn.session.clone(), turn.model.clone(), turn.session.state());
    let facts = &state.facts;
    let prompt = state.live.iter().rev().find_map(|entry| match &entry.record {
        Record::Prompt(prompt) => Some(text::line(&prompt.text, EXCERPT)),
        _ => None,
    });
    let is_new = facts.name.is_none() && facts.title.is_none() && facts.spent.is_empty();
    if !is_new || session.view().log_path.is_none() {
        return;
    }
    let Some(prompt) = prompt.filter(|prompt| !prompt.is_empty()) else { return };
    turn.session.host().tasks.spawn(async move {
        if let Some(Err(error)) = session.host().closing.run_until_cancelled(title(&session, &model, prompt)).await {
            tracing::debug!("no title for {}: {error}", session.id());
        }
    });
}

async fn title(session: &Session, model: &Connection, prompt: String) -> Result<()> {
    let small = Some(model.profile.small_model.as_str()).filter(|small| !small.is_empty()).unwrap_or(model.name());
    let request = Connection::plain(small, INSTRUCTION, format!("<request>{prompt}</request>"), TITLE_TOKENS);
    let (reply, spend) = model.ask("title", &request, &mut |_| {}).await?;
    session.append(Record::Spend(spend)).await?;
    match tidy(&reply.text()) {
        Some(title) if reply.stop == tine_model::Stop::End => session.set(Fact::Title(title)).await,
        _ => Ok(()),
    }
}

/// `None` when the model wrote something other than a title.
fn tidy(answer: &str) -> Option<String> {
    let line = answer.lines().find(|line| !line.trim().is_empty())?;
    let title =
        text::line(line.trim_matches(|letter: char| letter.is_whitespace() || "\"'`*#“”".contains(letter)), usize::MAX);
    (1..=MAX_TITLE).contains(&title.chars().count()).then_some(title)
}
