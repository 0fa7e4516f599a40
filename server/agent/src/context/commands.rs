//! The slash commands that show and change the context.

use tine_context::{Context, Source, carry};
use tine_protocol::{CompactParams, Field, ItemId, Menu, MenuRow, Outcome, PromptRef};
use tine_store::record::{Record, Topic};
use tine_store::{Entry, EntryId, State};

use super::{aside, recall, report, status};
use crate::commands::{Command, Invocation};
use crate::{Error, Result, text};

pub const COMMANDS: &[Command] = &[
    Command::waiting("context", "", "See what fills the context", |call| Box::pin(context(call))),
    Command::waiting("compact", "[--from N|--up-to N] [FOCUS]", "Replace history with a summary", |call| {
        Box::pin(compact(call))
    }),
    Command::new("uncompact", "", "Undo the last compaction", uncompact),
    Command::new("summary", "[TEXT]", "Edit the last compaction's summary", summary),
    Command::waiting("pin", "[ITEM]", "Keep an item through every compaction", |call| Box::pin(mark(call))),
    Command::waiting("unpin", "[ITEM]", "Undo a pin", |call| Box::pin(mark(call))),
    Command::waiting("drop", "[ITEM]", "Stop sending an item to the model", |call| Box::pin(mark(call))),
    Command::waiting("undrop", "[ITEM]", "Send a dropped item again", |call| Box::pin(mark(call))),
    Command::waiting("btw", "QUESTION", "Ask a side question that leaves no trace", |call| Box::pin(aside::btw(call))),
    Command::new("btw-branch", "", "Continue the last side question in a branch", aside::branch),
    Command::new("status", "", "Show the session, model, endpoint and mode", status::status),
    Command::new("cost", "", "Show tokens and money spent", status::cost),
];

async fn context(call: Invocation) -> Result<Outcome> {
    Ok(Outcome { context: Some(report::report(call.session()?).await?), ..Outcome::default() })
}

async fn compact(call: Invocation) -> Result<Outcome> {
    let mut params = CompactParams::default();
    let mut words = call.arguments.splitn(3, ' ');
    let prompt = |word: &str| word.parse().map_or_else(|_| PromptRef::Item(word.into()), PromptRef::Number);
    let focus = match (words.next(), words.next()) {
        (Some("--ask"), None) => return Ok(Field::line("What should the summary keep? (optional)", "").ask("/compact")),
        (Some(flag @ ("--from" | "--up-to")), Some(word)) => {
            *(if flag == "--from" { &mut params.from } else { &mut params.up_to }) = Some(prompt(word));
            words.next()
        }
        (Some(flag @ ("--from" | "--up-to")), None) => {
            return Err(Error::usage(format!("{flag} needs a prompt's number.")));
        }
        _ => Some(call.arguments.as_str()),
    };
    params.focus = call.input.clone().or(focus.map(Into::into));
    let session = call.session()?;
    super::compact(session, &params).await?;
    // A frontend has the receipt as an item.
    let receipt = session.last_items(1)?.into_iter().rfind(|item| item.kind == tine_protocol::ItemKind::Compaction);
    let receipt = receipt.filter(|_| !session.is_followed());
    Ok(receipt
        .map(|item| Outcome::say(format!("{}\n\n{}", item.title.unwrap_or_default(), item.text)))
        .unwrap_or_default())
}

/// The compactions that are in force, the latest last.
fn compactions(state: &State) -> Vec<&Entry> {
    let entries = state.live.iter().filter(|entry| matches!(entry.record, Record::Compaction(_)));
    let mut entries: Vec<&Entry> = entries.map(|entry| &**entry).collect();
    entries.sort_by_key(|entry| entry.at);
    entries
}

