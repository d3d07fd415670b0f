//! What fails once is tried again, and leaves no trace of the first try in what people read.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use axum::body::Body;
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::site::{OWNER, Site};

#[tokio::test]
async fn a_download_that_fails_is_tried_again() {
    let site = Site::new().await;
    site.chat.board().script("getfile", 502, json!({ "ok": false }));
    let _bot = site.start("run");
    site.chat.send_file(OWNER, "minutes.txt", b"We meet on Friday.");
    let answer = site.chat.expect(OWNER, "heard:").await;
    assert!(answer.text.contains("saved as inbox/"), "{}", answer.text);
    assert_eq!(site.chat.board().calls("getfile").len(), 2);
}

fn chunk(text: &str, finish_reason: Value) -> Result<String, Infallible> {
    Ok(format!("data: {}\n\n", json!({"choices": [{"delta": {"content": text}, "finish_reason": finish_reason}]})))
}

/// Its first reply breaks off when `cut` says so.
async fn model_that_changes_its_mind(cut: Arc<Notify>) -> String {
    let is_retry = Arc::new(AtomicBool::new(false));
    let reply = async move || {
        let body = if is_retry.swap(true, Ordering::Relaxed) {
            Body::from_stream(stream::iter([chunk("Do NOT sign with them.", json!("stop"))]))
        } else {
            let end = stream::once(async move { cut.notified().await }).map(|()| Ok(String::new()));
            Body::from_stream(stream::iter([chunk("Yes: sign with them right now. ", Value::Null)]).chain(end))
        };
        ([("content-type", "text/event-stream")], body)
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().fallback(reply)).into_future());
    url
}

#[tokio::test]
async fn a_retried_stream_is_not_spliced_into_a_childs_log() {
    let mut site = Site::new().await;
    let cut = Arc::new(Notify::new());
    site.model.url = model_that_changes_its_mind(cut.clone()).await;
    site.configure("");
    let _bot = site.start("run");
    site.chat.command(OWNER, "delegate judge the offer");
    site.chat.expect(OWNER, "judge the offer").await;
    let log = site.start("logs 1 -f");
    baton_bot_tests::eventually(|| log.printed().contains("right now").then_some(()), || log.printed()).await;
    cut.notify_one();
    log.expect("[done]").await;
    let log = log.printed();
    assert!(log.contains("\n[That reply is withdrawn.]\nDo NOT sign with them.\n"), "{log}");
}
