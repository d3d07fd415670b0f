use std::time::Duration;

use baton_bot_core::ids::MessageId;
use ratatui::backend::TestBackend;
use ratatui_termina::termina::Parser;
use tokio::sync::mpsc;

use super::state::{Child, State};
use super::{markdown, view};

const UP: &str = "\x1b[A";
const DOWN: &str = "\x1b[B";

fn state() -> (State, mpsc::Receiver<String>) {
    let (outbox, sent) = mpsc::channel(2);
    let mut state = State::new(outbox);
    let child = |number: &str, finished| Child {
        number: number.into(),
        goal: "profile the 建築 build".into(),
        finished,
        elapsed: Duration::from_secs(41),
        activity: "→ read_file\x1b[2J".into(),
        ..Child::default()
    };
    state.see(None, Some((vec![child("1", true), child("2", false)], String::new())));
    (state, sent)
}

/// Returns the input afterwards.
fn press(state: &mut State, keys: &str) -> String {
    let mut parser = Parser::default();
    parser.parse(keys.as_bytes(), false);
    while let Some(event) = parser.pop() {
        state.handle(event, &|_, _| vec!["Deep".into(), "fast".into()]);
    }
    state.editor.text().to_owned()
}

fn drawn(state: &mut State, width: u16, height: u16) -> String {
    let mut canvas = ratatui::Terminal::new(TestBackend::new(width, height)).unwrap();
    let frame = canvas.draw(|frame| view::draw(state, frame, true)).unwrap();
    frame.buffer.content.iter().map(|cell| cell.symbol()).collect()
}

#[test]
fn the_input_is_edited_as_in_a_shell() {
    for (keys, expected) in [
        ("one two\x17three", "one three"),
        ("ae\u{301}👩‍💻\x7f\x7fb", "ab"),
        ("bc\x01a\x05d", "abcd"),
        ("one two\x1bb\x0b", "one "),
        ("long line\nab\x1b[A!\x1b[B?", "lo!ng line\nab?"),
        ("\x1b[200~one\r\n\ttwo\x07\r\x1b[201~", "one\n\ttwo\n"),
        ("/ha\t", "/handoff "),
        ("/mo\td\t", "/model Deep"),
        ("/de\t\t\t\t\x1b[Z", "/delegation "),
        ("/agents st\t\t\t", "/agents steer 1 --reopen "),
        ("no command\t", "no command"),
        ("draft\x14\x1b[As", "/agents steer 1 --reopen "),
    ] {
        assert_eq!(press(&mut state().0, keys), expected, "{keys:?}");
    }
}

#[test]
fn history_keeps_the_unsent_text_and_a_full_queue_loses_nothing() {
    let (mut state, mut sent) = state();
    assert_eq!(press(&mut state, "one\r \rtwo\rthree\r"), "three");
    assert_eq!([UP, UP, UP, DOWN, DOWN].map(|key| press(&mut state, key)), ["two", "one", "one", "two", "three"]);
    assert_eq!([sent.try_recv().unwrap(), sent.try_recv().unwrap()], ["one", "two"]);
}

#[test]
fn markdown_wraps_under_its_markers_and_spells_out_links() {
    let text = "# Plan\n- first item wraps here\n\n> [see](https://a.test)\n\n```\n\tx\n```\n漢字漢字漢字漢字漢";
    let lines = Vec::from_iter(markdown::lines(text, 16).iter().map(ToString::to_string));
    let expected =
        "Plan\n\n• first item\n  wraps here\n\n│ see (https://a\n│ .test)\n\n      x\n\n漢字漢字漢字漢字\n漢";
    assert_eq!(lines.join("\n"), expected);
}

#[test]
fn paging_back_holds_the_view_while_messages_arrive() {
    let mut state = state().0;
    let post = |state: &mut State, n| state.transcript.post(MessageId::new("m"), format!("message {n}."), Vec::new());
    (0..30).for_each(|n| post(&mut state, n));
    assert!(drawn(&mut state, 40, 12).contains("message 29."));
    press(&mut state, "\x1b[5~");
    let held = drawn(&mut state, 40, 12);
    post(&mut state, 30);
    assert!(held.contains("more below") && !held.contains("message 29.") && drawn(&mut state, 40, 12) == held);
    press(&mut state, "\x1b[6~\x1b[6~");
    assert!(drawn(&mut state, 40, 12).contains("message 30."));
}

#[test]
fn any_keys_at_any_size_draw_no_control_character() {
    let keys =
        ["漢", "e", "\u{301}", " ", "/", "\t", "\n", "\r", "\x7f", "\x14", "\x17", "\x02", "\x15", "s", UP, DOWN];
    let mut random = fastrand::Rng::with_seed(1);
    let (mut state, mut sent) = state();
    state.transcript.post(MessageId::new("m"), "&#27;]0;title&#7; \u{9b}2J\n\n1. a\tb".into(), Vec::new());
    for _ in 0..600 {
        press(&mut state, keys[random.usize(..keys.len())]);
        let _ = sent.try_recv();
        state.log = "a\x1b[31m\rb\tc".into();
        let screen = drawn(&mut state, random.u16(0..30), random.u16(0..12));
        assert!(!screen.contains(char::is_control), "{screen:?}");
    }
}
