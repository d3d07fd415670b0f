use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::Response;
use baton_bot_core::ids::ModelName;
use baton_bot_core::ports::models::{Failure, ModelError, Models, Reply, Request};
use baton_bot_core::transcript::{Image, Message};
use baton_bot_models::Provider::{Anthropic, Compatible, Gemini, Ollama, OpenAi, OpenRouter};
use baton_bot_models::{ModelClients, ModelOptions, Provider};
use serde_json::{Value, json};

use crate::server::*;

async fn ask(options: ModelOptions) -> Result<Reply, ModelError> {
    clients(options).complete(&request(vec![Message::user("Hello")]), &Screen::default()).await
}

#[tokio::test]
async fn an_error_inside_a_200_is_a_failure() {
    let failed = |code| json!({"type": "response.failed", "response": {"error": {"code": code, "message": "why"}}});
    let cases = [
        (Anthropic, json!({"type": "error", "error": {"message": "Overloaded"}}), Failure::Away, "Overloaded"),
        (Anthropic, json!({"delta": {"stop_reason": "model_context_window_exceeded"}}), Failure::Overflow, "window"),
        (OpenAi, failed("context_length_exceeded"), Failure::Overflow, "why"),
        (OpenAi, failed("server_error"), Failure::Away, "why"),
        (OpenAi, failed("bio_policy"), Failure::Refused, "why"),
        (OpenAi, json!({"type": "error", "code": "invalid_prompt", "message": "No"}), Failure::Refused, "400: No"),
        (OpenRouter, json!({"error": {"code": 402, "message": "Pay"}}), Failure::Account, "402: Pay"),
        (Ollama, json!({"error": "runner died"}), Failure::Away, "runner died"),
        (Gemini, json!({"candidates": [{"finishReason": "SAFETY"}]}), Failure::Refused, "SAFETY"),
        (Compatible, delta(json!({"content": "half"}), None), Failure::Unavailable, "broke off"),
    ];
    let checks = cases.map(|(provider, event, kind, words)| async move {
        let server = Server::answering([(); 2].map(|()| stream(provider, std::slice::from_ref(&event)))).await;
        let error = ask(server.options(provider)).await.unwrap_err();
        assert!(error.kind == kind && error.cause.contains(words), "{provider:?}: {error:?}");
    });
    futures::future::join_all(checks).await;
}

#[tokio::test]
async fn what_no_retry_mends_is_asked_once_and_never_shows_the_key() {
    for (code, words, kind) in [
        (401, format!("bad key {KEY}"), Failure::Account),
        (400, "API key not valid. Please pass a valid API key.".into(), Failure::Account),
        (400, "greater than the context length".into(), Failure::Overflow),
        (200, "maximum context length is 8".into(), Failure::Overflow),
        (400, "prompt is too long".into(), Failure::Overflow),
        (500, "the request exceeds the available context size".into(), Failure::Overflow),
        (429, "insufficient_quota".into(), Failure::Account),
    ] {
        let server = Server::answering([status(code, &words)]).await;
        let error = ask(server.options(Compatible)).await.unwrap_err();
        assert!(error.kind == kind && !error.cause.contains(KEY), "{error:?}");
        assert_eq!(server.seen().len(), 1);
    }
}

#[tokio::test]
async fn a_retry_starts_the_text_again() {
    let half = stream(Compatible, &[delta(json!({"content": "half"}), None)]);
    let server = Server::answering([half, status(429, "slow"), status(503, "down"), success(Compatible)]).await;
    let (patient, screen) = (Request { impatient: false, ..request(vec![Message::user("Hi")]) }, Screen::default());
    clients(server.options(Compatible)).complete(&patient, &screen).await.unwrap();
    assert_eq!(*screen.0.lock().unwrap(), "Voilà.");
}

#[tokio::test]
async fn a_back_off_is_shared_by_one_model_and_spares_its_neighbour() {
    let limited = Response::builder().status(429).header("retry-after", "100").body(Body::empty()).unwrap();
    let server = Server::answering([limited, success(Compatible)]).await;
    let options = |id: &str| ModelOptions { id: id.into(), ..server.options(Compatible) };
    let named =
        [("main", "one"), ("alias", "one"), ("other", "two")].map(|(name, id)| (ModelName::new(name), options(id)));
    let models = ModelClients::new(&BTreeMap::from(named));
    for (name, works, requests) in [("main", false, 1), ("alias", false, 0), ("other", true, 1)] {
        let request = Request { model: ModelName::new(name), ..request(vec![Message::user("Hi")]) };
        let reply = models.complete(&request, &Screen::default()).await;
        assert_eq!((reply.is_ok(), server.seen().len()), (works, requests), "{name}");
    }
}

