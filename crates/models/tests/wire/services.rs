//! What real services do that their common API does not say.

use axum::body::Body;
use axum::http::Response;
use baton_bot_core::ids::ModelName;
use baton_bot_core::ports::models::{Failure, ModelError, Models, Reply, Unwatched, WebSearcher};
use baton_bot_core::settings::Price;
use baton_bot_core::transcript::{Assistant, Message, Usage};
use baton_bot_models::Provider::{Anthropic, Compatible, Gemini, Ollama, OpenAi, OpenRouter};
use baton_bot_models::{ModelOptions, Provider, ProviderSearch, Tuning};
use serde_json::{Value, json};

use crate::server::*;

fn refusal(code: u16, error: Value) -> Response<Body> {
    let body = json!({"error": error}).to_string();
    Response::builder().status(code).header("retry-after", "0").body(body.into()).unwrap()
}

async fn ask(
    provider: Provider,
    bytes: usize,
    answers: impl IntoIterator<Item = Response<Body>>,
) -> (Result<Reply, ModelError>, Vec<Seen>) {
    let server = Server::answering(answers).await;
    let request = request(vec![Message::user("x".repeat(bytes))]);
    (clients(server.options(provider)).complete(&request, &Unwatched).await, server.seen())
}

#[tokio::test]
async fn reasoning_is_added_for_a_server_that_wants_it_and_that_is_remembered() {
    let wants = status(400, "The `reasoning_content` in the thinking mode must be passed back to the API.");
    let server = Server::answering([wants, success(Compatible), success(Compatible)]).await;
    let foreign = Message::Assistant(Assistant { text: "Hello".into(), ..Assistant::default() });
    let request = request(vec![Message::user("Hi"), foreign, Message::user("More")]);
    let models = clients(server.options(Compatible));
    for _ in 0..2 {
        models.complete(&request, &Unwatched).await.unwrap();
    }
    let padded = server.seen().into_iter().map(|seen| seen.json["messages"][2]["reasoning_content"].is_string());
    assert_eq!(Vec::from_iter(padded), [false, true, true]);
}

