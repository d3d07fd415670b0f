//! The one HTTP server, for probes, webhooks, the API and the dashboard. No client can hold on to its time or its memory.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{DefaultBodyLimit, Request};
use futures::StreamExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep, timeout, timeout_at};

const MAX_HEAD_BYTES: usize = 64_000;
const MAX_BODY_BYTES: usize = 2_000_000;
/// After a failure to accept, which is usually for lack of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
struct Limits {
    /// For a client to take the last response, and to send all headers of its next request.
    idle: Duration,
    /// From a request's headers to the end of its body.
    body: Duration,
    connections: usize,
}

const LIMITS: Limits = Limits { idle: Duration::from_secs(20), body: Duration::from_secs(10), connections: 128 };

pub struct Server {
    listener: TcpListener,
    limits: Limits,
}

impl Server {
    pub async fn bind(address: SocketAddr) -> io::Result<Server> {
        Ok(Server { listener: TcpListener::bind(address).await?, limits: LIMITS })
    }

    /// For a server whose requests may wait.
    pub fn with_connections(self, connections: usize) -> Server {
        Server { limits: Limits { connections, ..self.limits }, ..self }
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// Dropping this future closes every connection.
    pub async fn serve(self, routes: Router) -> Infallible {
        let routes = routes.layer(DefaultBodyLimit::max(MAX_BODY_BYTES));
        let mut tasks = JoinSet::new();
        let mut oldest_first = VecDeque::<AbortHandle>::new();
        loop {
            let stream = match self.listener.accept().await {
                Ok((stream, _)) => stream,
                Err(error) => {
                    tracing::warn!("a connection cannot be accepted: {error}");
                    sleep(ACCEPT_PAUSE).await;
                    continue;
                }
            };
            while tasks.try_join_next().is_some() {}
            oldest_first.retain(|connection| !connection.is_finished());
            // Refusing the newest would let idle connections shut out every probe and webhook.
            if oldest_first.len() >= self.limits.connections
                && let Some(oldest) = oldest_first.pop_front()
            {
                oldest.abort();
            }
            oldest_first.push_back(tasks.spawn(serve_connection(stream, routes.clone(), self.limits)));
        }
    }
}

/// A handler may take as long as it needs, as a webhook's does while the store is away.
async fn serve_connection(stream: TcpStream, routes: Router, limits: Limits) {
    let routes = TowerToHyperService::new(routes);
    let is_handling = watch::Sender::new(false);
    let service = service_fn(|request: Request<Incoming>| async {
        is_handling.send_replace(true);
        let response = routes.call(request.map(|body| with_deadline(body, limits.body))).await;
        is_handling.send_replace(false);
        response
    });
    let connection = http1::Builder::new().max_buf_size(MAX_HEAD_BYTES).serve_connection(TokioIo::new(stream), service);
    tokio::select! {
        // What went wrong with a connection is its client's concern.
        _ = connection => {}
        () = idle_for(limits.idle, is_handling.subscribe()) => {}
    }
}

async fn idle_for(length: Duration, mut is_handling: watch::Receiver<bool>) {
    while is_handling.wait_for(|is_handling| !is_handling).await.is_ok() {
        if timeout(length, is_handling.changed()).await.is_err() {
            return;
        }
    }
}

/// The body stays unread until its handler asks for it, so a stranger can be refused first.
fn with_deadline(body: Incoming, within: Duration) -> Body {
    let deadline = Instant::now() + within;
    let chunks = futures::stream::try_unfold(Body::new(body).into_data_stream(), move |mut rest| async move {
        let chunk = timeout_at(deadline, rest.next()).await.map_err(axum::Error::new)?;
        Ok::<_, axum::Error>(chunk.transpose()?.map(|chunk| (chunk, rest)))
    });
    Body::from_stream(chunks.fuse())
}

#[cfg(test)]
mod tests {
    use axum::routing::{get, post};
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    const SHORT: Duration = Duration::from_millis(300);
    const NEVER: Duration = Duration::from_secs(3600);
    const PATIENT: Limits = Limits { idle: NEVER, body: NEVER, connections: 4 };
    const LARGE_BYTES: usize = 64_000_000;