#[tokio::test]
async fn what_a_model_refuses_is_left_out() {
    let refusals = [status(500, "image input is not supported"), status(400, "m-1 does not support tools")];
    let server = Server::answering(refusals.into_iter().chain([success(Compatible)])).await;
    let image = Image { path: "cat.png".into(), media_type: "image/png".into(), bytes: vec![1] };
    let request = request(vec![Message::User { text: String::new(), images: vec![image] }]);
    clients(server.options(Compatible)).complete(&request, &Screen::default()).await.unwrap();
    let last = server.seen().pop().unwrap();
    assert!(last.text.contains("cat.png") && !last.text.contains("image_url") && last.json["tools"].is_null());
}

#[tokio::test]
async fn a_reply_cut_by_either_limit_is_marked_and_has_no_calls() {
    let mut by_provider = reads_a_file(Compatible);
    by_provider.push(delta(json!({}), Some("length")));
    let endless = format!("data: {}\n\n", delta(json!({"content": "x".repeat(50_000)}), None));
    let endless = futures::stream::repeat_with(move || std::io::Result::Ok(endless.clone()));
    let server = Server::answering([stream(Compatible, &by_provider), Response::new(Body::from_stream(endless))]).await;
    for _ in 0..2 {
        let reply = ask(server.options(Compatible)).await.unwrap();
        assert!(reply.truncated && reply.message.calls.is_empty() && reply.message.text.len() < 2_000_000);
    }
}

#[tokio::test]
async fn a_silent_server_is_given_up_on() {
    use futures::StreamExt;
    for (beginning, first_byte, stall) in [("", 50, 3_600_000), ("half", 3_600_000, 50)] {
        let first = format!("data: {}\n\n", delta(json!({"content": beginning}), None));
        let body = futures::stream::iter([std::io::Result::Ok(first)]).chain(futures::stream::pending());
        let server = Server::answering([Response::new(Body::from_stream(body))]).await;
        let mut options = server.options(Compatible);
        options.timeouts.first_byte = Duration::from_millis(first_byte);
        options.timeouts.stall = Duration::from_millis(stall);
        assert!(ask(options).await.unwrap_err().cause.contains("stalled"));
    }
}

/// Sends the events with a pause before each.
fn drip(events: impl Iterator<Item = Value> + Send + 'static, pause: Duration) -> Response<Body> {
    use futures::StreamExt;
    let frames = futures::stream::iter(events).then(move |event| async move {
        tokio::time::sleep(pause).await;
        std::io::Result::Ok(format!("data: {event}\n\n"))
    });
    Response::new(Body::from_stream(frames))
}

/// For each way in which a provider streams reasoning, an event with this much more of it.
fn thinking(more: &str) -> [(Provider, Value); 7] {
    [
        (Compatible, delta(json!({"reasoning_content": more}), None)),
        (Compatible, delta(json!({"reasoning": more}), None)),
        (OpenRouter, delta(json!({"reasoning_details": [{"type": "reasoning.text", "text": more}]}), None)),
        (
            Anthropic,
            json!({"content_block": {"type": if more.is_empty() { "text" } else { "thinking" }, "thinking": more}}),
        ),
        (OpenAi, json!({"type": "response.reasoning_summary_text.delta", "delta": more})),
        (Gemini, json!({"candidates": [{"content": {"parts": [{"text": more, "thought": true}]}}]})),
        (Ollama, json!({"message": {"thinking": more}})),
    ]
}

#[tokio::test]
async fn empty_events_put_off_no_time_out() {
    for (provider, event) in thinking("") {
        let server = Server::answering([drip(std::iter::repeat(event), Duration::from_millis(5))]).await;
        let mut options = server.options(provider);
        options.timeouts.first_byte = Duration::from_millis(200);
        let outcome = tokio::time::timeout(Duration::from_secs(60), ask(options)).await.expect("it never gave up");
        assert!(outcome.unwrap_err().cause.contains("stalled"), "{provider:?}");
    }
}

