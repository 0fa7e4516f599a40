//! Getting a request past an endpoint that finds it too large, and what may be learned from that.

use std::sync::Arc;

use tine_context::{Context, Limits, images};
use tine_model::{Block, ErrorKind, Message, Role, presets};
use tine_session::model::ModelFacts;
use tine_session::{Error, Result, text};
use tine_store::State;
use tine_store::record::Record;

use super::fit::{shrink, too_many_instructions};
use super::undo;
use crate::Turn;
use crate::model::window::{infer_window, learn_window};
use crate::turn::setup::warn_once;

/// How often one request is shrunk and sent again.
const RECOVERIES: u32 = 6;
/// No endpoint's limit is below this, so a smaller request was refused for another reason.
const SMALLEST_LIMIT: u64 = 3_500;
/// Images of more bytes than this are a likelier cause of an unexplained refusal than the tokens are.
const HEAVY_IMAGES: usize = 1 << 20;

/// What a refusal is taken to be about.
#[derive(Clone, Copy, PartialEq)]
enum Cause {
    /// The endpoint said so, perhaps with its limit and its own count.
    Tokens {
        limit: Option<u64>,
        sent: Option<u64>,
    },
    Bytes,
    /// The endpoint did not say, but a tiny request passed and this one failed again.
    Size,
}

/// A window that is believed once a request within it has passed.
#[derive(Clone, Copy)]
enum Lesson {
    ForProfile(u64),
    ForSession(u64),
}

/// The attempts to get one request past the endpoint.
#[derive(Default)]
pub(crate) struct Overflow {
    attempts: u32,
    /// The unexplained refusal after which the request was repeated as it was.
    unexplained: Option<tine_model::Error>,
    lesson: Option<Lesson>,
    /// The session before it was shrunk for a refusal that was not plainly about tokens.
    before_guess: Option<Arc<State>>,
}

impl Overflow {
    /// Prepares another attempt if `error` may be about size. Otherwise, or when that cannot help, returns an error.
    pub async fn recover(&mut self, turn: &Arc<Turn>, error: tine_model::Error) -> Result<()> {
        let Err(failure) = self.prepare(turn, error.clone()).await else { return Ok(()) };
        let Some(before) = self.before_guess.take() else { return Err(failure) };
        undo::shrinking_since(&turn.session, before).await?;
        if matches!(failure, Error::Cancelled) || !matches!(error.kind, ErrorKind::Rejected | ErrorKind::TooLarge) {
            return Err(failure);
        }
        tracing::debug!("shrinking a refused request ended with: {failure}");
        let message = format!(
            "{error}\n\nCompacting did not get the request through, so the context is not left compacted. \
             If the endpoint refuses something in the conversation, `/rewind` to before it."
        );
        Err(tine_model::Error { message, ..error }.into())
    }

    async fn prepare(&mut self, turn: &Arc<Turn>, error: tine_model::Error) -> Result<()> {
        let state = turn.session.state();
        let cause = match error.kind {
            _ if self.attempts >= RECOVERIES => return Err(error.into()),
            ErrorKind::Overflow { limit, sent } => Cause::Tokens { limit: limit.filter(|&limit| limit > 0), sent },
            ErrorKind::TooLarge => Cause::Bytes,
            ErrorKind::Rejected if self.unexplained.is_none() && may_be_about_size(turn).await? => {
                self.unexplained = Some(error);
                return Ok(());
            }
            ErrorKind::Rejected if self.unexplained.is_none() => return Err(error.into()),
            ErrorKind::Rejected if images::bytes(&state) > HEAVY_IMAGES => Cause::Bytes,
            ErrorKind::Rejected => Cause::Size,
            _ => return Err(error.into()),
        };
        self.attempts += 1;
        if cause == Cause::Bytes
            && let Some(entry) = images::older_half(&state)
        {
            turn.session.append(Record::Shed { entry }).await?;
            let told = "A request had too many bytes for the endpoint, so older images are left out from now on.";
            return warn_once(turn.root(), vec![told.to_owned()]).await;
        }
        self.make_room(turn, cause, error).await
    }

