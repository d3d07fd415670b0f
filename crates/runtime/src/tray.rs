//! Inputs for an actor that is driven here. They ride on its driver's next claim or commit.

use std::sync::Mutex;

use baton_bot_core::ports::store::PendingInput;
use tokio::sync::oneshot;

use crate::shared::lock;

/// `None` while its driver is not about to call the store. Each sender waits for its receipt, which bounds it.
pub(crate) struct Tray(Mutex<Option<Load>>);

/// Dropping it tells the senders to store their parcels themselves.
#[derive(Default)]
pub(crate) struct Load {
    pub parcels: Vec<PendingInput>,
    receipts: Vec<oneshot::Sender<()>>,
}

impl Default for Tray {
    fn default() -> Self {
        Tray(Mutex::new(Some(Load::default())))
    }
}

impl Tray {
    pub fn put(&self, parcels: &[PendingInput]) -> oneshot::Receiver<()> {
        let (receipt, awaited) = oneshot::channel();
        if let Some(load) = &mut *lock(&self.0) {
            load.parcels.extend_from_slice(parcels);
            load.receipts.push(receipt);
        }
        awaited
    }

    /// Leaves it open.
    pub fn take(&self) -> Load {
        lock(&self.0).replace(Load::default()).unwrap_or_default()
    }

    pub fn close(&self) {
        lock(&self.0).take();
    }
}

impl Load {
    pub fn stored(self) {
        for receipt in self.receipts {
            // Its sender may have been stopped.
            let _ = receipt.send(());
        }
    }
}