#[tokio::test]
async fn a_model_that_thinks_for_longer_than_the_time_out_is_waited_for() {
    let checks = thinking("hm").map(|(provider, event)| async move {
        let events = std::iter::repeat_n(event, 60).chain(reads_a_file(provider));
        let server = Server::answering([drip(events, Duration::from_millis(50))]).await;
        let mut options = server.options(provider);
        options.timeouts.first_byte = Duration::from_secs(2);
        assert_eq!(ask(options).await.unwrap().message.text, "Voilà.", "{provider:?}");
    });
    futures::future::join_all(checks).await;
}

#[tokio::test]
async fn endless_reasoning_is_cut_off_and_not_kept() {
    let more = "x".repeat(100_000);
    for (provider, event) in [
        (Compatible, delta(json!({"reasoning_content": more}), None)),
        (OpenRouter, delta(json!({"reasoning_details": [{"type": "reasoning.encrypted", "data": more}]}), None)),
        (Anthropic, json!({"content_block": {"type": "thinking"}, "delta": {"thinking": more}})),
        (
            OpenAi,
            json!({"type": "response.output_item.done", "item": {"type": "reasoning", "encrypted_content": more}}),
        ),
        (Gemini, json!({"candidates": [{"content": {"parts": [{"thoughtSignature": more}]}}]})),
    ] {
        let server = Server::answering([drip(std::iter::repeat(event), Duration::ZERO)]).await;
        let reply = ask(server.options(provider)).await.unwrap();
        assert!(reply.truncated && reply.message.reasoning.is_none(), "{provider:?}");
        assert!(reply.usage.output < 600_000, "{provider:?} was read on for {} tokens", reply.usage.output);
    }
}

#[tokio::test]
async fn a_key_never_follows_a_redirect() {
    let elsewhere = Server::answering([success(Anthropic)]).await;
    let redirect = Response::builder().status(307).header("location", &elsewhere.url).body(Body::empty()).unwrap();
    let server = Server::answering([redirect]).await;
    assert!(ask(server.options(Anthropic)).await.unwrap_err().cause.contains("base_url"));
    assert!(elsewhere.seen().is_empty());
}

#[tokio::test]
#[allow(deprecated, reason = "ring is the one provider that Baton builds")]
async fn a_tls_handshake_gets_as_far_as_refusing_an_unknown_certificate() {
    let _ = rustls::crypto::ring::default_provider().install_default();
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = made.signing_key.serialize_der().try_into().unwrap();
    let tls =
        rustls::ServerConfig::builder().with_no_client_auth().with_single_cert(vec![made.cert.der().clone()], key);
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(tls.unwrap()));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap()).parse().unwrap();
    let serve = async { acceptor.accept(listener.accept().await.unwrap().0).await.map(drop) };
    let (served, reply) = tokio::join!(serve, ask(ModelOptions::new(Anthropic, "m-1", url)));
    assert!(served.unwrap_err().to_string().contains("UnknownCA"));
    assert!(reply.unwrap_err().cause.contains("not trusted"));
}

#[tokio::test]
async fn one_probe_serves_all_that_wait_for_an_endpoint() {
    let server =
        Server::answering([status(503, "down"), status(503, "down"), success(Compatible), success(Compatible)]).await;
    let clients = clients(server.options(Compatible));
    let ask = async |after_outage| {
        let request = Request { impatient: true, after_outage, ..request(vec![Message::user("Hello")]) };
        clients.complete(&request, &Screen::default()).await.map(drop).map_err(|error| error.kind)
    };
    assert_eq!(ask(false).await, Err(Failure::Away));
    server.seen();
    assert_eq!(futures::future::join_all([true; 20].map(ask)).await, [Err(Failure::Away); 20]);
    assert_eq!(server.seen().len(), 0);
    assert_eq!([ask(false).await, ask(true).await], [Ok(()); 2]);
}

#[tokio::test]
async fn a_reported_cost_is_read_and_reasoning_that_never_goes_back_is_not_kept() {
    let answer = delta(json!({"reasoning_content": "Hm.", "content": "Yes."}), Some("stop"));
    let own_key = json!({"cost": 0.001, "is_byok": true, "cost_details": {"upstream_inference_cost": 0.02}});
    for (usage, charged) in [(json!({"cost": 0.0125}), Some(12_500)), (own_key, Some(21_000)), (json!({}), None)] {
        let server = Server::answering([stream(OpenRouter, &[answer.clone(), json!({"usage": usage})])]).await;
        let reply = ask(server.options(OpenRouter)).await.unwrap();
        assert_eq!((reply.charged, reply.message.reasoning), (charged, None));
    }
}
