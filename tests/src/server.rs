//! The HTTP side of a stand-in, with or without TLS.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::serve::Listener;
use axum::{Json, Router};
use serde_json::Value;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::{ServerConfig, crypto};
use tokio_rustls::{TlsAcceptor, server::TlsStream};

/// A new self-signed certificate for 127.0.0.1.
pub struct Certificate {
    /// What `SSL_CERT_FILE` must hold for a client to trust it.
    pub pem: String,
    acceptor: TlsAcceptor,
}

impl Certificate {
    pub fn generate() -> Self {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into());
        #[allow(deprecated, reason = "ring is the one provider in this workspace")]
        let builder = ServerConfig::builder_with_provider(Arc::new(crypto::ring::default_provider()));
        let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config = builder.with_single_cert(vec![made.cert.der().clone()], key).unwrap();
        Certificate { pem: made.cert.pem(), acceptor: Arc::new(config).into() }
    }
}

/// Serves on a free loopback port until the test's runtime ends. `build` is given the address.
pub(crate) async fn start<T>(tls: Option<&Certificate>, build: impl FnOnce(String) -> (T, Router)) -> T {
    let tcp = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let scheme = if tls.is_some() { "https" } else { "http" };
    let (stand_in, router) = build(format!("{scheme}://{}", tcp.local_addr().unwrap()));
    match tls {
        Some(tls) => tokio::spawn(axum::serve(Secure(tcp, tls.acceptor.clone()), router).into_future()),
        None => tokio::spawn(axum::serve(tcp, router).into_future()),
    };
    stand_in
}

struct Secure(TcpListener, TlsAcceptor);

impl Listener for Secure {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (stream, peer) = Listener::accept(&mut self.0).await;
            if let Ok(stream) = self.1.accept(stream).await {
                return (stream, peer);
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }
}

/// A request, whichever way its parameters came.
pub(crate) struct Call {
    pub method: String,
    pub path: String,
    pub authorization: String,
    pub params: Value,
    pub files: Vec<(String, Vec<u8>)>,
}

impl<S: Send + Sync> FromRequest<S> for Call {
    type Rejection = StatusCode;

    async fn from_request(request: Request, _: &S) -> Result<Call, StatusCode> {
        let headers = request.headers().clone();
        let header = |name| headers.get(name).map_or("", |value| value.to_str().unwrap()).to_owned();
        let kind = header("content-type");
        let mut call = Call {
            method: request.method().to_string(),
            path: request.uri().path().to_owned(),
            authorization: header("authorization"),
            params: url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes()).collect(),
            files: Vec::new(),
        };
        if kind.starts_with("multipart/") {
            let mut form = Multipart::from_request(request, &()).await.unwrap();
            while let Some(field) = form.next_field().await.unwrap() {
                match (field.name().unwrap().to_owned(), field.file_name().map(str::to_owned)) {
                    (_, Some(file)) => call.files.push((file, field.bytes().await.unwrap().into())),
                    (name, None) => call.params[name] = field.text().await.unwrap().into(),
                }
            }
            return Ok(call);
        }
        let body = Bytes::from_request(request, &()).await.map_err(|_| StatusCode::BAD_REQUEST)?;
        if kind.starts_with("application/json") {
            call.params = serde_json::from_slice(&body).map_err(|_| StatusCode::BAD_REQUEST)?;
        } else if !body.is_empty() {
            call.files.push((String::new(), body.into()));
        }
        Ok(call)
    }
}

pub(crate) fn answer((status, body): (u16, Value)) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(body)).into_response()
}

pub(crate) fn broken_connection() -> Response {
    Body::from_stream(futures::stream::iter([Err::<Bytes, _>(io::Error::other("cut"))])).into_response()
}

/// A string as it is, a number as digits, and nothing as nothing.
pub(crate) fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// `base` with the fields of `more`.
pub(crate) fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

pub(crate) fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

pub(crate) fn unescape(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

/// Milliseconds since the epoch, and later than `last`, which it moves on. So no two messages share one.
pub(crate) fn tick(last: &mut u64) -> u64 {
    *last = u64::try_from(jiff::Timestamp::now().as_millisecond()).unwrap().max(*last + 1);
    *last
}

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($source:literal) => {{
        static PATTERN: std::sync::LazyLock<regex_lite::Regex> =
            std::sync::LazyLock::new(|| regex_lite::Regex::new($source).unwrap());
        &*PATTERN
    }};
}
pub(crate) use pattern;
