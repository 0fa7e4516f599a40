//! Serves the three APIs, and the routes that script the model from another process.

use std::collections::BTreeMap;
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};
use std::{io, thread};

use serde_json::{Value, json};

use super::http::{Connection, Incoming};
use super::script::{Script, inspect};
use super::stream::{Event, Reply, error_body};
use super::{Api, Point, Provider, Request, Step, signature};
use crate::wait::Watched;

pub struct Server {
    pub url: String,
    pub script: Watched<Script>,
}

impl Server {
    pub fn listen(self: Arc<Self>, listener: &TcpListener) {
        for socket in listener.incoming().flatten() {
            if self.script.lock().stopped {
                return;
            }
            let server = self.clone();
            // Every connection ends in an error: the client hangs up, is killed, or is cut off by a step.
            thread::spawn(move || server.serve(socket));
        }
    }

    fn serve(&self, socket: TcpStream) -> io::Result<()> {
        let mut connection = Connection::new(socket)?;
        loop {
            let incoming = connection.next()?;
            if self.script.lock().stopped {
                return Ok(());
            }
            let apis =
                [("/messages", Api::Anthropic), ("/responses", Api::Responses), ("/chat/completions", Api::Chat)];
            if let Some((_, api)) = apis.into_iter().find(|(end, _)| route(&incoming).ends_with(end)) {
                self.converse(&mut connection, api, incoming)?;
                continue;
            }
            let (status, body) = match self.control(&incoming) {
                Ok(Some(body)) => (200, body.to_string()),
                Ok(None) => (404, json!({ "error": { "message": "no such route" } }).to_string()),
                Err(error) => (400, json!({ "error": { "message": error.to_string() } }).to_string()),
            };
            connection.json(status, &BTreeMap::new(), if incoming.method == "HEAD" { "" } else { &body })?;
        }
    }

    fn control(&self, incoming: &Incoming) -> serde_json::Result<Option<Value>> {
        self.script.change(|script| {
            match (incoming.method.as_str(), route(incoming)) {
                ("POST", "/script") => script.steps.extend(serde_json::from_str::<Vec<Step>>(&incoming.body)?),
                ("POST", "/options") => script.options = serde_json::from_str(&incoming.body)?,
                ("POST", "/reset") => {
                    script.steps.clear();
                    script.requests.clear();
                    script.released.clear();
                }
                ("POST", "/forget-cache") => script.cache = Default::default(),
                ("POST", path) if let Some(gate) = path.strip_prefix("/release/") => {
                    script.released.insert(gate.to_owned());
                }
                ("GET", "/requests") => return Ok(Some(json!(script.requests))),
                ("GET", "/timings") => {
                    return Ok(Some(script.requests.iter().map(|request| timing(request)).collect()));
                }
                ("GET", "/refusals") => return Ok(Some(json!(script.refusals))),
                ("DELETE", "/refusals") => return Ok(Some(json!(std::mem::take(&mut script.refusals)))),
                ("POST", "/api/generate") => {
                    script.loaded = serde_json::from_str::<Value>(&incoming.body)?["model"].as_str().map(Into::into);
                }
                ("GET", path) if let Some(page) = script.options.pages.get(path) => return Ok(Some(page.clone())),
                ("GET", path) => return Ok(advertise(path, script)),
                _ => return Ok(None),
            }
            Ok(Some(json!({})))
        })
    }

    fn converse(&self, connection: &mut Connection, api: Api, incoming: Incoming) -> io::Result<()> {
        let Incoming { target: path, headers, body: raw, .. } = incoming;
        let mut request = Request { api, path, headers, raw, arrived: now(), ..Request::default() };
        let options = self.script.lock().options.clone();
        let verdict = inspect(&self.url, &mut request, &options);
        let (step, events) = self.script.change(|script| {
            let step = script.answer(&mut request, verdict);
            let signature =
                step.think.as_ref().map(|text| signature::sign(&self.url, &request, text)).unwrap_or_default();
            let events = Reply { request: &request, step: &step, signature, serial: script.serial }.events();
            script.record(Request { answered: now(), ..request });
            (step, events)
        });
        if step.gate.is_some() && step.stall_at.is_none() {
            self.hold(&step)?;
        }
        match &step.error {
            Some(error) => connection.json(error.status, &error.headers, &error_body(api, error)),
            None => self.send(connection, &step, &events),
        }
    }