#[tokio::test]
async fn openrouter_is_asked_for_no_more_than_the_balance_pays_and_names_its_upstreams_cause() {
    let poor = |tokens| status(402, &format!("You requested up to 16000 tokens, but can only afford {tokens}."));
    let (reply, seen) = ask(OpenRouter, 9, [poor(5000), success(OpenRouter)]).await;
    assert!(reply.is_ok() && seen[0].json["max_tokens"] == 16_000 && seen[1].json["max_tokens"] == 4500);
    assert_eq!(ask(OpenRouter, 9, [poor(30)]).await.0.unwrap_err().kind, Failure::Account);

    let metadata = json!({"provider_name": "Acme", "raw": r#"{"error": {"message": "no such region"}}"#});
    let (reply, _) =
        ask(OpenRouter, 9, [refusal(400, json!({"message": "Provider error", "metadata": metadata}))]).await;
    assert_eq!(reply.unwrap_err().cause, "the request was refused (400: Acme: no such region)");
}

#[tokio::test]
async fn a_request_that_is_too_large_is_told_from_a_rate_limit() {
    let quota = json!({"quotaId": "GenerateContentInputTokensPerModelPerMinute-FreeTier", "quotaValue": "1000"});
    let quota = json!({"message": "quota", "details": [{"violations": [quota]}]});
    for (error, bytes, kind) in [
        (json!({"message": "Request too large for m on tokens per min (TPM): Limit 7500"}), 9, Failure::Overflow),
        (json!({"message": "Rate limit reached for m on tokens per min (TPM)"}), 9000, Failure::Away),
        (quota.clone(), 9000, Failure::Overflow),
        (quota, 9, Failure::Away),
    ] {
        let (reply, _) = ask(Compatible, bytes, [(); 2].map(|()| refusal(429, error.clone()))).await;
        assert_eq!(reply.unwrap_err().kind, kind, "{error}");
    }
}

#[tokio::test]
async fn an_unexplained_refusal_is_an_overflow_only_if_a_short_request_passes() {
    for (bytes, words, second, kind, requests) in [
        (9000, "code 1261", success(Compatible), Failure::Overflow, 2),
        (9000, "code 1261", status(400, "code 1261"), Failure::Refused, 2),
        (9000, "against our content policy", success(Compatible), Failure::Refused, 1),
        (9, "code 1261", success(Compatible), Failure::Refused, 1),
    ] {
        let (reply, seen) = ask(Compatible, bytes, [status(400, words), second]).await;
        assert_eq!((reply.unwrap_err().kind, seen.len()), (kind, requests), "{words}");
        assert!(seen[1..].iter().all(|short| short.text.len() < 1000));
    }
}

#[tokio::test]
async fn an_error_in_a_field_of_its_own_is_read() {
    let body = r#"error: {"code": 400, "message": "the request exceeds the available context size"}"#;
    assert_eq!(ask(Compatible, 9, [Response::new(body.into())]).await.0.unwrap_err().kind, Failure::Overflow);
}

#[tokio::test]
async fn a_malformed_call_is_sampled_again() {
    let error = json!({"code": "tool_use_failed", "type": "invalid_request_error", "message": "Failed to call"});
    for failed in [refusal(400, error.clone()), stream(Compatible, &[json!({"error": error})])] {
        assert!(ask(Compatible, 9, [failed, success(Compatible)]).await.0.is_ok());
    }
}

#[tokio::test]
async fn unusual_endings_and_counts_are_read() {
    let usage = json!({"prompt_tokens": 50, "completion_tokens": 2, "total_tokens": 90, "num_cached_tokens": 7});
    let body = format!(
        "data: {}\n\ndata: {}\n\ndata: [DONE]\n\n",
        delta(json!({"content": "Yes"}), None),
        json!({"usage": usage})
    );
    let reply = ask(Compatible, 9, [Response::new(body.into())]).await.0.unwrap();
    assert_eq!((reply.truncated, reply.usage), (false, Usage { input: 50, cached: 7, output: 40 }));

    let piece = |reason| json!({"candidates": [{"content": {"parts": [{"text": "a"}]}, "finishReason": reason}]});
    for (events, truncated) in
        [(vec![piece("CONTINUATION"), piece("STOP")], false), (vec![piece("CONTINUATION")], true)]
    {
        assert_eq!(ask(Gemini, 9, [stream(Gemini, &events)]).await.0.unwrap().truncated, truncated);
    }
    assert_eq!(ask(Anthropic, 9, [success(Anthropic)]).await.0.unwrap().cache_written, 30);
}

#[tokio::test]
async fn what_comes_whole_is_read() {
    let whole = json!({"choices": [{"finish_reason": "", "message": {"content": "4"}}]});
    assert_eq!(ask(Compatible, 9, [Response::new(whole.to_string().into())]).await.0.unwrap().message.text, "4");

    let call = json!({"index": 0, "content_block": {"type": "tool_use", "name": "read_file", "input": {"path": "a"}}});
    let events = [call, json!({"delta": {"stop_reason": "tool_use"}})];
    let reply = ask(Anthropic, 9, [stream(Anthropic, &events)]).await.0.unwrap();
    assert_eq!(reply.message.calls[0].arguments, r#"{"path":"a"}"#);
}

#[tokio::test]
async fn tuning_goes_where_each_provider_takes_it() {
    for (provider, effort, temperature) in [
        (OpenAi, "/reasoning/effort", "/temperature"),
        (Anthropic, "/output_config/effort", "/temperature"),
        (Gemini, "/generationConfig/thinkingConfig/thinkingLevel", "/generationConfig/temperature"),
        (OpenRouter, "/reasoning/effort", "/temperature"),
        (Ollama, "/think", "/options/temperature"),
        (Compatible, "/reasoning_effort", "/temperature"),
    ] {
        let server = Server::answering([success(provider)]).await;
        let tuning = Tuning {
            reasoning_effort: Some("low".into()),
            temperature: Some(0.5),
            headers: [("api-key".parse().unwrap(), "own".parse().unwrap())].into_iter().collect(),
            extra_body: serde_json::from_value(json!({"reasoning": {"summary": "auto"}})).unwrap(),
        };
        let models = clients(ModelOptions { tuning, ..server.options(provider) });
        models.complete(&request(vec![Message::user("Hi")]), &Unwatched).await.unwrap();
        let Seen { json, headers, .. } = server.seen().remove(0);
        let sent = json!([json.pointer(effort), json.pointer(temperature), json["reasoning"]["summary"]]);
        assert!(sent == json!(["low", 0.5, "auto"]) && headers["api-key"] == "own", "{provider:?}: {json}");
    }
}

#[tokio::test]
async fn a_providers_search_gives_its_sources_and_its_cost() {
    let page = json!({"url": "https://a.test/", "uri": "https://a.test/", "title": "A"});
    let searched = json!({"type": "web_search_call", "action": {"type": "search", "sources": [page]}});
    let grounding = json!({"webSearchQueries": ["q"], "groundingChunks": [{"web": page}]});
    let one = json!({"web_search_requests": 1});
    for (provider, tool, event) in [
        (OpenAi, "web_search", json!({"type": "response.output_item.done", "item": searched})),
        (Gemini, "googleSearch", json!({"candidates": [{"groundingMetadata": grounding}]})),
        (
            Anthropic,
            "web_search_20250305",
            json!({"content_block": {"type": "web_search_tool_result", "content": [page]}, "usage": {"server_tool_use": one}}),
        ),
        (
            OpenRouter,
            "openrouter:web_search",
            json!({"choices": [{"delta": {"annotations": [{"url_citation": page}]}}], "usage": {"server_tool_use_details": one}}),
        ),
    ] {
        let server = Server::answering([stream(provider, &[reads_a_file(provider), vec![event]].concat())]).await;
        let mut options = server.options(provider);
        options.info.price = Some(Price::of([0.0; 3]));
        let (found, cost) = ProviderSearch::new(ModelName::new("main"), options).search("q").await.unwrap();
        assert_eq!((&*found, cost.microdollars), ("Voilà.\n\nSources:\nhttps://a.test/ A", 10_000), "{provider:?}");
        assert!(server.seen()[0].json["tools"].to_string().contains(tool));
    }
}
