//! The process behind a relay. It serves one window, and has its work go on while that window reloads.

use std::io::Write;
use std::sync::atomic::Ordering;

use tine_config::Launch;
use tine_engine::{background, supervisor};
use tine_platform::detached::{self, Link, Listener};
use tine_session::{Error, Host, Result, Session};
use tine_store::EntryId;
use tine_tools::language::frames;

use super::{Window, relay};
use crate::background::{patience, until_terminated};

/// Returns the exit status.
pub async fn run(key: &str) -> Result<i32> {
    let cannot = |error| Error::failed(format!("Cannot start as a worker: {error}. Run `tine serve`."));
    detached::leave_group().map_err(cannot)?;
    let link = Link::from_stdin().map_err(cannot)?;
    let window = Window::new(Host::new(Launch::default(), true)?);
    background::allow(&window.client.host);
    until_terminated(async {
        serve_while_it_returns(&window, link, key).await;
        background::stop_all_but_background(&window.client).await;
    })
    .await;
    supervisor::shut_down(&window.client).await;
    Ok(0)
}

async fn serve_while_it_returns(window: &Window, mut link: Link, key: &str) {
    let client = &window.client;
    let host = &client.host;
    // These stay open until the window has had time to follow them again.
    let mut _followed_before: Vec<Session>;
    loop {
        let code = window.serve(frames::read(link.clone(), None), link.clone()).await;
        host.set_has_window(false);
        detached::close_streams().unwrap_or_else(|error| tracing::warn!("cannot close the standard streams: {error}"));
        let may_return = !window.has_quit.load(Ordering::Relaxed) && !host.tasks.is_empty();
        // The next relay may start as soon as this one ends, so the socket comes before the goodbye.
        let socket = relay::sockets(&host.home).join(format!("{key}-{}", EntryId::random()));
        let listener = may_return.then(|| Listener::at(socket));
        say_goodbye(link, code);
        let Some(listener) = listener else { return };
        link = tokio::select! {
            link = accept(listener) => link,
            () = background::wait_for_a_window(client, patience()) => return,
        };
        host.set_has_window(true);
        _followed_before = client.sessions();
        _followed_before.iter().for_each(Session::unfollow);
    }
}

/// A relay that was suspended takes no bytes, so this has a thread of its own.
fn say_goodbye(mut link: Link, code: i32) {
    let (done, wait) = std::sync::mpsc::channel::<()>();
    std::thread::spawn(move || {
        // The relay may have been killed.
        _ = link.write_all(&[relay::GOODBYE, code as u8]);
        link.close();
        drop(done);
    });
    _ = tokio::task::block_in_place(|| wait.recv_timeout(std::time::Duration::from_secs(1)));
}

/// Without a socket the window gets a new worker, and follows this one's turns through the log.
async fn accept(listener: std::io::Result<Listener>) -> Link {
    match async { listener?.accept().await }.await {
        Ok(link) => link,
        Err(error) => {
            tracing::warn!("the window cannot come back to this process: {error}");
            std::future::pending().await
        }
    }
}
