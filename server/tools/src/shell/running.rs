//! One shell process, from its start to the end of its output.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tine_platform::paths;
use tine_platform::process::{Pipe, exit_code};
use tokio_util::sync::CancellationToken;

use super::jobs::Leftovers;
use super::launch::Launch;
use crate::process::{self, Process, StreamMask};
use crate::{Environment, sandbox};

const CHUNK_BYTES: usize = 64 << 10;
/// Enough to empty the largest pipe, yet an end to a child that goes on writing after the shell has gone.
const LAST_CHUNKS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum End {
    /// 128 and the signal's number if it was killed, as a shell has it.
    Exited(i32),
    TimedOut,
    Cancelled,
}

pub(super) struct Running {
    process: Process,
    /// For a sandboxed one. They come after `process`, so that it is killed before they are dropped.
    placeholders: Option<Vec<sandbox::Placeholder>>,
    output: Pipe,
    directory: Option<Pipe>,
    environment: Environment,
    leftovers: Leftovers,
}

impl Running {
    pub fn start(launch: Launch, environment: Environment, leftovers: Leftovers) -> io::Result<Self> {
        let Launch { mut command, placeholders, reports_directory } = launch;
        let (output, writer) = Pipe::open()?;
        let directory = if reports_directory {
            let (directory, report) = Pipe::open()?;
            command.stdout(writer).stderr(report);
            Some(directory)
        } else {
            command.stdout(writer.try_clone()?).stderr(writer);
            None
        };
        let process = process::spawn(&mut command)?;
        Ok(Self { process, placeholders, output, directory, environment, leftovers })
    }

    /// Gives masked output to `sink` until the shell exits or is stopped. Also gives its last directory, if known.
    pub(super) async fn finish(
        mut self,
        timeout: Duration,
        cancel: &CancellationToken,
        mut sink: impl FnMut(&str),
    ) -> io::Result<(End, Option<PathBuf>)> {
        let (mut decoder, mut mask) = (encoding_rs::UTF_8.new_decoder_without_bom_handling(), StreamMask::default());
        let mut forward = |bytes: &[u8], last: bool| {
            let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
            // With that capacity all the input is taken, and bad bytes become U+FFFD.
            let _ = decoder.decode_to_string(bytes, &mut text, last);
            let text = mask.push(&self.environment, &text, last);
            if !text.is_empty() {
                sink(&text);
            }
        };
        let (mut chunk, mut is_open) = (vec![0; CHUNK_BYTES], true);
        let mut deadline = std::pin::pin!(tokio::time::sleep(timeout));
        let end = loop {
            tokio::select! {
                biased;
                () = cancel.cancelled() => break End::Cancelled,
                status = self.process.wait() => break End::Exited(exit_code(status?)),
                () = &mut deadline => break End::TimedOut,
                read = self.output.read(&mut chunk), if is_open => match read? {
                    0 => is_open = false,
                    count => forward(&chunk[..count], false),
                },
            }
        };
        match end {
            // What a sandboxed command leaves running would outlive its placeholders.
            End::Exited(_) if self.placeholders.is_none() => self.leftovers.add(self.process.release()),
            _ => self.process.stop().await,
        }
        // Straight from the pipe, since the runtime may not yet have noticed the last bytes.
        for _ in 0..LAST_CHUNKS {
            let Some(count) = self.output.read_now(&mut chunk)? else { break };
            if count == 0 {
                is_open = false;
                break;
            }
            forward(&chunk[..count], false);
        }
        forward(&[], true);
        if is_open {
            // A child left running would die of SIGPIPE if nobody read its output.
            self.leftovers.add(Some(tokio::spawn(self.output.drain())));
        }
        let count = self.directory.and_then(|pipe| pipe.read_now(&mut chunk).ok().flatten()).unwrap_or(0);
        let report = chunk[..count].trim_ascii_end();
        let last_line = report.rsplit(|byte| *byte == b'\n').next().map(|line| Path::new(paths::from_bytes(line)));
        let directory = last_line.filter(|path| path.is_absolute()).map(Path::to_owned);
        if directory.is_none() {
            // Whatever failed before the script began, such as the sandbox, said so here.
            sink(&self.environment.mask(&String::from_utf8_lossy(report)));
        }
        Ok((end, directory))
    }
}