    async fn make_room(&mut self, turn: &Arc<Turn>, cause: Cause, error: tine_model::Error) -> Result<()> {
        let state = turn.session.state();
        let limits = turn.session.model().limits;
        let context = Context::build(&state);
        let total = context.total();
        let (limit, sent) = match cause {
            Cause::Tokens { limit, sent } => (limit, sent),
            Cause::Bytes | Cause::Size => (None, None),
        };
        // With no figure from the endpoint, its limit lies between the last request that passed and this one.
        let passed = state.anchor.map_or(0, |anchor| anchor.tokens);
        let window = limit.unwrap_or_else(|| passed.clamp(total * 6 / 10, total * 9 / 10));
        let is_news = window < limits.window && (limit.is_some() || window >= SMALLEST_LIMIT);
        match cause {
            Cause::Tokens { .. } if is_news => self.lesson = Some(Lesson::ForProfile(window)),
            Cause::Size if is_news => self.lesson = Some(Lesson::ForSession(window)),
            _ => {}
        }
        if limit.is_some() && is_news {
            let named = Limits { window, ..limits };
            if context.fixed() >= window {
                return Err(too_many_instructions(&context, &named));
            }
            keep_to(turn, window).await?;
            // Some servers count the output limit into the request, and that has now shrunk to fit.
            if total.max(sent.unwrap_or_default()) <= named.trigger() {
                return Ok(());
            }
        }
        // The endpoint's own count shows how far off the estimate was.
        let believed = match sent {
            Some(sent) if sent > total => (window as f64 * total as f64 / sent as f64) as u64,
            _ => window,
        };
        let tight = Limits { window: believed.min(limits.window).min(total), ..limits };
        let may_shrink = limits.auto_compact && context.fixed() < tight.window;
        if matches!(cause, Cause::Tokens { .. }) {
            self.before_guess = None;
        } else if may_shrink {
            self.before_guess.get_or_insert_with(|| state.clone());
        }
        if may_shrink && shrink(turn, &tight, false).await? { Ok(()) } else { Err(error.into()) }
    }

    /// Called once a request has passed.
    pub async fn learn(&self, turn: &Turn) {
        if let Err(error) = self.remember(turn).await {
            turn.session.show_error(&error);
        }
    }

    async fn remember(&self, turn: &Turn) -> Result<()> {
        let session = &turn.session;
        let (window, scope) = match (self.lesson, &self.unexplained) {
            (Some(Lesson::ForProfile(window)), _) => {
                learn_window(session.host(), &turn.model, window)?;
                (window, "there")
            }
            (Some(Lesson::ForSession(window)), _) => {
                infer_window(session, Some(window)).await?;
                (window, "in this session")
            }
            (None, Some(error)) if self.attempts == 0 => {
                let refusal = text::block("text", &error.message);
                return session
                    .notice(format!("A request was refused once, and passed when sent again.\n\n{refusal}"))
                    .await;
            }
            (None, _) => return Ok(()),
        };
        keep_to(turn, window).await?;
        session.notice(format!(
            "The endpoint refused a long request, so Tine now keeps to {} tokens {scope}. `/window forget` unlearns that.",
            text::tokens(window))).await
    }
}

async fn keep_to(turn: &Turn, window: u64) -> Result<()> {
    let model = turn.session.model();
    turn.session.set_model(ModelFacts { limits: Limits { window, guessed: false, ..model.limits }, ..model }).await
}

/// Whether an unexplained refusal may be a gateway's own wording for "too long". A provider's own API says so plainly.
async fn may_be_about_size(turn: &Arc<Turn>) -> Result<bool> {
    let state = turn.session.state();
    let limits = turn.session.model().limits;
    let is_large = Context::build(&state).total() > SMALLEST_LIMIT;
    if !is_large || !limits.auto_compact || presets::is_hosted(&turn.model.profile.endpoint) {
        return Ok(false);
    }
    let messages =
        vec![Message { role: Role::User, blocks: vec![std::borrow::Cow::Owned(Block::text("Reply with OK."))] }];
    let tiny = turn.model.request(&state.carried.setup, messages, limits.max_tokens(0), "probe");
    match turn.unless_cancelled(async { Ok(turn.model.ask("probe", &tiny, &mut |_| {}).await) }).await? {
        Ok((_, spend)) => turn.spend(spend).await.map(|()| true),
        Err(_) => Ok(false),
    }
}
