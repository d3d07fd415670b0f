//! A real Chromium, driven over its DevTools protocol.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use baton_bot_tests::eventually;
use futures::{SinkExt, StreamExt};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};

const NAMES: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
--disable-component-update --disable-sync --remote-debugging-port=0 --window-size=1280,860 about:blank";

pub struct Browser {
    socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
    last_id: u64,
    process: Child,
    _profile: tempfile::TempDir,
}

impl Browser {
    pub async fn start() -> Browser {
        let profile = tempfile::tempdir().unwrap();
        let start = |name| {
            let mut command = Command::new(name);
            command.args(FLAGS.split(' ')).arg(format!("--user-data-dir={}", profile.path().display()));
            // Chromium will not start as root with its sandbox on.
            command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
            command.stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn().ok()
        };
        let process =
            NAMES.into_iter().find_map(start).expect("no Chromium is on the PATH: scripts/test --all obtains one");
        let note = profile.path().join("DevToolsActivePort");
        let port = || Some(std::fs::read_to_string(&note).ok()?.split_once('\n')?.0.to_owned());
        let port = eventually(port, || "Chromium did not start".into()).await;
        let new_tab = super::http().put(format!("http://127.0.0.1:{port}/json/new")).send().await.unwrap();
        let tab: Value = new_tab.json().await.unwrap();
        let (socket, _) =
            tokio_tungstenite::connect_async(tab["webSocketDebuggerUrl"].as_str().unwrap()).await.unwrap();
        Browser { socket, last_id: 0, process, _profile: profile }
    }

    async fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let request = json!({ "id": self.last_id, "method": method, "params": params });
        self.socket.send(Message::text(request.to_string())).await.unwrap();
        loop {
            let next = tokio::time::timeout(Duration::from_secs(60), self.socket.next()).await;
            let message = next.expect("Chromium does not answer").unwrap().unwrap();
            let mut answer: Value = serde_json::from_str(message.to_text().unwrap()).unwrap();
            if answer["id"] == self.last_id {
                return answer["result"].take();
            }
        }
    }

    pub async fn visit(&mut self, url: &str) {
        self.call("Page.navigate", json!({ "url": url })).await;
    }

    pub async fn evaluate(&mut self, script: &str) -> Value {
        self.call("Runtime.evaluate", json!({ "expression": script, "returnByValue": true })).await["result"]["value"]
            .take()
    }

    /// Waits until an element that can be seen has these words, and does `then` with it as `it`.
    async fn with(&mut self, selector: &str, words: &str, then: &str) {
        let (all, words) = (format!("[...document.querySelectorAll({})]", json!(selector)), json!(words));
        let script =
            format!("{all}.some(it => it.checkVisibility() && it.innerText.includes({words}) && ({then}, true))");
        for _ in 0..600 {
            if self.evaluate(&script).await == true {
                return;
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        panic!("no {selector} with {words} in {}", self.evaluate("document.body.innerText").await);
    }

    pub async fn expect(&mut self, selector: &str, words: &str) {
        self.with(selector, words, "null").await;
    }

    /// Scrolls to it, and gives its middle.
    pub async fn point_at(&mut self, selector: &str, words: &str) -> Value {
        let scroll = "it.scrollIntoView({ block: 'center' }), window.pointedAt = it.getBoundingClientRect()";
        self.with(selector, words, scroll).await;
        self.evaluate("[pointedAt.x + pointedAt.width / 2, pointedAt.y + pointedAt.height / 2]").await
    }

    /// `event` is `mousePressed` or `mouseReleased`, and `nth` counts the clicks of a double click.
    pub async fn mouse(&mut self, event: &str, at: &Value, nth: u32) {
        let params = json!({ "type": event, "x": at[0], "y": at[1], "button": "left", "clickCount": nth });
        self.call("Input.dispatchMouseEvent", params).await;
    }

    pub async fn click_times(&mut self, selector: &str, words: &str, times: u32) {
        let at = self.point_at(selector, words).await;
        for nth in 1..=times {
            self.mouse("mousePressed", &at, nth).await;
            self.mouse("mouseReleased", &at, nth).await;
        }
    }

    /// It needs no position, so it also hits what is about to move.
    pub async fn click(&mut self, selector: &str, words: &str) {
        self.with(selector, words, "it.click()").await;
    }

    pub async fn press_enter(&mut self) {
        for event in ["keyDown", "keyUp"] {
            let params = json!({ "type": event, "key": "Enter", "text": "\r", "windowsVirtualKeyCode": 13 });
            self.call("Input.dispatchKeyEvent", params).await;
        }
    }

    pub async fn choose(&mut self, name: &str, label: &str) {
        let find = format!("[...it.options].find(option => option.text == {}).value", json!(label));
        let choose = format!("it.value = {find}, it.dispatchEvent(new Event('change'))");
        self.with(&format!("select[name={name}]"), label, &choose).await;
    }

    /// 390 pixels wide, and dark.
    pub async fn become_a_phone(&mut self) {
        let screen = json!({ "width": 390, "height": 844, "deviceScaleFactor": 1, "mobile": true });
        self.call("Emulation.setDeviceMetricsOverride", screen).await;
        let dark = json!({ "features": [{ "name": "prefers-color-scheme", "value": "dark" }] });
        self.call("Emulation.setEmulatedMedia", dark).await;
    }

    pub async fn reload(&mut self) {
        self.evaluate("document.body.replaceChildren()").await;
        self.call("Page.reload", json!({})).await;
    }

    pub async fn type_in(&mut self, selector: &str, text: &str) {
        self.with(selector, "", "it.focus()").await;
        self.call("Input.insertText", json!({ "text": text })).await;
    }

    /// Keeps a picture in `target/tmp`, for whoever changes the page's looks.
    pub async fn photograph(&mut self, name: &str) {
        use base64::prelude::{BASE64_STANDARD, Engine};
        let picture = self.call("Page.captureScreenshot", json!({})).await;
        let png = BASE64_STANDARD.decode(picture["data"].as_str().unwrap()).unwrap();
        std::fs::write(format!("{}/{name}.png", env!("CARGO_TARGET_TMPDIR")), png).unwrap();
    }
}

/// Its helpers go too, or they would write to the profile while that is removed.
impl Drop for Browser {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
        let _ = self.process.wait();
    }
}
