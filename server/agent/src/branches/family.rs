//! A session among its relatives: `/tree`, `/compare` and `/report-back`.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use tine_protocol::{Action, ChangedFile, Document, Field, Menu, MenuRow, Outcome, Status};
use tine_store::catalog::{Row, label};
use tine_store::record::{Note, Origin, Record, Topic};
use tine_store::{EntryId, History};

use crate::commands::Invocation;
use crate::rewind::operation::changed_files;
use crate::rewind::{describe_files, timeline};
use crate::{Error, Result, Session, text};

/// The most of an answer that the draft of a report takes.
const REPORT_LENGTH: usize = 1_500;

fn family(session: &Session) -> Result<Vec<Row>> {
    let mut rows = session.agent.store.family(&session.family)?;
    rows.retain(|row| row.origin != Origin::Subagent && (row.used || row.id == session.id));
    Ok(rows)
}

fn name(row: &Row) -> String {
    label(&row.facts(), &row.first_prompt)
}

/// A relative by its id or name, or else any session that the words name.
pub(super) fn relative(session: &Arc<Session>, wanted: &str) -> Result<Arc<Session>> {
    let rows = family(session)?;
    match rows.iter().filter(|row| row.id.0 == wanted || name(row) == wanted).collect::<Vec<_>>()[..] {
        [only] => session.agent.open(&only.id),
        _ => crate::sessions::find(&session.agent, &session.folder(), &crate::sessions::Wanted::Any(wanted.to_owned())),
    }
}

fn ids(mut history: History) -> Result<HashSet<EntryId>> {
    let mut ids = HashSet::new();
    while let Some(node) = history.step()? {
        ids.insert(node.head.id);
    }
    Ok(ids)
}

pub(super) fn tree(call: Invocation) -> Result<Outcome> {
    let session = call.session()?;
    let (all, mut rows) = (family(session)?, Vec::new());
    let (store, known) = (&session.agent.store, all.iter().map(|row| &row.id).collect::<HashSet<_>>());
    let mut family = HashMap::<_, Vec<_>>::new();
    for row in all.iter().rev() {
        let parent = row.parent.as_ref().filter(|parent| **parent != row.id && known.contains(parent));
        family.entry(parent).or_default().push(row);
    }
    let mut children = |of| family.remove(&of).into_iter().flatten();
    let mut stack: Vec<_> = children(None).map(|row| (row, 0)).collect();
    while let Some((row, depth)) = stack.pop() {
        let prompts = match store.history(row)?.find(|head| head.kind == "prompt")?.map(|entry| entry.record) {
            Some(Record::Prompt(last)) => last.number,
            _ => 0,
        };
        let mut about = vec![text::count(prompts as usize, "prompt")];
        let marks = [
            (row.id == session.id, "you are here"),
            (store.status(&row.id)? != Status::Idle, "running"),
            (super::worktree::of(&row.facts()).is_some(), "worktree"),
            (row.archived, "archived"),
        ];
        about.extend(marks.into_iter().filter(|(on, _)| *on).map(|(_, mark)| mark.to_owned()));
        let indent = |depth: usize| if depth == 0 { String::new() } else { format!("{}└ ", "  ".repeat(depth - 1)) };
        let title = indent(depth) + &text::line(&name(row), 70);
        rows.push(MenuRow::new(title, format!("/resume {}", row.id)).described(about.join(", ")));
        let left = if row.rewound { abandoned(&*session.agent.open(&row.id)?)? } else { Vec::new() };
        for (entry, prompt) in left {
            let command = format!("/branch --of {} --at {entry}", row.id);
            let title = format!("{}Rewound: {}", indent(depth + 1), text::line(&prompt, 60));
            rows.push(MenuRow::new(title, command).described("continue it in a branch"));
        }
        stack.extend(children(Some(&row.id)).map(|row| (row, depth + 1)));
    }
    if rows.is_empty() {
        return Ok(Outcome::say("This session is not kept, so it has no tree."));
    }
    Ok(Menu { title: "This session's family".to_owned(), rows }.into())
}

/// Where each line of turns that a rewind left behind ends, with its last prompt.
fn abandoned(session: &Session) -> Result<Vec<(EntryId, String)>> {
    let (mut listed, mut found) = (ids(session.history())?, Vec::new());
    let steps = timeline::steps(session, 0)?;
    let moves =
        steps.iter().rev().filter(|step| step.files.restore.as_ref().is_some_and(|restore| restore.to.is_some()));
    for step in moves.filter(|step| step.session == session.id) {
        let mut history = session.history().from(Some(step.link));
        // The end is the entry before the restore, whose changes to files are no part of those turns.
        let (_, Some(end)) = (history.step()?, history.step()?) else { continue };
        let last = session.history().from(Some(end.link())).find(|head| head.kind == "prompt")?;
        if let Some((id, Record::Prompt(prompt))) = last.map(|entry| (entry.id(), entry.record))
            && listed.insert(id)
        {
            found.push((if end.head.kind == "prompt" { step.link.id } else { end.head.id }, prompt.text));
        }
    }
    found.reverse();
    Ok(found)
}

/// What a session did after it parted from another.
struct Side {
    /// Prompts and answers, in Markdown.
    talk: Vec<String>,
    last_answer: String,
    files: Vec<ChangedFile>,
}

