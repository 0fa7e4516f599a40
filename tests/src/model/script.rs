//! The model's state, and the choice of an answer to a request.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use super::cache::{Cache, Prefixes};
use super::request::tokens;
use super::{Api, HttpError, Kind, Options, Request, Step, Stop, parse, rules, say, signature};

pub type Responder = Box<dyn FnMut(&Request) -> Option<Step> + Send>;

#[derive(Default)]
pub struct Script {
    pub options: Options,
    pub steps: VecDeque<Step>,
    pub responder: Option<Responder>,
    pub requests: VecDeque<Arc<Request>>,
    /// The refusals that no option asked for.
    pub refusals: Vec<String>,
    pub released: HashSet<String>,
    pub reached: HashSet<String>,
    /// The model that was last asked to load, as Ollama is.
    pub loaded: Option<String>,
    pub stopped: bool,
    pub serial: u64,
    pub cache: Cache,
}

/// Reads `request`, and says why a real API would refuse it.
pub fn inspect(endpoint: &str, request: &mut Request, options: &Options) -> Result<(), HttpError> {
    let read = parse::read(request, options);
    if options.lenient {
        return Ok(());
    }
    if !rules::has_key(request, options) {
        return Err(HttpError::new(401, "invalid API key"));
    }
    read.and_then(|()| rules::check(request, options))
        .and_then(|()| signature::verify(endpoint, request))
        .map_err(|why| HttpError::new(400, why))
}

impl Script {
    /// Chooses the step that answers `request`, and fills in its usage or its refusal.
    pub fn answer(&mut self, request: &mut Request, verdict: Result<(), HttpError>) -> Step {
        let prefixes = Prefixes::of(request);
        let refused = match verdict {
            Err(error) => {
                self.refusals.push(error.message.clone());
                Some(Step { error: Some(error), ..Step::default() })
            }
            Ok(()) => self.refuse_by_option(request, prefixes.tokens()),
        };
        self.serial += 1;
        if let Some(step) = refused {
            request.refusal = Some(step.error.as_ref().map_or("too long".to_owned(), |error| error.message.clone()));
            return step;
        }
        let mut step = self.next_step(request);
        for (index, call) in step.calls.iter_mut().enumerate() {
            call.id.get_or_insert_with(|| match request.api {
                _ if self.options.nine_character_ids => format!("c{:05}{index:03}", self.serial),
                Api::Anthropic => format!("toolu_{}_{index}", self.serial),
                Api::Responses | Api::Chat => format!("call_{}_{index}", self.serial),
            });
        }
        if step.error.is_none() {
            request.usage = self.cache.bill(request, &prefixes);
            let texts = step.think.iter().chain(&step.say).map(|text| tokens(text));
            request.usage.output = texts.chain(step.calls.iter().map(|call| tokens(&call.arguments()))).sum();
        }
        if let Some(input) = step.input_tokens {
            let usage = &mut request.usage;
            (usage.input, usage.cache_read, usage.cache_write) = (input, usage.cache_read.min(input), 0);
        }
        step
    }

    pub fn record(&mut self, request: Request) {
        self.requests.push_back(Arc::new(request));
        let excess = self.requests.len().saturating_sub(self.options.keep_last.unwrap_or(usize::MAX));
        self.requests.drain(..excess);
    }

    fn refuse_by_option(&self, request: &Request, tokens: u64) -> Option<Step> {
        if self.options.refuse_images && request.blocks().any(|(_, block)| block.images() > 0) {
            return Some(super::http_error(400, "This model does not support image input."));
        }
        if self.options.byte_limit.is_some_and(|limit| request.raw.len() > limit) {
            return Some(super::http_error(413, "Request exceeds the maximum allowed number of bytes."));
        }
        if !self.options.models.is_empty() && !self.options.models.contains(&request.model) {
            return Some(super::http_error(400, &format!("Invalid model name passed in model={}.", request.model)));
        }
        if let Some(error) = self.options.provider.and_then(|provider| provider.refusal(request, tokens, &self.options))
        {
            return Some(Step { error: Some(error), ..Step::default() });
        }
        let limit = self.options.context_limit.filter(|&limit| tokens > limit)?;
        let error = self.options.overflow.error(request.api, tokens, limit);
        Some(Step { error, stop: Some(Stop::MaxTokens), ..Step::default() })
    }

    fn next_step(&mut self, request: &Request) -> Step {
        let first =
            |conditional| self.steps.iter().position(|step| step.is_conditional() == conditional && step.fits(request));
        let scripted = match first(true).or_else(|| first(false)) {
            Some(index) if self.steps[index].repeat => Some(self.steps[index].clone()),
            Some(index) => self.steps.remove(index),
            None => self.responder.as_mut().and_then(|respond| respond(request)),
        };
        scripted.unwrap_or_else(|| match request.kind {
            Kind::Turn => say(super::DEFAULT_ANSWER),
            Kind::Title => say(super::DEFAULT_TITLE),
            Kind::Summary => say(super::DEFAULT_SUMMARY),
        })
    }
}
