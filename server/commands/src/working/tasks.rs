//! `/tasks`: read and stop what runs in the background, and send a running command there.

use std::sync::Arc;

use tine_engine::background;
use tine_engine::tasks::{self, Task, Work};
use tine_protocol::{Menu, Outcome, TaskStatus};
use tine_session::{Error, Result, Session, View, text};
use tine_store::record::Order;

use super::transcript::transcript;
use crate::command::{document, first_word};
use crate::{Command, Invocation};

pub enum Tasks {
    List,
    Read(String),
    /// By its id, or by its call's.
    Stop(String),
    /// The command of the call with this id or, if it is empty, every one that the turn waits for.
    SendToBackground(String),
}

impl Command for Tasks {
    const NAME: &str = "tasks";
    const ALIASES: &[&str] = &["bashes"];
    const USAGE: &str = "[ID|stop ID|background]";
    const ABOUT: &str = "Read and stop background commands and subagents, or send the running command there";

    fn parse(arguments: &str) -> Result<Self> {
        Ok(match first_word(arguments) {
            ("", _) => Self::List,
            ("stop", id) if !id.is_empty() => Self::Stop(id.to_owned()),
            ("background", item) => Self::SendToBackground(item.to_owned()),
            _ => Self::Read(arguments.to_owned()),
        })
    }

    fn arguments(&self) -> String {
        match self {
            Self::List => String::new(),
            Self::Read(id) => id.clone(),
            Self::Stop(id) => format!("stop {id}"),
            Self::SendToBackground(item) => format!("background {item}").trim_end().to_owned(),
        }
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        match self {
            Self::List => Ok(list(session)),
            Self::Read(id) => read(call, &*find(session, &id)?),
            Self::Stop(id) => match session.view().tasks().find(|task| task.item.0 == id) {
                Some(task) => {
                    call.block_on(background::give(session, Order::StopTask(task.item.clone())))?;
                    Ok(Outcome::default())
                }
                None => Ok(stop(&*find(session, &id)?)),
            },
            Self::SendToBackground(item) => send_to_background(call, &item),
        }
    }
}

/// A session's tasks in every process, with their buttons.
pub fn shown_tasks(view: &View) -> Vec<tine_protocol::Task> {
    let with_actions = |task: &tine_protocol::Task| {
        let item = task.item.0.clone();
        let actions = match task.state {
            TaskStatus::Foreground => vec![Tasks::SendToBackground(item).action("background", "Send to background")],
            TaskStatus::Running => vec![Tasks::Stop(item).action("stop", "Stop")],
            TaskStatus::Done | TaskStatus::Failed | TaskStatus::Stopped => Vec::new(),
        };
        tine_protocol::Task { actions, ..task.clone() }
    };
    view.tasks().map(with_actions).collect()
}

fn send_to_background(call: &Invocation, item: &str) -> Result<Outcome> {
    let session = call.session()?;
    let view = session.view();
    let is_meant =
        |task: &&tine_protocol::Task| task.state == TaskStatus::Foreground && (item.is_empty() || task.item.0 == item);
    let commands: Vec<_> = view.tasks().filter(is_meant).collect();
    if commands.is_empty() {
        return Err(Error::usage("The turn is not waiting for a command. /background lets the whole session run on."));
    }
    for command in commands {
        call.block_on(background::give(session, Order::SendToBackground(command.item.clone())))?;
    }
    Ok(Outcome::default())
}

fn find(session: &Session, id: &str) -> Result<Arc<Task>> {
    tasks::find(session, id)
        .ok_or_else(|| Error::usage(format!("There is no background task {id}. /tasks lists them.")))
}

fn list(session: &Session) -> Outcome {
    let row = |task: &Arc<Task>| {
        let about = format!("{}, {}", task.id, task.state());
        Tasks::Read(task.id.clone()).row(text::line(&task.title, 80)).described(about)
    };
    let mut rows: Vec<_> = tasks::list(session).iter().rev().map(row).collect();
    // What another process runs, or a command left running, has no output to read here.
    let readable: Vec<_> = tasks::list(session).iter().map(|task| task.item.clone()).collect();
    for task in
        session.view().tasks().filter(|task| task.state == TaskStatus::Running && !readable.contains(&task.item))
    {
        let stop = Tasks::Stop(task.item.0.clone()).row(format!("Stop {}", task.title));
        rows.push(stop.described(&task.label).destructive());
    }
    if rows.is_empty() {
        return Outcome::say("Nothing runs in the background here.");
    }
    Menu { title: "Background commands and subagents".to_owned(), rows }.into()
}

fn read(call: &Invocation, task: &Task) -> Result<Outcome> {
    let shown = match &task.work {
        Work::Subagent { session, .. } => transcript(&call.client.open(session)?)?,
        Work::Command { .. } => {
            let output = task.unread_output();
            let output = if output.is_empty() { "(no output since the model last read it)" } else { &output };
            document(format!("Output of {}", task.id), "text", format!("$ {}\n{output}", task.title))
        }
    };
    let actions = task.is_running().then(|| vec![Tasks::Stop(task.id.clone()).action("stop", "Stop")]);
    Ok(Outcome { text: Some(state_line(task)), actions, ..shown })
}

fn stop(task: &Task) -> Outcome {
    if !task.is_running() {
        return Outcome::say(state_line(task));
    }
    task.stop.cancel();
    Outcome::say(format!("Stopping {}.", title(task)))
}

fn title(task: &Task) -> String {
    text::code(text::line(&task.title, 80))
}

fn state_line(task: &Task) -> String {
    format!("{}: {}.", title(task), task.state())
}
