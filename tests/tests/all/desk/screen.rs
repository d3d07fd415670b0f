//! `baton chat` on the full screen.

use baton_bot_store::testing::RedisServer;
use baton_bot_tests::{Place, Platform, Telegram, eventually};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::console::Console;
use super::home::Home;

const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";
const CTRL_T: &str = "\x14";

async fn home(more: &str) -> Home {
    let home = Home::new().await;
    home.configure(&format!("[delegation]\ngateway_mode = 'post'\n{more}"));
    home
}

async fn chat(home: &Home) -> Console {
    let console = Console::run(home.command("chat"), 40, 100);
    console.expect("Ctrl+T children").await;
    console
}

/// How the first letter of these words looks.
fn cell_of(console: &Console, words: &str) -> vt100::Cell {
    let screen = console.screen();
    let find = |(row, line): (usize, String)| Some((row, line[..line.find(words)?].chars().count()));
    let (row, column) = screen.rows(0, screen.size().1.get()).enumerate().find_map(find).unwrap();
    screen.cell(row as u16, column as u16).unwrap().clone()
}

#[tokio::test]
async fn the_first_screen_names_the_model_in_use_and_the_limits_of_the_tiny_one() {
    let home = Home::new().await;
    home.configure(&format!("[models.tiny]\nbase_url = '{}'\nmodel = 'baton-smollm2'", home.model_url));
    let mut console = chat(&home).await;
    assert_eq!(console.expect("Model:").await, "m.");
    console.press("/model tiny\r");
    console.press(CTRL_D);
    assert_eq!(console.ended().await, Some(0));

    let console = chat(&home).await;
    console.expect("Model: baton-smollm2.").await;
    let screen = Vec::from_iter(console.screen().contents().split_whitespace()).join(" ");
    assert!(screen.contains("calls no tools") && screen.contains("run baton init"), "{screen}");
}

#[tokio::test]
async fn markdown_streams_and_the_conversation_stays_behind() {
    let home = home("").await;
    let mut console = chat(&home).await;
    console.press("say: **strong** and `code`\nnext …line\r");
    console.expect("NEXT").await;
    assert!(cell_of(&console, "STRONG").bold() && cell_of(&console, "CODE").fgcolor() != vt100::Color::Default);
    assert!(console.screen().alternate_screen() && !console.screen().contents().contains("LINE"));
    console.press(CTRL_D);
    console.expect("Finishing").await;
    home.pauses.add_permits(1);
    assert_eq!(console.ended().await, Some(0));
    assert_eq!(console.screen().contents().matches("**STRONG** AND `CODE`\nNEXT LINE").count(), 1);
}

#[tokio::test]
async fn a_model_cannot_drive_the_terminal_and_no_color_is_kept_to() {
    let mut home = home("").await;
    home.export("NO_COLOR", "1");
    let mut console = chat(&home).await;
    // The model answers `\E` with an escape code.
    console.press("say: `code` \\e]0;title\\e[?1049l &#27;[5m end\r");
    console.expect(" END").await;
    assert!(console.screen().alternate_screen() && cell_of(&console, "CODE").fgcolor() == vt100::Color::Default);
    console.press(CTRL_C);
    assert_eq!(console.ended().await, Some(0));
    assert!(!["\x1b]", "\x1b[?1049L", "\x1b[5M"].iter().any(|code| console.written().contains(code)));
}

#[tokio::test]
async fn children_are_watched_steered_and_stopped_at_any_size() {
    let home = home("").await;
    let console = chat(&home).await;
    console.press("/delegate say: first steps…more\r/delegate say: second steps…more\r");
    console.expect("\n2 say: second steps…more · ").await;
    console.press(CTRL_T);
    console.expect("FIRST STEPS").await;
    console.press("\x1b[B");
    console.expect("SECOND STEPS").await;
    console.press("sbe brief\r");
    console.expect("› /agents steer 2 be brief").await;
    console.expect("Steer queued").await;

    console.resize(1, 1);
    console.resize(12, 20);
    console.press(CTRL_T);
    console.expect("─ Log of 1 ─────────\n").await;
    console.press("xq");
    console.resize(40, 120);
    console.expect(&"─".repeat(120)).await;
    console.expect("1 · say: first steps…more · default").await;
    let strip =
        || Some(console.screen().contents()).filter(|all| all.contains("\n2 say:") && !all.contains("\n1 say:"));
    eventually(strip, || console.screen().contents()).await;
}

