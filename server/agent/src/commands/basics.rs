//! Commands about the conversation at hand: help, the mode, and a call's whole output.

use tine_protocol::{Document, ItemId, Menu, MenuRow, Mode, Outcome};
use tine_store::EntryId;
use tine_store::record::{Note, Record, Topic};

use super::{Command, Invocation};
use crate::session::queue;
use crate::{Error, Result, text};

pub(super) const COMMANDS: &[Command] = &[
    Command::new("mode", "[MODE|next]", "Choose what Tine may do without asking", mode),
    Command::new("continue", "", "Go on with a turn that was cut short", resume_turn),
    Command::new("help", "", "List the commands", help),
    Command::new("exit", "", "Close the chat", exit),
    Command::new("quit", "", "", exit),
    Command::waiting("queue", "send|remove", "Send or remove the queued prompts", |call| {
        Box::pin(queue::command(call))
    }),
    Command::new("output", "ITEM", "", output),
];

fn exit(_: Invocation) -> Result<Outcome> {
    Ok(Outcome { exit: Some(true), ..Outcome::default() })
}

fn help(_: Invocation) -> Result<Outcome> {
    let listed = super::all().filter(|command| !command.about.is_empty());
    let line = |command: &Command| {
        format!("- {}: {}\n", text::code(format!("/{} {}", command.name, command.usage).trim()), command.about)
    };
    let lines: String = listed.map(line).collect();
    Ok(Outcome::say(format!(
        "{lines}\n`@path` attaches a file, `!command` runs a shell command, and `/name` runs your own skill."
    )))
}

fn mode(call: Invocation) -> Result<Outcome> {
    let session = call.session()?;
    let now = session.mode();
    let mode = match call.text() {
        Some("next") => match now {
            Mode::Default => Mode::AcceptEdits,
            Mode::AcceptEdits => Mode::Plan,
            _ => Mode::Default,
        },
        Some(name) => name.parse().map_err(Error::Usage)?,
        None => {
            let row = |mode: Mode| {
                let about = match mode {
                    Mode::Default => "Ask before edits and commands",
                    Mode::AcceptEdits => "Edit the project unasked; ask before commands",
                    Mode::Plan => "Read only, until you accept a plan",
                    Mode::Auto => "Edit unasked, and run commands in a sandbox",
                    Mode::DontAsk => "Refuse whatever would need asking",
                    Mode::BypassPermissions => "Never ask; only deny rules hold",
                };
                let current = if mode == now { " (current)" } else { "" };
                MenuRow::new(mode.name(), format!("/mode {}", mode.name())).described(format!("{about}{current}"))
            };
            return Ok(Menu { title: "Permission mode".to_owned(), rows: Mode::ALL.map(row).into() }.into());
        }
    };
    session.set_mode(mode)?;
    Ok(if call.agent.options.scripted {
        Outcome::say(format!("The mode is now {}.", mode.name()))
    } else {
        Outcome::default()
    })
}

fn resume_turn(call: Invocation) -> Result<Outcome> {
    let session = call.session()?;
    if !session.state().standing.unfinished {
        return Err(Error::failed("The last turn ended by itself, so there is nothing to continue. Type a prompt."));
    }
    session.configure()?;
    session.wake_with(Note::new(
        Topic::Event,
        "Continue",
        "The last turn was cut short. The user asks you to go on with it.",
    ))?;
    Ok(Outcome::default())
}

fn output(call: Invocation) -> Result<Outcome> {
    let (item, mut history) = (ItemId(call.arguments.clone()), call.session()?.history());
    while let Some(entry) = history.find(|head| head.kind == "result" || Some(head.id) == EntryId::of(&item))? {
        match entry.record {
            Record::Result(result) if result.item == item => {
                let (language, text) = result.diff.map_or(("text", result.output.text), |diff| ("diff", diff));
                let document = Document { title: format!("Output {item}"), language: language.to_owned(), text };
                return Ok(Outcome { documents: Some(vec![document]), ..Outcome::default() });
            }
            Record::Result(_) => {}
            _ => break,
        }
    }
    Err(Error::usage(format!("{item} is not a finished tool call of this conversation.")))
}
