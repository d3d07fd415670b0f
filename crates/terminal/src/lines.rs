//! Line mode: each line read is a message, and each message is printed whole, as Markdown.

use std::io::{BufRead, Read};
use std::sync::Arc;

use async_trait::async_trait;
use baton_bot_core::encoding::{self, UTF_8};
use baton_bot_core::ids::{AdapterId, MessageId, PlaceId, UserId};
use baton_bot_core::ports::adapter::{Adapter, Attachment, Capabilities, Intake, Outgoing, Part, Rejected, SendError};
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::{Mutex, mpsc};

use crate::seat::{self, Seat};
use crate::shown::{Shown, parts};

/// The rest of a longer line is dropped. It is far past what the core takes as one message.
const MAX_LINE_BYTES: u64 = 4_000_000;

/// Messages to come.
pub struct Input(mpsc::Receiver<String>);

impl Input {
    /// Reads on a thread of its own, since a blocked read cannot be cancelled and must not hold up the exit.
    pub fn lines(mut source: impl BufRead + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel(1);
        std::thread::spawn(move || {
            let mut line = Vec::new();
            while source.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
                let too_long = line.len() as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n");
                let decoded = encoding::decode(&line, UTF_8);
                if decoded.has_errors {
                    tracing::warn!("a line of input is not valid UTF-8: \u{fffd} stands for what could not be read");
                }
                let taken = sender.blocking_send(decoded.text).is_ok();
                if !taken || (too_long && source.skip_until(b'\n').is_err()) {
                    return;
                }
                line.clear();
            }
        });
        Input(receiver)
    }
}

pub struct Lines {
    seat: Seat,
    input: Mutex<Input>,
    output: Mutex<Output>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    /// A person types while messages arrive, so a prompt tells the two apart.
    Prompted,
    /// One object a line.
    Json,
}

enum Output {
    Printed(Box<dyn AsyncWrite + Send + Unpin>, Format),
    Kept(Vec<Shown>),
}

impl Lines {
    pub fn new(seat: Seat, input: Input, output: impl AsyncWrite + Send + Unpin + 'static, format: Format) -> Self {
        Lines { seat, input: Mutex::new(input), output: Mutex::new(Output::Printed(Box::new(output), format)) }
    }

    /// Says one thing, which may have many lines, and prints nothing: what comes back is [`Lines::kept`].
    pub fn one_shot(seat: Seat, text: String) -> Self {
        let (sender, receiver) = mpsc::channel(1);
        let _ = sender.try_send(text);
        Lines { seat, input: Mutex::new(Input(receiver)), output: Mutex::new(Output::Kept(Vec::new())) }
    }

    pub async fn kept(&self) -> Vec<Shown> {
        match &mut *self.output.lock().await {
            Output::Kept(messages) => std::mem::take(messages),
            Output::Printed(..) => Vec::new(),
        }
    }

    /// Shows a message, if there is one, in the prompt's line, and then a fresh prompt.
    async fn show(&self, message: Option<Shown>) -> std::io::Result<()> {
        match &mut *self.output.lock().await {
            Output::Kept(messages) => messages.extend(message),
            Output::Printed(output, format) => {
                let text = match (format, message) {
                    (Format::Prompted, Some(message)) => format!("\r\x1b[K{message}\n\n> "),
                    (Format::Prompted, None) => "\r\x1b[K> ".into(),
                    (Format::Text, Some(message)) => format!("{message}\n"),
                    (Format::Json, Some(message)) => format!("{}\n", message.json()),
                    (_, None) => return Ok(()),
                };
                output.write_all(text.as_bytes()).await?;
                output.flush().await?;
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Adapter for Lines {
    fn id(&self) -> &AdapterId {
        &self.seat.place.adapter
    }

    fn capabilities(&self) -> Capabilities {
        seat::CAPABILITIES
    }

    async fn receive(&self, intake: Arc<dyn Intake>) -> Result<(), Rejected> {
        let mut input = self.input.lock().await;
        intake.set_connected(true);
        while self.show(None).await.is_ok() {
            let Some(line) = input.0.recv().await else { break };
            self.seat.submit(&line, intake.as_ref()).await;
        }
        Ok(())
    }

    fn render(&self, markdown: &str) -> Vec<Part> {
        parts(markdown)
    }

    async fn send(&self, message: &Outgoing<'_>) -> Result<MessageId, SendError> {
        let printed = self.show(Some(Shown::of(message))).await;
        printed.map_err(|error| SendError::Refused(format!("the terminal is closed: {error}")))?;
        Ok(MessageId::new(message.key))
    }

    async fn download(&self, attachment: &Attachment, _max_bytes: u64) -> Result<Vec<u8>, SendError> {
        self.seat.files.download(attachment)
    }

    async fn direct_place(&self, _user: &UserId) -> Result<PlaceId, SendError> {
        Ok(self.seat.place.clone())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use baton_bot_core::ports::adapter::{Body, File, Incoming};
    use baton_bot_core::ports::store::StoreError;
    use tokio::io::AsyncReadExt;

    use super::*;

    #[derive(Default)]
    struct Inbox(parking_lot::Mutex<Vec<String>>);

    #[async_trait]
    impl Intake for Inbox {
        async fn accept(&self, event: Incoming) -> Result<(), StoreError> {
            self.0.lock().push(match event.body {
                Body::Message(said) => format!("said {}", said.text),
                Body::Command { line, .. } => format!("command {line}"),
                other => format!("{other:?}"),
            });
            Ok(())
        }

        async fn bookmarks(&self) -> Result<BTreeMap<String, String>, StoreError> {
            Ok(BTreeMap::new())
        }

        async fn set_bookmark(&self, _: &str, _: Option<&str>) -> Result<(), StoreError> {
            Ok(())
        }

        fn complete(&self, _: &PlaceId, _: &UserId, _: &str, _: &str) -> Vec<String> {
            Vec::new()
        }

        fn set_connected(&self, _: bool) {}
    }

    #[tokio::test]
    async fn each_line_is_a_message_or_a_command_until_the_input_ends() {
        let typed = b"\xef\xbb\xbf/agents stop 1\r\n\n/etc/hosts is empty\ncaf\xe9";
        let terminal = Lines::new(Seat::new("a"), Input::lines(&typed[..]), tokio::io::sink(), Format::Text);
        let inbox = Arc::new(Inbox::default());
        terminal.receive(inbox.clone()).await.unwrap();
        assert_eq!(*inbox.0.lock(), ["command agents stop 1", "said /etc/hosts is empty", "said caf\u{fffd}"]);
    }

    #[tokio::test]
    async fn a_file_is_named_and_escape_codes_are_dropped() {
        let (output, mut screen) = tokio::io::duplex(1000);
        let terminal = Lines::new(Seat::new("a"), Input::lines(std::io::empty()), output, Format::Text);
        assert!(terminal.render(" \n\x07").is_empty());
        let text = &terminal.render("**Brief**\x1b[2J\n")[0];
        let message = Outgoing {
            in_doubt: true,
            file: Some(&File { name: "HANDOFF.md".into(), bytes: b"long".to_vec() }),
            ..Outgoing::new(&terminal.seat.place, "k", text)
        };
        terminal.send(&message).await.unwrap();
        drop(terminal);
        let mut shown = String::new();
        screen.read_to_string(&mut shown).await.unwrap();
        assert_eq!(shown, "(possible repeat)\n**Brief**[2J\n[file: HANDOFF.md, 4 bytes]\n");
    }
}
