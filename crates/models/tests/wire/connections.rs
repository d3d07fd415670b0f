use std::time::Duration;

use axum::body::Body;
use axum::http::Response;
use baton_bot_core::ports::models::Models;
use baton_bot_core::transcript::Message;
use baton_bot_models::Provider::Compatible;
use futures::channel::mpsc;
use serde_json::json;

use crate::server::*;

#[tokio::test]
async fn a_connection_is_used_again_though_its_body_ends_after_the_reply() {
    let (open, body) = mpsc::unbounded::<std::io::Result<String>>();
    let event = delta(json!({"content": "Hi."}), Some("stop"));
    open.unbounded_send(Ok(format!("data: {event}\n\ndata: [DONE]\n\n"))).unwrap();
    let server = Server::answering([Response::new(Body::from_stream(body)), success(Compatible)]).await;
    let (clients, request) = (clients(server.options(Compatible)), request(vec![Message::user("Hello")]));

    assert_eq!(clients.complete(&request, &Screen::default()).await.unwrap().message.text, "Hi.");
    let tasks = || tokio::runtime::Handle::current().metrics().num_alive_tasks();
    let with_open_body = tasks();
    let pause = || tokio::time::sleep(Duration::from_millis(20));
    pause().await;
    drop(open);
    let a_task_ends = async {
        while tasks() >= with_open_body {
            pause().await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), a_task_ends).await.expect("the body was neither read nor dropped");
    clients.complete(&request, &Screen::default()).await.unwrap();
    let seen = server.seen();
    assert_eq!(seen[0].peer, seen[1].peer);
}