fn uncompact(call: Invocation) -> Result<Outcome> {
    let session = call.session()?;
    let _hold = session.hold()?;
    let latest = compactions(&session.state()).last().map(|entry| entry.id());
    let entry = latest.ok_or_else(|| Error::failed("There is no compaction to undo."))?;
    if call.text().is_some_and(|id| id != entry.to_string()) {
        return Err(Error::failed("A later compaction rests on that one. Undo the latest first."));
    }
    session.append(Record::Uncompact { entry })?;
    let total = Context::build(&session.state()).total();
    Ok(Outcome::say(format!("The compaction is undone. The context is {} tokens again.", text::tokens(total))))
}

fn summary(call: Invocation) -> Result<Outcome> {
    let session = call.session()?;
    let state = session.state();
    let named = EntryId::of(&ItemId(call.arguments.clone()));
    let entry = compactions(&state).into_iter().rfind(|entry| named.is_none_or(|id| id == entry.id()));
    let Some(Entry { head, record: Record::Compaction(compaction), .. }) = entry else {
        return Err(Error::failed("No such summary is in the context. Only the latest compaction's can be edited."));
    };
    let Some(text) = call.text().filter(|_| named.is_none() || call.input.is_some()) else {
        let now = state.standing.summaries.get(&head.id).unwrap_or(&compaction.summary);
        return Ok(Field::lines("Edit the summary", now).ask(format!("/summary {}", head.id)));
    };
    let _hold = session.hold()?;
    session.append(Record::Summary { entry: head.id, text: text.to_owned() })?;
    Ok(Outcome::say("The summary is changed."))
}

/// `/pin`, `/unpin`, `/drop` and `/undrop`.
async fn mark(call: Invocation) -> Result<Outcome> {
    let session = call.session()?;
    let (on, pin) = (!call.name.starts_with("un"), call.name.ends_with("pin"));
    let Some(item) = call.text().map(ItemId::from) else { return pick(&call).await };
    let state = session.state();
    let context = Context::build(&state);
    let sent = |piece: &tine_context::Piece<'_>| match piece.source {
        Source::Note(note) if note.topic == Topic::Pin => note.label == item.0,
        _ => piece.item.as_ref() == Some(&item),
    };
    let stubbed = |piece: &tine_context::Piece<'_>| {
        sent(piece) && matches!(piece.source, Source::Result(_, result) if result.stubbed)
    };
    let whole = context.pieces.iter().any(sent) && !context.pieces.iter().any(stubbed)
        || state.told(Topic::Pin, &item.0).is_some();
    let stored = (!whole).then(|| recall::item_text(session.history(), &state, &item)).transpose()?;
    session.write(|writer| {
        let standing = &writer.state().standing;
        if if pin { &standing.pins } else { &standing.dropped }.contains(&item) != on {
            writer.append(if pin {
                Record::Pin { item: item.clone(), on }
            } else {
                Record::Drop { item: item.clone(), on }
            })?;
            if let Some(text) = stored.filter(|_| pin && on) {
                writer.append(Record::Note(carry::pin_note(&item, &text)))?;
            }
        }
        Ok(())
    })?;
    Ok(if session.is_followed() { Outcome::default() } else { Outcome::say(format!("Done: /{} {item}", call.name)) })
}

/// A menu of the items that the command applies to, largest first.
async fn pick(call: &Invocation) -> Result<Outcome> {
    let report = report::report(call.session()?).await?;
    let mut items: Vec<_> = report.categories.into_iter().flat_map(|category| category.items).collect();
    items.sort_by_key(|item| std::cmp::Reverse(item.tokens));
    let prefix = format!("/{} ", call.name);
    let rows = items.into_iter().filter_map(|item| {
        let action = item.actions.into_iter().find(|action| action.command.starts_with(&prefix))?;
        Some(MenuRow::new(item.label, action.command).described(format!("{} tokens", text::tokens(item.tokens))))
    });
    match rows.collect::<Vec<_>>() {
        rows if rows.is_empty() => Ok(Outcome::say(format!("There is nothing to {}.", call.name))),
        rows => Ok(Menu { title: format!("Pick an item to {}", call.name), rows }.into()),
    }
}
