//! Standard input as lines, for the protocols that put one message on each.

use std::io::{self, BufRead, Read};

use tine_text::bom;
use tokio::sync::mpsc::{self, Receiver};

/// Room for a prompt's text and images at their own limits.
const MAX_LINE_BYTES: u64 = 64 << 20;

/// Each line that is not blank, or why it cannot be used. The channel closes when the input ends.
pub fn read() -> Receiver<Result<String, String>> {
    let (sender, receiver) = mpsc::channel(1);
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        loop {
            let line = match next(&mut input) {
                Ok(Some(Ok(line))) if line.is_empty() => continue,
                Ok(Some(line)) => line,
                Ok(None) => return,
                Err(error) => return tracing::warn!("cannot read standard input: {error}"),
            };
            if sender.blocking_send(line).is_err() {
                return;
            }
        }
    });
    receiver
}

fn next(input: &mut impl BufRead) -> io::Result<Option<Result<String, String>>> {
    let mut bytes = Vec::new();
    let length = input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)?;
    if length == 0 {
        return Ok(None);
    }
    if length as u64 == MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        return Ok(Some(Err(format!("A line can be {} MiB at most. Send less at once.", MAX_LINE_BYTES >> 20))));
    }
    Ok(Some(match std::str::from_utf8(&bytes) {
        Ok(line) => Ok(bom::strip(line).trim().to_owned()),
        Err(_) => Err("A line is not UTF-8. Send JSON in that encoding.".to_owned()),
    }))
}