fn side(session: &Session, other: &Session) -> Result<Side> {
    let (shared, mut history) = (ids(other.history())?, session.history());
    let (mut talk, mut last_answer, mut parted) = (Vec::new(), String::new(), 0);
    while let Some(node) = history.step()? {
        if shared.contains(&node.head.id) {
            parted = node.at;
            break;
        }
        let wanted = matches!(&*node.head.kind, "prompt" | "reply");
        match wanted.then(|| history.read(node)).transpose()?.flatten().map(|entry| entry.record) {
            Some(Record::Prompt(prompt)) => {
                talk.push(format!("### Prompt {}\n\n{}", prompt.number, text::block("text", &prompt.text)))
            }
            Some(Record::Reply(reply)) if !reply.message.text().trim().is_empty() => {
                if last_answer.is_empty() {
                    last_answer = reply.message.text();
                }
                talk.push(reply.message.text());
            }
            _ => {}
        }
    }
    talk.reverse();
    let files = changed_files(session, &timeline::changes(&timeline::steps(session, parted)?))?;
    Ok(Side { talk, last_answer, files })
}

#[derive(clap::Parser)]
struct Pair {
    #[arg(num_args = 0..=2)]
    branches: Vec<String>,
}

pub(super) fn compare(call: Invocation) -> Result<Outcome> {
    let (session, Pair { branches }) = (call.session()?, call.parse()?);
    let mut pair = branches.iter().map(|name| relative(session, name)).collect::<Result<Vec<_>>>()?;
    if pair.is_empty() {
        let others: Vec<_> = family(session)?.into_iter().filter(|row| row.id != session.id).collect();
        match &others[..] {
            [] => return Err(Error::failed("This session has no branch to compare with. /branch makes one.")),
            [only] => pair.push(session.agent.open(&only.id)?),
            _ => {
                let rows = others.iter().map(|row| MenuRow::new(name(row), format!("/compare {}", row.id))).collect();
                return Ok(Menu { title: "Compare this session with".to_owned(), rows }.into());
            }
        }
    }
    let (left, right) = if let [left, right] = &pair[..] { (left, right) } else { (session, &pair[0]) };
    if left.id == right.id {
        return Err(Error::usage("That is the same session twice. Name another; /tree lists the family."));
    }
    Ok(Outcome { documents: Some(vec![document(left, right)?, document(right, left)?]), ..Outcome::default() })
}

fn document(session: &Session, other: &Session) -> Result<Document> {
    let (state, side) = (session.state(), side(session, other)?);
    let model = state.facts.model.as_ref().map_or("none yet".to_owned(), |model| text::code(&model.name));
    let (title, cost) = (state.label(), text::money(state.facts.total_spent().price()));
    let file =
        |file: &ChangedFile| format!("- {} +{} -{}\n", text::code(file.path.display()), file.added, file.removed);
    let files = if side.files.is_empty() { "None.\n".to_owned() } else { side.files.iter().map(file).collect() };
    let talk = if side.talk.is_empty() { "Nothing.".to_owned() } else { side.talk.join("\n\n") };
    let text = format!(
        "# {}\n\n- Model: {model}\n- Cost of the session: {cost}\n\n## Files changed since they parted\n\n{files}\n\
         ## Said since they parted\n\n{talk}\n",
        text::code(&title),
    );
    Ok(Document { title, language: "markdown".to_owned(), text })
}

pub(super) fn report_back(call: Invocation) -> Result<Outcome> {
    let session = call.session()?;
    let state = session.state();
    let parent = state
        .facts
        .parent
        .as_ref()
        .ok_or_else(|| Error::failed("This session is not a branch, so it has no parent to report to."))?;
    let parent = call.agent.open(parent).map_err(|error| Error::failed(format!("Cannot reach the parent. {error}")))?;
    let draft = || -> Result<String> {
        let Side { last_answer, files, .. } = side(session, &parent)?;
        let answer = last_answer.trim();
        let kept = &answer[..answer.floor_char_boundary(REPORT_LENGTH)];
        let cut = if kept.len() < answer.len() { "…" } else { "" };
        let place = if session.folder() == parent.folder() { "" } else { " in its own worktree" };
        let changed =
            if files.is_empty() { String::new() } else { format!("Changed{place}: {}", describe_files(&files)) };
        Ok(format!("{kept}{cut}\n\n{changed}").trim().to_owned())
    };
    let findings = match call.text() {
        Some("--yes") if call.input.is_none() => draft()?,
        Some(text) => text.to_owned(),
        None if call.input.is_some() => String::new(),
        None => return Ok(Field::lines("Note for the parent", draft()?).ask("/report-back")),
    };
    if findings.is_empty() {
        return Err(Error::usage("The note is empty, so nothing was sent. Write what the branch found."));
    }
    let name = state.label();
    let note = Note::new(
        Topic::Event,
        format!("Report from {name}"),
        format!("The user reports from the branch \"{name}\":\n{findings}"),
    );
    parent.tell(note.shown(format!("**Report from the branch {}**\n\n{findings}", text::code(&name))))?;
    parent.sync()?;
    let open = Action::new("open", "Open the parent", format!("/resume {}", parent.id));
    Ok(Outcome {
        actions: Some(vec![open]),
        ..Outcome::say(format!("Added the note to {}.", text::code(parent.state().label())))
    })
}
