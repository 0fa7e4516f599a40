//! `/btw`: a side question, answered from the present context and leaving no trace in it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tine_context::Context;
use tine_model::{Block, Event, Stop};
use tine_protocol::{Action, Aside, BranchParams, Field, Outcome, Update};
use tine_store::EntryId;
use tine_store::record::{Prompt, Record, Reply};

use crate::commands::Invocation;
use crate::{Error, Result, Session, branches, lock, models, text};

const BATCH: Duration = Duration::from_millis(20);
const NO_TOOLS: &str = "That is not in the conversation so far, and a side question cannot use tools. \
                        Continue it in a branch, where tools work.";

pub(super) async fn btw(call: Invocation) -> Result<Outcome> {
    let session = call.session()?.clone();
    let Some(question) = call.text() else { return Ok(Field::line("Side question", "").ask("/btw")) };
    session.configure()?;
    let aside = Aside { id: EntryId::random().to_string(), question: question.to_owned(), ..Aside::default() };
    if !session.is_followed() {
        return Ok(Outcome::say(answer(&session, &aside).await?));
    }
    let opened = Outcome { aside: Some(aside.clone()), ..Outcome::default() };
    tokio::spawn(async move {
        // An overlay ignores updates until it is open, so the outcome that opens it gets a head start.
        let (answered, ()) = tokio::join!(answer(&session, &aside), tokio::time::sleep(BATCH));
        let branch = Action::new("branch", "Continue in a branch", format!("/btw-branch {}", aside.id));
        let actions = answered.is_ok().then_some(branch).into_iter().collect();
        let aside = Aside { answer: answered.unwrap_or_else(|error| error.to_string()), done: true, actions, ..aside };
        *lock(&session.last_aside) = Some(aside.clone());
        session.announce(Update { aside: Some(aside), ..Update::default() });
    });
    Ok(opened)
}

async fn answer(session: &Arc<Session>, aside: &Aside) -> Result<String> {
    let model = models::connect(session).await?;
    let state = session.measured()?;
    let context = Context::build(&state);
    let (max_tokens, family) = (session.terms().limits.max_tokens(context.total()), session.family.to_string());
    let messages = context.asking(format!(
        "<system-reminder>\nThis is a side question; the main work is not affected by it. Answer briefly from the \
         conversation above. You cannot call tools now. If the answer is not there, say so.\n</system-reminder>\n{}",
        aside.question
    ));
    let (mut so_far, mut sent) = (aside.clone(), Instant::now());
    let mut on_event = |event: Event<'_>| {
        match event {
            Event::Text(text) => so_far.answer.push_str(text),
            Event::Retry { .. } => so_far.answer.clear(),
            Event::Thinking(_) | Event::Refusal(_) => return,
        }
        if sent.elapsed() > BATCH {
            sent = Instant::now();
            session.announce(Update { aside: Some(so_far.clone()), ..Update::default() });
        }
    };
    let request = model.request(&state.standing.setup, messages, max_tokens, &family);
    let (reply, spend) = model.ask("aside", &request, &mut on_event).await?;
    session.append(Record::Spend(spend))?;
    let refused = reply.calls().next().is_some() || reply.text().trim().is_empty();
    Ok(format!("{}\n\n{}", reply.text(), if refused { NO_TOOLS } else { "" }).trim().to_owned())
}

/// Turns the last side question and its answer into a branch.
pub(super) fn branch(call: Invocation) -> Result<Outcome> {
    let session = call.session()?;
    let aside = lock(&session.last_aside).clone().filter(|aside| call.text().is_none_or(|id| id == aside.id));
    let aside = aside.ok_or_else(|| Error::failed("There is no side question to continue. Ask one with /btw."))?;
    let name = Some(format!("btw: {}", text::line(&aside.question, 40)));
    let (branch, told) = branches::branch(session, &BranchParams { name, ..BranchParams::default() })?;
    let hold = branch.hold()?;
    branch.write(|writer| {
        let number = writer.state().standing.prompts + 1;
        writer.append(Record::Prompt(Prompt { number, text: aside.question, ..Prompt::default() }))?;
        let message = tine_model::Reply { blocks: vec![Block::text(aside.answer)], usage: None, stop: Stop::End };
        let model = writer.state().facts.model.as_ref().map(|model| model.name.clone()).unwrap_or_default();
        Ok(writer.append(Record::Reply(Reply::new(model, message)))?)
    })?;
    drop(hold);
    Ok(Outcome { open: Some(branch.follow(None)?), ..Outcome::say(told) })
}
