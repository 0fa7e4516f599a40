//! LSP's frames.

use std::io::{self, BufRead, Write};
use std::process::ChildStdin;
use std::sync::mpsc::{Sender, channel};
use std::thread;

use serde_json::Value;

pub fn frame(body: &[u8]) -> Vec<u8> {
    [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

/// `None` at the end of the stream, also when the server was killed in the middle of a frame.
pub fn read(from: &mut impl BufRead) -> io::Result<Option<Value>> {
    let mut length = None;
    loop {
        let mut line = String::new();
        from.read_line(&mut line)?;
        match line.split_once(": ") {
            _ if !line.ends_with('\n') => return Ok(None),
            _ if line == "\r\n" => break,
            Some(("Content-Length", value)) => length = value.trim().parse().ok(),
            Some(("Content-Type", _)) => {}
            _ => return Err(io::Error::other(format!("not an LSP header: {line:?}"))),
        }
    }
    let mut body = vec![0; length.ok_or(io::Error::other("a frame has no length"))?];
    match from.read_exact(&mut body) {
        Ok(()) => Ok(Some(serde_json::from_slice(&body)?)),
        Err(_) => Ok(None),
    }
}

/// Writes on a thread of its own, so that a full pipe never blocks a test. Dropping the sender closes the pipe.
pub fn writer(mut stdin: ChildStdin) -> Sender<Vec<u8>> {
    let (sender, queue) = channel::<Vec<u8>>();
    thread::spawn(move || queue.iter().try_for_each(|bytes| stdin.write_all(&bytes)));
    sender
}
