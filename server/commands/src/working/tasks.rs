//! `/tasks`: read and stop what runs in the background.

use std::sync::Arc;

use tine_engine::tasks::{self, Task, Work};
use tine_protocol::{Menu, Outcome};
use tine_session::{Error, Result, Session, text};

use super::transcript::transcript;
use crate::command::{document, first_word};
use crate::{Command, Invocation};

pub enum Tasks {
    List,
    Read(String),
    Stop(String),
}

impl Command for Tasks {
    const NAME: &str = "tasks";
    const ALIASES: &[&str] = &["bashes"];
    const USAGE: &str = "[ID|stop ID]";
    const ABOUT: &str = "Read and stop background commands and subagents";

    fn parse(arguments: &str) -> Result<Self> {
        Ok(match first_word(arguments) {
            ("", _) => Self::List,
            ("stop", id) if !id.is_empty() => Self::Stop(id.to_owned()),
            _ => Self::Read(arguments.to_owned()),
        })
    }

    fn arguments(&self) -> String {
        match self {
            Self::List => String::new(),
            Self::Read(id) => id.clone(),
            Self::Stop(id) => format!("stop {id}"),
        }
    }

    fn run(self, call: &Invocation) -> Result<Outcome> {
        let session = call.session()?;
        match self {
            Self::List => Ok(list(session)),
            Self::Read(id) => read(call, &*find(session, &id)?),
            Self::Stop(id) => Ok(stop(&*find(session, &id)?)),
        }
    }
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
    let rows: Vec<_> = tasks::list(session).iter().rev().map(row).collect();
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
