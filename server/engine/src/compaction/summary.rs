//! Replacing a part of the history with a summary.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use tine_context::carry::{self, Fresh, Rejected};
use tine_context::cut::{self, Span};
use tine_context::{Context, Limits, estimate, summary};
use tine_model::{ErrorKind, Event, Request, Stop};
use tine_protocol::{CompactParams, Compacted, PromptRef};
use tine_session::{Error, Hold, Result, Session, blocking};
use tine_store::record::{Kind, Note, Record, Topic};
use tine_store::{EntryId, State};
use tokio_util::sync::CancellationToken;

use super::kept;
use crate::model::Connection;
use crate::turn::setup;
use crate::turn_hooks::{HOOKS, Trigger};
use crate::{Turn, prompt, supervisor};

/// Below this, a request that still overflows is not too large but wrong in some other way.
const SMALLEST_CHUNK: u64 = 400;

/// Compacts because the user asked. Whatever fails, nothing changes. Dropping the future stops it.
pub async fn compact(session: &Session, params: CompactParams) -> Result<Compacted> {
    let reader = session.clone();
    let span = blocking(move || match (&params.from, &params.up_to) {
        (Some(_), Some(_)) => Err(Error::usage("Give either `from` or `upTo`, not both.")),
        (Some(prompt), None) => Ok(Span::From(find_prompt(&reader, prompt)?)),
        (None, Some(prompt)) => Ok(Span::UpTo(find_prompt(&reader, prompt)?)),
        (None, None) => Ok(Span::Asked),
    })
    .await?;
    session.configure().await?;
    let unwanted = CancellationToken::new();
    let _cancel_if_dropped = unwanted.clone().drop_guard();
    let work = move |hold: Hold| async move {
        let compacted = unwanted.run_until_cancelled(compact_held(&hold, span, params.focus.as_deref())).await;
        compacted.unwrap_or(Err(Error::Cancelled))
    };
    supervisor::with_lock(session, work).await
}

async fn compact_held(hold: &Hold, span: Span, focus: Option<&str>) -> Result<Compacted> {
    let turn = Turn::start(hold, None).await?;
    let focus = focus.map(str::trim).filter(|focus| !focus.is_empty());
    summarize(&turn, &hold.session.model().limits, span, focus, true).await
}

fn find_prompt(session: &Session, wanted: &PromptRef) -> Result<EntryId> {
    let mut history = session.history();
    while let Some(entry) = history.find(|head| head.kind == Kind::Prompt)? {
        match (wanted, &entry.record) {
            (PromptRef::Number(number), Record::Prompt(prompt)) if prompt.number == *number => return Ok(entry.id()),
            (PromptRef::Item(item), _) if *item == entry.id().item() => return Ok(entry.id()),
            _ => {}
        }
    }
    Err(Error::usage("This conversation has no such prompt. `/rewind` lists them with their numbers."))
}

/// `whole` says that the context as it stands may be sent, which reuses the provider's cache.
pub(super) async fn summarize(
    turn: &Arc<Turn>,
    limits: &Limits,
    span: Span,
    focus: Option<&str>,
    whole: bool,
) -> Result<Compacted> {
    let session = &turn.session;
    let automatic = span == Span::Automatic;
    let trigger = if automatic { Trigger::Automatic } else { Trigger::User };
    let state = session.state();
    let context = Context::build(&state);
    let range = cut::range(&context, limits, span).map_err(Error::failed)?;
    for hook in HOOKS {
        hook.before_compact(turn, trigger, focus).await?;
    }
    let reader = session.clone();
    let briefing = blocking(move || setup::briefing(&reader)).await?.notes;
    let writer = Summarizer { turn, limits, context: &context, focus };
    turn.root().set_activity("Compacting…");
    let written = async {
        let unchanged = |note: &Note| state.told(note.topic, &note.label).is_some_and(|told| told.text == note.text);
        // Memory files may say how to summarize. Nothing else in the briefing is worth missing the cache for.
        let is_current = briefing.iter().filter(|note| note.topic == Topic::Memory).all(unchanged);
        let cached = whole && matches!(span, Span::Automatic | Span::Asked) && is_current;
        match if cached { writer.in_one_request().await? } else { None } {
            Some(summary) => Ok(summary),
            None => writer.in_chunks(&briefing, range.clone()).await,
        }
    };
    let written = turn.unless_cancelled(written).await;
    turn.root().set_activity("");
    let summary = estimate::shorten(&written?, context.unscaled(limits.summary()));
    let briefing = [briefing, tokio::task::block_in_place(|| prompt::save_unseen(session, &state, &range))?].concat();
    let fresh = Fresh { briefing, files: recent_files(turn, &state, &range)? };
    let limits = *limits;
    let text = summary.clone();
    let stored = session.write(move |writer| {
        let id = EntryId::random();
        // Under the turn lock the history can only have grown, by notes, which stay after the summary.
        let state = writer.state().clone();
        let mut record =
            carry::compaction(&Context::build(&state), &limits, range, id, &text, fresh).map_err(Error::failed)?;
        let large = kept::large_items(&carry::state_after(&state, id, &record));
        record.receipt.extend(large);
        let compacted = Compacted { tokens_before: record.tokens_before, tokens_after: record.tokens_after };
        writer.append_as(id, Record::Compaction(Box::new(tine_store::record::Compaction { automatic, ..record })))?;
        Ok(compacted)
    });
    let compacted = stored.await?;
    session.sync().await?;
    for hook in HOOKS {
        hook.after_compact(turn, trigger, &summary).await?;
    }
    Ok(compacted)
}