    async fn start(limits: Limits) -> SocketAddr {
        let routes = Router::new()
            .route("/", get("fine"))
            .route("/echo", post(async |body: String| body))
            .route("/large", get(async || vec![0_u8; LARGE_BYTES]))
            .route("/slow", get(async || sleep(SHORT * 3).await));
        let server = Server { limits, ..Server::bind(([127, 0, 0, 1], 0).into()).await.unwrap() };
        let address = server.address().unwrap();
        tokio::spawn(server.serve(routes));
        address
    }

    async fn send(to: SocketAddr, text: &str) -> TcpStream {
        let mut stream = TcpStream::connect(to).await.unwrap();
        stream.write_all(text.as_bytes()).await.unwrap();
        stream
    }

    /// All that comes until the server closes the connection.
    async fn until_closed(mut stream: impl AsyncReadExt + Unpin) -> String {
        let mut received = Vec::new();
        drop(timeout(Duration::from_secs(60), stream.read_to_end(&mut received)).await.expect("it was held open"));
        String::from_utf8(received).unwrap()
    }

    #[tokio::test]
    async fn a_connection_without_a_whole_request_is_closed() {
        let server = start(Limits { idle: SHORT, ..PATIENT }).await;
        assert_eq!(until_closed(send(server, "").await).await, "");
        assert_eq!(until_closed(send(server, "GET / HTTP/1.1\r\nHost: ").await).await, "");
        assert!(until_closed(send(server, "GET / HTTP/1.1\r\n\r\n").await).await.ends_with("fine"));
    }

    #[tokio::test]
    async fn dripping_headers_or_a_body_extends_no_deadline() {
        for (limits, beginning) in [
            (Limits { idle: SHORT, ..PATIENT }, "GET / HTTP/1.1\r\nHost: "),
            (Limits { body: SHORT, ..PATIENT }, "POST /echo HTTP/1.1\r\nContent-Length: 100000\r\n\r\n"),
        ] {
            let (reading, mut writing) = send(start(limits).await, beginning).await.into_split();
            tokio::spawn(async move {
                while writing.write_all(b"x").await.is_ok() {
                    sleep(SHORT / 10).await;
                }
            });
            assert!(!until_closed(reading).await.contains("200 OK"));
        }
    }

    #[tokio::test]
    async fn a_response_that_is_not_taken_is_dropped() {
        let mut stream = send(start(Limits { idle: SHORT, ..PATIENT }).await, "GET /large HTTP/1.1\r\n\r\n").await;
        stream.read_u8().await.unwrap();
        sleep(SHORT * 3).await;
        assert!(until_closed(stream).await.len() < LARGE_BYTES);
    }

    #[tokio::test]
    async fn a_slow_handler_is_waited_for() {
        let server = start(Limits { idle: SHORT, body: SHORT, ..PATIENT }).await;
        assert!(until_closed(send(server, "GET /slow HTTP/1.1\r\n\r\n").await).await.contains("200 OK"));
    }

    #[tokio::test]
    async fn a_body_is_taken_up_to_its_limit() {
        let url = format!("http://{}/echo", start(PATIENT).await);
        let post = |bytes| crate::http::client().post(&url).body("x".repeat(bytes)).send();
        assert_eq!(post(MAX_BODY_BYTES).await.unwrap().text().await.unwrap().len(), MAX_BODY_BYTES);
        assert_eq!(post(MAX_BODY_BYTES + 1).await.unwrap().status(), 413);
    }

    #[tokio::test]
    async fn past_the_cap_the_oldest_connection_makes_room() {
        let server = start(PATIENT).await;
        let mut unfinished = VecDeque::new();
        for _ in 0..PATIENT.connections {
            unfinished.push_back(send(server, "GET / HTTP/1.1\r\nConnection: close\r\n").await);
        }
        let newest = send(server, "GET / HTTP/1.1\r\nConnection: close\r\n\r\n").await;
        assert!(until_closed(newest).await.ends_with("fine"));
        assert_eq!(until_closed(unfinished.pop_front().unwrap()).await, "");
        for mut stream in unfinished {
            stream.write_all(b"\r\n").await.unwrap();
            assert!(until_closed(stream).await.ends_with("fine"));
        }
    }
}
