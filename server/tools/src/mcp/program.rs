//! The connection to a server that runs inside the program that started Tine.

use futures::stream::{FuturesUnordered, StreamExt};
use serde_json::{Value, json};
use tine_config::Callback;
use tokio::io::{self, AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, ReadHalf, WriteHalf};

const PIPE_BYTES: usize = 64 << 10;
const INTERNAL_ERROR: i32 = -32603;

/// Pipes that behave like those of a server on stdio.
pub fn connect(name: String, callback: Callback) -> (ReadHalf<DuplexStream>, WriteHalf<DuplexStream>) {
    let (near, far) = io::duplex(PIPE_BYTES);
    tokio::spawn(async move {
        if let Err(error) = relay(&name, &callback, far).await {
            tracing::debug!("the connection to the MCP server {name} has closed: {error}");
        }
    });
    io::split(near)
}

/// Hands each message to the program, and writes back its answers as they come.
async fn relay(name: &str, callback: &Callback, pipe: DuplexStream) -> io::Result<()> {
    let (reader, mut writer) = io::split(pipe);
    let mut lines = BufReader::new(reader).lines();
    let mut waiting = FuturesUnordered::new();
    loop {
        tokio::select! {
            line = lines.next_line() => {
                let Some(line) = line? else { return Ok(()) };
                waiting.push(exchange(name, callback, serde_json::from_str(&line)?));
            }
            Some(answer) = waiting.next() => {
                if let Some(answer) = answer {
                    writer.write_all(format!("{answer}\n").as_bytes()).await?;
                }
            }
        }
    }
}

/// The answer to a request. A notification has none, though the program acknowledges it.
async fn exchange(name: &str, callback: &Callback, message: Value) -> Option<Value> {
    let id = message.get("id").cloned();
    let answer = callback.call(json!({ "server_name": name, "message": message })).await;
    let id = id?;
    let cause = match answer {
        Ok(answer) if answer["mcp_response"].is_object() => return Some(answer["mcp_response"].clone()),
        Ok(_) => "the program's answer has no mcp_response".to_owned(),
        Err(cause) => cause,
    };
    Some(json!({ "jsonrpc": "2.0", "id": id, "error": { "code": INTERNAL_ERROR, "message": cause } }))
}
