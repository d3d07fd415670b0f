//! Inputs for an actor that is driven here. They ride on its driver's next claim or commit.

use baton_bot_core::ports::store::{INBOX_PAGE, PendingInput};
use parking_lot::Mutex;
use tokio::sync::oneshot;

/// `None` while its driver is not about to call the store. Each sender waits for its receipt, which bounds the buffer.
pub(crate) struct InputBuffer(Mutex<Option<Batch>>);

/// Dropping a batch tells the senders to store their inputs themselves.
#[derive(Default)]
pub(crate) struct Batch {
    pub inputs: Vec<PendingInput>,
    senders: Vec<(Novelty, oneshot::Sender<()>)>,
}

/// What a sender knows of the inputs that it brings.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Novelty {
    /// They are stored before they are stepped, so that a crash over one is counted.
    Unknown,
    /// Envelopes that nobody has tried to deliver.
    New,
    /// The same, and the first opens their receiver.
    Opening,
}

impl Default for InputBuffer {
    fn default() -> Self {
        InputBuffer(Mutex::new(Some(Batch::default())))
    }
}

impl InputBuffer {
    pub fn put(&self, inputs: &[PendingInput], novelty: Novelty) -> oneshot::Receiver<()> {
        let (receipt, awaited) = oneshot::channel();
        if let Some(batch) = &mut *self.0.lock() {
            batch.inputs.extend_from_slice(inputs);
            batch.senders.push((novelty, receipt));
        }
        awaited
    }

    /// Leaves the buffer open.
    pub fn take(&self) -> Batch {
        self.0.lock().replace(Batch::default()).unwrap_or_default()
    }

    /// The same, if all that it holds may be stepped before it is stored. Only an opening is stepped on no state.
    pub fn take_to_guess(&self, has_state: bool) -> Option<Batch> {
        let mut buffer = self.0.lock();
        let batch = buffer.as_mut()?;
        let (first, _) = batch.senders.first()?;
        let may_guess = (has_state || *first == Novelty::Opening)
            && batch.senders.iter().all(|(novelty, _)| *novelty != Novelty::Unknown)
            && batch.inputs.len() <= INBOX_PAGE;
        may_guess.then(|| std::mem::take(batch))
    }

    pub fn close(&self) {
        self.0.lock().take();
    }
}

impl Batch {
    pub fn confirm_stored(self) {
        for (_, receipt) in self.senders {
            // Its sender may have been stopped.
            let _ = receipt.send(());
        }
    }
}
