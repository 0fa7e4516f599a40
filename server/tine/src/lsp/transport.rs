//! The message loop. It stands in for tower-lsp's own, which runs four handlers at most, lets notifications overtake
//! each other, ends on one bad frame or one panic, and outlives its client.

use std::io::Write;
use std::task::Poll;

use futures::{SinkExt, StreamExt};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tine_commands::Feed;
use tine_platform::signals::{Signal, Signals};
use tine_protocol::Update;
use tine_session::Arrival;
use tine_tools::language::frames;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::oneshot;
use tower::{Service, ServiceExt};
use tower_lsp::jsonrpc::{self, ErrorCode, Id, Request, Response};
use tower_lsp::{ClientSocket, LanguageServer, LspService};

use super::Server;

tokio::task_local! {
    static FEED: Feed;
}

/// The feed for the message that this task is handling.
pub fn feed() -> Feed {
    FEED.get()
}

#[derive(Deserialize)]
struct Incoming {
    id: Option<Id>,
    method: Option<String>,
    params: Option<Value>,
    result: Option<Value>,
    error: Option<jsonrpc::Error>,
}

fn refusal(id: Id, code: ErrorCode, message: String) -> Response {
    Response::from_error(id, jsonrpc::Error { code, message: message.into(), data: None })
}

fn parse(frame: frames::Frame) -> Result<Incoming, Box<Response>> {
    #[derive(Deserialize)]
    struct Addressed {
        id: Id,
        #[serde(rename = "method")]
        _method: String,
    }
    let body = frame.map_err(|why| refusal(Id::Null, ErrorCode::ParseError, why))?;
    serde_json::from_slice(&body).map_err(|error| {
        // Half an emoji spoils a message but not its id, and the client is waiting for an answer under that.
        let id = serde_json::from_slice(&body).map_or(Id::Null, |request: Addressed| request.id);
        let code = if error.is_data() { ErrorCode::InvalidRequest } else { ErrorCode::ParseError };
        refusal(id, code, format!("A message could not be read: {error}. Send JSON-RPC 2.0 in UTF-8.")).into()
    })
}

/// Returns the exit status once the client has said `exit`, or has gone.
pub async fn run(
    mut service: LspService<Server>,
    socket: ClientSocket,
    feed: &Feed,
    updates: UnboundedReceiver<Update>,
    mut frames: mpsc::Receiver<frames::Frame>,
    output: impl Write + Send + 'static,
) -> i32 {
    let (mut to_client, mut from_client) = socket.split();
    let (responses, outgoing) = mpsc::unbounded_channel();
    let writer = tokio::spawn(send(outgoing, updates, output));
    let sender = responses.clone();
    tokio::spawn(async move {
        while let Some(request) = to_client.next().await
            && sender.send(Outgoing::Request(request)).is_ok()
        {}
    });
    let mut terminate = Signals::listen(&[Signal::Terminate]).ok();
    let mut code = 0;
    let mut shut_down = false;
    loop {
        let frame = tokio::select! {
            frame = frames.recv() => frame,
            Some(_) = async { Some(terminate.as_mut()?.next().await) } => None,
        };
        let Some(frame) = frame else { break };
        let respond = |response| _ = responses.send(Outgoing::Response(response));
        match parse(frame) {
            Err(refusal) => respond(*refusal),
            Ok(Incoming { method: Some(method), .. }) if method == "exit" => {
                code = i32::from(!shut_down);
                break;
            }
            Ok(Incoming { method: Some(method), id, params, .. }) => {
                shut_down |= method == "shutdown";
                dispatch(&mut service, request(method, id, params), feed, &responses).await;
            }
            Ok(Incoming { id: Some(id), result, error, .. }) => {
                _ = from_client.send(Response::from_parts(id, error.map_or(Ok(result.unwrap_or_default()), Err))).await;
            }
            Ok(_) => {
                respond(refusal(Id::Null, ErrorCode::InvalidRequest, "A message needs a method or an id.".to_owned()))
            }
        }
    }
    _ = responses.send(Outgoing::End);
    _ = tokio::time::timeout(std::time::Duration::from_secs(1), writer).await;
    code
}

/// tower-lsp insists that `shutdown` has no parameters, and that ours have an object. Lua writes an empty one as `[]`.
fn request(method: String, id: Option<Id>, params: Option<Value>) -> Request {
    let params = match params {
        _ if method == "shutdown" => None,
        _ if method.starts_with("tine/") && params.as_ref().is_none_or(|params| *params == json!([])) => {
            Some(json!({}))
        }
        params => params,
    };
    let mut request = Request::build(method);
    if let Some(id) = id {
        request = request.id(id);
    }
    match params {
        Some(params) => request.params(params).finish(),
        None => request.finish(),
    }
}

