//! LSP's framing on an input and an output, each on a thread of its own.

use std::io::{self, BufRead, Read, Write};
use std::thread::JoinHandle;

use tokio::sync::mpsc;

/// The largest message.
const MAX_FRAME: u64 = 64 << 20;
const MAX_HEADER_LINE: u64 = 8 << 10;

/// A message's body, or why there is none.
pub type Frame = Result<Vec<u8>, String>;

/// The first frame on standard input. This blocks.
pub fn first() -> Option<Frame> {
    next(&mut io::stdin().lock()).ok().flatten()
}

/// Starts with a frame that was read already, if there is one, and ends when the input does.
pub fn read(input: impl Read + Send + 'static, first: Option<Frame>) -> mpsc::Receiver<Frame> {
    let (sender, receiver) = mpsc::channel(16);
    std::thread::spawn(move || {
        let mut input = io::BufReader::new(input);
        let mut frames = first.into_iter().chain(std::iter::from_fn(|| next(&mut input).ok().flatten()));
        frames.try_for_each(|frame| sender.blocking_send(frame))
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

/// The thread ends once the sender is dropped and all is written, or when the other side has gone.
pub fn write(
    mut output: impl Write + Send + 'static,
) -> (std::sync::mpsc::Sender<Vec<u8>>, JoinHandle<io::Result<()>>) {
    let (sender, receiver) = std::sync::mpsc::channel::<Vec<u8>>();
    let thread = std::thread::spawn(move || receiver.into_iter().try_for_each(|body| write_one(&mut output, &body)));
    (sender, thread)
}

pub fn write_one(output: &mut impl Write, body: &[u8]) -> io::Result<()> {
    output.write_all(format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes())?;
    output.write_all(body)?;
    output.flush()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The frames in `bytes`, when they arrive `size` at a time.
    fn frames(bytes: &[u8], size: usize) -> Vec<Frame> {
        let mut input = io::BufReader::with_capacity(size, bytes);
        std::iter::from_fn(|| next(&mut input).unwrap()).collect()
    }

    fn framed(body: &[u8]) -> Vec<u8> {
        [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_bodies_arrive_whole_up_to_a_cut(bodies: Vec<Vec<u8>>, size in 1..40_usize, cut: prop::sample::Index) {
            let bytes: Vec<u8> = bodies.iter().flat_map(|body| framed(body)).collect();
            let sent: Vec<Frame> = bodies.into_iter().map(Ok).collect();
            prop_assert_eq!(&frames(&bytes, size), &sent);
            let before_cut = frames(&bytes[..cut.index(bytes.len() + 1)], size);
            prop_assert!(before_cut.into_iter().flatten().zip(sent).all(|(body, sent)| Ok(body) == sent));
        }

        #[test]
        fn noise_does_not_cost_the_next_frame(noise: Vec<u8>, size in 1..40_usize) {
            prop_assert_eq!(frames(&[noise, framed(b"{}")].concat(), size).pop(), Some(Ok(b"{}".to_vec())));
        }
    }
}
