//! Work that runs off the main thread, and the requests that wait for it.

use std::{
    collections::HashSet,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Mutex, MutexGuard, mpsc},
    thread,
    time::Duration,
};

use serde_json::Value;

use crate::wire::{self, Answer, Code};

/// A thread that runs jobs in the order given.
pub struct Lane(mpsc::Sender<Box<dyn FnOnce() + Send>>);

impl Lane {
    pub fn start() -> Self {
        let (jobs, queue) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        thread::spawn(move || queue.into_iter().for_each(|job| _ = contained(job)));
        Self(jobs)
    }

    pub fn run(&self, job: impl FnOnce() + Send + 'static) {
        self.0.send(Box::new(job)).expect("a lane outlives the panics of its jobs");
    }

    /// Waits until the jobs given so far are done, or `patience` runs out.
    pub fn drain(&self, patience: Duration) {
        let (done, wait) = mpsc::channel();
        self.run(move || _ = done.send(()));
        let _ = wait.recv_timeout(patience);
    }
}

/// Runs `job`, or gives `None` if it panics. The panic itself goes to standard error.
pub fn contained<T>(job: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(job)).ok()
}

/// The requests that wait in a lane. One that has begun can no longer be cancelled, so that
/// "cancelled" always means that nothing was written.
#[derive(Clone, Default)]
pub struct Waiting(Arc<Mutex<HashSet<Value>>>);

impl Waiting {
    pub fn answer(&self, lane: &Lane, id: Value, job: impl FnOnce() -> Answer + Send + 'static) {
        self.ids().insert(id.clone());
        let waiting = self.clone();
        lane.run(move || {
            if waiting.ids().remove(&id) {
                let panicked = || Err(Code::Internal.because("coda-lsp hit a bug: see its log"));
                wire::reply(&id, contained(job).unwrap_or_else(panicked));
            }
        });
    }

    pub fn cancel(&self, id: &Value) {
        if self.ids().remove(id) {
            wire::reply(id, Err(Code::Cancelled.because("cancelled")));
        }
    }

    fn ids(&self) -> MutexGuard<'_, HashSet<Value>> {
        self.0.lock().expect("nothing panics while it holds the set")
    }
}