/// A request gets a task of its own. A notification ends before the next message starts, so it must be short.
async fn dispatch<S: LanguageServer>(
    service: &mut LspService<S>,
    request: Request,
    feed: &Feed,
    responses: &UnboundedSender<Outgoing>,
) {
    let (id, ends_first) = (request.id().cloned(), request.id().is_none() || request.method() == "initialize");
    let starts_first = matches!(request.method(), "tine/prompt" | "tine/cancel" | "tine/answer");
    let Ok(service) = service.ready().await else { return };
    let (mut call, responses) = (service.call(request), responses.clone());
    let (started, start) = oneshot::channel::<()>();
    let feed = feed.for_request();
    let handler = tokio::spawn(Arrival::current().handle(FEED.scope(feed.clone(), async move {
        let first = futures::poll!(&mut call);
        drop(started);
        if let Poll::Ready(response) = first { response } else { call.await }
    })));
    let finish = async move {
        let response = match handler.await {
            // tower-lsp leaves an unknown request unanswered if its name starts with `$/`, which LSP does not allow.
            Ok(response) => {
                response.ok().flatten().or_else(|| Some(Response::from_error(id?, jsonrpc::Error::method_not_found())))
            }
            Err(panic) => {
                id.map(|id| refusal(id, ErrorCode::InternalError, tine_session::Error::from(panic).to_string()))
            }
        };
        if let Some(response) = response {
            _ = responses.send(Outgoing::Response(response));
        }
        _ = responses.send(Outgoing::Responded(feed));
    };
    if ends_first {
        return finish.await;
    }
    tokio::spawn(finish);
    // What the user typed and pressed must reach the session in that order, so each runs up to its first wait.
    if starts_first {
        _ = start.await;
    }
}

enum Outgoing {
    Response(Response),
    /// All before this is sent, so the updates that wait for one request's response can follow.
    Responded(Feed),
    Request(Request),
    End,
}

/// Updates go first, so that a response never overtakes what its own request caused. Only those that follow a snapshot
/// wait for the response that carries it.
async fn send(
    mut outgoing: UnboundedReceiver<Outgoing>,
    mut updates: UnboundedReceiver<Update>,
    output: impl Write + Send + 'static,
) {
    #[derive(Serialize)]
    struct Notification<'a> {
        jsonrpc: &'a str,
        method: &'a str,
        params: &'a Update,
    }
    let (bodies, thread) = frames::write(output);

    loop {
        let body = tokio::select! {
            biased;
            Some(update) = updates.recv() => {
                serde_json::to_vec(&Notification { jsonrpc: "2.0", method: "tine/update", params: &update })
            }
            message = outgoing.recv() => match message {
                Some(Outgoing::Request(request)) => serde_json::to_vec(&request),
                Some(Outgoing::Response(response)) => serde_json::to_vec(&response),
                Some(Outgoing::Responded(feed)) => {
                    feed.responded();
                    continue;
                }
                Some(Outgoing::End) | None => break,
            },
        };
        match body {
            Ok(body) => _ = bodies.send(body),
            Err(error) => tracing::warn!("cannot send a message: {error}"),
        }
    }
    drop(bodies);
    _ = tokio::task::spawn_blocking(|| thread.join()).await;
}

#[cfg(test)]
mod tests {
    use tower_lsp::lsp_types::{InitializeParams, InitializeResult};

    use super::*;

    struct Faulty;

    #[tower_lsp::async_trait]
    impl LanguageServer for Faulty {
        async fn initialize(&self, _: InitializeParams) -> jsonrpc::Result<InitializeResult> {
            Ok(InitializeResult::default())
        }

        async fn shutdown(&self) -> jsonrpc::Result<()> {
            Ok(())
        }
    }

    async fn divide(_: &Faulty, params: Value) -> jsonrpc::Result<i64> {
        Ok(12 / params["by"].as_i64().unwrap())
    }

    #[tokio::test]
    async fn a_handler_that_panics_is_answered_and_serving_goes_on() {
        let (mut service, _socket) = LspService::build(|_| Faulty).custom_method("tine/divide", divide).finish();
        let (responses, mut outgoing) = mpsc::unbounded_channel();
        let mut id = 0;
        let mut ask = async |method: &str, params| {
            id += 1;
            dispatch(&mut service, request(method.into(), Some(id.into()), Some(params)), &Feed::new().0, &responses)
                .await;
            let Some(Outgoing::Response(response)) = outgoing.recv().await else { panic!("no response") };
            assert!(matches!(outgoing.recv().await, Some(Outgoing::Responded(_))));
            response.into_parts().1.map_err(|error| error.code)
        };
        ask("initialize", json!({ "capabilities": {} })).await.unwrap();

        assert_eq!(ask("tine/divide", json!({ "by": 0 })).await, Err(ErrorCode::InternalError));
        assert_eq!(ask("tine/divide", json!({ "by": 4 })).await, Ok(json!(3)));
    }
}
