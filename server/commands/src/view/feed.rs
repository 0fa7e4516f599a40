//! One client's stream of updates, and its order: a snapshot reaches the client before any update that follows it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use dashmap::DashMap;
use tine_engine::supervisor;
use tine_protocol::{ItemId, SessionId, Snapshot, Update};
use tine_session::{Listener, Result, Session, lock};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use super::follower::Follower;
use crate::models::for_a_conversation;

/// Clones share the stream.
#[derive(Clone)]
pub struct Feed {
    updates: UnboundedSender<Update>,
    /// They outlast following, so that a session's numbers never start again.
    outlets: Arc<DashMap<SessionId, Arc<Outlet>>>,
    /// The outlets that wait for the response to one request. `None` when there is no response to wait for.
    paused: Arc<Mutex<Option<Vec<Pause>>>>,
}

/// An outlet that sends nothing after `seq` for now.
struct Pause {
    outlet: Arc<Outlet>,
    seq: u64,
}

/// Numbers one session's updates and sends them.
struct Outlet {
    session: SessionId,
    updates: UnboundedSender<Update>,
    flow: Mutex<Flow>,
}

#[derive(Default)]
struct Flow {
    seq: u64,
    /// For each response that is not sent yet, the last update that may go before it.
    pauses: Vec<u64>,
    waiting: VecDeque<Update>,
}

impl Outlet {
    fn send(&self, update: Update) {
        if update == Update::default() {
            return;
        }
        let mut flow = lock(&self.flow);
        flow.seq += 1;
        let update = Update { session_id: self.session.clone(), seq: flow.seq, ..update };
        flow.waiting.push_back(update);
        self.flush(&mut flow);
    }

    fn flush(&self, flow: &mut Flow) {
        let last = flow.pauses.iter().min().copied().unwrap_or(flow.seq);
        while let Some(update) = flow.waiting.pop_front_if(|update| update.seq <= last) {
            // With the frontend gone there is nobody to tell.
            _ = self.updates.send(update);
        }
    }

    fn listener(self: Arc<Self>, mut follower: Follower) -> Listener {
        Box::new(move |view, events| self.send(follower.update(view, events)))
    }
}

impl Feed {
    /// The receiver gets the updates of every followed session, in order.
    pub fn new() -> (Self, UnboundedReceiver<Update>) {
        let (updates, receiver) = mpsc::unbounded_channel();
        (Self { updates, outlets: Arc::default(), paused: Arc::default() }, receiver)
    }

    /// A handle for answering one request. Updates that follow its snapshots wait for [`Feed::responded`].
    pub fn for_request(&self) -> Self {
        Self { paused: Arc::new(Mutex::new(Some(Vec::new()))), ..self.clone() }
    }

    /// The request's response is on its way to the client, or there will be none.
    pub fn responded(&self) {
        let paused = lock(&self.paused).take();
        for Pause { outlet, seq } in paused.unwrap_or_default() {
            let mut flow = lock(&outlet.flow);
            if let Some(index) = flow.pauses.iter().position(|pause| *pause == seq) {
                flow.pauses.remove(index);
            }
            outlet.flush(&mut flow);
        }
    }

    /// Keeps the session's later updates back until this request has its response.
    pub fn pause(&self, session: &SessionId) {
        if let Some(paused) = lock(&self.paused).as_mut() {
            let outlet = self.outlet(session);
            let mut flow = lock(&outlet.flow);
            let seq = flow.seq;
            flow.pauses.push(seq);
            paused.push(Pause { outlet: outlet.clone(), seq });
        }
    }

    fn outlet(&self, session: &SessionId) -> Arc<Outlet> {
        let new = || Outlet { session: session.clone(), updates: self.updates.clone(), flow: Mutex::default() };
        self.outlets.entry(session.clone()).or_insert_with(|| Arc::new(new())).clone()
    }

    /// The session's present state. From now on the client gets its updates. This blocks.
    pub fn follow(&self, session: &Session, focus: Option<ItemId>) -> Result<Snapshot> {
        // A session can be read even when its settings or its folder cannot.
        let measured = session.configure().wait().and_then(|_| tine_engine::measured(session));
        let mut notices: Vec<_> =
            measured.err().map(|error| for_a_conversation(&error.to_string())).into_iter().collect();
        notices.extend(session.take_warnings().wait()?);
        let is_new = !session.is_followed();
        let feed = self.clone();
        let following = session.follow(move |view| {
            let (follower, snapshot) = Follower::start(view, focus)?;
            feed.pause(&view.id);
            let outlet = feed.outlet(&view.id);
            let seq = lock(&outlet.flow).seq;
            Ok((outlet.listener(follower), Snapshot { seq, ..snapshot }))
        });
        let snapshot = following.wait()?;
        if is_new {
            supervisor::on_follow(session);
        }
        Ok(Snapshot { notice: (!notices.is_empty()).then(|| notices.join("\n\n")), ..snapshot })
    }

    /// For a client that prompts a session which it does not follow: it gets the updates, though it has no snapshot.
    pub fn follow_blind(&self, session: &Session) -> impl Future<Output = Result<()>> + use<> {
        let outlet = self.outlet(session.id());
        let following = session.follow(|view| Ok((outlet.listener(Follower::at(view)), ())));
        let session = session.clone();
        async move {
            following.await?;
            supervisor::on_follow(&session);
            Ok(())
        }
    }
}
