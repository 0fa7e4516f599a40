//! Sharing a millisecond's work with a second thread, where starting a pool would cost more than it saves.

use std::sync::Barrier;

pub(crate) fn beside<A, B: Send>(own: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
    // Linux may leave a new thread waiting behind its parent until the next tick. One that is woken gets an idle core.
    let started = Barrier::new(2);
    std::thread::scope(|scope| {
        let helper = scope.spawn(|| {
            started.wait();
            other()
        });
        started.wait();
        (own(), helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