/// Files that were read or changed and are about to leave the context, the most recently changed first.
fn recent_files(turn: &Turn, state: &State, range: &Range<usize>) -> Result<Vec<(PathBuf, Option<String>)>> {
    const LARGEST_READ: u64 = 100_000;
    let tools = turn.workspace()?;
    let (carried, mut seen) = (&state.carried, std::collections::HashSet::new());
    for (index, entry) in state.live.iter().enumerate() {
        if let Record::Result(result) = &entry.record
            && (carried.dropped.contains(&result.item)
                || !range.contains(&index) && !result.stubbed && result.diff.is_none() && result.basis.is_none())
        {
            seen.extend(&result.file);
        }
    }
    // A command may have changed a file, such as `.env`, that the model has never been allowed to read.
    let readable = |path: &PathBuf| {
        let input = serde_json::Map::from_iter([("file_path".to_owned(), path.to_string_lossy().into())]);
        carried.touched.contains(path) && matches!(tools.check("Read", &input), tine_tools::Decision::Allow)
    };
    let paths = carried
        .changed
        .iter()
        .rev()
        .chain(carried.touched.iter().rev())
        .filter(|path| seen.insert(path) && readable(path));
    let mut files: Vec<_> =
        paths.filter_map(|path| Some((path, path.metadata().ok().filter(|file| file.is_file())?))).collect();
    files.sort_by_key(|(_, metadata)| std::cmp::Reverse(metadata.modified().ok()));
    let read = |(path, metadata): (&PathBuf, std::fs::Metadata)| {
        let output = (metadata.len() <= LARGEST_READ).then(|| tine_tools::read_file(&tools.child(), path, None, None));
        (path.clone(), output.filter(|output| !output.is_error && output.images.is_empty()).map(|output| output.text))
    };
    Ok(files.into_iter().take(carry::FILES).map(read).collect())
}

struct Summarizer<'a> {
    turn: &'a Arc<Turn>,
    limits: &'a Limits,
    context: &'a Context<'a>,
    focus: Option<&'a str>,
}

impl Summarizer<'_> {
    /// `None` if the request was too large.
    async fn send(&self, request: &Request<'_>) -> Result<Option<tine_model::Reply>> {
        let mut on_event = |event: Event<'_>| {
            if let Event::Retry { attempt, of, cause, .. } = event {
                self.turn.root().set_activity(format!("Compacting (attempt {attempt} of {of}): {cause}"));
            }
        };
        match self.turn.model.ask("summary", request, &mut on_event).await {
            Ok((reply, spend)) => self.turn.spend(spend).await.map(|()| Some(reply)),
            Err(error) if matches!(error.kind, ErrorKind::Auth | ErrorKind::Other) => Err(error.into()),
            Err(error) => {
                tracing::debug!("a request for a summary was refused: {error}");
                Ok(None)
            }
        }
    }

    /// Asks for no more words than fit in `room` tokens of output.
    fn instruction(&self, room: u64) -> String {
        summary::instruction(self.focus, self.limits.summary().min(room))
    }

    /// `None` if that does not fit, or if the model calls a tool instead.
    async fn in_one_request(&self) -> Result<Option<String>> {
        let state = self.context.state;
        let total = self.context.total() + estimate::tokens(&self.instruction(u64::MAX));
        // This is a turn's own limit, since a lower one would change the thinking budget and so miss the cache.
        let max_tokens = self.limits.max_tokens(total);
        // The model thinks as it does in a turn, which may take three quarters of the output.
        let room = max_tokens / 4;
        if max_tokens < self.limits.max_output && room < self.limits.summary() / 3 {
            return Ok(None);
        }
        let messages = self.context.asking(self.instruction(room));
        let family = self.turn.session.family().to_string();
        let mut request = self.turn.model.request(&state.carried.setup, messages, max_tokens, &family);
        request.caching = tine_context::cache::for_last_use(self.context, tine_session::text::now());
        self.send(&request).await?.filter(|reply| reply.calls().next().is_none()).as_ref().map(accepted).transpose()
    }

    /// Folds the history, as text, into a summary. However large it is, each request fits.
    async fn in_chunks(&self, briefing: &[Note], range: Range<usize>) -> Result<String> {
        let transcript = summary::transcript(self.context.state, range);
        let (mut rest, mut so_far) = (transcript.as_str(), String::new());
        let largest = self.limits.share(0.8);
        let mut budget = self.context.unscaled(largest);
        // Some models think even when asked not to, so half of the output is left for that.
        let instruction = self.instruction(self.limits.max_tokens(largest) / 2);
        loop {
            let (text, left) = summary::step(briefing, &so_far, rest, &instruction, budget);
            let size = estimate::tokens(&text);
            let max_tokens = self.limits.max_tokens(self.context.scaled(size)).min(3 * self.limits.summary());
            let request = Connection::plain(self.turn.model.name(), summary::SYSTEM, text, max_tokens);
            match self.send(&request).await? {
                Some(reply) if left.is_empty() => return accepted(&reply),
                Some(reply) => {
                    (rest, so_far) = (left, estimate::shorten(&accepted(&reply)?, budget / 4));
                    let done = 100 - 100 * rest.len() / transcript.len();
                    self.turn.root().set_activity(format!("Compacting… {done}%"));
                }
                None if budget > SMALLEST_CHUNK => budget = budget.min(size) / 2,
                None => {
                    return Err(Error::failed(
                        "The endpoint refuses even a short request for a summary. Run `tine doctor`.",
                    ));
                }
            }
        }
    }
}

fn accepted(reply: &tine_model::Reply) -> Result<String> {
    let text = reply.text();
    let text = text.trim().trim_start_matches("<summary>").trim_end_matches("</summary>").trim();
    match reply.stop {
        _ if text.is_empty() => Err(Error::failed(Rejected::Empty)),
        Stop::End => Ok(text.to_owned()),
        _ => Err(Error::failed(Rejected::CutOff)),
    }
}
