//! Sends a request until it is answered or there is no point in trying again.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::concessions::{Concession, Terms};
use crate::deferred::{self, Loaded};
use crate::draft::Draft;
use crate::failure::{Attempt, Failure, Fault, Remedy};
use crate::transport::Transport;
use crate::{Api, Endpoint, Error, Event, Reply, Request, anthropic, chat, events, responses, retry};

/// Enough for each kind, and every level of effort, in turn.
const MAX_CONCESSIONS: usize = 8;

/// Clones share their connections and what they have learned of the endpoint.
#[derive(Clone, Debug)]
pub struct Client {
    pub(crate) transport: Arc<Transport>,
    /// By model.
    concessions: Arc<Mutex<HashMap<String, Vec<Concession>>>>,
    retries: Option<u32>,
}

impl Client {
    /// Does no work: a fault in the endpoint is reported by the first request.
    pub fn new(endpoint: Endpoint) -> Self {
        Self { transport: Arc::new(Transport::new(endpoint, None)), concessions: Arc::default(), retries: None }
    }

    /// Tries again at most this many times, instead of 4 for a busy server and 2 for other passing faults.
    pub fn with_retries(self, retries: u32) -> Self {
        Self { retries: Some(retries), ..self }
    }

    /// Gives up an attempt after this long without a byte, instead of 5 minutes (20 for a local server).
    #[cfg(test)]
    pub(crate) fn with_stall_timeout(self, timeout: std::time::Duration) -> Self {
        Self { transport: Arc::new(Transport::new(self.endpoint().clone(), Some(timeout))), ..self }
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.transport.endpoint
    }

    /// The proxy that requests go through, without its credentials.
    pub fn proxy(&self) -> Option<String> {
        self.transport.proxy()
    }

    /// Asks the model, and tells `on` of the reply as it arrives. Drop the future to cancel.
    pub async fn stream(&self, request: &Request<'_>, on: &mut (dyn FnMut(Event<'_>) + Send)) -> Result<Reply, Error> {
        let mut concessions = self.concessions().get(request.model).cloned().unwrap_or_default();
        let known = concessions.len();
        let mut failed = 0;
        loop {
            let terms = Terms::new(request, &concessions);
            let mut has_streamed = false;
            let mut forward = |event: Event<'_>| {
                has_streamed = true;
                on(event);
            };
            let fault = match self.attempt(request, terms, &mut forward).await {
                Ok(reply) => {
                    // Only now is it clear that the errors were read rightly.
                    if concessions.len() > known {
                        concessions.retain(Concession::lasts);
                        self.concessions().insert(request.model.to_owned(), concessions);
                    }
                    return Ok(reply);
                }
                Err(fault) => fault,
            };
            let may_blame_request = matches!(fault, Fault::Status { status: 400 | 422 | 500, .. } | Fault::Reported(_));
            let Failure { mut error, remedy } = Attempt::new(&self.transport, request, terms).explain(fault);
            if let Remedy::Retry { patience, after, cause } = &remedy {
                failed += 1;
                let of = patience.attempts(self.retries);
                if failed < of {
                    let delay = after.unwrap_or_else(|| retry::backoff(*patience, failed));
                    tracing::debug!(cause, ?delay, "trying again");
                    on(Event::Retry { attempt: failed + 1, of, delay, cause });
                    tokio::time::sleep(delay).await;
                    continue;
                }
                if failed > 1 {
                    error.message.push_str(&format!(" (Tried {failed} times.)"));
                }
            }
            let concession = match remedy {
                Remedy::Concede(concession) => Some(concession),
                _ if may_blame_request && !has_streamed => Concession::on_suspicion(request, terms, error.kind),
                _ => None,
            };
            match concession {
                Some(concession) if concessions.len() < known + MAX_CONCESSIONS => {
                    tracing::debug!(?concession, "asking for less");
                    concessions.push(concession);
                }
                _ => return Err(error),
            }
        }
    }

    async fn attempt(
        &self,
        request: &Request<'_>,
        terms: Terms,
        on: &mut (dyn FnMut(Event<'_>) + Send),
    ) -> Result<Reply, Fault> {
        let endpoint = self.endpoint();
        let body = body(endpoint, request, terms)?;
        let response = self.transport.post(endpoint.route(endpoint.api.route())?, body, None).await?;
        let mut draft = Draft::new(on);
        events::read(endpoint.api, response.bytes_stream(), &mut draft).await?;
        let refusal = draft.refusal();
        let reply = draft.finish(terms.max_tokens)?;
        if let Some(why) = refusal {
            on(Event::Refusal(&Attempt::new(&self.transport, request, terms).quote(&why)));
        }
        Ok(reply)
    }

    fn concessions(&self) -> MutexGuard<'_, HashMap<String, Vec<Concession>>> {
        self.concessions.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn body(endpoint: &Endpoint, request: &Request<'_>, terms: Terms) -> Result<Vec<u8>, Error> {
    let loaded = (terms.deferred_tools && deferred::are_native(endpoint, request)).then(|| Loaded::of(request));
    match endpoint.api {
        Api::Anthropic => serde_json::to_vec(&anthropic::Body::new(request, terms, loaded.as_ref())),
        Api::Responses => serde_json::to_vec(&responses::Body::new(request, terms, loaded.as_ref())),
        Api::Chat => serde_json::to_vec(&chat::Body::new(endpoint, request, terms)),
    }
    .map_err(|error| Error::other(format!("The request could not be written as JSON: {error}.")))
}
