use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::extract::Query;
use axum::http::HeaderMap;
use axum::response::{Html, Redirect};
use axum::routing::{get, post};
use axum::{Json, Router};

use super::samples::{docx, gzip, page, pdf};
use super::*;
use crate::{Search, Secret};

fn allowing(host: &str) -> Bench {
    Bench::with(|options, _| options.web.allow_hosts = vec![host.into()])
}

#[tokio::test]
async fn a_page_becomes_text() {
    let page =
        "<title>Tea</title><script>if (a<b) x('</p>')</script><nav><nav>Menu</nav>More</nav><h2>Green &amp; black</h2>
                <p>Steep   it, <a href='/how'>slowly</a>.<ul><li><p>one<li>two</ul><pre>a\n  b</pre>";
    let routes = Router::new()
        .route("/", get(async move || Html(page)))
        .route("/latin", get(async || ([("content-type", "text/html")], &b"<meta charset='ISO-8859-1'>caf\xe9"[..])))
        .route("/undeclared", get(async || ([("content-type", "text/csv")], &b"caf\xe9;"[..])))
        .route("/deep", get(async || Html("<span>".repeat(200_000) + "bottom")))
        .route("/loop", get(async || Redirect::to("/loop")))
        .route("/image", get(async || ([("content-type", "image/png")], "")));
    let b = allowing("127.0.0.1");
    let site = format!("http://127.0.0.1:{}", serve(routes).await);
    let at = |path| json!({ "url": format!("{site}{path}") });
    let text = format!(
        "{site}/\n\nTea\n\nMenu\n\nMore\n\n## Green & black\n\nSteep it, slowly <{site}/how>.\n\n- one\n\n- two\n\n```\na\n  b\n```"
    );
    assert_eq!(b.ok("web_fetch", at("/")).await, text);
    assert!(b.ok("web_fetch", at("/latin")).await.ends_with("café"));
    assert!(b.ok("web_fetch", at("/undeclared")).await.contains("not valid UTF-8"));
    b.fails("web_fetch", at("/deep"), "cannot be read: it takes more than").await;
    b.fails("web_fetch", at("/loop"), "too many redirects").await;
    b.fails("web_fetch", at("/image"), "not text").await;
    b.fails("web_fetch", at("/none"), "404").await;
    b.fails("web_fetch", json!({ "url": format!("file://{}", b.path("baton.toml").display()) }), "only http").await;
}

#[test]
fn a_page_keeps_its_words() {
    for (html, words) in [
        ("<header><nav><a>Home</a></header><main><p>Words</p></main>", "Words"),
        ("<div id=app></div><noscript><p>Words</p></noscript>", "Words"),
        ("<button>Buy</button><input type=submit value=Send>", "[Buy][Send]"),
        ("<table><tr><td>Audit log<td><img alt=Yes><tr><td>SSO<td>No</table>", "Audit log | [Yes]\n\nSSO | No"),
        ("<table><tr><th>Plan<th>Price<tr><td>Pro<td><s>9</s> 7</table>", "| Pro | ~~9~~ 7 |"),
        (r"<p>$5 at a_b?x&amp;y in C:\_d, or <code>\$5</code>", r"$5 at a_b?x&y in C:\_d, or `\$5`"),
        (r"<pre><code>grep '\.\\'</code></pre>", r"grep '\.\\'"),
        ("10<sup>3</sup> H<sub>2</sub>O", "10^(3) H_(2)O"),
    ] {
        let text = crate::web::html::convert(&format!("http://site.test/\n{html}")).unwrap();
        assert!(text.contains(words), "{html}: {text:?}");
    }
}

#[tokio::test]
async fn documents_and_packed_bodies_are_read() {
    let packed = |packing, body: Vec<u8>| get(async move || ([("content-encoding", packing)], Html(body)));
    let routes = Router::new()
        .route("/lease", get(async || pdf(&[page("The rent is 48151 crowns")], "")))
        .route("/broken", get(async || "%PDF-1.7"))
        .route("/page", packed("gzip", gzip(b"<p>Unpacked")))
        .route("/letter", packed("gzip", gzip(&docx("Dear all"))))
        .route("/bomb", get(async || ([("content-encoding", "gzip")], gzip("a".repeat(4_000_000).as_bytes()))))
        .route("/brotli", packed("br", Vec::new()));
    let b = allowing("127.0.0.1");
    let site = format!("http://127.0.0.1:{}", serve(routes).await);
    let at = |path| json!({ "url": format!("{site}{path}") });
    for (path, words) in [("/lease", "48151"), ("/page", "Unpacked"), ("/letter", "Dear all"), ("/bomb", "not fetched")]
    {
        assert!(b.ok("web_fetch", at(path)).await.contains(words), "{path}");
    }
    b.fails("web_fetch", at("/broken"), "/broken cannot be read: it is damaged").await;
    b.fails("web_fetch", at("/brotli"), "packed it as br").await;
}

#[tokio::test]
async fn a_private_address_is_refused_by_name_by_number_and_after_a_redirect() {
    let visits = Arc::new(AtomicUsize::new(0));
    let counter = visits.clone();
    let private = serve(Router::new().fallback(async move || counter.fetch_add(1, Ordering::SeqCst).to_string())).await;
    for (host, other) in [("127.0.0.1", "localhost"), ("localhost", "127.0.0.1")] {
        let target = format!("http://{host}:{private}/");
        Bench::new().fails("web_fetch", json!({ "url": target }), "not a public address").await;
        let hop = serve(Router::new().fallback(async move || Redirect::to(&target))).await;
        let refusal = format!("{host} is not a public address");
        allowing(other).fails("web_fetch", json!({ "url": format!("http://{other}:{hop}/") }), &refusal).await;
    }
    assert_eq!(visits.load(Ordering::SeqCst), 0);
    allowing("localhost").ok("web_fetch", json!({ "url": format!("http://localhost:{private}/") })).await;
    assert_eq!(visits.load(Ordering::SeqCst), 1);
}

#[tokio::test]
async fn each_engine_is_asked_in_its_own_way() {
    type Parameters = Query<HashMap<String, String>>;
    let searxng = async |Query(asked): Parameters| {
        assert_eq!(asked["format"], "json");
        Json(json!({ "results": [{ "title": asked["q"], "url": "u", "content": "text" }] }))
    };
    let brave = async |headers: HeaderMap, Query(asked): Parameters| {
        assert_eq!(headers["x-subscription-token"], "key");
        Json(json!({ "web": { "results": [{ "title": asked["q"], "url": "u", "description": "text" }] } }))
    };
    let tavily = async |headers: HeaderMap, Json(asked): Json<Value>| {
        assert_eq!(headers["authorization"], "Bearer key");
        Json(json!({ "results": [{ "title": asked["query"], "url": "u", "content": "text" }] }))
    };
    let routes =
        Router::new().route("/search", get(searxng).merge(post(tavily))).route("/res/v1/web/search", get(brave));
    let url = format!("http://127.0.0.1:{}/", serve(routes).await);
    let api_key = Secret("key".into());
    for engine in [
        Search::Searxng { url: url.clone() },
        Search::Brave { api_key: api_key.clone(), url: Some(url.clone()) },
        Search::Tavily { api_key, url: Some(url) },
    ] {
        let b = Bench::with(|options, _| options.web.search = Some(engine));
        assert_eq!(b.ok("web_search", json!({ "query": "a&format=b #c" })).await, "a&format=b #c\nu\ntext");
    }
}