    fn send(&self, connection: &mut Connection, step: &Step, events: &[Event]) -> io::Result<()> {
        let bytes: Vec<u8> = events.iter().flat_map(|event| event.text.bytes()).collect();
        let mut starts = vec![0];
        events.iter().for_each(|event| starts.push(starts[starts.len() - 1] + event.text.len()));
        let offset = |point: &Point| match point {
            Point::Bytes(count) => bytes.len().min(*count),
            Point::Before(text) => events.iter().position(|event| event.text.contains(text)).map_or_else(
                || {
                    self.script.lock().refusals.push(format!("the script is wrong: no event holds {text:?}"));
                    0
                },
                |index| starts[index],
            ),
        };
        let mut breaks = Vec::new();
        breaks.extend(step.stall_at.iter().map(|point| (offset(point), Break::Stall)));
        breaks.extend(step.cut_at.iter().map(|point| (offset(point), Break::Cut)));
        if let Some(rate) = step.tokens_per_second {
            let tokens = starts.iter().zip(events).filter(|(_, event)| event.is_token);
            breaks.extend(tokens.map(|(&start, _)| (start, Break::Pace(Duration::from_secs(1) / rate.max(1)))));
        }
        breaks.sort_by_key(|&(at, _)| at);

        connection.start_stream()?;
        let (mut sent, mut due) = (0, Instant::now());
        for (at, kind) in breaks {
            connection.stream(&bytes[sent..at], false)?;
            sent = at;
            match kind {
                Break::Cut => return Err(io::ErrorKind::ConnectionAborted.into()),
                Break::Stall => {
                    self.hold(step)?;
                    due = Instant::now();
                }
                Break::Pace(gap) => {
                    thread::sleep(due.saturating_duration_since(Instant::now()));
                    due += gap;
                }
            }
        }
        connection.stream(&bytes[sent..], true)
    }

    /// Waits until the step's gate is released. Without a gate it waits until the model stops.
    fn hold(&self, step: &Step) -> io::Result<()> {
        self.script.change(|script| script.reached.extend(step.gate.clone()));
        let open = |script: &Script| step.gate.as_ref().is_some_and(|gate| script.released.contains(gate));
        while self.script.wait(|script| (script.stopped || open(script)).then_some(())).is_none() {}
        if self.script.lock().stopped { Err(io::ErrorKind::ConnectionAborted.into()) } else { Ok(()) }
    }
}

enum Break {
    Stall,
    Cut,
    Pace(Duration),
}

fn route(incoming: &Incoming) -> &str {
    incoming.target.split('?').next().unwrap_or_default()
}

fn timing(request: &Request) -> Value {
    json!({ "kind": request.kind, "arrived": request.arrived, "answered": request.answered, "bytes": request.raw.len() })
}

/// The models and their window, in the fields where Anthropic, OpenRouter, vLLM, llama.cpp and Ollama tell them.
fn advertise(path: &str, script: &Script) -> Option<Value> {
    let options = &script.options;
    let mut window = options.advertised_window;
    if window.is_none() && options.models.is_empty() {
        return None;
    }
    if options.provider == Some(Provider::Ollama) {
        if path == "/api/ps" {
            let running = script.loaded.iter().map(|name| json!({ "name": name, "context_length": window }));
            return Some(json!({ "models": running.collect::<Value>() }));
        }
        window = None;
    }
    let model =
        |id: &str| json!({ "id": id, "max_input_tokens": window, "context_length": window, "max_model_len": window });
    let mut listed: Vec<_> = options.models.iter().map(|id| model(id)).collect();
    if listed.is_empty() {
        listed.push(model(super::MODEL));
    }
    match path.split_once("/models") {
        Some((_, "")) => Some(json!({ "data": listed, "has_more": false })),
        Some((_, id)) => Some(model(id.trim_start_matches('/'))),
        None if path == "/props" => window.map(|window| json!({ "default_generation_settings": { "n_ctx": window } })),
        None => None,
    }
}

fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}
