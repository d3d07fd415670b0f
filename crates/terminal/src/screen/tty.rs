//! The terminal itself: its modes, a thread that reads keys and one that paints.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::JoinHandle;

use ratatui_termina::TerminaBackend;
use ratatui_termina::termina::{EventReader, PlatformTerminal, Terminal};

use super::{Screen, view};

/// The alternate screen, and pastes that are marked as such.
const ENTER: &[u8] = b"\x1b[?1049h\x1b[?2004h";
/// Undoes that, and shows the cursor.
const LEAVE: &[u8] = b"\x1b[?2004l\x1b[?1049l\x1b[?25h";

type Canvas = ratatui::Terminal<TerminaBackend<PlatformTerminal>>;

/// Dropping it gives the terminal back as it was. So does a panic on any thread.
pub struct Tty {
    screen: Arc<Screen>,
    closing: Arc<AtomicBool>,
    painter: Option<JoinHandle<()>>,
}

pub fn has_size() -> bool {
    PlatformTerminal::new().and_then(|terminal| terminal.get_dimensions()).is_ok()
}

impl Tty {
    pub(super) fn open(screen: Arc<Screen>, colour: bool) -> io::Result<Tty> {
        // Its own drop restores the line discipline.
        let mut terminal = PlatformTerminal::new()?;
        terminal.enter_raw_mode()?;
        let closing = Arc::new(AtomicBool::new(false));
        let panicked = screen.clone();
        let stops = closing.clone();
        terminal.set_panic_hook(move |terminal| {
            stops.store(true, Ordering::Relaxed);
            panicked.left.notify_one();
            let _ = terminal.write_all(LEAVE);
        });
        let keys = terminal.event_reader();
        let mut canvas = Canvas::new(TerminaBackend::new(terminal))?;
        let (repaint, due) = sync_channel(1);
        screen.repaint.get_or_init(|| repaint);

        let painted = screen.clone();
        let stops = closing.clone();
        let painter = std::thread::spawn(move || {
            if let Err(error) = paint(&mut canvas, &painted, &due, &stops, colour) {
                tracing::warn!(%error, "the terminal cannot be drawn on");
                painted.left.notify_one();
            }
            // The canvas would otherwise show the cursor as it is dropped, and panic if it could not.
            if canvas.backend_mut().write_all(LEAVE).and_then(|()| canvas.show_cursor()).is_err() {
                std::mem::forget(canvas);
            }
        });
        // A blocked read cannot be cancelled, so this thread ends with the process.
        let typed_on = screen.clone();
        std::thread::spawn(move || read_keys(&keys, &typed_on));
        Ok(Tty { screen, closing, painter: Some(painter) })
    }
}

impl Drop for Tty {
    fn drop(&mut self) {
        self.screen.change(|_| self.closing.store(true, Ordering::Relaxed));
        let _ = self.painter.take().map(JoinHandle::join);
    }
}

fn paint(
    canvas: &mut Canvas,
    screen: &Screen,
    due: &Receiver<()>,
    closing: &AtomicBool,
    colour: bool,
) -> io::Result<()> {
    canvas.backend_mut().write_all(ENTER)?;
    screen.state().needs_clearing = true;
    while !closing.load(Ordering::Relaxed) {
        if std::mem::take(&mut screen.state().needs_clearing) {
            // Unlike `clear`, this asks the terminal nothing: the other thread would get the answer.
            canvas.resize(canvas.size()?.into())?;
        }
        canvas.draw(|frame| view::draw(&mut screen.state(), frame, colour))?;
        let _ = due.recv();
    }
    Ok(())
}

fn read_keys(keys: &EventReader, screen: &Screen) {
    while let Ok(event) = keys.read(|_| true) {
        let (leave, in_roster) = screen.change(|state| {
            (state.handle(event, &|command, typed| screen.complete(command, typed)), state.roster_is_open)
        });
        if leave.is_some() {
            break;
        } else if in_roster {
            screen.stirred.notify_one();
        }
    }
    screen.left.notify_one();
}
