//! The full-screen terminal. [`state`] is all that is shown, [`keys`] changes it, [`view`] draws it, and [`tty`] runs
//! those two on threads of their own, since a terminal can block.

mod completion;
mod editor;
mod keys;
mod markdown;
mod state;
#[cfg(test)]
mod tests;
mod transcript;
mod tty;
mod view;

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use baton_bot_core::ids::{AdapterId, MessageId, PlaceId, UserId};
use baton_bot_core::ports::adapter::{Adapter, Attachment, Capabilities, Intake, Outgoing, Part, Rejected, SendError};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{Notify, mpsc};

pub use self::state::Child;
use self::state::State;
pub use self::tty::Tty;
use crate::seat::{self, Seat};
use crate::shown::{Shown, parts};

const EDIT_INTERVAL: Duration = Duration::from_millis(50);
const TYPING_LASTS: Duration = Duration::from_secs(1);
/// How often children are looked at while any runs. An idle screen looks at nothing.
const LOOK_INTERVAL: Duration = Duration::from_millis(300);
/// Messages that may wait for the store. Beyond that, Enter leaves the text where it is.
const MAX_UNSENT: usize = 64;

/// The children of this terminal's place.
#[async_trait]
pub trait Roster: Sync {
    /// In the order of a tree, with the end of the log of the one that is `watched`. `None`: the store is away.
    async fn look(&self, watched: Option<&str>) -> Option<(Vec<Child>, String)>;
}

pub struct Screen {
    seat: Seat,
    state: Mutex<State>,
    intake: OnceLock<Arc<dyn Intake>>,
    typed: tokio::sync::Mutex<mpsc::Receiver<String>>,
    /// Something has happened that may concern the children.
    stirred: Notify,
    left: Notify,
    repaint: OnceLock<std::sync::mpsc::SyncSender<()>>,
}

impl Screen {
    pub fn new(seat: Seat) -> Arc<Screen> {
        let (sender, typed) = mpsc::channel(MAX_UNSENT);
        let state = Mutex::new(State::new(sender));
        let typed = typed.into();
        let (intake, stirred, left, repaint) = Default::default();
        Arc::new(Screen { seat, state, intake, typed, stirred, left, repaint })
    }

    /// A terminal that does not know its size, as on a serial line, cannot be drawn on.
    pub fn is_possible() -> bool {
        tty::has_size()
    }

    /// Takes over the terminal until the result is dropped. `notice` is Markdown, and stands above the conversation.
    pub fn open(self: &Arc<Self>, notice: String, colour: bool) -> io::Result<Tty> {
        self.state().notice = notice;
        Tty::open(self.clone(), colour)
    }

    /// Keeps the children on the screen current, until the person leaves without waiting for them.
    pub async fn follow(&self, roster: &dyn Roster) {
        let looking = async {
            loop {
                let watched = self.state().watched.clone();
                let seen = roster.look(watched.as_deref()).await;
                if !self.change(|state| state.see(watched, seen)) {
                    self.stirred.notified().await;
                } else if tokio::time::timeout(LOOK_INTERVAL, self.stirred.notified()).await.is_ok() {
                    tokio::time::sleep(EDIT_INTERVAL).await;
                }
            }
        };
        tokio::select! {
            () = looking => {}
            () = self.left.notified() => {}
        }
    }

    /// The conversation as Markdown, to stay in the terminal once the screen is gone.
    pub fn transcript(&self) -> String {
        self.state().transcript.summary()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let outcome = change(&mut self.state());
        // A full channel is a repaint that is already due.
        let _ = self.repaint.get().map(|repaint| repaint.try_send(()));
        outcome
    }

    fn complete(&self, command: &str, typed: &str) -> Vec<String> {
        let complete = |intake: &Arc<dyn Intake>| intake.complete(&self.seat.place, &seat::person(), command, typed);
        self.intake.get().map(complete).unwrap_or_default()
    }
}

#[async_trait]
impl Adapter for Screen {
    fn id(&self) -> &AdapterId {
        &self.seat.place.adapter
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            edit_intervals: Some((EDIT_INTERVAL, EDIT_INTERVAL)),
            typing_lasts: Some(TYPING_LASTS),
            buttons: 25,
            ..seat::CAPABILITIES
        }
    }

    async fn receive(&self, intake: Arc<dyn Intake>) -> Result<(), Rejected> {
        let intake = self.intake.get_or_init(|| intake);
        let mut typed = self.typed.lock().await;
        intake.set_connected(true);
        while let Some(text) = typed.recv().await {
            self.seat.submit(&text, intake.as_ref()).await;
        }
        Ok(())
    }

    fn render(&self, markdown: &str) -> Vec<Part> {
        parts(markdown)
    }

    async fn send(&self, message: &Outgoing<'_>) -> Result<MessageId, SendError> {
        let id = MessageId::new(message.key);
        self.change(|state| {
            state.typing_until = None;
            state.transcript.post(id.clone(), Shown::of(message).to_string(), message.buttons.concat());
        });
        self.stirred.notify_one();
        Ok(id)
    }

    async fn edit(&self, id: &MessageId, message: &Outgoing<'_>) -> Result<(), SendError> {
        let text = Shown::of(message).to_string();
        let buttons = message.buttons.concat();
        let edited = self.change(|state| state.transcript.edit(id, text, buttons));
        edited.ok_or_else(|| SendError::Refused("that message is no longer on the screen".into()))
    }

    async fn show_typing(&self, _place: &PlaceId) {
        self.change(|state| state.typing_until = Some(Instant::now() + TYPING_LASTS));
        self.stirred.notify_one();
    }

    async fn download(&self, attachment: &Attachment, _max_bytes: u64) -> Result<Vec<u8>, SendError> {
        self.seat.files.download(attachment)
    }

    async fn direct_place(&self, _user: &UserId) -> Result<PlaceId, SendError> {
        Ok(self.seat.place.clone())
    }
}
