//! `/pin`, `/unpin`, `/drop` and `/undrop`. With no item, each offers a menu of those that it applies to.

use std::cmp::Reverse;

use tine_context::{Context, carry};
use tine_engine::tools::item_text;
use tine_protocol::{ItemId, Mark, Marked, Menu, Outcome};
use tine_session::{Result, Session, text};
use tine_store::State;
use tine_store::record::{Record, Topic};

use super::sizes::{is_stub, markable_item, measure};
use crate::{Command, Invocation};

pub struct Pin(Option<ItemId>);

impl Command for Pin {
    const NAME: &str = "pin";
    const USAGE: &str = "[ITEM]";
    const ABOUT: &str = "Keep an item through every compaction";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self(parse_item(arguments)))
    }

    fn arguments(&self) -> String {
        print_item(self.0.as_ref())
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        run(call, Change::Pin, self.0, Self)
    }
}

pub struct Unpin(Option<ItemId>);

impl Command for Unpin {
    const NAME: &str = "unpin";
    const USAGE: &str = "[ITEM]";
    const ABOUT: &str = "Undo a pin";

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self(parse_item(arguments)))
    }

    fn arguments(&self) -> String {
        print_item(self.0.as_ref())
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        run(call, Change::Unpin, self.0, Self)
    }
}

pub struct DropItem(Option<ItemId>);

impl Command for DropItem {
    const NAME: &str = "drop";
    const USAGE: &str = "[ITEM]";
    const ABOUT: &str = "Stop sending an item to the model";
    const YIELDS_TO_SKILL: bool = true;

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self(parse_item(arguments)))
    }

    fn arguments(&self) -> String {
        print_item(self.0.as_ref())
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        run(call, Change::Drop, self.0, Self)
    }
}

pub struct Undrop(Option<ItemId>);

impl Command for Undrop {
    const NAME: &str = "undrop";
    const USAGE: &str = "[ITEM]";
    const ABOUT: &str = "Send a dropped item again";

    fn parse(arguments: &str) -> Result<Self> {
        Ok(Self(parse_item(arguments)))
    }

    fn arguments(&self) -> String {
        print_item(self.0.as_ref())
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        run(call, Change::Undrop, self.0, Self)
    }
}

/// The marks of an item, and the actions that set or clear them.
pub(crate) fn marked(state: &State, id: &ItemId, stubbed: bool) -> Marked {
    let pinned = state.carried.pins.contains(id);
    let dropped = state.carried.dropped.contains(id);
    let marks = [(pinned, Mark::Pinned), (dropped, Mark::Dropped), (stubbed, Mark::Stubbed)];
    let item = || Some(id.clone());
    Marked {
        id: id.clone(),
        marks: marks.into_iter().filter_map(|(is_set, mark)| is_set.then_some(mark)).collect(),
        actions: vec![
            if pinned { Unpin(item()).action("pin", "Unpin") } else { Pin(item()).action("pin", "Pin") },
            if dropped { Undrop(item()).action("drop", "Restore") } else { DropItem(item()).action("drop", "Drop") },
        ],
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Pin,
    Unpin,
    Drop,
    Undrop,
}

impl Change {
    /// False if the item already is as this would make it.
    fn applies_to(self, state: &State, item: &ItemId) -> bool {
        let carried = &state.carried;
        match self {
            Self::Pin => !carried.pins.contains(item),
            Self::Unpin => carried.pins.contains(item),
            Self::Drop => !carried.dropped.contains(item),
            Self::Undrop => carried.dropped.contains(item),
        }
    }

    fn record(self, item: ItemId) -> Record {
        match self {
            Self::Pin | Self::Unpin => Record::Pin { item, on: self == Self::Pin },
            Self::Drop | Self::Undrop => Record::Drop { item, on: self == Self::Drop },
        }
    }
}

fn parse_item(arguments: &str) -> Option<ItemId> {
    (!arguments.is_empty()).then(|| arguments.into())
}

fn print_item(item: Option<&ItemId>) -> String {
    item.map(ToString::to_string).unwrap_or_default()
}

/// `command` makes the command that is running, for any item.
fn run<C: Command>(
    call: &Invocation,
    change: Change,
    item: Option<ItemId>,
    command: fn(Option<ItemId>) -> C,
) -> Result<Outcome> {
    let session = call.session()?;
    let Some(item) = item else { return menu(session, change, command) };
    apply(session, change, item.clone())?;
    if session.is_followed() {
        return Ok(Outcome::default());
    }
    Ok(Outcome::say(format!("Done: {}", command(Some(item)).line())))
}

fn apply(session: &Session, change: Change, item: ItemId) -> Result<()> {
    let state = session.state();
    // Reading it from the log also checks that there is such an item.
    let missing_text =
        if is_sent_whole(&state, &item) { None } else { Some(item_text(session.history(), &state, &item)?) };
    let written = session.write(move |writer| {
        if !change.applies_to(writer.state(), &item) {
            return Ok(());
        }
        writer.append(change.record(item.clone()))?;
        if let Some(text) = missing_text
            && change == Change::Pin
        {
            writer.append(Record::Note(carry::pin_note(&item, &text)))?;
        }
        Ok(())
    });
    written.wait()
}

/// Whether the context has all of the item, itself or as a pin's copy.
fn is_sent_whole(state: &State, item: &ItemId) -> bool {
    if state.told(Topic::Pin, &item.0).is_some() {
        return true;
    }
    let context = Context::build(state);
    let pieces: Vec<_> = context.pieces.iter().filter(|piece| markable_item(piece).as_ref() == Some(item)).collect();
    !pieces.is_empty() && !pieces.into_iter().any(is_stub)
}

/// The items that `change` applies to, largest first.
fn menu<C: Command>(session: &Session, change: Change, command: fn(Option<ItemId>) -> C) -> Result<Outcome> {
    let sizes = measure(session)?;
    let mut parts: Vec<_> = sizes.sections.into_iter().flat_map(|(_, parts)| parts).collect();
    parts.sort_by_key(|part| Reverse(part.tokens));
    let mut rows = Vec::new();
    for part in parts {
        if part.item.as_ref().is_some_and(|item| change.applies_to(&sizes.state, item)) {
            let row = command(part.item).row(part.label).described(format!("{} tokens", text::tokens(part.tokens)));
            rows.push(if matches!(change, Change::Drop) { row.destructive() } else { row });
        }
    }
    if rows.is_empty() {
        return Ok(Outcome::say(format!("There is nothing to {}.", C::NAME)));
    }
    Ok(Menu { title: format!("Pick an item to {}", C::NAME), rows }.into())
}
