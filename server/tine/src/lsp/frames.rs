//! LSP's framing on standard input and output, each on a thread of its own.

use std::io::{self, BufRead, Read, Write};
use std::thread::JoinHandle;

use tokio::sync::mpsc;

/// The largest message.
const MAX_FRAME: u64 = 64 << 20;
const MAX_HEADER_LINE: u64 = 8 << 10;

/// A message's body, or why there is none.
pub type Frame = Result<Vec<u8>, String>;

/// Ends when the input does.
pub fn read() -> mpsc::Receiver<Frame> {
    let (sender, receiver) = mpsc::channel(16);
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Ok(Some(frame)) = next(&mut input)
            && sender.blocking_send(frame).is_ok()
        {}
    });
    receiver
}

fn next(input: &mut impl BufRead) -> io::Result<Option<Frame>> {
    const NAME: &str = "content-length:";
    let (mut length, mut started) = (None, false);
    loop {
        let mut line = Vec::new();
        if input.take(MAX_HEADER_LINE).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        // After a bad frame the next header follows its body directly, so it is looked for anywhere in the line.
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some(at) = line.rfind(NAME) {
            length = line[at + NAME.len()..].trim().parse::<u64>().ok();
        }
        if started && line.trim().is_empty() {
            break;
        }
        started |= !line.trim().is_empty();
    }
    let Some(length) = length else { return Ok(Some(Err("A message has no valid Content-Length header.".to_owned()))) };
    if length > MAX_FRAME {
        io::copy(&mut input.take(length), &mut io::sink())?;
        return Ok(Some(Err(format!("A message of {length} bytes is over the limit of {MAX_FRAME}."))));
    }
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    Ok((body.len() as u64 == length).then_some(Ok(body)))
}

/// The thread ends once the sender is dropped and all is written, or when the client has gone.
pub fn write() -> (std::sync::mpsc::Sender<Vec<u8>>, JoinHandle<io::Result<()>>) {
    let (sender, receiver) = std::sync::mpsc::channel::<Vec<u8>>();
    let thread = std::thread::spawn(move || {
        let mut output = io::stdout().lock();
        receiver.into_iter().try_for_each(|body| {
            write!(output, "Content-Length: {}\r\n\r\n", body.len())?;
            output.write_all(&body)?;
            output.flush()
        })
    });
    (sender, thread)
}
