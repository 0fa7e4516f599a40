//! One request of a turn, tried again for as long as there is something that Tine can put right.

use std::sync::Arc;
use std::time::Instant;

use tine_context::Context;
use tine_model::{Block, ErrorKind, Event, Stop};
use tine_protocol::{Item, ItemKind};
use tine_store::EntryId;
use tine_store::record::{Record, Refused, Reply, Spend};

use crate::context::{self, Overflow};
use crate::session::items;
use crate::{Error, Result, Turn, lock};

/// Stores the model's next reply and returns it.
pub(super) async fn send(turn: &Arc<Turn>) -> Result<(EntryId, tine_model::Reply)> {
    let mut overflow = Overflow::default();
    let mut refused = Vec::new();
    loop {
        context::fit(turn).await?;
        let error = match attempt(turn).await {
            Err(Error::Model(error)) => error,
            done => return done.inspect(|_| overflow.learn(turn)),
        };
        let what = match error.kind {
            ErrorKind::ThinkingRefused => Refused::Thinking,
            ErrorKind::ImageRefused => Refused::Images,
            _ => {
                overflow.recover(turn, error).await?;
                continue;
            }
        };
        if refused.contains(&what) {
            return Err(error.into());
        }
        refused.push(what);
        turn.session.append(Record::Refused(what))?;
        if what == Refused::Images {
            turn.session.notice("The endpoint refused an image, so the images so far are left out from now on.")?;
        }
    }
}

async fn attempt(turn: &Arc<Turn>) -> Result<(EntryId, tine_model::Reply)> {
    let (session, id) = (&turn.session, EntryId::random());
    let (state, terms) = (session.state(), session.terms());
    let context = Context::build(&state);
    let (estimate, max_tokens) = (context.estimate(), terms.limits.max_tokens(context.total()));
    let family = session.family.to_string();
    let request = turn.model.request(&state.standing.setup, context.messages(), max_tokens, &family);
    let mut said = String::new();
    let mut refusal = None;
    let mut on_event = |event: Event<'_>| match event {
        Event::Text(text) => {
            said.push_str(text);
            session.stream(&id.item(), text, || Item { kind: ItemKind::Answer, ..Item::default() });
        }
        Event::Thinking(text) => session.stream(&id.part("thinking"), text, items::thinking),
        Event::Refusal(why) => refusal = Some(why.to_owned()),
        Event::Retry { attempt, of, delay, cause } => {
            said.clear();
            session.unstream(id);
            let seconds = delay.as_secs_f64().ceil();
            turn.root().set_activity(format!("Trying again in {seconds} s (attempt {attempt} of {of}): {cause}"));
        }
    };
    let started = Instant::now();
    let result = turn.cancel.run_until_cancelled(turn.model.client.stream(&request, &mut on_event)).await;
    let result = result.map_or(Err(Error::Cancelled), |result| Ok(result?));
    turn.root().set_activity("");
    let message = match &result {
        Ok(message) => message.clone(),
        Err(_) if said.trim().is_empty() => {
            session.unstream(id);
            return result.map(|message| (id, message));
        }
        // What the user has already read stays in the conversation.
        Err(_) => tine_model::Reply { blocks: vec![Block::text(said)], usage: None, stop: Stop::Interrupted },
    };
    let usd = message.usage.map_or(result.is_err().then_some(0.0), |usage| terms.cost(usage));
    let millis = started.elapsed().as_millis() as u64;
    let reply = Reply { millis, usd, estimate, ..Reply::new(turn.model.name().to_owned(), message) };
    let spend = Spend { purpose: "turn".to_owned(), model: reply.model.clone(), spent: reply.spent() };
    {
        let mut report = lock(&turn.report);
        (report.answer, report.requests) = (reply.message.text(), report.requests + 1);
    }
    session.write(|writer| {
        let now = writer.state();
        let (late, stale) = (now.live.len().saturating_sub(state.live.len()), now.rewrites != state.rewrites);
        Ok(writer.append_as(id, Record::Reply(Reply { late, stale, ..reply }))?)
    })?;
    turn.count(&spend)?;
    if let Ok(message) = &result {
        crate::models::after_reply(turn, message.usage, estimate).await?;
        if message.stop == Stop::Refusal && message.calls().next().is_none() {
            let why = refusal.map_or_else(|| ".".to_owned(), |why| format!(": {why}"));
            return Err(Error::failed(format!("The model refused to go on{why} Reword the prompt, or `/rewind`.")));
        }
    }
    result.map(|message| (id, message))
}
