//! `/tasks`, `/agents` and `/transcript`: what runs in the background, and what subagents did.

use std::sync::Arc;

use tine_protocol::{Action, Document, Item, ItemKind, Menu, MenuRow, Outcome, SessionId};
use tine_store::record::Record;

use super::{agent_type, background, role};
use crate::commands::Invocation;
use crate::{Error, Result, Session, text};

const LISTED_SUBAGENTS: usize = 50;

fn document(title: String, language: &str, text: String) -> Outcome {
    Outcome { documents: Some(vec![Document { title, language: language.to_owned(), text }]), ..Outcome::default() }
}

pub(super) fn tasks(call: Invocation) -> Result<Outcome> {
    let session = call.session()?;
    let Some(typed) = call.text() else {
        let row = |task: &Arc<background::Task>| {
            let about = format!("{}, {}", task.id, task.state());
            MenuRow::new(text::line(&task.title, 80), format!("/tasks {}", task.id)).described(about)
        };
        let rows: Vec<_> = background::tasks(session).iter().rev().map(row).collect();
        return Ok(match rows.is_empty() {
            true => Outcome::say("Nothing runs in the background here."),
            false => Menu { title: "Background commands and subagents".to_owned(), rows }.into(),
        });
    };
    let stop = typed.strip_prefix("stop ").map(str::trim);
    let id = stop.unwrap_or(typed);
    let task = background::find(session, id)
        .ok_or_else(|| Error::usage(format!("There is no background task {id}. /tasks lists them.")))?;
    let (title, running) = (text::code(text::line(&task.title, 80)), task.end.get().is_none());
    if stop.is_some() && running {
        task.stop.cancel();
        return Ok(Outcome::say(format!("Stopping {title}.")));
    }
    let shown = match &task.subagent {
        _ if stop.is_some() => Outcome::default(),
        Some(subagent) => read(&*call.agent.open(subagent)?)?,
        None => {
            let tools = session.tools()?;
            let output = tools.environment.mask(&tools.jobs.peek(id).unwrap_or_default()).into_owned();
            let output = if output.is_empty() { "(no output since the model last read it)" } else { &output };
            document(format!("Output of {id}"), "text", format!("$ {}\n{output}", task.title))
        }
    };
    let actions = running.then(|| vec![Action::new("stop", "Stop", format!("/tasks stop {id}"))]);
    Ok(Outcome { text: Some(format!("{title}: {}.", task.state())), actions, ..shown })
}

pub(super) fn agents(call: Invocation) -> Result<Outcome> {
    let config = match &call.session {
        Some(session) => session.configure()?,
        None => Arc::new(call.agent.config(&call.folder)?),
    };
    let mut warnings = Vec::new();
    let line = |kind: role::Kind| {
        let from = kind.path.map_or("built in".to_owned(), |path| text::code(path.display()));
        format!("- {} ({from}): {}\n", text::code(&kind.name), text::code(text::line(&kind.description, 120)))
    };
    let kinds: String = role::kinds(&config, &mut warnings).into_iter().map(line).collect();
    let said = format!("{kinds}\nAdd your own in `.claude/agents/NAME.md`.\n\n{}", warnings.join("\n\n"));
    let rows = call.session.as_ref().map(ran).transpose()?.filter(|rows| !rows.is_empty());
    let menu = rows.map(|rows| Menu { title: "Open a subagent's transcript".to_owned(), rows });
    Ok(Outcome { menu, ..Outcome::say(said.trim_end()) })
}

/// The subagents that a session has started, newest first.
fn ran(session: &Arc<Session>) -> Result<Vec<MenuRow>> {
    let (mut history, mut rows) = (session.history(), Vec::new());
    while rows.len() < LISTED_SUBAGENTS
        && let Some(entry) = history.find(|head| head.kind == "result")?
    {
        let Record::Result(tine_store::record::ToolResult { session: Some(id), .. }) = entry.record else { continue };
        let subagent = match session.agent.open(&id) {
            // An imported or exported conversation names subagents that did not come with it.
            Err(Error::Store(tine_store::Error::NotFound(_))) => continue,
            opened => opened?,
        };
        rows.push(MenuRow::new(subagent.state().label(), format!("/transcript {id}")).described(about(&subagent)));
    }
    Ok(rows)
}

fn about(subagent: &Session) -> String {
    let facts = &subagent.state().facts;
    let calls = text::count(facts.tool_calls as usize, "call");
    let cost = text::money(facts.total_spent().price());
    format!("{}, {calls}, cost {cost}", agent_type(subagent).unwrap_or_else(|| "subagent".to_owned()))
}

pub(super) fn transcript(call: Invocation) -> Result<Outcome> {
    match call.text() {
        Some(id) => read(&*call.agent.open(&SessionId(id.to_owned()))?),
        None => agents(call),
    }
}

fn read(subagent: &Session) -> Result<Outcome> {
    let part = |item: Item| match item.kind {
        ItemKind::Prompt => format!("## Task\n\n{}", text::block("text", &item.text)),
        ItemKind::Tool => {
            let output = item.diff.map_or_else(|| text::block("text", &item.text), |diff| text::block("diff", &diff));
            format!("{}\n\n{output}", text::code(item.title.unwrap_or_default()))
        }
        ItemKind::Error => text::block("text", &item.text),
        _ => item.text,
    };
    let items = subagent.last_items(usize::MAX)?.into_iter().filter(|item| item.kind != ItemKind::Thinking);
    let label = subagent.state().label();
    let head = format!("# {}\n\n{}", text::code(&label), text::code(about(subagent)));
    let text = [head].into_iter().chain(items.map(part)).collect::<Vec<_>>().join("\n\n");
    Ok(document(format!("Subagent: {label}"), "markdown", text + "\n"))
}
