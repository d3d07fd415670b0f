//! Inputs for an actor that is driven here. They ride on its driver's next claim or commit.

use baton_bot_core::ports::store::PendingInput;
use parking_lot::Mutex;
use tokio::sync::oneshot;

/// `None` while its driver is not about to call the store. Each sender waits for its receipt, which bounds the buffer.
pub(crate) struct InputBuffer(Mutex<Option<Batch>>);

/// Dropping a batch tells the senders to store their inputs themselves.
#[derive(Default)]
pub(crate) struct Batch {
    pub inputs: Vec<PendingInput>,
    receipts: Vec<oneshot::Sender<()>>,
}

impl Default for InputBuffer {
    fn default() -> Self {
        InputBuffer(Mutex::new(Some(Batch::default())))
    }
}

impl InputBuffer {
    pub fn put(&self, inputs: &[PendingInput]) -> oneshot::Receiver<()> {
        let (receipt, awaited) = oneshot::channel();
        if let Some(batch) = &mut *self.0.lock() {
            batch.inputs.extend_from_slice(inputs);
            batch.receipts.push(receipt);
        }
        awaited
    }

    /// Leaves the buffer open.
    pub fn take(&self) -> Batch {
        self.0.lock().replace(Batch::default()).unwrap_or_default()
    }

    pub fn close(&self) {
        self.0.lock().take();
    }
}

impl Batch {
    pub fn confirm_stored(self) {
        for receipt in self.receipts {
            // Its sender may have been stopped.
            let _ = receipt.send(());
        }
    }
}
