//! A scripted model on loopback. It speaks Anthropic Messages, Responses and Chat Completions, and refuses what the
//! real APIs refuse. It shares no code with Tine's adapters, so that it can catch their mistakes.

mod cache;
mod http;
mod options;
mod parse;
mod provider;
mod request;
mod rules;
mod script;
mod server;
mod signature;
mod step;
mod stream;
#[cfg(test)]
mod tests;

use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::{mem, thread};

pub use options::{KEY, Options, Overflow};
pub use provider::Provider;
pub use request::{Api, Block, Kind, Message, Request, Role, Tool, Usage};
use server::Server;
pub use step::*;

/// The model that a [`Project`](crate::Project) asks for. Any other name is answered too.
pub const MODEL: &str = "scripted";
pub const DEFAULT_ANSWER: &str = "OK.";
pub const DEFAULT_TITLE: &str = "Scripted title";
pub const DEFAULT_SUMMARY: &str = "Scripted summary of the conversation so far.";

/// Stops when it is dropped, and then fails the test if it refused a request that the test did not expect.
pub struct Model(Arc<Server>);

impl Model {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port on loopback");
        let url = format!("http://{}", listener.local_addr().expect("a bound socket has an address"));
        let server = Arc::new(Server { url, script: Default::default() });
        let listening = server.clone();
        thread::spawn(move || listening.listen(&listener));
        Self(server)
    }

    /// Without `/v1`.
    pub fn url(&self) -> &str {
        &self.0.url
    }

    /// Appends steps.
    pub fn script(&self, steps: impl IntoIterator<Item = Step>) {
        self.0.script.lock().steps.extend(steps);
    }

    /// Answers each request that no step fits. `None` gives the default answer. It must not call this model.
    pub fn respond(&self, responder: impl FnMut(&Request) -> Option<Step> + Send + 'static) {
        self.0.script.lock().responder = Some(Box::new(responder));
    }

    pub fn configure(&self, change: impl FnOnce(&mut Options)) {
        change(&mut self.0.script.lock().options);
    }

    /// Opens a gate for good.
    pub fn release(&self, gate: &str) {
        self.0.script.change(|script| script.released.insert(gate.to_owned()));
    }

    /// Waits until a reply has come to this gate.
    #[track_caller]
    pub fn wait_at(&self, gate: &str) {
        let reached = self.0.script.wait(|script| script.reached.contains(gate).then_some(()));
        assert!(reached.is_some(), "no reply came to the gate {gate:?}");
    }

    /// Waits for a request that passes `test`, which may have come already.
    #[track_caller]
    pub fn wait_for(&self, test: impl Fn(&Request) -> bool) -> Arc<Request> {
        let found = self.0.script.wait(|script| script.requests.iter().find(|request| test(request)).cloned());
        found.expect("no such request came")
    }

    /// All requests, refused ones too, oldest first.
    pub fn requests(&self) -> Vec<Arc<Request>> {
        self.0.script.lock().requests.iter().cloned().collect()
    }

    /// The requests of one kind that were not refused.
    pub fn accepted(&self, kind: Kind) -> Vec<Arc<Request>> {
        self.requests().into_iter().filter(|request| request.kind == kind && request.refusal.is_none()).collect()
    }

    pub fn turns(&self) -> Vec<Arc<Request>> {
        self.accepted(Kind::Turn)
    }

    pub fn summaries(&self) -> Vec<Arc<Request>> {
        self.accepted(Kind::Summary)
    }

    #[track_caller]
    pub fn last_turn(&self) -> Arc<Request> {
        self.turns().pop().expect("the model has accepted no request of a turn")
    }

    /// Returns the refusals so far, which then no longer fail the test.
    pub fn take_refusals(&self) -> Vec<String> {
        mem::take(&mut self.0.script.lock().refusals)
    }

    /// Fails unless each request of a turn extends the one before, cache marks aside.
    #[track_caller]
    pub fn assert_extends(&self) {
        let turns = self.turns();
        assert!(turns.len() > 1, "there are fewer than two requests to compare");
        for pair in turns.windows(2) {
            pair[1].assert_extends(&pair[0]);
        }
    }

    /// Fails if a step was never used.
    #[track_caller]
    pub fn assert_finished(&self) {
        let left: Vec<_> = self.0.script.lock().steps.iter().filter(|step| !step.repeat).cloned().collect();
        assert!(left.is_empty(), "steps were never used: {left:?}");
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.0.script.change(|script| script.stopped = true);
        // This wakes the listener, which then sees that it is stopped.
        drop(TcpStream::connect(self.url().trim_start_matches("http://")));
        crate::fail_unless_empty("the model refused requests", &self.take_refusals());
    }
}
