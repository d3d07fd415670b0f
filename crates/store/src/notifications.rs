//! The queue behind `Store::notified`.

use baton_bot_core::ids::ActorId;
use tokio::sync::{Mutex, mpsc};

/// Further news is dropped, and left for a sweep to find.
const CAPACITY: usize = 1024;

pub struct Notifications {
    notifier: Notifier,
    queue: Mutex<mpsc::Receiver<Option<ActorId>>>,
}

#[derive(Clone)]
pub struct Notifier(mpsc::Sender<Option<ActorId>>);

impl Notifications {
    pub fn new() -> Self {
        let (sender, receiver) = mpsc::channel(CAPACITY);
        Notifications { notifier: Notifier(sender), queue: Mutex::new(receiver) }
    }

    pub fn notifier(&self) -> Notifier {
        self.notifier.clone()
    }

    pub async fn next(&self) -> Option<ActorId> {
        self.queue.lock().await.recv().await.flatten()
    }
}

impl Notifier {
    pub fn notify(&self, actor: Option<ActorId>) {
        let _ = self.0.try_send(actor);
    }
}
