//! Inputs for an actor that is driven here. They ride on its driver's next claim or commit.

use std::sync::Mutex;

use baton_bot_core::ports::store::PendingInput;
use tokio::sync::oneshot;

use crate::shared::lock;

/// `None` while its driver is not about to call the store. Each sender waits for its receipt, which bounds it.
pub(crate) struct Tray(Mutex<Option<Load>>);

/// Whether an input may be stepped before it is in its inbox.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Handling {
    /// A step that brings the process down is counted against its actor only if the input is stored.
    StoreFirst,
    /// For a letter's first attempt. Its sender has it stored, and after a crash delivers it the other way.
    StepFirst,
}

/// Dropping it tells the senders to store their parcels themselves.
#[derive(Default)]
pub(crate) struct Load {
    pub parcels: Vec<PendingInput>,
    receipts: Vec<(oneshot::Sender<()>, Handling)>,
}

impl Default for Tray {
    fn default() -> Self {
        Tray(Mutex::new(Some(Load::default())))
    }
}

impl Tray {
    pub fn put(&self, parcels: &[PendingInput], handling: Handling) -> oneshot::Receiver<()> {
        let (receipt, awaited) = oneshot::channel();
        if let Some(load) = &mut *lock(&self.0) {
            load.parcels.extend_from_slice(parcels);
            load.receipts.push((receipt, handling));
        }
        awaited
    }

    pub fn may_be_stepped_first(&self) -> bool {
        lock(&self.0).as_ref().is_some_and(|Load { receipts, .. }| {
            !receipts.is_empty() && receipts.iter().all(|(_, handling)| *handling == Handling::StepFirst)
        })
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
        for (receipt, _) in self.receipts {
            // Its sender may have been stopped.
            let _ = receipt.send(());
        }
    }
}
