//! Keeps the dashboard from other pages in the same browser.
//!
//! A key travels in a header and never in a cookie, so a browser adds it to no request by itself.

use std::net::IpAddr;

use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

/// With trusted types required and none allowed, the browser refuses to turn any string into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; base-uri 'none'; \
form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

const HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

pub async fn add_policy(mut response: Response) -> Response {
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

pub async fn loopback_only(request: Request, next: Next) -> Response {
    match is_own_site(request.headers()) {
        true => next.run(request).await,
        false => (StatusCode::FORBIDDEN, "The dashboard answers only its own page, on loopback.").into_response(),
    }
}

/// A site can point its own name at 127.0.0.1, so the name is checked. Any port will do, as a tunnel has its own.
fn is_own_site(headers: &HeaderMap) -> bool {
    let Some(host) = text(headers, header::HOST).and_then(|host| host.parse::<Authority>().ok()) else { return false };
    let name = host.host().trim_matches(['[', ']']);
    let is_loopback = name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    is_loopback && headers.get(header::ORIGIN).is_none_or(|origin| *origin == format!("http://{host}"))
}

pub fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_names_and_their_own_pages_are_answered() {
        for (host, origin, answered) in [
            (Some("127.0.0.1:7780"), None, true),
            (Some("localhost:9000"), Some("http://localhost:9000"), true),
            (Some("[::1]:7780"), Some("http://[::1]:7780"), true),
            (None, None, false),
            (Some("rebound.example:7780"), None, false),
            (Some("127.0.0.1.example"), None, false),
            (Some("localhost:7780"), Some("http://localhost:3000"), false),
            (Some("localhost:7780"), Some("null"), false),
        ] {
            let sent = [(header::HOST, host), (header::ORIGIN, origin)].into_iter();
            let headers = sent.filter_map(|(name, value)| Some((name, HeaderValue::from_static(value?)))).collect();
            assert_eq!(is_own_site(&headers), answered, "{host:?} from {origin:?}");
        }
    }
}
