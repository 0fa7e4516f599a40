//! A scripted HTTP server on loopback that can also cut a response short or stall.

use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

pub enum Answer {
    Whole(String),
    /// Closes the connection after these bytes.
    Cut(String),
    /// Goes silent after these bytes.
    Stall(String),
}

/// `headers` are whole lines.
pub fn response(status: u16, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n{body}", body.len())
}

pub fn whole(status: u16, headers: &str, body: &str) -> Answer {
    Answer::Whole(response(status, headers, body))
}

#[derive(Clone, Default)]
pub struct Server {
    pub url: String,
    /// Each request, with its head.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Gives these answers in turn.
    pub async fn script(answers: impl Into<Vec<Answer>>) -> Self {
        let answers = Mutex::new(answers.into().into_iter());
        Self::start(move |_| answers.lock().unwrap().next().expect("more requests than answers")).await
    }

    pub async fn start(answer: impl Fn(&str) -> Answer + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), ..Self::default() };
        let (shared, answer) = (server.clone(), Arc::new(answer));
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                let (server, answer) = (shared.clone(), answer.clone());
                tokio::spawn(async move { server.serve(BufReader::new(socket), &*answer).await });
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    async fn serve(&self, mut socket: BufReader<TcpStream>, answer: &impl Fn(&str) -> Answer) -> std::io::Result<()> {
        loop {
            let mut request = String::new();
            while !request.ends_with("\r\n\r\n") {
                if socket.read_line(&mut request).await? == 0 {
                    return Ok(());
                }
            }
            let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            (&mut socket).take(length.unwrap_or(0)).read_to_string(&mut request).await?;
            let answer = answer(&request);
            self.requests.lock().unwrap().push(request);
            let (Answer::Whole(bytes) | Answer::Cut(bytes) | Answer::Stall(bytes)) = &answer;
            socket.write_all(bytes.as_bytes()).await?;
            match answer {
                Answer::Whole(_) => {}
                Answer::Cut(_) => return Ok(()),
                Answer::Stall(_) => std::future::pending().await,
            }
        }
    }
}