#[tokio::test]
async fn tab_completes_names_and_picks_buttons() {
    let home = home("[profiles.default]\ntools = ['shell']\n[personalities]\nreviewer = 'Review.'").await;
    let console = chat(&home).await;
    console.press("/status\r");
    console.expect("main").await;
    console.press("/hand\trev\t");
    console.expect("› /handoff reviewer").await;
    console.press(&format!("{CTRL_C}use the shell\r"));
    console.expect("[Approve]").await;
    console.press("\t");
    console.expect("› /approve").await;
    console.press("\r");
    console.expect("APPROVED").await;
}

#[tokio::test]
async fn every_signal_that_ends_it_gives_the_terminal_back() {
    let home = home("").await;
    for signal in [Signal::TERM, Signal::INT, Signal::HUP, Signal::QUIT] {
        let mut console = chat(&home).await;
        kill_process(Pid::from_child(&console.child), signal).unwrap();
        assert_eq!(console.ended().await, Some(0), "{signal:?}");
    }
}

#[tokio::test]
async fn json_and_plain_go_line_by_line() {
    let home = home("").await;
    for (words, typed) in [("chat --json", "say: a \"b\"\r\x04"), ("chat --json -q hello", "")] {
        let mut console = home.start(words);
        console.press(typed);
        assert_eq!(console.ended().await, Some(0));
        let message: Value = serde_json::from_str(console.written().lines().last().unwrap()).unwrap();
        assert_eq!(message["text"], if typed.is_empty() { "0 apples" } else { "A \"B\"" });
    }
    let console = home.start("chat --plain");
    console.answer(">", "say: **b**").await;
    console.expect("**B**").await;
    assert!(!console.screen().alternate_screen());
}

#[tokio::test]
async fn a_session_moves_from_phone_to_desk_and_back_with_its_child() {
    move_there_and_back("").await;
}

#[tokio::test]
async fn a_session_moves_through_redis_too() {
    let redis = RedisServer::start();
    move_there_and_back(&format!("[store]\nurl = '{}'\n", redis.url())).await;
}

async fn move_there_and_back(store: &str) {
    let (telegram, owner) = (Telegram::start(None).await, Place::direct(1));
    let phone: &dyn Platform = &telegram;
    let home = home(&format!("{store}{}admins = {}", phone.config(), phone.user_id(1))).await;
    let (_running, desk) = (home.start("run"), chat(&home).await);
    phone.say(owner, "an apple");
    phone.expect(owner, "1 apples").await;
    phone.command(owner, "handoff to=terminal");
    let offer = phone.expect(owner, "/resume ").await.text;
    desk.press(&format!("/resume {}\r", offer.split_once("/resume ").unwrap().1.lines().next().unwrap()));
    desk.expect("goes on here").await;
    desk.press("an apple\r");
    desk.expect("2 apples").await;

    desk.press("/delegate say: slow …work\r");
    desk.expect("\n1 say: slow").await;
    desk.press("/handoff to=telegram\r");
    phone.command(owner, &format!("resume {}", desk.expect("\n/resume ").await));
    phone.expect(owner, "Children still running: 1").await;
    desk.expect("moved to telegram").await;
    // The request that the desk gave up may take one.
    home.pauses.add_permits(2);
    phone.expect(owner, "SLOW WORK").await;
    phone.say(owner, "say: still here");
    phone.expect(owner, "STILL HERE").await;
}
