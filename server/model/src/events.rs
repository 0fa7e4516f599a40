//! Reads a stream of server-sent events into a draft, within bounds.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use futures::{Stream, StreamExt};
use sse_stream::SseByteStream;

use crate::draft::Draft;
use crate::failure::Fault;
use crate::transport::MAX_ERROR_BYTES;
use crate::{Api, anthropic, chat, responses, whole};

/// The last event of a Responses stream repeats the whole reply.
pub const MAX_EVENT_BYTES: usize = 16 << 20;
/// Twice what the longest reply of any model takes, at one token for each event.
const MAX_STREAM_BYTES: usize = 256 << 20;
const DRAIN_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Partial,
    /// The reply is whole, though its usage or a closing event may follow.
    Whole,
    Ended,
}

/// The part of an adapter that understands its API's events.
pub trait Decoder: Send {
    fn event(&mut self, data: &str, draft: &mut Draft<'_>) -> Result<Progress, Fault>;

    /// Completes the draft of a whole reply, whether or not the stream's last event came.
    fn end(&mut self, _draft: &mut Draft<'_>) {}
}

pub async fn read(
    api: Api,
    mut body: impl Stream<Item = reqwest::Result<Bytes>> + Send + Unpin + 'static,
    draft: &mut Draft<'_>,
) -> Result<(), Fault> {
    let mut decoder: Box<dyn Decoder> = match api {
        Api::Anthropic => Box::<anthropic::Events>::default(),
        Api::Responses => Box::<responses::Events>::default(),
        Api::Chat => Box::<chat::Events>::default(),
    };
    let since_event = Arc::new(AtomicUsize::new(0));
    let mut meter = Meter { since_event: since_event.clone(), total: 0, head: Vec::new(), fault: None };
    let mut progress = None;
    {
        let chunks = (&mut body).map(|chunk| meter.admit(chunk));
        let mut events = SseByteStream::new(chunks);
        while progress != Some(Progress::Ended) {
            let event = match events.next().await {
                Some(Ok(event)) => event,
                Some(Err(sse_stream::Error::Body(_))) | None => break,
                Some(Err(error)) => return Err(Fault::Malformed(error.to_string())),
            };
            since_event.store(0, Relaxed);
            match event.data.as_deref().map(str::trim) {
                None | Some("") => {}
                Some(data) if event.event.as_deref() == Some("error") => return Err(Fault::Reported(data.into())),
                Some(_) if event.event.as_deref() == Some("ping") => {}
                Some(data) => progress = Some(decoder.event(data, draft)?),
            }
        }
    }
    if meter.is_json() {
        for event in whole::events(api, &meter.head).unwrap_or_default() {
            progress = Some(decoder.event(&event.to_string(), draft)?);
        }
    }
    decoder.end(draft);
    match (progress, meter.fault) {
        (Some(Progress::Ended), _) => {
            // A connection is only kept for the next request once its response has been read to the end.
            let drain = async move { while let Some(Ok(_)) = body.next().await {} };
            tokio::spawn(tokio::time::timeout(DRAIN_TIMEOUT, drain));
            Ok(())
        }
        (Some(Progress::Whole), _) => Ok(()),
        (_, Some(fault)) => Err(fault),
        (None, None) if !starts_like_events(&meter.head) => {
            Err(Fault::NotEvents(String::from_utf8_lossy(&meter.head).into_owned()))
        }
        _ => Err(Fault::Cut),
    }
}

/// Servers label their streams with all sorts of content types, so the bytes decide.
fn starts_like_events(head: &[u8]) -> bool {
    let head = head.trim_ascii_start();
    [&b"data:"[..], b"event:", b"id:", b":"].iter().any(|field| head.starts_with(field) || field.starts_with(head))
}

/// Watches the bytes on their way to the parser, which would buffer without limit.
struct Meter {
    since_event: Arc<AtomicUsize>,
    total: usize,
    /// The start of the body, to explain one that holds no events. All of a body that is JSON.
    head: Vec<u8>,
    /// Why the stream was ended early.
    fault: Option<Fault>,
}

impl Meter {
    fn is_json(&self) -> bool {
        self.head.trim_ascii_start().starts_with(b"{")
    }

    fn admit(&mut self, chunk: reqwest::Result<Bytes>) -> std::io::Result<Bytes> {
        let admitted = chunk.map_err(Fault::Network).and_then(|chunk| {
            self.total += chunk.len();
            if self.since_event.fetch_add(chunk.len(), Relaxed) + chunk.len() > MAX_EVENT_BYTES {
                return Err(Fault::TooLarge(format!("an event of over {} MiB", MAX_EVENT_BYTES >> 20)));
            }
            if self.total > MAX_STREAM_BYTES {
                return Err(Fault::TooLarge(format!("a stream of over {} MiB", MAX_STREAM_BYTES >> 20)));
            }
            if self.head.len() < MAX_ERROR_BYTES || self.is_json() {
                self.head.extend_from_slice(&chunk);
            }
            if self.is_json() {
                // The parser of events would stumble over its lines.
                return Ok(Bytes::new());
            }
            Ok(chunk)
        });
        admitted.map_err(|fault| {
            self.fault = Some(fault);
            std::io::ErrorKind::Other.into()
        })
    }
}
