//! Just enough HTTP/1.1, on a plain socket so that a response can stall or be cut at any byte.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

pub struct Incoming {
    pub method: String,
    pub target: String,
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

pub struct Connection(BufReader<TcpStream>);

impl Connection {
    pub fn new(socket: TcpStream) -> io::Result<Self> {
        socket.set_nodelay(true)?;
        Ok(Self(BufReader::new(socket)))
    }

    /// Fails when the client has gone.
    pub fn next(&mut self) -> io::Result<Incoming> {
        let start = self.line()?;
        let mut words = start.split(' ').map(str::to_owned);
        let (method, target) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let mut headers = BTreeMap::new();
        while let Some((name, value)) = self.line()?.split_once(':') {
            headers.insert(name.to_ascii_lowercase(), value.trim().to_owned());
        }
        let mut body = Vec::new();
        if let Some(length) = headers.get("content-length") {
            self.bytes(length.parse().map_err(io::Error::other)?, &mut body)?;
        } else if headers.contains_key("transfer-encoding") {
            let mut length = 1;
            while length > 0 {
                length = u64::from_str_radix(&self.line()?, 16).map_err(io::Error::other)?;
                self.bytes(length, &mut body)?;
                self.line()?;
            }
        }
        Ok(Incoming { method, target, headers, body: String::from_utf8(body).map_err(io::Error::other)? })
    }

    pub fn json(&mut self, status: u16, headers: &BTreeMap<String, String>, body: &str) -> io::Result<()> {
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let head = format!("content-type: application/json\r\ncontent-length: {}\r\n{headers}", body.len());
        self.0.get_mut().write_all(format!("HTTP/1.1 {status} Scripted\r\n{head}\r\n{body}").as_bytes())
    }

    pub fn start_stream(&mut self) -> io::Result<()> {
        self.0
            .get_mut()
            .write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n")
    }

    /// Sends the next bytes of a stream; with `last`, its end too.
    pub fn stream(&mut self, bytes: &[u8], last: bool) -> io::Result<()> {
        let mut wire = Vec::new();
        if !bytes.is_empty() {
            wire = [format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat();
        }
        if last {
            wire.extend(b"0\r\n\r\n");
        }
        self.0.get_mut().write_all(&wire)
    }

    fn line(&mut self) -> io::Result<String> {
        let mut line = String::new();
        self.0.read_line(&mut line)?;
        line.strip_suffix("\r\n").map(str::to_owned).ok_or(io::ErrorKind::UnexpectedEof.into())
    }

    fn bytes(&mut self, length: u64, into: &mut Vec<u8>) -> io::Result<()> {
        let read = self.0.by_ref().take(length).read_to_end(into)?;
        if read as u64 == length { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}
